package manifest

import (
	"bytes"
	"errors"

	"go.yaml.in/yaml/v3"
)

// ValidateYAML returns an error if data has a syntax error or a duplicate key, or exceeds MaxDepth or MaxAliasSize.
// data need not be a manifest.
func ValidateYAML(name string, data []byte) error {
	if err := CheckIntegrity(name, data); err != nil {
		return err
	}
	f := fileParser{Parser: new(Parser), name: name}
	return f.readYAML(data, func(document *yaml.Node) error {
		_, err := f.convertNode(document, 0, false)
		return err
	})
}

// CheckLimits returns an error if data is YAML with aliases that expand beyond MaxAliasSize or MaxDepth. It guards
// other parsers that may read data as YAML, and returns nil for data that is not YAML.
func CheckLimits(data []byte) error {
	mayHaveAliases := bytes.Contains(data, []byte("&")) && bytes.Contains(data, []byte("*"))
	if !mayHaveAliases || isJSON(data) {
		return nil
	}

	remainingSize := MaxAliasSize
	var isWithinLimits func(node *yaml.Node, depth int) bool
	isWithinLimits = func(node *yaml.Node, depth int) bool {
		remainingSize -= nodeSize + len(node.Value)
		if remainingSize < 0 || depth > MaxDepth {
			return false
		}
		for _, child := range resolveAlias(node).Content {
			if !isWithinLimits(child, depth+1) {
				return false
			}
		}
		return true
	}

	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		isYAML := decoder.Decode(&document) == nil
		if !isYAML {
			return nil
		}
		if !isWithinLimits(&document, 0) {
			return errors.New("its aliases expand past the limits of size or nesting")
		}
	}
}
