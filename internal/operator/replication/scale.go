package replication

import (
	"maps"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/quota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A Scale has neither the labels nor the managed fields of its object. Requests for the subresource scale are therefore routed by the
// kinds in each replication's status, and the controller reads the object for ScaleRequest.Validate.

const replicasChangedCondition = "object.?spec != oldObject.?spec"

var byCopyKind = newIndex("copy-kind", listCopyKinds)

func listCopyKinds(r *Replication) []string {
	var kinds []string
	for _, kind := range r.Status.Kinds {
		kinds = append(kinds, kind.String())
	}
	return kinds
}

// HasScalableKind reports whether a kind in status.kinds has a scale subresource. The webhook configuration then depends on
// the status and the targets of r.
func (r *Replication) HasScalableKind(v *view.View) bool {
	return slices.ContainsFunc(r.Status.Kinds, func(kind metav1.GroupKind) bool {
		_, replicasPath := quota.ResolveScale(v, schema.GroupKind(kind))
		return replicasPath != nil
	})
}

// buildScaleMatches matches the scale subresource of each kind that has copies, in the tenants and namespaces that have them.
func buildScaleMatches(v *view.View) []admission.Match {
	kinds := sets.New[string]()
	for _, r := range byCopyKind.listOnePerKey(v) {
		kinds.Insert(listCopyKinds(r)...)
	}
	var matches []admission.Match
	for _, name := range sets.List(kinds) {
		kind := schema.ParseGroupKind(name)
		resource, replicasPath := quota.ResolveScale(v, kind)
		if replicasPath == nil {
			continue
		}
		for _, match := range locateCopies(v, kind).buildMatches() {
			match.Group = resource.Group
			match.Resources = []string{resource.Resource + "/scale"}
			match.Operations = admission.Update
			match.Callers = admission.UnprivilegedCallers
			match.When = replicasChangedCondition
			matches = append(matches, match)
		}
	}
	return matches
}

// copyLocations is a superset of the locations of one kind's copies.
type copyLocations struct {
	tenants, namespaces sets.Set[string]
	scopes              sets.Set[admission.Scope]
}

func locateCopies(v *view.View, kind schema.GroupKind) copyLocations {
	l := copyLocations{tenants: sets.New[string](), namespaces: sets.New[string](), scopes: sets.New[admission.Scope]()}
	for _, r := range byCopyKind.find(v, kind.String()) {
		if !r.ID.IsGlobal() {
			l.tenants.Insert(v.TenantName(r.ID.Namespace))
			continue
		}
		for _, item := range r.Status.ProcessedItems {
			switch {
			case item.Group != kind.Group || item.Kind != kind.Kind:
			case item.Namespace == "":
				l.scopes.Insert(admission.ClusterScoped)
			case v.TenantName(item.Namespace) == "":
				l.namespaces.Insert(item.Namespace)
			default:
				l.tenants.Insert(v.TenantName(item.Namespace))
			}
		}
		switch {
		case r.scope == v1beta2.ReplicatePerNamespace:
			l.tenants.Insert(r.Object.(*v1beta2.GlobalTenantResource).Status.SelectedTenants...)
			l.tenants.Insert(ResolveTargets(v, r).Tenants...)
		case r.Status.Size > len(r.Status.ProcessedItems): // The list is truncated, so a copy can be anywhere.
			l.scopes.Insert(admission.InAnyNamespace, admission.ClusterScoped)
		}
	}
	l.tenants.Delete("")
	return l
}

// buildMatches returns matches that have only a scope.
func (l copyLocations) buildMatches() []admission.Match {
	var matches []admission.Match
	for _, scope := range slices.Sorted(maps.Keys(l.scopes)) {
		matches = append(matches, admission.Match{Scope: scope})
	}
	if len(l.tenants) > 0 {
		hasCopies := func(t *v1beta2.Tenant) bool { return l.tenants.Has(t.Name) }
		matches = append(matches, admission.Match{Scope: admission.InTenants, ForTenant: hasCopies})
	}
	if len(l.namespaces) > 0 {
		selector := metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: sets.List(l.namespaces)},
		}}
		matches = append(matches, admission.Match{Scope: admission.InSelected, Selectors: []metav1.LabelSelector{selector}})
	}
	return matches
}

// A ScaleRequest is a request that changes the replicas of an object that can be a protected copy.
type ScaleRequest struct {
	*admission.Request
	// Candidates are the replications that can own the object.
	Candidates []*Replication
}

// NewScaleRequest returns nil unless r changes the scale of an object of kind, a replication has copies of that kind, and
// protection applies to the caller.
func NewScaleRequest(r *admission.Request, kind schema.GroupKind) (*ScaleRequest, error) {
	if isExemptFromProtection(r) {
		return nil, nil
	}
	candidates := byCopyKind.findForTenant(r.View, kind.String(), r.TenantName())
	obj, old, err := admission.Decode[autoscalingv1.Scale](r)
	if err != nil || len(candidates) == 0 || obj.Spec == old.Spec {
		return nil, err
	}
	return &ScaleRequest{Request: r, Candidates: candidates}, nil
}

// Validate denies the request if live, the scaled object, is a protected copy whose replicas a replication sets.
func (r *ScaleRequest) Validate(live *Live) []admission.Finding {
	_, replicasPath := quota.ResolveScale(r.View, live.Key.GroupKind())
	var path fieldpath.Path
	for _, name := range replicasPath {
		path = append(path, fieldpath.FieldNameElement(name))
	}
	for _, id := range live.listProtectingOwners(r.View) {
		if live.getManagedFields(id).Has(path) {
			return []admission.Finding{admission.Deny(nil, "%s cannot be scaled, because %s manages %s: change it there, or ask an administrator to",
				live.Key, id.describe(), path)}
		}
	}
	return nil
}
