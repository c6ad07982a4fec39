package syncorder

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
)

var unrecoverableKinds = []schema.GroupKind{
	groupkind.Namespace, groupkind.Tenant, groupkind.CRD, groupkind.PersistentVolume, groupkind.PersistentVolumeClaim,
}

// IsPrerequisite reports whether the later kinds of a wave depend on kind, and so should wait for its reconciliation.
func IsPrerequisite(kind schema.GroupKind) bool {
	return groupkind.Compare(kind, groupkind.Claim) <= 0
}

// RequiresPruneConfirmation reports whether deleting an object of kind destroys data that Git cannot restore.
func RequiresPruneConfirmation(kind schema.GroupKind) bool {
	return slices.Contains(unrecoverableKinds, kind)
}

// GetDefinedKind returns the kind that object defines and its scope. ok is false unless object is a CustomResourceDefinition.
func GetDefinedKind(object *unstructured.Unstructured) (kind schema.GroupKind, namespaced, ok bool) {
	if object.GroupVersionKind().GroupKind() != groupkind.CRD {
		return kind, false, false
	}
	kind.Group, _, _ = unstructured.NestedString(object.Object, "spec", "group")
	kind.Kind, _, _ = unstructured.NestedString(object.Object, "spec", "names", "kind")
	scope, _, _ := unstructured.NestedString(object.Object, "spec", "scope")
	return kind, scope == "Namespaced", true
}
