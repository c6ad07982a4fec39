package bench

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/sandbox"
	"github.com/capstan-gitops/capstan/test/harness"
)

const (
	largeQuota    = `{hard: {pods: "50000", requests.cpu: "500"}}`
	largeCPUQuota = `limit: "500", sources: [{apiVersion: v1, kind: Pod, path: ".spec.containers[*].resources.requests.cpu"}]`
	tenantQuota   = `resourceQuotas: {items: [` + largeQuota + `]}`
	solarSelector = `namespaceSelectors: [{matchLabels: {capsule.clastix.io/tenant: solar}}]`
)

// Capsule enforces custom quotas only for the resources listed in its chart values.
var capsulePodQuotaValues = []string{
	`webhooks.hooks.calculations.enabled=true`,
	`webhooks.hooks.calculations.rules=[{"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE","UPDATE","DELETE"],` +
		`"resources":["pods"],"scope":"Namespaced"}]`,
}

// runAtBothSizes runs a case in a tenant of 3 namespaces and in one of 300.
func runAtBothSizes(b *testing.B, tenantSpec string, capsuleValues []string, addQuota func(*benchmarkRun, *harness.Tenant)) {
	for _, size := range []int{3, 300} {
		b.Run(fmt.Sprintf("namespaces=%d", size), func(b *testing.B) {
			compareImplementations(b, scenario{capsuleValues: capsuleValues, run: func(t *benchmarkRun) {
				tenant := t.createTenant("solar", size, tenantSpec)
				addQuota(t, tenant)
				t.admitPods("pods", shortBurst, tenant.Owner, tenant.Namespaces)
			}})
		})
	}
}

func waitForResourceQuotas(t *benchmarkRun, tenant *harness.Tenant) {
	quotas := harness.Watch[*corev1.ResourceQuota](t, t.cluster.Client, &corev1.ResourceQuotaList{})
	waitForCount(t, quotas, len(tenant.Namespaces), func(q *corev1.ResourceQuota) bool { return len(q.Status.Hard) > 0 })
}

func BenchmarkPodsUnderTenantQuota(b *testing.B) {
	runAtBothSizes(b, tenantQuota, nil, waitForResourceQuotas)
}

// A quota under a Tenant's rules is a GlobalResourceQuota, so this case covers both.
func BenchmarkPodsUnderGlobalResourceQuota(b *testing.B) { runAtBothSizes(b, "", nil, addGlobalQuota) }

func addGlobalQuota(t *benchmarkRun, tenant *harness.Tenant) {
	t.createAndWaitReady(1, func(int) string {
		return buildManifest("GlobalResourceQuota", "name: solar", solarSelector+", quota: "+largeQuota)
	})
	waitForResourceQuotas(t, tenant)
}

func BenchmarkPodsUnderCustomQuota(b *testing.B) {
	runAtBothSizes(b, "", capsulePodQuotaValues, addCustomQuota)
}

func addCustomQuota(t *benchmarkRun, _ *harness.Tenant) {
	t.createAndWaitReady(1, func(int) string {
		return buildManifest("GlobalCustomQuota", "name: solar", solarSelector+", "+largeCPUQuota)
	})
}

// newAllQuotasScenario creates podCount Pods in four equal bursts, to expose costs that grow with the number of Pods.
func newAllQuotasScenario(namespaceCount, podCount int) scenario {
	return scenario{run: func(t *benchmarkRun) {
		tenant := t.createTenant("solar", namespaceCount, tenantQuota)
		addGlobalQuota(t, tenant)
		addCustomQuota(t, tenant)
		for quarter := 1; quarter <= 4; quarter++ {
			t.admitPods(fmt.Sprint("up to ", quarter*podCount/4), burst{podCount / 4, waitTimeout}, tenant.Owner, tenant.Namespaces)
		}
		t.measureRestart(tenant.Name)
	}}
}

func BenchmarkPodsUnderCountAnnotation(b *testing.B) {
	runAtBothSizes(b, "", nil, func(t *benchmarkRun, tenant *harness.Tenant) {
		history := harness.Watch[*v1beta2.Tenant](t, t.cluster.Client, &v1beta2.TenantList{})
		harness.Must(t, t.cluster.MergePatch(t, tenant.Object,
			`metadata: {annotations: {`+v1beta2.AnnotationPrefixCountLimit+`/pods._v1: "5000"}}`))
		waitForCount(t, history, 1, func(tenant *v1beta2.Tenant) bool {
			return tenant.Annotations[v1beta2.AnnotationPrefixCountUsed+"/pods._v1"] != ""
		})
	})
}

// BenchmarkQuotaRelease times how long a full quota stays full after a Pod has
// been deleted, or has finished.
func BenchmarkQuotaRelease(b *testing.B) {
	const roundCount = 20
	c := harness.StartCluster(b, harness.Options{Replicas: 3})
	for name, releasePod := range map[string]func(*corev1.Pod) error{
		"deleted": func(pod *corev1.Pod) error { return c.Delete(b.Context(), pod) },
		"finished": func(pod *corev1.Pod) error {
			return c.Status().Patch(b.Context(), pod, client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"Succeeded"}}`)))
		},
	} {
		b.Run(name, func(b *testing.B) {
			tenant := c.NewTenant(b, 2, harness.WithSpec(b, `resourceQuotas: {items: [{hard: {pods: "1"}}]}`))
			var previousPod *corev1.Pod
			var slowest time.Duration
			for i := range roundCount + 1 {
				pod := harness.NewPod(tenant.Namespaces[i%2], fmt.Sprint("pod-", i))
				pod.Annotations = map[string]string{sandbox.AnnotationManualPod: "true"}
				if previousPod != nil {
					harness.Must(b, releasePod(previousPod))
				}
				startTime := time.Now()
				harness.WaitUntil(b, func() error { return tenant.Owner.Create(b.Context(), pod) })
				if previousPod != nil {
					slowest = max(slowest, time.Since(startTime))
				}
				previousPod = pod
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(slowest.Seconds(), "slowest-sec")
		})
	}
}
