package simulator

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/internal/gitops/plan/apischema"
	"github.com/capstan-gitops/capstan/internal/kube/builtin"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// The kinds that decide what an account may do.
var (
	roleKind               = schema.GroupKind{Group: rbacv1.GroupName, Kind: "Role"}
	roleBindingKind        = schema.GroupKind{Group: rbacv1.GroupName, Kind: "RoleBinding"}
	clusterRoleKind        = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"}
	clusterRoleBindingKind = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}

	RBACKinds = []schema.GroupKind{roleKind, roleBindingKind, clusterRoleKind, clusterRoleBindingKind}
)

// An authorizer resolves RBAC from the objects that a Cluster has when the authorizer is created.
type authorizer struct {
	cluster *Cluster
	// roles has the Roles too, each as a ClusterRole with a namespace.
	roles        map[Key]*rbacv1.ClusterRole
	clusterRoles []*rbacv1.ClusterRole
	// bindings has the ClusterRoleBindings under the namespace "".
	bindings map[string][]*rbacv1.RoleBinding
	// roleRules and hasGeneratedBindings are caches.
	roleRules            map[Key][]rbacv1.PolicyRule
	hasGeneratedBindings map[string]bool
}

// newAuthorizer returns an authorizer for the stored RBAC objects. If assumeDefaults is set, it also has the default roles of
// Kubernetes and the shipped RBAC of the operator, except those with the name of a stored object.
func (c *Cluster) newAuthorizer(assumeDefaults bool) *authorizer {
	a := &authorizer{
		cluster:              c,
		roles:                map[Key]*rbacv1.ClusterRole{},
		bindings:             map[string][]*rbacv1.RoleBinding{},
		roleRules:            map[Key][]rbacv1.PolicyRule{},
		hasGeneratedBindings: map[string]bool{},
	}
	records := map[Key]*record{}
	if assumeDefaults {
		for _, role := range builtin.ListDefaultClusterRoles() {
			a.roles[objectkey.New(clusterRoleKind, "", role.Name)] = &role
		}
		for _, file := range []string{"role.yaml", "rbac.yaml", "replication-rbac.yaml", "claims-rbac.yaml", "customquotas-rbac.yaml"} {
			for _, shipped := range apischema.ReadShippedObjects("operator/" + file) {
				records[objectkey.FromObject(shipped)] = newRecord(c.getKind(shipped.GroupVersionKind().GroupKind()).Encode(shipped))
			}
		}
	}
	for key, r := range c.records {
		if key.Group == rbacv1.GroupName {
			records[key] = r
		}
	}

	for key, r := range records {
		switch key.GroupKind() {
		case roleKind, clusterRoleKind:
			a.roles[key] = decodeRecord[rbacv1.ClusterRole](r)
		case roleBindingKind, clusterRoleBindingKind:
			a.bindings[key.Namespace] = append(a.bindings[key.Namespace], decodeRecord[rbacv1.RoleBinding](r))
		}
	}
	for key, role := range a.roles {
		if key.Namespace == "" {
			a.clusterRoles = append(a.clusterRoles, role)
		}
	}
	return a
}

// listRules returns the rules that caller has in namespace, or cluster-wide if that is empty. isComplete is false if one of
// its bindings names a role that may exist only in the real cluster.
func (a *authorizer) listRules(caller identity.Caller, namespace string) (rules []rbacv1.PolicyRule, isComplete bool) {
	bindings := a.bindings[""]
	if ns := view.Namespaces.Get(a.cluster.View, "", namespace); ns != nil {
		bindings = slices.Concat(bindings, a.listNamespaceBindings(ns))
	}
	isComplete = true
	for _, binding := range bindings {
		isSubject := func(subject rbacv1.Subject) bool {
			subject.Namespace = cmp.Or(subject.Namespace, binding.Namespace)
			return caller.MatchesSubject(identity.FromRBAC(subject))
		}
		if !slices.ContainsFunc(binding.Subjects, isSubject) {
			continue
		}
		key := objectkey.New(clusterRoleKind, "", binding.RoleRef.Name)
		if binding.RoleRef.Kind == roleKind.Kind {
			key = objectkey.New(roleKind, namespace, binding.RoleRef.Name)
		}
		rules = append(rules, a.getRoleRules(key)...)
		isComplete = isComplete && (a.roles[key] != nil || !a.cluster.mayExist(key))
	}
	return rules, isComplete
}

func (a *authorizer) listNamespaceBindings(ns *corev1.Namespace) []*rbacv1.RoleBinding {
	if !a.hasGeneratedBindings[ns.Name] {
		a.hasGeneratedBindings[ns.Name] = true
		generated, _ := a.cluster.BuildRoleBindings(ns) // The Tenant's status reports an error.
		a.bindings[ns.Name] = append(a.bindings[ns.Name], generated...)
	}
	return a.bindings[ns.Name]
}

// getRoleRules returns the rules of a role. For an aggregated one they are those of the ClusterRoles that it selects.
func (a *authorizer) getRoleRules(key Key) []rbacv1.PolicyRule {
	role := a.roles[key]
	if rules, found := a.roleRules[key]; found || role == nil {
		return rules
	}
	if role.AggregationRule == nil {
		return role.Rules
	}
	a.roleRules[key] = nil // This ends a cycle of aggregations.
	var rules []rbacv1.PolicyRule
	for _, selector := range role.AggregationRule.ClusterRoleSelectors {
		for _, other := range a.clusterRoles {
			if view.MatchesSelector(&selector, other.Labels) {
				rules = append(rules, a.getRoleRules(objectkey.New(clusterRoleKind, "", other.Name))...)
			}
		}
	}
	a.roleRules[key] = rules
	return rules
}
