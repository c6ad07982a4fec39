package e2e

import (
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/test/harness"
)

// grantConfigMapVerbs gives a user verbs on the ConfigMaps of the test's namespace, and no other permissions.
func (s *syncFixture) grantConfigMapVerbs(user, verbs string) {
	s.t.Helper()
	s.MustApply(s.t, s.expandNamespace(buildManifest("rbac.authorization.k8s.io/v1", "Role", "$N/"+user,
		`rules: [{apiGroups: [""], resources: [configmaps], verbs: [`+verbs+`]}]`)))
	s.MustApply(s.t, s.expandNamespace(buildManifest("rbac.authorization.k8s.io/v1", "RoleBinding", "$N/"+user,
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "+user+"}\nsubjects: [{kind: User, name: "+user+"}]")))
	harness.WaitUntil(s.t, func() error {
		return s.As(s.t, user).List(s.t.Context(), &corev1.ConfigMapList{}, client.InNamespace(s.namespace))
	})
}

// waitForTimeoutMessage repeats a sync with a short timeout until its error has all the parts.
func (s *syncFixture) waitForTimeoutMessage(parts ...string) {
	s.t.Helper()
	harness.WaitUntil(s.t, func() error { return harness.CheckContains(s.runSync("--timeout 1s", 1).Stderr, parts...) })
}

func TestSyncDryRunMarksObjectsOfAChangedCRDUnchecked(t *testing.T) {
	s := newSyncFixture(t)
	definition := func(properties string, annotations ...string) string {
		return buildManifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.$N.example.com", `spec:
  group: $N.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {`+properties+`}}}}}`, annotations...)
	}
	widget := func(spec string) string {
		return buildManifest("$N.example.com/v1", "Widget", "$N/one", "spec: {"+spec+"}")
	}
	s.commit(definition("size: {type: string}"), widget("size: small"))
	s.runSync("", 0)

	s.commit(definition("size: {type: string}", "example.com/note=changed"), widget("size: small, color: red"))
	s.runSync("--dry-run", 1, "field not declared in schema")
	s.commit(definition("size: {type: string}"), strings.Replace(widget("size: small"), "/v1", "/v2", 1))
	s.runSync("--dry-run", 1, "the cluster does not serve this kind")

	s.commit(definition("size: {type: string}, color: {type: string}"), widget("size: small, color: red"))
	s.runSync("--dry-run", 0, "unchecked: this commit creates or changes CustomResourceDefinition/widgets.$N.example.com", "; 1 unchecked")
	s.runSync("--dry-run -o json", 0, `"unchecked":true`)
	s.runSync("", 0)
}

func TestSyncDryRunAllowsForObjectsOfTheSameCommit(t *testing.T) {
	s := newSyncFixture(t)
	pod := buildManifest("v1", "Pod", "web", "spec: {serviceAccountName: web, containers: [{name: c, image: c}]}")
	s.commit(buildPlatform(false, ""), buildConfigMap("$N-dev/settings", "a: b"))
	result := s.runSync("--dry-run", 0, "unchecked: it depends on Namespace/$N-dev, which this commit creates")
	if strings.Contains(result.Stderr, "does not exist") {
		t.Errorf("expected no warning about a Tenant of the same commit, got %v", result)
	}
	s.commit("apiVersion: v1\nkind: Namespace\nmetadata: {name: $N-dev, labels: {capsule.clastix.io/tenant: $N}}")
	s.runSync("--dry-run", 0, `tenant "$N" does not exist`)

	s.commit(pod, buildManifest("v1", "ServiceAccount", "web", ""))
	s.runSync("--dry-run", 0, "unchecked: it depends on ServiceAccount/$N/web, which this commit creates")
	s.commit(pod)
	s.runSync("--dry-run", 1, `serviceaccount "web" not found`)

	// The API server checks the schema before it looks for the namespace.
	s.commit(buildManifest("v1", "Namespace", "$N-dev", ""), buildManifest("v1", "ConfigMap", "$N-dev/settings", "dat: {a: b}"))
	s.runSync("--dry-run", 1, "field not declared in schema")
}

func TestSyncTimeoutNamesItsCause(t *testing.T) {
	t.Parallel()
	quota := buildManifest("v1", "ResourceQuota", "pods", `spec: {hard: {pods: "0"}}`)
	for name, tc := range map[string]struct {
		document string
		expected []string
	}{
		"Deployment":  {deploymentManifest, []string{"ReplicaFailure=True", "exceeded quota"}},
		"StatefulSet": {strings.Replace(deploymentManifest, "Deployment", "StatefulSet", 1), []string{"FailedCreate", "exceeded quota"}},
		"Ingress": {
			buildManifest("networking.k8s.io/v1", "Ingress", "web", "spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}"),
			[]string{"no controller has assigned an address"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSyncFixture(t)
			s.MustCreate(t, s.parseObject(quota))
			s.waitField(quota, "status.used.pods", "0")
			s.commit(tc.document)
			s.waitForTimeoutMessage(tc.expected...)
		})
	}

	t.Run("Pod of a ReplicaSet", func(t *testing.T) {
		s := newSyncFixture(t)
		pod := s.parseObject(buildPendingPod("stuck"))
		pod.SetLabels(map[string]string{"app": "web"})
		s.MustCreate(t, pod)
		status := `{"status": {"containerStatuses": [{"name": "c", "state": {"waiting": {"reason": "ImagePullBackOff"}}}]}}`
		harness.Must(t, s.Status().Patch(t.Context(), pod, client.RawPatch(types.MergePatchType, []byte(status))))
		s.commit(strings.Replace(deploymentManifest, "Deployment", "ReplicaSet", 1))
		s.waitForTimeoutMessage("Pod stuck: container c is in ImagePullBackOff")
	})
}

func TestSyncReportsADeniedNamespaceRatherThanItsContents(t *testing.T) {
	s := newSyncFixture(t)
	namespace := "apiVersion: v1\nkind: Namespace\nmetadata: {name: $N-dev, unknownField: x}"
	s.commit(namespace, buildConfigMap("$N-dev/settings", "a: b"))
	result := s.runSync("", 1)
	harness.Must(t, harness.CheckContains(result.Stderr, s.expandNamespace("capstan: Namespace/$N-dev (all.yaml:1)"), "unknownField"))
	if strings.Contains(result.Stderr, "not found") || strings.Contains(result.Stdout, "failed   ConfigMap") {
		t.Errorf("expected only the Namespace to fail, got %v", result)
	}
}

func TestSyncInterruptedAfterAWriteExitsOne(t *testing.T) {
	s := newSyncFixture(t)
	s.commit(buildPendingPod("gate"), buildConfigMap("last", "", "sync-wave=1"))
	process := s.newSyncCommand().Start(t)
	process.WaitOutput(t, "waiting  Pod/")
	process.Stop(t, syscall.SIGINT).AssertExit(t, 1, "interrupted after objects were written", "failed: OutOfSync, Progressing; 1 created")

	process = s.newSyncCommand().Start(t)
	process.WaitOutput(t, "waiting  Pod/")
	process.Stop(t, syscall.SIGINT).AssertExit(t, 2, "interrupted before any object was written")
}

func TestSyncReportsOnlyWhatItChecked(t *testing.T) {
	s := newSyncFixture(t)
	settings := buildConfigMap("settings", "a: b")
	account := buildManifest("v1", "ServiceAccount", "old", "")
	s.commit(settings, account, buildConfigMap("old", ""))
	s.runSync("", 0)
	s.grantConfigMapVerbs("limited", "get, list, watch, create, patch")

	s.commit(settings, buildConfigMap("old", ""))
	s.runSync("--prune --as limited", 0, "cannot look for objects to prune", "succeeded: Unknown, Healthy")
	s.runSync("--prune --as limited --dry-run -o json", 0, `"sync":"Unknown"`)
	s.commit(settings)
	s.runSync("--prune --as limited --dry-run", 1, "failed   ConfigMap/$N/old", `cannot delete resource "configmaps"`)
	s.runSync("--prune --dry-run", 0, "2 to prune")
	s.getObject(account)
	s.commit(settings, deploymentManifest)
	s.runSync("--as limited", 1, "failed: OutOfSync, Unknown")
}
