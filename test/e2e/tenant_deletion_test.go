package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

func enableNamespaceDeletion(tenant *v1beta2.Tenant) {
	tenant.Annotations = map[string]string{v1beta2.AnnotationDeleteNamespaces: "true"}
}

// waitStranded waits until each namespace of tenant is cordoned, has no owner reference and denies the owner, and is not terminating.
func waitStranded(t *testing.T, c *harness.Cluster, tenant *harness.Tenant) {
	t.Helper()
	for _, name := range tenant.Namespaces {
		waitWriteDenied(t, tenant.Owner, name, rbacDenialMessage)
		harness.WaitUntil(t, func() error {
			ns := getNamespace(t, c, name)
			actual := []any{ns.Labels[v1beta2.LabelCordoned], len(ns.OwnerReferences), ns.DeletionTimestamp == nil}
			return checkEqual([]any{"true", 0, true}, actual)
		})
	}
}

func TestDeletingATenantStrandsItsNamespaces(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 2, harness.WithSpec(t, `
preventDeletion: true
networkPolicies: {items: [{podSelector: {}}]}
resourceQuotas: {scope: Namespace, items: [{hard: {pods: "1"}}]}`))
	ns := tenant.Namespaces[0]
	admin := c.As(t, "")
	harness.AssertDenied(t, admin.Delete(t.Context(), tenant.Object), "spec.preventDeletion")
	harness.Must(t, c.MergePatch(t, tenant.Object, `spec: {preventDeletion: false}`))

	harness.Must(t, admin.Delete(t.Context(), tenant.Object, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	harness.Must(t, harness.CheckContains(strings.Join(admin.DrainWarnings(), "\n"), "leaves 2 namespace(s) behind"))
	c.WaitDeleted(t, tenant.Object)
	waitStranded(t, c, tenant)
	harness.Must(t, c.Refresh(t, &networkingv1.NetworkPolicy{ObjectMeta: harness.NewMeta(ns, "capsule-"+tenant.Name+"-0")}))
	harness.Must(t, c.Refresh(t, &corev1.ResourceQuota{ObjectMeta: harness.NewMeta(ns, "capsule-"+tenant.Name+"-0")}))
	harness.AssertDenied(t, tryWrite(t, c.As(t, "system:serviceaccount:"+ns+":default", "system:masters"), ns), "is missing")
	harness.Must(t, checkEqual(2.0, c.ScrapeMetrics(t).Sum("capstan_stranded_namespace", "tenant", tenant.Name)))

	// One namespace moves to another Tenant. The other rejoins when a Tenant with the old name is created.
	renamed := c.NewTenant(t, 0)
	harness.Must(t, c.MergePatch(t, newNamespace(tenant.Namespaces[1], ""), buildTenantLabelPatch(renamed.Name)))
	waitWrite(t, renamed.Owner, tenant.Namespaces[1])
	c.MustCreate(t, &v1beta2.Tenant{ObjectMeta: harness.NewMeta("", tenant.Name), Spec: v1beta2.TenantSpec{
		Owners: []v1beta2.Owner{{Subject: v1beta2.Subject{Kind: v1beta2.UserKind, Name: tenant.Name + "-owner"}}},
	}})
	waitWrite(t, tenant.Owner, ns)
}

func TestConfirmedTenantDeletionDeletesItsNamespaces(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	orphaning := c.NewTenant(t, 1, enableNamespaceDeletion)
	harness.Must(t, c.Delete(t.Context(), orphaning.Object, client.PropagationPolicy(metav1.DeletePropagationOrphan)))

	tenant := c.NewTenant(t, 1, enableNamespaceDeletion)
	finalized := &corev1.ConfigMap{ObjectMeta: harness.NewMeta(tenant.Namespaces[0], "finalized")}
	finalized.Finalizers = []string{"example.com/backup"}
	c.MustCreate(t, finalized)
	harness.Must(t, c.Delete(t.Context(), tenant.Object))
	harness.WaitUntil(t, func() error {
		harness.Must(t, c.Refresh(t, tenant.Object))
		terminating := meta.FindStatusCondition(tenant.Object.Status.Spaces[0].Conditions, v1beta2.ConditionTerminating)
		if terminating == nil || terminating.Status != metav1.ConditionTrue || tenant.Object.Status.State != v1beta2.TenantTerminating {
			return fmt.Errorf("not terminating: %+v", tenant.Object.Status)
		}
		return harness.CheckContains(terminating.Message, "example.com/backup")
	})
	harness.Must(t, c.MergePatch(t, finalized, `metadata: {finalizers: null}`))
	c.WaitDeleted(t, newNamespace(tenant.Namespaces[0], ""))
	c.WaitDeleted(t, tenant.Object)

	c.WaitDeleted(t, orphaning.Object)
	waitStranded(t, c, orphaning)
}

func TestOwnerReferencesNeverDeleteANamespace(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{OperatorFlags: []string{"--namespace-owner-references"}})
	waitOwnerReference := func(tenant *harness.Tenant, namespace string) {
		t.Helper()
		harness.WaitUntil(t, func() error {
			return checkEqual(newOwnerReferences(tenant, tenant.Object.UID), getNamespace(t, c, namespace).OwnerReferences)
		})
	}

	for _, policy := range []metav1.DeletionPropagation{
		metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan,
	} {
		tenant := c.NewTenant(t, 3)
		waitOwnerReference(tenant, tenant.Namespaces[0])
		harness.Must(t, c.Delete(t.Context(), tenant.Object, client.PropagationPolicy(policy)))
		c.WaitDeleted(t, tenant.Object)
		waitStranded(t, c, tenant)
	}

	from := c.NewTenant(t, 1)
	to := c.NewTenant(t, 1)
	moved := newNamespace(from.Namespaces[0], "")
	harness.Must(t, c.MergePatch(t, moved, buildTenantLabelPatch(to.Name)))
	harness.Must(t, checkEqual(newOwnerReferences(to, to.Object.UID), moved.OwnerReferences))
	// The garbage collector may not have discovered the Tenant kind yet, so the test impersonates it.
	collector := c.As(t, "system:serviceaccount:kube-system:generic-garbage-collector", "system:serviceaccounts:kube-system")
	harness.AssertDenied(t, collector.Delete(t.Context(), moved), "not collected with tenant "+to.Name)

	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: harness.NewMeta("", "tenants.capsule.clastix.io")}
	harness.Must(t, c.Refresh(t, crd))
	reinstalled := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: harness.NewMeta("", crd.Name), Spec: crd.Spec}
	harness.Must(t, c.Delete(t.Context(), crd))
	c.WaitDeleted(t, crd)
	waitStranded(t, c, to)
	c.MustCreate(t, reinstalled)
	to.Object = &v1beta2.Tenant{ObjectMeta: harness.NewMeta("", to.Name), Spec: to.Object.Spec}
	harness.WaitUntil(t, func() error { return c.Create(t.Context(), to.Object) })
	waitWrite(t, to.Owner, moved.Name)
	waitOwnerReference(to, moved.Name)
}
