package policy

import (
	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// RuleStatuses are reports. No decision reads one.
var RuleStatuses = view.NewKind(&v1beta2.RuleStatus{}, view.Description{GVK: v1beta2.GroupVersion.WithKind("RuleStatus")})

// NoEffectMessage is the warning and the condition message for a RuleStatus that the operator did not create.
const NoEffectMessage = "the operator maintains only the RuleStatus " + v1beta2.ManagedRuleStatus +
	", and only as a report: declare rules in the Tenant"

// BuildRuleStatus returns the RuleStatus of namespace, without conditions. It omits the rules that have an error.
func (rules Ruleset) BuildRuleStatus(tenantName, namespace string) *v1beta2.RuleStatus {
	ruleStatus := &v1beta2.RuleStatus{Namespace: namespace, Name: v1beta2.ManagedRuleStatus, Labels: tenant.BuildGeneratedLabels(tenantName)}
	ruleStatus.Labels[v1beta2.LabelName] = ruleStatus.Name
	for _, r := range rules {
		if r.err != nil {
			continue
		}
		body := r.body
		body.Quota = nil // The generated GlobalResourceQuota reports it.
		normalized := body.DeepCopy()
		for i := range r.Metadata {
			normalized.Enforce.Metadata[i].APIGroups = listAPIGroups(&r.Metadata[i])
		}
		ruleStatus.Spec = append(ruleStatus.Spec, body)
		ruleStatus.Status.Rules = append(ruleStatus.Status.Rules, *normalized)
	}
	return ruleStatus
}

func validateRuleStatus(request *admission.Request, ruleStatus, old *v1beta2.RuleStatus) []admission.Finding {
	if request.Name == v1beta2.ManagedRuleStatus {
		return nil
	}
	return admission.ValidateRatcheted(ruleStatus, old, func(ruleStatus *v1beta2.RuleStatus) []admission.Finding {
		var v validator
		v.add(admission.Warn(nil, "%s has no effect: %s", request.Describe(), NoEffectMessage))
		for i, body := range ruleStatus.Spec {
			v.validateRule(newRule(specPath, i, body))
		}
		return v.findings
	})
}
