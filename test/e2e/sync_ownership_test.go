package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/test/harness"
)

const rbacAPIVersion = "rbac.authorization.k8s.io/v1"

func TestSyncRemovesHotFixedFields(t *testing.T) {
	s := newSyncFixture(t)
	roleRef := "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}"
	binding := buildManifest(rbacAPIVersion, "RoleBinding", "team", roleRef)
	secret := buildManifest("v1", "Secret", "login", "stringData: {user: me}")
	s.commit(binding+"\nsubjects: [{kind: Group, name: a}]", strings.Replace(secret, "user: me", "user: me, password: hunter2", 1))
	s.runSync("", 0)
	expected := `{"data":{"password":0,"user":0},"metadata":{"annotations":{},"labels":{}}}`
	if actual := s.getObject(secret).GetAnnotations()["capstan.dev/declared-fields"]; actual != expected {
		t.Errorf("capstan.dev/declared-fields is %s, expected %s", actual, expected)
	}

	harness.Must(t, s.MergePatch(t, s.parseObject(binding), "subjects: [{kind: Group, name: revoked}]", client.FieldOwner("kubectl-patch")))
	harness.Must(t, s.MergePatch(t, s.parseObject(secret), "data: {password: eA==, added: eA==}", client.FieldOwner("kubectl-edit")))
	s.commit(binding, secret)
	version := s.getObject(binding).GetResourceVersion()
	s.runSync("--dry-run", 0, "-  name: revoked", "-  password: (hidden")
	if s.getObject(binding).GetResourceVersion() != version {
		t.Error("the dry run wrote the RoleBinding")
	}
	s.runSync("", 0, "2 updated")
	s.waitField(binding, "subjects", "<nil>")
	s.waitField(secret, "data", "map[added:eA== user:bWU=]")
}

func TestSyncKeepsAggregatedRules(t *testing.T) {
	s := newSyncFixture(t)
	plain := buildManifest(rbacAPIVersion, "ClusterRole", "$N-all", "")
	aggregated := plain + "aggregationRule: {clusterRoleSelectors: [{matchLabels: {$N: member}}]}\nrules: []"
	member := "apiVersion: " + rbacAPIVersion + "\nkind: ClusterRole\nmetadata: {name: $N-pods, labels: {$N: member}}\n" +
		"rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]"
	s.commit(aggregated, member)
	s.runSync("", 0)
	s.waitField(aggregated, "rules", "[map[apiGroups:[] resources:[pods] verbs:[get]]]")
	version := s.getObject(aggregated).GetResourceVersion()
	s.runSync("", 0, "0 created, 0 updated")
	if s.getObject(aggregated).GetResourceVersion() != version {
		t.Error("a sync without changes wrote the aggregated ClusterRole")
	}

	s.commit(plain, member)
	s.runSync("", 0)
	s.waitField(plain, "rules", "<nil>")
}

func TestSyncAcceptsNullFields(t *testing.T) {
	s := newSyncFixture(t)
	tenant := buildManifest("capsule.clastix.io/v1beta2", "Tenant", "$N", "spec:\n  preventDeletion: false\n  owners:")
	definition := buildManifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "charts.$N.example.com", `spec:
  group: $N.example.com
  scope: Namespaced
  names: {kind: Chart, plural: charts}
  versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
    sources: {type: array, items: {type: object, properties: {tags: {type: array, items: {type: string}}}}},
    values: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}}]`)
	chart := buildManifest("$N.example.com/v1", "Chart", "$N/web", "spec: {sources: [{tags: null}], values: {limits: null}}")
	s.commit(tenant, definition, chart)
	s.runSync("", 0, "3 created")
	s.waitField(chart, "spec", "map[sources:[map[]] values:map[limits:<nil>]]")
	s.runSync("", 0, "0 created, 0 updated")
}

func TestSyncReportsDuplicateListKeys(t *testing.T) {
	s := newSyncFixture(t)
	s.commit(strings.Replace(deploymentManifest, "image: web,", "image: web, env: [{name: MODE, value: a}, {name: MODE, value: b}],", 1))
	message := `.env: duplicate entries for key [name="MODE"], which server-side apply rejects: keep one entry for each key`
	harness.RunCapstan(t, "plan", s.repo.Dir).AssertExit(t, 1, message)
	s.runSync("", 1, message)
}

func TestSyncUpdatesDependentFieldsInOneWrite(t *testing.T) {
	s := newSyncFixture(t)
	arguments := "--scripts " + writeAlwaysHealthyScripts(t)
	daemonSet := strings.Replace(deploymentManifest, "Deployment", "DaemonSet", 1)
	s.commit(strings.Replace(deploymentManifest, "      containers:", "      serviceAccountName: builder\n      containers:", 1), daemonSet)
	s.runSync(arguments, 0)
	s.commit(
		strings.Replace(deploymentManifest, "image: web,", "image: 'web:1',", 1)+"\n  strategy: {type: Recreate, rollingUpdate: null}",
		daemonSet+"\n  updateStrategy: {type: OnDelete}",
	)
	s.runSync(arguments+" --dry-run", 0, "-    rollingUpdate:", "+    type: Recreate", "+    type: OnDelete")
	s.runSync(arguments, 0, "2 updated")
	s.waitField(deploymentManifest, "spec.strategy", "map[type:Recreate]")
	s.waitField(deploymentManifest, "spec.template.spec.serviceAccountName", "<nil>")
	harness.Must(t, harness.CheckContains(fmt.Sprint(s.getObject(deploymentManifest).Object["spec"]), "imagePullPolicy:IfNotPresent"))
	s.waitField(daemonSet, "spec.updateStrategy", "map[type:OnDelete]")
	s.waitField(daemonSet, "metadata.generation", "2")
}

func TestSyncAddsDeclaredFieldsWithoutRollout(t *testing.T) {
	s := newSyncFixture(t)
	arguments := "--scripts " + writeAlwaysHealthyScripts(t)
	replaced := strings.Replace(deploymentManifest, "{name: web}",
		"{name: replaced, annotations: {argocd.argoproj.io/sync-options: Replace=true}}", 1)
	specs := map[string]string{}
	for _, document := range []string{deploymentManifest, replaced} {
		applyWithoutDeclaredFields(s, s.parseObject(document))
		restarted := s.parseObject(document)
		harness.Must(t,
			s.MergePatch(t, restarted, "spec: {template: {metadata: {annotations: {restartedAt: now}}}}", client.FieldOwner("helm")))
		specs[document] = fmt.Sprint(restarted.Object["spec"])
	}
	s.commit(deploymentManifest, replaced)
	s.runSync(arguments, 0, "2 updated")
	s.runSync(arguments, 0, "0 created, 0 updated")
	for document, spec := range specs {
		s.waitField(document, "spec", spec)
	}
}

// Without permission to get, any read before or after the apply would fail the sync.
func TestSyncCreatesWithoutReading(t *testing.T) {
	s := newSyncFixture(t)
	role := buildManifest(rbacAPIVersion, "Role", "$N/creator", `rules:
- {apiGroups: [""], resources: [configmaps], verbs: [get, create, patch]}
- {apiGroups: [""], resources: [secrets], verbs: [list, watch, create, patch]}`)
	binding := buildManifest(rbacAPIVersion, "RoleBinding", "$N/creator",
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: creator}\nsubjects: [{kind: User, name: creator}]")
	s.MustApply(t, s.expandNamespace(role+"\n---\n"+binding))
	harness.WaitUntil(t, func() error {
		return s.As(t, "creator").List(t.Context(), &corev1.SecretList{}, client.InNamespace(s.namespace))
	})
	s.commit(buildManifest("v1", "Secret", "login", "stringData: {user: me}"))
	s.runSync("--as creator", 0, "1 created")
}
