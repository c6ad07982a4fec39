package e2e

import (
	"fmt"
	"hash/fnv"
	"maps"
	"strconv"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/sandbox"
	"github.com/capstan-gitops/capstan/test/harness"
)

func TestReplicationSurvivesBeingKilled(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{OperatorFlags: []string{"--lease-duration=4s"}})
	tenant := createReplicationTenant(t, c, 2)
	ns := tenant.Namespaces[0]
	bulkSelector := client.HasLabels{"bulk"}

	// The restart must cause no write to the copies of these two.
	static := newGlobalReplication(t, tenant, buildRawItemsSpec(replicatedManifests...))
	random := newGlobalReplication(t, tenant, `
resources:
  - generators: [{template: "{apiVersion: v1, kind: ConfigMap, metadata: {name: drawn}, data: {value: x{{ randAlpha 20 }} }}"}]`)
	static.Spec.ResyncPeriod = "1s"
	c.MustCreate(t, static, random)
	c.WaitReady(t, static, random)
	generated := newConfigMap(ns, "drawn")
	harness.Must(t, c.Refresh(t, generated))

	unrelated := newConfigMap(ns, "bulk-599")
	bulk := newGlobalReplication(t, tenant, `
resources:
  - additionalMetadata: {labels: {bulk: "yes"}}
    generators:
      - template: |
          {{ range until 600 }}
          ---
          {apiVersion: v1, kind: ConfigMap, metadata: {name: bulk-{{ . }} }}
          {{ end }}`)
	audit := c.StartAudit(t)
	history := harness.Watch[*corev1.ConfigMap](t, c.Client, &corev1.ConfigMapList{}, bulkSelector)
	c.MustCreate(t, unrelated, bulk)
	harness.WaitUntil(t, func() error {
		if history.Count(func(*corev1.ConfigMap) bool { return true }) == 0 {
			return fmt.Errorf("no copy yet")
		}
		return nil
	})
	c.SendSignal(t, sandbox.GetOperatorName(0), syscall.SIGKILL)

	// The restarted operator never renders these copies, and no status lists them.
	harness.Must(t, c.Refresh(t, bulk))
	if bulk.Status.Size > 0 {
		t.Log("the reconcile had ended before the kill")
	}
	harness.WaitUntil(t, func() error { return c.Delete(t.Context(), bulk) })
	c.WaitDeleted(t, bulk)
	var remaining corev1.ConfigMapList
	harness.Must(t, c.List(t.Context(), &remaining, bulkSelector))
	if len(remaining.Items) > 0 {
		t.Errorf("%d copies are orphaned", len(remaining.Items))
	}
	harness.Must(t, c.Refresh(t, unrelated))

	// A reconcile that covers the new namespace has also covered the existing ones.
	c.AddNamespaces(t, tenant, 1)
	waitReplicationMessage(t, c, random, "True", "3 object(s)")
	waitReplicationMessage(t, c, static, "True", "18 object(s)")
	before := maps.Clone(generated.Data)
	harness.Must(t, c.Refresh(t, generated))
	if !maps.Equal(before, generated.Data) {
		t.Error("a random value was generated again")
	}
	rewrites := audit.ReadRequests(t).Writes().Filter(func(r harness.Request) bool {
		return r.Namespace == ns && r.Verb == "patch" && r.Resource != "namespaces" && !strings.HasPrefix(r.Name, "bulk-")
	})
	if len(rewrites) > 0 {
		t.Errorf("up-to-date copies received the writes %v", rewrites)
	}
}

// Capsule applied each copy under a manager that is named after its replication.
func TestReplicationTakesOverFromCapsule(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := createReplicationTenant(t, c, 1)
	ns := tenant.Namespaces[0]
	r := newGlobalReplication(t, tenant, buildConfigMapSpec("kept", `a: "2"`))
	hash := fnv.New64a()
	hash.Write([]byte("Cluster\x00" + r.Name))
	for i, name := range []string{"kept", "dropped"} {
		manager := fmt.Sprintf("%s/%s/%s/0/raw-%d/", strconv.FormatUint(hash.Sum64(), 36), ns, tenant.Name, i)
		harness.Must(t, c.Apply(t.Context(), corev1ac.ConfigMap(name, ns).WithData(map[string]string{"a": "1", "old": "1"}),
			client.FieldOwner(manager)))
		labels := map[string]string{v1beta2.LabelCreatedBy: "replications", v1beta2.LabelManagedBy: "replications"}
		harness.Must(t, c.Apply(t.Context(), corev1ac.ConfigMap(name, ns).WithLabels(labels),
			client.FieldOwner("projectcapsule.dev/resource/controller")))
	}
	before := waitReplica(t, c, ns, "kept", "a", "1", "old", "1")
	uid := before.UID
	r.Spec.Cordoned = true
	c.MustCreate(t, r)
	harness.WaitUntil(t, func() error {
		return harness.CheckDenied(tenant.Owner.MergePatch(t, before, "data: {old: mine}", client.DryRunAll), r.Name, ".data.old")
	})
	harness.Must(t, c.MergePatch(t, r, "spec: {cordoned: false}"))
	if waitReplica(t, c, ns, "kept", "a", "2").UID != uid {
		t.Error("the copy was recreated")
	}
	c.WaitDeleted(t, newConfigMap(ns, "dropped"))
}
