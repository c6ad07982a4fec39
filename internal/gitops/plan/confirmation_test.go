package plan_test

import "testing"

func withPruneConfirmOption(manifest string) string {
	return withAnnotation("argocd.argoproj.io/sync-options", "Prune=confirm", manifest)
}

func TestNamespacePruningMatchesTheWebhook(t *testing.T) {
	const syncAccount = "system:serviceaccount:ci:deployer"
	configuration := buildCapsuleManifest("CapsuleConfiguration", "default",
		"users: [{kind: Group, name: projectcapsule.dev}], administrators: [{kind: ServiceAccount, name: '"+syncAccount+"'}]")
	dev := buildNamespace("dev", "solar")
	plainTenant := buildTenant("solar", "")
	deletingTenant := withAnnotation("capstan.dev/delete-namespaces", "true", plainTenant)
	head := []string{withConfirmPrune("Namespace/dev", plainTenant)}
	deleted := []string{"Namespace/dev +Deleted"}
	runScenarios(t, map[string]scenario{
		"Argo CD is denied if only another object has the confirmation": {
			base:             []string{plainTenant, dev},
			head:             head,
			expectedFindings: []string{"error: Namespace/dev.*requires confirmation: first annotate the Namespace"},
			expectedOutput:   []string{"Namespace/dev +Refused"},
		},
		"capstan sync forwards the confirmation of another object": {
			username:       syncAccount,
			base:           []string{configuration, plainTenant, dev},
			head:           append([]string{configuration}, head...),
			expectedOutput: deleted,
		},
		"Prune=confirm on the Namespace": {
			base:           []string{plainTenant, withPruneConfirmOption(dev)},
			head:           head,
			expectedOutput: deleted,
		},
		"confirm-prune on the Namespace": {
			base:           []string{plainTenant, withConfirmPrune("true", dev)},
			head:           []string{plainTenant},
			expectedOutput: deleted,
		},
		"delete-namespaces on the Tenant": {
			base:           []string{plainTenant, dev},
			head:           []string{withConfirmPrune("Namespace/dev", deletingTenant)},
			expectedOutput: deleted,
		},
	})
}
