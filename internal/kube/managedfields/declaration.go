package managedfields

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"math"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// maxEncodedSize keeps an encoded Declaration well below the 256 KiB that all annotations of an object share.
const maxEncodedSize = 32 << 10

// A Declaration records which fields a manifest sets, without their values.
//
// It has the shape of the manifest, with 0 for each scalar. Any scalar of a list item may be
// that item's merge key, which only the schema knows, so those are kept as short hashes.
type Declaration struct{ fields map[string]any }

// newDeclaration returns the Declaration of manifest. A null field counts as absent.
func newDeclaration(manifest map[string]any) Declaration {
	return Declaration{buildShape(manifest, false, math.MaxInt).(map[string]any)}
}

// ParseDeclaration decodes the result of EncodeDeclaration. Invalid text declares no field.
func ParseDeclaration(text string) Declaration {
	var fields map[string]any
	if err := json.Unmarshal([]byte(text), &fields); err != nil {
		return Declaration{}
	}
	return Declaration{fields}
}

// EncodeDeclaration returns the Declaration of manifest as JSON. It omits the deepest levels if they exceed maxEncodedSize.
func EncodeDeclaration(manifest map[string]any) string {
	for depth := 16; ; depth /= 2 {
		encoded, _ := json.Marshal(buildShape(manifest, false, depth)) // Maps, slices and scalars always encode.
		if len(encoded) <= maxEncodedSize {
			return string(encoded)
		}
	}
}

func buildShape(node any, isListItem bool, depth int) any {
	if depth == 0 {
		return 0
	}
	switch node := node.(type) {
	case map[string]any:
		shape := make(map[string]any, len(node))
		for name, field := range node {
			switch {
			case field == nil:
			case isListItem && isScalar(field):
				shape[name] = hashScalar(field)
			default:
				shape[name] = buildShape(field, false, depth-1)
			}
		}
		return shape
	case []any:
		shape := make([]any, len(node))
		for i, item := range node {
			shape[i] = buildShape(item, true, depth-1)
		}
		return shape
	}
	if isListItem {
		return hashScalar(node)
	}
	return 0
}

func isScalar(node any) bool {
	switch node.(type) {
	case map[string]any, []any:
		return false
	}
	return true
}

func hashScalar(scalar any) string {
	encoded, _ := json.Marshal(scalar) // As JSON, an integer and the equal float are the same.
	sum := sha256.Sum256(encoded)
	return base64.RawURLEncoding.EncodeToString(sum[:])[:6]
}

// Has reports whether the manifest sets path.
func (d Declaration) Has(path fieldpath.Path) bool {
	return d.countDeclaredElements(path) == len(path)
}

// countDeclaredElements returns the length of the longest prefix of path that the manifest sets.
func (d Declaration) countDeclaredElements(path fieldpath.Path) int {
	var node any = d.fields
	for i, element := range path {
		node = findChild(node, element)
		if node == nil {
			return i
		}
	}
	return len(path)
}

func findChild(node any, element fieldpath.PathElement) any {
	if element.FieldName != nil {
		fields, _ := node.(map[string]any)
		return fields[*element.FieldName]
	}
	items, _ := node.([]any)
	if element.Key != nil {
		return findItemByKey(items, *element.Key)
	}
	if element.Value != nil && slices.Contains(items, any(hashScalar((*element.Value).Unstructured()))) {
		return 0
	}
	return nil
}

// findItemByKey prefers an item that sets the whole key to one that leaves a part of it to a default.
func findItemByKey(items []any, key value.FieldList) any {
	hashes := make([]string, len(key))
	for i, field := range key {
		hashes[i] = hashScalar(field.Value.Unstructured())
	}
	var partialMatch any
	for _, item := range items {
		fields, _ := item.(map[string]any)
		equalCount, defaultedCount := 0, 0
		for i, field := range key {
			switch {
			case fields[field.Name] == hashes[i]:
				equalCount++
			case fields[field.Name] == nil && (field.Name != "protocol" || field.Value.Unstructured() == "TCP"):
				defaultedCount++
			}
		}
		if equalCount == len(key) {
			return item
		}
		if equalCount > 0 && equalCount+defaultedCount == len(key) && partialMatch == nil {
			partialMatch = item
		}
	}
	return partialMatch
}
