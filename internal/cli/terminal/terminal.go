// Package terminal makes untrusted text safe to print to a terminal or a CI log.
// It imports only the standard library.
package terminal

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// GitHub Actions runs a line that starts with "::", after any white space, as a workflow command.
	leadingCommand = regexp.MustCompile(`^(\p{Zs}*)::`)
	// GitHub Actions, Azure Pipelines and TeamCity run these commands at any offset in a line.
	inlineCommand = regexp.MustCompile(`##((?:vso|teamcity)?\[)`)
)

// Escape returns text as one line that neither a terminal nor a CI runner interprets. Newlines, other non-graphic
// characters, invalid UTF-8 and one character of each CI command prefix become Go escape sequences, such as \n and \x1b.
// Backslashes are not escaped, so Escape is idempotent.
func Escape(text string) string {
	var escaped strings.Builder
	for len(text) > 0 {
		character, size := utf8.DecodeRuneInString(text)
		isInvalid := character == utf8.RuneError && size == 1
		if isInvalid || !unicode.IsGraphic(character) {
			quoted := strconv.Quote(text[:size])
			escaped.WriteString(quoted[1 : len(quoted)-1])
		} else {
			escaped.WriteString(text[:size])
		}
		text = text[size:]
	}
	line := escaped.String()
	// The Contains calls avoid the cost of the regular expressions for most text.
	if strings.Contains(line, "::") {
		line = leadingCommand.ReplaceAllString(line, `${1}\x3a:`)
	}
	if strings.Contains(line, "##") {
		line = inlineCommand.ReplaceAllString(line, `#\x23${1}`)
	}
	return line
}
