package template

import (
	"math"
	"reflect"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
)

// arguments are those of a call, converted to the function's parameter types.
type arguments []reflect.Value

func (a arguments) number(i int) float64 { return float64(a[i].Int()) }
func (a arguments) length(i int) float64 { return float64(a[i].Len()) }

// itemCount is the length of a list that was passed as any.
func (a arguments) itemCount(i int) float64 {
	if list := reflect.ValueOf(a[i].Interface()); list.Kind() == reflect.Slice {
		return float64(list.Len())
	}
	return 1
}

func (a arguments) countParts(textIndex int, part string) float64 {
	return float64(strings.Count(a[textIndex].String(), part) + 1)
}

// costEstimators estimate the cost of a call, on the scale of maxValueBytes, for the functions whose result or work can be
// much larger than their arguments. Costs are floats so that they cannot overflow.
var costEstimators = map[string]func(arguments) float64{
	"repeat":       func(a arguments) float64 { return a.number(0) * a.length(1) },
	"replace":      func(a arguments) float64 { return a.countParts(2, a[0].String()) * a.length(1) },
	"join":         func(a arguments) float64 { return a.length(0) * a.itemCount(1) },
	"indent":       estimateIndentCost,
	"nindent":      estimateIndentCost,
	"wrapWith":     func(a arguments) float64 { return a.length(1) * a.length(2) },
	"split":        estimateSplitCost,
	"splitn":       estimateSplitCost,
	"splitList":    estimateSplitCost,
	"printf":       estimatePrintfCost,
	"toIndentYAML": func(a arguments) float64 { return a.number(0) * maxValueBytes / maxDepth },

	"fromJSON":      estimateParseCost,
	"fromYAML":      estimateParseCost,
	"fromToml":      estimateParseCost,
	"fromJsonArray": estimateParseCost,
	"fromYamlArray": estimateParseCost,

	"until":     estimateSequenceCost,
	"untilStep": estimateSequenceCost,
	"seq":       estimateSequenceCost,
	"uniq":      func(a arguments) float64 { return a.itemCount(0) * a.itemCount(0) / 2 },
	"without":   func(a arguments) float64 { return float64(len(a)) * a.itemCount(len(a)-1) },

	"randAlphaNum": estimateRandomCost,
	"randAlpha":    estimateRandomCost,
	"randAscii":    estimateRandomCost,
	"randNumeric":  estimateRandomCost,
	"randBytes":    estimateRandomCost,

	"regexMatch":             estimateMatchCost,
	"regexFind":              estimateMatchCost,
	"regexFindGroups":        estimateMatchCost,
	"regexFindNamed":         estimateMatchCost,
	"regexFindAll":           newScanEstimator(1),
	"regexSplit":             newScanEstimator(1),
	"regexFindAllGroups":     newScanEstimator(2),
	"regexFindAllNamed":      newScanEstimator(2),
	"regexReplaceAll":        estimateReplaceCost,
	"regexReplaceAllLiteral": estimateReplaceCost,
}

// MaxValueCount limits the EstimateValueCount of a document that is parsed. A parser needs hundreds of bytes for each value.
const MaxValueCount = 250_000

// EstimateValueCount counts the characters that can start an entry of a list or a map in YAML, JSON or TOML.
func EstimateValueCount(document string) int {
	count := 0
	for _, indicator := range []string{",", ":", "[", "{", "- ", "-\n", "-\t", "-\r", "?", "= "} {
		count += strings.Count(document, indicator)
	}
	return count
}

func estimateParseCost(a arguments) float64 {
	return float64(EstimateValueCount(a[0].String())) * maxValueBytes / MaxValueCount
}

func estimateRandomCost(a arguments) float64 { return a.number(0) * elementSize }
func estimateIndentCost(a arguments) float64 { return a.number(0) * a.countParts(1, "\n") }
func estimateSplitCost(a arguments) float64 {
	return a.countParts(len(a)-1, a[0].String()) * elementSize
}

// estimateSequenceCost accepts (stop), (start, stop), and three numbers. seq and untilStep differ in which of the last two is the
// step, so it assumes the smaller.
func estimateSequenceCost(a arguments) float64 {
	step := math.Inf(1)
	extent := 0.0
	for i := range a {
		n := math.Abs(a.number(i))
		extent = max(extent, n)
		if n > 0 && i > 0 {
			step = min(step, n)
		}
	}
	if len(a) < 3 || extent > math.MaxInt32 {
		step = 1
	}
	return 2 * extent / step * elementSize
}

var verbPattern = regexp.MustCompile(`%[^a-zA-Z%]*`)
var widthPattern = regexp.MustCompile(`\d+|\*`)

// estimatePrintfCost sums the widths of the verbs. A verb with an index is charged for all arguments, since it can repeat any.
func estimatePrintfCost(a arguments) float64 {
	const maxWidth = 1e6 // fmt's own limit
	cost := 0.0
	argumentBytes := 0
	for _, arg := range a[1:] {
		argumentBytes += estimateSize(arg, 0, maxValueBytes)
	}
	for _, flags := range verbPattern.FindAllString(a[0].String(), -1) {
		if strings.Contains(flags, "[") {
			cost += float64(argumentBytes)
		}
		for _, digits := range widthPattern.FindAllString(flags, -1) {
			n, err := strconv.ParseFloat(digits, 64)
			if err != nil {
				n = maxWidth
			}
			// A width pads each element of a list.
			cost += n * float64(argumentBytes/elementSize) / float64(len(a))
		}
	}
	return cost
}

// countRegexInstructions is the number of instructions that an expression compiles to, each
// of which a search may run for every byte of text.
func countRegexInstructions(expression string) float64 {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return 0 // The function reports the syntax error.
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return 0
	}
	return float64(len(program.Inst))
}

func estimateMatchCost(a arguments) float64 {
	return countRegexInstructions(a[0].String()) * a.length(1) / 16
}

// newScanEstimator assumes a search from each byte of argument textIndex, each of which can read to its end.
func newScanEstimator(textIndex int) func(arguments) float64 {
	return func(a arguments) float64 {
		n := a.length(textIndex)
		return countRegexInstructions(a[0].String()) * (n + n*n/2048)
	}
}

func estimateReplaceCost(a arguments) float64 {
	return newScanEstimator(1)(a) + (a.length(1)+1)*a.length(2)
}
