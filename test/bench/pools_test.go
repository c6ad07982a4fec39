package bench

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

// BenchmarkClaims counts a claim as granted when its status reports the grant and its namespace's ResourceQuota includes
// it.
func BenchmarkClaims(b *testing.B) {
	const namespaceCount, claimsPerNamespace = 50, 6
	compareImplementations(b, scenario{run: func(t *benchmarkRun) {
		c := t.cluster.Client
		tenant := t.createTenant("solar", namespaceCount, "")
		quotas := harness.Watch[*corev1.ResourceQuota](t, c, &corev1.ResourceQuotaList{})
		claims := harness.Watch[*v1beta2.ResourcePoolClaim](t, c, &v1beta2.ResourcePoolClaimList{})
		pools := harness.Watch[*v1beta2.ResourcePool](t, c, &v1beta2.ResourcePoolList{})
		c.MustApply(t, `
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePool
metadata: {name: shared}
spec:
  selectors: [{matchLabels: {capsule.clastix.io/tenant: solar}}]
  quota: {hard: {requests.cpu: "1000", requests.memory: 1000Gi}}
  config: {defaultsZero: true}
`)
		waitForCount(t, pools, 1, func(p *v1beta2.ResourcePool) bool { return p.Status.NamespaceCount == namespaceCount })
		waitForCount(t, quotas, namespaceCount, matchAny)

		t.measure("grant", func() int {
			t.runRequests(namespaceCount*claimsPerNamespace, func(i int) error {
				return t.create(newClaim(tenant.Namespaces[i%namespaceCount], i, "shared"))
			})
			waitForCount(t, claims, namespaceCount*claimsPerNamespace, isGranted)
			waitForCount(t, quotas, namespaceCount, func(quota *corev1.ResourceQuota) bool {
				granted := quota.Status.Hard[corev1.ResourceRequestsCPU]
				return granted.Value() == claimsPerNamespace
			})
			return namespaceCount * claimsPerNamespace
		})
	}})
}

// newLargePoolScenario creates bulkCount claims on one pool concurrently, then ten sequentially, then deletes a tenth of
// bulkCount concurrently.
func newLargePoolScenario(namespaceCount, bulkCount int) scenario {
	sequentialCount := 10
	deletedCount := bulkCount / 10
	return scenario{run: func(t *benchmarkRun) {
		c := t.cluster.Client
		names := t.createNamespaces("space", namespaceCount, map[string]string{"pool": "large"})
		claims := harness.Watch[*v1beta2.ResourcePoolClaim](t, c, &v1beta2.ResourcePoolClaimList{})
		quotas := harness.Watch[*corev1.ResourceQuota](t, c, &corev1.ResourceQuotaList{})
		c.MustApply(t, `
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePool
metadata: {name: large}
spec:
  selectors: [{matchLabels: {pool: large}}]
  quota: {hard: {requests.cpu: "10000", requests.memory: 10Ti}}
  config: {defaultsZero: true}
`)
		waitForCount(t, quotas, namespaceCount, matchAny)

		claim := func(i int) *v1beta2.ResourcePoolClaim { return newClaim(names[i%namespaceCount], i, "large") }
		t.measure("fill", func() int {
			t.runRequests(bulkCount, func(i int) error { return t.create(claim(i)) })
			waitForCount(t, claims, bulkCount, isGranted)
			return bulkCount
		})
		t.measure("one by one", func() int {
			for i := bulkCount; i < bulkCount+sequentialCount; i++ {
				c.MustCreate(t, claim(i))
				waitForCount(t, claims, i+1, isGranted)
			}
			return sequentialCount
		})
		pools := harness.Watch[*v1beta2.ResourcePool](t, c, &v1beta2.ResourcePoolList{})
		t.measure("free", func() int {
			t.runRequests(deletedCount, func(i int) error { return c.Delete(t.Context(), claim(i)) })
			waitForCount(t, pools, 1, func(p *v1beta2.ResourcePool) bool {
				used := p.Status.Allocation.Used[corev1.ResourceRequestsCPU]
				return used.Value() == int64(bulkCount+sequentialCount-deletedCount)
			})
			return deletedCount
		})
	}}
}

func newClaim(namespace string, i int, pool string) *v1beta2.ResourcePoolClaim {
	return &v1beta2.ResourcePoolClaim{
		ObjectMeta: harness.NewMeta(namespace, fmt.Sprint("claim-", i)),
		Spec:       v1beta2.ResourcePoolClaimSpec{Pool: pool, Claim: harness.NewResourceList("requests.cpu", "1", "requests.memory", "1Gi")},
	}
}

func isGranted(claim *v1beta2.ResourcePoolClaim) bool {
	return meta.IsStatusConditionFalse(claim.Status.Conditions, v1beta2.ConditionExhausted)
}
