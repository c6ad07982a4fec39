package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
)

// escapeJSON returns a document equivalent to the output of encoding/json, with \u escapes for what that package
// leaves in strings: DEL, C1 controls, direction overrides and CI command prefixes.
func escapeJSON(document string) string {
	var escaped strings.Builder
	for _, character := range document {
		// An ASCII control character can only be white space between tokens.
		if character < ' ' || unicode.IsGraphic(character) {
			escaped.WriteRune(character)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, character) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return inlineCommand.ReplaceAllString(escaped.String(), `#\u0023${1}`)
}

// FormatJSON returns value as an indented and escaped JSON document that ends in a newline.
func FormatJSON(value any) (string, error) {
	encoded, err := json.MarshalIndent(value, "", "  ")
	return escapeJSON(string(encoded)) + "\n", err
}

// JSONWriter applies escapeJSON to the output of a json.Encoder, which writes one document a call.
type JSONWriter struct {
	Out io.Writer
}

// Write writes the escaped document to w.Out.
func (w JSONWriter) Write(document []byte) (int, error) {
	if _, err := io.WriteString(w.Out, escapeJSON(string(document))); err != nil {
		return 0, err
	}
	return len(document), nil
}
