package tenant

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// hasTenantReference is true if the CEL variable object has an owner reference to a Tenant.
func hasTenantReference(object string) admission.Expr {
	return admission.And(object+" != null",
		object+`.metadata.?ownerReferences.orValue([])`+
			`.exists(o, o.kind == "Tenant" && o.apiVersion.startsWith("`+v1beta2.GroupVersion.Group+`/"))`)
}

func isTenantReference(reference metav1.OwnerReference) bool {
	return reference.Kind == view.Tenants.GVK.Kind && strings.HasPrefix(reference.APIVersion, v1beta2.GroupVersion.Group+"/")
}

func listTenantReferences(ns *corev1.Namespace) []metav1.OwnerReference {
	return slices.DeleteFunc(slices.Clone(ns.OwnerReferences), func(o metav1.OwnerReference) bool { return !isTenantReference(o) })
}

// setTenantReference gives ns exactly one owner reference to t if enabled is true and t is not nil, and otherwise none.
func setTenantReference(ns *corev1.Namespace, t *v1beta2.Tenant, enabled bool) {
	isDesired := enabled && t != nil
	current := listTenantReferences(ns)
	if isDesired && len(current) == 1 && current[0].UID == t.UID && current[0].Name == t.Name {
		return
	}
	ns.OwnerReferences = slices.DeleteFunc(ns.OwnerReferences, isTenantReference)
	if isDesired {
		ns.OwnerReferences = append(ns.OwnerReferences,
			metav1.OwnerReference{APIVersion: v1beta2.GroupVersion.String(), Kind: view.Tenants.GVK.Kind, Name: t.Name, UID: t.UID})
	}
}
