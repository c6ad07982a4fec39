package policy

import (
	"github.com/capstan-gitops/capstan/internal/operator/admission"
)

// A ruleScope selects the rules that have a check for a request. Other rules, with their conditions, are not evaluated.
type ruleScope = func(*rule) bool

func allRules(*rule) bool { return true }

// newScopedEvaluator returns an evaluator for a request in a tenant's namespace.
func newScopedEvaluator(request *admission.Request, scope ruleScope) *evaluator {
	return newEvaluator(request, request.Tenant, filterRules(GetRuleset(request.View, request.Tenant, request.NamespaceObject), scope))
}

// runValidations returns the findings for obj, without those that old also has.
func runValidations[T any](request *admission.Request, obj, old *T, functions ...validateFunc[T]) []admission.Finding {
	return runScopedValidations(request, allRules, obj, old, functions...)
}

// runScopedValidations is runValidations for the rules in scope.
func runScopedValidations[T any](
	request *admission.Request, scope ruleScope, obj, old *T, functions ...validateFunc[T],
) []admission.Finding {
	if request.Tenant == nil || obj == nil {
		return nil
	}
	eval := newScopedEvaluator(request, scope)
	validate := func(state *T) []keyedFinding {
		for _, function := range functions {
			eval.denyOnError(function(eval, state))
		}
		return eval.takeFindings()
	}

	current := validate(obj)
	if len(current) == 0 || old == nil {
		return ratchetFindings(current, nil)
	}
	return ratchetFindings(current, eval.listExemptFindings(func() []keyedFinding { return validate(old) }))
}

func runMutations[T any](request *admission.Request, obj, old *T, functions ...mutateFunc[T]) []admission.Finding {
	return runScopedMutations(request, allRules, obj, old, functions...)
}

func runScopedMutations[T any](request *admission.Request, scope ruleScope, obj, old *T, functions ...mutateFunc[T]) []admission.Finding {
	if request.Tenant == nil || obj == nil {
		return nil
	}
	eval := newScopedEvaluator(request, scope)
	for _, function := range functions {
		eval.denyOnError(function(eval, obj, old))
	}
	return ratchetFindings(eval.takeFindings(), nil)
}
