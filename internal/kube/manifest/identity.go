package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// validateIdentity validates the apiVersion, kind and metadata of object, and replaces null labels and annotations
// with "". The getters of Unstructured would silently return a zero value for a field of the wrong type.
func (f *fileParser) validateIdentity(object Object, node *yaml.Node) error {
	if object.GetKind() == "" {
		return object.Errorf("the object has no kind")
	}
	if groupVersion, err := schema.ParseGroupVersion(object.GetAPIVersion()); err != nil || groupVersion.Version == "" {
		return object.Errorf("the %s needs an apiVersion such as v1 or apps/v1", object.GetKind())
	}
	metadata, ok := object.Object["metadata"].(map[string]any)
	if !ok && object.Object["metadata"] != nil {
		return f.findPosition(node, "metadata").Errorf("metadata must be a mapping")
	}
	for _, key := range []string{"name", "generateName", "namespace"} {
		text, ok := metadata[key].(string)
		if !ok && metadata[key] != nil {
			return f.findPosition(node, "metadata", key).Errorf("metadata.%s must be a string: put it in quotes", key)
		}
		if strings.Contains(text, "{{") {
			return f.findPosition(node, "metadata", key).Errorf(helmTemplateMessage)
		}
	}
	for _, key := range []string{"labels", "annotations"} {
		entries, ok := metadata[key].(map[string]any)
		if !ok && metadata[key] != nil {
			return f.findPosition(node, "metadata", key).Errorf("metadata.%s must be a mapping", key)
		}
		var invalidKeys []string
		for name, value := range entries {
			if value == nil {
				entries[name] = ""
			} else if _, ok := value.(string); !ok {
				invalidKeys = append(invalidKeys, name)
			}
		}
		if len(invalidKeys) > 0 {
			name := slices.Min(invalidKeys)
			return f.findPosition(node, "metadata", key, name).Errorf("the value of %q in metadata.%s must be a string: put it in quotes", name, key)
		}
	}
	return nil
}

// findPosition returns the position of the deepest node along path that exists in node.
func (f *fileParser) findPosition(node *yaml.Node, path ...string) Position {
	for _, key := range path {
		next := findField(node, key)
		if next == nil {
			break
		}
		node = next
	}
	return f.getPosition(node)
}
