package quota

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/client-go/util/jsonpath"

	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
)

const maxPathLength = 1024

// compilePath validates and compiles path. The result is not cached, because it is cheap and not safe for concurrent use.
func compilePath(path string) (*jsonpath.JSONPath, error) {
	switch {
	case !strings.HasPrefix(path, "."):
		return nil, errors.New("a path must begin with a dot, and has no braces")
	case len(path) > maxPathLength:
		return nil, fmt.Errorf("a path may have %d characters at most", maxPathLength)
	case strings.ContainsAny(path, "\t\r\n"):
		return nil, errors.New("a path may have no tab or line break")
	}
	template := "{" + path + "}"
	parsed, err := jsonpath.Parse("", template)
	if err != nil {
		return nil, err
	}
	if len(parsed.Root.Nodes) != 1 {
		return nil, errors.New("a path has no braces")
	}
	if err := validatePathSteps(parsed.Root, new(0)); err != nil {
		return nil, err
	}
	compiled := jsonpath.New("").AllowMissingKeys(true)
	return compiled, compiled.Parse(template)
}

// validatePathSteps allows at most one recursive descent or union, so that evaluation time is proportional to the object's size.
func validatePathSteps(node jsonpath.Node, fanOutCount *int) error {
	var err error
	switch node := node.(type) {
	case *jsonpath.ListNode:
		for _, step := range node.Nodes {
			err = errors.Join(err, validatePathSteps(step, fanOutCount))
		}
	case *jsonpath.FilterNode:
		err = errors.Join(validatePathSteps(node.Left, fanOutCount), validatePathSteps(node.Right, fanOutCount))
	case *jsonpath.IdentifierNode:
		err = fmt.Errorf("%q is not a step of a path", node.Name)
	case *jsonpath.RecursiveNode, *jsonpath.UnionNode:
		*fanOutCount++
		if *fanOutCount == 2 {
			err = errors.New("a path may have one recursive descent or union at most")
		}
	}
	return err
}

// sumPath sums the quantities at path in fields. Its errors omit the values, which may come from a Secret.
func sumPath(path string, fields map[string]any) (quantity, error) {
	compiled, err := compilePath(path)
	if err != nil {
		return quantity{}, fmt.Errorf("path %s: %w", path, err)
	}
	results, err := compiled.FindResults(fields)
	if err != nil || len(results[0]) == 0 {
		return quantity{}, fmt.Errorf("the object has no value at %s", path)
	}

	var sum quantity
	for _, result := range results[0] {
		text := fmt.Sprint(result.Interface())
		if number, ok := result.Interface().(float64); ok {
			text = strconv.FormatFloat(number, 'f', -1, 64)
		}
		amount, err := resourcequota.ParseQuantity(text)
		if err != nil {
			return quantity{}, fmt.Errorf("the value at %s is %w", path, err)
		}
		sum.Add(amount)
	}
	return sum, nil
}

// splitFieldSelector splits term at its operator. An operator inside brackets or quotes belongs to the path.
func splitFieldSelector(term string) (path, operator, value string) {
	var depth int
	var quote rune
	for i, char := range term {
		switch {
		case quote != 0:
			if char == quote {
				quote = 0
			}
		case char == '"' || char == '\'':
			quote = char
		case char == '[':
			depth++
		case char == ']':
			depth--
		case depth == 0:
			for _, operator := range []string{"!=", "==", "="} {
				if value, found := strings.CutPrefix(term[i:], operator); found {
					return strings.TrimSpace(term[:i]), operator, unquote(strings.TrimSpace(value))
				}
			}
		}
	}
	return strings.TrimSpace(term), "", ""
}

func unquote(value string) string {
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		return value[1:last]
	}
	return value
}

func matchesFieldSelector(term string, fields map[string]any) (bool, error) {
	path, operator, value := splitFieldSelector(term)
	compiled, err := compilePath(path)
	if err != nil {
		return false, fmt.Errorf("field selector %s: %w", term, err)
	}
	var text strings.Builder
	// A missing field evaluates to "". Other errors are replaced, because they quote values that may come from a Secret.
	if err := compiled.Execute(&text, fields); err != nil && !strings.HasPrefix(err.Error(), "array index out of bounds") {
		return false, fmt.Errorf("field selector %s does not match the types of the object's fields", term)
	}
	switch actual := text.String(); operator {
	case "":
		return actual != "" && actual != "0" && !strings.EqualFold(actual, "false"), nil
	case "!=":
		return actual != value, nil
	default:
		return actual == value, nil
	}
}
