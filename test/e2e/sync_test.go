package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/test/gitserver"
	"github.com/capstan-gitops/capstan/test/harness"
)

const deploymentManifest = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, creationTimestamp: null}
    spec:
      containers:
        - {name: web, image: web, ports: [{containerPort: 80}], resources: {requests: {cpu: 2000m}}}`

func TestSyncIsIdempotent(t *testing.T) {
	s := newSyncFixture(t)
	secret := buildManifest("v1", "Secret", "login", "stringData: {password: hunter2, user: me}")
	service := buildManifest("v1", "Service", "web", "spec: {selector: {app: web}, ports: [{port: 80}]}")
	s.commit(buildConfigMap("settings", "a: b", "sync-wave=1"), deploymentManifest, secret, service)
	s.runSync("", 0, "wave 0\n  created  Secret/$N/login", "wave 1\n  created  ConfigMap/$N/settings",
		"succeeded: Synced, Healthy; 4 created")

	// An unchanged commit syncs with read-only permissions, which proves that no write is attempted.
	role := buildManifest("rbac.authorization.k8s.io/v1", "Role", "$N/reader",
		`rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch]}]`)
	binding := buildManifest("rbac.authorization.k8s.io/v1", "RoleBinding", "$N/reader",
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}\nsubjects: [{kind: User, name: reader}]")
	s.MustApply(t, s.expandNamespace(role+"\n---\n"+binding))
	harness.WaitUntil(t, func() error {
		return s.As(t, "reader").List(t.Context(), &corev1.SecretList{}, client.InNamespace(s.namespace))
	})
	commit := s.repo.Commit(t, harness.Files{"README.md": "Nothing that is applied"})
	var report struct {
		Revision, State, Sync, Health string
		Objects                       []struct {
			Kind, File, Action string
			Line               int
		}
	}
	harness.Must(t, json.Unmarshal([]byte(s.runSync("--prune --as reader -o json", 0).Stdout), &report))
	expected := "{" + commit + " Succeeded Synced Healthy " +
		"[{Secret all.yaml Unchanged 17} {Service all.yaml Unchanged 22} {Deployment all.yaml Unchanged 6} {ConfigMap all.yaml Unchanged 1}]}"
	if actual := fmt.Sprint(report); actual != expected {
		t.Errorf("actual   %s\nexpected %s", actual, expected)
	}

	s.commit(buildConfigMap("settings", "a: c"), deploymentManifest, strings.Replace(secret, "hunter2, user: me", "swordfish", 1),
		buildConfigMap("new", "x: z"))
	dryRun := s.runSync("--prune --dry-run", 0, "-  a: b", "+  a: c", "+  password: (hidden", "-  user: (hidden",
		"create   ConfigMap/$N/new",
		"prune    Service/$N/web", "1 to create, 2 to update, 1 to prune, 1 unchanged")
	for _, value := range []string{"hunter2", "swordfish", "aHVudGVyMg", "c3dvcmRmaXNo"} {
		if strings.Contains(dryRun.String(), value) {
			t.Errorf("the diff shows %s:\n%v", value, dryRun)
		}
	}
	s.assertAbsent(buildConfigMap("new", ""))
	s.runSync("", 0, "1 created, 2 updated, 0 pruned", "kept     Service/$N/web: it is no longer in Git, and pruning is off")
	s.waitField(secret, "data", "map[password:c3dvcmRmaXNo]")
}

func TestSyncHealsDriftAndLeavesOtherFields(t *testing.T) {
	s := newSyncFixture(t)
	settings := buildConfigMap("settings", "a: b, c: d")
	service := buildManifest("v1", "Service", "web", "spec: {selector: {app: web}, ports: [{port: 80}]}")
	secret := buildManifest("v1", "Secret", "login", "stringData: {a: b}")
	deleted := buildConfigMap("gone", "a: b")
	s.commit(settings, service, secret, deleted, deploymentManifest)
	s.startWatch().WaitOutput(t, "succeeded")

	harness.Must(t, s.MergePatch(t, s.parseObject(settings), "data: {a: null, mine: too}"))
	harness.Must(t, s.MergePatch(t, s.parseObject(service), "spec: {selector: {more: x}}"))
	harness.Must(t, s.MergePatch(t, s.parseObject(secret), "data: {a: eA==}"))
	harness.Must(t, s.MergePatch(t, s.parseObject(deploymentManifest),
		"spec: {replicas: 2, template: {spec: {containers: [{name: web, image: other}]}}}"))
	harness.Must(t, s.Delete(t.Context(), s.parseObject(deleted)))
	s.waitField(settings, "data", "map[a:b c:d mine:too]")
	s.waitField(service, "spec.selector", "map[app:web]")
	s.waitField(secret, "data.a", "Yg==")
	s.waitField(deleted, "data.a", "b")
	harness.WaitUntil(t, func() error {
		return harness.CheckContains(fmt.Sprint(s.getObject(deploymentManifest).Object["spec"]), "image:web", "replicas:2")
	})
}

func TestSyncPrunesOnlyTrackedAndConfirmedObjects(t *testing.T) {
	s := newSyncFixture(t)
	retained := buildConfigMap("stays", "a: b")
	old := buildManifest("v1", "ServiceAccount", "old", "")
	pinned := buildConfigMap("pinned", "", "sync-options=Prune=false")
	namespace := buildManifest("v1", "Namespace", "$N-x", "")
	inside := buildConfigMap("$N-x/inside", "a: b")
	s.commit(retained, old, pinned, namespace, inside)
	s.runSync("--prune", 0)
	copied := s.getObject(old)
	copied.SetName("copied")
	copied.SetResourceVersion("")
	s.MustCreate(t, copied)

	for content, expected := range map[string]string{
		"# nothing":                     "has no objects to apply",
		retained + "\ndata: {}":         `all.yaml:5: duplicate key "data"`,
		retained + "\n---\n" + retained: "all.yaml:6: ConfigMap/$N/stays is declared twice",
	} {
		s.commit(content)
		s.runSync("--prune", 2, expected)
	}
	s.runSync("--prune --revision absent", 2, "no such branch")
	s.commit(retained, buildManifest("v1", "ConfigMap", "invalid", "data: {'no spaces': x}"))
	s.runSync("--prune", 1, "ConfigMap/$N/invalid (all.yaml:6)", "a valid config key")
	s.getObject(old)

	s.commit(retained)
	s.runSync("--prune", 1, "pruned   ServiceAccount/$N/old", "Namespace/$N-x: pruning it needs confirmation", "it is marked Prune=false")
	s.assertAbsent(old)
	s.getObject(inside)
	harness.Must(t, s.Refresh(t, copied))

	s.commit(buildConfigMap("stays", "a: b", "capstan.dev/confirm-prune=Namespace/$N-x"))
	s.runSync("--prune", 0, "pruned   Namespace/$N-x")
	s.assertAbsent(namespace)
	s.getObject(pinned)
}

func TestConflictingSyncsDoNotOverwriteEachOther(t *testing.T) {
	s := newSyncFixture(t)
	first := s.commit(buildConfigMap("shared", "from: one"))
	second := s.commit(buildConfigMap("shared", "from: two"))
	one := s.newSyncCommand("--name", "one", "--revision", first).Start(t)
	two := s.newSyncCommand("--name", "two", "--revision", second).Start(t)
	results := map[string]harness.Result{"one": one.Wait(t), "two": two.Wait(t)}
	winner, _, _ := unstructured.NestedString(s.getObject(buildConfigMap("shared", "")).Object, "data", "from")
	loser := map[string]string{"one": "two", "two": "one"}[winner]
	results[winner].AssertExit(t, 0)
	results[loser].AssertExit(t, 1, "it belongs to the sync "+s.namespace+"/"+winner)

	s.commit(buildConfigMap("other", ""))
	s.runSync("--prune --name "+loser, 0, "0 pruned")
	s.waitField(buildConfigMap("shared", ""), "data.from", winner)
}

func TestSyncTakesOverFromOtherTools(t *testing.T) {
	s := newSyncFixture(t)
	harness.Must(t, s.CreateYAML(t, s.expandNamespace(buildConfigMap("$N/settings", "a: old, b: same, c: theirs")),
		client.FieldOwner("argocd-controller")))
	s.commit(buildConfigMap("settings", "a: new, b: same"))
	s.runSync("", 0, "updated  ConfigMap/$N/settings")
	s.commit(buildConfigMap("settings", "a: new"))
	s.runSync("", 0)
	s.waitField(buildConfigMap("settings", ""), "data", "map[a:new c:theirs]")
}

func TestSyncOptions(t *testing.T) {
	s := newSyncFixture(t)
	immutable := func(data string) string {
		return buildConfigMap("immutable", data, "sync-options=Force=true") + "\nimmutable: true"
	}
	replaced := func(data string) string { return buildConfigMap("replaced", data, "sync-options=Replace=true") }
	skipped := buildConfigMap("skipped", "", "hook=Skip")
	s.commit(immutable("a: b"), replaced("a: b"), skipped)
	s.runSync("", 0)
	s.assertAbsent(skipped)
	harness.Must(t, s.MergePatch(t, s.parseObject(replaced("")), "data: {mine: too}"))
	s.commit(immutable("a: c"), replaced("a: c"))
	s.runSync("", 0)
	s.waitField(immutable(""), "data", "map[a:c]")
	s.waitField(replaced(""), "data", "map[a:c]")
	s.runSync("", 0, "0 created, 0 updated")

	// Force does not delete an object whose recreation would be invalid.
	s.commit(immutable("'no spaces': c"))
	s.runSync("", 1, "is invalid")
	s.waitField(immutable(""), "data", "map[a:c]")
}

func TestSyncDefinitionsWithTheirObjectsAndUserScripts(t *testing.T) {
	s := newSyncFixture(t)
	definition := buildManifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.$N.example.com", `spec:
  group: $N.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`)
	widget := buildManifest("$N.example.com/v1", "Widget", "$N/w", "spec: {size: 1}")
	after := buildConfigMap("after", "", "sync-wave=1")
	s.commit(widget, after)
	s.runSync("", 1, "all.yaml:1: Widget of $N.example.com/v1: the cluster does not serve this kind")
	s.assertAbsent(after)

	scripts := filepath.Join(t.TempDir(), "argocd-cm.yaml")
	harness.Must(t, os.WriteFile(scripts, []byte(s.expandNamespace(buildConfigMap("argocd-cm",
		`resource.customizations.health.$N.example.com_Widget: 'return {status = obj.spec.state or "Progressing", message = "starting"}'`))),
		0o600))
	s.commit(widget, after, definition)
	s.runSync("--dry-run", 0, "3 to create")
	run := s.newSyncCommand("--scripts", scripts).Start(t)
	run.WaitOutput(t, s.expandNamespace("waiting  Widget/$N/w (all.yaml:1): Progressing: starting"))
	s.assertAbsent(after)
	harness.Must(t, s.MergePatch(t, s.parseObject(widget), "spec: {state: Healthy}"))
	run.Wait(t).AssertExit(t, 0, "3 created")

	s.commit(after)
	s.runSync("--prune", 1, "CustomResourceDefinition/widgets.$N.example.com: pruning it needs confirmation")
	s.getObject(widget)
	s.runSync("--prune --confirm-prune CustomResourceDefinition/widgets.$N.example.com", 0, "2 pruned")
	s.runSync("--prune", 0, "Synced")
}

func TestSyncOverHTTPSAndSSH(t *testing.T) {
	s := newSyncFixture(t)
	s.commit(buildConfigMap("settings", "a: b"))
	https := gitserver.NewHTTPS(t, s.repo.Dir)
	ssh := gitserver.NewSSH(t, s.repo.Dir)
	writeFile := func(content []byte) string {
		name := filepath.Join(t.TempDir(), "file")
		harness.Must(t, os.WriteFile(name, content, 0o600))
		return name
	}
	overHTTPS := fmt.Sprintf("--repo %s --git-ca-file %s --git-token-file ", https.URL, writeFile(https.CA))
	overSSH := fmt.Sprintf("--repo %s --git-ssh-key-file %s --git-known-hosts-file ", ssh.URL, writeFile(ssh.Key))
	results := []harness.Result{
		s.runSync(overHTTPS+writeFile([]byte(https.Token+"x")), 2, "authentication required"),
		s.runSync(overSSH+writeFile(ssh.OtherKnownHosts), 2, "key mismatch"),
		s.runSync(overHTTPS+writeFile([]byte(https.Token+"\n")), 0, "1 created"),
		s.runSync(overSSH+writeFile(ssh.KnownHosts), 0, "1 unchanged"),
	}
	if slices.ContainsFunc(results, func(result harness.Result) bool { return strings.Contains(result.String(), https.Token) }) {
		t.Errorf("the token was printed: %v", results)
	}
}
