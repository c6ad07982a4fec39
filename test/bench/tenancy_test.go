package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

func newTenant(name string, spec v1beta2.TenantSpec) *v1beta2.Tenant {
	tenant := &v1beta2.Tenant{ObjectMeta: harness.NewMeta("", name), Spec: *spec.DeepCopy()}
	tenant.Spec.Owners = []v1beta2.Owner{{Subject: v1beta2.Subject{Kind: v1beta2.UserKind, Name: name + "-owner"}}}
	return tenant
}

// hasNamespaces returns a predicate that matches a Ready Tenant with size namespaces.
func hasNamespaces(size int) func(*v1beta2.Tenant) bool {
	return func(tenant *v1beta2.Tenant) bool {
		return tenant.Status.Size == size && meta.IsStatusConditionTrue(tenant.Status.Conditions, v1beta2.ConditionReady)
	}
}

func (t *benchmarkRun) create(object client.Object) error {
	return client.IgnoreAlreadyExists(t.cluster.Create(t.Context(), object))
}

// createNamespaces creates <prefix>-0, <prefix>-1 and so on, and waits for their default ServiceAccounts.
func (t *benchmarkRun) createNamespaces(prefix string, count int, labels map[string]string) []string {
	t.Helper()
	accounts := harness.Watch[*corev1.ServiceAccount](t, t.cluster.Client, &corev1.ServiceAccountList{})
	names := generateNames(prefix, count)
	t.runRequests(count, func(i int) error {
		return t.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: names[i], Labels: maps.Clone(labels)}})
	})
	waitForCount(t, accounts, count, func(a *corev1.ServiceAccount) bool {
		return a.Name == "default" && strings.HasPrefix(a.Namespace, prefix+"-")
	})
	return names
}

// createTenant creates a Tenant from the YAML spec, which may be empty, and waits until it is Ready. Unlike
// Cluster.NewTenant, it does not require observedGeneration on conditions, which Capsule omits.
func (t *benchmarkRun) createTenant(name string, namespaceCount int, spec string) *harness.Tenant {
	t.Helper()
	tenants := harness.Watch[*v1beta2.Tenant](t, t.cluster.Client, &v1beta2.TenantList{}, client.MatchingFields{"metadata.name": name})
	tenant := &harness.Tenant{Name: name, Object: newTenant(name, harness.DecodeYAML[v1beta2.TenantSpec](t, spec))}
	t.cluster.MustCreate(t, tenant.Object)
	waitForCount(t, tenants, 1, hasNamespaces(0))
	tenant.Owner = t.cluster.As(t, name+"-owner", harness.UserGroup)
	tenant.Namespaces = t.createNamespaces(name, namespaceCount, map[string]string{v1beta2.LabelTenant: name})
	waitForCount(t, tenants, 1, hasNamespaces(namespaceCount))
	return tenant
}

const onboardedSpec = `
resourceQuotas:
  items: [{hard: {requests.cpu: "8", requests.memory: 16Gi, pods: "50"}}]
limitRanges:
  items: [{limits: [{type: Container, defaultRequest: {cpu: 100m, memory: 128Mi}}]}]
networkPolicies:
  items: [{podSelector: {}, policyTypes: [Ingress], ingress: [{from: [{podSelector: {}}]}]}]
`

func BenchmarkOnboarding(b *testing.B) { compareImplementations(b, newOnboardingScenario(b, 100, 3)) }

// newOnboardingScenario measures the time until every namespace has its ResourceQuota, LimitRange, NetworkPolicy and owner
// RoleBinding, and every Tenant is Ready.
func newOnboardingScenario(b *testing.B, tenantCount, namespacesPerTenant int) scenario {
	spec := harness.DecodeYAML[v1beta2.TenantSpec](b, onboardedSpec)
	tenants := generateNames("team", tenantCount)
	namespaceCount := tenantCount * namespacesPerTenant
	newNamespace := func(i int) *corev1.Namespace {
		tenant := tenants[i/namespacesPerTenant]
		return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name:   fmt.Sprintf("%s-%d", tenant, i%namespacesPerTenant),
			Labels: map[string]string{v1beta2.LabelTenant: tenant},
		}}
	}
	return scenario{
		run: func(t *benchmarkRun) {
			history := harness.Watch[*v1beta2.Tenant](t, t.cluster.Client, &v1beta2.TenantList{})
			waitProvisioned := watchNamespaceResources(t, namespaceCount)
			t.measure("onboard", func() int {
				t.runRequests(tenantCount, func(i int) error { return t.create(newTenant(tenants[i], spec)) })
				t.runRequests(namespaceCount, func(i int) error { return t.create(newNamespace(i)) })
				waitProvisioned()
				waitForCount(t, history, tenantCount, hasNamespaces(namespacesPerTenant))
				return tenantCount
			})
			t.measureIdle()
			if t.implementation == capstan {
				t.measureCommands(tenants[0])
				t.measureRestart(tenants[0])
			}
		},
		// The baseline is the minimum work for the API server: creating the same objects once.
		baseline: func(t *benchmarkRun) {
			waitProvisioned := watchNamespaceResources(t, namespaceCount)
			t.measure("onboard", func() int {
				t.runRequests(namespaceCount, func(i int) error { return t.provisionNamespace(newNamespace(i), *spec.DeepCopy()) })
				waitProvisioned()
				return tenantCount
			})
		},
	}
}

func watchNamespaceResources(t *benchmarkRun, namespaceCount int) (waitProvisioned func()) {
	c := t.cluster.Client
	quotas := harness.Watch[*corev1.ResourceQuota](t, c, &corev1.ResourceQuotaList{})
	limits := harness.Watch[*corev1.LimitRange](t, c, &corev1.LimitRangeList{})
	policies := harness.Watch[*networkingv1.NetworkPolicy](t, c, &networkingv1.NetworkPolicyList{})
	bindings := harness.Watch[*rbacv1.RoleBinding](t, c, &rbacv1.RoleBindingList{})
	return func() {
		waitForCount(t, limits, namespaceCount, matchAny)
		waitForCount(t, policies, namespaceCount, matchAny)
		waitForCount(t, bindings, namespaceCount, func(b *rbacv1.RoleBinding) bool { return b.RoleRef.Name == "admin" })
		// Kubernetes enforces a quota only once its status is populated.
		waitForCount(t, quotas, namespaceCount, func(q *corev1.ResourceQuota) bool { return len(q.Status.Hard) > 0 })
	}
}

func (t *benchmarkRun) provisionNamespace(namespace *corev1.Namespace, spec v1beta2.TenantSpec) error {
	newBinding := func(role string) *rbacv1.RoleBinding {
		return &rbacv1.RoleBinding{
			ObjectMeta: harness.NewMeta(namespace.Name, role),
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "owner"}},
		}
	}
	name := harness.NewMeta(namespace.Name, "tenant")
	return errors.Join(
		t.create(namespace),
		t.create(&corev1.ResourceQuota{ObjectMeta: name, Spec: spec.ResourceQuotas.Items[0]}),
		t.create(&corev1.LimitRange{ObjectMeta: name, Spec: spec.LimitRanges.Items[0]}),
		t.create(&networkingv1.NetworkPolicy{ObjectMeta: name, Spec: spec.NetworkPolicies.Items[0]}),
		t.create(newBinding("admin")),
		t.create(newBinding("capsule-namespace-deleter")),
	)
}

func BenchmarkCordon(b *testing.B) { compareImplementations(b, newCordonScenario(50)) }

// newCordonScenario measures the time until the owner's write is denied in every namespace.
func newCordonScenario(namespaceCount int) scenario {
	return scenario{run: func(t *benchmarkRun) {
		tenant := t.createTenant("solar", namespaceCount, "")
		tryWrite := func(i int) error {
			return tenant.Owner.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: harness.NewMeta(tenant.Namespaces[i], "probe")}, client.DryRunAll)
		}
		t.runRequests(len(tenant.Namespaces), tryWrite)

		t.measure("cordon", func() int {
			harness.Must(t, t.cluster.MergePatch(t, tenant.Object, "spec: {cordoned: true}"))
			ctx, cancel := context.WithTimeout(t.Context(), harness.WaitTimeout)
			defer cancel()
			workqueue.ParallelizeUntil(ctx, 8, len(tenant.Namespaces), func(i int) {
				for harness.CheckDenied(tryWrite(i), "cordon") != nil && ctx.Err() == nil {
					time.Sleep(10 * time.Millisecond)
				}
			})
			harness.Must(t, ctx.Err())
			return len(tenant.Namespaces)
		})
	}}
}
