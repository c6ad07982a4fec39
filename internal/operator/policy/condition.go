package policy

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/cel-go/common/types"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
)

// conditionInput has the values of the variables of a condition, other than request.
// Each is a pointer to a Kubernetes object, or its unstructured content.
type conditionInput struct {
	// object defaults to the request's object, without the mutations of the current phase.
	object any
	// volume defaults to null.
	volume any
}

// buildVariables returns the CEL activation for input. CEL calls each function at most once, when an expression reads the variable.
func (input conditionInput) buildVariables(request *admission.Request) map[string]any {
	return map[string]any{
		variableVolume:  func() any { return toVariable(input.volume) },
		variableRequest: func() any { return toRequestVariable(request.AdmissionRequest) },
		variableObject: func() any {
			if input.object != nil {
				return toVariable(input.object)
			}
			received, err := admission.DecodeReceived[map[string]any](request)
			if err != nil {
				return types.WrapErr(err)
			}
			return *received
		},
	}
}

func toVariable(value any) any {
	switch value.(type) {
	case nil:
		return types.NullValue
	case map[string]any:
		return value
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(value)
	if err != nil {
		return types.WrapErr(err)
	}
	return fields
}

func toRequestVariable(request admissionv1.AdmissionRequest) any {
	request.Object = runtime.RawExtension{}
	request.OldObject = runtime.RawExtension{}
	request.Options = runtime.RawExtension{}
	variable := toVariable(&request)
	if fields, ok := variable.(map[string]any); ok {
		delete(fields, "object")
		delete(fields, "oldObject")
		delete(fields, "options")
	}
	return variable
}

// A conditionError is the failure of a valid condition on one object.
type conditionError struct {
	path  *field.Path
	name  string
	cause error
}

func (e conditionError) Error() string {
	subject := e.path.String()
	if e.name != "" {
		subject += " (" + e.name + ")"
	}
	return fmt.Sprintf("the condition %s failed to evaluate: %.300s", subject, e.cause)
}

// evaluateConditions reports whether all of conditions, a list at path in r, are true. One that is false overrides any error.
// r must be valid and rendered.
func (r *rule) evaluateConditions(path *field.Path, conditions []v1beta2.RuleCondition, variables map[string]any) (bool, error) {
	var firstErr error
	for i, condition := range conditions {
		isTrue, err := r.programs[condition.Expression].Evaluate(variables)
		if err == nil && !isTrue {
			return false, nil
		}
		if err != nil && firstErr == nil {
			firstErr = conditionError{path.Index(i), condition.Name, err}
		}
	}
	return firstErr == nil, firstErr
}

func (r *rule) hasConditions() bool { return len(r.Conditions) > 0 }

func (r *rule) hasConditionError() bool {
	_, found := errors.AsType[conditionError](r.err)
	return found
}

// readsRequest reports whether r is valid and one of its enforce.conditions reads the variable request.
func (r *rule) readsRequest() bool {
	readsRequest := func(condition v1beta2.RuleCondition) bool {
		return r.programs[condition.Expression].Reads(variableRequest)
	}
	return r.err == nil && slices.ContainsFunc(r.Conditions, readsRequest)
}

// filterByConditions returns eval.candidates without the rules that have a false condition for input.
// A rule whose conditions fail is replaced by a copy with err set, so the failure affects only the checks that the rule configures.
func (eval *evaluator) filterByConditions(input conditionInput) []*rule {
	if !slices.ContainsFunc(eval.candidates, (*rule).hasConditions) {
		return eval.candidates
	}
	variables := input.buildVariables(eval.Request)
	var rules []*rule
	for _, r := range eval.candidates {
		if r.err != nil || !r.hasConditions() {
			rules = append(rules, r)
			continue
		}
		applies, err := r.evaluateConditions(r.enforcePath("conditions"), r.Conditions, variables)
		if err != nil {
			failed := *r
			failed.err = err
			rules = append(rules, &failed)
		} else if applies {
			rules = append(rules, r)
		}
	}
	return rules
}

// warnConditionError warns, once, that the audit rule r is skipped because a condition failed. It ignores any other error.
func (eval *evaluator) warnConditionError(r *rule) {
	if !r.hasConditionError() {
		return
	}
	warning := admission.Warn(nil, "%s of tenant %q does not audit %s: %v", r, eval.tenant.Name, eval.Describe(), r.err)
	if !slices.ContainsFunc(eval.findings, func(f keyedFinding) bool { return f.Message == warning.Message }) {
		eval.addFinding(warning, "conditions of "+r.String(), "")
	}
}

// denyMutationError denies an object that r would mutate if its conditions had not failed. The validating phase cannot report this
// error, since it evaluates the conditions on the mutated object. An audit rule denies nothing, and a terminating object is not mutated.
func (eval *evaluator) denyMutationError(r *rule) {
	if !r.isAudit() && !eval.isTerminating() {
		eval.denyOnError(r.err)
	}
}
