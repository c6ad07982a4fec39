package plan_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/capstan-gitops/capstan/internal/cli/planreport"
	"github.com/capstan-gitops/capstan/internal/gitops/application"
	"github.com/capstan-gitops/capstan/internal/gitops/plan"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// FuzzRun checks, for any manifest beside a tenant, that a commit which equals its base changes and prunes no manifest.
func FuzzRun(f *testing.F) {
	f.Add(buildDeployment("dev/web", 2, "1"))
	f.Add(buildWorkload("StatefulSet", "dev/db", 2, buildPodSpec("1", ""), "volumeClaimTemplates: [{metadata: {name: data}}]"))
	f.Add(withWave(-1, buildClaim("dev/ci", "shared", "5")))
	f.Add(buildManifest("argoproj.io/v1alpha1", "Rollout", "dev/web", "",
		"spec: {replicas: 3, strategy: {canary: {maxSurge: 50%}}, template: {spec: "+buildPodSpec("1", "")+"}}"))
	f.Add(buildManifest("keda.sh/v1alpha1", "ScaledObject", "dev/web", "", "spec: {minReplicaCount: 3, scaleTargetRef: {name: api}}"))
	f.Add(buildCapsuleManifest("TenantResource", "dev/a", "resources: [{rawItems: ["+buildConfigMap("a", "b: c")+"]}]"))
	f.Fuzz(func(t *testing.T, text string) {
		commit := buildPooledTenant(buildClaim("dev/base", "shared", "2"), buildDeployment("dev/api", 1, "1"), text)
		objects, err := manifest.Parse("all.yaml", []byte("---\n"+strings.Join(commit, "\n---\n")))
		if err != nil {
			return
		}
		input := newInput(&application.Graph{Roots: manifest.Contents{Objects: objects}})
		input.Base = &plan.Base{Revision: "main", Graph: input.Graph}
		report := mustRunPlan(t, input)
		if changes := report.Changes; changes != nil && len(changes.Manifests)+len(changes.Pruned) > 0 {
			t.Errorf("the plan has changes:\n%s", planreport.FormatMarkdown(report))
		}
		if output := planreport.FormatJSON(report); !json.Valid([]byte(output)) {
			t.Errorf("the output is not JSON: %s", output)
		}
	})
}
