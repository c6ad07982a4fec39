package manifest

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Parse returns the objects in data, in order. name is used only for positions.
func Parse(name string, data []byte) ([]Object, error) {
	return new(Parser).Parse(name, data)
}

// Parser parses files that count together toward MaxTotalSize and MaxAliasSize. It is safe for concurrent use.
type Parser struct {
	// YAML12 parses an unquoted yes, no, on or off as a string, like kustomize. Otherwise it is a boolean, as in kubectl.
	YAML12 bool
	// Kustomize applies kustomize's rules for a file that a kustomization lists: a document that is neither empty nor
	// a manifest is an error, and every scalar in metadata.annotations is a string.
	Kustomize bool
	// AllowDuplicateKeys uses the last value of a duplicate key, as Argo CD does for the output of a chart.
	AllowDuplicateKeys bool

	totalSize, aliasedSize atomic.Int64
}

// Parse returns the objects in data, in order. name is used only for positions.
func (p *Parser) Parse(name string, data []byte) ([]Object, error) {
	contents, err := p.ParseFile(name, data)
	return contents.Objects, err
}

// ParseFile is Parse, and also reports the file as skipped if it yields no object.
func (p *Parser) ParseFile(name string, data []byte) (Contents, error) {
	data, err := p.decodeText(name, data)
	if err != nil {
		return Contents{}, err
	}
	f := fileParser{Parser: p, name: name}
	switch {
	case isLargeDataFile(data):
		f.firstNonManifest = &yaml.Node{Line: 1}
	case isJSON(data):
		err = f.readJSON(data)
	default:
		err = f.readYAML(data, f.addDocument)
	}
	switch {
	case err != nil:
		return Contents{}, err
	case len(f.objects) > 0 && f.firstNonManifest != nil:
		// In a file with manifests, any other document is most likely part of a manifest that a stray separator split.
		return Contents{}, f.getPosition(f.firstNonManifest).Errorf(
			`this document has no apiVersion and kind: add them, or remove the "---" above it`)
	case len(f.objects) > 0:
		return Contents{Objects: f.objects}, nil
	case f.firstNonManifest == nil:
		return newSkippedContents(name, SkipEmpty), nil
	case p.Kustomize:
		return Contents{}, f.getPosition(f.firstNonManifest).Errorf("a kustomization lists this file, but it has no apiVersion and kind")
	}
	return newSkippedContents(name, SkipNotManifest), nil
}

// decodeText checks data against the size limits, and returns it as UTF-8 without byte order marks.
func (p *Parser) decodeText(name string, data []byte) ([]byte, error) {
	filePosition := Position{File: name}
	if len(data) > MaxFileSize {
		return nil, filePosition.Errorf("the file is larger than the limit of %d MiB", MaxFileSize>>20)
	}
	if p.totalSize.Add(int64(len(data))) > MaxTotalSize {
		return nil, filePosition.Errorf("the files together are larger than the limit of %d MiB", MaxTotalSize>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil {
		return nil, filePosition.Errorf("%v", err)
	}
	if err := CheckIntegrity(name, data); err != nil {
		return nil, err
	}
	return removeDocumentBOMs(name, data)
}

// fileParser collects the objects of one file.
type fileParser struct {
	*Parser
	name             string
	objects          []Object
	firstNonManifest *yaml.Node // the first document that is not a manifest
	unquotedValues   []string   // the values of the current object that need quotes
}

func (f *fileParser) getPosition(node *yaml.Node) Position {
	return Position{File: f.name, Line: node.Line}
}

func (f *fileParser) readYAML(data []byte, handle func(document *yaml.Node) error) error {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return f.newSyntaxError(data, err)
		}
		if err := handle(document.Content[0]); err != nil {
			return err
		}
	}
}

// addDocument appends the objects in the document node to f.objects.
func (f *fileParser) addDocument(node *yaml.Node) error {
	switch {
	case node.Tag == "!!null", f.Kustomize && node.Kind == yaml.MappingNode && len(node.Content) == 0:
		return nil
	case node.Kind == yaml.SequenceNode && slices.ContainsFunc(node.Content, isManifestNode):
		return f.addItems(node, schema.GroupVersionKind{})
	case isManifestNode(node):
		return f.addObject(node, schema.GroupVersionKind{})
	case f.firstNonManifest == nil:
		f.firstNonManifest = node
	}
	return nil
}

// isManifestNode distinguishes a manifest, even with a missing or misspelled field, from other YAML that has only an
// apiVersion or a kind.
func isManifestNode(node *yaml.Node) bool {
	return hasManifestKeys(func(key string) bool { return findField(node, key) != nil })
}

// hasManifestKeys reports whether hasKey holds for two or more top-level keys of a manifest.
func hasManifestKeys(hasKey func(key string) bool) bool {
	keyCount := 0
	for _, key := range []string{"apiVersion", "kind", "metadata", "spec", "<<"} {
		if hasKey(key) {
			keyCount++
		}
	}
	return keyCount >= 2
}

// findField returns the value of key in the mapping node, or nil. It does not resolve aliases or merge keys.
func findField(node *yaml.Node, key string) *yaml.Node {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	for i := 0; i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return node.Content[i+1]
		}
	}
	return nil
}

func (f *fileParser) addItems(items *yaml.Node, defaultType schema.GroupVersionKind) error {
	for _, item := range items.Content {
		if err := f.addObject(item, defaultType); err != nil {
			return err
		}
	}
	return nil
}

// parseList returns the items of node and their implied type, if node is a List or a typed list such as PodList.
// The API server omits apiVersion and kind from the items of a typed list.
func parseList(node *yaml.Node) (items *yaml.Node, itemType schema.GroupVersionKind, ok bool) {
	kind := findField(node, "kind")
	apiVersion := findField(node, "apiVersion")
	items = findField(node, "items")
	if kind == nil || apiVersion == nil || items == nil {
		return nil, schema.GroupVersionKind{}, false
	}
	itemKind, isListKind := strings.CutSuffix(kind.Value, "List")
	isSequence := items.Kind == yaml.SequenceNode || items.Tag == "!!null"
	if !isListKind || !isSequence {
		return nil, schema.GroupVersionKind{}, false
	}
	return items, schema.FromAPIVersionAndKind(apiVersion.Value, itemKind), true
}

// addObject appends the object node, or the items of the list node, to f.objects. An object without a kind gets defaultType.
func (f *fileParser) addObject(node *yaml.Node, defaultType schema.GroupVersionKind) error {
	if items, itemType, ok := parseList(node); ok {
		if err := f.validateKeys(node); err != nil {
			return err
		}
		return f.addItems(items, itemType)
	}

	f.unquotedValues = nil
	value, err := f.convertNode(node, 0, false)
	if err != nil {
		return err
	}
	content, _ := value.(map[string]any)
	object := Object{Unstructured: &unstructured.Unstructured{Object: content}, Position: f.getPosition(node)}
	if content != nil && object.GetKind() == "" && defaultType.Kind != "" {
		object.SetGroupVersionKind(defaultType)
	}
	if strings.HasPrefix(object.GetAPIVersion(), "kustomize.config.k8s.io/") {
		return nil
	}
	if f.Kustomize {
		stringifyAnnotations(content, node)
	}
	if err := f.validateIdentity(object, node); err != nil {
		return err
	}

	if object.GroupVersionKind().Group == capsuleGroup {
		f.quoteFractions(content["spec"])
	}
	for _, text := range slices.Compact(slices.Sorted(slices.Values(f.unquotedValues))) {
		object.Warnings = append(object.Warnings, "put "+text+" in quotes: kubectl and Argo CD cannot apply it as it is written")
	}
	f.objects = append(f.objects, object)
	return nil
}
