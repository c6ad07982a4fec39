package peers

import (
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

// driftProneManifests contains values that an operator might rewrite or copy: non-canonical quantities, defaults, tracking
// metadata and an empty pool name.
const driftProneManifests = `
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata: {name: NAME, labels: {example.com/team: NAME}}
spec:
  owners:
    - {kind: User, name: NAME-owner}
    - {kind: Group, name: NAME-readers, clusterRoles: [view]}
  namespaceOptions:
    managedMetadataOnly: true
    additionalMetadataList: [{labels: {example.com/team: NAME}}]
  resourceQuotas:
    items: [{hard: {limits.cpu: 2000m, limits.memory: 1024Mi}}]
  limitRanges:
    items: [{limits: [{type: Container, default: {cpu: 1000m}}]}]
  networkPolicies:
    items: [{podSelector: {}, policyTypes: [Ingress], ingress: [{}]}]
  rules:
    - enforce:
        workloads: {registries: [{exact: [registry.example.com]}]}
        metadata: [{kinds: [ConfigMap], labels: {example.com/tier: {values: [{exact: [none]}]}}}]
---` + namespaceManifest + `---` + poolManifest + `---
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePoolClaim
metadata: {name: unnamed, namespace: NAME}
spec: {pool: "", claim: {requests.cpu: 2000m}}
---
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePoolClaim
metadata: {name: omitted, namespace: NAME}
spec: {claim: {requests.cpu: 1000m}}
---
apiVersion: capsule.clastix.io/v1beta2
kind: CustomQuota
metadata: {name: storage, namespace: NAME}
spec:
  limit: 1024Mi
  sources: [{apiVersion: v1, kind: PersistentVolumeClaim, path: .spec.resources.requests.storage}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: NAME, namespace: default}
data: {level: info}
---
apiVersion: capsule.clastix.io/v1beta2
kind: GlobalTenantResource
metadata: {name: NAME, annotations: {reconcile.projectcapsule.dev/requestedAt: once}}
spec:
  resyncPeriod: 120s
  serviceAccount: {name: NAME, namespace: default}
  tenantSelector: {matchLabels: {example.com/team: NAME}}
  resources:
    - namespacedItems: [{apiVersion: v1, kind: ConfigMap, namespace: default, name: NAME}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: NAME, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: NAME}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: ServiceAccount, name: NAME, namespace: default}]
`

func testNoDrift(t *testing.T, c *harness.Cluster, syncOptions ...string) {
	name := harness.NewName(t)
	app := syncFiles(t, c, harness.Files{"all.yaml": substituteName(driftProneManifests, name)}, syncOptions...)
	// Self-heal would hide recurring drift.
	harness.Must(t, c.MergePatch(t, app.newObject(), "spec: {syncPolicy: {automated: {selfHeal: false}}}"))
	app.waitForSync(t, "Synced", "Healthy")
	waitAvailable(t, c, name, "1")
	waitCopy(t, c, name, name, "info")

	t.Log("A second sync reapplies every object after the operator's writes.")
	app.repo.Replace(t, "all.yaml", "level: info", "level: debug")
	app.push(t, nil)
	waitCopy(t, c, name, name, "debug")
	app.waitForSync(t, "Synced", "Healthy")
	harness.WaitUntil(t, func() error {
		replication := &v1beta2.GlobalTenantResource{ObjectMeta: harness.NewMeta("", name)}
		harness.Must(t, c.Refresh(t, replication))
		if replication.Annotations[v1beta2.AnnotationRequestedAt] != "" {
			return errors.New("the operator has not removed the requestedAt annotation")
		}
		return nil
	})
	app.refresh(t)
	status := app.waitForSync(t, "Synced", "Healthy")
	expectedCount := len(harness.ParseObjects(t, driftProneManifests))
	if len(status.Resources) != expectedCount || len(status.Conditions) > 0 {
		t.Errorf("expected %d resources and no conditions, got %+v", expectedCount, status)
	}
	namespace := &corev1.Namespace{ObjectMeta: harness.NewMeta("", name)}
	harness.Must(t, c.Refresh(t, namespace))
	harness.Must(t, harness.CheckContains(namespace.Annotations["argocd.argoproj.io/tracking-id"], app.name))
}

func waitCopy(t testing.TB, c *harness.Cluster, namespace, name, level string) {
	t.Helper()
	harness.WaitUntil(t, func() error {
		replica := &corev1.ConfigMap{ObjectMeta: harness.NewMeta(namespace, name)}
		if err := c.Refresh(t, replica); err != nil || replica.Data["level"] == level {
			return err
		}
		return fmt.Errorf("the copy has %v", replica.Data)
	})
}
