package plan_test

import (
	"strings"
	"testing"
)

func TestPruningMatchesTheSync(t *testing.T) {
	settings := withWave(1, buildManifest("v1", "ConfigMap", "dev/settings", "", ""))
	claimA := buildClaim("dev/a", "shared", "4")
	claimB := buildClaim("dev/b", "shared", "4")
	runScenarios(t, map[string]scenario{
		"prunes a renamed claim before the next wave": {
			base:           buildPooledTenant(claimA),
			head:           buildPooledTenant(claimB, withWave(1, buildDeployment("dev/web", 1, "1"))),
			expectedOutput: []string{"dev/a +Deleted", "dev/b +shared +none +requests.cpu=4"},
		},
		"prunes a claim whose capacity a growing claim needs": {
			base:           buildPooledTenant(buildClaim("dev/a", "shared", "2"), buildClaim("dev/b", "shared", "2")),
			head:           buildPooledTenant(claimB, settings),
			expectedOutput: []string{"dev/a +Deleted", "dev/b +shared +requests.cpu=2 +requests.cpu=4"},
		},
		"does not prune a renamed claim that is marked Prune=false": {
			base:             buildPooledTenant(withAnnotation("argocd.argoproj.io/sync-options", "Prune=false", claimA)),
			head:             buildPooledTenant(claimB, settings),
			expectedFindings: []string{"error: ResourcePoolClaim/dev/b: Suspended"},
			expectedOutput:   []string{"dev/a +Kept"},
		},
		"deletes a removed pool without confirmation": {
			base:             buildPooledTenant(),
			head:             buildSolarTenant(""),
			expectedFindings: []string{"error: ResourcePool/shared.*confirm-prune: ResourcePool/shared"},
			expectedOutput:   []string{"ResourcePool/shared +Deleted", "dev +tenant solar, pool shared +tenant solar\n"},
		},
	})
}

func TestStatusIsSentAsByTheSync(t *testing.T) {
	buildCRD := func(subresources string) string {
		return buildManifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", "",
			"spec: {group: example.com, scope: Cluster, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, "+
				"storage: true, subresources: {"+subresources+"}, schema: {openAPIV3Schema: {type: object, properties: "+
				"{status: {type: object, properties: {count: {type: integer, maximum: 1}}}}}}}]}")
	}
	buildWidget := func(status string) string {
		return buildManifest("example.com/v1", "Widget", "a", "", "status: {"+status+"}")
	}
	runScenarios(t, map[string]scenario{
		"validates a status that is stored": {
			head: []string{buildCRD(""), buildWidget("count: 2")}, expectedFindings: []string{"error: Widget/a.*status.count"},
		},
		"discards the status of a kind with a status subresource": {head: []string{buildCRD("status: {}"), buildWidget("count: 2")}},
		"rejects an unknown field in a discarded status": {
			head:             []string{strings.Replace(buildDeployment("default/web", 1, ""), "spec:", "status: {ready: 1}, spec:", 1)},
			expectedFindings: []string{`error: Deployment/default/web.*unknown field "status.ready"`},
		},
	})
}
