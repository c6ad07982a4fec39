package e2e

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

func TestClaimInUseCanBeRenamed(t *testing.T) {
	t.Parallel()
	p, namespaces := createReadyPool(t, "4", 1)
	original := p.createClaim(namespaces[0], "original", "2", v1beta2.ReasonUnused)
	p.runPod(namespaces[0], "2")
	p.waitBound(original, v1beta2.ReasonInUse)
	harness.AssertDenied(t, p.cluster.Delete(t.Context(), original), "cover them with another claim")

	renamed := p.newClaim(namespaces[0], "renamed", "2")
	p.cluster.MustCreate(t, renamed)
	p.cluster.WaitReady(t, renamed)
	harness.Must(t, p.cluster.Delete(t.Context(), original))
	p.waitBound(renamed, v1beta2.ReasonInUse)
	p.waitQuota(namespaces[0], "2")
	p.waitAvailable("2")
}

func TestTerminatingPoolReportsItsStatus(t *testing.T) {
	t.Parallel()
	p := newCPUPool(t, harness.GetSharedCluster(t), "4")
	p.Finalizers = []string{"example.com/hold"}
	namespace := p.cluster.NewNamespace(t, p.getSelectorLabels())
	p.create().createClaim(namespace, "web", "3", v1beta2.ReasonUnused)
	harness.Must(t, p.cluster.Delete(t.Context(), p.ResourcePool))
	harness.WaitUntil(t, func() error {
		current := &v1beta2.ResourcePool{ObjectMeta: harness.NewMeta("", p.Name)}
		harness.Must(t, p.cluster.Refresh(t, current))
		status := current.Status
		if len(current.Finalizers) > 1 || len(status.Claims) > 0 || getMilliCPU(status.Allocation.Used) > 0 ||
			status.ReadyAt(current.Generation) != metav1.ConditionUnknown {
			return fmt.Errorf("finalizers are %v and status is %+v, expected one finalizer and no grant", current.Finalizers, status)
		}
		return nil
	})
	harness.Must(t, p.cluster.MergePatch(t, p.ResourcePool, "metadata: {finalizers: null}"))
}
