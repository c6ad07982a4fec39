package policy

import (
	"reflect"
	"slices"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

// A mutableField is one field of a mutate entry, with the strategy that writes it to an object of type T.
// The strategies are fill, set and upsert in this file, and affinity in mutation_affinity.go. Each is idempotent.
type mutableField[T any] struct {
	// path is relative to the entry.
	path  string
	isSet func(*v1beta2.Mutation) bool
	write func(fieldWrite[T]) error
}

// A fieldWrite is the application of one entry to obj. old is nil on a create.
type fieldWrite[T any] struct {
	entry    *v1beta2.Mutation
	obj, old *T
}

func (w fieldWrite[T]) isReplace() bool { return w.entry.Action == v1beta2.MutationReplace }

// newField returns the field whose value in an entry is get, and is unset if it is zero.
func newField[T, V any](path string, get func(*v1beta2.Mutation) V, write func(w fieldWrite[T], value V) error) mutableField[T] {
	return mutableField[T]{
		path:  path,
		isSet: func(entry *v1beta2.Mutation) bool { return !reflect.ValueOf(get(entry)).IsZero() },
		write: func(w fieldWrite[T]) error { return write(w, get(w.entry)) },
	}
}

// A fillTarget is a location in an object that the fill strategy can write.
type fillTarget[V any] struct {
	isSet bool
	set   func(V)
}

// newFillField returns a field that merge writes only to the targets that are unset, and replace to all of them.
func newFillField[T, V any](path string, get func(*v1beta2.Mutation) *V, listTargets func(*T) []fillTarget[V]) mutableField[T] {
	return newField(path, get, func(w fieldWrite[T], value *V) error {
		for _, target := range listTargets(w.obj) {
			if w.isReplace() || !target.isSet {
				target.set(*value)
			}
		}
		return nil
	})
}

// locateOptional returns the target for a field that is unset if it is nil.
func locateOptional[V any](location **V) []fillTarget[V] {
	return []fillTarget[V]{{isSet: *location != nil, set: func(value V) { *location = &value }}}
}

// locateString returns the target for a field that is unset if it is empty.
func locateString(location *string) []fillTarget[string] {
	return []fillTarget[string]{{isSet: *location != "", set: func(value string) { *location = value }}}
}

// newSetField returns a field that both actions overwrite.
func newSetField[T, V any](path string, get func(*v1beta2.Mutation) V, set func(w fieldWrite[T], value V)) mutableField[T] {
	return newField(path, get, func(w fieldWrite[T], value V) error {
		set(w, value)
		return nil
	})
}

// newUpsertField returns a collection that merge combines with the object's, and that replace overwrites.
func newUpsertField[T, C any](
	path string, get func(*v1beta2.Mutation) C, locate func(*T) *C, merge func(existing, items C) C,
) mutableField[T] {
	return newField(path, get, func(w fieldWrite[T], items C) error {
		collection := locate(w.obj)
		var existing C
		if !w.isReplace() {
			existing = *collection
		}
		*collection = merge(existing, items)
		return nil
	})
}

// upsert returns list with items. An item that has the identity of an element overwrites it at its index, and removes its duplicates.
// Other items are appended. overwrite returns the element that results.
func upsert[V any, K comparable](list, items []V, getIdentity func(V) K, overwrite func(element, item V) V) []V {
	itemsByIdentity := map[K]V{}
	for _, item := range items {
		itemsByIdentity[getIdentity(item)] = item
	}

	var result []V
	written := map[K]bool{}
	for _, element := range slices.Concat(list, items) {
		identity := getIdentity(element)
		item, found := itemsByIdentity[identity]
		switch {
		case !found:
			result = append(result, element)
		case !written[identity]:
			written[identity] = true
			result = append(result, overwrite(element, item))
		}
	}
	return result
}

// takeItem is the overwrite function of upsert that discards the element.
func takeItem[V any](_, item V) V { return item }

// keepElement is the overwrite function of upsert that discards the item.
func keepElement[V any](element, _ V) V { return element }
