package terminal_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/capstan-gitops/capstan/internal/cli/terminal"
)

func TestEscape(t *testing.T) {
	for name, tc := range map[string]struct{ input, expected string }{
		"keeps graphic text":             {`é😀 "a\b" █ a::b ## c`, `é😀 "a\b" █ a::b ## c`},
		"escapes line breaks":            {"a\nb\r\u0085\u2028", `a\nb\r\u0085\u2028`},
		"escapes control sequences":      {"\x1b[2J\u009b\a\t\x7f", `\x1b[2J\u009b\a\t\x7f`},
		"escapes a direction override":   {"a\u202eb", `a\u202eb`},
		"escapes invalid UTF-8":          {"caf\xe9\ufffd", `caf\xe9` + "\ufffd"},
		"escapes a workflow command":     {"::error::a", `\x3a:error::a`},
		"escapes an indented command":    {" \u00a0::add-mask::a", " \u00a0" + `\x3a:add-mask::a`},
		"escapes commands within a line": {"a ###[error]b ##vso[task.complete]", `a ##\x23[error]b #\x23vso[task.complete]`},
	} {
		t.Run(name, func(t *testing.T) {
			if actual := terminal.Escape(tc.input); actual != tc.expected {
				t.Errorf("Escape(%q) = %q, expected %q", tc.input, actual, tc.expected)
			}
		})
	}
}

func drawUntrustedText(t *rapid.T) string {
	fragments := []string{":", "::", "#", "##", "[", "vso", " ", "\u3000", "\n", "\r", "\x1b", "\u009b", "\U000e0001", "\xff", `\`, "a"}
	return strings.Join(rapid.SliceOf(rapid.SampledFrom(fragments)).Draw(t, "fragments"), "")
}

func TestEscapeReturnsOneInertLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := terminal.Escape(drawUntrustedText(t))
		if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) }) {
			t.Fatalf("%q contains a non-graphic character", line)
		}
		if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") || strings.Contains(line, "##vso[") {
			t.Fatalf("%q contains a CI command", line)
		}
		if escapedTwice := terminal.Escape(line); escapedTwice != line {
			t.Fatalf("Escape(%q) = %q, expected no change", line, escapedTwice)
		}
	})
}
