package desired

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/policy"
	"github.com/capstan-gitops/capstan/internal/operator/quota"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// ClassKinds are the kinds that a Tenant's status.classes lists.
var ClassKinds = slices.Concat([]view.Source{policy.PriorityClasses, policy.RuntimeClasses, policy.StorageClasses}, policy.OptionalSources)

// A Change is the creation, update or deletion of one object. Its methods return what must be reconciled as a result.
// Their lists may contain duplicates, empty names and the names of objects that do not exist.
type Change struct {
	Kind view.Source
	// Old is nil for a creation, and New is nil for a deletion.
	Old, New view.Object
}

// ListAffectedNamespaces returns the names of the namespaces whose desired state may have changed.
func (c Change) ListAffectedNamespaces(v *view.View) []string {
	switch c.Kind {
	case view.Namespaces:
		names := []string{c.getName()}
		// Rules promote a ServiceAccount by the labels of its namespace, and bind it in other namespaces of the tenant.
		if c.Old != nil && c.changesLabels() && hasPromotedServiceAccount(v, c.getName()) {
			names = append(names, listNamespaceNames(v, c.collect(listTenantLabel)...)...)
		}
		return names
	case view.Tenants:
		if !c.changesNamespaceInputs(v) {
			return nil
		}
		return listNamespaceNames(v, c.getName())
	default:
		return listNamespaceNames(v, c.listTenantsWithChangedOwners(v)...)
	}
}

// changesNamespaceInputs reports whether the change to a Tenant affects its namespaces. Most status updates do not, so that the
// cost of a new namespace does not depend on the size of its tenant.
func (c Change) changesNamespaceInputs(v *view.View) bool {
	if !c.isUpdate() || c.Old.GetUID() != c.New.GetUID() || c.Old.GetGeneration() != c.New.GetGeneration() {
		return true
	}
	return !HasEqualAnnotations(c.Old, c.New, v1beta2.AnnotationPrefixCountUsed) ||
		policy.NeedsRerender(v, c.Old.(*v1beta2.Tenant), c.New.(*v1beta2.Tenant))
}

// ListAffectedTenants returns the names of the Tenants whose status or rule quotas may have changed. It omits the Tenant of a
// namespace that is created or stays in it: the caller reconciles that Tenant after the namespace.
func (c Change) ListAffectedTenants(v *view.View) []string {
	switch {
	case c.Kind == view.Tenants:
		return []string{c.getName()}
	case c.Kind == view.Namespaces:
		previousTenant := cmp.Or(c.Old, c.New).GetLabels()[v1beta2.LabelTenant]
		if c.New != nil && c.New.GetDeletionTimestamp() == nil && c.New.GetLabels()[v1beta2.LabelTenant] == previousTenant {
			return nil
		}
		return []string{previousTenant}
	case c.Kind == quota.GlobalQuotas:
		return c.listRuleQuotaTenants(v)
	case slices.Contains(ClassKinds, c.Kind):
		if !c.changesLabels() {
			return nil
		}
		return listNames(view.Tenants.List(v)) // Any tenant may be allowed to use the class.
	default:
		return c.listTenantsWithChangedOwners(v)
	}
}

// listRuleQuotaTenants ignores a change of usage, which does not affect a Tenant's conditions.
func (c Change) listRuleQuotaTenants(v *view.View) []string {
	if c.isUpdate() {
		old := c.Old.(*v1beta2.GlobalResourceQuota)
		q := c.New.(*v1beta2.GlobalResourceQuota)
		hasEqualSpec := old.Generation == q.Generation && quota.GetTenantName(old) == quota.GetTenantName(q)
		if hasEqualSpec && fmt.Sprint(CheckRuleQuotaReady(old)) == fmt.Sprint(CheckRuleQuotaReady(q)) {
			return nil
		}
	}
	return c.collect(func(q view.Object) []string {
		return append(listNames(quota.ListTenantsForRuleQuota(v, q.GetName())), quota.GetTenantName(q.(*v1beta2.GlobalResourceQuota)))
	})
}

// listTenantsWithChangedOwners covers the kinds that change a tenant's owners or promotions without a change to the Tenant.
func (c Change) listTenantsWithChangedOwners(v *view.View) []string {
	switch c.Kind {
	case view.Configurations:
		return listNames(view.Tenants.List(v))
	case view.TenantOwners:
		return c.collect(func(owner view.Object) []string {
			return tenant.ListTenantNamesForOwner(v, owner.(*v1beta2.TenantOwner))
		})
	case view.ServiceAccounts:
		if c.matchesEither(hasPromotionLabel) {
			return []string{v.TenantName(cmp.Or(c.New, c.Old).GetNamespace())}
		}
	}
	return nil
}

// ListAffectedOwners returns the names of the TenantOwners whose status may have changed.
func (c Change) ListAffectedOwners(v *view.View) []string {
	var names []string
	switch c.Kind {
	case view.TenantOwners:
		names = []string{c.getName()}
	case view.Tenants:
		old, _ := c.Old.(*v1beta2.Tenant)
		t, _ := c.New.(*v1beta2.Tenant)
		for key := range listOwnerKeys(old).SymmetricDifference(listOwnerKeys(t)) {
			names = append(names, listNames(identity.TenantOwnersBySubject.Find(v, key))...)
		}
	case view.ProvisionerBindings:
		names = listNames(view.TenantOwners.Filter(v, func(owner *v1beta2.TenantOwner) bool {
			return owner.Status.ReadyAt(owner.Generation) != metav1.ConditionTrue
		}))
	}
	return names
}

// AffectsConfiguration reports whether the provisioner RBAC or the status of the CapsuleConfiguration may have changed.
// It ignores status.tenants, which the creation or deletion of any Tenant changes.
func (c Change) AffectsConfiguration(v *view.View) bool {
	switch c.Kind {
	case view.Configurations, view.TenantOwners, view.ProvisionerBindings, tenant.ClusterRoles:
		return true
	case view.ServiceAccounts:
		return c.matchesEither(hasPromotionLabel)
	case view.Tenants:
		return c.matchesEither(func(t view.Object) bool { return identity.AllowsOwnerPromotion(v, t.(*v1beta2.Tenant)) })
	case view.Namespaces:
		return hasPromotedServiceAccount(v, c.getName()) || tenant.GetReservedReason(v, c.getName()) != ""
	default:
		return false
	}
}

// ListAffectedGlobalQuotas returns the names of the GlobalResourceQuotas whose set of namespaces may have changed, or that may
// have been orphaned.
func (c Change) ListAffectedGlobalQuotas(v *view.View) []string {
	if c.Kind == view.Tenants && c.New == nil {
		return listNames(quota.RuleQuotasByTenant.Find(v, c.getName()))
	}
	if !c.changesNamespaceSelection() {
		return nil
	}
	return c.collect(func(ns view.Object) []string {
		quotas, _ := quota.ListSelecting(v, ns.GetLabels())
		if tenantName := ns.GetLabels()[v1beta2.LabelTenant]; tenantName != "" {
			quotas = append(quotas, quota.RuleQuotasByTenant.Find(v, tenantName)...)
		}
		return listNames(quotas)
	})
}

// ListAffectedGlobalCustomQuotas returns the names of the GlobalCustomQuotas whose set of namespaces may have changed.
func (c Change) ListAffectedGlobalCustomQuotas(v *view.View) []string {
	if !c.changesNamespaceSelection() {
		return nil
	}
	return c.collect(func(ns view.Object) []string {
		_, quotas := quota.ListSelecting(v, ns.GetLabels())
		return listNames(quotas)
	})
}

// changesNamespaceSelection reports whether a Namespace was created, deleted, relabelled or marked for deletion.
func (c Change) changesNamespaceSelection() bool {
	return c.Kind == view.Namespaces && (c.changesLabels() || !c.Old.GetDeletionTimestamp().Equal(c.New.GetDeletionTimestamp()))
}

// changesLabels is also true for a creation and a deletion.
func (c Change) changesLabels() bool {
	return !c.isUpdate() || !maps.Equal(c.Old.GetLabels(), c.New.GetLabels())
}

func (c Change) isUpdate() bool { return c.Old != nil && c.New != nil }

func (c Change) getName() string { return cmp.Or(c.New, c.Old).GetName() }

func (c Change) matchesEither(matches func(view.Object) bool) bool {
	return c.Old != nil && matches(c.Old) || c.New != nil && matches(c.New)
}

// collect concatenates the results of list for Old and New, skipping a nil one.
func (c Change) collect(list func(view.Object) []string) []string {
	var names []string
	for _, obj := range []view.Object{c.Old, c.New} {
		if obj != nil {
			names = append(names, list(obj)...)
		}
	}
	return names
}

// HasEqualAnnotations compares the annotations of a and b, except for the keys that start with ignoredPrefix.
func HasEqualAnnotations(a, b view.Object, ignoredPrefix string) bool {
	filter := func(obj view.Object) map[string]string {
		annotations := maps.Clone(obj.GetAnnotations())
		maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.HasPrefix(key, ignoredPrefix) })
		return annotations
	}
	return maps.Equal(filter(a), filter(b))
}

func listTenantLabel(ns view.Object) []string {
	return []string{ns.GetLabels()[v1beta2.LabelTenant]}
}

func listNamespaceNames(v *view.View, tenantNames ...string) []string {
	var names []string
	for _, tenantName := range slices.Compact(tenantNames) {
		names = append(names, listNames(view.NamespacesByTenant.Find(v, tenantName))...)
	}
	return names
}

func hasPromotionLabel(account view.Object) bool {
	return tenant.HasPromotionLabel(account.(*metav1.PartialObjectMetadata))
}

func hasPromotedServiceAccount(v *view.View, namespace string) bool {
	return slices.ContainsFunc(view.ServiceAccounts.ListInNamespace(v, namespace), tenant.HasPromotionLabel)
}
