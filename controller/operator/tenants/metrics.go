package tenants

import (
	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/controller/operator/cluster"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// The names and labels are Capsule's, for compatibility with its dashboards.
var (
	tenantCondition = cluster.NewGauge("capsule_tenant_condition",
		"Whether a condition of a tenant is True.", "tenant", "condition")
	namespaceCount     = cluster.NewGauge("capsule_tenant_namespace_count", "Namespaces in a tenant.", "tenant")
	namespaceCondition = cluster.NewGauge("capsule_tenant_namespace_condition",
		"Whether a condition of a tenant's namespace is True.", "tenant", "target_namespace", "condition")
	namespaceRelationship = cluster.NewGauge("capsule_tenant_namespace_relationship",
		"Always 1: a namespace belongs to a tenant.", "tenant", "target_namespace")
	configCondition = cluster.NewGauge("capsule_config_condition",
		"Whether a condition of the configuration is True.", "name", "condition")
	ownerCondition = cluster.NewGauge("capsule_tenantowner_condition",
		"Whether a condition of a TenantOwner is True.", "name", "condition")

	strandedNamespace = cluster.NewGauge("capstan_stranded_namespace",
		"Always 1: a namespace is labelled for a Tenant that is missing.", "tenant", "target_namespace")
)

func (c *controller) collectMetrics(sink cluster.MetricSink) {
	ready := []string{v1beta2.ConditionReady}
	readyAndCordoned := []string{v1beta2.ConditionReady, v1beta2.ConditionCordoned}
	for _, t := range view.Tenants.List(c.View) {
		sink.SetConditions(tenantCondition, t.Status.Conditions, readyAndCordoned, t.Name)
		sink.Set(namespaceCount, float64(t.Status.Size), t.Name)
		for _, space := range t.Status.Spaces {
			sink.SetConditions(namespaceCondition, space.Conditions, readyAndCordoned, t.Name, space.Name)
		}
	}
	for _, ns := range view.Namespaces.List(c.View) {
		tenantName := ns.Labels[v1beta2.LabelTenant]
		if view.Tenants.Get(c.View, "", tenantName) != nil {
			sink.Set(namespaceRelationship, 1, tenantName, ns.Name)
		} else if tenantName != "" {
			sink.Set(strandedNamespace, 1, tenantName, ns.Name)
		}
	}
	for _, owner := range view.TenantOwners.List(c.View) {
		sink.SetConditions(ownerCondition, owner.Status.Conditions, ready, owner.Name)
	}
	config := c.View.Configuration()
	sink.SetConditions(configCondition, config.Status.Conditions, ready, config.Name)
}
