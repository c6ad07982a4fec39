package applicationset

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// DecodeValue converts a value of an unstructured object to target. Numbers in untyped fields become float64, as in Argo CD.
func DecodeValue(value, target any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return formatDecodeError(json.Unmarshal(data, target))
}

var jsonTypeNames = strings.NewReplacer("slice", "array", "map", "object", "struct", "object", "int64", "integer")

// formatDecodeError rewrites a type mismatch of encoding/json in terms of the manifest. It returns other errors unchanged.
func formatDecodeError(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	expected := jsonTypeNames.Replace(mismatch.Type.Kind().String())
	field := strings.ReplaceAll(mismatch.Field, "Spec.", "") // the name of an embedded struct
	if field == "" {
		return fmt.Errorf("the value has the type %s, expected %s", mismatch.Value, expected)
	}
	return fmt.Errorf("%s has the type %s, expected %s", field, mismatch.Value, expected)
}

func parseYAML(data []byte, target any) error {
	if err := manifest.CheckLimits(data); err != nil {
		return err
	}
	return manifest.RedactError(formatDecodeError(yaml.Unmarshal(data, target)))
}
