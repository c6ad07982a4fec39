package lua

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ConfigKey is the argocd-cm key for customizations, and the prefix of the split keys.
const ConfigKey = "resource.customizations"

// ReadConfig reads the scripts in a YAML file that configures Argo CD: the argocd-cm ConfigMap, values of the Helm chart,
// or an ArgoCD object of the Argo CD operator. The keys may be at any depth of any document, so an umbrella chart's values
// or a rendered installation is accepted. They may also be in a JSON patch, or in a string that contains Helm values or a
// patch.
func ReadConfig(file string, data []byte) (*Library, error) {
	c := &configParser{file: file, library: newLibrary(), openLibs: map[Kind]bool{}, seen: map[string]int{}}
	if err := c.parse(data); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	for kind, customization := range c.library.kinds {
		if customization.Health != nil {
			customization.Health.OpenLibs = c.openLibs[kind]
		}
	}
	return c.library.indexGlobs(), nil
}

type configParser struct {
	file     string
	library  *Library
	openLibs map[Kind]bool
	seen     map[string]int // the line of each key
	settings []setting
}

// A setting is a customization key. A setting of higher rank overrides one of lower rank.
type setting struct {
	rank  int
	key   string
	line  int
	apply func() error
	// repeatable is true for an entry that a JSON patch adds to a list.
	repeatable bool
}

func (c *configParser) parse(data []byte) error {
	if err := c.findInDocuments(data, 0); err != nil {
		return err
	}
	slices.SortStableFunc(c.settings, func(a, b setting) int { return a.rank - b.rank })
	for _, entry := range c.settings {
		if line, isDuplicate := c.seen[entry.key]; isDuplicate && !entry.repeatable {
			return fmt.Errorf("line %d: %s is already set on line %d", entry.line, entry.key, line)
		}
		c.seen[entry.key] = entry.line
		if err := entry.apply(); err != nil {
			return fmt.Errorf("line %d: %s: %w", entry.line, entry.key, err)
		}
	}
	return nil
}

// findInDocuments collects the settings in data, which starts at line offset base of the file.
func (c *configParser) findInDocuments(data []byte, base int) error {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := c.findSettings(yamlNode{Node: &document, base: base}); err != nil {
			return err
		}
	}
}

func (c *configParser) findSettings(node yamlNode) error {
	operation, isOperation := decodePatchOperation(node.Node)
	if isOperation {
		return c.findInPatchOperation(operation, node)
	}
	for i, child := range node.Content {
		var err error
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			err = c.findSettings(node.wrapSibling(child))
		} else {
			err = c.findInField(child.Value, node.base+child.Line, node.wrapSibling(node.Content[i+1]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *configParser) findInField(key string, line int, value yamlNode) error {
	addSetting := func(rank int, apply func() error) {
		c.settings = append(c.settings, setting{rank: rank, key: key, line: line, apply: apply})
	}
	switch {
	case value.Tag == "!!null":
	case key == ConfigKey:
		addSetting(0, func() error { return c.readSingleKey(value) })
	case isOperatorListKey(key):
		addSetting(operatorListRank, func() error { return c.readOperatorList(value) })
	case strings.HasPrefix(key, ConfigKey+"."):
		addSetting(2, func() error { return c.readSplitKey(key, value) })
	case slices.Contains(embeddedYAMLKeys, key) && settingKeyPattern.MatchString(value.resolveAlias().Value):
		if err := c.findInDocuments([]byte(value.resolveAlias().Value), value.getLineOffset()); err != nil {
			return fmt.Errorf("line %d: %s: %w", line, key, err)
		}
	}
	return nil
}

// readSplitKey reads resource.customizations.<type>.<group>_<Kind>.
func (c *configParser) readSplitKey(key string, value yamlNode) error {
	settingType, name, found := strings.Cut(strings.TrimPrefix(key, ConfigKey+"."), ".")
	if !found {
		return nil
	}
	if strings.Count(name, "_") > 1 {
		return errors.New("the key must end in <group>_<Kind> or <Kind>")
	}
	kind := parseKind(name, "_")
	if name == "all" {
		kind = Kind{Group: "*", Name: "*"}
	}
	switch settingType {
	case "health":
		return c.addHealthCheck(kind, value)
	case "actions":
		return c.addActions(kind, value)
	case "useOpenLibs":
		openLibs, err := strconv.ParseBool(value.resolveAlias().Value)
		c.openLibs[kind] = openLibs
		return err
	case "ignoreDifferences", "ignoreResourceUpdates", "knownTypeFields":
		return value.decode(new(any))
	}
	return fmt.Errorf("%q is not a type of customization, so Argo CD would load no customizations", settingType)
}

// readSingleKey reads the legacy resource.customizations key, the only form that supports glob patterns.
func (c *configParser) readSingleKey(value yamlNode) error {
	var entries map[string]struct {
		Health   yaml.Node `yaml:"health.lua"`
		OpenLibs bool      `yaml:"health.lua.useOpenLibs"`
		Actions  yaml.Node `yaml:"actions"`
	}
	err := value.decode(&entries)
	for name, entry := range entries {
		kind := parseKind(name, "/")
		c.openLibs[kind] = entry.OpenLibs
		healthErr := c.addHealthCheck(kind, value.wrapEmbedded(&entry.Health))
		actionsErr := c.addActions(kind, value.wrapEmbedded(&entry.Actions))
		err = errors.Join(err, healthErr, actionsErr)
	}
	return err
}

func (c *configParser) readOperatorList(value yamlNode) error {
	var entries []struct {
		Group, Kind   string
		Check, Action yaml.Node
	}
	err := value.Decode(&entries)
	for _, entry := range entries {
		kind := Kind{Group: entry.Group, Name: entry.Kind}
		healthErr := c.addHealthCheck(kind, value.wrapSibling(&entry.Check))
		actionsErr := c.addActions(kind, value.wrapSibling(&entry.Action))
		err = errors.Join(err, healthErr, actionsErr)
	}
	return err
}

func (c *configParser) addHealthCheck(kind Kind, value yamlNode) error {
	if value.IsZero() {
		return nil
	}
	if value.resolveAlias().Kind != yaml.ScalarNode {
		return errors.New("the script must be a string")
	}
	if script := c.newScript(kind, HealthFile, value); script.Source != "" {
		c.library.ensureCustomization(kind).Health = script
	}
	return nil
}

func (c *configParser) addActions(kind Kind, value yamlNode) error {
	if value.IsZero() {
		return nil
	}
	var actions struct {
		Discovery   yaml.Node `yaml:"discovery.lua"`
		Merge       bool      `yaml:"mergeBuiltinActions"`
		Definitions []struct {
			Name   string
			Source yaml.Node `yaml:"action.lua"`
		}
	}
	if err := value.decode(&actions); err != nil {
		return err
	}
	customization := c.library.ensureCustomization(kind)
	customization.MergeActions = actions.Merge
	customization.Discovery = nil
	clear(customization.Actions)
	if !actions.Discovery.IsZero() {
		customization.Discovery = c.newScript(kind, DiscoveryFile, value.wrapEmbedded(&actions.Discovery))
	}
	for _, definition := range slices.Backward(actions.Definitions) { // For a duplicate name, the first takes precedence.
		customization.Actions[definition.Name] = c.newScript(kind, GetActionPath(definition.Name), value.wrapEmbedded(&definition.Source))
	}
	return nil
}

func (c *configParser) newScript(kind Kind, file string, value yamlNode) *Script {
	return &Script{Name: path.Join(kind.String(), file), Source: value.resolveAlias().Value, File: c.file, Offset: value.getLineOffset()}
}

// yamlNode is a node of a YAML document that may be embedded as a string in another document.
type yamlNode struct {
	*yaml.Node
	base int // lines of the file before that document
}

func (n yamlNode) resolveAlias() *yaml.Node {
	if n.Alias != nil {
		return n.Alias
	}
	return n.Node
}

// getLineOffset returns the number of lines of the file before the string. Line numbers inside the string match the file
// only for a literal block scalar.
func (n yamlNode) getLineOffset() int {
	node := n.resolveAlias()
	if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		return n.base + node.Line
	}
	return n.base + max(node.Line-1, 0)
}

// decode parses the string as YAML.
func (n yamlNode) decode(target any) error {
	if n.resolveAlias().Kind != yaml.ScalarNode {
		return errors.New("the value must be a string that holds YAML: put | after the key")
	}
	return yaml.Unmarshal([]byte(n.resolveAlias().Value), target)
}

// wrapEmbedded wraps a node of the embedded document that decode parsed.
func (n yamlNode) wrapEmbedded(node *yaml.Node) yamlNode {
	return yamlNode{Node: node, base: n.getLineOffset()}
}

// wrapSibling wraps another node of the same document.
func (n yamlNode) wrapSibling(node *yaml.Node) yamlNode { return yamlNode{Node: node, base: n.base} }
