package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/test/harness"
)

func TestReplicationNeverModifiesASource(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := createReplicationTenant(t, c, 2)
	sourceNamespace, targetNamespace := tenant.Namespaces[0], tenant.Namespaces[1]
	buildCopySpec := func(name string) string {
		return fmt.Sprintf("resources: [{namespacedItems: [{kind: ConfigMap, namespace: %s, name: %s}]}]", sourceNamespace, name)
	}
	assertReleased := func(t *testing.T, original *corev1.ConfigMap) {
		t.Helper()
		source := waitReplica(t, c, sourceNamespace, original.Name, "a", "1")
		harness.Must(t, checkEqual(
			[]any{original.UID, "", "", 0},
			[]any{source.UID, source.Labels[v1beta2.LabelManagedBy], source.Labels[v1beta2.LabelCreatedBy], len(source.OwnerReferences)},
		))
	}

	t.Run("a former copy is released, and then not adopted", func(t *testing.T) {
		reader := newTenantReplication(t, tenant, buildConfigMapSpec("former", `a: "1"`))
		c.MustCreate(t, reader)
		c.WaitReady(t, reader)
		original := waitReplica(t, c, sourceNamespace, "former", "a", "1")
		harness.Must(t, c.MergePatch(t, reader, "spec: {"+buildCopySpec("former")+"}"))
		c.WaitReady(t, reader)
		assertReleased(t, original)
		waitReplica(t, c, targetNamespace, "former", "a", "1")

		writer := newTenantReplication(t, tenant, buildConfigMapSpec("former", `b: "2"`)+"settings: {adopt: true, force: true}")
		c.MustCreate(t, writer)
		waitReplicationMessage(t, c, writer, metav1.ConditionFalse, "is a source of TenantResource", reader.Name)
		assertReleased(t, original)
	})

	t.Run("a foreground delete does not collect it", func(t *testing.T) {
		replicationObject := newGlobalReplication(t, tenant, buildConfigMapSpec("collected", `a: "1"`))
		c.MustCreate(t, replicationObject)
		c.WaitReady(t, replicationObject)
		original := waitReplica(t, c, sourceNamespace, "collected", "a", "1")
		// The cordon prevents the reconcile that would remove the owner reference.
		harness.Must(t, c.MergePatch(t, replicationObject, "spec: {cordoned: true, "+buildCopySpec("collected")+"}"))
		collector := c.As(t, admission.GarbageCollector, "system:serviceaccounts:kube-system")
		harness.WaitUntil(t, func() error {
			return harness.CheckDenied(collector.Delete(t.Context(), original, client.DryRunAll), "is a source of")
		})
		harness.Must(t, collector.Delete(t.Context(), newConfigMap(targetNamespace, "collected"), client.DryRunAll))

		harness.Must(t, c.Delete(t.Context(), replicationObject, client.PropagationPolicy(metav1.DeletePropagationForeground)))
		c.WaitDeleted(t, replicationObject)
		c.WaitDeleted(t, newConfigMap(targetNamespace, "collected"))
		assertReleased(t, original)
	})
}
