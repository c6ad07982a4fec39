package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

func TestCordonActionPreservesOtherFields(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 1, harness.WithSpec(t, `networkPolicies: {items: [{podSelector: {}, policyTypes: [Ingress], ingress: [{}]}]}`))
	reference := "tenant/" + tenant.Name
	namespace := "namespace/" + tenant.Namespaces[0]
	before := tenant.Object.DeepCopy()
	assertSpecUnchanged := func() {
		t.Helper()
		harness.Must(t, c.Refresh(t, tenant.Object))
		if diff := cmp.Diff(before.Spec, tenant.Object.Spec); diff != "" {
			t.Fatalf("the spec changed (-before +after):\n%s", diff)
		}
	}

	c.RunCapstan(t, "action", "list", reference).AssertExit(t, 0, "cordon    yes", "uncordon  no")
	c.RunCapstan(t, "action", "run", "cordon", reference, "--dry-run").AssertExit(t, 0, "dry run", `"cordoned":true`)
	c.RunCapstan(t, "action", "run", "uncordon", reference).AssertExit(t, 1, "it is not cordoned")
	c.RunCapstan(t, "action", "run", "drain", reference).AssertExit(t, 2, "cordon, uncordon")
	c.RunCapstan(t, "action", "run", "cordon", reference+"-missing").AssertExit(t, 2, "not found")
	assertSpecUnchanged()

	c.RunCapstan(t, "action", "run", "cordon", reference).AssertExit(t, 0, "patched")
	c.WaitCondition(t, tenant.Object, v1beta2.ConditionCordoned, metav1.ConditionTrue)
	harness.WaitUntil(t, func() error {
		configMap := &corev1.ConfigMap{ObjectMeta: harness.NewMeta(tenant.Namespaces[0], harness.NewName(t))}
		return harness.CheckDenied(tenant.Owner.Create(t.Context(), configMap), "cordoned")
	})
	c.RunCapstan(t, "action", "run", "uncordon", namespace).AssertExit(t, 1, "uncordon the Tenant instead")

	c.RunCapstan(t, "action", "run", "uncordon", reference).AssertExit(t, 0, v1beta2.CordonLifted)
	c.WaitCondition(t, tenant.Object, v1beta2.ConditionCordoned, metav1.ConditionFalse)
	assertSpecUnchanged()

	c.WaitReady(t, tenant.Object)
	c.RunCapstan(t, "action", "run", "cordon", namespace).AssertExit(t, 0, v1beta2.LabelCordoned+`":"true"`)
	c.RunCapstan(t, "action", "run", "uncordon", namespace).AssertExit(t, 0, v1beta2.LabelCordoned+`":null`)
}

func TestReleaseActionGrantsPendingClaim(t *testing.T) {
	t.Parallel()
	pool, namespaces := createReadyPool(t, "10", 1)
	// The older claim is skipped while it exceeds the pool's total, and is first in the queue after it is reduced.
	waiting := pool.createClaim(namespaces[0], "a-waiting", "20", "Failed")
	granted := pool.createClaim(namespaces[0], "b-granted", "8", "Unused")
	harness.Must(t, pool.cluster.MergePatch(t, waiting, buildClaimPatch(6)))
	pool.waitBound(waiting, "Failed")

	pool.cluster.RunCapstan(t, "action", "run", "release", "resourcepoolclaim/"+granted.Name, "-n", namespaces[0]).
		AssertExit(t, 0, "patched")
	pool.waitBound(waiting, "Unused")
	pool.waitBound(granted, "Failed")
}

func TestUserDefinedAction(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	service := &corev1.Service{ObjectMeta: harness.NewMeta(c.NewNamespace(t, nil), "web")}
	service.Spec = harness.DecodeYAML[corev1.ServiceSpec](t, "{type: ExternalName, externalName: example.com}")
	c.MustCreate(t, service)
	scripts := filepath.Join(t.TempDir(), "argocd-cm.yaml")
	harness.Must(t, os.WriteFile(scripts, []byte(`
resource.customizations.actions.Service: |
  definitions:
  - name: note
    action.lua: |
      obj.metadata.labels = {note = actionParams.name}
      obj.status.conditions = {
        {type = "Noted", status = "True", reason = "Asked", message = "", lastTransitionTime = "2026-03-02T09:30:00Z"}}
      local note = {apiVersion = "v1", kind = "ConfigMap", metadata = {name = actionParams.name, namespace = obj.metadata.namespace}}
      return {{operation = "patch", resource = obj}, {operation = "create", resource = note}}
`), 0o644))
	runAction := func(name string, flags ...string) harness.Result {
		args := []string{"action", "run", "note", "svc/web", "-n", service.Namespace, "--scripts", scripts, "--param", "name=" + name}
		return c.RunCapstan(t, append(args, flags...)...)
	}

	runAction("dry", "--dry-run").AssertExit(t, 0, "ConfigMap dry created (dry run)")
	runAction("first").AssertExit(t, 0, "Service web patched", "ConfigMap first created")
	// The label value is valid, but the ConfigMap's name fails validation before anything is written.
	runAction("Second").AssertExit(t, 1, "Invalid value")

	harness.Must(t, c.Refresh(t, &corev1.ConfigMap{ObjectMeta: harness.NewMeta(service.Namespace, "first")}))
	if err := c.Refresh(t, &corev1.ConfigMap{ObjectMeta: harness.NewMeta(service.Namespace, "dry")}); !apierrors.IsNotFound(err) {
		t.Errorf("get the ConfigMap of the dry run: %v, expected NotFound", err)
	}
	harness.Must(t, c.Refresh(t, service))
	if service.Labels["note"] != "first" || len(service.Status.Conditions) != 1 {
		t.Errorf("the Service has labels %v and status %v", service.Labels, service.Status)
	}
}
