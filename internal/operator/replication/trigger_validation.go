package replication

import (
	"cmp"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	validatecontent "k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

const (
	defaultTriggerInterval = 10 * time.Second
	minTriggerInterval     = time.Second
	maxTriggerInterval     = 24 * time.Hour
	// maxTriggerResources applies to each trigger, and maxTriggerConditions to all triggers of a replication.
	maxTriggerResources  = 16
	maxTriggerConditions = 256
)

var (
	triggersPath      = specPath.Child("triggers")
	triggerOperations = []string{string(admissionv1.Create), string(admissionv1.Update), string(admissionv1.Delete)}
)

// TriggerInterval returns spec.triggerMinInterval and whether it is valid. If it is not, it returns the default.
func (r *Replication) TriggerInterval() (time.Duration, bool) {
	interval, err := time.ParseDuration(cmp.Or(r.Spec.TriggerMinInterval, defaultTriggerInterval.String()))
	if err != nil || interval < minTriggerInterval || interval > maxTriggerInterval {
		return defaultTriggerInterval, false
	}
	return interval, true
}

// NewTriggerError returns the PlanError of the trigger at index.
func NewTriggerError(index int, cause error) *PlanError {
	return newPlanError(triggersPath.Index(index).String(), cause)
}

// CheckTriggers returns an error if a stored trigger is invalid. That does not stop the replication or its other triggers.
func (r *Replication) CheckTriggers() []*PlanError {
	if err := admission.ToError(r.validateTriggers()); err != nil {
		return []*PlanError{{Subject: triggersPath.String(), Err: err}}
	}
	return nil
}

// validateTriggers returns only denials.
func (r *Replication) validateTriggers() []admission.Finding {
	var findings []admission.Finding
	if _, isValid := r.TriggerInterval(); !isValid {
		findings = append(findings, admission.Deny(specPath.Child("triggerMinInterval"),
			"%q is not a duration from 1s to 24h", r.Spec.TriggerMinInterval))
	}
	for i := range r.Spec.Triggers {
		findings = append(findings, r.validateTrigger(i)...)
	}
	return findings
}

func (r *Replication) validateTrigger(index int) []admission.Finding {
	trigger := &r.Spec.Triggers[index]
	path := triggersPath.Index(index)
	findings := slices.Concat(
		admission.ValidateSelector(path.Child("namespaceSelector"), &trigger.NamespaceSelector),
		admission.ValidateSelector(path.Child("objectSelector"), &trigger.ObjectSelector),
		r.validateTriggerConditions(path.Child("matchConditions"), index),
	)
	denyIf := func(isInvalid bool, path *field.Path, format string, args ...any) {
		if isInvalid {
			findings = append(findings, admission.Deny(path, format, args...))
		}
	}

	isUnknown := func(operation string) bool { return !slices.Contains(triggerOperations, operation) }
	isWildcard := slices.Equal(trigger.Operations, []string{anyOperation})
	denyIf(len(trigger.Operations) == 0 || !isWildcard && slices.ContainsFunc(trigger.Operations, isUnknown), path.Child("operations"),
		"is %q, expected any of CREATE, UPDATE and DELETE, or only *", trigger.Operations)
	validateNames := func(name string, values []string, allowEmpty bool) {
		isInvalid := func(value string) bool { return strings.ContainsAny(value, "*/") || value == "" && !allowEmpty }
		denyIf(len(values) == 0 || slices.ContainsFunc(values, isInvalid), path.Child(name),
			"is %q, expected one or more names without * or /", values)
	}
	validateNames("apiGroups", trigger.APIGroups, true)
	validateNames("apiVersions", trigger.APIVersions, false)
	validateNames("resources", trigger.Resources, false)
	resourceCount := len(ListTriggerResources(*trigger))
	denyIf(resourceCount > maxTriggerResources, path,
		"has %d combinations of group, version and resource, and the limit is %d: split it", resourceCount, maxTriggerResources)
	denyIf(trigger.Scope != "" && trigger.Scope != string(registrationv1.NamespacedScope), path.Child("scope"),
		"is %q, expected Namespaced", trigger.Scope)
	denyIf(!r.ID.IsGlobal() && len(view.ListSelectorKeys(&trigger.NamespaceSelector)) > 0, path.Child("namespaceSelector"),
		"cannot be set, because a TenantResource watches only its own namespace")
	denyIf(len(trigger.Audience) > 0, path.Child("audience"), "cannot be set, because a watch does not report who made a change")
	return findings
}

func (r *Replication) validateTriggerConditions(path *field.Path, index int) []admission.Finding {
	conditions := r.Spec.Triggers[index].MatchConditions
	if count := countConditions(r.Spec.Triggers[:index+1]); count > maxTriggerConditions && len(conditions) > 0 {
		return []admission.Finding{admission.Deny(path,
			"takes the replication to %d conditions, and the limit is %d: combine some", count, maxTriggerConditions)}
	}
	var findings []admission.Finding
	for i, condition := range conditions {
		if len(validatecontent.IsLabelKey(condition.Name)) > 0 {
			findings = append(findings, admission.Deny(path.Index(i).Child("name"), "%q is not a qualified name", condition.Name))
		}
		if err := triggerCompiler.Compile(condition.Expression).Err; err != nil {
			findings = append(findings, admission.Deny(path.Index(i).Child("expression"), "%v", err))
		}
	}
	return findings
}

func countConditions(triggers []v1beta2.Trigger) int {
	count := 0
	for _, trigger := range triggers {
		count += len(trigger.MatchConditions)
	}
	return count
}
