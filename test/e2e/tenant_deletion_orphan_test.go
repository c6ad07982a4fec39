package e2e

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
	"github.com/capstan-gitops/capstan/test/harness"
)

// newOrphanDependentsOptions returns the deprecated equivalent of the Orphan propagation policy.
func newOrphanDependentsOptions() *client.DeleteOptions {
	return &client.DeleteOptions{Raw: &metav1.DeleteOptions{OrphanDependents: new(true)}} //nolint:staticcheck // The field is under test.
}

// denyDeletes registers a webhook that denies deletes of object which set a propagation policy, and waits until it is loaded.
// Validating webhooks run in parallel, so the operator also receives the requests that this one denies.
func denyDeletes(t *testing.T, c *harness.Cluster, object client.Object) {
	t.Helper()
	deny := func(context.Context, admission.Request) admission.Response {
		return admission.Denied("denied by the test")
	}
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(deny)})
	t.Cleanup(server.Close)
	configuration := &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: harness.NewMeta("", harness.NewName(t)),
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name:                    "deny.example.com",
			AdmissionReviewVersions: []string{"v1"},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			ClientConfig: registrationv1.WebhookClientConfig{
				URL:      &server.URL,
				CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Delete},
				Rule: registrationv1.Rule{
					APIGroups: []string{v1beta2.GroupVersion.Group}, APIVersions: []string{"*"}, Resources: []string{"*"},
				},
			}},
			MatchConditions: []registrationv1.MatchCondition{{
				Name:       "object-and-policy",
				Expression: fmt.Sprintf("oldObject.metadata.uid == %q && has(request.options.propagationPolicy)", object.GetUID()),
			}},
		}},
	}
	c.MustCreate(t, configuration)
	harness.WaitUntil(t, func() error {
		err := c.Delete(t.Context(), object, client.PropagationPolicy(metav1.DeletePropagationOrphan), client.DryRunAll)
		return harness.CheckDenied(err, "denied by the test")
	})
}

// assertFailedOrphanDeletesStoreNothing sends a dry-run and a denied orphan delete.
func assertFailedOrphanDeletesStoreNothing(t *testing.T, c *harness.Cluster, object client.Object) {
	t.Helper()
	harness.Must(t, c.Refresh(t, object))
	getState := func() string {
		return fmt.Sprint(object.GetGeneration(), object.GetAnnotations(), object.GetFinalizers(), object.GetDeletionTimestamp())
	}
	expected := getState()
	orphan := client.PropagationPolicy(metav1.DeletePropagationOrphan)
	harness.Must(t, c.Delete(t.Context(), object, orphan, client.DryRunAll))
	denyDeletes(t, c, object)
	harness.AssertDenied(t, c.Delete(t.Context(), object, orphan), "denied by the test")
	harness.Must(t, c.Refresh(t, object))
	harness.Must(t, checkEqual(expected, getState()))
}

func TestOrphanDeleteOfATenant(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 1, enableNamespaceDeletion, func(tenant *v1beta2.Tenant) { tenant.Finalizers = []string{"example.com/test"} })
	assertFailedOrphanDeletesStoreNothing(t, c, tenant.Object)

	// The test's finalizer keeps the Tenant terminating after the garbage collector has removed the orphan finalizer.
	harness.Must(t, c.Delete(t.Context(), tenant.Object, newOrphanDependentsOptions()))
	harness.WaitUntil(t, func() error {
		harness.Must(t, c.Refresh(t, tenant.Object))
		return checkEqual([]string{"example.com/test"}, tenant.Object.Finalizers)
	})
	harness.Must(t, checkEqual("false", tenant.Object.Annotations[v1beta2.AnnotationDeleteNamespaces]))
	waitStranded(t, c, tenant)
}

func TestOrphanDeleteOfAReplication(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := createReplicationTenant(t, c, 1)
	for name, replicationObject := range map[string]client.Object{
		"global":     newGlobalReplication(t, tenant, buildConfigMapSpec("global", `a: "1"`)),
		"namespaced": newTenantReplication(t, tenant, buildConfigMapSpec("namespaced", `a: "1"`)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			replicationObject.SetFinalizers([]string{"example.com/test"})
			replicationObject.SetLabels(map[string]string{"test": replicationObject.GetName()})
			c.MustCreate(t, replicationObject)
			c.WaitReady(t, replicationObject)
			assertFailedOrphanDeletesStoreNothing(t, c, replicationObject)

			harness.Must(t, c.DeleteAllOf(t.Context(), replicationObject, client.InNamespace(replicationObject.GetNamespace()),
				client.MatchingLabels(replicationObject.GetLabels()), &client.DeleteAllOfOptions{DeleteOptions: *newOrphanDependentsOptions()}))
			harness.WaitUntil(t, func() error {
				harness.Must(t, c.Refresh(t, replicationObject))
				return checkEqual([]string{"example.com/test"}, replicationObject.GetFinalizers())
			})
			harness.Must(t, checkEqual(false, replication.FromObject(replicationObject).ShouldPrune()))
			orphan := waitReplica(t, c, tenant.Namespaces[0], name, "a", "1")
			harness.Must(t, checkEqual("", orphan.Labels[v1beta2.LabelManagedBy]))
		})
	}
}
