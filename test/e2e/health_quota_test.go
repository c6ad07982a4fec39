package e2e

import (
	"testing"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

func TestHealthOfLiveQuotas(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 1)
	tenantSelector := `namespaceSelectors: [{matchLabels: {capsule.clastix.io/tenant: ` + tenant.Name + `}}]`
	const pods, unknown = `sources: [{kind: Pod, op: count}]`, `sources: [{apiVersion: example.com/v1, kind: Unknown, op: count}]`

	global := &v1beta2.GlobalResourceQuota{ObjectMeta: harness.NewMeta("", tenant.Name),
		Spec: harness.DecodeYAML[v1beta2.GlobalResourceQuotaSpec](t, `{`+tenantSelector+`, quota: {hard: {pods: "1"}}}`)}
	custom := newCustomQuota(t, tenant.Namespaces[0], `{limit: 1, `+pods+`}`)
	globalCustom := &v1beta2.GlobalCustomQuota{ObjectMeta: harness.NewMeta("", tenant.Name),
		Spec: harness.DecodeYAML[v1beta2.GlobalCustomQuotaSpec](t, `{`+tenantSelector+`, limit: 1, `+pods+`}`)}
	c.MustCreate(t, global, custom, globalCustom)
	harness.Must(t, checkHealth(t, global, "Progressing"))
	harness.Must(t, checkHealth(t, custom, "Progressing"))
	harness.Must(t, checkHealth(t, globalCustom, "Progressing"))

	// A quota whose usage equals its limit is Healthy.
	c.WaitReady(t, global, custom, globalCustom)
	waitResourceQuotas(t, c, tenant.Namespaces)
	tenant.Owner.MustCreate(t, harness.NewPod(tenant.Namespaces[0], "only"))
	waitHealth(t, c, global, "Healthy", "pods 1/1")
	waitHealth(t, c, custom, "Healthy", "1 of 1 used")
	waitHealth(t, c, globalCustom, "Healthy", "1 of 1 used")

	c.RunCapstan(t, "action", "run", "reconcile", "globalcustomquota/"+tenant.Name).AssertExit(t, 0, v1beta2.AnnotationRequestedAt)
	harness.WaitUntil(t, func() error {
		harness.Must(t, c.Refresh(t, globalCustom))
		return checkEqual("", globalCustom.Annotations[v1beta2.AnnotationRequestedAt])
	})
	harness.WaitUntil(t, func() error {
		return harness.CheckContains(c.RunCapstan(t, "status", tenant.Name).Stdout, "GlobalResourceQuota", "GlobalCustomQuota",
			"██████████ 1 of 1")
	})

	harness.Must(t, c.MergePatch(t, custom, `spec: {`+unknown+`}`))
	harness.Must(t, c.MergePatch(t, globalCustom, `spec: {`+unknown+`}`))
	waitHealth(t, c, custom, "Degraded", "Unknown")
	waitHealth(t, c, globalCustom, "Degraded", "Unknown")
	harness.Must(t, c.MergePatch(t, global, `spec: {quota: {hard: {count/leases.coordination.k8s.io: "1"}}}`))
	waitHealth(t, c, global, "Degraded", "leases")
	harness.Must(t, c.Delete(t.Context(), globalCustom))
	harness.Must(t, c.Delete(t.Context(), global))
}

func TestHealthOfLiveRules(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 1)
	ruleStatus := newRuleStatus(tenant.Namespaces[0])
	waitHealth(t, c, ruleStatus, "Healthy")

	harness.Must(t, c.MergePatch(t, tenant.Object,
		`spec: {rules: [{enforce: {workloads: {registries: [{exact: ["{{ .tenant.spec.data.registry }}"]}]}}}]}`))
	waitHealth(t, c, ruleStatus, "Degraded", "spec.rules[0]")
}
