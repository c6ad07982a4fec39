package manifest

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFoldStringData(t *testing.T) {
	type fields = map[string]any
	for name, tc := range map[string]struct {
		secret, expected fields
		expectedError    string
	}{
		"stringData overrides data": {
			secret:   fields{"data": fields{"a": "YQ==", "b": "Yg=="}, "stringData": fields{"b": "c", "empty": nil}},
			expected: fields{"data": fields{"a": "YQ==", "b": "Yw==", "empty": ""}},
		},
		"removes empty maps": {secret: fields{"type": "Opaque", "data": fields{}, "stringData": nil}, expected: fields{"type": "Opaque"}},
		"rejects a list":     {secret: fields{"data": []any{"a"}}, expectedError: "data must be a mapping"},
		"rejects a number without quoting it": {
			secret:        fields{"stringData": fields{"pin": int64(1234)}},
			expectedError: `the value of "pin" in stringData must be a string: put it in quotes`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if err := FoldStringData(tc.secret); err != nil {
				if err.Error() != tc.expectedError {
					t.Errorf("FoldStringData returned %q, expected %q", err, tc.expectedError)
				}
				return
			}
			if diff := cmp.Diff(tc.expected, tc.secret); diff != "" {
				t.Errorf("secret (-expected +actual):\n%s", diff)
			}
		})
	}
}
