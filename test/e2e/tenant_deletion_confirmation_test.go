package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

// argoCDController is an administrator in the shipped configuration.
const argoCDController = "system:serviceaccount:argocd:argocd-application-controller"

func TestGitOpsIdentityNeedsConfirmationToDeleteANamespace(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	argoCD := c.As(t, argoCDController, "system:masters")
	tenant := c.NewTenant(t, 6, harness.WithSpec(t, "namespaceOptions: {managedMetadataOnly: true}"))
	getTenantNamespace := func(index int) *corev1.Namespace { return newNamespace(tenant.Namespaces[index], "") }
	annotate := func(object client.Object, key, value string) {
		t.Helper()
		harness.Must(t, c.MergePatch(t, object, fmt.Sprintf("metadata: {annotations: {%s: %q}}", key, value)))
	}

	harness.AssertDenied(t, argoCD.Delete(t.Context(), getTenantNamespace(0)),
		tenant.Name, `capstan.dev/confirm-prune: "true"`, "Prune=confirm", `capstan.dev/delete-namespaces: "true"`)
	err := argoCD.DeleteAllOf(t.Context(), &corev1.Namespace{}, client.MatchingLabels{v1beta2.LabelTenant: tenant.Name})
	if !apierrors.IsMethodNotSupported(err) {
		t.Fatalf("expected that namespaces do not support deletecollection, got %v", err)
	}

	harness.Must(t, argoCD.Delete(t.Context(), newNamespace(c.NewNamespace(t, nil), "")))
	harness.Must(t, tenant.Owner.Delete(t.Context(), getTenantNamespace(0)))
	harness.Must(t, c.Delete(t.Context(), getTenantNamespace(1)))
	annotate(getTenantNamespace(2), v1beta2.AnnotationSyncOptions, "PruneLast=true,Prune=confirm")
	harness.Must(t, argoCD.Delete(t.Context(), getTenantNamespace(2)))
	annotate(tenant.Object, v1beta2.AnnotationDeleteNamespaces, "true")
	harness.WaitUntil(t, func() error { return argoCD.Delete(t.Context(), getTenantNamespace(3)) })
	c.WaitDeleted(t, getTenantNamespace(3))

	annotate(tenant.Object, v1beta2.AnnotationDeleteNamespaces, "false")
	harness.Must(t, c.Delete(t.Context(), tenant.Object))
	c.WaitDeleted(t, tenant.Object)
	harness.WaitUntil(t, func() error {
		return harness.CheckDenied(argoCD.Delete(t.Context(), getTenantNamespace(4), client.DryRunAll), "requires confirmation")
	})
	annotate(getTenantNamespace(5), v1beta2.AnnotationConfirmPrune, "true")
	harness.Must(t, argoCD.Delete(t.Context(), getTenantNamespace(5)))
}
