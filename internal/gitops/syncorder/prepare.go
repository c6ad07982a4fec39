package syncorder

import (
	"cmp"
	"errors"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// serverMetadataFields are the fields of metadata that `kubectl get` leaves in a manifest and only the API server sets.
var serverMetadataFields = []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"}

// PrepareManifests returns copies of objects without server-set metadata, with a Secret's stringData folded into its data,
// and with the namespace that the cluster stores: none for a cluster-scoped kind, and defaultNamespace if a namespaced
// object has none. It keeps status, which the API server stores if the kind has no status subresource.
//
// A sync computes its digests from the result, so changing it reruns the hooks of unchanged commits. Normalize follows
// the digest and has no such constraint.
//
// An error from isNamespaced is returned at once. Otherwise the error joins those of all objects.
func PrepareManifests(
	objects []manifest.Object, defaultNamespace string, isNamespaced func(manifest.Object) (bool, error),
) ([]manifest.Object, error) {
	prepared := make([]manifest.Object, len(objects))
	var errs []error
	for i, object := range objects {
		namespaced, err := isNamespaced(object)
		if err != nil {
			return nil, err
		}

		object.Unstructured = CopyForApply(object.Unstructured)
		if namespaced {
			object.SetNamespace(cmp.Or(object.GetNamespace(), defaultNamespace))
		} else {
			object.SetNamespace("")
		}
		if object.GetAPIVersion() == "v1" && object.GetKind() == "Secret" {
			if err := manifest.FoldStringData(object.Object); err != nil {
				errs = append(errs, object.Errorf("%v", err))
			}
		}
		prepared[i] = object
	}
	return prepared, errors.Join(errs...)
}

// CopyForApply returns object without server-set metadata. The top level, metadata, labels and annotations of the result
// may be modified; all other values are shared with object.
func CopyForApply(object *unstructured.Unstructured) *unstructured.Unstructured {
	fields := maps.Clone(object.Object)
	metadata, _ := fields["metadata"].(map[string]any)
	if metadata == nil {
		delete(fields, "metadata")
		return &unstructured.Unstructured{Object: fields}
	}

	metadata = CopyWithoutServerMetadata(metadata)
	for _, name := range []string{"labels", "annotations"} {
		if entries, ok := metadata[name].(map[string]any); ok {
			metadata[name] = maps.Clone(entries)
		}
	}
	fields["metadata"] = metadata
	return &unstructured.Unstructured{Object: fields}
}

// CopyWithoutServerMetadata returns a shallow copy of metadata without the fields that only the API server sets.
func CopyWithoutServerMetadata(metadata map[string]any) map[string]any {
	metadata = maps.Clone(metadata)
	for _, name := range serverMetadataFields {
		delete(metadata, name)
	}
	return metadata
}
