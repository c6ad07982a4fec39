package policy

import (
	"slices"
)

func appendUnique[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func hasKey[M ~map[K]V, K comparable, V any](m M, key K) bool {
	_, found := m[key]
	return found
}

// setMapEntry sets key in *m, and allocates the map if it is nil.
func setMapEntry[M ~map[K]V, K comparable, V any](m *M, key K, value V) {
	if *m == nil {
		*m = M{}
	}
	(*m)[key] = value
}

// ensurePointer returns *pointer, and first allocates it if it is nil.
func ensurePointer[V any](pointer **V) *V {
	if *pointer == nil {
		*pointer = new(V)
	}
	return *pointer
}

func nilIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
