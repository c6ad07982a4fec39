package e2e

import (
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/gitsync/v1alpha1"
	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/gitserver"
	"github.com/capstan-gitops/capstan/test/harness"
)

// The test changes the list of administrators, so it has its own sandbox.
func TestSyncForwardsNamespaceDeletionConfirmation(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{})
	tenant := c.NewTenant(t, 1)
	s := &syncFixture{Cluster: c, t: t, repo: harness.NewRepo(t), namespace: c.NewNamespace(t, nil)}
	const systemAccount = "system:serviceaccount:kube-system:argocd-manager"
	deployer := "system:serviceaccount:" + s.namespace + ":deployer"
	patchConfiguration(t, c, fmt.Sprintf("{administrators: [{kind: ServiceAccount, name: %q}, {kind: ServiceAccount, name: %q}]}",
		deployer, systemAccount))
	c.MustApply(t, s.expandNamespace(buildManifest("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "deployer",
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}\n"+
			"subjects: [{kind: ServiceAccount, name: deployer, namespace: $N}]")))
	buildNamespace := func(name string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s: %s}}}",
			name, v1beta2.LabelTenant, tenant.Name)
	}

	// Deletes by the other accounts in kube-system do not reach the webhook.
	system := c.As(t, systemAccount, "system:serviceaccounts:kube-system", "system:masters")
	harness.AssertDenied(t, system.Delete(t.Context(), newNamespace(tenant.Namespaces[0], ""), client.DryRunAll), "requires confirmation")

	settings := buildConfigMap("settings", "")
	flags := "--prune --as " + deployer
	s.commit(settings, buildNamespace("by-flag"), buildNamespace("by-annotation"))
	s.runSync(flags, 0)
	s.commit(settings, buildNamespace("by-annotation"))
	s.runSync(flags, 1, "Namespace/by-flag: pruning it needs confirmation")

	// A denied delete leaves no confirmation annotation on the Namespace.
	policy := c.MustApply(t, `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: deny-deletes}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [DELETE]}]}
  validations: [{expression: "false", message: denied by the test, reason: Forbidden}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: deny-deletes}
spec: {policyName: deny-deletes, validationActions: [Deny]}`)
	tryDelete := func() error { return c.Delete(t.Context(), newNamespace("by-flag", ""), client.DryRunAll) }
	harness.WaitUntil(t, func() error { return harness.CheckDenied(tryDelete(), "denied by the test") })
	s.runSync(flags+" --confirm-prune Namespace/by-flag", 1, "denied by the test")
	harness.Must(t, checkEqual("", getNamespace(t, c, "by-flag").Annotations[v1beta2.AnnotationConfirmPrune]))
	harness.Must(t, c.Delete(t.Context(), policy[1]))
	harness.WaitUntil(t, tryDelete)

	s.runSync(flags+" --confirm-prune Namespace/by-flag", 0, "pruned   Namespace/by-flag")
	s.commit(buildConfigMap("settings", "", "capstan.dev/confirm-prune=Namespace/by-annotation"))
	s.runSync(flags, 0, "pruned   Namespace/by-annotation")

	c.InstallGitSync(t).Start(t)
	s.repo = harness.NewRepo(t)
	s.commit(buildConfigMap("applications", ""), buildNamespace("by-controller"))
	server := gitserver.NewSSH(t, s.repo.Dir)
	gitSync := s.newGitSync(server.URL, map[string][]byte{v1alpha1.SecretSSHKey: server.Key, v1alpha1.SecretKnownHosts: server.KnownHosts})
	s.waitGitSync(gitSync, "Succeeded", "Objects:2")
	s.commit(buildConfigMap("applications", ""))
	s.waitGitSync(gitSync, "ConsentNeeded")
	harness.Must(t, c.MergePatch(t, gitSync, "spec: {confirmPrune: [Namespace/by-controller]}"))
	c.WaitDeleted(t, newNamespace("by-controller", ""))
}
