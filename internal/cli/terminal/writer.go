package terminal

import (
	"io"
	"strings"
)

// LineWriter escapes each call of Write as one line, for libraries that print one message a call.
type LineWriter struct {
	Out io.Writer
}

// Write writes message to w.Out, with everything escaped but a final newline.
func (w LineWriter) Write(message []byte) (int, error) {
	text, hasNewline := strings.CutSuffix(string(message), "\n")
	line := Escape(text)
	if hasNewline {
		line += "\n"
	}
	if _, err := io.WriteString(w.Out, line); err != nil {
		return 0, err
	}
	return len(message), nil
}
