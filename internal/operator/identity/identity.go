// Package identity classifies the callers of admission requests, and lists the subjects that may create namespaces.
package identity

import (
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// Class is a caller's level of privilege over tenants.
type Class int

const (
	// NonCapsuleUser is any other caller, including cluster-admins. Only RBAC limits such a caller, except that it cannot
	// change the tenant of a namespace.
	NonCapsuleUser Class = iota
	// CapsuleUser is restricted to the tenants that it owns.
	CapsuleUser
	// Administrator owns every tenant and is exempt from cordons.
	Administrator
)

// A Caller is the user who sent a request.
type Caller struct {
	authenticationv1.UserInfo
	Class Class
}

// ClassifyCaller returns the Caller for user. The first matching case determines its Class.
func ClassifyCaller(v *view.View, user authenticationv1.UserInfo) Caller {
	c := Caller{UserInfo: user}
	spec := &v.Configuration().Spec
	accountNamespace := c.ServiceAccountNamespace()
	switch {
	case user.Username == v.Settings.Username():
		c.Class = Administrator
	case slices.ContainsFunc(spec.IgnoreUserWithGroups, c.IsInGroup):
		c.Class = NonCapsuleUser
	case slices.ContainsFunc(spec.Administrators, c.MatchesSubject):
		c.Class = Administrator
	case accountNamespace != "" && slices.Contains(v.Settings.ControlPlaneNamespaces(), accountNamespace):
		c.Class = NonCapsuleUser
	case accountNamespace != "" && v.TenantName(accountNamespace) != "", c.isListedUser(v):
		c.Class = CapsuleUser
	}
	return c
}

// MatchesSubject reports whether s is the caller or one of its groups.
func (c Caller) MatchesSubject(s v1beta2.Subject) bool {
	if s.Kind == v1beta2.GroupKind {
		return c.IsInGroup(s.Name)
	}
	return c.Username == s.Name
}

// IsInGroup reports whether the caller is a member of a group.
func (c Caller) IsInGroup(group string) bool { return slices.Contains(c.Groups, group) }

// ServiceAccountNamespace is the namespace of a caller that is a ServiceAccount, and otherwise empty.
func (c Caller) ServiceAccountNamespace() string {
	namespace, _, _ := serviceaccount.SplitUsername(c.Username)
	return namespace
}

// SubjectKeys returns the SubjectKey of the caller's username and of each of its groups.
func (c Caller) SubjectKeys() []string {
	keys := []string{SubjectKey(v1beta2.Subject{Kind: v1beta2.UserKind, Name: c.Username})}
	for _, group := range c.Groups {
		keys = append(keys, SubjectKey(v1beta2.Subject{Kind: v1beta2.GroupKind, Name: group}))
	}
	return keys
}
