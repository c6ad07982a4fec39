package apischema

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// An Object is a defaulted manifest, as the API server passes it to admission. It must not be modified.
type Object struct {
	Kind *Kind
	Key  objectkey.Key
	// Value has Kubernetes' Go type if the kind is built in, and is otherwise unstructured.
	Value view.Object
	// Typed is Value in the Go type of its kind. It is nil unless the kind is built in or one of the operator's.
	Typed view.Object
	JSON  []byte
	// Manifest is the argument of Decode. It is nil in a result of Encode.
	Manifest *unstructured.Unstructured
}

// Decode defaults and validates manifest without modifying it. It returns either the object or all validation errors.
func (k *Kind) Decode(manifest *unstructured.Unstructured) (*Object, []string) {
	var value view.Object = manifest
	var validationErrors []string
	switch {
	case k.builtIn != nil:
		value, validationErrors = k.builtIn.decode(k, manifest)
	case k.custom != nil:
		schema, err := k.custom()
		if err != nil {
			return nil, []string{fmt.Sprintf("the schema of its CustomResourceDefinition is not valid: %v", err)}
		}
		value, validationErrors = schema.decode(k, manifest)
	}
	if len(validationErrors) > 0 {
		return nil, validationErrors
	}

	object := k.Encode(value)
	if empty, err := Scheme().New(k.GroupVersionKind); err == nil {
		if err := resourcequota.ValidateQuantities(object.JSON, empty.DeepCopyObject()); err != nil {
			return nil, []string{err.Error()}
		}
		// If the schema accepts a value that the Go type cannot decode, Typed stays nil and admission denies the object.
		if kubejson.Unmarshal(object.JSON, empty) == nil {
			object.Typed = empty.(view.Object)
		}
	}
	object.Manifest = manifest
	return object, nil
}

// Encode returns the Object for value, without defaulting or validating it.
func (k *Kind) Encode(value view.Object) *Object {
	var content any = value
	typed := value
	if untyped, ok := value.(*unstructured.Unstructured); ok {
		content = untyped.Object
		typed = nil
	}
	encoded, _ := json.Marshal(content) // A value that was decoded from JSON always encodes.
	key := objectkey.Key{Group: k.Group, Kind: k.Kind, Namespace: value.GetNamespace(), Name: value.GetName()}
	return &Object{Kind: k, Key: key, Value: value, Typed: typed, JSON: encoded}
}

func formatErrors(errs field.ErrorList) []string {
	var validationErrors []string
	for _, err := range errs {
		validationErrors = append(validationErrors, err.Error())
	}
	return validationErrors
}
