package e2e

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

// TestConfiguration changes the cluster-wide configuration, so its subtests run sequentially in their own sandbox.
func TestConfiguration(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{OperatorFlags: []string{"--delete-namespaces-with-tenant"}})
	for _, subtest := range []struct {
		name string
		run  func(*testing.T, *harness.Cluster)
	}{
		{"classes of caller", testCallerClasses},
		{"names of namespaces", testNamespaceNames},
		{"promotion to owner", testOwnerPromotion},
		{"promotion by rule", testRulePromotion},
		{"names of roles", testRoleNames},
		{"namespace deletion by flag", testDeleteNamespacesFlag},
		{"a deleted configuration", testDeletedConfiguration},
	} {
		t.Run(subtest.name, func(t *testing.T) { subtest.run(t, c) })
	}
}

func newDefaultConfiguration() *v1beta2.CapsuleConfiguration {
	return &v1beta2.CapsuleConfiguration{ObjectMeta: harness.NewMeta("", "default")}
}

// patchConfiguration patches the spec of the configuration, and waits until it is Ready.
func patchConfiguration(t *testing.T, c *harness.Cluster, spec string) *v1beta2.CapsuleConfiguration {
	t.Helper()
	config := newDefaultConfiguration()
	harness.Must(t, c.MergePatch(t, config, "spec: "+spec))
	c.WaitReady(t, config)
	return config
}

func testCallerClasses(t *testing.T, c *harness.Cluster) {
	tenant := c.NewTenant(t, 1)
	config := newDefaultConfiguration()
	harness.Must(t, c.Refresh(t, config))
	before := config.DeepCopy()
	config.Spec.Administrators = append(config.Spec.Administrators, v1beta2.Subject{Kind: v1beta2.GroupKind, Name: "platform"})
	config.Spec.IgnoreUserWithGroups = []string{"break-glass"}
	config.Spec.UserNames = []string{"by-name", "system:serviceaccount:ci:deployer"}
	config.Spec.UserGroups = []string{"by-group"}
	harness.Must(t, c.Patch(t.Context(), config, client.MergeFrom(before)))
	c.WaitReady(t, config)
	harness.Must(t, checkEqual(harness.DecodeYAML[[]v1beta2.Subject](t, `
- {kind: Group, name: by-group}
- {kind: Group, name: projectcapsule.dev}
- {kind: ServiceAccount, name: "system:serviceaccount:ci:deployer"}
- {kind: User, name: by-name}`), config.Status.Users))
	harness.Must(t, checkEqual([]string{tenant.Name}, config.Status.Tenants))

	// The response to creating a namespace in the tenant identifies the class of the caller.
	const (
		administrator  = ""
		user           = "is not an owner"
		nonCapsuleUser = "spec.administrators"
	)
	for name, tc := range map[string]struct {
		user, class string
		groups      []string
	}{
		"the operator":                       {"system:serviceaccount:capstan-system:capstan", administrator, []string{"break-glass"}},
		"an ignored administrator":           {"engineer", nonCapsuleUser, []string{"platform", "break-glass"}},
		"an administrator by group":          {"engineer", administrator, []string{"platform", harness.UserGroup}},
		"an administrator by account":        {"system:serviceaccount:argocd:argocd-server", administrator, nil},
		"an account of kube-system":          {"system:serviceaccount:kube-system:robot", nonCapsuleUser, []string{harness.UserGroup}},
		"a listed account":                   {"system:serviceaccount:ci:deployer", user, nil},
		"an account in a tenant":             {"system:serviceaccount:" + tenant.Namespaces[0] + ":default", user, nil},
		"a user by name":                     {"by-name", user, nil},
		"a user by group":                    {"developer", user, []string{"by-group"}},
		"an owner who is not a Capsule user": {tenant.Name + "-owner", nonCapsuleUser, nil},
		"a cluster-admin":                    {"root", nonCapsuleUser, nil},
	} {
		err := c.As(t, tc.user, append(tc.groups, "system:masters")...).Create(t.Context(), newNamespace("requested", tenant.Name),
			client.DryRunAll)
		if tc.class != administrator {
			err = harness.CheckDenied(err, tc.class)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}

	// A caller in an ignored group cannot use the patch permission that its Capsule group grants.
	const edit = `metadata: {labels: {colour: blue}}`
	system := newNamespace("kube-system", "")
	harness.AssertDenied(t, c.As(t, "developer", harness.UserGroup, "break-glass").MergePatch(t, system, edit), "no RBAC permission")
	harness.Must(t, c.As(t, "developer", harness.UserGroup, "break-glass", "system:masters").MergePatch(t, system, edit))

	accountsPatch := fmt.Sprintf(`spec: {administrators: [{kind: Group, name: "system:serviceaccounts:%s"}]}`, tenant.Namespaces[0])
	harness.AssertDenied(t, c.MergePatch(t, config, accountsPatch), "spec.administrators[0]", tenant.Name)
	// An administrator has its roles in every tenant, for as long as it is one.
	engineer := c.As(t, "engineer", "platform")
	member := newNamespace(tenant.Namespaces[0], "")
	harness.WaitUntil(t, func() error { return engineer.Delete(t.Context(), member, client.DryRunAll) })
	modified := &v1beta2.CapsuleConfiguration{ObjectMeta: before.ObjectMeta, Spec: config.Spec, Status: before.Status}
	harness.Must(t, c.Patch(t.Context(), before, client.MergeFrom(modified)))
	harness.WaitUntil(t, func() error {
		return harness.CheckDenied(engineer.Delete(t.Context(), member, client.DryRunAll), "cannot delete")
	})
}

func testNamespaceNames(t *testing.T, c *harness.Cluster) {
	tenant := c.NewTenant(t, 0)
	exempt := c.NewTenant(t, 0, harness.WithSpec(t, `forceTenantPrefix: false`))
	older := newNamespace("older-prod", "")
	tenant.Owner.MustCreate(t, older)
	patchConfiguration(t, c, `{forceTenantPrefix: true, protectedNamespaceRegex: "-prod$"}`)
	defer patchConfiguration(t, c, `{forceTenantPrefix: false, protectedNamespaceRegex: null}`)

	harness.AssertDenied(t, tenant.Owner.Create(t.Context(), newNamespace("web", "")), tenant.Name+"-")
	harness.AssertDenied(t, tenant.Owner.Create(t.Context(), newNamespace(tenant.Name+"-prod", "")), "-prod$")
	harness.AssertDenied(t, c.Create(t.Context(), newNamespace(tenant.Name+"-prod", tenant.Name)), "-prod$")
	exempt.Owner.MustCreate(t, newNamespace("web", ""))
	tenant.Owner.MustCreate(t, &corev1.Namespace{GenerateName: tenant.Name + "-"})
	c.MustCreate(t, newNamespace("ordinary-prod", ""))
	harness.Must(t, tenant.Owner.MergePatch(t, older, `metadata: {labels: {still: editable}}`))
}

func newServiceAccount(namespace, name string, labels map[string]string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{Namespace: namespace, Name: name, Labels: labels}
}

func testOwnerPromotion(t *testing.T, c *harness.Cluster) {
	tenant := c.NewTenant(t, 1, harness.WithSpec(t, `permissions: {}`))
	withoutPromotion := c.NewTenant(t, 1)
	ns := tenant.Namespaces[0]
	promote := map[string]string{v1beta2.LabelPromoteOwner: "true"}
	deployer := newServiceAccount(ns, "deployer", promote)
	asDeployer := c.AsServiceAccount(t, ns, "deployer")
	harness.AssertDenied(t, tenant.Owner.Create(t.Context(), deployer), "spec.allowServiceAccountPromotion")

	patchConfiguration(t, c, `{allowServiceAccountPromotion: true, rbac: {promotionClusterRoles: [admin]}}`)
	harness.AssertDenied(t, withoutPromotion.Owner.Create(t.Context(),
		newServiceAccount(withoutPromotion.Namespaces[0], "deployer", promote)), "spec.permissions.allowOwnerPromotion")
	harness.AssertDenied(t, newClusterAdmin(t, c).Create(t.Context(), deployer), "cluster-admin may not promote")
	c.MustCreate(t, newServiceAccount("default", "outside", promote))
	tenant.Owner.MustCreate(t, deployer)

	waitWrite(t, asDeployer, ns)
	created := newNamespace(tenant.Name+"-created", "")
	harness.WaitUntil(t, func() error { return asDeployer.Create(t.Context(), created) })
	harness.Must(t, checkEqual(tenant.Name, created.Labels[v1beta2.LabelTenant]))
	harness.AssertDenied(t, asDeployer.MergePatch(t, newNamespace("default", ""), `metadata: {labels: {a: b}}`), "belongs to no tenant")
	harness.AssertDenied(t, asDeployer.Create(t.Context(), newServiceAccount(ns, "second", promote)), "may not promote")
	harness.AssertDenied(t, c.AsServiceAccount(t, "default", "outside").Create(t.Context(), newNamespace("outside", "")),
		"cannot create resource")
	harness.Must(t, newClusterAdmin(t, c).MergePatch(t, deployer, `imagePullSecrets: [{name: registry}]`))
	harness.WaitUntil(t, func() error {
		harness.Must(t, c.Refresh(t, tenant.Object))
		isDeployer := func(owner v1beta2.OwnerStatus) bool { return owner.Name == "system:serviceaccount:"+ns+":deployer" }
		return checkEqual(true, slices.ContainsFunc(tenant.Object.Status.Owners, isDeployer))
	})

	patchConfiguration(t, c, `{allowServiceAccountPromotion: false}`)
	waitWriteDenied(t, asDeployer, ns, rbacDenialMessage)
	harness.WaitUntil(t, func() error {
		return harness.CheckDenied(asDeployer.Create(t.Context(), newNamespace("late", ""), client.DryRunAll), "cannot create resource")
	})
	harness.Must(t, newClusterAdmin(t, c).MergePatch(t, deployer, `metadata: {labels: {owner.projectcapsule.dev/promote: null}}`))
}

func testRulePromotion(t *testing.T, c *harness.Cluster) {
	patchConfiguration(t, c, `{allowServiceAccountPromotion: true}`)
	tenant := c.NewTenant(t, 3, harness.WithSpec(t, `
rules:
  - namespaceSelector: {matchLabels: {env: dev}}
    permissions:
      bindings: [{clusterRoleName: edit, subjects: [{kind: User, name: tester}]}]
      promotions: [{clusterRoles: [edit], selector: {matchLabels: {job: deploy}}}]`))
	accountNamespace := tenant.Namespaces[0]
	target := tenant.Namespaces[1]
	other := tenant.Namespaces[2]
	setEnv := func(namespace, env string) {
		harness.Must(t, c.MergePatch(t, newNamespace(namespace, ""), `metadata: {labels: {env: `+env+`}}`))
	}
	setEnv(accountNamespace, "dev")
	setEnv(target, "dev")
	robot := newServiceAccount(accountNamespace, "robot", map[string]string{v1beta2.LabelPromote: "true"})
	asRobot := c.AsServiceAccount(t, accountNamespace, "robot")
	tester := c.As(t, "tester")
	tenant.Owner.MustCreate(t, robot)
	waitWrite(t, tester, accountNamespace)
	harness.AssertDenied(t, tester.MergePatch(t, robot, `metadata: {labels: {job: deploy}}`), "tester may not promote")
	harness.Must(t, tenant.Owner.MergePatch(t, robot, `metadata: {labels: {job: deploy}}`))

	waitWrite(t, asRobot, target)
	harness.AssertDenied(t, tryWrite(t, asRobot, other), rbacDenialMessage)
	harness.AssertDenied(t, asRobot.Create(t.Context(), newNamespace(tenant.Name+"-created", "")), "cannot create resource")
	harness.WaitUntil(t, func() error {
		harness.Must(t, c.Refresh(t, tenant.Object))
		return checkEqual([]v1beta2.Promotion{{
			Subject:      v1beta2.Subject{Kind: v1beta2.ServiceAccountKind, Name: "system:serviceaccount:" + accountNamespace + ":robot"},
			ClusterRoles: []string{"edit"}, Targets: []string{accountNamespace, target},
		}}, tenant.Object.Status.Promotions)
	})

	setEnv(accountNamespace, "prod")
	waitWriteDenied(t, asRobot, target, rbacDenialMessage)
	setEnv(accountNamespace, "dev")
	waitWrite(t, asRobot, target)
	harness.Must(t, c.Delete(t.Context(), robot))
	waitWriteDenied(t, asRobot, target, rbacDenialMessage)
}

func testRoleNames(t *testing.T, c *harness.Cluster) {
	tenant := c.NewTenant(t, 0)
	config := newDefaultConfiguration()
	harness.Must(t, c.MergePatch(t, config, `spec: {rbac: {provisioner: view}}`))
	ready := c.WaitCondition(t, config, v1beta2.ConditionReady, metav1.ConditionFalse)
	harness.Must(t, harness.CheckContains(ready.Message, "ClusterRole view", "not managed by the operator"))
	c.WaitDeleted(t, &rbacv1.ClusterRoleBinding{ObjectMeta: harness.NewMeta("", "view")})

	patchConfiguration(t, c, `{rbac: {provisioner: namespace-maker}}`)
	c.WaitDeleted(t, &rbacv1.ClusterRole{ObjectMeta: harness.NewMeta("", v1beta2.DefaultProvisionerRole)})
	c.WaitDeleted(t, &rbacv1.ClusterRoleBinding{ObjectMeta: harness.NewMeta("", v1beta2.DefaultProvisionerRole)})
	harness.WaitUntil(t, func() error { return tenant.Owner.Create(t.Context(), newNamespace(tenant.Name+"-new", "")) })
}

func testDeleteNamespacesFlag(t *testing.T, c *harness.Cluster) {
	tenant := c.NewTenant(t, 1)
	kept := c.NewTenant(t, 1, func(tenant *v1beta2.Tenant) {
		tenant.Annotations = map[string]string{v1beta2.AnnotationDeleteNamespaces: "false"}
	})
	harness.Must(t, c.Delete(t.Context(), tenant.Object))
	harness.Must(t, c.Delete(t.Context(), kept.Object))
	harness.WaitUntil(t, func() error {
		ns := newNamespace(tenant.Namespaces[0], "")
		return checkEqual(true, c.Refresh(t, ns) != nil || ns.DeletionTimestamp != nil)
	})
	waitStranded(t, c, kept)
}

func testDeletedConfiguration(t *testing.T, c *harness.Cluster) {
	config := newDefaultConfiguration()
	harness.Must(t, c.Delete(t.Context(), config))
	harness.WaitUntil(t, func() error { return c.Refresh(t, config) })
	c.WaitReady(t, config)
	harness.Must(t, checkEqual([]v1beta2.Subject{{Kind: v1beta2.GroupKind, Name: harness.UserGroup}}, config.Status.Users))
}
