package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

func TestTenantOwnersAreGrantedAndRevoked(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	team := harness.NewName(t)
	selecting := c.NewTenant(t, 1, harness.WithSpec(t, `
permissions: {allowOwnerPromotion: false, matchOwners: [{matchLabels: {team: `+team+`}}]}`))
	named := c.NewTenant(t, 1)
	if *selecting.Object.Spec.Permissions.AllowOwnerPromotion {
		t.Error("admission turned allowOwnerPromotion on")
	}
	// The user is in no Capsule group: the TenantOwner alone makes it a Capsule user.
	user := c.As(t, team)
	owner := &v1beta2.TenantOwner{
		ObjectMeta: harness.NewMeta("", team),
		Spec:       v1beta2.TenantOwnerSpec{Subject: v1beta2.Subject{Kind: v1beta2.UserKind, Name: team}},
	}
	owner.Labels = map[string]string{"team": team, v1beta2.LabelTenantOf: named.Name}
	c.MustCreate(t, owner)
	c.WaitReady(t, owner)

	waitWrite(t, user, selecting.Namespaces[0])
	waitWrite(t, user, named.Namespaces[0])
	harness.WaitUntil(t, func() error { return user.Create(t.Context(), newNamespace(named.Name+"-more", "")) })
	harness.WaitUntil(t, func() error {
		return harness.CheckDenied(user.MergePatch(t, newNamespace("default", ""), `metadata: {labels: {a: b}}`, client.DryRunAll),
			"belongs to no tenant")
	})
	harness.WaitUntil(t, func() error {
		harness.Must(t, c.Refresh(t, owner))
		return checkEqual(2, len(owner.Status.Tenants))
	})
	harness.Must(t, checkEqual(1.0, c.ScrapeMetrics(t).Sum("capsule_tenantowner_condition", "name", team)))

	harness.Must(t, c.MergePatch(t, owner, `metadata: {labels: {projectcapsule.dev/tenant: null}}`))
	waitWriteDenied(t, user, named.Namespaces[0], rbacDenialMessage)
	harness.WaitUntil(t, func() error {
		harness.Must(t, c.Refresh(t, owner))
		return checkEqual([]string{selecting.Name}, owner.Status.Tenants)
	})

	harness.Must(t, c.Delete(t.Context(), owner))
	waitWriteDenied(t, user, selecting.Namespaces[0], rbacDenialMessage)
	harness.WaitUntil(t, func() error {
		return harness.CheckDenied(user.Create(t.Context(), newNamespace(team, ""), client.DryRunAll), `cannot create resource "namespaces"`)
	})
}

func TestGeneratedObjectsAreProtectedAndRepaired(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 1, harness.WithSpec(t, `
owners: [{kind: Group, name: team-a, clusterRoles: [admin], labels: {for: owners}, annotations: {why: ownership}}]
additionalRoleBindings: [{clusterRoleName: view, subjects: [{kind: Group, name: auditors}], labels: {for: auditors}}]
limitRanges: {items: [{limits: [{type: Container, max: {cpu: 2000m}}]}]}
networkPolicies: {items: [{podSelector: {}, ingress: [{}], egress: [{ports: [{port: 53}]}]}]}
resourceQuotas: {scope: Namespace, items: [{hard: {pods: "3"}}, {hard: {secrets: "9"}}]}`))
	ns := tenant.Namespaces[0]
	firstName := "capsule-" + tenant.Name + "-0"
	binding := &rbacv1.RoleBinding{ObjectMeta: harness.NewMeta(ns, "capsule:managed:704c6030fa7a5ac8")}
	limits := &corev1.LimitRange{ObjectMeta: harness.NewMeta(ns, firstName)}
	policy := &networkingv1.NetworkPolicy{ObjectMeta: harness.NewMeta(ns, firstName)}
	quota := &corev1.ResourceQuota{ObjectMeta: harness.NewMeta(ns, firstName)}

	for _, obj := range []client.Object{binding, limits, policy, quota} {
		harness.Must(t, c.Refresh(t, obj))
		if obj.GetLabels()[v1beta2.LabelTenantOf] != tenant.Name || len(obj.GetOwnerReferences()) > 0 {
			t.Errorf("%T: expected the tenant's label and no owner, got %v and %v", obj, obj.GetLabels(), obj.GetOwnerReferences())
		}
		nonCapsuleUser := newClusterAdmin(t, c)
		harness.AssertDenied(t, nonCapsuleUser.Delete(t.Context(), obj), "reserved for generated objects")
		harness.AssertDenied(t, nonCapsuleUser.MergePatch(t, obj, `metadata: {labels: {projectcapsule.dev/managed-by: null}}`),
			"reserved for generated objects")

		uid := obj.GetUID()
		harness.Must(t, c.Delete(t.Context(), obj))
		harness.WaitUntil(t, func() error {
			if err := c.Refresh(t, obj); err != nil {
				return err
			}
			return checkEqual(false, obj.GetUID() == uid)
		})
	}
	harness.Must(t, checkEqual([]string{"owners", "ownership"}, []string{binding.Labels["for"], binding.Annotations["why"]}))
	harness.Must(t, c.As(t, "auditor", "auditors").List(t.Context(), &corev1.PodList{}, client.InNamespace(ns)))
	harness.AssertDenied(t, tenant.Owner.DeleteAllOf(t.Context(), &networkingv1.NetworkPolicy{}, client.InNamespace(ns)), firstName)
	harness.AssertDenied(t, tenant.Owner.CreateYAML(t, fmt.Sprintf(
		`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: mine, labels: {projectcapsule.dev/managed-by: controller}}}`,
		ns)), "reserved for generated objects")

	harness.Must(t, c.MergePatch(t, policy, `{metadata: {labels: {projectcapsule.dev/managed-by: null}}, spec: {ingress: null}}`))
	harness.WaitUntil(t, func() error {
		harness.Must(t, c.Refresh(t, policy))
		return checkEqual(1, len(policy.Spec.Ingress))
	})

	// A quota's scopes are immutable, so this one has to be replaced.
	harness.Must(t, c.MergePatch(t, tenant.Object, `spec: {resourceQuotas: {items: [{hard: {pods: "4"}, scopes: [BestEffort]}]}}`))
	c.WaitReady(t, tenant.Object)
	harness.Must(t, c.Refresh(t, quota))
	harness.Must(t, checkEqual([]corev1.ResourceQuotaScope{corev1.ResourceQuotaScopeBestEffort}, quota.Spec.Scopes))
	c.WaitDeleted(t, &corev1.ResourceQuota{ObjectMeta: harness.NewMeta(ns, "capsule-"+tenant.Name+"-1")})
}

func TestInvalidTenancyIsDeniedWithFieldPath(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	for _, tc := range []struct{ field, manifest string }{
		{"spec.owners[0].name", `kind: Tenant, spec: {owners: [{kind: ServiceAccount, name: robot}]}`},
		{
			"spec.namespaceOptions.forbiddenLabels.deniedRegex",
			`kind: Tenant, spec: {namespaceOptions: {forbiddenLabels: {deniedRegex: "("}}}`,
		},
		{"spec.name", `kind: TenantOwner, spec: {kind: ServiceAccount, name: robot}`},
		{"spec.protectedNamespaceRegex", `kind: CapsuleConfiguration, spec: {protectedNamespaceRegex: "("}`},
		{"spec.administrators[0].name", `kind: CapsuleConfiguration, spec: {administrators: [{kind: ServiceAccount, name: robot}]}`},
	} {
		manifest := `{apiVersion: capsule.clastix.io/v1beta2, metadata: {name: invalid}, ` + tc.manifest + `}`
		harness.AssertDenied(t, c.CreateYAML(t, manifest, client.DryRunAll), tc.field)
	}

	admin := c.As(t, "")
	harness.Must(t, admin.CreateYAML(t, `
apiVersion: capsule.clastix.io/v1beta2
kind: CapsuleConfiguration
metadata: {name: unused}
spec: {userGroups: [developers], enableTLSReconciler: true}`, client.DryRunAll))
	harness.Must(t, harness.CheckContains(strings.Join(admin.DrainWarnings(), "\n"),
		"spec.userGroups: deprecated", "spec.enableTLSReconciler: has no effect", `only the configuration "default"`))
}
