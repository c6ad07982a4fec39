package quota

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

func validateTenantWrite(r *admission.Request, t, old *v1beta2.Tenant) []admission.Finding {
	findings := admission.ValidateRatcheted(t, old, func(t *v1beta2.Tenant) []admission.Finding {
		return append(ValidateTenant(t), ValidateRuleQuotaNames(r.View, t)...)
	})
	if old == nil || admission.IsDenied(findings) {
		return findings
	}
	oldQuotas := BuildRuleQuotas(old)
	forEachRuleQuota(t, func(path *field.Path, q *v1beta2.GlobalResourceQuota) {
		unchanged := slices.ContainsFunc(oldQuotas, func(previous *v1beta2.GlobalResourceQuota) bool {
			return previous.Name == q.Name && quotav1.Equals(previous.Spec.Quota.Hard, q.Spec.Quota.Hard)
		})
		if existing := GlobalQuotas.Get(r.View, "", q.Name); !unchanged && existing != nil && GetTenantName(existing) == t.Name {
			findings = append(findings, validateShrink(r.View, path.Child("hard"), q.Spec, existing)...)
		}
	})
	return findings
}

// ValidateTenant validates the count annotations and rule quotas of t. Package tenant validates spec.resourceQuotas.
func ValidateTenant(t *v1beta2.Tenant) []admission.Finding {
	var findings []admission.Finding
	for _, annotation := range parseCountAnnotations(t) {
		for _, message := range []string{annotation.keyError, annotation.valueError} {
			if message != "" {
				findings = append(findings, admission.Deny(field.NewPath("metadata", "annotations").Key(annotation.key), "%s", message))
			}
		}
	}
	seenNames := map[string]bool{}
	forEachRuleQuota(t, func(path *field.Path, q *v1beta2.GlobalResourceQuota) {
		findings = append(findings, validateHard(q.Spec, path)...)
		if seenNames[q.Name] {
			findings = append(findings, admission.Deny(path.Child("name"), "another of the tenant's rules has a quota of this name"))
		}
		seenNames[q.Name] = true
	})
	return findings
}

// ValidateRuleQuotaNames denies each rule quota of t whose generated name conflicts with another GlobalResourceQuota.
func ValidateRuleQuotaNames(v *view.View, t *v1beta2.Tenant) []admission.Finding {
	var findings []admission.Finding
	forEachRuleQuota(t, func(path *field.Path, q *v1beta2.GlobalResourceQuota) {
		if hasNameConflict(v, t, q.Name) {
			findings = append(findings, admission.Deny(path.Child("name"),
				"%s conflicts with a quota that does not belong to this tenant: give the quota another name", formatDisplayName(GlobalQuotas, q)))
		}
	})
	return findings
}

// hasNameConflict reports whether the GlobalResourceQuota name exists and does not belong to t,
// or does not exist and another Tenant also generates it.
func hasNameConflict(v *view.View, t *v1beta2.Tenant, name string) bool {
	if existing := GlobalQuotas.Get(v, "", name); existing != nil {
		return GetTenantName(existing) != t.Name
	}
	return slices.ContainsFunc(ListTenantsForRuleQuota(v, name), func(other *v1beta2.Tenant) bool { return other.Name != t.Name })
}
