package terminal

import (
	"errors"
	"strings"
)

// FormatError returns the message of err with one escaped line for each error that errors.Join combined.
// Any other newline comes from input, and is escaped.
func FormatError(err error) string {
	lines := splitError(err)
	for i, line := range lines {
		lines[i] = Escape(line)
	}
	return strings.Join(lines, "\n")
}

func splitError(err error) []string {
	message := err.Error()
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var lines []string
		for _, part := range joined.Unwrap() {
			lines = append(lines, splitError(part)...)
		}
		// An error of fmt.Errorf with several %w verbs has the same method, but another message.
		if strings.Join(lines, "\n") == message {
			return lines
		}
	}
	if cause := errors.Unwrap(err); cause != nil {
		prefix, found := strings.CutSuffix(message, cause.Error())
		if found {
			lines := splitError(cause)
			lines[0] = prefix + lines[0]
			return lines
		}
	}
	return []string{message}
}
