package lua

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestFindEmptyListWarnings(t *testing.T) {
	for name, tc := range map[string]struct{ result, input, expectedPath string }{
		"a new field":            {`{"spec": {"options": []}}`, `{"spec": {}}`, "spec.options"},
		"a created object":       {`{"data": []}`, `null`, "data"},
		"a map that is in lists": {`{"rules": [{"a": 1}, []]}`, `{"rules": [{"a": 1}, {}]}`, "rules[1]"},
		"an appended item":       {`{"rules": [[]]}`, `{"rules": []}`, "rules[0]"},
		"an emptied list":        {`{"rules": []}`, `{"rules": [1]}`, ""},
		"an empty map":           {`{"spec": {}}`, `{"spec": {}}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var result, input map[string]any
			if err := errors.Join(json.Unmarshal([]byte(tc.result), &result), json.Unmarshal([]byte(tc.input), &input)); err != nil {
				t.Fatal(err)
			}
			warnings := FindEmptyListWarnings(result, input)
			actualPath, _, _ := strings.Cut(strings.Join(warnings, "\n"), " ")
			if actualPath != tc.expectedPath || len(warnings) > 1 {
				t.Errorf("the warnings are %q, expected the path %q", warnings, tc.expectedPath)
			}
		})
	}
}
