package policy

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/template"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// matchText applies matcher to text. It returns an error if it needs matcher.Exp and that does not compile.
func matchText(v *view.View, matcher v1beta2.Matcher, text string) (bool, error) {
	found := slices.Contains(matcher.Exact, text)
	expression := strings.TrimSpace(matcher.Exp) // A YAML block scalar ends with a newline.
	if !found && expression != "" {
		regex, err := v.CompileRegex(expression)
		if err != nil {
			return false, err
		}
		found = regex.MatchString(text)
	}
	return found != matcher.Negate, nil
}

func describeMatcher(matcher v1beta2.Matcher) []string {
	choices := slices.Clone(matcher.Exact)
	if matcher.Exp != "" {
		choices = append(choices, fmt.Sprintf("values matching `%s`", strings.TrimSpace(matcher.Exp)))
	}
	if matcher.Negate {
		return []string{"all but " + strings.Join(choices, " and ")}
	}
	return choices
}

func toMatcher(list v1beta2.AllowList) v1beta2.Matcher {
	return v1beta2.Matcher{Exact: list.Allowed, Exp: list.AllowedRegex}
}

// isInAllowList reports whether list allows text. An allowedRegex that does not compile allows nothing.
func isInAllowList(v *view.View, list v1beta2.AllowList, text string) bool {
	matched, err := matchText(v, toMatcher(list), text)
	return err == nil && matched
}

func formatAllowList(list v1beta2.AllowList) string {
	return formatAllowed(describeMatcher(toMatcher(list)))
}

// anchoring is the anchors that an expression needs in order not to match inside a longer name.
type anchoring int

const (
	anchorStart anchoring = iota
	anchorBothEnds
)

// validateHostAllowList validates an allow list of registries or hostnames.
func (v *validator) validateHostAllowList(path *field.Path, list v1beta2.AllowList) {
	v.add(admission.ValidateRegex(path.Child("allowedRegex"), list.AllowedRegex)...)
	v.warnUnanchored(path.Child("allowedRegex"), list.AllowedRegex, anchorBothEnds)
	v.warnLiteralGlobs(path.Child("allowed"), list.Allowed)
	v.add(admission.WarnOfTemplate(path.Child("allowedRegex"), list.AllowedRegex)...)
	for i, host := range list.Allowed {
		v.add(admission.WarnOfTemplate(path.Child("allowed").Index(i), host)...)
	}
}

// warnHostMatcher reports the warnings for a matcher of hostnames or image references in r.
func (v *validator) warnHostMatcher(path *field.Path, r *rule, matcher v1beta2.Matcher, required anchoring) {
	v.warnLiteralGlobs(path.Child("exact"), matcher.Exact)
	// A missing anchor is a risk only if a match admits the value. Otherwise it makes the rule stricter.
	matchAdmits := !r.isAudit() && r.isAllow() != matcher.Negate
	if matchAdmits {
		v.warnUnanchored(path.Child("exp"), matcher.Exp, required)
	}
}

func (v *validator) warnLiteralGlobs(path *field.Path, exact []string) {
	for i, entry := range exact {
		v.warnIf(isGlob(entry) && !template.HasActions(entry), path.Index(i),
			"%q is compared literally, and * is not a wildcard here: use a regular expression", entry)
	}
}

var templateActionPattern = regexp.MustCompile(`(?s)\{\{.*?\}\}`)

func (v *validator) warnUnanchored(path *field.Path, expression string, required anchoring) {
	expression = strings.TrimSpace(expression)
	if !v.reportsWarnings || expression == "" {
		return
	}
	// A pipe in a template action is not an alternation.
	parsed, err := syntax.Parse(templateActionPattern.ReplaceAllString(expression, "x"), syntax.Perl)
	if err != nil {
		return
	}

	anchored := isAnchored(parsed, syntax.OpBeginText)
	remedy := "begin it with ^"
	if required == anchorBothEnds {
		anchored = anchored && isAnchored(parsed, syntax.OpEndText)
		remedy = "put it between ^ and $"
	}
	v.warnIf(!anchored, path, "`%s` is not anchored, so it also matches inside a longer name: %s", expression, remedy)
}

// isAnchored reports whether every alternative of regex has anchor, or an explicit .* or .+ in its position.
func isAnchored(regex *syntax.Regexp, anchor syntax.Op) bool {
	switch regex.Op {
	case syntax.OpAlternate, syntax.OpCapture:
		return !slices.ContainsFunc(regex.Sub, func(sub *syntax.Regexp) bool { return !isAnchored(sub, anchor) })
	case syntax.OpConcat:
		if anchor == syntax.OpBeginText {
			return isAnchored(regex.Sub[0], anchor)
		}
		return isAnchored(regex.Sub[len(regex.Sub)-1], anchor)
	case syntax.OpStar, syntax.OpPlus:
		return regex.Sub[0].Op == syntax.OpAnyCharNotNL
	}
	return regex.Op == anchor
}
