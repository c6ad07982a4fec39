package policy

import (
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/podtemplate"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A classCheck evaluates the name of a class against one list of class matchers in each rule.
type classCheck struct {
	source view.Source
	kind   string
	// ruleField is the JSON path of the list in a rule.
	ruleField string
	list      listCheck[v1beta2.ClassMatcher, string]
}

func newClassCheck(source view.Source, ruleField string, entries func(*rule) []v1beta2.ClassMatcher) classCheck {
	kind := source.Describe().GVK.Kind
	return classCheck{source: source, kind: kind, ruleField: ruleField, list: listCheck[v1beta2.ClassMatcher, string]{
		reason:  "Forbidden" + kind,
		entries: entries,
		matches: func(v *view.View, _ *rule, entry v1beta2.ClassMatcher, name string) (bool, error) {
			if entry.Selector != nil {
				if class, exists := v.Lookup(source, "", name); exists && view.MatchesSelector(entry.Selector, class.GetLabels()) {
					return true, nil
				}
			}
			return matchText(v, toNameMatcher(entry), name)
		},
		describe: func(_ *rule, entry v1beta2.ClassMatcher) []string {
			choices := describeMatcher(toNameMatcher(entry))
			if entry.Selector != nil {
				choices = append(choices, "classes matching the selector "+formatJSON(entry.Selector))
			}
			return choices
		},
	}}
}

func toNameMatcher(entry v1beta2.ClassMatcher) v1beta2.Matcher {
	return v1beta2.Matcher{Exact: entry.Exact, Exp: entry.Exp, Negate: entry.Negate}
}

func (c classCheck) validateRule(v *validator, r *rule) {
	for i, entry := range c.list.entries(r) {
		path := r.enforcePath(strings.Split(c.ruleField, ".")[1:]...).Index(i)
		hasNames := len(entry.Exact) > 0 || entry.Exp != ""
		v.denyIf(!hasNames && entry.Selector == nil, path, "set exact, exp or selector")
		v.denyIf(!hasNames && entry.Negate, path.Child("negate"), "needs exact or exp: it does not invert the selector")
		v.denyIf(entry.Exp != "" && strings.TrimSpace(entry.Exp) == "", path.Child("exp"), "must not be blank")
		for j, name := range entry.Exact {
			v.denyIf(v.isFinal(name) && len(validation.IsDNS1123Subdomain(name)) > 0, path.Child("exact").Index(j),
				"%q is not a DNS subdomain, so no %s has that name", name, c.kind)
		}
		v.validateTemplatedSelector(path.Child("selector"), entry.Selector)
	}
}

// validateTemplatedSelector validates selector, except for the syntax of the keys and values that are yet to be rendered.
func (v *validator) validateTemplatedSelector(path *field.Path, selector *metav1.LabelSelector) {
	selector = selector.DeepCopy()
	walker{visitString: func(_ *field.Path, _ templateMode, text string) string {
		if v.isFinal(text) {
			return text
		}
		return "template"
	}}.walkValue(path, reflect.ValueOf(selector), templateModes{value: modeText, key: modeText})
	v.add(admission.ValidateSelector(path, selector)...)
}

// evaluateName evaluates the class name at path. It skips an empty name.
func (c classCheck) evaluateName(eval *evaluator, rules []*rule, path *field.Path, name string) error {
	if name == "" || !c.list.hasEntries(rules) {
		return nil
	}
	value := newFieldValue(path, c.kind, name)
	// A class that does not exist is denied, because it could be created later with labels that a rule denies.
	if r := c.findRuleThatNeedsClass(eval.View, rules, name); r != nil {
		eval.denyValue(c.list.reason, value, "it does not exist, and %s selects classes by label", r).Retryable = true
		return nil
	}
	_, err := c.list.evaluateRules(eval, rules, value)
	return err
}

// findRuleThatNeedsClass returns an allow or deny rule whose result depends on the labels of a class that does not exist, or nil.
func (c classCheck) findRuleThatNeedsClass(v *view.View, rules []*rule, name string) *rule {
	if _, exists := v.Lookup(c.source, "", name); exists {
		return nil
	}
	for _, r := range rules {
		entries := c.list.entries(r)
		hasSelector := slices.ContainsFunc(entries, func(entry v1beta2.ClassMatcher) bool { return entry.Selector != nil })
		if r.isAudit() || r.err != nil || !hasSelector {
			continue
		}
		if entry, _ := c.list.findMatch(v, r, entries, name); entry == nil {
			return r
		}
	}
	return nil
}

// evaluateRequired is evaluateName for an object that must name a class.
func (c classCheck) evaluateRequired(eval *evaluator, rules []*rule, path *field.Path, name string) error {
	if name == "" {
		missing := c.list
		missing.reason = "Missing" + c.kind
		missing.evaluateMissing(eval, rules, path, c.kind)
	}
	return c.evaluateName(eval, rules, path, name)
}

// evaluatePod evaluates the class in the pod spec's field fieldName. A Pod may name none. A template must name one: its Pods would
// get the default class in a request of their controller, which the rule's audience may not include.
func (c classCheck) evaluatePod(eval *evaluator, pod *podtemplate.Template, fieldName, name string) error {
	if !c.list.hasEntries(eval.rules) {
		return nil
	}
	rules := filterByLocation(eval.rules, pod, v1beta2.TargetPod)
	if pod.Kind == podKindName {
		return c.evaluateName(eval, rules, pod.SpecPath().Child(fieldName), name)
	}
	return c.evaluateRequired(eval, rules, pod.SpecPath().Child(fieldName), name)
}
