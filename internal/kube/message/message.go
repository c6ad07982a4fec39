// Package message formats counts, and bounds the length of text, for conditions, events, denials and reports.
package message

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const ellipsis = "..."

// Join joins the first maxCount items with separator and counts the rest, as in "a, b and 3 more". maxCount must be positive.
func Join(items []string, separator string, maxCount int) string {
	if len(items) <= maxCount {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:maxCount], separator), len(items)-maxCount)
}

// Truncate returns text if it has at most maxBytes bytes. Otherwise it cuts text at a rune boundary and appends "...",
// which counts towards maxBytes. maxBytes must be at least 3.
func Truncate(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	end := maxBytes - len(ellipsis)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}

// FormatCount returns count followed by noun, which gets an "s" unless count is 1.
func FormatCount(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
