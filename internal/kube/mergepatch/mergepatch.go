// Package mergepatch creates and applies JSON merge patches (RFC 7386) of unstructured objects.
package mergepatch

import (
	"encoding/json"
	"errors"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Create returns the patch that turns before into after.
func Create(before, after map[string]any) ([]byte, error) {
	return combineAsJSON(before, after, jsonpatch.CreateMergePatch)
}

// Apply returns a patched copy of object.
func Apply(object, patch *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	encoded, err := combineAsJSON(object.Object, patch.Object, jsonpatch.MergePatch)
	if err != nil {
		return nil, err
	}
	patched := &unstructured.Unstructured{}
	return patched, patched.UnmarshalJSON(encoded)
}

func combineAsJSON(a, b map[string]any, combine func(a, b []byte) ([]byte, error)) ([]byte, error) {
	encodedA, errA := json.Marshal(a)
	encodedB, errB := json.Marshal(b)
	if err := errors.Join(errA, errB); err != nil {
		return nil, err
	}
	return combine(encodedA, encodedB)
}
