package bench

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

// BenchmarkWide measures only Capstan, at ten times the size of the other cases and with other object distributions.
func BenchmarkWide(b *testing.B) {
	runCapstanOnly := func(name string, s scenario) { b.Run(name, func(b *testing.B) { s.runAll(b, capstan) }) }
	runCapstanOnly("Tenants", newOnboardingScenario(b, 1000, 3))
	runCapstanOnly("OneTenant", newOnboardingScenario(b, 1, 3000))
	runCapstanOnly("Pool", newLargePoolScenario(500, 3000))
	runCapstanOnly("Pods", newAllQuotasScenario(100, 20_000))
	runCapstanOnly("Replication", newReplicationScenario(3, 1000))
	runCapstanOnly("Cordon", newCordonScenario(500))
	runCapstanOnly("ManySmall", newManySmallScenario(300))
	b.Run("Sync", func(b *testing.B) { compareSync(b, buildPlatformManifests(200, 2000), capstan) })
}

// newManySmallScenario creates count Tenants, each with one namespace and one object of each other kind.
func newManySmallScenario(count int) scenario {
	return scenario{run: func(t *benchmarkRun) {
		names := generateNames("team", count)
		measureKind := func(kind, metadata, spec string) {
			t.measure(kind, func() int {
				t.createAndWaitReady(count, func(i int) string { return fmt.Sprintf(buildManifest(kind, metadata, spec), names[i]) })
				return count
			})
		}
		const (
			clusterMetadata, namespacedMetadata = "name: %[1]s", "name: own, namespace: %[1]s"
			tenantSelectors                     = "[{matchLabels: {capsule.clastix.io/tenant: %[1]s}}]"
			copies                              = "resources: [{rawItems: [{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}]}]"
		)
		measureKind("Tenant", "name: %[1]s, labels: {team: %[1]s}", "permissions: {matchOwners: [{matchLabels: {team: %[1]s}}]}")
		tenants := harness.Watch[*v1beta2.Tenant](t, t.cluster.Client, &v1beta2.TenantList{})
		t.measure("Namespace", func() int {
			t.runRequests(count, func(i int) error {
				return t.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
					Name:   names[i],
					Labels: map[string]string{v1beta2.LabelTenant: names[i]},
				}})
			})
			waitForCount(t, tenants, count, hasNamespaces(1))
			return count
		})
		measureKind("TenantOwner", "name: %[1]s, labels: {team: %[1]s}", "kind: User, name: %[1]s-owner")
		measureKind("ResourcePool", clusterMetadata, "selectors: "+tenantSelectors+`, quota: {hard: {requests.cpu: "10"}}`)
		measureKind("ResourcePoolClaim", namespacedMetadata, `pool: %[1]s, claim: {requests.cpu: "5"}`)
		measureKind("GlobalResourceQuota", clusterMetadata, "namespaceSelectors: "+tenantSelectors+", quota: "+largeQuota)
		measureKind("CustomQuota", namespacedMetadata, largeCPUQuota)
		measureKind("GlobalTenantResource", clusterMetadata, "tenantSelector: {matchLabels: {team: %[1]s}}, "+copies)
		t.admitPods("pods", burst{count, waitTimeout}, t.cluster.Client, names)
		t.measureCommands(names[0])
		t.measureRestart(names[0])
	}}
}

// buildManifest returns the manifest of a Capsule object from the fields of its metadata and its spec.
func buildManifest(kind, metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {%s}, spec: {%s}}", v1beta2.GroupVersion, kind, metadata, spec)
}

// createAndWaitReady creates the first objects of a kind, and waits until all are Ready.
func (t *benchmarkRun) createAndWaitReady(count int, manifest func(i int) string) {
	t.Helper()
	objects := make([]*unstructured.Unstructured, count)
	for i := range objects {
		objects[i] = harness.ParseObjects(t, manifest(i))[0]
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(v1beta2.GroupVersion.WithKind(objects[0].GetKind() + "List"))
	history := harness.Watch[*unstructured.Unstructured](t, t.cluster.Client, list)
	t.runRequests(count, func(i int) error { return t.create(objects[i]) })
	waitForCount(t, history, count, func(obj *unstructured.Unstructured) bool {
		conditions, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "status", "conditions")
		all, _ := conditions.([]any)
		return slices.ContainsFunc(all, func(item any) bool {
			condition := item.(map[string]any)
			return condition["type"] == v1beta2.ConditionReady && condition["status"] == string(metav1.ConditionTrue)
		})
	})
}
