package migrate

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/internal/kube/crdschema"
)

// findChanges returns a message for each value of object that would be pruned or
// changed if shipped replaced installed. object is as the API server returns it.
//
// It decodes object with shipped and then with installed again, so a pruned value
// that equals the installed default comes back and is not reported. Status is
// ignored, as the operator computes it. Messages omit stored values, which can be secret.
func findChanges(object map[string]any, installed, shipped *crdschema.Schema) []string {
	before := copyWithoutStatus(object)
	installed.PruneAndDefault(before)
	after := runtime.DeepCopyJSON(before)
	shipped.PruneAndDefault(after)
	installed.PruneAndDefault(after)
	return diffValues(nil, before, after)
}

func diffValues(path *field.Path, before, after any) []string {
	beforeMap, beforeIsMap := before.(map[string]any)
	afterMap, afterIsMap := after.(map[string]any)
	beforeList, beforeIsList := before.([]any)
	afterList, afterIsList := after.([]any)
	var messages []string
	switch {
	case afterIsMap && (beforeIsMap || before == nil):
		keys := sets.KeySet(beforeMap).Union(sets.KeySet(afterMap))
		for _, key := range sets.List(keys) {
			messages = append(messages, diffValues(path.Child(key), beforeMap[key], afterMap[key])...)
		}
	case beforeIsList && afterIsList && len(beforeList) == len(afterList):
		for index := range beforeList {
			messages = append(messages, diffValues(path.Index(index), beforeList[index], afterList[index])...)
		}
	case reflect.DeepEqual(before, after):
	case before != nil:
		messages = append(messages, fmt.Sprintf("%s would be pruned", path))
	case !isZeroValue(after): // An operator decodes an unset field as its zero value.
		messages = append(messages, fmt.Sprintf("%s is unset and would default to %v", path, after))
	}
	return messages
}

func isZeroValue(value any) bool {
	list, isList := value.([]any)
	if isList {
		return len(list) == 0
	}
	return reflect.ValueOf(value).IsZero()
}

// findInvalidValues returns a message for each value of object that shipped rejects.
// In status only types count: the operator overwrites it, but must decode it first.
func findInvalidValues(object map[string]any, shipped *crdschema.Schema) []string {
	withoutStatus := copyWithoutStatus(object)
	shipped.PruneAndDefault(withoutStatus)
	validationErrors := shipped.Validate(withoutStatus)

	withStatus := runtime.DeepCopyJSON(object)
	shipped.PruneAndDefault(withStatus)
	for _, err := range shipped.Validate(withStatus) {
		if err.Type == field.ErrorTypeTypeInvalid && strings.HasPrefix(err.Field, "status.") {
			validationErrors = append(validationErrors, err)
		}
	}

	var messages []string
	for _, err := range validationErrors {
		messages = append(messages, "would be invalid: "+err.Error())
	}
	slices.Sort(messages)
	return messages
}

func copyWithoutStatus(object map[string]any) map[string]any {
	fields := maps.Clone(object)
	delete(fields, "status")
	return runtime.DeepCopyJSON(fields)
}
