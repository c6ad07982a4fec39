package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

func TestNewNamespaceCausesOneWritePerQuota(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 3,
		harness.WithSpec(t, `{resourceQuotas: {items: [{hard: {pods: "9"}}]}, rules: [{quota: [{name: all, hard: {pods: "9"}}]}]}`))
	c.MustCreate(t, newPendingPod(tenant.Namespaces, 0))
	waitLedger(t, c, tenant.Name, "pods=1", 0)
	waitLedger(t, c, tenant.Name+"-all", "pods=1", 0)
	checkReportedUsage := func(namespace string) error {
		namespaceQuota := &corev1.ResourceQuota{ObjectMeta: harness.NewMeta(namespace, "capsule-"+tenant.Name+"-0")}
		harness.Must(t, c.Refresh(t, namespaceQuota))
		return checkEqual("1", namespaceQuota.Annotations[v1beta2.QuotaAnnotation(v1beta2.AnnotationPrefixQuotaUsed, corev1.ResourcePods)])
	}
	for _, namespace := range tenant.Namespaces {
		harness.WaitUntil(t, func() error { return checkReportedUsage(namespace) })
	}

	audit := c.StartAudit(t)
	c.AddNamespaces(t, tenant, 1)
	added := tenant.Namespaces[3]
	harness.Must(t, checkReportedUsage(added))
	harness.WaitUntil(t, func() error {
		var writes []string
		for _, r := range audit.ReadRequests(t).Writes() {
			if (r.Resource == "resourcequotas" || r.Resource == "ledgers") && strings.Contains(r.Namespace+r.Name, tenant.Name) {
				writes = append(writes, fmt.Sprint(r.Verb, " in ", r.Namespace))
			}
		}
		return checkEqual([]string{"create in " + added, "create in " + added}, writes)
	})
}
