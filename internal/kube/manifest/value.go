package manifest

import (
	"math"
	"regexp"
	"strconv"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// nodeSize approximates the memory of a value in bytes, excluding its text.
const nodeSize = 32

// convertNode converts node to the Go types of decoded JSON. It expands each alias to a copy, so that objects share no
// memory. aliased is true within an alias, where nodes count toward MaxAliasSize.
func (f *fileParser) convertNode(node *yaml.Node, depth int, aliased bool) (any, error) {
	if depth > MaxDepth {
		return nil, f.getPosition(node).Errorf("nested deeper than the limit of %d levels", MaxDepth)
	}
	if aliased && f.aliasedSize.Add(int64(nodeSize+len(node.Value))) > MaxAliasSize {
		return nil, f.getPosition(node).Errorf("aliases expand to more than the limit of %d MiB", MaxAliasSize>>20)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return f.convertNode(node.Alias, depth+1, true)
	case yaml.MappingNode:
		if text, ok := parseUnquotedPlaceholder(node); ok {
			f.unquotedValues = append(f.unquotedValues, text)
			return text, nil
		}
		return f.convertMapping(node, depth, aliased)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			value, err := f.convertNode(item, depth+1, aliased)
			if err != nil {
				return nil, err
			}
			list[i] = value
		}
		return list, nil
	default:
		return f.convertScalar(node)
	}
}

func (f *fileParser) convertMapping(node *yaml.Node, depth int, aliased bool) (map[string]any, error) {
	if err := f.validateKeys(node); err != nil {
		return nil, err
	}
	entries := make(map[string]any, len(node.Content)/2)
	for i := 0; i < len(node.Content); i += 2 {
		key := resolveAlias(node.Content[i])
		if aliased || key != node.Content[i] {
			f.aliasedSize.Add(int64(len(key.Value)))
		}
		value, err := f.convertNode(node.Content[i+1], depth+1, aliased)
		if err != nil {
			return nil, err
		}
		if key.Tag != "!!merge" {
			entries[key.Value] = value
		} else if !mergeEntries(entries, value) {
			return nil, f.getPosition(key).Errorf("the value of the merge key << must be a mapping or a list of mappings")
		}
	}
	return entries, nil
}

// mergeEntries copies the entries of value, the operand of a merge key, to target unless their keys exist there.
// It returns false if value is not a mapping or a list of mappings.
func mergeEntries(target map[string]any, value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if _, exists := target[key]; !exists {
				target[key] = item
			}
		}
		return true
	case []any:
		for _, item := range value {
			if !mergeEntries(target, item) {
				return false
			}
		}
		return true
	}
	return false
}

// validateKeys rejects duplicate and non-scalar keys in the mapping node.
func (f *fileParser) validateKeys(node *yaml.Node) error {
	lines := make(map[string]int, len(node.Content)/2)
	for i := 0; i < len(node.Content); i += 2 {
		keyNode := node.Content[i]
		key := resolveAlias(keyNode)
		if key.Kind != yaml.ScalarNode {
			if node.Style == yaml.FlowStyle && key.Kind == yaml.MappingNode {
				return f.getPosition(keyNode).Errorf(helmTemplateMessage + "; or, if the braces are meant as text, put the value in quotes")
			}
			return f.getPosition(keyNode).Errorf("a key must be a string")
		}
		if firstLine, seen := lines[key.Value]; seen && key.Tag != "!!merge" && !f.AllowDuplicateKeys {
			hint := ""
			if key.Value == "apiVersion" {
				hint = `: is a "---" missing between two objects?`
			}
			return f.getPosition(keyNode).Errorf("duplicate key %q, first set on line %d%s", key.Value, firstLine, hint)
		}
		lines[key.Value] = keyNode.Line
	}
	return nil
}

func resolveAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

var placeholderPattern = regexp.MustCompile(`^(tenant\.name|namespace)$`)

// parseUnquotedPlaceholder returns the text of an unquoted Capsule placeholder such as {{ tenant.name }}, which YAML
// parses as a mapping whose only key is a mapping.
func parseUnquotedPlaceholder(node *yaml.Node) (string, bool) {
	for range 2 {
		isFlowMapping := node.Kind == yaml.MappingNode && node.Style == yaml.FlowStyle
		hasOneNullEntry := len(node.Content) == 2 && node.Content[1].Tag == "!!null"
		if !isFlowMapping || !hasOneNullEntry {
			return "", false
		}
		node = node.Content[0]
	}
	return "{{ " + node.Value + " }}", placeholderPattern.MatchString(node.Value)
}

const capsuleGroup = "capsule.clastix.io"

// quoteFractions replaces 0.5 with "0.5" in value, the spec of a Capsule kind. Every fraction there is a quantity,
// which a CRD, unlike a built-in kind, accepts only as an integer or a string.
func (f *fileParser) quoteFractions(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			f.quoteFractions(item)
		}
	case map[string]any:
		for key, item := range value {
			if number, ok := item.(float64); ok {
				text := strconv.FormatFloat(number, 'f', -1, 64)
				value[key] = text
				f.unquotedValues = append(f.unquotedValues, text)
			} else if key != "rawItems" && key != "data" { // These fields have no schema.
				f.quoteFractions(item)
			}
		}
	}
}

func (f *fileParser) convertScalar(node *yaml.Node) (any, error) {
	switch node.Tag {
	case "!!null":
		return nil, nil
	case "!!bool", "!!int", "!!float", "!!binary":
		var value any
		if err := node.Decode(&value); err != nil {
			return nil, f.getPosition(node).Errorf("the value is not a valid %s", node.Tag)
		}
		switch value := value.(type) {
		case string:
			if !utf8.ValidString(value) {
				return nil, f.getPosition(node).Errorf("this !!binary value is not UTF-8, so JSON cannot represent it: " +
					"remove the tag, and put the base64 in a Secret's data or a ConfigMap's binaryData")
			}
		case int:
			return int64(value), nil
		case uint64:
			return float64(value), nil
		case float64:
			if math.IsInf(value, 0) || math.IsNaN(value) {
				return nil, f.getPosition(node).Errorf("%s is not a number that Kubernetes can store: put it in quotes", node.Value)
			}
			if value == math.Trunc(value) && math.Abs(value) < math.MaxInt64 {
				return int64(value), nil
			}
		}
		return value, nil
	}
	if node.Style == 0 && !f.YAML12 {
		switch node.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return true, nil
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return false, nil
		}
	}
	return node.Value, nil
}
