package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/capstan-gitops/capstan/internal/gitops/plan"
)

func TestReplications(t *testing.T) {
	buildReplication := func(block string) string {
		return buildCapsuleManifest(
			"GlobalTenantResource", "baseline", "serviceAccount: {namespace: default, name: replicator}, resources: [{"+block+"}]",
		)
	}
	const copyOfSettings = "namespacedItems: [{apiVersion: v1, kind: ConfigMap, namespace: default, name: settings, optional: false}]"
	settings := buildManifest("v1", "ConfigMap", "settings", "", "data: {a: b}")
	configMapQuota := buildManifest("v1", "ResourceQuota", "dev/own", "", "spec: {hard: {configmaps: 2}}")
	rawClaim := "rawItems: [{apiVersion: capsule.clastix.io/v1beta2, kind: ResourcePoolClaim, " +
		"metadata: {name: base}, spec: {pool: shared, claim: {requests.cpu: 1}}}]"
	rbacFinding := "unknown: .*whether RBAC lets .* impersonate"
	runScenarios(t, map[string]scenario{
		"copies are created and counted": {
			head:             buildSolarTenant("", settings, configMapQuota, buildReplication(copyOfSettings)),
			expectedFindings: []string{rbacFinding},
			expectedOutput:   []string{"baseline +0 +Healthy", "configmaps +█{10} 2 of 2"},
		},
		"a copy that is denied": {
			head: buildSolarTenant(
				"", settings, configMapQuota, buildManifest("v1", "ConfigMap", "dev/own", "", ""), buildReplication(copyOfSettings),
			),
			expectedFindings: []string{"error.*Degraded.*exceeded quota own", rbacFinding},
		},
		"a copy that is not valid": {
			head:             buildSolarTenant("", buildReplication("rawItems: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, date: {}}]")),
			expectedFindings: []string{`error.*unknown field "date"`, rbacFinding},
		},
		"a source may exist": {
			head:             buildSolarTenant("", buildReplication(copyOfSettings)),
			expectedFindings: []string{"warning.*unknown.*ConfigMap/default/settings", rbacFinding},
		},
		"a source is pruned": {
			base:             buildSolarTenant("", settings, buildReplication(copyOfSettings)),
			head:             buildSolarTenant("", buildReplication(copyOfSettings)),
			expectedFindings: []string{"error.*does not exist"},
		},
		"no tenant is selected": {
			head:             []string{settings, buildReplication(copyOfSettings)},
			expectedFindings: []string{"warning.*matches no Tenant", rbacFinding},
		},
		"a copy is a claim": {
			head:             buildPooledTenant(buildReplication(rawClaim), withWave(1, buildDeployment("dev/web", 1, "1"))),
			expectedFindings: []string{rbacFinding},
			expectedOutput:   []string{"1 of 4"},
		},
		"copies are deleted with their replication": {
			base:           buildPooledTenant(buildReplication(rawClaim)),
			head:           buildPooledTenant(),
			expectedOutput: []string{"dev/base +shared +requests.cpu=1 +none"},
		},
		"a copy's pods are denied": {
			head:             buildPooledTenant(buildReplication("rawItems: [" + buildDeployment("web", 1, "1") + "]")),
			expectedFindings: []string{"error.*its copy Deployment/dev/web: its pod would be denied", rbacFinding},
		},
	})
}

func TestPlanReportsReplicationThatDoesNotConverge(t *testing.T) {
	// The generator reads its own output by name, and inverts it.
	const template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: toggle}, " +
		"data: {value: {{ if and .old (first .old | dig `data` `value` `` | eq `a`) }}b{{ else }}a{{ end }} }}"
	const spec = "resources: [{context: {resources: [{kind: ConfigMap, name: toggle, index: old}]}, " +
		"generators: [{template: '" + template + "'}]}]"
	report := scenario{head: buildSolarTenant("", buildCapsuleManifest("GlobalTenantResource", "toggle", spec))}.runPlan(t)

	const expected = "the copies of GlobalTenantResource/toggle did not converge within 100 rounds"
	isExpected := func(f plan.Finding) bool { return f.Severity == plan.Unknown && strings.Contains(f.Message, expected) }
	if !slices.ContainsFunc(report.Findings, isExpected) {
		t.Errorf("findings = %v, expected one of severity Unknown that contains %q", report.Findings, expected)
	}
}
