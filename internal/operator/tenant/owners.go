package tenant

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/selection"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

var (
	tenantsByOwner = view.Tenants.NewIndex("owner", func(t *v1beta2.Tenant) (keys []string) {
		for _, owner := range t.Spec.Owners {
			keys = append(keys, identity.SubjectKey(owner.Subject))
		}
		return keys
	})
	tenantsByOwnerSelector = view.Tenants.NewIndex("selects-owners", listOwnerSelectorKeys)
	tenantOwnersByLabel    = view.TenantOwners.NewIndex("labels", func(o *v1beta2.TenantOwner) []string {
		return selection.ListIndexKeys(o.Labels)
	})
	tenantOwnersByTenant = view.TenantOwners.NewLabelIndex(v1beta2.LabelTenantOf)
)

// ListOwners returns the owners of t from all sources, sorted. A subject that occurs more than once gets the union of its
// roles, and the last value of each label and annotation.
func ListOwners(v *view.View, t *v1beta2.Tenant) []v1beta2.Owner {
	merged := map[v1beta2.Subject]v1beta2.Owner{}
	for _, next := range slices.Concat(listConfiguredOwners(v, t), listPromotedOwners(v, t)) {
		owner := merged[next.Subject]
		owner.Subject = next.Subject
		for _, role := range next.ClusterRoles {
			if !slices.Contains(owner.ClusterRoles, role) {
				owner.ClusterRoles = append(owner.ClusterRoles, role)
			}
		}
		owner.Labels = mergeMaps(owner.Labels, next.Labels)
		owner.Annotations = mergeMaps(owner.Annotations, next.Annotations)
		merged[next.Subject] = owner
	}
	return slices.SortedFunc(maps.Values(merged), func(a, b v1beta2.Owner) int { return identity.CompareSubjects(a.Subject, b.Subject) })
}

// listConfiguredOwners returns the owners of t except promoted ServiceAccounts.
func listConfiguredOwners(v *view.View, t *v1beta2.Tenant) []v1beta2.Owner {
	config := &v.Configuration().Spec
	owners := slices.Clone(t.Spec.Owners)
	for _, administrator := range config.Administrators {
		owners = append(owners, v1beta2.Owner{Subject: administrator, ClusterRoles: config.RBAC.AdministrationClusterRoles})
	}
	matched := tenantOwnersByTenant.Find(v, t.Name)
	for _, s := range getOwnerSelectors(t) {
		matched = append(matched, ListMatchingOwners(v, s)...)
	}
	for _, o := range selection.SortUniqueByName(matched) {
		owners = append(owners, v1beta2.Owner{Subject: o.Spec.Subject, ClusterRoles: o.Spec.ClusterRoles})
	}
	return owners
}

// ListMatchingOwners returns the TenantOwners that one entry of matchOwners selects.
func ListMatchingOwners(v *view.View, s metav1.LabelSelector) []*v1beta2.TenantOwner {
	candidates := tenantOwnersByLabel.Find(v, selection.GetIndexKey(s))
	return slices.DeleteFunc(candidates, func(o *v1beta2.TenantOwner) bool { return !matchesOwner(s, o) })
}

// matchesOwner is false for a TenantOwner without labels, even if the selector is empty.
func matchesOwner(s metav1.LabelSelector, o *v1beta2.TenantOwner) bool {
	return len(o.Labels) > 0 && view.MatchesSelector(&s, o.Labels)
}

func getOwnerSelectors(t *v1beta2.Tenant) []metav1.LabelSelector {
	if t.Spec.Permissions == nil {
		return nil
	}
	return t.Spec.Permissions.MatchOwners
}

func listOwnerSelectorKeys(t *v1beta2.Tenant) (keys []string) {
	for _, s := range getOwnerSelectors(t) {
		keys = append(keys, selection.GetIndexKey(s))
	}
	return keys
}

// ListTenantNamesForOwner returns the names of the tenants that a TenantOwner owns.
func ListTenantNamesForOwner(v *view.View, o *v1beta2.TenantOwner) (names []string) {
	if name := o.Labels[v1beta2.LabelTenantOf]; name != "" {
		names = append(names, name)
	}
	for _, key := range selection.ListIndexKeys(o.Labels) {
		for _, t := range tenantsByOwnerSelector.Find(v, key) {
			if slices.ContainsFunc(getOwnerSelectors(t), func(s metav1.LabelSelector) bool { return matchesOwner(s, o) }) {
				names = append(names, t.Name)
			}
		}
	}
	return names
}

// IsOwner reports whether a caller is among a tenant's owners.
func IsOwner(v *view.View, caller identity.Caller, t *v1beta2.Tenant) bool {
	return isCallerInOwners(caller, listConfiguredOwners(v, t)) || isCallerInOwners(caller, listPromotedOwners(v, t))
}

func isCallerInOwners(caller identity.Caller, owners []v1beta2.Owner) bool {
	return slices.ContainsFunc(owners, func(o v1beta2.Owner) bool { return caller.MatchesSubject(o.Subject) })
}

// listOwnedTenantNames returns the names of a Capsule user's tenants, sorted.
func listOwnedTenantNames(v *view.View, caller identity.Caller) []string {
	candidates := sets.New(v.TenantName(caller.ServiceAccountNamespace()))
	for _, key := range caller.SubjectKeys() {
		for _, t := range tenantsByOwner.Find(v, key) {
			candidates.Insert(t.Name)
		}
		for _, o := range identity.TenantOwnersBySubject.Find(v, key) {
			candidates.Insert(ListTenantNamesForOwner(v, o)...)
		}
	}
	return slices.DeleteFunc(sets.List(candidates), func(name string) bool {
		t := view.Tenants.Get(v, "", name)
		return t == nil || !IsOwner(v, caller, t)
	})
}
