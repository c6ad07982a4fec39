package e2e

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/test/harness"
)

func TestQuickstart(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	repo := harness.NewRepo(t)
	repo.CommitExample(t, "quickstart")
	syncArgs := []string{"sync", "--name", "quickstart", "--repo", repo.URL()}

	c.RunCapstan(t, syncArgs...).AssertExit(t, 0, "Synced, Healthy")
	waitStatusOutput(t, c, "solar", 0, "solar +Healthy .* 2 of 3", "shared +Healthy +requests.cpu .* 7 of 10", "solar-prod/web +Healthy")
	c.RunCapstan(t, syncArgs...).AssertExit(t, 0, "0 created, 0 updated")

	owner := c.As(t, "solar-owner", harness.UserGroup)
	dryRunPod := func(namespace, cpu string) error {
		return owner.Create(t.Context(), harness.NewPod(namespace, "trial", "cpu", cpu, "memory", "1Mi"), client.DryRunAll)
	}
	harness.WaitUntil(t, func() error { return dryRunPod("solar-prod", "4") })
	for namespace, cpu := range map[string]string{"solar-prod": "6", "solar-dev": "1m"} {
		harness.WaitUntil(t, func() error { return harness.CheckDenied(dryRunPod(namespace, cpu), "exceeded quota") })
	}
	harness.AssertDenied(t, dryRunPod("wind-dev", "1m"), `User "solar-owner" cannot create`)
}

// The demo starts a sandbox of its own, and checks each of its steps.
func TestDemo(t *testing.T) {
	t.Parallel()
	harness.Command{Program: harness.GetRepoPath("examples", "demo.sh")}.Run(t).AssertExit(t, 0, "Done in")
}
