package tenant

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/builtin"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// BuildRoleBindings returns the desired RoleBindings of ns. If a subject is malformed, it returns an error together with the
// bindings of the other subjects.
func BuildRoleBindings(v *view.View, t *v1beta2.Tenant, ns *corev1.Namespace) ([]*rbacv1.RoleBinding, error) {
	var grants []v1beta2.RoleBinding
	var errs []error
	addOwnerGrants := func(owner v1beta2.Owner) {
		subject, err := identity.ToRBAC(owner.Subject)
		if err != nil {
			errs = append(errs, fmt.Errorf("owner %q: %w", owner.Name, err))
			return
		}
		for _, role := range owner.ClusterRoles {
			grants = append(grants, v1beta2.RoleBinding{
				ClusterRoleName: role,
				Subjects:        []rbacv1.Subject{subject},
				Labels:          owner.Labels,
				Annotations:     owner.Annotations,
			})
		}
	}
	for _, owner := range ListOwners(v, t) {
		addOwnerGrants(owner)
	}
	grants = append(grants, t.Spec.AdditionalRoleBindings...)
	for i := range t.Spec.Rules {
		if rule := &t.Spec.Rules[i]; view.MatchesSelector(rule.NamespaceSelector, ns.Labels) {
			grants = append(grants, rule.Permissions.Bindings...)
			for _, promoted := range listRulePromotions(v, t, rule) {
				addOwnerGrants(v1beta2.Owner{Subject: promoted.Subject, ClusterRoles: promoted.ClusterRoles})
			}
		}
	}

	var bindings []*rbacv1.RoleBinding
	byHash := map[string]*rbacv1.RoleBinding{}
	for _, grant := range grants {
		hash := hashBinding(grant)
		binding, seen := byHash[hash]
		if !seen {
			binding = &rbacv1.RoleBinding{
				Namespace: ns.Name,
				Name:      "capsule:managed:" + hash,
				RoleRef:   newClusterRoleRef(grant.ClusterRoleName),
				Subjects:  slices.Clone(grant.Subjects),
			}
			builtin.SetDefaults(binding)
			byHash[hash] = binding
			bindings = append(bindings, binding)
		}
		binding.Labels = mergeMaps(binding.Labels, grant.Labels, BuildGeneratedLabels(t.Name), map[string]string{v1beta2.LabelRoleBinding: hash})
		binding.Annotations = mergeMaps(binding.Annotations, grant.Annotations)
	}
	return bindings, errors.Join(errs...)
}

// hashBinding returns the same name suffix as Capsule 0.14, so that a migration recreates no RoleBinding.
func hashBinding(grant v1beta2.RoleBinding) string {
	parts := []string{grant.ClusterRoleName}
	for _, s := range grant.Subjects {
		parts = append(parts, s.APIGroup, s.Kind, s.Namespace, s.Name)
	}
	var input []byte
	for _, part := range parts {
		input = append(binary.LittleEndian.AppendUint64(input, uint64(len(part))), part...)
	}
	hash := fnv.New64a()
	hash.Write(input)
	return strconv.FormatUint(hash.Sum64(), 16)
}

func newClusterRoleRef(name string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name}
}

func newRBACObjectMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{v1beta2.LabelCreatedBy: v1beta2.CreatedByRBAC}}
}

// BuildClusterRoles returns the ClusterRoles for creating and for deleting namespaces.
func BuildClusterRoles(config v1beta2.RBACConfiguration) []*rbacv1.ClusterRole {
	newRole := func(name string, verbs ...string) *rbacv1.ClusterRole {
		return &rbacv1.ClusterRole{
			ObjectMeta: newRBACObjectMeta(name),
			Rules:      []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"namespaces"}, Verbs: verbs}},
		}
	}
	return []*rbacv1.ClusterRole{newRole(config.Provisioner, "create", "patch"), newRole(config.Deleter, "delete")}
}

// BuildProvisionerBinding returns the ClusterRoleBinding of role to subjects. It omits malformed subjects, which are reported
// in the status of the objects that list them.
func BuildProvisionerBinding(role string, subjects []v1beta2.Subject) *rbacv1.ClusterRoleBinding {
	binding := &rbacv1.ClusterRoleBinding{ObjectMeta: newRBACObjectMeta(role), RoleRef: newClusterRoleRef(role)}
	for _, s := range subjects {
		if subject, err := identity.ToRBAC(s); err == nil && s.Name != "" {
			binding.Subjects = append(binding.Subjects, subject)
		}
	}
	return binding
}
