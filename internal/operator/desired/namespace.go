package desired

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/registry"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A Namespace is the desired state of one namespace. Apply it in this order: Object, Resources, ComputeRules, BuildRoleBindings.
type Namespace struct {
	// Delete is set if the namespace must be deleted with its Tenant. The other fields are then unset.
	Delete bool
	// Object is the Namespace with the metadata that its Tenant sets.
	Object *corev1.Namespace
	// Tenant is nil if the namespace has no tenant, is stranded or is reserved.
	Tenant *v1beta2.Tenant
	// Resources is nil if the existing objects, the RuleStatus and the metadata set by rules must be left unchanged. A stranded
	// namespace keeps them, so that it stays isolated and limited.
	Resources *tenant.NamespaceResources
	// Err is reported in the Tenant's status. The rest of the state must still be applied.
	Err error
}

// ComputeNamespace returns the desired state of ns, which must not be terminating. It reads no other namespace of the tenant.
func ComputeNamespace(v *view.View, ns *corev1.Namespace) Namespace {
	t := tenant.GetTenant(v, ns)
	if t != nil {
		// The webhook denies the tenant label on a reserved namespace, so the label predates the operator.
		if reason := tenant.GetReservedReason(v, ns.Name); reason != "" {
			return Namespace{Object: ns, Err: fmt.Errorf("it cannot belong to a tenant, because %s: remove its tenant label", reason)}
		}
		if t.DeletionTimestamp != nil {
			return Namespace{Delete: true}
		}
	}

	state := Namespace{Object: ns.DeepCopy(), Tenant: t}
	state.Err = tenant.ApplyMetadata(v, state.Object, registry.ListSelectorKeys)
	switch {
	case t != nil:
		state.Resources = new(tenant.BuildNamespaceResources(t, ns.Name))
	case ns.Labels[v1beta2.LabelTenant] == "":
		state.Resources = &tenant.NamespaceResources{}
	}
	return state
}

// BuildRoleBindings returns the desired RoleBindings. It is separate from ComputeNamespace so that a controller can read the
// owners after its other writes, which may be slow. A malformed subject is an error, and the other bindings are still returned.
func (n Namespace) BuildRoleBindings(v *view.View) ([]*rbacv1.RoleBinding, error) {
	if n.Tenant == nil {
		return nil, nil
	}
	return tenant.BuildRoleBindings(v, n.Tenant, n.Object)
}
