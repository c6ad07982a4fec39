package plan

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/pool"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// clusterSnapshot is the state that diffSnapshots compares.
type clusterSnapshot struct {
	// access maps each role to the namespaces in which it is bound. A role that is not bound in a namespace has the entry "".
	access     map[role]sets.Set[string]
	namespaces map[string]*Membership
	grants     map[grantKey]corev1.ResourceList
}

func (p *planner) takeSnapshot() *clusterSnapshot {
	v := p.cluster.View
	s := &clusterSnapshot{
		access:     map[role]sets.Set[string]{},
		namespaces: map[string]*Membership{},
		grants:     map[grantKey]corev1.ResourceList{},
	}
	for _, ns := range view.Namespaces.List(v) {
		membership := &Membership{Tenant: ns.Labels[v1beta2.LabelTenant]}
		membership.Stranded = membership.Tenant != "" && tenant.GetTenant(v, ns) == nil
		for _, selectingPool := range pool.ListSelecting(v, ns.Labels) {
			membership.Pools = append(membership.Pools, selectingPool.Name)
		}
		s.namespaces[ns.Name] = membership
	}
	for _, stored := range pool.Pools.List(v) {
		for _, grant := range slices.Concat(slices.Collect(maps.Values(stored.Status.Claims))...) {
			s.grants[grantKey{stored.Name, grant.Namespace, grant.Name}] = grant.Claims
		}
	}
	s.addTenantAccess(p.cluster)
	s.addUnmanagedBindings(p.cluster)
	return s
}

func (s *clusterSnapshot) addAccess(r role, namespace string) {
	if s.access[r] == nil {
		s.access[r] = sets.New[string]()
	}
	s.access[r].Insert(namespace)
}

func (s *clusterSnapshot) addBinding(ref rbacv1.RoleRef, subjects []rbacv1.Subject, tenant, namespace string) {
	name := ref.Name
	if ref.Kind == "Role" {
		name = "Role/" + name
	}
	for _, subject := range subjects {
		subject.Namespace = cmp.Or(subject.Namespace, namespace)
		s.addAccess(role{identity.FromRBAC(subject), name, tenant}, namespace)
	}
}

// addTenantAccess adds the access that the operator grants. An administrator gets one entry instead of one for each tenant.
func (s *clusterSnapshot) addTenantAccess(cluster *simulator.Cluster) {
	administrators := cluster.View.Configuration().Spec.Administrators
	for _, subject := range administrators {
		s.addAccess(role{Subject: subject, Role: roleAdministrator}, "")
	}
	for _, subject := range identity.ListUsers(cluster.View) {
		s.addAccess(role{Subject: subject, Role: roleUser}, "")
	}

	tenants := filter(view.Tenants.List(cluster.View), func(t *v1beta2.Tenant) bool {
		return !cluster.IsPlaceholder(simulator.NewKey(view.Tenants, "", t.Name))
	})
	// Each role names its tenant, so the parts have no key in common.
	parts := make([]clusterSnapshot, len(tenants))
	simulator.RunInParallel(len(tenants), func(i int) {
		t := tenants[i]
		part := &parts[i]
		part.access = map[role]sets.Set[string]{}
		for _, owner := range t.Status.Owners {
			part.addAccess(role{owner.Subject, roleOwner, t.Name}, "")
		}
		for _, ns := range view.NamespacesByTenant.Find(cluster.View, t.Name) {
			bindings, _ := tenant.BuildRoleBindings(cluster.View, t, ns) // A malformed subject gets no access.
			for _, binding := range bindings {
				part.addBinding(binding.RoleRef, binding.Subjects, t.Name, ns.Name)
			}
		}
	})
	for _, part := range parts {
		maps.Copy(s.access, part.access)
	}

	impliedRoles := append([]string{roleOwner}, cluster.View.Configuration().Spec.RBAC.AdministrationClusterRoles...)
	maps.DeleteFunc(s.access, func(r role, _ sets.Set[string]) bool {
		return slices.Contains(administrators, r.Subject) && slices.Contains(impliedRoles, r.Role)
	})
}

// addUnmanagedBindings adds the bindings that the operator does not generate.
func (s *clusterSnapshot) addUnmanagedBindings(cluster *simulator.Cluster) {
	roleBindingKind := schema.GroupKind{Group: rbacv1.GroupName, Kind: "RoleBinding"}
	for _, binding := range simulator.ListObjects[rbacv1.RoleBinding](cluster, roleBindingKind) {
		if !view.GeneratedSelector.Matches(labels.Set(binding.Labels)) {
			s.addBinding(binding.RoleRef, binding.Subjects, cluster.View.TenantName(binding.Namespace), binding.Namespace)
		}
	}
	for _, binding := range simulator.ListObjects[rbacv1.ClusterRoleBinding](cluster, view.ProvisionerBindings.GVK.GroupKind()) {
		s.addBinding(binding.RoleRef, binding.Subjects, "", "")
	}
}
