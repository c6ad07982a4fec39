package syncer

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
)

// extractContent returns the fields of object without status and server-set metadata.
// The result shares all values below its top level and metadata with object.
func extractContent(object *unstructured.Unstructured) map[string]any {
	fields := maps.Clone(object.Object)
	delete(fields, "status")
	if metadata, ok := fields["metadata"].(map[string]any); ok {
		fields["metadata"] = syncorder.CopyWithoutServerMetadata(metadata)
	}
	return fields
}
