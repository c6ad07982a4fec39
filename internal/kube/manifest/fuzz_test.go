package manifest

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// FuzzParse checks that Parse returns either an *Error with the file name, or objects that survive a JSON round trip.
func FuzzParse(f *testing.F) {
	f.Add("apiVersion: v1\nkind: ConfigMap\nmetadata: &m {name: a, labels: {b: }}\ndata:\n  <<: *m\n  c: |\n    text\n---\n# nothing\n")
	f.Add(`{"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "\ud83d\ude00"}, "spec": [1e3, -0.5, null]}]} []`)
	f.Add("\ufeffapiVersion: capsule.clastix.io/v1beta2\r\nkind: Tenant\r\n" +
		"spec: {a: 0.5, b: {{ tenant.name }}, c: [yes, 0x10, !!binary YQ==, 2026-01-01]}\r\n")
	f.Add("- {apiVersion: v1, kind: List, items: [&a {apiVersion: v1, kind: A}, *a]}\n\tb: {{ .Values.b }}")
	f.Fuzz(func(t *testing.T, text string) {
		// These two may return an error, but must not panic.
		_ = ValidateYAML("file", []byte(text))
		_ = CheckLimits([]byte(text))

		objects, err := Parse("file", []byte(text))
		if parseErr, ok := errors.AsType[*Error](err); err != nil && (!ok || parseErr.File != "file" || objects != nil) {
			t.Fatalf("Parse returned %d objects and error %#v, expected only an *Error with the file name", len(objects), err)
		}
		for _, object := range objects {
			if object.GetKind() == "" || object.GetAPIVersion() == "" || object.Line < 1 {
				t.Fatalf("object %v at %v has no kind, apiVersion or line", object.Object, object.Position)
			}
			encoded, err := json.Marshal(object.DeepCopy().Object) // DeepCopy panics on a non-JSON type.
			if err != nil {
				t.Fatal(err)
			}
			decoded, err := Parse("encoded", encoded)
			if err != nil || len(decoded) != 1 {
				t.Fatalf("Parse(%s) returned %d objects and error %v, expected 1 object", encoded, len(decoded), err)
			}
			if diff := cmp.Diff(object.Object, decoded[0].Object); diff != "" {
				t.Fatalf("JSON round trip (-original +decoded):\n%s", diff)
			}
		}
	})
}
