package policy

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/podtemplate"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

func buildPodTable(function validateFunc[podtemplate.Template]) admission.Table {
	return admission.Table{podValidation.newRule([]validateFunc[podtemplate.Template]{function})}
}

func TestStructuredValueIsExemptByContent(t *testing.T) {
	check := listCheck[corev1.TaintEffect, corev1.Toleration]{
		entries: func(*rule) []corev1.TaintEffect { return []corev1.TaintEffect{corev1.TaintEffectNoExecute} },
		matches: func(_ *view.View, _ *rule, effect corev1.TaintEffect, toleration corev1.Toleration) (bool, error) {
			return toleration.Effect == effect, nil
		},
		describe: func(_ *rule, effect corev1.TaintEffect) []string { return []string{string(effect)} },
	}
	table := buildPodTable(func(eval *evaluator, pod *podtemplate.Template) error {
		var errs []error
		for i, toleration := range pod.Spec.Tolerations {
			errs = append(errs, check.evaluate(eval, newFieldValue(pod.SpecPath().Child("tolerations").Index(i), "toleration", toleration)))
		}
		return errors.Join(errs...)
	})

	const denied = "{effect: NoExecute, tolerationSeconds: 5}"
	pod := buildPod("tolerations: [" + denied + "]")
	admissionCases{
		"create":        {table: table, object: pod, expected: expectFindings(`toleration {"effect":"NoExecute","tolerationSeconds":5}`)},
		"changed index": {table: table, object: pod, updatePatch: buildPod("tolerations: [{key: a}, " + denied + "]")},
		"changed field": {
			table:       table,
			object:      pod,
			updatePatch: buildPod("tolerations: [{effect: NoExecute, tolerationSeconds: 6}]"),
			expected:    expectFindings("spec.tolerations[0]"),
		},
	}.run(t, newTestView(t, buildEnforceSpec("action: deny")))
}

// The expression is not part of the Tenant, so rule validation cannot catch it first.
func TestEvaluationErrorDenies(t *testing.T) {
	check := newMatcherCheck("", func(*rule) []v1beta2.Matcher { return []v1beta2.Matcher{{Exp: "("}} })
	table := buildPodTable(func(eval *evaluator, _ *podtemplate.Template) error {
		return check.evaluate(eval, newFieldValue(specPath, "name", "a"))
	})
	for action, expected := range map[string]string{
		"allow": "denial…failed to evaluate…missing closing )",
		"deny":  "denial…failed to evaluate…missing closing )",
		"audit": "warning NamespaceRuleAudit",
	} {
		cases := admissionCases{action + " on create": {table: table, object: buildPod(""), expected: expectFindings(expected)}}
		if action != "audit" {
			cases[action+" on update"] = admissionCase{
				table: table, object: buildPod(""), updatePatch: "metadata: {labels: {a: b}}", expected: expectFindings(expected),
			}
		}
		cases.run(t, newTestView(t, buildEnforceSpec("action: "+action)))
	}
}
