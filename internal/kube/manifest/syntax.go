package manifest

import (
	"bytes"
	"regexp"
	"strconv"
)

const helmTemplateMessage = "this is a Helm template, not YAML: render it first with `helm template`"

var (
	yamlErrorPattern = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	// A template action where YAML expects a key or a value.
	unquotedActionPattern = regexp.MustCompile(`(?m)^[ \t-]*(?:[\w./-]+:[ \t]+)?\{\{.*`)
	helmActionPattern     = regexp.MustCompile(
		`\{\{-|\{\{.*\.(Values|Release|Chart|Capabilities|Files)\b|\{\{\s*(include|template|define|if|range|with|toYaml)\b`)
)

// maxHintMatches is the number of matches of each pattern that newSyntaxError examines.
const maxHintMatches = 100

// syntaxHints are causes of a syntax error that are invisible in an editor or that the YAML parser does not identify.
var syntaxHints = []struct {
	pattern *regexp.Regexp
	cause   string
	// nearErrorOnly ignores a match more than one line from the error, because the pattern is valid in a block scalar.
	nearErrorOnly bool
}{
	{regexp.MustCompile(`(?m)^<{7} `), "an unresolved merge conflict", false},
	{regexp.MustCompile(`(?i)^\s*<(!doctype|html|\?xml)`), "the file is HTML or XML, such as the error page of a failed download", false},
	{regexp.MustCompile("(?m)^```"), "a Markdown code fence: remove it", false},
	{regexp.MustCompile(`[\x00-\x08\x0B\x0C\x0E-\x1F\x{FFFD}]`), "a character that is not UTF-8 text: save the file as UTF-8", false},
	{regexp.MustCompile(`(?m)^ *\t`), "invalid YAML: a tab in the indentation; use spaces", true},
	{regexp.MustCompile(byteOrderMark), misplacedBOMMessage, true},
	{regexp.MustCompile(`\x{A0}`), "invalid YAML: a no-break space; use an ASCII space", true},
}

// newSyntaxError converts err, an error of the YAML parser, to an *Error. It reports a more specific cause if data
// matches one of syntaxHints or contains an unquoted template action.
func (f *fileParser) newSyntaxError(data []byte, err error) error {
	position := Position{File: f.name}
	cause := RedactError(err).Error()
	if parts := yamlErrorPattern.FindStringSubmatch(cause); parts != nil {
		position.Line, _ = strconv.Atoi(parts[1])
		cause = parts[2]
	}
	// The parser omits the line number of an alias without an anchor, and of any error on line 1.
	if anchor := unknownAnchorPattern.FindStringSubmatch(err.Error()); anchor != nil {
		position = getPosition(f.name, data, max(bytes.Index(data, []byte("*"+anchor[1])), 0))
	}
	position.Line = max(position.Line, 1)

	for _, hint := range syntaxHints {
		for _, match := range hint.pattern.FindAllIndex(data, maxHintMatches) {
			matchPosition := getPosition(f.name, data, match[0])
			isNearError := matchPosition.Line >= position.Line-1 && matchPosition.Line <= position.Line+1
			if isNearError || !hint.nearErrorOnly {
				return matchPosition.Errorf("%s", hint.cause)
			}
		}
	}
	for _, match := range unquotedActionPattern.FindAllIndex(data, maxHintMatches) {
		action := data[match[0]:match[1]]
		if helmActionPattern.Match(action) {
			return getPosition(f.name, data, match[0]).Errorf(helmTemplateMessage)
		}
		if !bytes.HasSuffix(bytes.TrimSpace(action), []byte("}}")) {
			return getPosition(f.name, data, match[0]).Errorf("invalid YAML: a value that starts with {{ must be in quotes")
		}
	}
	return position.Errorf("invalid YAML: %s", cause)
}
