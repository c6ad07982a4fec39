package e2e

import (
	"errors"
	"os"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/sandbox"
	"github.com/capstan-gitops/capstan/test/harness"
)

// These steps stop processes, so they share a sandbox of their own.
func TestPoolsWhileTheControlPlaneIsInterrupted(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{NoOperator: true})
	for _, plural := range []string{"resourcepools", "resourcepoolclaims"} {
		crd, err := os.ReadFile(harness.GetRepoPath("kustomize", "operator", "crds", "capsule.clastix.io_"+plural+".yaml"))
		harness.Must(t, err)
		c.MustApply(t, string(crd))
	}
	p := newCPUPool(t, c, "10")
	namespace := c.NewNamespace(t, p.getSelectorLabels())
	claim, quota := storeOvercommittedPool(t, p, namespace)
	c.Restart(t, harness.Options{})

	t.Log("An overcommitted pool keeps its grants after the takeover.")
	ready := c.WaitCondition(t, p.ResourcePool, v1beta2.ConditionReady, metav1.ConditionFalse)
	harness.Must(t, harness.CheckContains(ready.Message, "overcommitted by requests.cpu=45"))
	p.waitBound(claim, v1beta2.ReasonUnused)
	p.waitAvailable("0")
	originalUID := quota.UID
	harness.Must(t, c.Refresh(t, quota))
	if quota.UID != originalUID || getMilliCPU(quota.Spec.Hard) != 55000 || len(claim.OwnerReferences) != 1 {
		t.Errorf("the takeover left %v, and a claim owned by %v", quota, claim.OwnerReferences)
	}
	harness.Must(t, c.MergePatch(t, claim, buildClaimPatch(5)))
	p.waitAvailable("5")
	c.WaitReady(t, p.ResourcePool, claim)

	t.Log("Until Kubernetes enforces a new quota, Pods are denied and no grant is reported.")
	secondPool := newCPUPool(t, c, "4").create()
	usedNamespace := c.NewNamespace(t, secondPool.getSelectorLabels())
	toDelete := secondPool.createClaim(usedNamespace, "to-delete", "2", v1beta2.ReasonUnused)
	secondPool.runPod(usedNamespace, "2")
	secondPool.waitBound(toDelete, v1beta2.ReasonInUse)
	audit := c.StartAudit(t)
	c.SendSignal(t, sandbox.ControllerManager, syscall.SIGSTOP)
	addedNamespace := &corev1.Namespace{Name: harness.NewName(t), Labels: secondPool.getSelectorLabels()}
	earlyClaim := secondPool.newClaim(addedNamespace.Name, "web", "1")
	c.MustCreate(t, addedNamespace, &corev1.ServiceAccount{ObjectMeta: harness.NewMeta(addedNamespace.Name, "default")}, earlyClaim)
	harness.AssertDenied(t, c.Create(t.Context(), harness.NewPod(addedNamespace.Name, "large", "cpu", "30")), "must wait", secondPool.Name)
	secondPool.waitAvailable("1")
	harness.Must(t, c.Refresh(t, earlyClaim))
	if meta.IsStatusConditionTrue(earlyClaim.Status.Conditions, v1beta2.ConditionReady) {
		t.Errorf("the grant is reported before it is enforced: %+v", earlyClaim.Status)
	}

	t.Log("Capacity stays allocated even if status.used omits a Pod while the quota shrinks.")
	staleQuota := secondPool.newQuota(usedNamespace)
	resetUsage := func(hard string) {
		harness.WaitUntil(t, func() error {
			harness.Must(t, c.Refresh(t, staleQuota))
			if !quotav1.Equals(staleQuota.Spec.Hard, harness.NewResourceList("requests.cpu", hard)) {
				return errors.New("the quota has not shrunk")
			}
			staleQuota.Status = corev1.ResourceQuotaStatus{Hard: staleQuota.Spec.Hard, Used: harness.NewResourceList("requests.cpu", "0")}
			return c.Status().Update(t.Context(), staleQuota)
		})
	}
	resetUsage("2")
	harness.WaitUntil(t, func() error { return c.Delete(t.Context(), toDelete) })
	resetUsage("0")
	secondPool.waitCPU(staleQuota, "2", func() corev1.ResourceList { return staleQuota.Status.Used })
	secondPool.waitCPU(secondPool.ResourcePool, "2", func() corev1.ResourceList { return secondPool.Status.Draining[usedNamespace] })
	c.SendSignal(t, sandbox.ControllerManager, syscall.SIGCONT)
	secondPool.waitBound(earlyClaim, v1beta2.ReasonUnused)

	t.Log("Neither work on another pool nor a new leader writes anything for a converged pool.")
	leader := c.GetPID(t, sandbox.GetOperatorName(0))
	c.SendSignal(t, sandbox.GetOperatorName(0), syscall.SIGTERM)
	harness.WaitUntil(t, func() error {
		if c.GetPID(t, sandbox.GetOperatorName(0)) == leader {
			return errors.New("the operator has not restarted")
		}
		return nil
	})
	c.WaitReplicas(t)
	secondPool.createClaim(addedNamespace.Name, "later", "1", v1beta2.ReasonUnused)
	for _, write := range audit.ReadRequests(t).Writes() {
		if write.Resource != "events" && (write.Name == p.Name || write.Name == quota.Name || write.Name == claim.Name) {
			t.Errorf("a converged pool caused %s", write)
		}
	}
}

// storeOvercommittedPool stores the objects that Capsule 0.13.6 writes after a claim of 5 is patched to 55.
func storeOvercommittedPool(t *testing.T, p *cpuPool, namespace string) (*v1beta2.ResourcePoolClaim, *corev1.ResourceQuota) {
	c := p.cluster
	p.Finalizers = []string{v1beta2.Finalizer}
	p.Spec.Config.DefaultsZero = new(false)
	harness.WaitUntil(t, func() error { return c.Create(t.Context(), p.ResourcePool) })
	owner := metav1.OwnerReference{APIVersion: v1beta2.GroupVersion.String(), Kind: "ResourcePool", Name: p.Name, UID: p.UID}

	claim := p.newClaim(namespace, "inherited", "55")
	claim.OwnerReferences = []metav1.OwnerReference{owner}
	harness.WaitUntil(t, func() error { return c.Create(t.Context(), claim) })

	owner.Controller = new(true)
	quota := p.newQuota(namespace)
	quota.Labels = map[string]string{v1beta2.LabelPool: p.Name, v1beta2.LabelManagedBy: v1beta2.ManagedByController}
	quota.OwnerReferences = []metav1.OwnerReference{owner}
	quota.Spec.Hard = claim.Spec.Claim
	c.MustCreate(t, quota)

	p.Status = v1beta2.ResourcePoolStatus{
		Namespaces: []string{namespace}, NamespaceCount: 1, ClaimCount: 1,
		Claims: map[string][]v1beta2.Grant{namespace: {{Name: claim.Name, Namespace: namespace, UID: claim.UID, Claims: claim.Spec.Claim}}},
		Allocation: v1beta2.Allocation{Hard: p.Spec.Quota.Hard, Used: claim.Spec.Claim,
			Available: harness.NewResourceList("requests.cpu", "-45")},
	}
	harness.Must(t, c.Status().Update(t.Context(), p.ResourcePool))
	return claim, quota
}
