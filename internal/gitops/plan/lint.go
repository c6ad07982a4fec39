package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/apischema"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/pool"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// lintObjects warns of configurations that are admitted but probably unintended.
func (p *planner) lintObjects() {
	p.lintAuthor()
	p.lintAPIVersions()

	owners := ownerLinter{planner: p, groups: listUserGroups(p.cluster.View), unknownOwners: sets.New[string]()}
	for _, it := range p.head.items {
		if it.decoded != nil {
			p.lintJobTTL(it)
		}
		if it.healthCheckedObject == nil || it.IsDenied() || len(it.validationErrors) > 0 {
			continue
		}
		p.lintActions(it)
		switch object := it.healthCheckedObject.(type) {
		case *corev1.Namespace:
			p.lintMetadata(it, "label", it.GetLabels(), object.Labels)
			p.lintMetadata(it, "annotation", it.GetAnnotations(), object.Annotations)
			p.lintNamespacePruning(it)
		case *v1beta2.Tenant:
			owners.lintOwners(it, object)
			p.lintTenantSelectors(it, object)
		case *v1beta2.ResourcePool:
			p.lintSelection(it, "spec.selectors", "namespace", len(object.Status.Namespaces) > 0)
		case *v1beta2.ResourcePoolClaim:
			p.lintPoolChoice(it)
		case *v1beta2.GlobalResourceQuota:
			p.lintSelection(it, "spec.namespaceSelectors", "namespace", object.Status.NamespaceCount > 0)
		case *v1beta2.GlobalCustomQuota:
			p.lintSelection(it, "spec.namespaceSelectors", "namespace", len(object.Status.Namespaces) > 0)
		case *v1beta2.GlobalTenantResource:
			ignoresSelector := object.Spec.Scope == v1beta2.ReplicateOnce || object.Spec.Cordoned
			p.lintSelection(it, "spec.tenantSelector", "Tenant", ignoresSelector || len(object.Status.SelectedTenants) > 0)
		}
		if r := toReplication(it.healthCheckedObject); r != nil {
			p.lintSources(it, p.cluster.GetReplicationResult(r))
		}
	}

	if len(owners.unknownOwners) > 0 {
		p.addFinding(Unknown, nil, "whether these owners are in the group %s, which they need to create namespaces as Capsule users: %s",
			strings.Join(owners.groups, " or "), truncateNames(sets.List(owners.unknownOwners)))
	}
}

func (p *planner) lintAuthor() {
	v := p.cluster.View
	if identity.ClassifyCaller(v, p.Author).Class == identity.Administrator {
		return
	}
	configuration := p.head.byKey[simulator.NewKey(view.Configurations, "", v.Settings.Configuration)]
	p.addFinding(Warning, configuration, "%s is not an administrator, so it cannot add a namespace to a tenant that it does not own, "+
		"and a cordon may deny its writes: list it under spec.administrators of CapsuleConfiguration %q",
		p.Author.Username, v.Settings.Configuration)
}

// lintAPIVersions warns once for each kind whose version is disabled by default, unless the live cluster serves it.
func (p *planner) lintAPIVersions() {
	reported := sets.New[*apischema.Kind]()
	for _, it := range p.head.items {
		if it.decoded == nil || !it.decoded.Kind.DisabledByDefault || reported.Has(it.decoded.Kind) {
			continue
		}
		kind := it.decoded.Kind
		reported.Insert(kind)
		if p.Live == nil || !p.Live.isServed(kind.GroupVersionKind) {
			p.addFinding(Warning, it, "%s %s is disabled by default in Kubernetes %s: use a stable version, or enable it with --runtime-config",
				kind.Kind, kind.GroupVersion(), apischema.KubernetesVersion)
		}
	}
}

// lintActions warns of fields and annotations in a manifest that the Lua actions write.
func (p *planner) lintActions(it *item) {
	cordoned, hasCordoned, _ := unstructured.NestedBool(it.Unstructured.Object, "spec", "cordoned")
	if hasCordoned && !cordoned {
		p.addFinding(Warning, it, "spec.cordoned: false conflicts with the cordon action, and is OutOfSync during a cordon: omit the field")
	}
	annotations := it.GetAnnotations()
	keys := []string{
		v1beta2.AnnotationRequestedAt, v1beta2.AnnotationRelease,
		v1beta2.AnnotationCordon, v1beta2.AnnotationCordonAuthor, v1beta2.AnnotationCordonTime,
	}
	if !cordoned && it.GetLabels()[v1beta2.LabelCordoned] != "true" {
		keys = append(keys, v1beta2.AnnotationCordonReason)
	}
	for _, key := range keys {
		if _, found := annotations[key]; found {
			p.addFinding(Warning, it, "the annotation %s is written by an action, and every sync would restore it: remove it from Git", key)
		}
	}
}

// lintMetadata warns of each entry of desired that the Tenant removes from stored or overrides. noun is "label" or "annotation".
func (p *planner) lintMetadata(it *item, noun string, desired, stored map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(desired)) {
		value, found := stored[key]
		switch {
		case !found:
			p.addFinding(Warning, it, "its Tenant removes the %s %s, so it stays OutOfSync: remove it from Git, or set it in the Tenant", noun, key)
		case value != desired[key]:
			p.addFinding(Warning, it, "Git sets the %s %s to %q and its Tenant to %q. The Tenant takes precedence, so it stays OutOfSync: "+
				"remove one of the two", noun, key, desired[key], value)
		}
	}
}

// lintSelection warns that the selector at field matches nothing, unless hasMatch is set.
func (p *planner) lintSelection(it *item, field, noun string, hasMatch bool) {
	switch {
	case hasMatch:
	case p.Live == nil:
		p.addFinding(Warning, it, "%s: matches no %s of the repository", field, noun)
	default:
		p.addFinding(Warning, it, "%s: matches no %s", field, noun)
	}
}

func (p *planner) lintTenantSelectors(it *item, t *v1beta2.Tenant) {
	namespaces := view.NamespacesByTenant.Find(p.cluster.View, t.Name)
	lintSelector := func(listPath string, index int, selector *metav1.LabelSelector) {
		if selector != nil {
			hasMatch := slices.ContainsFunc(namespaces, func(ns *corev1.Namespace) bool { return view.MatchesSelector(selector, ns.Labels) })
			p.lintSelection(it, fmt.Sprintf("%s[%d].namespaceSelector", listPath, index), "namespace", hasMatch)
		}
	}
	for i, entry := range t.Spec.NamespaceOptions.AdditionalMetadataList {
		lintSelector("spec.namespaceOptions.additionalMetadataList", i, entry.NamespaceSelector)
	}
	for i, rule := range t.Spec.Rules {
		lintSelector("spec.rules", i, rule.NamespaceSelector)
	}
}

func (p *planner) lintSources(it *item, result simulator.ReplicationResult) {
	p.addFindings(Error, it, result.Denials)
	if len(result.EmptyQueries) > 0 {
		p.lintSelection(it, fmt.Sprintf("the selector %q", result.EmptyQueries[0].Selector), result.EmptyQueries[0].Kind.Kind, false)
	}
	if len(result.Missing) > 0 && !result.Blocked {
		p.lintSelection(it, "the optional source "+result.Missing[0].String(), "object", false)
	}
}

// lintPoolChoice reports a claim without spec.pool whose namespace several pools select.
func (p *planner) lintPoolChoice(it *item) {
	poolName, _, _ := unstructured.NestedString(it.Unstructured.Object, "spec", "pool")
	namespace := view.Namespaces.Get(p.cluster.View, "", it.key.Namespace)
	if poolName != "" || !it.Changed || namespace == nil {
		return
	}
	if len(pool.ListSelecting(p.cluster.View, namespace.Labels)) > 1 {
		p.addFinding(Unknown, it, "which pool it gets: several select its namespace, and the first with free capacity is assigned: set spec.pool")
	}
}
