package bench

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/sandbox"
	"github.com/capstan-gitops/capstan/test/harness"
)

// measureCommands times each command that reads a cluster, or a dump of its Tenants.
func (t *benchmarkRun) measureCommands(tenant string) {
	tenants := &unstructured.UnstructuredList{}
	tenants.SetGroupVersionKind(v1beta2.GroupVersion.WithKind("TenantList"))
	harness.Must(t, t.cluster.List(t.Context(), tenants))
	for i := range tenants.Items {
		tenants.Items[i].SetManagedFields(nil) // As kubectl prints them.
	}
	text, err := yaml.Marshal(tenants)
	harness.Must(t, err)
	dumpPath := filepath.Join(t.TempDir(), "tenants.yaml")
	harness.Must(t, os.WriteFile(dumpPath, text, 0o600))

	t.measureCommand("status", "status")
	t.measureCommand("status of one", "status", tenant)
	t.measureCommand("health", "health", "-f", dumpPath)
	t.measureCommand("action list", "action", "list", "tenant/"+tenant)
	t.measureCommand("action run", "action", "run", "cordon", "tenant/"+tenant, "--dry-run")
	t.measureCommand("migrate-crds", "migrate-crds")
}

// measureCommand records the wall time and CPU time of a capstan process. It omits peak memory, because the kernel
// includes the parent process in that value.
func (t *benchmarkRun) measureCommand(name string, args ...string) {
	startTime := time.Now()
	process := t.cluster.NewCommand(args...).Start(t)
	process.Wait(t).AssertExit(t, 0)
	cpuTime := process.State().UserTime() + process.State().SystemTime()
	t.record(result{
		name:           name,
		implementation: t.implementation,
		items:          1,
		seconds:        time.Since(startTime).Seconds(),
		usage:          usage{cpuSeconds: cpuTime.Seconds()},
	})
}

// measureRestart measures the time from SIGTERM until the restarted operator has reconciled a change to the Tenant name.
// That change should cause its only writes.
func (t *benchmarkRun) measureRestart(name string) {
	tenant := &v1beta2.Tenant{ObjectMeta: harness.NewMeta("", name)}
	history := harness.Watch[*v1beta2.Tenant](t, t.cluster.Client, &v1beta2.TenantList{}, client.MatchingFields{"metadata.name": name})
	t.measure("restart", func() int {
		t.restartOperator()
		t.runRequests(1, func(int) error { return t.cluster.MergePatch(t, tenant, "spec: {preventDeletion: true}") })
		waitForCount(t, history, 1, func(stored *v1beta2.Tenant) bool {
			return stored.Status.ObservedGeneration == tenant.Generation && hasNamespaces(tenant.Status.Size)(stored)
		})
		return 1
	})
}

func (t *benchmarkRun) restartOperator() {
	t.cluster.SendSignal(t, sandbox.GetOperatorName(0), syscall.SIGTERM)
	oldPIDs := t.operatorPIDs
	harness.WaitUntil(t, func() error {
		t.operatorPIDs = []int{t.cluster.GetPID(t, sandbox.GetOperatorName(0))}
		if slices.Equal(t.operatorPIDs, oldPIDs) {
			return errors.New("the operator is still running")
		}
		return nil
	})
	t.cluster.WaitReplicas(t)
}
