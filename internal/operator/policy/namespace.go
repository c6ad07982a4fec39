package policy

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
)

var namespaceWriteMatch = admission.Match{
	Resources:  admission.NamespaceAPIResources,
	Operations: createOrUpdate,
	Scope:      admission.ClusterScoped,
	When:       tenant.IsTenantNamespace,
}

var namespaceFinalizeMatch = admission.Match{
	Resources:  []string{"namespaces/finalize"},
	Operations: admission.Update,
	Scope:      admission.ClusterScoped,
	When:       tenant.IsTenantNamespace,
}

// validateNamespaceFinalize denies a change of metadata through namespaces/finalize, which is granted only to remove finalizers.
func validateNamespaceFinalize(request *admission.Request, ns, old *corev1.Namespace) []admission.Finding {
	isUnchanged := isMetadataEqual(&ns.ObjectMeta, &old.ObjectMeta) && equality.Semantic.DeepEqual(ns.OwnerReferences, old.OwnerReferences)
	if isUnchanged || old.Labels[v1beta2.LabelTenant] == "" {
		return nil
	}
	return []admission.Finding{admission.Deny(field.NewPath("metadata"),
		"%s may change only finalizers: update the Namespace itself to change its labels, annotations or ownerReferences", request.Describe())}
}

// getEnforcingTenant returns the Tenant whose rules apply to a write of ns, or nil.
func getEnforcingTenant(request *admission.Request, ns *corev1.Namespace) *v1beta2.Tenant {
	t := tenant.GetTenant(request.View, ns)
	if t == nil || len(t.Spec.Rules) == 0 || isForeignUser(request, t) {
		return nil
	}
	return t
}

// isForeignUser reports whether the caller is a Capsule user who does not own t. Package tenant denies such a write of a namespace,
// and no finding may disclose the policies of t.
func isForeignUser(request *admission.Request, t *v1beta2.Tenant) bool {
	return request.Caller.Class == identity.CapsuleUser && !tenant.IsOwner(request.View, request.Caller, t)
}

func mutateNamespace(request *admission.Request, ns, old *corev1.Namespace) []admission.Finding {
	t := getEnforcingTenant(request, ns)
	if t == nil || request.SubResource == "finalize" {
		return nil
	}
	var oldMetadata *metav1.ObjectMeta
	if old != nil {
		oldMetadata = &old.ObjectMeta
	}

	// A label that one rule sets can make another rule select the namespace.
	for range len(t.Spec.Rules) {
		before := ns.ObjectMeta.DeepCopy()
		eval := newEvaluator(request, t, renderRuleset(request.View, t, ns))
		eval.denyOnError(mutateMetadata(eval, &ns.ObjectMeta, oldMetadata))
		if len(eval.findings) > 0 || isMetadataEqual(before, &ns.ObjectMeta) {
			return ratchetFindings(eval.takeFindings(), nil)
		}
	}
	return nil
}

func validateNamespace(request *admission.Request, ns, old *corev1.Namespace) []admission.Finding {
	t := getEnforcingTenant(request, ns)
	if t == nil {
		return nil
	}
	newValidEvaluator := func(rules Ruleset) *evaluator {
		return newEvaluator(request, t, filterRules(rules, func(r *rule) bool { return r.err == nil }))
	}
	validate := func(eval *evaluator, state *corev1.Namespace) []keyedFinding {
		eval.denyOnError(validateMetadata(eval, &state.ObjectMeta))
		return eval.takeFindings()
	}

	// The rules must render only for the new state, so that an update can fix a render error.
	rules := renderRuleset(request.View, t, ns)
	changesMetadata := old == nil || !isMetadataEqual(&old.ObjectMeta, &ns.ObjectMeta)
	if err := rules.Err(); err != nil && changesMetadata {
		denial := admission.Deny(nil, "a rule of tenant %q is invalid or failed to render for %s with this metadata: %v",
			t.Name, request.Describe(), err)
		return []admission.Finding{denial.WithEvent(reasonMetadata)}
	}
	if old == nil || old.Labels[v1beta2.LabelTenant] != t.Name {
		return ratchetFindings(validate(newValidEvaluator(rules), ns), nil)
	}

	oldRules := GetRuleset(request.View, t, old)
	oldEval := newValidEvaluator(oldRules)
	exempt := oldEval.listExemptFindings(func() []keyedFinding { return validate(oldEval, old) })
	findings := ratchetFindings(validate(newValidEvaluator(rules), ns), exempt)
	if request.Caller.Class == identity.Administrator {
		return findings
	}

	// The rules that select the old labels also evaluate the new state, so that one update cannot both leave a rule and violate it.
	findings = append(findings, admission.Ratchet(ratchetFindings(validate(oldEval, ns), exempt), findings)...)
	return append(findings, tenant.LimitToTenantCallers(request, denyDeselectedRules(request, t, oldRules, rules)...)...)
}

// denyDeselectedRules returns a denial for each allow, deny or mutating rule that is in oldRules but not in rules.
func denyDeselectedRules(request *admission.Request, t *v1beta2.Tenant, oldRules, rules Ruleset) []admission.Finding {
	var findings []admission.Finding
	for _, oldRule := range oldRules {
		isAuditOnly := oldRule.isAudit() && len(oldRule.body.Mutate) == 0
		if isAuditOnly || slices.ContainsFunc(rules, func(r *rule) bool { return r.index == oldRule.index }) {
			continue
		}
		selector := metav1.FormatLabelSelector(t.Spec.Rules[oldRule.index].NamespaceSelector)
		denial := admission.Deny(labelsField.path, "these labels would move %s out of %s of tenant %q, which selects %s: ask an administrator",
			request.Describe(), oldRule, t.Name, selector)
		findings = append(findings, denial.WithEvent(reasonMetadata))
	}
	return findings
}
