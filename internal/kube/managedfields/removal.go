package managedfields

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// A Change is a server-side apply that is about to be sent for an existing object.
type Change struct {
	Manager       string
	Desired, Live *unstructured.Unstructured
	// ManagedFields are those of Live.
	ManagedFields []metav1.ManagedFieldsEntry
	// Previous is the Declaration of the last apply. It is the zero value if none was recorded.
	Previous Declaration
	// Adopting is set for Manager's first apply, which succeeds the manifests of other deployment tools.
	Adopting bool
	// Retained paths keep their other managers.
	Retained []fieldpath.Path
}

// A Removal lists the fields that a Change must remove.
type Removal struct {
	Paths *fieldpath.Set
	// ManagedFields make the Change's manager the only owner of Paths, since an apply
	// removes no other field. They are nil if it already is.
	ManagedFields []metav1.ManagedFieldsEntry
}

type managedSet struct {
	metav1.ManagedFieldsEntry
	paths *fieldpath.Set
}

// PlanRemoval returns the fields that an earlier manifest set and change.Desired does not,
// and the fields that are invalid or stale beside change.Desired. It does not modify change.
func PlanRemoval(change Change) (Removal, error) {
	sets := make([]managedSet, len(change.ManagedFields))
	for i, entry := range change.ManagedFields {
		paths, err := ParseFieldSet(entry)
		if err != nil {
			return Removal{}, err
		}
		sets[i] = managedSet{entry, paths}
	}
	desired := newDeclaration(change.Desired.Object)
	paths := change.findDroppedPaths(desired, sets)
	paths = paths.Union(findDependentPaths(change.Desired, change.Live, paths))
	entries, err := change.transferPaths(paths, desired, sets)
	return Removal{Paths: paths, ManagedFields: entries}, err
}

// findDroppedPaths returns the roots of the subtrees that were declared and no longer are.
func (c Change) findDroppedPaths(desired Declaration, sets []managedSet) *fieldpath.Set {
	all := fieldpath.NewSet()
	applied := fieldpath.NewSet()
	inherited := fieldpath.NewSet()
	for _, set := range sets {
		paths := c.resolveStringData(set.paths)
		all = all.Union(paths)
		switch {
		case set.Manager == c.Manager && (IsApplyEntry(set.ManagedFieldsEntry) || c.Previous.fields == nil):
			// An update also owns defaults, so its entry only substitutes for a missing Declaration.
			applied = applied.Union(paths)
		case c.Adopting && isDeploymentTool(set.ManagedFieldsEntry):
			inherited = inherited.Union(paths)
		}
	}
	var lastApplied Declaration
	if c.Adopting {
		lastApplied = parseLastApplied(c.Live)
	}
	dropped := fieldpath.NewSet()
	for leaf := range all.Leaves().All() {
		root := findUndeclaredRoot(desired, leaf)
		if root == nil || getFieldName(root[0]) == "status" || slices.ContainsFunc(c.Retained, root.Equals) {
			continue
		}
		wasDeclared := applied.Has(leaf) || c.Previous.Has(root)
		wasInherited := (inherited.Has(leaf) || lastApplied.Has(root)) && !isTrackingMetadata(root)
		isControlled := slices.ContainsFunc(sets, func(set managedSet) bool {
			return set.paths.Has(root) && isController(set.ManagedFieldsEntry, root)
		})
		if (wasDeclared || wasInherited) && !isControlled {
			dropped.Insert(root.Copy())
		}
	}
	return dropped
}

// findUndeclaredRoot returns the prefix of leaf that is removed as a unit, or nil if desired sets leaf.
// A probe or a container is removed as a whole, because the part that another manager owns is invalid alone.
func findUndeclaredRoot(desired Declaration, leaf fieldpath.Path) fieldpath.Path {
	index := desired.countDeclaredElements(leaf)
	if index == len(leaf) {
		return nil
	}
	for index < len(leaf)-1 && hasIndependentChildren(leaf, index) {
		index++
	}
	return leaf[:index+1]
}

// hasIndependentChildren reports whether path[index] is a top-level field, metadata or a list, to which others add entries of their own.
func hasIndependentChildren(path fieldpath.Path, index int) bool {
	isList := path[index+1].FieldName == nil
	return index == 0 || isList || slices.Contains([]string{"metadata", "labels", "annotations"}, getFieldName(path[index]))
}

func isSecret(object *unstructured.Unstructured) bool {
	return object.GetAPIVersion() == "v1" && object.GetKind() == "Secret"
}

// resolveStringData maps a Secret's stringData keys to data, where the API server stores them without an owner.
func (c Change) resolveStringData(paths *fieldpath.Set) *fieldpath.Set {
	if !isSecret(c.Desired) {
		return paths
	}
	resolved := fieldpath.NewSet()
	for path := range paths.All() {
		path = path.Copy()
		if getFieldName(path[0]) == "stringData" {
			path[0] = fieldpath.FieldNameElement("data")
		}
		resolved.Insert(path)
	}
	return resolved
}

// parseLastApplied returns the Declaration of the last client-side apply of live.
func parseLastApplied(live *unstructured.Unstructured) Declaration {
	var manifest map[string]any
	if err := json.Unmarshal([]byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &manifest); err != nil {
		return Declaration{}
	}
	stringData, _ := manifest["stringData"].(map[string]any)
	if isSecret(live) && stringData != nil {
		data, _ := manifest["data"].(map[string]any)
		maps.Copy(stringData, data)
		manifest["data"] = stringData
	}
	return newDeclaration(manifest)
}

// transferPaths returns managed fields in which only c.Manager's apply owns paths, or nil if that is so already.
func (c Change) transferPaths(paths *fieldpath.Set, desired Declaration, sets []managedSet) ([]metav1.ManagedFieldsEntry, error) {
	// A manager that kept the emptied parent would keep a null in its place.
	parents := fieldpath.NewSet()
	for path := range paths.All() {
		for length := desired.countDeclaredElements(path) + 1; length < len(path); length++ {
			parents.Insert(path[:length].Copy())
		}
	}
	isOwn := func(set managedSet) bool { return set.Manager == c.Manager && IsApplyEntry(set.ManagedFieldsEntry) }
	if !slices.ContainsFunc(sets, isOwn) {
		sets = append(sets, managedSet{paths: fieldpath.NewSet(), ManagedFieldsEntry: metav1.ManagedFieldsEntry{
			Manager: c.Manager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: c.Desired.GetAPIVersion(), FieldsType: "FieldsV1",
		}})
	}
	var entries []metav1.ManagedFieldsEntry
	changed := false
	for _, set := range sets {
		updated := set.paths.RecursiveDifference(paths).Difference(parents)
		if isOwn(set) {
			updated = addUnownedRoots(set.paths, paths)
		}
		changed = changed || updated.Size() != set.paths.Size()
		if updated.Empty() {
			continue
		}
		if err := SetFieldSet(&set.ManagedFieldsEntry, updated); err != nil {
			return nil, err
		}
		entries = append(entries, set.ManagedFieldsEntry)
	}
	if !changed {
		return nil, nil
	}
	return entries, nil
}

// addUnownedRoots returns owned with each of roots in whose subtree it has no path.
func addUnownedRoots(owned, roots *fieldpath.Set) *fieldpath.Set {
	added := fieldpath.NewSet()
	for root := range roots.All() {
		if !hasPathOrDescendant(owned, root) {
			added.Insert(root.Copy())
		}
	}
	return owned.Union(added)
}

// RemovePaths returns object without paths. It does not modify object.
func RemovePaths(object map[string]any, paths *fieldpath.Set) map[string]any {
	var result any = object
	for path := range paths.All() {
		result = removePath(result, path)
	}
	return result.(map[string]any)
}

func removePath(node any, path fieldpath.Path) any {
	isLast := len(path) == 1
	switch node := node.(type) {
	case map[string]any:
		name := getFieldName(path[0])
		fields := maps.Clone(node)
		if isLast {
			delete(fields, name)
		} else if fields[name] != nil {
			fields[name] = removePath(fields[name], path[1:])
		}
		return fields
	case []any:
		items := []any{}
		for _, item := range node {
			if !matchesElement(item, path[0]) {
				items = append(items, item)
			} else if !isLast {
				items = append(items, removePath(item, path[1:]))
			}
		}
		return items
	}
	return node
}

func matchesElement(item any, element fieldpath.PathElement) bool {
	if element.Key == nil {
		return element.Value != nil && isEqualValue(item, *element.Value)
	}
	fields, _ := item.(map[string]any)
	return !slices.ContainsFunc(*element.Key, func(field value.Field) bool {
		return !isEqualValue(fields[field.Name], field.Value)
	})
}

// isEqualValue compares strings, which most keys are, without an allocation.
func isEqualValue(node any, expected value.Value) bool {
	if text, isString := node.(string); isString {
		return expected.IsString() && expected.AsString() == text
	}
	return value.Equals(value.NewValueInterface(node), expected)
}
