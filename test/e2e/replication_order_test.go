package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/capstan-gitops/capstan/test/harness"
)

func TestReplicationWithServiceAccountAppliesAnyKindInOrder(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := createReplicationTenant(t, c, 0)
	accountNamespace := c.NewNamespace(t, nil)
	c.MustCreate(t, &rbacv1.ClusterRoleBinding{
		ObjectMeta: harness.NewMeta("", accountNamespace), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: accountNamespace, Name: "replicator"}},
	})
	r := newGlobalReplication(t, tenant, buildRawItemsSpec(
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: owner, namespace: "{{tenant.name}}-reports"}, data: {tenant: "{{tenant.name}}"}}`,
		`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: "{{tenant.name}}"}, value: 1}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: "{{tenant.name}}-reports"}}`,
	)+fmt.Sprintf("\nscope: Tenant\nserviceAccount: {namespace: %s, name: replicator}", accountNamespace))
	c.MustCreate(t, r)
	c.WaitReady(t, r)
	waitReplica(t, c, tenant.Name+"-reports", "owner", "tenant", tenant.Name)
	if s := r.Status; s.Size != 3 || !s.ProcessedItems[0].Status.ClusterScoped || s.ServiceAccount.Namespace != accountNamespace {
		t.Errorf("the status is %+v", s)
	}

	harness.Must(t, c.MergePatch(t, tenant.Object, "metadata: {labels: {replicated: null}}"))
	c.WaitDeleted(t, &schedulingv1.PriorityClass{ObjectMeta: harness.NewMeta("", tenant.Name)})
	waitReplicationMessage(t, c, r, "True", "0 object(s)")
}

func TestReplicationOrdersDependenciesInNewNamespace(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := createReplicationTenant(t, c, 0)
	// The dependency has more to write, and would otherwise finish second.
	first := newGlobalReplication(t, tenant, buildRawItemsSpec(replicatedManifests...))
	second := newGlobalReplication(t, tenant, buildConfigMapSpec("second", "")+"dependsOn: [{name: "+first.Name+"}]")
	c.MustCreate(t, first, second)
	c.WaitReady(t, first, second)

	c.AddNamespaces(t, tenant, 3)
	for _, ns := range tenant.Namespaces {
		later := waitReplica(t, c, ns, "second")
		earlier := &corev1.ConfigMap{ObjectMeta: harness.NewMeta(ns, "alerts")}
		harness.Must(t, c.Refresh(t, earlier))
		if order, err := resourceversion.CompareResourceVersion(earlier.ResourceVersion, later.ResourceVersion); err != nil || order > 0 {
			t.Errorf("in %s the dependent was written before its dependency (%v)", ns, err)
		}
	}
}
