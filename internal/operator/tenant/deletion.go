package tenant

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// ShouldDeleteNamespaces reports whether the namespaces of t are deleted with it. The Tenant's annotation overrides the
// operator's flag, and an orphan delete overrides both.
func ShouldDeleteNamespaces(settings view.Settings, t *v1beta2.Tenant) bool {
	if admission.IsOrphaning(t) {
		return false
	}
	if confirmation, isSet := t.Annotations[v1beta2.AnnotationDeleteNamespaces]; isSet {
		return confirmation == "true"
	}
	return settings.DeleteNamespacesWithTenant
}

// NeedsFinalizer reports whether the operator must delete namespaces, or remove their owner references, before t is deleted.
func NeedsFinalizer(v *view.View, t *v1beta2.Tenant) bool {
	namespaces := view.NamespacesByTenant.Find(v, t.Name)
	if ShouldDeleteNamespaces(v.Settings, t) {
		return t.DeletionTimestamp == nil || len(namespaces) > 0
	}
	return slices.ContainsFunc(namespaces, func(ns *corev1.Namespace) bool {
		return ns.DeletionTimestamp == nil && len(listTenantReferences(ns)) > 0
	})
}

// recordOrphanPolicy sets the delete-namespaces annotation to "false" in the update that removes the orphan finalizer.
func recordOrphanPolicy(_ *admission.Request, t, old *v1beta2.Tenant) []admission.Finding {
	if admission.IsOrphaning(old) && !admission.IsOrphaning(t) {
		metav1.SetMetaDataAnnotation(&t.ObjectMeta, v1beta2.AnnotationDeleteNamespaces, "false")
	}
	return nil
}

func validateTenantDeletion(r *admission.Request, _, t *v1beta2.Tenant) []admission.Finding {
	if t.Spec.PreventDeletion {
		return []admission.Finding{admission.Deny(specPath.Child("preventDeletion"),
			"tenant %q may not be deleted until this is set to false", t.Name)}
	}
	policy, _ := r.PropagationPolicy() // A request without options has no policy.
	keepsNamespaces := policy == metav1.DeletePropagationOrphan || !ShouldDeleteNamespaces(r.View.Settings, t)
	remaining := slices.DeleteFunc(view.NamespacesByTenant.Find(r.View, t.Name), func(ns *corev1.Namespace) bool {
		return ns.DeletionTimestamp != nil
	})
	// A denial would block Argo CD's sync permanently, because it prunes before it applies.
	if keepsNamespaces && len(remaining) > 0 {
		return []admission.Finding{admission.Warn(nil,
			"tenant %q leaves %d namespace(s) behind, cordoned and without their owners' access: "+
				"restore the Tenant, relabel them or delete them", t.Name, len(remaining))}
	}
	return nil
}

var namespaceDeletionMatches = []admission.Match{
	{Resources: []string{"namespaces"}, Operations: admission.Delete, Scope: admission.ClusterScoped,
		Callers: admission.UnprivilegedCallers, When: admission.HasLabel(v1beta2.LabelTenant)},
	{Resources: []string{"namespaces"}, Operations: admission.Delete, Scope: admission.ClusterScoped,
		Callers: admission.ControlPlaneCallers, When: hasTenantReference("oldObject")},
	{Resources: []string{"namespaces"}, Operations: admission.Delete, Scope: admission.ClusterScoped,
		Callers: admission.GitOpsCallers,
		When:    admission.And(admission.HasLabel(v1beta2.LabelTenant), "!has(oldObject.metadata.deletionTimestamp)")},
}

func validateNamespaceDeletion(r *admission.Request, _, ns *corev1.Namespace) []admission.Finding {
	if ns.DeletionTimestamp != nil {
		return nil
	}
	if isGitOpsIdentity(r.Caller) {
		return validateDeletionConfirmation(r, ns)
	}
	// The garbage collector could delete the namespace before the operator removes the reference, during a foreground deletion
	// or an outage. If deletion is confirmed, the operator deletes the namespace itself.
	if references := listTenantReferences(ns); r.IsFromControlPlane() && len(references) > 0 {
		return []admission.Finding{denyOperation(r, "it is not collected with tenant "+references[0].Name)}
	}
	if cause := getTenantCordonReason(r.View, ns); cause != "" {
		return LimitToTenantCallers(r, denyOperation(r, cause).WithEvent(eventCordoned))
	}
	return nil
}
