package luatest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	yamlv2 "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
)

// readFixture reads YAML or JSON into the values that Argo CD's tests get from
// it: YAML 1.1 as Kubernetes reads it, with every number a float64.
func readFixture(file string, lenient bool) (any, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	decoder := yamlv2.NewDecoder(bytes.NewReader(data))
	decoder.SetStrict(!lenient)
	var value any
	if err := decodeSingleDocument(decoder.Decode, &value, lenient); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return convertToJSON(value), nil
}

func decodeSingleNode(data []byte, document *yaml.Node, lenient bool) error {
	return decodeSingleDocument(yaml.NewDecoder(bytes.NewReader(data)).Decode, document, lenient)
}

// decodeSingleDocument decodes the first document. Argo CD silently ignores further ones; unless lenient, they are an
// error.
func decodeSingleDocument(decode func(any) error, target any, lenient bool) error {
	err := decode(target)
	for err == nil && !lenient {
		var other any
		err = decode(&other)
		if other != nil {
			return errors.New("there is more than one YAML document, and Argo CD would read only the first")
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func convertToJSON(value any) any {
	switch v := value.(type) {
	case map[any]any:
		object := make(map[string]any, len(v))
		for key, item := range v {
			name, isString := key.(string)
			if !isString {
				name = fmt.Sprint(key)
			}
			object[name] = convertToJSON(item)
		}
		return object
	case []any:
		for i, item := range v {
			v[i] = convertToJSON(item)
		}
	case int:
		return float64(v)
	case int64:
		return float64(v)
	case uint64:
		return float64(v)
	}
	return value
}

// getField returns the value at a path of keys, or the zero value if it is missing or not a T.
func getField[T any](value any, keys ...string) T {
	for _, key := range keys {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	typed, _ := value.(T)
	return typed
}
