package admission

import "github.com/capstan-gitops/capstan/api/v1beta2"

// NamespaceAPIResources are the resources through which a request can change a Namespace's metadata.
var NamespaceAPIResources = []string{"namespaces", "namespaces/status", "namespaces/finalize"}

// NewCapsuleMatch matches operations on one resource of Capsule's API group.
func NewCapsuleMatch(resource string, operations Operations, scope Scope) Match {
	return Match{Group: v1beta2.GroupVersion.Group, Resources: []string{resource}, Operations: operations, Scope: scope}
}
