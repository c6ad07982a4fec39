package managedfields

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// CopyFields copies the fields in own from source into target, which may be nil, and returns target.
// foreign has the fields of all other managers.
func CopyFields(target, source map[string]any, own, foreign *fieldpath.Set) map[string]any {
	if target == nil {
		target = map[string]any{}
	}
	for name, sourceValue := range source {
		element := fieldpath.PathElement{FieldName: &name}
		ownChildren := own.WithPrefix(element)
		foreignChildren := foreign.WithPrefix(element)
		if ownChildren.Empty() {
			// An atomic value is copied whole. A value in which others own fields was applied empty.
			if own.Members.Has(element) && foreignChildren.Empty() {
				target[name] = sourceValue
			}
			continue
		}
		switch sourceValue := sourceValue.(type) {
		case map[string]any:
			targetMap, _ := target[name].(map[string]any)
			target[name] = CopyFields(targetMap, sourceValue, ownChildren, foreignChildren)
		case []any:
			targetList, _ := target[name].([]any)
			target[name] = copyItems(targetList, sourceValue, ownChildren, foreignChildren)
		}
	}
	return target
}

// copyItems is CopyFields for a list whose items are owned individually, by key or by value.
func copyItems(target, source []any, own, foreign *fieldpath.Set) []any {
	elements := listElements(own)
	for _, sourceItem := range source {
		elementIndex := slices.IndexFunc(elements, func(element fieldpath.PathElement) bool { return matchesElement(sourceItem, element) })
		if elementIndex < 0 {
			continue
		}
		element := elements[elementIndex]
		targetIndex := slices.IndexFunc(target, func(item any) bool { return matchesManifestItem(item, element) })
		if targetIndex < 0 {
			targetIndex = len(target)
			target = append(target, nil)
		}
		sourceMap, isMap := sourceItem.(map[string]any)
		if !isMap || element.Key == nil {
			target[targetIndex] = sourceItem
			continue
		}
		targetMap, _ := target[targetIndex].(map[string]any)
		targetMap = CopyFields(targetMap, sourceMap, own.WithPrefix(element), foreign.WithPrefix(element))
		for _, field := range *element.Key {
			targetMap[field.Name] = field.Value.Unstructured()
		}
		target[targetIndex] = targetMap
	}
	return target
}

// matchesManifestItem is matchesElement for an item that may omit a key field which has a default, such as a port's protocol.
func matchesManifestItem(item any, element fieldpath.PathElement) bool {
	fields, isMap := item.(map[string]any)
	if !isMap || element.Key == nil {
		return matchesElement(item, element)
	}
	setKeys := slices.DeleteFunc(slices.Clone(*element.Key), func(field value.Field) bool { return fields[field.Name] == nil })
	return matchesElement(item, fieldpath.PathElement{Key: &setKeys})
}

// listElements returns the distinct first elements of the paths in set.
func listElements(set *fieldpath.Set) []fieldpath.PathElement {
	elements := slices.Collect(set.Members.All())
	for element := range set.Children.All() {
		if !set.Members.Has(element) {
			elements = append(elements, element)
		}
	}
	return elements
}
