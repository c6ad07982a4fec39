package plan

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// ownerLinter finds the owners who are not Capsule users.
type ownerLinter struct {
	*planner
	// groups are the groups whose members are Capsule users. Only the identity provider knows the members.
	groups []string
	// unknownOwners are Capsule users only if they are in one of groups.
	unknownOwners sets.Set[string]
}

func listUserGroups(v *view.View) []string {
	var groups []string
	spec := &v.Configuration().Spec
	for _, subject := range spec.Users {
		if subject.Kind == v1beta2.GroupKind {
			groups = append(groups, subject.Name)
		}
	}
	return append(groups, spec.UserGroups...)
}

func (l ownerLinter) lintOwners(it *item, t *v1beta2.Tenant) {
	v := l.cluster.View
	for _, owner := range t.Status.Owners {
		user := NewUserInfo(owner.Name)
		if owner.Kind == v1beta2.GroupKind {
			user = NewUserInfo("", owner.Name)
		}
		caller := identity.ClassifyCaller(v, user)
		switch {
		case caller.Class != identity.NonCapsuleUser:
		case caller.ServiceAccountNamespace() == "" && len(l.groups) > 0:
			l.unknownOwners.Insert(owner.Name)
		default:
			l.addFinding(Warning, it, "the owner %s is not a Capsule user, and cannot create namespaces: "+
				"list it under spec.users of CapsuleConfiguration %q", owner.Name, v.Settings.Configuration)
		}
	}
	if t.Spec.Permissions != nil {
		for i, selector := range t.Spec.Permissions.MatchOwners {
			l.lintSelection(it, fmt.Sprintf("spec.permissions.matchOwners[%d]", i), "TenantOwner", len(tenant.ListMatchingOwners(v, selector)) > 0)
		}
	}
}
