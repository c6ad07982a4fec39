package replications

import (
	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/controller/operator/cluster"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
)

// The names and labels are Capsule's, so that existing alerts keep working.
var (
	namespacedCondition = cluster.NewGauge("capsule_resource_condition",
		"Whether a condition of a TenantResource is True.", "name", "target_namespace", "condition")
	globalCondition = cluster.NewGauge("capsule_global_resource_condition",
		"Whether a condition of a GlobalTenantResource is True.", "name", "condition")
)

func (c *controller) collectMetrics(s cluster.MetricSink) {
	for _, r := range replication.List(c.View) {
		conditionTypes := []string{v1beta2.ConditionReady, v1beta2.ConditionCordoned}
		if r.HasHealthChecks() {
			conditionTypes = append(conditionTypes, v1beta2.ConditionHealthy)
		}
		if r.ID.IsGlobal() {
			s.SetConditions(globalCondition, r.Status.Conditions, conditionTypes, r.ID.Name)
		} else {
			s.SetConditions(namespacedCondition, r.Status.Conditions, conditionTypes, r.ID.Name, r.ID.Namespace)
		}
	}
}
