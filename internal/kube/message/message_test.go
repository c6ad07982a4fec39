package message

import "testing"

func TestJoin(t *testing.T) {
	for name, tc := range map[string]struct {
		items    []string
		expected string
	}{
		"no items":       {nil, ""},
		"at maxCount":    {[]string{"a", "b"}, "a, b"},
		"above maxCount": {[]string{"a", "b", "c", "d", "e"}, "a, b and 3 more"},
	} {
		t.Run(name, func(t *testing.T) {
			if actual := Join(tc.items, ", ", 2); actual != tc.expected {
				t.Errorf("Join(%q) = %q, expected %q", tc.items, actual, tc.expected)
			}
		})
	}
}

func TestTruncate(t *testing.T) {
	for name, tc := range map[string]struct{ text, expected string }{
		"at maxBytes":             {"abcdef", "abcdef"},
		"above maxBytes":          {"abcdefg", "abc..."},
		"limit inside a rune":     {"abédefg", "ab..."},
		"limit inside first rune": {"😀😀", "..."},
	} {
		t.Run(name, func(t *testing.T) {
			if actual := Truncate(tc.text, 6); actual != tc.expected {
				t.Errorf("Truncate(%q, 6) = %q, expected %q", tc.text, actual, tc.expected)
			}
		})
	}
}
