package e2e

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	ledgerv1alpha1 "github.com/capstan-gitops/capstan/api/ledger/v1alpha1"
	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/sandbox"
	"github.com/capstan-gitops/capstan/test/harness"
)

func init() { utilruntime.Must(ledgerv1alpha1.AddToScheme(harness.Scheme)) }

// sendConcurrently calls request count times in parallel, and returns each error.
func sendConcurrently(count int, request func(i int) error) []error {
	errs := make([]error, count)
	var requests sync.WaitGroup
	for i := range count {
		requests.Go(func() { errs[i] = request(i) })
	}
	requests.Wait()
	return errs
}

// assertAdmittedCount fails the test unless expected of errs are nil and each other is a 403 that contains parts.
func assertAdmittedCount(t *testing.T, expected int, errs []error, parts ...string) {
	t.Helper()
	denied := slices.DeleteFunc(slices.Clone(errs), func(err error) bool { return err == nil })
	for _, err := range denied {
		harness.AssertDenied(t, err, parts...)
	}
	if actual := len(errs) - len(denied); actual != expected {
		t.Fatalf("%d of %d requests were admitted, expected %d", actual, len(errs), expected)
	}
}

// newPendingPod returns a Pod that stays Pending.
func newPendingPod(namespaces []string, i int, requests ...string) *corev1.Pod {
	pod := harness.NewPod(namespaces[i%len(namespaces)], fmt.Sprintf("pod-%d", i), requests...)
	pod.Annotations = map[string]string{sandbox.AnnotationManualPod: "true"}
	return pod
}

// createTenantWideQuota creates a cluster-scoped quota that selects the namespaces of tenant, and waits until it is Ready.
func createTenantWideQuota(t *testing.T, c *harness.Cluster, kind, tenant, spec string) client.Object {
	t.Helper()
	q := c.MustApply(t, fmt.Sprintf(`{apiVersion: capsule.clastix.io/v1beta2, kind: %s, metadata: {name: %s},
  spec: {namespaceSelectors: [{matchLabels: {capsule.clastix.io/tenant: %[2]s}}], %s}}`, kind, tenant, spec))[0]
	c.WaitReady(t, q)
	return q
}

// waitResourceQuotas waits until each ResourceQuota in namespaces has a status, so that its first update races with no Pod.
func waitResourceQuotas(t *testing.T, c *harness.Cluster, namespaces []string) {
	t.Helper()
	for _, namespace := range namespaces {
		harness.WaitUntil(t, func() error {
			var quotas corev1.ResourceQuotaList
			err := c.List(t.Context(), &quotas, client.InNamespace(namespace))
			if slices.ContainsFunc(quotas.Items, func(q corev1.ResourceQuota) bool { return len(q.Status.Hard) == 0 }) {
				return errors.New("a ResourceQuota has no status")
			}
			return err
		})
	}
}

// waitLedger waits until ownerName has exactly one Ledger, with the given observed usage and number of holds.
func waitLedger(t *testing.T, c *harness.Cluster, ownerName, observed string, holds int) {
	t.Helper()
	harness.WaitUntil(t, func() error {
		return checkEqual([]string{fmt.Sprintf("%s with %d holds", observed, holds)}, listLedgers(t, c, ownerName))
	})
}

func listLedgers(t *testing.T, c *harness.Cluster, ownerName string) (summaries []string) {
	var ledgers ledgerv1alpha1.LedgerList
	harness.Must(t, c.List(t.Context(), &ledgers))
	for _, ledger := range ledgers.Items {
		if ledger.Spec.DeclaredBy.Name == ownerName {
			summaries = append(summaries,
				fmt.Sprintf("%s with %d holds", resourcequota.FormatResourceList(ledger.Spec.Observed), len(ledger.Spec.Holds)))
		}
	}
	return summaries
}

func TestQuotaAdmitsExactlyItsSize(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	for name, tc := range map[string]struct {
		tenant     func(*testing.T) func(*v1beta2.Tenant)
		kind, spec string
		denial     string
	}{
		"tenant resourceQuotas": {denial: "resourceQuotas.items[0] of tenant", tenant: func(t *testing.T) func(*v1beta2.Tenant) {
			return harness.WithSpec(t, `resourceQuotas: {items: [{hard: {pods: "10"}}]}`)
		}},
		"count by annotation": {denial: "object count quota", tenant: func(*testing.T) func(*v1beta2.Tenant) {
			return func(tenant *v1beta2.Tenant) {
				tenant.Annotations = map[string]string{v1beta2.AnnotationPrefixCountLimit + "/pods._v1": "10"}
			}
		}},
		"rule quota": {denial: "-compute", tenant: func(t *testing.T) func(*v1beta2.Tenant) {
			return harness.WithSpec(t, `rules: [{quota: [{name: compute, hard: {requests.cpu: "1"}}]}]`)
		}},
		"GlobalResourceQuota": {
			denial: "makes 1100m of 1, which is 100m too much", kind: "GlobalResourceQuota", spec: `quota: {hard: {requests.cpu: "1"}}`,
		},
		"GlobalCustomQuota": {denial: "GlobalCustomQuota", kind: "GlobalCustomQuota",
			spec: `limit: "1", sources: [{kind: Pod, path: ".spec.containers[*].resources.requests.cpu"}]`},
		"the tighter of two": {denial: "would exceed", kind: "GlobalCustomQuota", spec: `limit: "10", sources: [{kind: Pod, op: count}]`,
			tenant: func(t *testing.T) func(*v1beta2.Tenant) {
				return harness.WithSpec(t, `resourceQuotas: {items: [{hard: {pods: "12"}}]}`)
			}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var edits []func(*v1beta2.Tenant)
			if tc.tenant != nil {
				edits = append(edits, tc.tenant(t))
			}
			tenant := c.NewTenant(t, 3, edits...)
			if tc.kind != "" {
				createTenantWideQuota(t, c, tc.kind, tenant.Name, tc.spec)
			}
			waitResourceQuotas(t, c, tenant.Namespaces)
			assertAdmittedCount(t, 10, sendConcurrently(45, func(i int) error {
				return tenant.Owner.Create(t.Context(), newPendingPod(tenant.Namespaces, i, "cpu", "100m"))
			}), tc.denial)
		})
	}
}

func TestQuotaOnNamespaces(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 1, harness.WithSpec(t, `namespaceOptions: {quota: 3}`))
	assertAdmittedCount(t, 2, sendConcurrently(12, func(i int) error {
		return tenant.Owner.Create(t.Context(), newNamespace(fmt.Sprintf("%s-new-%d", tenant.Name, i), tenant.Name))
	}), "namespace quota", "makes 4 of 3")

	if err := tenant.Owner.Create(t.Context(), newNamespace(tenant.Namespaces[0], tenant.Name)); !apierrors.IsAlreadyExists(err) {
		t.Fatalf("creating a namespace that exists gave %v", err)
	}
	outside := newNamespace(c.NewNamespace(t, nil), "")
	join := func() error {
		return c.MergePatch(t, outside, fmt.Sprintf(`metadata: {labels: {%s: %s}}`, v1beta2.LabelTenant, tenant.Name))
	}
	harness.AssertDenied(t, join(), "namespace quota")
	harness.Must(t, c.MergePatch(t, newNamespace(tenant.Namespaces[0], ""),
		fmt.Sprintf(`metadata: {labels: {%s: null}}`, v1beta2.LabelTenant)))
	harness.WaitUntil(t, join)
	waitLedger(t, c, tenant.Name, "namespaces=3", 0)
}

func TestTenantQuotaTracksPodUsage(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 2, harness.WithSpec(t, `resourceQuotas: {items: [{hard: {requests.cpu: "1", configmaps: "50"}}]}`),
		func(tenant *v1beta2.Tenant) {
			tenant.Annotations = map[string]string{v1beta2.AnnotationPrefixCountLimit + "/deployments.apps_v1": "1000"}
		})
	waitResourceQuotas(t, c, tenant.Namespaces)
	createPod := func(i int, cpu string, options ...client.CreateOption) error {
		return tenant.Owner.Create(t.Context(), newPendingPod(tenant.Namespaces, i, "cpu", cpu), options...)
	}
	harness.AssertDenied(t, tenant.Owner.Create(t.Context(), newPendingPod(tenant.Namespaces, 0)), "must specify requests.cpu")
	for range 3 {
		harness.Must(t, createPod(0, "1", client.DryRunAll))
	}
	for i := range 4 {
		harness.Must(t, createPod(i, "200m"))
	}
	harness.AssertDenied(t, createPod(4, "201m", client.DryRunAll), "requests.cpu=201m")

	// The limit allows two of the four resizes.
	assertAdmittedCount(t, 2, sendConcurrently(4, func(i int) error {
		return c.SubResource("resize").Patch(t.Context(), newPendingPod(tenant.Namespaces, i), client.RawPatch("application/json-patch+json",
			[]byte(`[{"op": "replace", "path": "/spec/containers/0/resources/requests/cpu", "value": "300m"}]`)))
	}), "would exceed")

	harness.WaitUntil(t, func() error {
		namespaceQuota := &corev1.ResourceQuota{ObjectMeta: harness.NewMeta(tenant.Namespaces[1], "capsule-"+tenant.Name+"-0")}
		return errors.Join(c.Refresh(t, namespaceQuota), c.Refresh(t, tenant.Object),
			checkEqual("1", namespaceQuota.Annotations["quota.capsule.clastix.io/used-requests.cpu"]),
			checkEqual("50", namespaceQuota.Annotations["quota.capsule.clastix.io/hard-configmaps"]),
			checkEqual("0", tenant.Object.Annotations[v1beta2.AnnotationPrefixCountUsed+"/deployments.apps_v1"]))
	})
	harness.Must(t, checkEqual(1.0,
		c.ScrapeMetrics(t).Sum("capsule_tenant_resource_usage", "tenant", tenant.Name, "resource", "requests.cpu")))
	c.RunCapstan(t, "status", tenant.Name).AssertExit(t, 0, "██████████ 1 of 1")

	// While usage exceeds the limit, requests that add no usage are admitted.
	harness.Must(t, c.MergePatch(t, tenant.Object, `spec: {resourceQuotas: {items: [{hard: {requests.cpu: 900m, configmaps: "50"}}]}}`))
	c.WaitReady(t, tenant.Object)
	harness.Must(t, tenant.Owner.MergePatch(t, newPendingPod(tenant.Namespaces, 0), `metadata: {labels: {edited: "true"}}`))
	harness.Must(t, tryWrite(t, tenant.Owner, tenant.Namespaces[0]))
	harness.AssertDenied(t, createPod(4, "1m"), "of 900m")

	// One Pod that is deleted and one that finishes free at least 400m together.
	harness.Must(t, c.Delete(t.Context(), newPendingPod(tenant.Namespaces, 0)))
	succeeded := client.RawPatch("application/merge-patch+json", []byte(`{"status": {"phase": "Succeeded"}}`))
	harness.Must(t, c.Status().Patch(t.Context(), newPendingPod(tenant.Namespaces, 1), succeeded))
	harness.WaitUntil(t, func() error { return createPod(4, "300m") })
}

func TestGlobalQuotaOverNonTenantNamespaces(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	name := harness.NewName(t)
	selected := map[string]string{"team": name}
	namespaces := []string{c.NewNamespace(t, selected), c.NewNamespace(t, selected)}
	addedLater := []string{c.NewNamespace(t, nil)}
	c.MustCreate(t, newPendingPod(namespaces, 0), newPendingPod(addedLater, 0), newPendingPod(addedLater, 1))

	q := &v1beta2.GlobalResourceQuota{ObjectMeta: harness.NewMeta("", name), Spec: harness.DecodeYAML[v1beta2.GlobalResourceQuotaSpec](t,
		`{namespaceSelectors: [{matchLabels: {team: `+name+`}}], quota: {hard: {pods: "4"}}}`)}
	c.MustCreate(t, q)
	c.WaitReady(t, q)
	harness.Must(t, checkEqual("pods=1", resourcequota.FormatResourceList(q.Status.Total.Used)))
	harness.Must(t, c.MergePatch(t, newNamespace(addedLater[0], ""), `metadata: {labels: {team: `+name+`}}`))
	harness.WaitUntil(t, func() error {
		return errors.Join(c.Refresh(t, q), checkEqual(3, q.Status.NamespaceCount),
			checkEqual("pods=1", resourcequota.FormatResourceList(q.Status.Total.Available)),
			checkEqual("pods=2", resourcequota.FormatResourceList(q.Status.NamespaceUsage[addedLater[0]].Used)))
	})
	waitResourceQuotas(t, c, namespaces)

	// The hold of a create that fails with AlreadyExists does not block other requests.
	if err := c.Create(t.Context(), newPendingPod(namespaces, 0)); !apierrors.IsAlreadyExists(err) {
		t.Fatalf("creating a Pod that exists gave %v", err)
	}
	harness.WaitUntilWithTimeout(t, harness.WaitTimeout/3, func() error { return c.Create(t.Context(), newPendingPod(namespaces, 1)) })
	harness.AssertDenied(t, c.Create(t.Context(), newPendingPod(namespaces, 3)), name, "makes 5 of 4")
	waitLedger(t, c, name, "pods=4", 1)
	harness.WaitUntil(t, func() error {
		return harness.CheckDenied(c.MergePatch(t, q, `spec: {quota: {hard: {pods: "3"}}}`, client.DryRunAll), "while 4 is in use")
	})
	harness.WaitUntil(t, func() error {
		return checkEqual(100.0, c.ScrapeMetrics(t).Sum("capsule_global_resource_quota_usage_percentage", "global_resource_quota", name))
	})

	waitQuotaCount := func(expected int) {
		harness.WaitUntil(t, func() error {
			var quotas corev1.ResourceQuotaList
			return errors.Join(c.List(t.Context(), &quotas, client.MatchingLabels{v1beta2.LabelGlobalResourceQuota: name}),
				checkEqual(expected, len(quotas.Items)))
		})
	}
	waitQuotaCount(3)
	harness.Must(t, c.MergePatch(t, newNamespace(addedLater[0], ""), `metadata: {labels: {team: null}}`))
	waitQuotaCount(2)
	waitLedger(t, c, name, "pods=2", 1)
	harness.Must(t, c.Delete(t.Context(), q))
	waitQuotaCount(0)
	harness.WaitUntil(t, func() error { return checkEqual(nil, listLedgers(t, c, name)) })
}

func TestRuleQuotaOutlivesItsTenant(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 1, harness.WithSpec(t, `rules: [{quota: [{name: a-b, hard: {pods: "1"}}],
	  namespaceSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [free]}]}}]`))
	q := &v1beta2.GlobalResourceQuota{ObjectMeta: harness.NewMeta("", tenant.Name+"-a-b")}
	ns := newNamespace(tenant.Namespaces[0], "")
	harness.AssertDenied(t, tenant.Owner.MergePatch(t, ns, `metadata: {labels: {tier: free}}`), "out of GlobalResourceQuota")
	harness.AssertDenied(t, c.CreateYAML(t, `{apiVersion: capsule.clastix.io/v1beta2, kind: Tenant, metadata: {name: `+tenant.Name+`-a},
  spec: {rules: [{quota: [{name: b, hard: {pods: "9"}}]}]}}`), "spec.rules[0].quota[0].name", "another name")

	harness.Must(t, c.Delete(t.Context(), tenant.Object, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	c.WaitDeleted(t, tenant.Object)
	c.MustCreate(t, newPendingPod(tenant.Namespaces, 0))
	harness.AssertDenied(t, c.Create(t.Context(), newPendingPod(tenant.Namespaces, 1)), q.Name)
	harness.Must(t, c.MergePatch(t, ns, fmt.Sprintf(`metadata: {labels: {%s: null}}`, v1beta2.LabelTenant)))
	c.WaitDeleted(t, q)
}

func TestRuleQuotaCountsOnlyItsScope(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 2, harness.WithSpec(t, `
rules:
  - quota:
      - name: idle
        hard: {pods: "1"}
        scopes: [BestEffort]
        scopeSelector: {matchExpressions: [{scopeName: NotTerminating, operator: Exists}]}`))
	waitResourceQuotas(t, c, tenant.Namespaces)
	tenant.Owner.MustCreate(t, newPendingPod(tenant.Namespaces, 0))
	harness.AssertDenied(t, tenant.Owner.Create(t.Context(), newPendingPod(tenant.Namespaces, 1)), tenant.Name+"-idle")

	podWithDeadline := newPendingPod(tenant.Namespaces, 1)
	podWithDeadline.Spec.ActiveDeadlineSeconds = new(int64(60))
	tenant.Owner.MustCreate(t, podWithDeadline, newPendingPod(tenant.Namespaces, 3, "cpu", "10m"))
}
