package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

const restoreTenants = `
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata: {name: solar, labels: {replicated: "true"}}
spec:
  owners: [{kind: User, name: alice}]
  namespaceOptions: {additionalMetadataList: [{labels: {tier: gold}}]}
---
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata: {name: wind, annotations: {capstan.dev/cordon: held}}
spec: {cordoned: true, owners: [{kind: User, name: bob}]}
---
{apiVersion: v1, kind: Namespace, metadata: {name: solar-dev, labels: {capsule.clastix.io/tenant: solar}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: solar-prod, labels: {capsule.clastix.io/tenant: solar}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: wind-prod, labels: {capsule.clastix.io/tenant: wind}}}
---
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePool
metadata: {name: cpu}
spec:
  selectors: [{matchLabels: {tier: gold}}]
  quota: {hard: {requests.cpu: "4"}}
  config: {orderedQueue: true}
---
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePool
metadata: {name: memory}
spec:
  selectors: [{matchLabels: {tier: gold}}]
  quota: {hard: {requests.memory: 4Gi}}
---
apiVersion: capsule.clastix.io/v1beta2
kind: GlobalResourceQuota
metadata: {name: pods}
spec:
  namespaceSelectors: [{matchLabels: {tier: gold}}]
  quota: {hard: {pods: "5"}}
---
apiVersion: capsule.clastix.io/v1beta2
kind: GlobalTenantResource
metadata: {name: passwords}
spec:
  tenantSelector: {matchLabels: {replicated: "true"}}
  resources:
    - generators:
        - template: |
            apiVersion: v1
            kind: Secret
            metadata: {name: database}
            data: {password: "{{ randAlphaNum 32 | b64enc }}"}
`

const restoreVolumes = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: data}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], storageClassName: manual, csi: {driver: example.com, volumeHandle: data}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: solar-prod}
spec: {resources: {requests: {storage: 1Gi}}, accessModes: [ReadWriteOnce], storageClassName: manual}
`

// TestBackupAndRestore follows docs/guides/operate.md, with the requests that Velero makes, while the operator runs.
func TestBackupAndRestore(t *testing.T) {
	t.Parallel()
	source := harness.StartCluster(t, harness.Options{})
	createRestoreFixtures(t, source)
	expected := getRestorableState(t, source)
	backup := backUpCluster(t, source)

	target := harness.StartCluster(t, harness.Options{})
	velero := addVeleroAdministrator(t, target)
	// Velero restores claims before pools. Pool memory precedes its claims, to cover the other order too.
	isEarlyPool := func(object unstructured.Unstructured) bool {
		return object.GetKind() == "ResourcePool" && object.GetName() == "memory"
	}
	earlyPool := backup[slices.IndexFunc(backup, isEarlyPool)]
	restoreObject(t, velero, earlyPool)
	for _, object := range backup {
		if object.GetKind() == "Pod" {
			waitForMemoryQuota(t, target, object.GetNamespace())
		}
		restoreObject(t, velero, object)
		if object.GetKind() == "ResourcePoolClaim" && object.GetName() == "memory" {
			target.WaitReady(t, &v1beta2.ResourcePoolClaim{ObjectMeta: harness.NewMeta(object.GetNamespace(), object.GetName())})
		}
	}
	waitForRestoreFixtures(t, target)
	harness.WaitUntil(t, func() error {
		if diff := cmp.Diff(expected, getRestorableState(t, target)); diff != "" {
			return fmt.Errorf("state after the restore (-expected +actual):\n%s", diff)
		}
		return nil
	})

	wind := &v1beta2.Tenant{ObjectMeta: harness.NewMeta("", "wind")}
	harness.Must(t, target.MergePatch(t, wind, "spec: {cordoned: false}"))
	if !wind.Spec.Cordoned {
		t.Error("spec.cordoned of tenant wind is false, expected the cordon to be held")
	}
}

// createRestoreFixtures gives the grants to solar-prod, whose claims are restored after those that wait in solar-dev.
func createRestoreFixtures(t *testing.T, c *harness.Cluster) {
	t.Helper()
	c.MustApply(t, restoreTenants)
	waitForRestoreFixtures(t, c)
	c.MustApply(t, restoreVolumes)
	for _, claim := range []struct{ namespace, name, pool, amount string }{
		{"solar-prod", "cpu", "cpu", "3"},
		{"solar-prod", "memory", "memory", "3Gi"},
		{"solar-dev", "cpu-large", "cpu", "3"},
		{"solar-dev", "memory", "memory", "3Gi"},
		{"solar-dev", "cpu-small", "cpu", "1"},
	} {
		object := &v1beta2.ResourcePoolClaim{ObjectMeta: harness.NewMeta(claim.namespace, claim.name)}
		object.Spec = v1beta2.ResourcePoolClaimSpec{Pool: claim.pool, Claim: harness.NewResourceList("requests."+claim.pool, claim.amount)}
		c.MustCreate(t, object)
		c.WaitReady(t, object)
	}
	harness.WaitUntil(t, func() error {
		return c.Create(t.Context(), harness.NewPod("solar-prod", "web", "cpu", "2", "memory", "2Gi"))
	})
	harness.WaitUntil(t, func() error {
		state := getRestorableState(t, c)
		for key, expected := range map[string]string{
			"claim solar-prod/cpu": "InUse NoExhaustions", "claim solar-prod/memory": "InUse NoExhaustions",
			"claim solar-dev/cpu-small": "Failed QueueExhausted", "volume data": "solar Bound", "used pods": "1",
			"password solar-dev": "GlobalTenantResource", "password solar-prod": "GlobalTenantResource",
		} {
			if err := harness.CheckContains(state[key], expected); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
		}
		return nil
	})
}

func waitForRestoreFixtures(t *testing.T, c *harness.Cluster) {
	t.Helper()
	for _, object := range harness.ParseObjects(t, restoreTenants) {
		if object.GetKind() != "Namespace" {
			c.WaitReady(t, object)
		}
	}
}

func waitForMemoryQuota(t *testing.T, c *harness.Cluster, namespace string) {
	t.Helper()
	harness.WaitUntil(t, func() error {
		return c.Create(t.Context(), harness.NewPod(namespace, "probe", "memory", "1Gi"), client.DryRunAll)
	})
}

// addVeleroAdministrator returns a client of Velero's ServiceAccount, which its installation binds to cluster-admin.
func addVeleroAdministrator(t *testing.T, c *harness.Cluster) *harness.Client {
	t.Helper()
	c.MustCreate(t, &rbacv1.ClusterRoleBinding{
		ObjectMeta: harness.NewMeta("", "velero"),
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: "velero", Name: "velero"}},
	})
	configuration := &v1beta2.CapsuleConfiguration{ObjectMeta: harness.NewMeta("", "default")}
	patch := `[{"op": "add", "path": "/spec/administrators/-",
		"value": {"kind": "ServiceAccount", "name": "system:serviceaccount:velero:velero"}}]`
	harness.Must(t, c.Patch(t.Context(), configuration, client.RawPatch("application/json-patch+json", []byte(patch))))
	c.WaitReady(t, configuration)
	return c.AsServiceAccount(t, "velero", "velero")
}

// getRestorableState describes what a restore must reproduce, without UIDs and timestamps.
func getRestorableState(t *testing.T, c *harness.Cluster) map[string]string {
	t.Helper()
	var (
		pools        v1beta2.ResourcePoolList
		claims       v1beta2.ResourcePoolClaimList
		tenants      v1beta2.TenantList
		globalQuotas v1beta2.GlobalResourceQuotaList
		namespaces   corev1.NamespaceList
		quotas       corev1.ResourceQuotaList
		volumes      corev1.PersistentVolumeList
		secrets      corev1.SecretList
	)
	for _, list := range []client.ObjectList{&pools, &claims, &tenants, &globalQuotas, &namespaces, &quotas, &volumes, &secrets} {
		harness.Must(t, c.List(t.Context(), list))
	}
	state := map[string]string{}
	for _, pool := range pools.Items {
		state["pool "+pool.Name] = fmt.Sprint(pool.Status.Namespaces, pool.Status.ClaimCount, formatResourceList(pool.Status.Allocation.Used))
	}
	for _, claim := range claims.Items {
		state["claim "+claim.Namespace+"/"+claim.Name] = fmt.Sprintln(
			getConditionReason(claim.Status.Conditions, v1beta2.ConditionBound),
			getConditionReason(claim.Status.Conditions, v1beta2.ConditionExhausted),
			formatResourceList(claim.Status.Allocation.Hard))
	}
	for _, tenant := range tenants.Items {
		state["tenant "+tenant.Name] = fmt.Sprint(tenant.Status.Namespaces,
			getConditionReason(tenant.Status.Conditions, v1beta2.ConditionCordoned))
	}
	for _, quota := range globalQuotas.Items {
		state["used "+quota.Name] = formatResourceList(quota.Status.Total.Used)
	}
	for _, namespace := range namespaces.Items {
		state["namespace "+namespace.Name] = fmt.Sprint(namespace.Labels, namespace.Annotations)
	}
	for _, quota := range quotas.Items {
		state["quota "+quota.Namespace+"/"+quota.Name] = formatResourceList(quota.Status.Hard) + formatResourceList(quota.Status.Used)
	}
	for _, volume := range volumes.Items {
		state["volume "+volume.Name] = fmt.Sprintln(volume.Labels[v1beta2.LabelTenant], volume.Status.Phase)
	}
	for _, secret := range secrets.Items {
		if secret.Name == "database" && len(secret.OwnerReferences) == 1 {
			state["password "+secret.Namespace] = secret.OwnerReferences[0].Kind + " " + string(secret.Data["password"])
		}
	}
	return state
}

func getConditionReason(conditions []metav1.Condition, conditionType string) string {
	condition := meta.FindStatusCondition(conditions, conditionType)
	if condition == nil {
		return ""
	}
	return condition.Reason
}

func formatResourceList(list corev1.ResourceList) string {
	formatted := map[corev1.ResourceName]string{}
	for name, quantity := range list {
		formatted[name] = quantity.String()
	}
	return fmt.Sprint(formatted)
}

// TestAdministratorBindsARestoredVolume makes the patch with which Velero's data mover rebinds a volume.
func TestAdministratorBindsARestoredVolume(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 1)
	objects := c.MustApply(t, fmt.Sprintf(`
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  storageClassName: %[1]s
  csi: {driver: example.com, volumeHandle: %[1]s}
  claimRef: {namespace: velero, name: temporary}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: %[2]s}
spec: {resources: {requests: {storage: 1Gi}}, accessModes: [ReadWriteOnce], storageClassName: %[1]s}
`, tenant.Name, tenant.Namespaces[0]))
	patch := "spec: {volumeName: " + tenant.Name + "}"
	harness.AssertDenied(t, tenant.Owner.MergePatch(t, objects[1], patch), "ask an administrator")
	harness.Must(t, c.MergePatch(t, objects[1], patch))
}
