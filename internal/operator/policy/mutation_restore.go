package policy

import (
	"errors"
	"maps"
	"reflect"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

// newCreateFunc returns a mutateFunc that applies the entries on a create only.
//
// An update that applies the original manifest again would revert the mutations. The API server rejects that for an immutable field,
// and a server-side diff reports it as drift. So if revertsImmutableField is true for an update, the entries are replayed on it as
// on a create, and each resulting field that equals the stored one is written to the object.
func (table mutationTable[T]) newCreateFunc(revertsImmutableField func(obj, old *T) bool) mutateFunc[T] {
	hasEntry := func(r *rule) bool {
		return slices.ContainsFunc(r.body.Mutate, func(entry v1beta2.Mutation) bool { return len(table.listSetFields(&entry)) > 0 })
	}
	return func(eval *evaluator, obj, old *T) error {
		if old == nil {
			return table.apply(eval, obj, nil)
		}
		if !slices.ContainsFunc(eval.candidates, hasEntry) || !revertsImmutableField(obj, old) {
			return nil
		}

		replay := eval.detach()
		replay.Request = new(*eval.Request)
		replay.Operation = admissionv1.Create
		mutated := copyObject(obj)
		_ = table.apply(replay, mutated, nil) // The API server rejects the fields that are not restored.
		return restoreObject(obj, mutated, old)
	}
}

func restoreObject[T any](obj, mutated, old *T) error {
	converter := runtime.DefaultUnstructuredConverter
	sentFields, sentErr := converter.ToUnstructured(obj)
	mutatedFields, mutatedErr := converter.ToUnstructured(mutated)
	storedFields, storedErr := converter.ToUnstructured(old)
	if err := errors.Join(sentErr, mutatedErr, storedErr); err != nil {
		return err
	}
	var restored T
	if err := converter.FromUnstructured(restoreValue(sentFields, mutatedFields, storedFields).(map[string]any), &restored); err != nil {
		return err
	}
	*obj = restored
	return nil
}

// restoreValue returns sent, with each part of mutated that equals the same part of stored. nil stands for an absent member.
func restoreValue(sent, mutated, stored any) any {
	if reflect.DeepEqual(mutated, stored) {
		return mutated
	}
	switch sent := sent.(type) {
	case map[string]any:
		mutatedFields, _ := mutated.(map[string]any)
		storedFields, _ := stored.(map[string]any)
		restored := map[string]any{}
		for _, fields := range []map[string]any{sent, mutatedFields} {
			for key := range fields {
				if !hasKey(restored, key) {
					restored[key] = restoreValue(sent[key], mutatedFields[key], storedFields[key])
				}
			}
		}
		maps.DeleteFunc(restored, func(key string, value any) bool { return value == nil && (sent[key] != nil || !hasKey(sent, key)) })
		return restored
	case []any:
		mutatedItems, _ := mutated.([]any)
		storedItems, _ := stored.([]any)
		if len(mutatedItems) == len(sent) && len(storedItems) == len(sent) {
			restored := make([]any, len(sent))
			for i := range sent {
				restored[i] = restoreValue(sent[i], mutatedItems[i], storedItems[i])
			}
			return restored
		}
	}
	return sent
}
