package webhook

import (
	"encoding/json"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestCreatePatch(t *testing.T) {
	for name, tc := range map[string]struct{ before, after, expected string }{
		"is empty for an unchanged object": {`{"a":{"b":1}}`, `{"a":{"b":1}}`, `null`},
		"is empty for a delete":            {``, ``, `null`},
		"names only the changed member": {
			`{"metadata":{"name":"web","labels":{"a":"1"}},"spec":{}}`, `{"metadata":{"name":"web","labels":{"a":"1","x/y~":"2"}},"spec":{}}`,
			`[{"op":"add","path":"/metadata/labels/x~1y~0","value":"2"}]`,
		},
		"removes a member":       {`{"a":1,"b":2}`, `{"b":2}`, `[{"op":"remove","path":"/a"}]`},
		"keeps a 64-bit integer": {`{"a":[1]}`, `{"a":[9007199254740993]}`, `[{"op":"add","path":"/a","value":[9007199254740993]}]`},
	} {
		t.Run(name, func(t *testing.T) {
			actual, err := json.Marshal(createPatch([]byte(tc.before), []byte(tc.after)))
			if err != nil || string(actual) != tc.expected {
				t.Errorf("createPatch = %s, %v, expected %s", actual, err, tc.expected)
			}
		})
	}
}

func TestPatchYieldsTheMutatedObject(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expected := generateObject(3).Draw(t, "after")
		before := mustMarshal(t, generateObject(3).Draw(t, "before"))
		patch, err := jsonpatch.DecodePatch(mustMarshal(t, createPatch(before, mustMarshal(t, expected))))
		if err != nil {
			t.Fatal(err)
		}
		patched, err := patch.Apply(before)
		if err != nil {
			t.Fatal(err)
		}
		var actual map[string]any
		if err := json.Unmarshal(patched, &actual); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Fatalf("patched object (-expected +actual):\n%s", diff)
		}
	})
}

func generateObject(depth int) *rapid.Generator[map[string]any] {
	values := rapid.SampledFrom([]any{nil, true, 1.0, "", "<text>", []any{}, []any{"a", nil}})
	if depth > 0 {
		values = rapid.OneOf(values, generateObject(depth-1).AsAny())
	}
	return rapid.MapOfN(rapid.SampledFrom([]string{"a", "0", "-", "a/b", "~1", `"<é>"`}), values, 0, 4)
}

func mustMarshal(t *rapid.T, value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return text
}
