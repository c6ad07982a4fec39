package replication

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// placeholderTenant is the tenant of the only target under scope None.
var placeholderTenant = &v1beta2.Tenant{Name: string(v1beta2.ReplicateOnce)}

// A Target is a block of spec.resources with the tenant and namespace for which it is rendered.
type Target struct {
	Block  int
	Tenant *v1beta2.Tenant
	// Namespace is nil unless the scope is Namespace.
	Namespace *corev1.Namespace
}

func (t Target) namespace() string {
	if t.Namespace == nil {
		return ""
	}
	return t.Namespace.Name
}

func (t Target) String() string {
	switch {
	case t.Namespace != nil:
		return fmt.Sprintf("resources[%d] in namespace %s", t.Block, t.Namespace.Name)
	case t.Tenant != placeholderTenant:
		return fmt.Sprintf("resources[%d] for tenant %s", t.Block, t.Tenant.Name)
	}
	return fmt.Sprintf("resources[%d]", t.Block)
}

// A TargetSet is a snapshot of a replication's targets, so that a namespace that moves to another tenant during a reconcile
// is not omitted from both.
type TargetSet struct {
	Targets []Target
	// Tenants are the names of the selected tenants, sorted.
	Tenants []string
	// Namespaces are those of the selected tenants, apart from terminating ones.
	Namespaces sets.Set[string]
	// Err is set if a TenantResource has no tenant.
	Err error

	// stranded has the namespaces whose Tenant is missing or terminating, and missingTenants the names of those Tenants.
	stranded, missingTenants sets.Set[string]
}

// ResolveTargets returns the TargetSet of r. Targets is empty if r is terminating.
func ResolveTargets(v *view.View, r *Replication) TargetSet {
	targetSet := TargetSet{Namespaces: sets.New[string](), stranded: sets.New[string](), missingTenants: sets.New[string]()}
	tenants, namespaces := listCandidates(v, r)
	present := sets.New[string]()
	selected := map[string]*v1beta2.Tenant{}
	for _, t := range tenants {
		if t.DeletionTimestamp != nil {
			continue
		}
		present.Insert(t.Name)
		if view.MatchesSelector(r.tenantSelector, t.Labels) {
			selected[t.Name] = t
			targetSet.Tenants = append(targetSet.Tenants, t.Name)
		}
	}

	var destinations []Target
	for _, ns := range namespaces {
		switch tenantName := ns.Labels[v1beta2.LabelTenant]; {
		case tenantName == "":
		case !present.Has(tenantName):
			targetSet.stranded.Insert(ns.Name)
			targetSet.missingTenants.Insert(tenantName)
		case selected[tenantName] != nil && ns.DeletionTimestamp == nil:
			targetSet.Namespaces.Insert(ns.Name)
			destinations = append(destinations, Target{Tenant: selected[tenantName], Namespace: ns})
		}
	}
	slices.Sort(targetSet.Tenants)
	slices.SortFunc(destinations, func(a, b Target) int { return strings.Compare(a.Namespace.Name, b.Namespace.Name) })
	switch r.scope {
	case v1beta2.ReplicatePerTenant:
		destinations = nil
		for _, name := range targetSet.Tenants {
			destinations = append(destinations, Target{Tenant: selected[name]})
		}
	case v1beta2.ReplicateOnce:
		destinations = []Target{{Tenant: placeholderTenant}}
	}

	switch {
	case r.IsTerminating():
	case r.ID.IsGlobal() || len(selected) > 0:
		targetSet.Targets = expandBlockTargets(r, destinations)
	case len(targetSet.missingTenants) > 0:
		targetSet.Err = NewRetryableError("tenant %q is missing: restore it, or move namespace %q to another",
			sets.List(targetSet.missingTenants)[0], r.ID.Namespace)
	default:
		targetSet.Err = NewRetryableError("namespace %q belongs to no tenant, so there is nowhere to replicate to", r.ID.Namespace)
	}
	return targetSet
}

// ListSelecting returns the GlobalTenantResources that depend on the namespaces of t. If t is nil or terminating it returns
// all, because any can have copies in the stranded namespaces.
func ListSelecting(v *view.View, t *v1beta2.Tenant) []*Replication {
	return fromObjects(GlobalTenantResources.Filter(v, func(r *v1beta2.GlobalTenantResource) bool {
		return t == nil || t.DeletionTimestamp != nil || view.MatchesSelector(&r.Spec.TenantSelector, t.Labels)
	}))
}

func listCandidates(v *view.View, r *Replication) ([]*v1beta2.Tenant, []*corev1.Namespace) {
	if r.ID.IsGlobal() {
		return view.Tenants.ListUnsorted(v), view.Namespaces.ListUnsorted(v)
	}
	var tenants []*v1beta2.Tenant
	name := v.TenantName(r.ID.Namespace)
	if t := view.Tenants.Get(v, "", name); t != nil {
		tenants = append(tenants, t)
	}
	return tenants, view.NamespacesByTenant.Find(v, name)
}

func expandBlockTargets(r *Replication, destinations []Target) []Target {
	var all []Target
	for _, t := range destinations {
		for t.Block = range r.Spec.Resources {
			if t.Namespace == nil || view.MatchesSelector(&r.Spec.Resources[t.Block].NamespaceSelector, t.Namespace.Labels) {
				all = append(all, t)
			}
		}
	}
	return all
}

// getSourceTarget returns the target for which namespacedItems are resolved. In a TenantResource, {{namespace}} is its own namespace.
func (r *Replication) getSourceTarget(target Target) Target {
	if !r.ID.IsGlobal() {
		target.Namespace = &corev1.Namespace{Name: r.ID.Namespace}
	}
	return target
}

func (t Target) expandPlaceholders(text string) string {
	return tenant.ExpandPlaceholders(text, t.Tenant.Name, t.namespace())
}

func (t Target) expandMap(entries map[string]string) map[string]string {
	expanded := make(map[string]string, len(entries))
	for key, value := range entries {
		expanded[t.expandPlaceholders(key)] = t.expandPlaceholders(value)
	}
	return expanded
}

func (t Target) expandSelector(original metav1.LabelSelector) *metav1.LabelSelector {
	selector := original.DeepCopy()
	selector.MatchLabels = t.expandMap(selector.MatchLabels)
	for i := range selector.MatchExpressions {
		term := &selector.MatchExpressions[i]
		term.Key = t.expandPlaceholders(term.Key)
		for j, value := range term.Values {
			term.Values[j] = t.expandPlaceholders(value)
		}
	}
	return selector
}
