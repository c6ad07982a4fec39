package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/test/harness"
)

// The test impersonates the collector, because the sandbox's own sends a precondition that older versions lack.
func TestGarbageCollectorCannotDeleteAnOwnerlessObject(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 1)
	collector := c.As(t, admission.GarbageCollector, "system:serviceaccounts:kube-system")
	ownerless := newConfigMap(tenant.Namespaces[0], "ownerless")
	c.MustCreate(t, ownerless)
	dependent := newConfigMap(tenant.Namespaces[0], "dependent")
	dependent.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: ownerless.Name, UID: ownerless.UID}}
	c.MustCreate(t, dependent)

	for _, object := range []client.Object{&corev1.Namespace{Name: tenant.Namespaces[0]}, ownerless} {
		harness.WaitUntil(t, func() error {
			return harness.CheckDenied(collector.Delete(t.Context(), object, client.DryRunAll), "no longer has an owner reference")
		})
	}
	harness.Must(t, collector.Delete(t.Context(), dependent))
}
