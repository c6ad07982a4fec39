package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"syscall"
	"testing"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

// waitStatusOutput waits until `capstan status` exits with exitStatus and prints a line that starts with each of patterns.
func waitStatusOutput(t *testing.T, c *harness.Cluster, tenant string, exitStatus int, patterns ...string) {
	t.Helper()
	harness.WaitUntil(t, func() error {
		result := c.RunCapstan(t, "status", tenant)
		for _, pattern := range patterns {
			if result.ExitStatus != exitStatus || !regexp.MustCompile("(?m)^"+pattern).MatchString(result.Stdout) {
				return fmt.Errorf("expected exit status %d and a line matching %q, got %v", exitStatus, pattern, result)
			}
		}
		return nil
	})
}

func TestStatusWatchesATenant(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 1)
	name := tenant.Name
	namespace := tenant.Namespaces[0]
	watch := c.NewCommand("status", name, "--watch").Start(t)
	watch.WaitOutput(t, name+"  Healthy")

	newClaim := func(name, cpu string) *v1beta2.ResourcePoolClaim {
		spec := v1beta2.ResourcePoolClaimSpec{Pool: tenant.Name, Claim: harness.NewResourceList("requests.cpu", cpu)}
		return &v1beta2.ResourcePoolClaim{ObjectMeta: harness.NewMeta(namespace, name), Spec: spec}
	}
	c.MustCreate(t, &v1beta2.ResourcePool{ObjectMeta: harness.NewMeta("", name), Spec: harness.DecodeYAML[v1beta2.ResourcePoolSpec](t,
		fmt.Sprintf(`{selectors: [{matchLabels: {%s: %s}}], quota: {hard: {requests.cpu: "10"}}}`, v1beta2.LabelTenant, name))})
	c.MustCreate(t, newClaim("fits", "5"))
	waitStatusOutput(t, c, name, 0, name+" +Healthy +requests.cpu +█████░░░░░ 5 of 10", namespace+"/fits +Healthy")
	watch.WaitOutput(t, "5 of 10")

	waiting := newClaim("waits", "55")
	c.MustCreate(t, waiting)
	waitStatusOutput(t, c, name, 1, name+" +Degraded +requests.cpu", namespace+"/waits +Suspended")

	var report struct {
		Pools []struct {
			Status string
			Usage  []struct{ Resource, Used, Limit string }
		}
	}
	harness.Must(t, json.Unmarshal([]byte(c.RunCapstan(t, "status", name, "-o", "json").AssertExit(t, 1).Stdout), &report))
	const expected = "[{Degraded [{requests.cpu 5 10}]}]"
	if actual := fmt.Sprint(report.Pools); actual != expected {
		t.Errorf("the pools in JSON are %s, expected %s", actual, expected)
	}

	harness.Must(t, c.Delete(t.Context(), waiting))
	harness.Must(t, c.Delete(t.Context(), tenant.Object))
	waitStatusOutput(t, c, name, 0, "STRANDED NAMESPACE", namespace+" +"+name)
	watch.WaitOutput(t, "STRANDED NAMESPACE")
	watch.Stop(t, syscall.SIGINT).AssertExit(t, 0)
}

func TestStatusErrorsExitTwo(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	c.RunCapstan(t, "status", "nobody").AssertExit(t, 2, `no tenant "nobody"`)
	c.RunCapstan(t, "status", "-o", "yaml").AssertExit(t, 2, "text or json")
	c.RunCapstan(t, "status", "--as", "unauthorized").AssertExit(t, 2, "forbidden")
	c.RunCapstan(t, "status", "--as", "unauthorized", "--watch").AssertExit(t, 2, "forbidden")
}
