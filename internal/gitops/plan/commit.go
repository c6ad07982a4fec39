package plan

import (
	"fmt"
	"slices"

	enginehealth "github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// commit is what one revision deploys to one cluster.
type commit struct {
	syncs []*appSync
	items []*item // in the order of syncs
	byKey map[objectkey.Key]*item
	kinds sets.Set[schema.GroupKind]
	// argoCDNamespaces are the namespaces of the root Applications. They exist before the first sync.
	argoCDNamespaces []string
	// isIncomplete is set if a source that was not rendered may add objects. incompleteNamespaces are the known destinations of those.
	isIncomplete         bool
	incompleteNamespaces sets.Set[string]
}

func newCommit() *commit {
	return &commit{byKey: map[objectkey.Key]*item{}, kinds: sets.New[schema.GroupKind](), incompleteNamespaces: sets.New[string]()}
}

func (c *commit) hasKind(kind schema.GroupKind) bool {
	return c.kinds.Has(kind)
}

// isDeclared reports whether a manifest declares the object with key.
func (c *commit) isDeclared(key objectkey.Key) bool {
	return c.byKey[key] != nil && !c.byKey[key].isGenerated
}

// item is one declared object and the simulated result of applying it.
type item struct {
	manifest.Object
	sync *appSync
	key  objectkey.Key
	step syncorder.Step
	// isGenerated is set for the Namespace that the sync option CreateNamespace=true creates.
	isGenerated bool
	validation
	projectDenials []string

	simulator.Result
	// isScheduled is set once its wave has started, and isSent once its apply has been sent, even if that was denied.
	isScheduled, isSent bool
	// blocker is set if the item kept its wave from completing.
	blocker *blocker
	// health is the last result of the health check, and healthCheckedObject is the object that was checked.
	health              *enginehealth.HealthStatus
	healthCheckedObject view.Object
}

// buildCommit collects and validates the items of all syncs.
func (p *planner) buildCommit() {
	c := p.head
	var duplicates []*item
	// An Application takes over a root object, so the roots come last.
	for _, s := range slices.Concat(c.filterSyncs(isApplication), c.filterSyncs(isRoots)) {
		for _, it := range s.items {
			if c.byKey[it.key] == nil {
				c.byKey[it.key] = it
			} else if isApplication(s) && it.GetName() != "" {
				duplicates = append(duplicates, it)
			}
		}
	}
	for _, s := range c.filterSyncs(isRoots) {
		s.removeItems(func(it *item) bool { return c.byKey[it.key] != it })
	}
	c.addDestinationNamespaces()
	for _, s := range c.syncs {
		c.items = append(c.items, s.items...)
	}
	p.validateItems()

	for _, it := range duplicates {
		first := c.byKey[it.key]
		it.decoded = nil
		it.validationErrors = []string{fmt.Sprintf(
			"Application %s declares it too, at %s, and each sync would take it from the other: remove it from one of them",
			first.sync.application.Name, first.Position)}
	}
}

func isApplication(s *appSync) bool { return s.application != nil }
func isRoots(s *appSync) bool       { return s.application == nil }

func (c *commit) filterSyncs(predicate func(*appSync) bool) []*appSync {
	return filter(c.syncs, predicate)
}

// filter returns a new slice with the elements that satisfy predicate.
func filter[T any](elements []T, predicate func(T) bool) []T {
	var selected []T
	for _, element := range elements {
		if predicate(element) {
			selected = append(selected, element)
		}
	}
	return selected
}

func (s *appSync) removeItems(shouldRemove func(*item) bool) {
	s.items = slices.DeleteFunc(s.items, shouldRemove)
	for i, w := range s.waves {
		s.waves[i].items = slices.DeleteFunc(w.items, shouldRemove)
	}
}

// addDestinationNamespaces adds a Namespace to the first wave of each Application that has the sync option CreateNamespace=true.
// If a manifest declares that Namespace, it is the one that is added, so that the objects in it are evaluated under its tenant.
func (c *commit) addDestinationNamespaces() {
	syncs := c.filterSyncs(func(s *appSync) bool {
		return s.hasOption("CreateNamespace=true") && s.application.Spec.Destination.Namespace != ""
	})
	for _, s := range slices.Concat(filter(syncs, managesNamespace), filter(syncs, func(s *appSync) bool { return !managesNamespace(s) })) {
		if len(s.waves) == 0 {
			s.waves = []wave{{Step: syncorder.Step{Phase: common.SyncPhaseSync}}}
		}
		key := objectkey.New(groupkind.Namespace, "", s.namespace)
		if c.byKey[key] == nil {
			c.byKey[key] = &item{Object: s.buildNamespace(), sync: s, key: key, step: s.waves[0].Step, isGenerated: true}
			s.items = slices.Insert(s.items, 0, c.byKey[key])
		}
		s.waves[0].items = append(s.waves[0].items, c.byKey[key])
	}
}

func managesNamespace(s *appSync) bool {
	return s.application.Spec.SyncPolicy.ManagedNamespaceMetadata != nil
}

func (s *appSync) buildNamespace() manifest.Object {
	namespace := &unstructured.Unstructured{}
	namespace.SetGroupVersionKind(view.Namespaces.GVK)
	namespace.SetName(s.namespace)
	if managesNamespace(s) {
		metadata := s.application.Spec.SyncPolicy.ManagedNamespaceMetadata
		namespace.SetLabels(metadata.Labels)
		namespace.SetAnnotations(metadata.Annotations)
	}
	return manifest.Object{Unstructured: namespace, Position: s.application.Object.Position}
}

// isCreateOnly reports whether a sync leaves the object unchanged if it exists.
func (it *item) isCreateOnly() bool { return it.isGenerated && !managesNamespace(it.sync) }
