package policy

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
)

// Alerts match on event reasons and actions, so those of every family are spelled as in Capsule.
const reasonAudit = "NamespaceRuleAudit"

// A fieldValue is a value in an object that a policy evaluates. description and the JSON encoding of value
// identify it across an update, whatever its path, so a struct V must export the fields that matter.
type fieldValue[V any] struct {
	path        *field.Path
	description string
	value       V
}

func newFieldValue[V any](path *field.Path, description string, value V) fieldValue[V] {
	return fieldValue[V]{path, description, value}
}

func (v fieldValue[V]) encodeValue() string {
	encoded, err := json.Marshal(v.value)
	if err != nil {
		return fmt.Sprintf("%#v", v.value)
	}
	return string(encoded)
}

// String quotes a string or a fmt.Stringer, and prints any other value as JSON.
func (v fieldValue[V]) String() string {
	const maxLength = 200
	_, isStringer := any(v.value).(fmt.Stringer)
	format := "the %s %q"
	text := fmt.Sprint(v.value)
	if !isStringer && reflect.TypeFor[V]().Kind() != reflect.String {
		format = "the %s %s"
		text = v.encodeValue()
	}
	if len(text) > maxLength {
		return fmt.Sprintf(format+"…", v.description, text[:maxLength])
	}
	return fmt.Sprintf(format, v.description, text)
}

// A findingKey identifies a violation independently of its message and field path, so reordering a list does not change it.
type findingKey struct {
	severity            admission.Severity
	reason, description string
	// encodedValue is empty for a missing value.
	encodedValue string
}

type keyedFinding struct {
	admission.Finding
	key findingKey
	// isError marks a failed evaluation, which is never exempt.
	isError bool
}

// An evaluator applies one Tenant's policies to one request and collects the findings.
type evaluator struct {
	*admission.Request
	tenant *v1beta2.Tenant
	// candidates select the namespace and have the caller in their audience.
	candidates []*rule
	// rules are the candidates whose enforce.conditions are not false.
	rules    []*rule
	findings []keyedFinding
}

func newEvaluator(request *admission.Request, t *v1beta2.Tenant, rules Ruleset) *evaluator {
	eval := &evaluator{Request: request, tenant: t, candidates: rules.filterByAudience(request, t)}
	eval.rules = eval.filterByConditions(conditionInput{})
	return eval
}

func (eval *evaluator) takeFindings() []keyedFinding {
	findings := eval.findings
	eval.findings = nil
	return findings
}

// listExemptFindings returns the findings from which an update is exempt. validateStored validates the stored object with eval.rules.
//
// Conditions are evaluated on the stored object, so a rule that starts to apply with the update exempts nothing. If the conditions of
// a rule fail or read the request, it is unknown whether the rule applied when the object was stored. Such a rule exempts nothing
// either, unless the object is terminating.
func (eval *evaluator) listExemptFindings(validateStored func() []keyedFinding) []keyedFinding {
	if !slices.ContainsFunc(eval.candidates, (*rule).hasConditions) {
		return validateStored()
	}
	_, stored, err := admission.Decode[map[string]any](eval.Request)
	if err != nil || stored == nil {
		return nil
	}
	defer func(current []*rule) { eval.rules = current }(eval.rules)

	storedRules := eval.filterByConditions(conditionInput{object: *stored})
	eval.rules = storedRules
	exempt := validateStored()
	eval.rules = filterRules(storedRules, func(r *rule) bool { return !r.hasConditionError() && !r.readsRequest() })
	if len(eval.rules) == len(storedRules) || eval.isTerminating() {
		return exempt
	}
	remaining := validateStored()
	return slices.DeleteFunc(exempt, func(finding keyedFinding) bool {
		return !slices.ContainsFunc(remaining, func(other keyedFinding) bool { return other.key == finding.key })
	})
}

// isTerminating reports whether the stored object has a deletionTimestamp.
func (eval *evaluator) isTerminating() bool {
	_, stored, err := admission.Decode[metav1.PartialObjectMetadata](eval.Request)
	return err == nil && stored != nil && stored.DeletionTimestamp != nil
}

// ratchetFindings returns current without as many findings of each key as previous has.
func ratchetFindings(current, previous []keyedFinding) []admission.Finding {
	exemptCounts := map[findingKey]int{}
	for _, finding := range previous {
		exemptCounts[finding.key]++
	}

	var findings []admission.Finding
	for _, finding := range current {
		exemptCounts[finding.key]--
		if finding.isError || exemptCounts[finding.key] < 0 {
			findings = append(findings, finding.Finding)
		}
	}
	return findings
}

// addFinding records finding. The returned pointer is valid until the next finding is added.
func (eval *evaluator) addFinding(finding admission.Finding, description, encodedValue string) *keyedFinding {
	key := findingKey{finding.Severity, finding.Reason, description, encodedValue}
	eval.findings = append(eval.findings, keyedFinding{Finding: finding, key: key})
	return &eval.findings[len(eval.findings)-1]
}

// denyValue denies value. format and args give the cause or the remedy.
func (eval *evaluator) denyValue[V any](reason string, value fieldValue[V], format string, args ...any) *keyedFinding {
	denial := admission.Deny(value.path, "tenant %q denies %s in %s: %s",
		eval.tenant.Name, value, eval.Describe(), fmt.Sprintf(format, args...))
	return eval.addFinding(denial.WithEvent(reason), value.description, value.encodeValue())
}

// denyMissing denies an object in which path is unset. format and args give the cause or the remedy.
func (eval *evaluator) denyMissing(reason string, path *field.Path, description, format string, args ...any) {
	denial := admission.Deny(path, "tenant %q requires the %s of %s to be set: %s",
		eval.tenant.Name, description, eval.Describe(), fmt.Sprintf(format, args...))
	eval.addFinding(denial.WithEvent(reason), description, "")
}

func (eval *evaluator) denyOnError(err error) {
	if err == nil {
		return
	}
	denial := admission.Deny(nil, "tenant %q denies %s because a policy failed to evaluate: %v: ask an administrator to check the policy",
		eval.tenant.Name, eval.Describe(), err)
	eval.findings = append(eval.findings, keyedFinding{Finding: denial, isError: true})
}

// newAuditFinding returns the warning of the audit rule r. denialReason is the reason with which a deny rule would report subject.
func (eval *evaluator) newAuditFinding(r *rule, denialReason string, path *field.Path, subject string) admission.Finding {
	finding := admission.Warn(path, "%s of tenant %q audits %s in %s", r, eval.tenant.Name, subject, eval.Describe())
	finding.Reason = reasonAudit
	finding.Action = admission.ActionAudit
	finding.Category = denialReason
	return finding
}

// formatAllowed lists the distinct choices for a denial message, up to maxChoices.
func formatAllowed[S ~string](choices []S) string {
	const maxChoices = 10
	var distinct []string
	for _, choice := range choices {
		distinct = appendUnique(distinct, string(choice))
		if len(distinct) > maxChoices {
			distinct[maxChoices] = "and more"
			break
		}
	}
	if len(distinct) == 0 {
		return "none is allowed"
	}
	return "allowed: " + strings.Join(distinct, ", ")
}
