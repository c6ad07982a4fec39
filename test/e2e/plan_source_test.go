package e2e

import (
	"testing"

	"github.com/capstan-gitops/capstan/test/harness"
)

func TestPlanBlocksPruningBehindANewlySkippedFile(t *testing.T) {
	t.Parallel()
	repo := harness.NewRepo(t)
	repo.Commit(t, harness.Files{"a.yaml": buildConfigMap("a", ""), "b.yaml": buildConfigMap("b", ""), "values.yaml": "replicas: 2"})
	runPlan := func() harness.Result { return harness.RunCapstan(t, "plan", repo.Dir, "--base", "main") }

	repo.Write(t, harness.Files{"b.yaml": "404: Not Found"})
	runPlan().AssertExit(t, 1, "b.yaml: warning: the file is skipped", "values.yaml: warning", "NeedsConsent", "confirm-prune: b.yaml\n")

	repo.Write(t, harness.Files{"a.yaml": buildConfigMap("a", "", "capstan.dev/confirm-prune=b.yaml")})
	runPlan().AssertExit(t, 0, "Deleted")

	repo.Write(t, harness.Files{"kustomization.yaml": "resources: [a.yaml, b.yaml]"})
	runPlan().AssertExit(t, 2, "b.yaml:1: a kustomization lists this file")
}
