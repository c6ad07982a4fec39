package policy

import (
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// asGuard returns a hook that also acts in tenants that set none of its family's fields, on the requests that satisfy when.
func (h hook) asGuard(when admission.Expr) hook {
	h.guard = when
	return h
}

// buildRoutedRule returns the admission rule of s. Its requests are sent only for the tenants that use one of its families, and
// for its guards.
func buildRoutedRule(s ruleBuilder) admission.Rule {
	var guards []admission.Expr
	for _, f := range families {
		for _, h := range f.hooks {
			if h.stage == s && h.guard != "" {
				guards = append(guards, h.guard)
			}
		}
	}
	isGuarded := admission.Or(guards...)

	rule := s.buildRule()
	return rule.WithDynamicMatches(func(v *view.View) []admission.Match {
		var matches []admission.Match
		for _, m := range (admission.Table{rule}).ListMatches(rule.Phase, v) {
			if isGuarded != admission.Never {
				matches = append(matches, m.WithCondition(isGuarded))
			}
			if isGuarded != admission.Always {
				matches = append(matches, m.WithTenantFilter(func(t *v1beta2.Tenant) bool { return getUsedStages(v, t).Has(s) }))
			}
		}
		return matches
	}, view.Tenants)
}

type usedStagesKey generationKey

// getUsedStages returns the stages of the families of which t sets a field.
func getUsedStages(v *view.View, t *v1beta2.Tenant) sets.Set[ruleBuilder] {
	return view.Memoize(v, usedStagesKey{t.UID, t.Generation}, func() sets.Set[ruleBuilder] {
		stages := sets.New[ruleBuilder]()
		for f, r := range iterateUsedFamilies(&t.Spec) {
			// The Pod stages also enforce fields outside rules, so unlike a workloadStage, their matches do not test the targets.
			appliesToPods := r == nil || targetsKind(&r.Workloads, podKindName)
			for _, h := range f.hooks {
				if appliesToPods || h.stage != podMutation && h.stage != podValidation {
					stages.Insert(h.stage)
				}
			}
		}
		return stages
	})
}

// ListUsedSources returns the kinds that the policies of t read from the View.
func ListUsedSources(t *v1beta2.Tenant) []view.Source {
	var sources []view.Source
	for f := range iterateUsedFamilies(&t.Spec) {
		sources = appendUnique(sources, slices.Concat(f.sources, f.optionalSources)...)
	}
	return sources
}

// iterateUsedFamilies yields a family with nil if spec sets one of its tenantFields, and with each rule that sets one of its ruleFields.
func iterateUsedFamilies(spec *v1beta2.TenantSpec) iter.Seq2[*family, *rule] {
	return func(yield func(*family, *rule) bool) {
		withoutRules := *spec
		withoutRules.Rules = nil
		isSet := newFieldPredicate(&withoutRules)
		for _, f := range families {
			if slices.ContainsFunc(f.tenantFields, isSet) && !yield(f, nil) {
				return
			}
		}
		for _, r := range listUncompiledRules(spec) {
			isSet := newFieldPredicate(&r.body)
			for _, f := range families {
				if slices.ContainsFunc(f.ruleFields, isSet) && !yield(f, r) {
					return
				}
			}
		}
	}
}

// newFieldPredicate returns a function that reports whether obj sets the field at a dotted JSON path. If obj cannot be converted,
// every field counts as set, so that no policy is skipped.
func newFieldPredicate(obj any) func(path string) bool {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	paths := sets.New[string]()
	insertFieldPaths(paths, "", fields)
	return func(path string) bool { return err != nil || paths.Has(path) }
}

// insertFieldPaths inserts the dotted path of each field in value. The items of a list have the path of the list.
func insertFieldPaths(paths sets.Set[string], prefix string, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			insertFieldPaths(paths, prefix, item)
		}
	case map[string]any:
		for name, member := range value {
			paths.Insert(prefix + name)
			insertFieldPaths(paths, prefix+name+".", member)
		}
	}
}
