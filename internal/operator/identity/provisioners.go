package identity

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/utils/ptr"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// TenantOwnersBySubject finds TenantOwners by the SubjectKey of their subject.
var TenantOwnersBySubject = view.TenantOwners.NewIndex("subject", func(o *v1beta2.TenantOwner) []string {
	return []string{SubjectKey(o.Spec.Subject)}
})

// isListedUser reports whether the caller is in ListUsers, without building that list.
func (c Caller) isListedUser(v *view.View) bool {
	return slices.ContainsFunc(listConfiguredUsers(v), c.MatchesSubject) || slices.ContainsFunc(c.SubjectKeys(), func(key string) bool {
		return slices.ContainsFunc(TenantOwnersBySubject.Find(v, key), isAggregated)
	})
}

// IsProvisioner reports whether the operator has bound, or will bind, the caller to the role that creates and patches namespaces.
func (c Caller) IsProvisioner(v *view.View) bool {
	return c.isListedUser(v) || slices.ContainsFunc(c.SubjectKeys(), func(key string) bool { return IsBound(v, key) })
}

// ListUsers returns the subjects that the configuration and the TenantOwners list as Capsule users, sorted.
func ListUsers(v *view.View) []v1beta2.Subject {
	users := listConfiguredUsers(v)
	for _, owner := range view.TenantOwners.List(v) {
		if isAggregated(owner) {
			users = append(users, owner.Spec.Subject)
		}
	}
	return SortSubjects(users)
}

func listConfiguredUsers(v *view.View) []v1beta2.Subject {
	spec := &v.Configuration().Spec
	users := slices.Clone(spec.Users)
	for _, name := range spec.UserNames {
		kind := v1beta2.UserKind
		if strings.HasPrefix(name, serviceaccount.ServiceAccountUsernamePrefix) {
			kind = v1beta2.ServiceAccountKind
		}
		users = append(users, v1beta2.Subject{Kind: kind, Name: name})
	}
	for _, name := range spec.UserGroups {
		users = append(users, v1beta2.Subject{Kind: v1beta2.GroupKind, Name: name})
	}
	return users
}

func isAggregated(o *v1beta2.TenantOwner) bool { return ptr.Deref(o.Spec.Aggregate, true) }

// ListProvisioners returns the desired subjects of the provisioner ClusterRoleBinding, sorted.
func ListProvisioners(v *view.View) []v1beta2.Subject {
	subjects := slices.Concat(ListUsers(v), v.Configuration().Spec.Administrators)
	for _, account := range ServiceAccountsByOwnerPromotion.Find(v, "true") {
		if t := view.Tenants.Get(v, "", v.TenantName(account.Namespace)); t != nil && AllowsOwnerPromotion(v, t) {
			subjects = append(subjects, NewServiceAccountSubject(account.Namespace, account.Name))
		}
	}
	return SortSubjects(subjects)
}

// ListRestrictedSubjects returns the subjects for which every Namespace write must reach the webhook. It includes desired and
// stored provisioners, so a subject is restricted before it is bound and until it is unbound.
func ListRestrictedSubjects(v *view.View) []v1beta2.Subject {
	subjects := slices.Concat(ListProvisioners(v), ListBoundSubjects(v))
	// A ServiceAccount in a tenant's namespace is a Capsule user without being listed.
	isAccount := func(owner v1beta2.Owner) bool { return owner.Kind == v1beta2.ServiceAccountKind }
	hasAccountOwner := func(t *v1beta2.Tenant) bool { return slices.ContainsFunc(t.Spec.Owners, isAccount) }
	for _, t := range view.Tenants.Filter(v, hasAccountOwner) {
		for _, owner := range t.Spec.Owners {
			if isAccount(owner) {
				subjects = append(subjects, owner.Subject)
			}
		}
	}
	return subjects
}

// ServiceAccountsByOwnerPromotion indexes ServiceAccounts by their owner promotion label. The value "true" requests promotion.
var ServiceAccountsByOwnerPromotion = view.ServiceAccounts.NewLabelIndex(v1beta2.LabelPromoteOwner)

// AllowsOwnerPromotion reports whether both the configuration and t allow a ServiceAccount to be promoted to owner.
func AllowsOwnerPromotion(v *view.View, t *v1beta2.Tenant) bool {
	return v.Configuration().Spec.AllowServiceAccountPromotion &&
		t.Spec.Permissions != nil && ptr.Deref(t.Spec.Permissions.AllowOwnerPromotion, true)
}

// ListBoundSubjects returns the subjects that the stored provisioner bindings name.
func ListBoundSubjects(v *view.View) (subjects []v1beta2.Subject) {
	for _, binding := range view.ProvisionerBindings.List(v) {
		for _, s := range binding.Subjects {
			subjects = append(subjects, FromRBAC(s))
		}
	}
	return subjects
}

// IsBound reports whether a stored provisioner binding has a subject whose SubjectKey is key.
func IsBound(v *view.View, key string) bool { return len(bindingsBySubject.Find(v, key)) > 0 }

var bindingsBySubject = view.ProvisionerBindings.NewIndex("subject", func(binding *rbacv1.ClusterRoleBinding) (keys []string) {
	for _, s := range binding.Subjects {
		keys = append(keys, SubjectKey(FromRBAC(s)))
	}
	return keys
})
