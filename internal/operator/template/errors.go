package template

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
)

// ErrTimeout is the only error that is not determined by the template and its data.
var ErrTimeout = errors.New("the template timed out")

// A FailError is returned by Render when the template calls fail. It is the only error that can contain template data.
type FailError struct {
	Line    int
	Message string
}

func (e *FailError) Error() string { return fmt.Sprintf("line %d: fail: %.200s", e.Line, e.Message) }

// safeError is a cause that contains no template data.
type safeError string

func (e safeError) Error() string { return string(e) }

func newSafeError(format string, args ...any) error { return safeError(fmt.Sprintf(format, args...)) }

// text/template reports positions and causes only in its messages.
var (
	positionPattern = regexp.MustCompile(`(?s)^template: ` + rootTemplateName + `:(\d+)(?::\d+)?: (.*)`)
	// safeCausePattern matches the causes, or their beginnings, that quote only source text and types.
	safeCausePattern = regexp.MustCompile(`>: (map has no entry for key .*|nil pointer evaluating .*|nil data; no entry for key .*|` +
		`can't evaluate field .*|wrong number of args .*|template ".*" not defined|range can't iterate|error calling \w+)`)
)

func formatSyntaxError(err error) error {
	if match := positionPattern.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("line %s: %s", match[1], match[2])
	}
	return err
}

// sanitizeRenderError returns err without the values that text/template and the functions quote.
func sanitizeRenderError(err error) error {
	cause := safeError("a value has the wrong type")
	match := positionPattern.FindStringSubmatch(err.Error())
	if failure, ok := errors.AsType[*FailError](err); ok {
		if match != nil {
			failure.Line, _ = strconv.Atoi(match[1]) // positionPattern matches only digits.
		}
		return failure
	}
	if !errors.As(err, &cause) && match != nil {
		if known := safeCausePattern.FindStringSubmatch(match[2]); known != nil {
			cause = safeError(known[1])
		}
	}
	if match == nil {
		return cause
	}
	return fmt.Errorf("line %s: %w", match[1], cause)
}
