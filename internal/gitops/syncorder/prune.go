package syncorder

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/hook"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/resource"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/syncwaves"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

// AnnotationConfirmPrune confirms deletions in Git. On any object of a commit, it lists the objects that may be pruned,
// comma-separated and in the format of Key.String. The value "true" on an applied object confirms that object.
const AnnotationConfirmPrune = v1beta2.AnnotationConfirmPrune

// Decision is what a sync does with an object that was removed from Git.
type Decision string

// The values of Decision.
const (
	Delete      Decision = "Delete"
	Keep        Decision = "Keep"        // it is marked Prune=false, or a retained object depends on it
	Unconfirmed Decision = "Unconfirmed" // it is kept until its deletion is confirmed
)

// Removal is the decision for one object.
type Removal struct {
	Key      objectkey.Key
	Object   *unstructured.Unstructured
	Decision Decision
	Reason   string // why it is not deleted, and the remedy
	// Confirmed is set if its deletion was confirmed, whether or not that is required.
	Confirmed bool
}

// PlanRemovals evaluates the applied objects that are not in desired, and returns them in reverse apply order.
// Hooks are not pruned. confirmed adds to the keys that AnnotationConfirmPrune lists in desired.
func PlanRemovals(applied []*unstructured.Unstructured, desired []manifest.Object, confirmed []string) []Removal {
	desiredKeys := make(map[objectkey.Key]bool, len(desired))
	for _, object := range desired {
		desiredKeys[objectkey.FromObject(object.Unstructured)] = true
		confirmed = append(slices.Clip(confirmed), resource.GetAnnotationCSVs(object, AnnotationConfirmPrune)...)
	}
	confirmedKeys := map[string]bool{}
	for _, name := range confirmed {
		confirmedKeys[strings.ToLower(name)] = true
	}

	var removals []Removal
	for _, object := range applied {
		if key := objectkey.FromObject(object); !desiredKeys[key] && !hook.IsHook(object) {
			removals = append(removals, evaluateRemoval(key, object, confirmedKeys))
		}
	}
	sortRemovals(removals)
	keepDependents(removals)
	keepParents(removals, desired)
	return removals
}

func evaluateRemoval(key objectkey.Key, object *unstructured.Unstructured, confirmedKeys map[string]bool) Removal {
	confirmed := confirmedKeys[strings.ToLower(key.String())] || object.GetAnnotations()[AnnotationConfirmPrune] == "true"
	removal := Removal{Key: key, Object: object, Decision: Delete, Confirmed: confirmed}
	switch {
	case HasOption(object, OptionPruneFalse):
		removal.Decision = Keep
		removal.Reason = "it is marked " + OptionPruneFalse
	case confirmed, object.GetDeletionTimestamp() != nil:
	case RequiresPruneConfirmation(key.GroupKind()), HasOption(object, OptionPruneConfirm):
		removal.Decision = Unconfirmed
		removal.Reason = "pruning it needs confirmation: " + FormatConfirmationRemedy(key)
	}
	return removal
}

// FormatConfirmationRemedy tells the user how to avoid or confirm the deletion of key.
func FormatConfirmationRemedy(key objectkey.Key) string {
	return fmt.Sprintf("restore it, or give any object in Git the annotation %s: %s", AnnotationConfirmPrune, key)
}

// The values of Argo CD's sync option Prune.
const (
	OptionPruneFalse   = common.SyncOptionPrune + "=" + common.SyncValueFalse
	OptionPruneConfirm = common.SyncOptionPrune + "=" + common.SyncValueConfirm
)

// HasOption reports whether an object sets one of Argo CD's sync options.
func HasOption(object *unstructured.Unstructured, option string) bool {
	return resource.HasAnnotationOption(object, common.AnnotationSyncOptions, option)
}

func sortRemovals(removals []Removal) {
	type sortKey struct{ pruneLast, wave int }
	sortKeys := make(map[objectkey.Key]sortKey, len(removals))
	for _, removal := range removals {
		key := sortKey{wave: syncwaves.Wave(removal.Object)}
		if HasOption(removal.Object, common.SyncOptionPruneLast) {
			key.pruneLast = 1
		}
		sortKeys[removal.Key] = key
	}
	slices.SortFunc(removals, func(a, b Removal) int {
		keyA := sortKeys[a.Key]
		keyB := sortKeys[b.Key]
		return cmp.Or(cmp.Compare(keyA.pruneLast, keyB.pruneLast), cmp.Compare(keyB.wave, keyA.wave), b.Key.Compare(a.Key))
	})
}

// cascadeIndex looks up the removals whose deletion cascades to other objects.
type cascadeIndex struct {
	namespaces  map[string]*Removal
	definitions map[schema.GroupKind]*Removal
}

func newCascadeIndex(removals []Removal) cascadeIndex {
	index := cascadeIndex{map[string]*Removal{}, map[schema.GroupKind]*Removal{}}
	for i, removal := range removals {
		if kind, _, ok := GetDefinedKind(removal.Object); ok {
			index.definitions[kind] = &removals[i]
		} else if removal.Key.GroupKind() == groupkind.Namespace {
			index.namespaces[removal.Key.Name] = &removals[i]
		}
	}
	return index
}

func (c cascadeIndex) findParents(key objectkey.Key, decision Decision) []*Removal {
	return slices.DeleteFunc([]*Removal{c.namespaces[key.Namespace], c.definitions[key.GroupKind()]},
		func(removal *Removal) bool { return removal == nil || removal.Decision != decision })
}

// keepDependents keeps the objects of a Namespace or CRD whose deletion is unconfirmed.
func keepDependents(removals []Removal) {
	index := newCascadeIndex(removals)
	for i, removal := range removals {
		if parents := index.findParents(removal.Key, Unconfirmed); len(parents) > 0 && removal.Decision == Delete {
			removals[i].Decision = Keep
			removals[i].Reason = fmt.Sprintf("it is deleted with %s, which needs confirmation", parents[0].Key)
		}
	}
}

// keepParents keeps a Namespace or CRD whose deletion would cascade to a retained object.
func keepParents(removals []Removal, desired []manifest.Object) {
	var retained []objectkey.Key
	for _, object := range desired {
		retained = append(retained, objectkey.FromObject(object.Unstructured))
	}
	for _, removal := range removals {
		if removal.Decision != Delete {
			retained = append(retained, removal.Key)
		}
	}
	slices.SortFunc(retained, objectkey.Key.Compare)
	index := newCascadeIndex(removals)
	for _, key := range retained {
		for _, parent := range index.findParents(key, Delete) {
			parent.Decision = Keep
			parent.Reason = fmt.Sprintf("deleting it would delete %s, which is retained", key)
		}
	}
}
