package apischema

import (
	"bytes"
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// FuzzDecode checks, for any CRD and any manifest, that Decode does not modify the manifest, and that it accepts its own result
// without changing it.
func FuzzDecode(f *testing.F) {
	const schema = `{type: object, properties: {spec: {type: object, default: {}, x-kubernetes-validations: [{rule: "self.a > 0"}],
  properties: {a: {type: integer, default: 1, multipleOf: 1}, b: {type: string, pattern: "^x", format: hostname},
    c: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k], items: {type: object, properties: {k: {type: string}}}},
    d: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}}}}}`
	f.Add(schema, "{apiVersion: example.com/v1, kind: A, metadata: {name: a}, spec: {b: x, c: [{k: a}], d: {apiVersion: v1, kind: B}}}")
	f.Add("", "{apiVersion: v1, kind: Service, metadata: {name: a, namespace: b}, spec: {ports: [{port: 80, targetPort: http}]}}")
	f.Add("", "{apiVersion: capsule.clastix.io/v1beta2, kind: ResourcePool, metadata: {name: a}, spec: {quota: {hard: {cpu: 1e3}}}}")
	f.Add(schema, "{apiVersion: example.com/v1, kind: A}")
	f.Fuzz(func(t *testing.T, schema, text string) {
		crds, crdErr := manifest.Parse("crd.yaml", []byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  spec: {group: example.com, names: {kind: A}, versions: [{name: v1, served: true, schema: {openAPIV3Schema: `+schema+`}}]}}`))
		objects, err := manifest.Parse("a.yaml", []byte(text))
		if crdErr != nil || err != nil || len(crds) == 0 || len(objects) == 0 {
			return
		}
		var catalog Catalog
		catalog.AddCRD(crds[0].Unstructured)
		object := objects[0].Unstructured
		kind, err := catalog.Find(object.GroupVersionKind())
		if err != nil {
			return
		}
		original := object.DeepCopy()
		decoded, validationErrors := kind.Decode(object)
		if !reflect.DeepEqual(object, original) || (decoded == nil) == (len(validationErrors) == 0) {
			t.Fatalf("Decode returned %v and %q, and left %v of %v", decoded, validationErrors, object, original)
		}
		if decoded == nil {
			return
		}
		stored := &unstructured.Unstructured{}
		if err := stored.UnmarshalJSON(decoded.JSON); err != nil {
			t.Fatal(err)
		}
		if again, validationErrors := kind.Decode(stored); again == nil || !bytes.Equal(again.JSON, decoded.JSON) {
			t.Errorf("decoding %s again returned %v and %q", decoded.JSON, again, validationErrors)
		}
	})
}
