package peers

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/cli/migrate"
	"github.com/capstan-gitops/capstan/test/harness"
)

// migration runs the procedures in docs/guides/coming-from-capsule.md and docs/reference/migration.md. The sandbox runs no containers,
// so it also starts and stops the operators' processes when their Deployments change.
type migration struct {
	*harness.Cluster
	t     *testing.T
	chart harness.Capsule
	// kustomization is the user's kustomization of the operator, and manifests are its objects.
	kustomization string
	manifests     []storedObject
	backupDir     string
	capsule       []*harness.Process
	capstan       *harness.Process
}

var capsuleWebhookMeta = harness.NewMeta("", "capsule-dynamic-webhook")

func newMigration(t *testing.T, chart harness.Capsule) *migration {
	m := &migration{t: t, chart: chart, kustomization: harness.WriteTakeoverKustomization(t), backupDir: t.TempDir()}
	m.manifests = renderDir(t, m.kustomization)
	m.Cluster = harness.StartCluster(t, harness.Options{NoOperator: true})
	m.capsule = m.chart.Start(t, m.Cluster)
	return m
}

func (m *migration) must(errs ...error) {
	m.t.Helper()
	harness.Must(m.t, errors.Join(errs...))
}

func (m *migration) readFile(path string) string {
	m.t.Helper()
	content, err := os.ReadFile(path)
	m.must(err)
	return string(content)
}

func (m *migration) applyJSONPatch(object client.Object, patch string) {
	m.t.Helper()
	m.must(m.Patch(m.t.Context(), object, client.RawPatch(types.JSONPatchType, []byte(patch))))
}

func (m *migration) listObjects(kinds ...string) []storedObject {
	m.t.Helper()
	var objects []storedObject
	for _, kind := range kinds {
		list := newList(v1beta2.GroupVersion.String(), kind)
		m.must(m.List(m.t.Context(), list))
		for i := range list.Items {
			objects = append(objects, &list.Items[i])
		}
	}
	return objects
}

func (m *migration) newMigrateCommand(args ...string) harness.Command {
	return m.NewCommand(append([]string{"migrate", "--backup-dir", m.backupDir, "--timeout=1m", "--drain-period=3s"}, args...)...)
}

// takeOver runs the whole takeover in one command.
func (m *migration) takeOver() {
	t := m.t
	process := m.newMigrateCommand("--install", m.kustomization).Start(t)
	harness.WaitUntilWithTimeout(t, 3*harness.WaitTimeout, func() error {
		if !process.IsRunning() {
			t.Fatalf("the takeover ended without an operator:\n%s", process.Output())
		}
		return harness.CheckContains(process.Output(), "has not been reconciled by Capstan")
	})
	m.capstan = m.StartOperator(t)
	t.Log("\n" + process.Wait(t).AssertExit(t, 0, "Capstan has replaced Capsule").Stdout)
	m.stopCapsule()
}

// takeOverInSteps stops after each step that changes the cluster, as if the takeover were interrupted, and then calls check.
func (m *migration) takeOverInSteps(check func()) {
	t := m.t
	steps := migrate.ListStepNames()
	for _, step := range steps[slices.Index(steps, "fence"):] {
		args := []string{"--stop-after", step}
		if step == "install" {
			args = append(args, "--install", m.kustomization)
		}
		t.Log("\n" + m.newMigrateCommand(args...).Run(t).AssertExit(t, 0).Stdout)
		switch step {
		case "install":
			m.assertCapsuleConditionsIgnored()
			m.capstan = m.StartOperator(t)
		case "remove-capsule":
			m.stopCapsule()
		}
		check()
	}
}

// assertCapsuleConditionsIgnored checks that before the operator starts, the step wait accepts no object.
func (m *migration) assertCapsuleConditionsIgnored() {
	result := m.newMigrateCommand("--timeout=1ms").Run(m.t)
	for _, object := range m.listObjects("CapsuleConfiguration", "Tenant", "ResourcePool", "GlobalTenantResource") {
		result.AssertExit(m.t, 1, fmt.Sprintf("error: %s %s has not been reconciled by Capstan", object.GetKind(), object.GetName()))
	}
}

func (m *migration) stopCapsule() {
	var deployments appsv1.DeploymentList
	m.must(m.List(m.t.Context(), &deployments, client.InNamespace("capsule-system")))
	for _, deployment := range deployments.Items {
		m.t.Errorf("Capsule's Deployment %s remains", deployment.Name)
	}
	for _, process := range m.capsule {
		process.Stop(m.t, syscall.SIGTERM)
	}
}

// removeOwnerReferences removes the owner references of the listed objects and disables Argo CD's pruning of them.
func (m *migration) removeOwnerReferences(list client.ObjectList, options ...client.ListOption) {
	m.must(m.List(m.t.Context(), list, options...))
	items, err := meta.ExtractList(list)
	m.must(err)
	for _, item := range items {
		m.must(m.MergePatch(m.t, item.(client.Object),
			"metadata: {ownerReferences: null, annotations: {argocd.argoproj.io/sync-options: Prune=false}}"))
	}
}

func (m *migration) rollBack() {
	t := m.t
	ctx := m.t.Context()
	t.Log("1. Add an owner reference to every namespace.")
	m.capstan.Stop(t, syscall.SIGTERM)
	m.capstan = m.StartOperator(t, "--namespace-owner-references")
	m.waitForNamespaces(func(ns corev1.Namespace) error {
		if len(ns.OwnerReferences) == 0 {
			return fmt.Errorf("namespace %s has no owner", ns.Name)
		}
		return nil
	})

	t.Log("2. Install Capsule, with no replicas.")
	backups, err := filepath.Glob(filepath.Join(m.backupDir, "*", "values.yaml"))
	m.must(err)
	managerValues, err := json.Marshal(harness.DecodeYAML[map[string]any](t, m.readFile(backups[0]))["manager"])
	m.must(err)
	// The harness sets the other values, such as a new certificate.
	m.chart.Values = []string{"manager=" + string(managerValues), buildProtectionValue(`"DELETE"`)}
	commands := m.chart.Install(t, m.Cluster)

	t.Log("3. Swap the operators.")
	m.capstan.Stop(t, syscall.SIGTERM)
	m.must(m.MergePatch(t, &rbacv1.ClusterRoleBinding{Name: v1beta2.DefaultProvisionerRole}, `metadata: {ownerReferences: null}`))
	m.capsule = commands.Start(t)
	harness.WaitUntil(t, func() error {
		return errors.Join(
			m.Refresh(t, &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: capsuleWebhookMeta}),
			m.Refresh(t, &registrationv1.MutatingWebhookConfiguration{ObjectMeta: capsuleWebhookMeta}),
		)
	})

	t.Log("4. Remove Capstan, but not the shared CRDs.")
	for _, object := range m.manifests {
		if !strings.HasSuffix(object.GetName(), v1beta2.GroupVersion.Group) {
			m.must(client.IgnoreNotFound(m.Delete(ctx, object.DeepCopy())))
		}
	}
}

// buildProtectionValue returns the chart value with which Capsule's webhook for copies receives only operations.
func buildProtectionValue(operations string) string {
	return `webhooks.hooks.replications.rules=[
		{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": [` + operations + `]}]`
}

// reclaimCopies runs the last steps of the way back.
func (m *migration) reclaimCopies() {
	t := m.t
	t.Log("5. Force the replications to reclaim their fields.")
	for _, replication := range m.listObjects("GlobalTenantResource", "TenantResource") {
		m.must(m.MergePatch(t, replication, "spec: {settings: {force: true}}"))
		blocks, _, _ := unstructured.NestedSlice(replication.Object, "spec", "resources")
		for index, block := range blocks {
			if block.(map[string]any)["policy"] != nil {
				m.applyJSONPatch(replication, fmt.Sprintf(`[{"op": "add", "path": "/spec/resources/%d/policy/force", "value": true}]`, index))
			}
		}
		harness.WaitUntil(t, func() error {
			m.must(m.Refresh(t, replication))
			content, err := replication.MarshalJSON()
			m.must(err)
			var decoded struct{ Status v1beta2.Observation }
			m.must(json.Unmarshal(content, &decoded))
			if status := decoded.Status; status.ObservedGeneration != replication.GetGeneration() ||
				!meta.IsStatusConditionTrue(status.Conditions, v1beta2.ConditionReady) {
				return fmt.Errorf("%s has the status %v", replication.GetName(), replication.Object["status"])
			}
			return nil
		})
	}

	t.Log("6. Protect the copies from updates again.")
	m.chart.Upgrade(t, m.Cluster, buildProtectionValue(`"CREATE", "UPDATE", "DELETE"`))
	owner := m.As(t, "solar-owner", harness.UserGroup)
	harness.WaitUntil(t, func() error {
		replica := &corev1.ConfigMap{Namespace: "solar-prod", Name: "platform-settings"}
		return harness.CheckDenied(owner.MergePatch(t, replica, "data: {level: none}", client.DryRunAll))
	})
}

func (m *migration) uninstall() {
	t := m.t
	ctx := m.t.Context()
	for _, object := range m.listObjects("GlobalTenantResource", "TenantResource", "ResourcePool", "Tenant") {
		m.must(m.Delete(ctx, object))
		m.WaitDeleted(t, object)
	}
	m.capstan.Stop(t, syscall.SIGTERM)
	generated := client.MatchingLabels{v1beta2.LabelCreatedBy: v1beta2.CreatedByRBAC}
	m.must(m.DeleteAllOf(ctx, &rbacv1.ClusterRoleBinding{}, generated), m.DeleteAllOf(ctx, &rbacv1.ClusterRole{}, generated))
	for _, object := range m.manifests {
		m.must(client.IgnoreNotFound(m.Delete(ctx, object.DeepCopy())))
	}
	for _, object := range m.manifests {
		m.WaitDeleted(t, object.DeepCopy())
	}
}

// waitForNamespaces waits until a check passes for all namespaces of tenants.
func (m *migration) waitForNamespaces(check func(corev1.Namespace) error) {
	m.t.Helper()
	harness.WaitUntil(m.t, func() error {
		var err error
		var namespaces corev1.NamespaceList
		m.must(m.List(m.t.Context(), &namespaces, client.HasLabels{v1beta2.LabelTenant}))
		for _, ns := range namespaces.Items {
			err = errors.Join(err, check(ns))
		}
		return err
	})
}
