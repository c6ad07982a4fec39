package manifest

import (
	"errors"
	"regexp"
)

// valuePatterns match the messages in which the YAML libraries and kustomize quote a part of their input.
var valuePatterns = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{unknownAnchorPattern, "an alias has no anchor: put a value that starts with * in quotes"},
	{regexp.MustCompile(`anchor '.*' value contains itself`), "an anchor contains its own alias"},
	{regexp.MustCompile("(?s)(cannot (?:decode|unmarshal) !!\\w+) `.*` (as a|into) "), "$1 $2 "},
	{regexp.MustCompile(`(?s)(?:invalid|unsupported) map key.*`), "a key must be a string"},
	{regexp.MustCompile("(?s) with config: `.*\n`"), ""},
	{regexp.MustCompile(`\[patch: ".*"\]`), "an inline patch"},
	{regexp.MustCompile(`(?s)literal sources \[.*, expected key=value`), "a literal does not have the form key=value"},
	{regexp.MustCompile(`(?s)line \[[\d ]*\] has invalid utf8 bytes.*`), "a line is not UTF-8"},
}

var unknownAnchorPattern = regexp.MustCompile(`unknown anchor '(.*)' referenced`)

// RedactError returns the message of err, an error of a library that parses YAML, without the values that it quotes. They may be
// secret, and the message may be posted on a pull request or stored in a status. It returns err itself if that quotes none.
func RedactError(err error) error {
	if err == nil {
		return nil
	}
	message := err.Error()
	for _, value := range valuePatterns {
		message = value.pattern.ReplaceAllString(message, value.replacement)
	}
	if message == err.Error() {
		return err
	}
	return errors.New(message)
}
