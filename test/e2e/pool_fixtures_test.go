package e2e

import (
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

// A cpuPool is a pool of requests.cpu. It selects the namespaces labelled pool=<its name>.
type cpuPool struct {
	t       *testing.T
	cluster *harness.Cluster
	*v1beta2.ResourcePool
}

// newCPUPool returns a pool that is not stored yet.
func newCPUPool(t *testing.T, c *harness.Cluster, cpu string) *cpuPool {
	p := &cpuPool{t, c, &v1beta2.ResourcePool{ObjectMeta: harness.NewMeta("", harness.NewName(t))}}
	p.Spec.Selectors = []metav1.LabelSelector{{MatchLabels: p.getSelectorLabels()}}
	p.Spec.Quota.Hard = harness.NewResourceList("requests.cpu", cpu)
	return p
}

// createReadyPool creates namespaceCount namespaces and a pool that selects them, and waits until it is Ready.
func createReadyPool(t *testing.T, cpu string, namespaceCount int) (*cpuPool, []string) {
	p := newCPUPool(t, harness.GetSharedCluster(t), cpu)
	names := make([]string, namespaceCount)
	for i := range names {
		names[i] = p.cluster.NewNamespace(t, p.getSelectorLabels())
	}
	return p.create(), names
}

func (p *cpuPool) getSelectorLabels() map[string]string { return map[string]string{"pool": p.Name} }

func (p *cpuPool) selectTenants(tenants ...*harness.Tenant) {
	p.Spec.Selectors = nil
	for _, tenant := range tenants {
		p.Spec.Selectors = append(p.Spec.Selectors, metav1.LabelSelector{MatchLabels: map[string]string{v1beta2.LabelTenant: tenant.Name}})
	}
}

func (p *cpuPool) create() *cpuPool {
	p.t.Helper()
	p.cluster.MustCreate(p.t, p.ResourcePool)
	p.cluster.WaitReady(p.t, p.ResourcePool)
	return p
}

func (p *cpuPool) newClaim(namespace, name, cpu string) *v1beta2.ResourcePoolClaim {
	return &v1beta2.ResourcePoolClaim{
		ObjectMeta: harness.NewMeta(namespace, name),
		Spec:       v1beta2.ResourcePoolClaimSpec{Pool: p.Name, Claim: harness.NewResourceList("requests.cpu", cpu)},
	}
}

// createClaim creates a claim and waits until Bound has the reason.
func (p *cpuPool) createClaim(namespace, name, cpu, reason string) *v1beta2.ResourcePoolClaim {
	p.t.Helper()
	claim := p.newClaim(namespace, name, cpu)
	p.cluster.MustCreate(p.t, claim)
	p.waitBound(claim, reason)
	return claim
}

func (p *cpuPool) waitBound(claim *v1beta2.ResourcePoolClaim, reason string) {
	p.t.Helper()
	harness.WaitUntil(p.t, func() error {
		if err := p.cluster.Refresh(p.t, claim); err != nil {
			return err
		}
		bound := meta.FindStatusCondition(claim.Status.Conditions, v1beta2.ConditionBound)
		if bound == nil || bound.Reason != reason || bound.ObservedGeneration != claim.Generation {
			return fmt.Errorf("claim %s is not %s: %+v", claim.Name, reason, claim.Status)
		}
		return nil
	})
}

func (p *cpuPool) newQuota(namespace string) *corev1.ResourceQuota {
	return &corev1.ResourceQuota{ObjectMeta: harness.NewMeta(namespace, "capsule-pool-"+p.Name)}
}

// waitQuota waits until status.hard of the pool's quota in namespace equals cpu.
func (p *cpuPool) waitQuota(namespace, cpu string) {
	p.t.Helper()
	quota := p.newQuota(namespace)
	p.waitCPU(quota, cpu, func() corev1.ResourceList { return quota.Status.Hard })
}

func (p *cpuPool) waitAvailable(cpu string) {
	p.t.Helper()
	p.waitCPU(p.ResourcePool, cpu, func() corev1.ResourceList { return p.Status.Allocation.Available })
}

func (p *cpuPool) waitCPU(obj client.Object, expected string, getList func() corev1.ResourceList) {
	p.t.Helper()
	harness.WaitUntil(p.t, func() error {
		if err := p.cluster.Refresh(p.t, obj); err != nil {
			return err
		}
		if actual, found := getList()[corev1.ResourceRequestsCPU]; !found || !actual.Equal(resource.MustParse(expected)) {
			return fmt.Errorf("%s has %v, expected requests.cpu=%s", client.ObjectKeyFromObject(obj), getList(), expected)
		}
		return nil
	})
}

// runPod creates a Pod, with retries because the API server's cache of quotas may lag behind a grant.
func (p *cpuPool) runPod(namespace, cpu string) *corev1.Pod {
	p.t.Helper()
	pod := harness.NewPod(namespace, harness.NewName(p.t), "cpu", cpu)
	harness.WaitUntil(p.t, func() error { return p.cluster.Create(p.t.Context(), pod) })
	return pod
}

// runCountedPod runs the only Pod of namespace, and ensures that status.used of the pool's ResourceQuota includes it. Kubernetes
// drops a Pod from that for minutes if it recounts the quota before the Pod reaches its cache.
func (p *cpuPool) runCountedPod(namespace, cpu string) {
	p.t.Helper()
	pod := p.runPod(namespace, cpu)
	harness.WaitUntil(p.t, func() error {
		return errors.Join(p.cluster.Refresh(p.t, pod), checkEqual(corev1.PodRunning, pod.Status.Phase))
	})
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"used":{"requests.cpu":%q}}}`, cpu))
	harness.Must(p.t, p.cluster.Status().Patch(p.t.Context(), p.newQuota(namespace), patch))
}

func buildClaimPatch(cpu any) string { return fmt.Sprintf(`spec: {claim: {requests.cpu: "%v"}}`, cpu) }

func buildPoolPatch(cpu any) string {
	return fmt.Sprintf(`spec: {quota: {hard: {requests.cpu: "%v"}}}`, cpu)
}

func getMilliCPU(list corev1.ResourceList) int64 {
	return list.Name(corev1.ResourceRequestsCPU, resource.DecimalSI).MilliValue()
}
