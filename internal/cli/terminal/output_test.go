package terminal_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/capstan-gitops/capstan/internal/cli/terminal"
)

func TestFormatError(t *testing.T) {
	first := errors.New("a\n::error::b")
	second := errors.New("::c")
	for name, tc := range map[string]struct {
		err      error
		expected string
	}{
		"one error":        {first, `a\n::error::b`},
		"joined errors":    {errors.Join(first, errors.Join(second)), `a\n::error::b` + "\n" + `\x3a:c`},
		"wrapped join":     {fmt.Errorf("x\ny: %w", errors.Join(second, second)), `x\ny: ::c` + "\n" + `\x3a:c`},
		"two wrapped":      {fmt.Errorf("%w: %w", first, second), `a\n::error::b: ::c`},
		"text after cause": {fmt.Errorf("%w!", first), `a\n::error::b!`},
	} {
		t.Run(name, func(t *testing.T) {
			if actual := terminal.FormatError(tc.err); actual != tc.expected {
				t.Errorf("FormatError = %q, expected %q", actual, tc.expected)
			}
		})
	}
}

func TestLineWriterEscapesEachMessage(t *testing.T) {
	var output strings.Builder
	logger := log.New(terminal.LineWriter{Out: &output}, "", 0)
	logger.Print("a\n::error::b")
	logger.Print("c")
	if expected := `a\n::error::b` + "\nc\n"; output.String() != expected {
		t.Errorf("output %q, expected %q", output.String(), expected)
	}
}

func TestJSONWriterPreservesValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expected := strings.ToValidUTF8(drawUntrustedText(t), "?")
		var output strings.Builder
		if err := json.NewEncoder(terminal.JSONWriter{Out: &output}).Encode(expected); err != nil {
			t.Fatal(err)
		}
		line := strings.TrimSuffix(output.String(), "\n")
		var actual string
		if err := json.Unmarshal([]byte(line), &actual); err != nil || actual != expected || terminal.Escape(line) != line {
			t.Fatalf("%q decodes to %q with error %v, expected an inert encoding of %q", line, actual, err, expected)
		}
	})
}
