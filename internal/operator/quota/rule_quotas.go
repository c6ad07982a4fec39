package quota

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// RuleQuotasByTenant indexes generated GlobalResourceQuotas by tenant name.
var RuleQuotasByTenant = GlobalQuotas.NewIndex("tenant", func(q *v1beta2.GlobalResourceQuota) []string {
	return []string{GetTenantName(q)}
})

// GetTenantName returns the name of the tenant from whose rules a quota was generated, if any.
func GetTenantName(q *v1beta2.GlobalResourceQuota) string {
	if q.Labels[v1beta2.LabelRuleQuota] == "" || q.Labels[v1beta2.LabelManagedBy] != v1beta2.ManagedByController {
		return ""
	}
	return q.Labels[v1beta2.LabelTenantOf]
}

// BuildRuleQuotas returns the GlobalResourceQuotas that the rules of t define.
// The Tenant does not own them, because they must outlive it.
func BuildRuleQuotas(t *v1beta2.Tenant) []*v1beta2.GlobalResourceQuota {
	var quotas []*v1beta2.GlobalResourceQuota
	forEachRuleQuota(t, func(_ *field.Path, q *v1beta2.GlobalResourceQuota) { quotas = append(quotas, q) })
	return quotas
}

func buildRuleQuota(t *v1beta2.Tenant, rule v1beta2.Rule, entry v1beta2.RuleQuota) *v1beta2.GlobalResourceQuota {
	var selector v1beta2.NamespaceSelector
	if rule.NamespaceSelector != nil {
		selector = v1beta2.NamespaceSelector(*rule.NamespaceSelector.DeepCopy())
	}
	selector.MatchLabels = labels.Merge(selector.MatchLabels, labels.Set{v1beta2.LabelTenant: t.Name})
	return &v1beta2.GlobalResourceQuota{
		Name: t.Name + "-" + entry.Name,
		Labels: map[string]string{
			v1beta2.LabelTenantOf: t.Name, v1beta2.LabelRuleQuota: entry.Name, v1beta2.LabelManagedBy: v1beta2.ManagedByController,
		},
		Spec: v1beta2.GlobalResourceQuotaSpec{
			NamespaceSelectors: []v1beta2.NamespaceSelector{selector},
			Quota:              *entry.ResourceQuotaSpec.DeepCopy(),
		},
	}
}

// IsOrphaned reports whether q was generated for a Tenant that is deleted and has no namespaces left.
func IsOrphaned(v *view.View, q *v1beta2.GlobalResourceQuota) bool {
	tenantName := GetTenantName(q)
	return tenantName != "" && view.Tenants.Get(v, "", tenantName) == nil && len(view.NamespacesByTenant.Find(v, tenantName)) == 0
}

func forEachRuleQuota(t *v1beta2.Tenant, visit func(*field.Path, *v1beta2.GlobalResourceQuota)) {
	for i, rule := range t.Spec.Rules {
		for j, entry := range rule.Quota {
			visit(specPath.Child("rules").Index(i).Child("quota").Index(j), buildRuleQuota(t, rule, entry))
		}
	}
}

var tenantsByRuleQuotaName = view.Tenants.NewIndex("rule-quota", func(t *v1beta2.Tenant) []string {
	var names []string
	for _, q := range BuildRuleQuotas(t) {
		names = append(names, q.Name)
	}
	return names
})

// ListTenantsForRuleQuota returns the Tenants whose rules generate the GlobalResourceQuota name.
func ListTenantsForRuleQuota(v *view.View, name string) []*v1beta2.Tenant {
	return tenantsByRuleQuotaName.Find(v, name)
}
