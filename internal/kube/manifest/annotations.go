package manifest

import "go.yaml.in/yaml/v3"

// stringifyAnnotations replaces each scalar in metadata.annotations of content with its source text in node, as kustomize
// does: 1.10 becomes "1.10". content must have been converted from node, which bounds the depth of merge keys.
func stringifyAnnotations(content map[string]any, node *yaml.Node) {
	metadata, _ := content["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	if len(annotations) == 0 {
		return
	}
	metadataNode := listFields(node)["metadata"]
	for key, value := range listFields(listFields(metadataNode)["annotations"]) {
		if value.Kind == yaml.ScalarNode {
			annotations[key] = value.Value
		}
	}
}

// listFields returns the values of a mapping by key, with aliases and merge keys resolved.
// For a sequence of mappings, the operand of a merge key, the first value of each key is returned.
func listFields(node *yaml.Node) map[string]*yaml.Node {
	node = resolveAlias(node)
	fields := map[string]*yaml.Node{}
	merged := node.Content
	if node.Kind == yaml.MappingNode {
		merged = nil
		for i := 0; i < len(node.Content); i += 2 {
			key := resolveAlias(node.Content[i])
			if key.Tag == "!!merge" {
				merged = append(merged, node.Content[i+1])
			} else {
				fields[key.Value] = resolveAlias(node.Content[i+1])
			}
		}
	}
	for _, operand := range merged {
		for key, value := range listFields(operand) {
			if fields[key] == nil {
				fields[key] = value
			}
		}
	}
	return fields
}
