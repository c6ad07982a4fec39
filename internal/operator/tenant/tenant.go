// Package tenant computes the owners of a tenant and the desired metadata and objects of its namespaces, and provides the
// admission rules that protect them.
//
// The label capsule.clastix.io/tenant defines membership. Neither membership nor ownership is read from a status, so no
// admission decision about them waits for a controller.
package tenant

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// The kinds that are generated for tenants. A View holds the generated objects only.
var (
	RoleBindings = view.NewKind(&rbacv1.RoleBinding{}, view.Description{
		GVK:      rbacv1.SchemeGroupVersion.WithKind("RoleBinding"),
		Selector: view.GeneratedSelector,
	})
	LimitRanges = view.NewKind(&corev1.LimitRange{}, view.Description{
		GVK:      corev1.SchemeGroupVersion.WithKind("LimitRange"),
		Selector: view.GeneratedSelector,
	})
	NetworkPolicies = view.NewKind(&networkingv1.NetworkPolicy{}, view.Description{
		GVK:      networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy"),
		Selector: view.GeneratedSelector,
	})
	ClusterRoles = view.NewKind(&rbacv1.ClusterRole{}, view.Description{
		GVK:      rbacv1.SchemeGroupVersion.WithKind("ClusterRole"),
		Selector: view.GeneratedRBACSelector,
	})

	// Sources lists these kinds.
	Sources = []view.Source{RoleBindings, LimitRanges, NetworkPolicies, ClusterRoles}
)

// NewAdmissionRules returns the admission rules of this package, except NewObjectLabelRule.
func NewAdmissionRules(listSelectorKeys SelectorKeysFunc) admission.Table {
	mutateNamespace := func(r *admission.Request, ns, old *corev1.Namespace) []admission.Finding {
		return assignNamespace(r, ns, old, listSelectorKeys)
	}
	newMatch := func(resource string, operations admission.Operations) admission.Match {
		return admission.NewCapsuleMatch(resource, operations, admission.ClusterScoped)
	}
	const createOrUpdate = admission.Create | admission.Update
	return admission.Table{
		admission.NewValidatingRule("configuration", validateConfigurationWrite, newMatch("capsuleconfigurations", createOrUpdate)),
		admission.NewValidatingRule("tenant-owner", validateOwnerWrite, newMatch("tenantowners", createOrUpdate)),
		admission.NewMutatingRule("tenant-defaults", mutateTenant, newMatch("tenants", createOrUpdate)),
		admission.NewMutatingRule("tenant-orphan-policy", recordOrphanPolicy, newMatch("tenants", admission.Update)),
		admission.NewValidatingRule("tenant", validateTenantWrite, newMatch("tenants", createOrUpdate)),
		admission.NewValidatingRule("tenant-deletion", validateTenantDeletion, newMatch("tenants", admission.Delete)),

		admission.NewMutatingRule("namespace-assignment", mutateNamespace, namespaceWriteMatches...),
		admission.NewMutatingRule("namespace-cordon", recordNamespaceCordon, namespaceWriteMatches...),
		admission.NewValidatingRule("namespace", validateNamespace, namespaceWriteMatches...).WithNoOpUpdates(),
		admission.NewValidatingRule("namespace-deletion", validateNamespaceDeletion, namespaceDeletionMatches...),

		admission.NewRequestRule("garbage-collection", validateCollectionHasOwner, ownerlessCollectionMatches...),
		admission.NewRequestRule("cordon", validateCordon, listCordonMatches()...),
		admission.NewValidatingRule("promotion", validatePromotion, promotionMatch),
		admission.NewValidatingRule("generated-object", validateGeneratedObject, generatedObjectMatch),
	}
}

// GetTenant returns the Tenant of ns. It returns nil if ns has no tenant label or is stranded: its Tenant does not exist, or
// is terminating and does not delete its namespaces.
func GetTenant(v *view.View, ns *corev1.Namespace) *v1beta2.Tenant {
	t := view.Tenants.Get(v, "", ns.Labels[v1beta2.LabelTenant])
	if t == nil || t.DeletionTimestamp != nil && !ShouldDeleteNamespaces(v.Settings, t) {
		return nil
	}
	return t
}
