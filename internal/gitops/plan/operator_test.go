package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/capstan-gitops/capstan/internal/gitops/plan"
)

func TestPlanResolvesKindsOfMetadataRules(t *testing.T) {
	buildRule := func(group, kind string) string {
		return "rules: [{enforce: {action: allow, metadata: [{apiGroups: [" + group + "], kinds: [" + kind + "], " +
			"labels: {team: {managed: a}}}]}}]"
	}
	runScenarios(t, map[string]scenario{
		"a namespaced kind": {head: []string{buildTenant("solar", buildRule("apps", "Deployment"))}},
		"a cluster-scoped kind": {
			head:             []string{buildTenant("solar", buildRule("storage.k8s.io", "StorageClass"))},
			expectedFindings: []string{`error: Tenant/solar: .*kinds.*StorageClass.storage.k8s.io is cluster-scoped`},
		},
	})
}

func TestPlanReportsStateThatDoesNotConverge(t *testing.T) {
	// The Tenant sets the label a while b is absent, and a rule sets b while a is present.
	const cycle = `namespaceOptions: {additionalMetadataList: [
	  {namespaceSelector: {matchExpressions: [{key: b, operator: DoesNotExist}]}, labels: {a: set}}]},
	  rules: [{namespaceSelector: {matchLabels: {a: set}},
	  enforce: {action: allow, metadata: [{apiGroups: [v1], kinds: [Namespace], labels: {b: {managed: set}}}]}}]`
	report := scenario{base: buildSolarTenant(""), head: buildSolarTenant(strings.Join(strings.Fields(cycle), " "))}.runPlan(t)

	const expected = "the metadata of Namespace/dev did not converge within 10 rounds"
	isExpected := func(f plan.Finding) bool { return f.Severity == plan.Unknown && strings.Contains(f.Message, expected) }
	if !slices.ContainsFunc(report.Findings, isExpected) {
		t.Errorf("findings = %v, expected one of severity Unknown that contains %q", report.Findings, expected)
	}
}
