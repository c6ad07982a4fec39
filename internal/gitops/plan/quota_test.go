package plan_test

import "testing"

func TestLimitsAcrossNamespaces(t *testing.T) {
	buildTwoNamespaces := func(spec string, extraManifests ...string) []string {
		return buildSolarTenant(spec, append([]string{buildNamespace("prod", "solar")}, extraManifests...)...)
	}
	const selectors = "namespaceSelectors: [{matchLabels: {capsule.clastix.io/tenant: solar}}], "
	globalQuota := buildCapsuleManifest("GlobalResourceQuota", "all", selectors+"quota: {hard: {pods: 4}}")
	buildDeployments := func(dev, prod int) []string {
		return []string{buildDeployment("dev/web", dev, ""), buildDeployment("prod/web", prod, "")}
	}
	buildQuotaRule := func(podLimit string) string {
		return "rules: [{quota: [{name: pods, hard: {pods: " + podLimit + "}}]}]"
	}
	replicaQuota := buildCapsuleManifest(
		"GlobalCustomQuota",
		"replicas",
		selectors+"limit: 4, sources: [{apiVersion: apps/v1, kind: Deployment, op: add, path: .spec.replicas}]",
	)
	runScenarios(t, map[string]scenario{
		"namespaces equal to the quota": {
			head:           buildTwoNamespaces("namespaceOptions: {quota: 2}"),
			expectedOutput: []string{"solar +Healthy +█{10} 2 of 2"},
		},
		"namespaces above the quota": {
			head:             buildTwoNamespaces("namespaceOptions: {quota: 1}"),
			expectedFindings: []string{"error: Namespace/prod.*namespace quota"},
		},
		"a namespace is added to a full tenant": {
			base:             buildSolarTenant("namespaceOptions: {quota: 1}", buildManifest("v1", "Namespace", "prod", "", "")),
			head:             buildTwoNamespaces("namespaceOptions: {quota: 1}"),
			expectedFindings: []string{"error: Namespace/prod.*namespace quota"},
		},
		"a namespace is renamed in a full tenant": {
			base: []string{
				buildTenant("solar", "namespaceOptions: {quota: 1}"),
				withPruneConfirmOption(buildNamespace("dev", "solar")),
			},
			head: []string{
				buildTenant("solar", "namespaceOptions: {quota: 1}"),
				withConfirmPrune("Namespace/dev", buildNamespace("test", "solar")),
			},
			expectedFindings: []string{"error: Namespace/test: wave 0 cannot finish"},
		},
		"a tenant's quota": {
			head:             buildTwoNamespaces("resourceQuotas: {items: [{hard: {pods: 4}}]}", buildDeployments(3, 2)...),
			expectedFindings: []string{"error: Deployment/prod/web.*pods=2 on top of 3 used", "warning.*deprecated"},
			expectedOutput:   []string{`Tenant/solar resourceQuotas.items.0. +pods +█{10} 4 of 4\n\n`},
		},
		"usage equal to a global quota": {
			head:           buildTwoNamespaces("", append(buildDeployments(3, 1), globalQuota)...),
			expectedOutput: []string{"GlobalResourceQuota/all +0 +Healthy", "all +pods +█{10} 4 of 4"},
		},
		"pods move from dev to prod": {
			base:           buildTwoNamespaces("", append(buildDeployments(3, 1), globalQuota)...),
			head:           buildTwoNamespaces("", append(buildDeployments(1, 3), globalQuota)...),
			expectedOutput: []string{"4 of 4"},
		},
		"pods move from prod to dev": {
			base:           buildTwoNamespaces("", append(buildDeployments(1, 3), globalQuota)...),
			head:           buildTwoNamespaces("", append(buildDeployments(3, 1), globalQuota)...),
			expectedOutput: []string{"4 of 4"},
		},
		"a global quota selects nothing": {
			head:             []string{globalQuota},
			expectedFindings: []string{"warning.*matches no namespace"},
		},
		"a rule's quota": {
			head:             buildTwoNamespaces(buildQuotaRule("4"), buildDeployments(3, 2)...),
			expectedFindings: []string{`error: Deployment/prod/web.*"solar-pods"`},
		},
		"a rule's quota is raised": {
			base:           buildTwoNamespaces(buildQuotaRule("4"), buildDeployments(3, 1)...),
			head:           buildTwoNamespaces(buildQuotaRule("5"), buildDeployments(3, 2)...),
			expectedOutput: []string{"solar-pods +pods +█{10} 5 of 5"},
		},
		"a rule's quota is removed": {
			base: buildTwoNamespaces(buildQuotaRule("4"), buildDeployments(3, 1)...),
			head: buildTwoNamespaces("", buildDeployments(3, 9)...),
		},
		"a custom quota": {
			head:             buildTwoNamespaces("", append(buildDeployments(3, 2), replicaQuota)...),
			expectedFindings: []string{"error: Deployment/prod/web.*GlobalCustomQuota"},
			expectedOutput:   []string{"3 of 4"},
		},
		"an update is charged only its increase": {
			base:           buildTwoNamespaces("", append(buildDeployments(2, 1), replicaQuota)...),
			head:           buildTwoNamespaces("", append(buildDeployments(3, 1), replicaQuota)...),
			expectedOutput: []string{"4 of 4"},
		},
		"a count by annotation": {
			head: []string{
				withAnnotation(
					"quota.resources.capsule.clastix.io/secrets._v1", "1", buildTenant("solar", ""),
				), buildNamespace("dev", "solar"),
				buildManifest("v1", "Secret", "dev/a", "", ""), buildManifest("v1", "Secret", "dev/b", "", ""),
			},
			expectedFindings: []string{"error: Secret/dev/b.*object count quota", "warning.*deprecated"},
		},
	})
}
