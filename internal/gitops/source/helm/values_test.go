package helm

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzParameter checks that the value of a parameter arrives unchanged, and sets nothing else.
func FuzzParameter(f *testing.F) {
	f.Add("a,b=c", true)
	f.Add("{a}\\\n", false)
	f.Fuzz(func(t *testing.T, value string, isString bool) {
		parameter := Parameter{Name: "a.b", Value: value, Type: LiteralParameter}
		if isString {
			parameter.Type = StringParameter
		}
		// Helm's syntax for --set-string has lists and escapes, and is parsed as UTF-8.
		if isString && (strings.HasPrefix(value, "{") || strings.Contains(value, `\`) || !utf8.ValidString(value)) {
			return
		}
		actual, err := mergeValues(Release{Parameters: []Parameter{parameter}})
		if expected := map[string]any{"a": map[string]any{"b": value}}; err != nil || !reflect.DeepEqual(actual, expected) {
			t.Errorf("mergeValues returned %q and %v, expected %q", actual, err, expected)
		}
	})
}
