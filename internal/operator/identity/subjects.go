package identity

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

// SubjectKey returns an index key that is equal for two subjects that match the same callers.
func SubjectKey(s v1beta2.Subject) string {
	if s.Kind == v1beta2.GroupKind {
		return "group/" + s.Name
	}
	return "user/" + s.Name
}

// CompareSubjects orders subjects by kind, then name.
func CompareSubjects(a, b v1beta2.Subject) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
}

// SortSubjects returns a sorted copy of subjects without duplicates.
func SortSubjects(subjects []v1beta2.Subject) []v1beta2.Subject {
	return slices.Compact(slices.SortedFunc(slices.Values(subjects), CompareSubjects))
}

// NewServiceAccountSubject returns the subject for an account.
func NewServiceAccountSubject(namespace, name string) v1beta2.Subject {
	return v1beta2.Subject{Kind: v1beta2.ServiceAccountKind, Name: serviceaccount.MakeUsername(namespace, name)}
}

// ToRBAC converts s to an RBAC subject. It fails for a ServiceAccount whose name is malformed.
func ToRBAC(s v1beta2.Subject) (rbacv1.Subject, error) {
	if s.Kind != v1beta2.ServiceAccountKind {
		return rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: string(s.Kind), Name: s.Name}, nil
	}
	namespace, name, err := serviceaccount.SplitUsername(s.Name)
	return rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name}, err
}

// FromRBAC is the reverse of ToRBAC.
func FromRBAC(s rbacv1.Subject) v1beta2.Subject {
	if s.Kind == rbacv1.ServiceAccountKind {
		return NewServiceAccountSubject(s.Namespace, s.Name)
	}
	return v1beta2.Subject{Kind: v1beta2.SubjectKind(s.Kind), Name: s.Name}
}
