package view

import (
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

// MatchesSelector reports whether labels match selector. A nil selector matches everything, and one with an unknown operator
// matches nothing. It does not allocate, so selectors need not be compiled and cached.
func MatchesSelector(selector *metav1.LabelSelector, labels map[string]string) bool {
	if selector == nil {
		return true
	}
	for key, expected := range selector.MatchLabels {
		if value, found := labels[key]; !found || value != expected {
			return false
		}
	}
	return !slices.ContainsFunc(selector.MatchExpressions, func(term metav1.LabelSelectorRequirement) bool {
		value, found := labels[term.Key]
		listed := found && slices.Contains(term.Values, value)
		switch term.Operator {
		case metav1.LabelSelectorOpIn:
			return !listed
		case metav1.LabelSelectorOpNotIn:
			return listed
		case metav1.LabelSelectorOpExists:
			return !found
		case metav1.LabelSelectorOpDoesNotExist:
			return found
		default:
			return true
		}
	})
}

// ListSelectorKeys returns the labels that a selector reads, sorted.
func ListSelectorKeys(selector *metav1.LabelSelector) (keys []string) {
	if selector == nil {
		return nil
	}
	for key := range selector.MatchLabels {
		keys = append(keys, key)
	}
	for _, term := range selector.MatchExpressions {
		keys = append(keys, term.Key)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

type regexKey string

// CompileRegex compiles expression and caches the result.
func (v *View) CompileRegex(expression string) (*regexp.Regexp, error) {
	type result struct {
		*regexp.Regexp
		err error
	}
	compiled := Memoize(v, regexKey(expression), func() result {
		re, err := regexp.Compile(expression)
		return result{re, err}
	})
	return compiled.Regexp, compiled.err
}

// IsKeyDenied reports whether list denies key. A list whose deniedRegex does not compile denies every key.
func (v *View) IsKeyDenied(list v1beta2.DenyList, key string) bool {
	if list.DeniedRegex != "" {
		if re, err := v.CompileRegex(list.DeniedRegex); err != nil || re.MatchString(key) {
			return true
		}
	}
	return slices.Contains(list.Denied, key)
}
