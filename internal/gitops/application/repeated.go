package application

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

// combineSources concatenates the contents of an Application's sources. A later source may override an object of an earlier one,
// so only a repetition within one source gets a warning.
func combineSources(sources []manifest.Contents, defaultNamespace string) manifest.Contents {
	for i := range sources {
		sources[i].Objects = RemoveRepeatedObjects(sources[i].Objects, defaultNamespace)
	}
	combined := manifest.Concat(sources...)
	keepLater := func(_, later manifest.Object) manifest.Object { return later }
	combined.Objects = mergeRepeatedObjects(combined.Objects, defaultNamespace, keepLater)
	return combined
}

// RemoveRepeatedObjects keeps the last manifest of each object, as Argo CD does, and adds a warning to it.
func RemoveRepeatedObjects(objects []manifest.Object, defaultNamespace string) []manifest.Object {
	return mergeRepeatedObjects(objects, defaultNamespace, func(earlier, later manifest.Object) manifest.Object {
		warning := fmt.Sprintf("it is also declared at %s, which Argo CD ignores: remove one of the two", earlier.Position)
		later.Warnings = append(slices.Clip(later.Warnings), warning)
		return later
	})
}

// mergeRepeatedObjects returns objects with the result of merge in place of two with the same key. Objects that have only a
// generateName are distinct.
func mergeRepeatedObjects(
	objects []manifest.Object, defaultNamespace string, merge func(earlier, later manifest.Object) manifest.Object,
) []manifest.Object {
	var unique []manifest.Object
	indexByKey := make(map[objectkey.Key]int, len(objects))
	for _, object := range objects {
		key := objectkey.FromObject(object.Unstructured)
		key.Namespace = cmp.Or(key.Namespace, defaultNamespace)
		switch index, isRepeated := indexByKey[key]; {
		case object.GetName() == "":
			unique = append(unique, object)
		case isRepeated:
			unique[index] = merge(unique[index], object)
		default:
			indexByKey[key] = len(unique)
			unique = append(unique, object)
		}
	}
	return unique
}
