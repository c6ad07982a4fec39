package tenant

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// RequiresDeletionConfirmation reports whether namespace belongs to a tenant and has no annotation that lets a GitOps identity
// delete it.
func RequiresDeletionConfirmation(namespace metav1.Object) bool {
	if namespace.GetLabels()[v1beta2.LabelTenant] == "" {
		return false
	}
	annotations := namespace.GetAnnotations()
	confirmed := annotations[v1beta2.AnnotationConfirmPrune]
	return confirmed != "true" &&
		!slices.Contains(splitList(strings.ToLower(confirmed)), "namespace/"+namespace.GetName()) &&
		!slices.Contains(splitList(annotations[v1beta2.AnnotationSyncOptions]), v1beta2.SyncOptionPruneConfirm)
}

func splitList(value string) []string {
	items := strings.Split(value, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}

// isGitOpsIdentity reports whether the caller is an administrator that is a ServiceAccount. The garbage collector, which a
// group can make an administrator, is excluded. So are the requests that the operator sends for a replication.
func isGitOpsIdentity(caller identity.Caller) bool {
	return caller.Class == identity.Administrator && caller.ServiceAccountNamespace() != "" &&
		caller.Username != admission.GarbageCollector && len(caller.Extra[v1beta2.ExtraReplication]) == 0
}

// validateDeletionConfirmation denies the deletion of a tenant's namespace unless the namespace or its Tenant confirms it.
func validateDeletionConfirmation(r *admission.Request, namespace *corev1.Namespace) []admission.Finding {
	if !RequiresDeletionConfirmation(namespace) {
		return nil
	}
	tenantName := namespace.Labels[v1beta2.LabelTenant]
	tenant := view.Tenants.Get(r.View, "", tenantName)
	if tenant != nil && allowsNamespacePruning(r.View.Settings, tenant) {
		return nil
	}
	cause := fmt.Sprintf("it belongs to tenant %q, so the GitOps identity %s requires confirmation: "+
		"first annotate the Namespace with %s: %q or %s: %s",
		tenantName, r.Caller.Username,
		v1beta2.AnnotationConfirmPrune, "true", v1beta2.AnnotationSyncOptions, v1beta2.SyncOptionPruneConfirm)
	if tenant != nil && tenant.DeletionTimestamp == nil {
		cause += fmt.Sprintf(", or the Tenant with %s: %q", v1beta2.AnnotationDeleteNamespaces, "true")
	}
	// The cache may not have the Tenant's annotation yet.
	return []admission.Finding{denyOperation(r, cause).WithRetry()}
}

// allowsNamespacePruning ignores the operator's flag until the Tenant is terminating: the flag covers only deletion with the Tenant.
func allowsNamespacePruning(settings view.Settings, tenant *v1beta2.Tenant) bool {
	if tenant.DeletionTimestamp != nil {
		return ShouldDeleteNamespaces(settings, tenant)
	}
	return tenant.Annotations[v1beta2.AnnotationDeleteNamespaces] == "true"
}
