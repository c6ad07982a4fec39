package helm

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// The template functions that instrumentTemplate inserts. None changes the output.
const (
	rangeFunction     = "capstanRange"
	rangePairFunction = "capstanRangePairs"
	indexFunction     = "capstanIndex"
	tplFunction       = "capstanTpl"
	queryFunction     = "capstanQuery"
)

const (
	literalSyntax  = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`"
	variableSyntax = `\$[\pL\p{Nd}_]*`
)

// text/template/parse is not used, because its nodes have no end position, and printing them loses the line numbers.
var (
	// actionPattern matches a comment, or an action. Its group is the text between the delimiters and trim markers.
	actionPattern = regexp.MustCompile(`(?s)\{\{(?:-\s)?(?:/\*.*?\*/|((?:` + literalSyntax + "|[^\"'`])*?))" + `(?:\s-)?\}\}`)
	// rangePattern's groups are the keyword with the declarations, the second variable, and the pipeline.
	rangePattern = regexp.MustCompile(`(?s)^(\s*range\b(?:\s*` + variableSyntax + `\s*(,\s*` + variableSyntax + `\s*)?:?=)?)(\s*\S.*)`)
	// commaDeclarationPattern matches "$a, $b.c", which text/template accepts as a declaration and a pipeline, but not in parentheses.
	commaDeclarationPattern = regexp.MustCompile(`^\s*` + variableSyntax + `\s*,`)
	tokenPattern            = regexp.MustCompile(literalSyntax + "|[()|]|[^\\s()|=\"'`]+")
	// referencePattern matches a variable or a chain of fields.
	referencePattern = regexp.MustCompile(`[$.][\w.]*`)
	// indexArgumentPattern matches a next argument that is a variable or dot, and so can be evaluated twice.
	indexArgumentPattern = regexp.MustCompile(`^\s+(\.|` + variableSyntax + `)(?:[\s|)]|$)`)
	insertedCallPattern  = regexp.MustCompile("capstan(?:Range(?:Pairs)? `[^`]*`|Index \\S+|Tpl|Query) ")
)

// instrumentTemplate passes the operands of range, index, tpl and APIVersions.Has in text through the functions above.
// It adds no line.
func instrumentTemplate(text string) string {
	if !slices.ContainsFunc([]string{"range", "index", "tpl", "APIVersions"}, func(word string) bool { return strings.Contains(text, word) }) {
		return text
	}
	var result strings.Builder
	offset := 0
	for _, match := range actionPattern.FindAllStringSubmatchIndex(text, -1) {
		if start, end := match[2], match[3]; start >= 0 {
			result.WriteString(text[offset:start])
			result.WriteString(instrumentRange(instrumentCalls(text[start:end])))
			offset = end
		}
	}
	return result.String() + text[offset:]
}

func instrumentRange(action string) string {
	match := rangePattern.FindStringSubmatch(action)
	keywordEnd := strings.Index(action, "range") + len("range")
	if match == nil || lacksSeparator(action, keywordEnd) || commaDeclarationPattern.MatchString(match[3]) {
		return action
	}
	function := rangeFunction
	if match[2] != "" {
		function = rangePairFunction
	}
	// The first reference distinguishes the loops of a file, and is unchanged by an edit such as adding `| default list`.
	loopName := strings.TrimPrefix(referencePattern.FindString(match[3]), "$")
	return match[1] + " " + function + " `" + loopName + "` (" + match[3] + ")"
}

func instrumentCalls(action string) string {
	type insertion struct {
		offset int
		text   string
	}
	var insertions []insertion
	tokens := tokenPattern.FindAllStringIndex(action, -1)
	for i, token := range tokens {
		var call string
		switch name := action[token[0]:token[1]]; {
		case name == "tpl":
			call = tplFunction
		case name == "index":
			call = indexFunction
		case strings.HasSuffix(name, ".APIVersions.Has"):
			call = queryFunction
		default:
			continue
		}
		end, found := findOperandEnd(action, tokens[i+1:])
		if !found || lacksSeparator(action, token[1]) {
			continue
		}
		if call == indexFunction {
			argument := indexArgumentPattern.FindStringSubmatch(action[end:])
			if argument == nil {
				continue
			}
			call += " " + argument[1]
		}
		insertions = append(insertions, insertion{tokens[i+1][0], "(" + call + " "}, insertion{end, ")"})
	}

	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
	var result strings.Builder
	offset := 0
	for _, next := range insertions {
		result.WriteString(action[offset:next.offset] + next.text)
		offset = next.offset
	}
	return result.String() + action[offset:]
}

// lacksSeparator reports whether the word that ends at offset in action is directly followed by an operand, as in `range$a`.
// That is a syntax error, which an inserted call would hide.
func lacksSeparator(action string, offset int) bool {
	return !strings.ContainsAny(action[offset:offset+1], " \t\r\n.(")
}

// findOperandEnd returns the offset in action after the operand that tokens start with, if they start with one.
func findOperandEnd(action string, tokens [][]int) (end int, found bool) {
	depth := 0
	for _, token := range tokens {
		text := action[token[0]:token[1]]
		if depth == 0 && (text == ")" || text == "|" || found && token[0] > end) {
			break
		}
		switch text {
		case "(":
			depth++
		case ")":
			depth--
		}
		end = token[1]
		found = true
	}
	return end, found && depth == 0
}
