package managedfields

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
)

// Fields are the fields that one manager owns, as decoded FieldsV1 JSON.
//
// They are not a fieldpath.Set, because replication decodes them for every copy in every reconcile,
// and for a small object Set.FromJSON is slower and allocates twice the memory.
type Fields map[string]any

// GetAppliedFields returns the fields that manager has applied and still owns.
func GetAppliedFields(manager string, entries []metav1.ManagedFieldsEntry) Fields {
	for _, entry := range entries {
		if entry.Manager != manager || !IsApplyEntry(entry) {
			continue
		}
		var fields Fields
		if err := json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields); err == nil {
			return fields
		}
	}
	return nil
}

// CoversManifest reports whether f has every field of manifest. If not, only the API server can tell whether an apply would change live.
//
// In managed fields, an atomic value looks the same as a map or list that has lost all its children.
// They are distinguished by comparing manifest with live. If live is nil, the value is assumed to be atomic.
func (f Fields) CoversManifest(manifest, live map[string]any) bool {
	if len(f) == 0 {
		return false
	}
	// No manager owns the fields that identify the object, and an apply ignores status.
	declared := maps.Clone(manifest)
	for _, name := range []string{"apiVersion", "kind", "status", "metadata"} {
		delete(declared, name)
	}
	metadata, _ := manifest["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	delete(metadata, "name")
	delete(metadata, "namespace")
	if len(metadata) > 0 {
		declared["metadata"] = metadata
	}
	return coverageChecker{withoutLiveObject: live == nil}.covers(map[string]any(f), declared, live)
}

// A coverageChecker walks a manifest, the live object and the owned fields in parallel.
type coverageChecker struct {
	withoutLiveObject bool
}

// covers reports whether owned, a node of Fields, has all that is declared.
func (c coverageChecker) covers(owned, declared, live any) bool {
	children, isOwned := owned.(map[string]any)
	fields, isMap := declared.(map[string]any)
	items, isList := declared.([]any)
	switch {
	case !isOwned:
		// No manager owns a null, or an empty list whose items would be owned individually.
		return declared == nil || isList && len(items) == 0 && c.contains(live, declared)
	case !isMap && !isList:
		return true
	case len(children) == 0:
		return c.contains(live, declared)
	case isList:
		liveItems, _ := live.([]any)
		return c.coversItems(children, items, liveItems)
	}
	liveFields, _ := live.(map[string]any)
	for name, field := range fields {
		if !c.covers(children["f:"+name], field, liveFields[name]) {
			return false
		}
	}
	return true
}

// coversItems checks a list whose items are owned individually, by key ("k:") or by value ("v:").
func (c coverageChecker) coversItems(owned map[string]any, declared, live []any) bool {
	itemCount := 0
	for element, node := range owned {
		prefix, encodedKey, isItem := strings.Cut(element, ":")
		if !isItem {
			continue
		}
		itemCount++
		if prefix != "k" {
			continue
		}
		var key map[string]any
		if err := json.Unmarshal([]byte(encodedKey), &key); err != nil {
			return false
		}
		item := findItemWithKey(declared, key)
		if item == nil || !c.covers(node, item, findItemWithKey(live, key)) {
			return false
		}
	}
	return itemCount == len(declared)
}

// findItemWithKey returns the item that has key, or else the first that omits the differing fields of key. Those have defaults,
// as a port's protocol does. It returns nil if there is neither.
func findItemWithKey(items []any, key map[string]any) any {
	var partialMatch any
	for _, item := range items {
		fields, _ := item.(map[string]any)
		var equalCount, unsetCount int
		for name, expected := range key {
			if fields[name] == nil {
				unsetCount++
			} else if reflect.DeepEqual(fields[name], expected) {
				equalCount++
			}
		}
		if equalCount == len(key) {
			return item
		}
		if equalCount+unsetCount == len(key) && partialMatch == nil {
			partialMatch = item
		}
	}
	return partialMatch
}

// contains reports whether live has all that is declared. It may have more fields, but not more list items.
func (c coverageChecker) contains(live, declared any) bool {
	if c.withoutLiveObject {
		return true
	}
	switch declared := declared.(type) {
	case nil:
		return true
	case map[string]any:
		liveFields, _ := live.(map[string]any)
		for name, field := range declared {
			if !c.contains(liveFields[name], field) {
				return false
			}
		}
		return true
	case []any:
		liveItems, _ := live.([]any)
		return slices.EqualFunc(liveItems, declared, c.contains)
	}
	return live == declared
}
