package simulator

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/capstan-gitops/capstan/internal/gitops/plan/apischema"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A record is a stored object, or count objects that differ only in name, such as the pods of a workload.
type record struct {
	kind  *apischema.Kind
	key   Key
	json  []byte
	count int64
	// typed is json decoded into a Go type, or nil. It is shared and must not be modified.
	typed view.Object
	// parsed is json as an Unstructured. It is decoded when a replication first reads it.
	parsed *unstructured.Unstructured
	// lastApplied is nil unless the GitOps tool applied the object.
	lastApplied *lastApplied
}

func newRecord(encoded *apischema.Object) *record {
	return &record{kind: encoded.Kind, key: encoded.Key, json: encoded.JSON, typed: encoded.Typed, count: 1}
}

// setObject replaces the content of r.
func (r *record) setObject(value view.Object) {
	encoded := r.kind.Encode(value)
	r.json, r.typed = encoded.JSON, encoded.Typed
	r.parsed = nil
}

// getTyped returns r decoded into the Go type of empty. The result must not be modified.
func (r *record) getTyped(empty view.Object) view.Object {
	if reflect.TypeOf(r.typed) != reflect.TypeOf(empty) {
		_ = json.Unmarshal(r.json, empty) // It has been validated against its schema.
		r.typed = empty
	}
	return r.typed
}

func parseUnstructured(encoded []byte) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	_ = json.Unmarshal(encoded, &obj.Object) // It was encoded from an object.
	return obj
}

// decodeRecord decodes r into a new value of Go type T.
func decodeRecord[T any](r *record) *T {
	value := new(T)
	_ = json.Unmarshal(r.json, value) // It has been validated against its schema.
	return value
}

// decodeObject returns a new copy of r, with its Go type if the kind is built in.
func (r *record) decodeObject() view.Object {
	typed, err := clientgoscheme.Scheme.New(r.kind.GroupVersionKind)
	if err != nil {
		return parseUnstructured(r.json)
	}
	_ = json.Unmarshal(r.json, typed) // It has been validated against its schema.
	return typed.(view.Object)
}

// isSimulatedPods reports whether r stands for the pods that the simulator has created for a workload.
func (r *record) isSimulatedPods() bool {
	return r.key.GroupKind() == podKind && strings.Contains(r.key.Name, "/")
}

// uid is unique among records, including those whose object has no UID.
func (r *record) uid() types.UID { return types.UID(r.key.Group + "/" + r.key.String()) }

func (r *record) getUnstructured() *unstructured.Unstructured {
	if r.parsed == nil {
		r.parsed = parseUnstructured(r.json)
	}
	return r.parsed
}
