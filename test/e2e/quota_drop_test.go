package e2e

import (
	"fmt"
	"testing"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

func TestResourceInUseCanBeDroppedFromEveryQuota(t *testing.T) {
	t.Parallel()
	const tenantSpec = `{rules: [{quota: [{name: shared, hard: %[1]s}]}], resourceQuotas: {scope: Tenant, items: [{hard: %[1]s}]}}`
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 1, harness.WithSpec(t, fmt.Sprintf(tenantSpec, `{pods: "5", requests.cpu: "1"}`)))
	global := &v1beta2.GlobalResourceQuota{ObjectMeta: harness.NewMeta("", tenant.Name)}
	global.Spec.NamespaceSelectors = []v1beta2.NamespaceSelector{{MatchLabels: map[string]string{v1beta2.LabelTenant: tenant.Name}}}
	global.Spec.Quota.Hard = harness.NewResourceList("pods", "5", "requests.cpu", "1")
	c.MustCreate(t, global)
	c.WaitReady(t, global)
	harness.WaitUntil(t, func() error { return c.Create(t.Context(), harness.NewPod(tenant.Namespaces[0], "first", "cpu", "1")) })

	harness.Must(t, c.MergePatch(t, global, "spec: {quota: {hard: {requests.cpu: null}}}"))
	harness.Must(t, c.MergePatch(t, tenant.Object, "spec: "+fmt.Sprintf(tenantSpec, `{pods: "5"}`)))
	c.WaitReady(t, global, tenant.Object)
	harness.WaitUntil(t, func() error { return c.Create(t.Context(), harness.NewPod(tenant.Namespaces[0], "second", "cpu", "2")) })
}
