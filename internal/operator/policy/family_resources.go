package policy

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	podresource "k8s.io/component-helpers/resource"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/builtin"
	"github.com/capstan-gitops/capstan/internal/kube/podtemplate"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

var resourcesFamily = &family{
	ruleFields:   []string{"enforce.workloads.resources"},
	validateRule: validateResourceRules,
	hooks: append(newTemplateMutationHooks(appliesResources, mutateTemplateResources),
		podMutation.newHook(mutateResources), podValidation.newHook(validateResources), templateValidation.newHook(validateResources)),
}

const reasonResources = "ForbiddenPodResources"

func appliesResources(e *v1beta2.Enforcement, kind *workloadKind) bool {
	return e.Workloads.Resources != nil && e.Action != v1beta2.ActionAudit && targetsKind(&e.Workloads, kind.name)
}

func validateResourceRules(v *validator, r *rule) {
	resources := r.Workloads.Resources
	if resources == nil {
		return
	}
	for i, target := range r.Workloads.Targets {
		_, part := splitTarget(target)
		hasNoResources := part == "ephemeralcontainers" || part == "volumes"
		v.denyIf(hasNoResources, r.enforcePath("workloads", "targets").Index(i), "%s have no resources", target)
	}

	path := r.enforcePath("workloads", "resources")
	v.denyIf(len(resources.Requests)+len(resources.Limits) == 0, path, "set requests, limits or both")
	for _, name := range slices.Sorted(maps.Keys(resources.Requests)) {
		validateResourcePolicy(v, path.Child("requests").Key(string(name)), r, name, v1beta2.LimitRule(resources.Requests[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(resources.Limits)) {
		limit := resources.Limits[name]
		limitPath := path.Child("limits").Key(string(name))
		validateResourcePolicy(v, limitPath, r, name, limit)
		needsRequest := limit.Policy == v1beta2.ResourceMatchRequest || limit.Policy == v1beta2.ResourceRatio
		v.denyIf(needsRequest && resources.Requests[name].Policy == v1beta2.ResourceRemove, limitPath,
			"%s needs the request, which this rule removes", limit.Policy)
	}
}

func validateResourcePolicy(v *validator, path *field.Path, r *rule, name corev1.ResourceName, entry v1beta2.LimitRule) {
	v.add(admission.DenyFieldErrors(builtin.ValidateContainerResourceName(name, path)...)...)
	v.denyIf(slices.Contains(r.Workloads.Targets, v1beta2.TargetPod) && !podresource.IsSupportedPodLevelResource(name), path,
		"the target pod takes only cpu, memory and hugepages")

	valuePath := path.Child("value")
	switch entry.Policy {
	case v1beta2.ResourceDefault:
		v.denyIf(entry.Value == nil || entry.Value.Sign() < 0, valuePath, "Default needs a value of 0 or more")
	case v1beta2.ResourceRatio:
		v.validateEnum(path, name, corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage)
		v.denyIf(entry.Value == nil || new(entry.Value.DeepCopy()).Cmp(quantityOne) < 0, valuePath, "Ratio needs a value of 1 or more")
	default:
		v.denyIf(entry.Value != nil, valuePath, "%s takes no value", entry.Policy)
	}
}

func isConstraint(entry v1beta2.LimitRule) bool {
	return entry.Policy != v1beta2.ResourcePreserve && entry.Policy != v1beta2.ResourceDefault
}

func validateResources(eval *evaluator, pod *podtemplate.Template) error {
	fields := listResourceFields(eval.rules)
	if len(fields) == 0 {
		return nil
	}
	for _, target := range listResourceTargets(pod) {
		for _, f := range fields {
			check := listCheck[v1beta2.LimitRule, resourceAmounts]{
				reason: reasonResources,
				entries: func(r *rule) []v1beta2.LimitRule {
					return slices.DeleteFunc(f.getPolicy(r, target), func(entry v1beta2.LimitRule) bool { return r.err == nil && !isConstraint(entry) })
				},
				matches: func(_ *view.View, r *rule, entry v1beta2.LimitRule, amounts resourceAmounts) (bool, error) {
					return f.isCompliant(amounts, entry) == r.isAllow(), nil
				},
				describe: describeConstraint,
			}
			// Preserve and Default cancel the constraints of earlier rules.
			cancelIndex, _ := f.findLastPolicy(eval.rules, target, func(entry v1beta2.LimitRule) bool { return !isConstraint(entry) })
			if _, err := check.evaluateRules(eval, eval.rules[cancelIndex+1:], f.getValue(target)); err != nil {
				return err
			}
		}
	}
	return nil
}

func describeConstraint(r *rule, entry v1beta2.LimitRule) []string {
	description := "an unset value"
	switch entry.Policy {
	case v1beta2.ResourceMatchRequest:
		description = "a limit equal to the request"
	case v1beta2.ResourceRatio:
		description = fmt.Sprintf("a request above 0 with a limit of at most %s times the request", new(entry.Value.DeepCopy()).AsDec())
	}
	return describeCompliance(r, description)
}
