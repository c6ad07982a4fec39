package apischema

import (
	"encoding/json"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	strictjson "sigs.k8s.io/json"

	"github.com/capstan-gitops/capstan/internal/kube/builtin"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// builtInSchema is the Go type of one of Kubernetes' own kinds.
type builtInSchema struct{ goType reflect.Type }

func (s *builtInSchema) decode(k *Kind, manifest *unstructured.Unstructured) (view.Object, []string) {
	value := reflect.New(s.goType).Interface().(view.Object)
	encoded, _ := json.Marshal(manifest.Object) // A value that was decoded from JSON always encodes.
	if err := resourcequota.ValidateQuantities(encoded, value.DeepCopyObject()); err != nil {
		return nil, []string{err.Error()}
	}
	unknownFieldErrors, err := strictjson.UnmarshalStrict(encoded, value, strictjson.DisallowUnknownFields)
	if err != nil {
		return nil, []string{err.Error()}
	}
	var validationErrors []string
	for _, err := range unknownFieldErrors {
		validationErrors = append(validationErrors, err.Error())
	}
	builtin.SetDefaults(value)
	return value, append(validationErrors, k.Validate(value)...)
}

// Validate returns the API server's validation errors for the creation of a defaulted object of a built-in kind.
func (k *Kind) Validate(value view.Object) []string {
	return formatErrors(builtin.ValidateCreate(value, k.Namespaced))
}
