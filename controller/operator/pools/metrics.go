package pools

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/controller/operator/cluster"
	"github.com/capstan-gitops/capstan/internal/operator/pool"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// Amounts are in base units, such as cores and bytes. Percentages run from 0 to 100.
var (
	poolResource = cluster.NewGauge("capsule_pool_resource",
		"1 for each resource that a pool offers.", "pool", "resource")
	poolLimit = cluster.NewGauge("capsule_pool_limit",
		"The capacity of a pool.", "pool", "resource")
	poolUsage = cluster.NewGauge("capsule_pool_usage",
		"The capacity of a pool that is granted or draining.", "pool", "resource")
	poolUsagePercent = cluster.NewGauge("capsule_pool_usage_percentage",
		"The percentage of a pool that is granted or draining.", "pool", "resource")
	poolAvailable = cluster.NewGauge("capsule_pool_available",
		"The unallocated capacity of a pool.", "pool", "resource")
	poolExhaustion = cluster.NewGauge("capsule_pool_exhaustion",
		"The amount that exhausted claims request.", "pool", "resource")
	poolExhaustionPercent = cluster.NewGauge("capsule_pool_exhaustion_percentage",
		"The excess of exhausted claims, as a percentage of the available capacity.", "pool", "resource")
	poolCondition = cluster.NewGauge("capsule_pool_condition",
		"1 if a pool's condition is True.", "pool", "condition")
	namespaceUsage = cluster.NewGauge("capsule_pool_namespace_usage",
		"The capacity of a pool that is allocated to a namespace.", "pool", "target_namespace", "resource")
	namespacePercent = cluster.NewGauge("capsule_pool_namespace_usage_percentage",
		"The percentage of a pool that is allocated to a namespace.", "pool", "target_namespace", "resource")
	claimPool = cluster.NewGauge("capsule_claim_pool",
		"1 for the pool that a claim is assigned to.", "name", "target_namespace", "pool")
	claimResource = cluster.NewGauge("capsule_claim_resource",
		"The amount that a claim requests.", "name", "target_namespace", "resource")
	claimCondition = cluster.NewGauge("capsule_claim_condition",
		"1 if a claim's condition is True.", "name", "target_namespace", "condition")
)

func collectMetrics(sink cluster.MetricSink, v *view.View) {
	for _, p := range pool.Pools.List(v) {
		collectPoolMetrics(sink, p)
		collectNamespaceMetrics(sink, p)
	}
	for _, claim := range pool.Claims.List(v) {
		sink.SetConditions(claimCondition, claim.Status.Conditions,
			[]string{v1beta2.ConditionReady, v1beta2.ConditionExhausted, v1beta2.ConditionBound}, claim.Name, claim.Namespace)
		if name := claim.Status.Pool.Name; name != "" {
			sink.Set(claimPool, 1, claim.Name, claim.Namespace, name)
		}
		for resourceName, amount := range claim.Spec.Claim {
			sink.Set(claimResource, toFloat(amount), claim.Name, claim.Namespace, string(resourceName))
		}
	}
}

func collectPoolMetrics(sink cluster.MetricSink, p *v1beta2.ResourcePool) {
	sink.SetConditions(poolCondition, p.Status.Conditions, []string{v1beta2.ConditionReady, v1beta2.ConditionExhausted}, p.Name)
	allocation := p.Status.Allocation
	for name, hard := range allocation.Hard {
		labels := []string{p.Name, string(name)}
		sink.Set(poolResource, 1, labels...)
		sink.Set(poolLimit, toFloat(hard), labels...)
		sink.Set(poolUsage, toFloat(allocation.Used[name]), labels...)
		sink.Set(poolAvailable, toFloat(allocation.Available[name]), labels...)
		setPercent(sink, poolUsagePercent, toFloat(allocation.Used[name]), hard, labels...)
	}
	for name, exhaustion := range p.Status.Exhaustions {
		sink.Set(poolExhaustion, toFloat(exhaustion.Requesting), p.Name, string(name))
		setPercent(sink, poolExhaustionPercent, toFloat(exhaustion.Requesting)-toFloat(exhaustion.Available), exhaustion.Available, p.Name,
			string(name))
	}
}

func collectNamespaceMetrics(sink cluster.MetricSink, p *v1beta2.ResourcePool) {
	allocated := map[string]corev1.ResourceList{}
	maps.Copy(allocated, p.Status.Draining)
	for namespace, grants := range p.Status.Claims {
		for _, grant := range grants {
			allocated[namespace] = quotav1.Add(allocated[namespace], grant.Claims)
		}
	}
	for namespace, list := range allocated {
		for name, amount := range list {
			sink.Set(namespaceUsage, toFloat(amount), p.Name, namespace, string(name))
			setPercent(sink, namespacePercent, toFloat(amount), p.Status.Allocation.Hard[name], p.Name, namespace, string(name))
		}
	}
}

// setPercent sets gauge to part as a percentage of total. It emits no sample unless total is positive.
func setPercent(sink cluster.MetricSink, gauge cluster.Gauge, part float64, total resource.Quantity, labels ...string) {
	if total.Sign() > 0 {
		sink.Set(gauge, 100*part/toFloat(total), labels...)
	}
}

func toFloat(q resource.Quantity) float64 { return q.AsApproximateFloat64() }
