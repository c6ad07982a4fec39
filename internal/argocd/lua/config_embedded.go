package lua

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const operatorListRank = 1

var (
	// embeddedYAMLKeys are the keys whose string values contain YAML: Helm values in an Application, a HelmChart or a
	// ConfigMap, and a patch in a kustomization.
	embeddedYAMLKeys  = []string{"values", "valuesContent", "values.yaml", "patch"}
	settingKeyPattern = regexp.MustCompile(regexp.QuoteMeta(ConfigKey) + "|resourceHealthChecks|resourceActions")
	pointerUnescaper  = strings.NewReplacer("~1", "/", "~0", "~")
)

func isOperatorListKey(key string) bool {
	return key == "resourceHealthChecks" || key == "resourceActions"
}

// A patchOperation is an entry of a JSON patch (RFC 6902).
type patchOperation struct {
	Op, Path string
	Value    yaml.Node
}

// decodePatchOperation reports whether node is a JSON patch operation whose path names a setting.
func decodePatchOperation(node *yaml.Node) (patchOperation, bool) {
	var operation patchOperation
	isPathKey := func(child *yaml.Node) bool { return child.Value == "path" }
	if node.Kind != yaml.MappingNode || !slices.ContainsFunc(node.Content, isPathKey) {
		return operation, false
	}
	err := node.Decode(&operation)
	return operation, err == nil && operation.Op != "" && settingKeyPattern.MatchString(operation.Path)
}

// findInPatchOperation returns an error if the result of operation depends on the object that it patches.
func (c *configParser) findInPatchOperation(operation patchOperation, node yamlNode) error {
	segments := strings.Split(operation.Path, "/")
	keyIndex := slices.IndexFunc(segments, settingKeyPattern.MatchString)
	key := pointerUnescaper.Replace(segments[keyIndex])
	depth := len(segments) - 1 - keyIndex
	line := node.base + node.Line
	setsValue := operation.Op == "add" || operation.Op == "replace"
	switch {
	case operation.Op == "test":
		return nil
	case setsValue && depth == 0:
		return c.findInField(key, line, node.wrapSibling(&operation.Value))
	case setsValue && depth == 1 && isOperatorListKey(key):
		list := node.wrapSibling(&yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{&operation.Value}})
		apply := func() error { return c.readOperatorList(list) }
		c.settings = append(c.settings, setting{rank: operatorListRank, key: key, line: line, apply: apply, repeatable: true})
		return nil
	}
	return fmt.Errorf("line %d: the result of %s %s depends on the patched object: pass the output of `kustomize build` instead",
		line, operation.Op, operation.Path)
}
