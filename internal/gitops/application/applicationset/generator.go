package applicationset

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var (
	generatorKinds = []string{
		"list", "clusters", "git", "matrix", "merge", "oci", "scmProvider", "pullRequest", "clusterDecisionResource", "plugin",
	}
	errNoGenerator = errors.New("the entry has no known generator, such as list, git, clusters, matrix or merge")
	errTooManySets = fmt.Errorf("the generator yields more than the limit of %d parameter sets", maxParameterSets)
)

func listGeneratorKinds(entry map[string]any) []string {
	return slices.DeleteFunc(slices.Clone(generatorKinds), func(kind string) bool { return entry[kind] == nil })
}

// runGenerator returns the parameter sets of entry[kind] that match the selector of entry. depth is the number of
// enclosing matrix and merge generators.
func (e *expansion) runGenerator(entry map[string]any, kind string, depth int) ([]parameterSet, error) {
	var selector metav1.LabelSelector
	if err := DecodeValue(entry["selector"], &selector); err != nil {
		return nil, fmt.Errorf("selector: %w", err)
	}
	if err := validateSelector(selector); err != nil {
		return nil, err
	}
	sets, err := e.generateSets(kind, entry[kind], depth)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kind, err)
	}
	if len(sets) > maxParameterSets {
		return nil, errTooManySets
	}
	if isEmptySelector(selector) {
		return sets, nil
	}
	return slices.DeleteFunc(sets, func(set parameterSet) bool { return !matchSelector(selector, flattenValues(set.values)) }), nil
}

func (e *expansion) generateSets(kind string, fields any, depth int) ([]parameterSet, error) {
	switch kind {
	case "list":
		return decodeAndRun(fields, e.generateFromList)
	case "git":
		return decodeAndRun(fields, e.generateFromGit)
	case "clusters":
		return decodeAndRun(fields, e.generateFromClusters)
	case "matrix":
		return decodeAndRun(fields, func(generator combination) ([]parameterSet, error) { return e.generateMatrix(generator, depth) })
	case "merge":
		return decodeAndRun(fields, func(generator combination) ([]parameterSet, error) { return e.generateMerge(generator, depth) })
	}
	return nil, &UnavailableError{"this generator reads a service or a cluster, and is not run"}
}

func decodeAndRun[Generator any](fields any, run func(Generator) ([]parameterSet, error)) ([]parameterSet, error) {
	var generator Generator
	if err := DecodeValue(fields, &generator); err != nil {
		return nil, err
	}
	return run(generator)
}

type listGenerator struct {
	Elements     []map[string]any `json:"elements"`
	ElementsYAML string           `json:"elementsYaml"`
}

func (e *expansion) generateFromList(generator listGenerator) ([]parameterSet, error) {
	var sets []parameterSet
	for index, element := range generator.Elements {
		if !e.GoTemplate {
			if err := validateStringElement(element); err != nil {
				return nil, fmt.Errorf("elements[%d].%w", index, err)
			}
		}
		sets = append(sets, parameterSet{values: e.toParameters(element)})
	}
	var elements []map[string]any
	if err := parseYAML([]byte(generator.ElementsYAML), &elements); err != nil {
		return nil, fmt.Errorf("elementsYaml: %w", err)
	}
	for _, element := range elements {
		sets = append(sets, parameterSet{values: element})
	}
	return sets, nil
}

// validateStringElement returns an error unless element has only strings, at its top level and under "values".
func validateStringElement(element map[string]any) error {
	for _, key := range slices.Sorted(maps.Keys(element)) {
		if values, isMap := element[key].(map[string]any); isMap && key == "values" {
			if err := validateStringElement(values); err != nil {
				return fmt.Errorf("values.%w", err)
			}
		} else if _, isString := element[key].(string); !isString {
			return fmt.Errorf("%s is not a string: put it in quotes, or set spec.goTemplate", key)
		}
	}
	return nil
}

func isEmptySelector(selector metav1.LabelSelector) bool {
	return len(selector.MatchLabels) == 0 && len(selector.MatchExpressions) == 0
}

func validateSelector(selector metav1.LabelSelector) error {
	for _, requirement := range selector.MatchExpressions {
		switch requirement.Operator {
		case metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn:
			if len(requirement.Values) == 0 {
				return fmt.Errorf("selector: the operator %s of the key %q needs values", requirement.Operator, requirement.Key)
			}
		case metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist:
		default:
			return fmt.Errorf("selector: the operator is %q, expected In, NotIn, Exists or DoesNotExist", requirement.Operator)
		}
	}
	return nil
}

// matchSelector evaluates a valid selector. Package labels would reject a value such as a URL, which Argo CD accepts.
func matchSelector(selector metav1.LabelSelector, labels map[string]string) bool {
	for key, expected := range selector.MatchLabels {
		if actual, found := labels[key]; !found || actual != expected {
			return false
		}
	}
	for _, requirement := range selector.MatchExpressions {
		value, found := labels[requirement.Key]
		operator := requirement.Operator
		if operator == metav1.LabelSelectorOpIn || operator == metav1.LabelSelectorOpNotIn {
			found = found && slices.Contains(requirement.Values, value)
		}
		isNegated := operator == metav1.LabelSelectorOpNotIn || operator == metav1.LabelSelectorOpDoesNotExist
		if found == isNegated {
			return false
		}
	}
	return true
}
