package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/internal/gitops/syncer"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/kube/tracking"
	"github.com/capstan-gitops/capstan/test/harness"
)

const syncRecordManifest = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: capstan-sync-test}"

// runRelease runs `capstan sync --release`, and checks its exit status and output.
func (s *syncFixture) runRelease(args string, status int, parts ...string) harness.Result {
	s.t.Helper()
	for i := range parts {
		parts[i] = s.expandNamespace(parts[i])
	}
	command := s.NewCommand(strings.Fields(s.expandNamespace("sync --name test --namespace $N --release " + args))...)
	return command.Run(s.t).AssertExit(s.t, status, parts...)
}

// applyServerSide applies a document as Argo CD does with ServerSideApply=true.
func (s *syncFixture) applyServerSide(document string) {
	s.t.Helper()
	configuration := client.ApplyConfigurationFromUnstructured(s.parseObject(document))
	harness.Must(s.t, s.Apply(s.t.Context(), configuration, client.FieldOwner(tracking.ArgoCDManager), client.ForceOwnership))
}

// applyClientSide applies a document with the three-way patch of `kubectl apply`, as Argo CD does by default.
func (s *syncFixture) applyClientSide(document string) {
	s.t.Helper()
	encode := func(object *unstructured.Unstructured) []byte {
		encoded, err := object.MarshalJSON()
		harness.Must(s.t, err)
		return encoded
	}
	desired := s.parseObject(document)
	live := s.getObject(document)
	original := []byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
	lastApplied := string(encode(desired))
	harness.Must(s.t,
		unstructured.SetNestedField(desired.Object, lastApplied, "metadata", "annotations", corev1.LastAppliedConfigAnnotation))

	patchType := types.MergePatchType
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(original, encode(desired), encode(live))
	harness.Must(s.t, err)
	if clientgoscheme.Scheme.Recognizes(live.GroupVersionKind()) {
		typed, err := clientgoscheme.Scheme.New(live.GroupVersionKind())
		harness.Must(s.t, err)
		patchMeta, err := strategicpatch.NewPatchMetaFromStruct(typed)
		harness.Must(s.t, err)
		patchType = types.StrategicMergePatchType
		patch, err = strategicpatch.CreateThreeWayMergePatch(original, encode(desired), encode(live), patchMeta, true)
		harness.Must(s.t, err)
	}
	harness.Must(s.t, s.Patch(s.t.Context(), live, client.RawPatch(patchType, patch), client.FieldOwner(tracking.ArgoCDManager)))
}

// getValues returns an object without its status and the metadata that a release changes.
func (s *syncFixture) getValues(document string) map[string]any {
	s.t.Helper()
	object := s.getObject(document)
	for _, path := range [][]string{
		{"status"}, {"metadata", "managedFields"}, {"metadata", "resourceVersion"}, {"metadata", "generation"},
		{"metadata", "annotations"}, {"metadata", "labels", "capstan.dev/sync"},
	} {
		unstructured.RemoveNestedField(object.Object, path...)
	}
	if len(object.GetLabels()) == 0 {
		object.SetLabels(nil)
	}
	return object.Object
}

func (s *syncFixture) assertReleased(documents ...string) {
	s.t.Helper()
	for _, document := range documents {
		object := s.getObject(document)
		metadata := fmt.Sprint(object.Object["metadata"])
		for _, text := range []string{
			"capstan.dev/sync", "capstan.dev/tracking-id", "capstan.dev/digest", "capstan.dev/declared-fields", "capstan-sync/",
		} {
			if strings.Contains(metadata, text) {
				s.t.Errorf("%s still has %q in its metadata: %s", objectkey.FromObject(object), text, metadata)
			}
		}
	}
}

// buildReleaseManifests returns a Tenant, a Deployment, a ConfigMap and a Secret, with or without fields whose text has "revoked".
func buildReleaseManifests(withRevoked bool) []string {
	optional := func(text string) string {
		if withRevoked {
			return text
		}
		return ""
	}
	return []string{
		buildManifest(capsuleAPIVersion, "Tenant", "$N", "spec: {owners: [{kind: User, name: $N-owner}]"+
			optional(", additionalRoleBindings: [{clusterRoleName: view, subjects: [{kind: Group, name: revoked}]}]")+"}"),
		buildManifest("apps/v1", "Deployment", "web", `spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
          ports: [{containerPort: 80}`+optional(", {name: revoked, containerPort: 81}")+`]
          env: [{name: A, value: a}`+optional(", {name: B, value: revoked}")+`]`),
		buildConfigMap("settings", "a: b"+optional(", revoked: c")),
		buildManifest("v1", "Secret", "login", "data: {password: aHVudGVyMg=="+optional(", revoked: eA==")+"}"),
	}
}

func TestSyncReleaseLetsArgoCDRemoveFields(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		apply func(*syncFixture, string)
		// appliesFirst has Argo CD apply the commit without the fields before the release too.
		appliesFirst bool
	}{
		"server-side":                     {(*syncFixture).applyServerSide, false},
		"client-side":                     {(*syncFixture).applyClientSide, false},
		"server-side, before the release": {(*syncFixture).applyServerSide, true},
		"client-side, before the release": {(*syncFixture).applyClientSide, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSyncFixture(t)
			first := buildReleaseManifests(true)
			second := buildReleaseManifests(false)
			deployment := first[1]
			settings := first[2]
			secret := first[3]
			s.commit(first...)
			s.runSync("", 0)
			harness.Must(t, s.MergePatch(t, s.parseObject(settings), "data: {foreign: kept, revoked: changed-manually}"))
			harness.Must(t, s.MergePatch(t, s.parseObject(deployment), "spec: {replicas: 2}"))
			if tc.appliesFirst {
				for _, document := range second {
					tc.apply(s, document)
				}
			}
			var expected []map[string]any
			for _, document := range first {
				expected = append(expected, s.getValues(document))
			}

			s.runRelease("", 0, "released Tenant/$N", "Release of test to argocd-controller succeeded: 4 released")
			s.assertReleased(first...)
			s.assertAbsent(syncRecordManifest)
			for i, document := range first {
				if diff := cmp.Diff(expected[i], s.getValues(document)); diff != "" {
					t.Errorf("the release changed a value (-expected +actual):\n%s", diff)
				}
			}
			if !tc.appliesFirst && strings.Contains(fmt.Sprint(s.getObject(secret).GetAnnotations()), "aHVudGVyMg") {
				t.Errorf("the release copied the Secret's data into an annotation: %v", s.getObject(secret).GetAnnotations())
			}

			for _, document := range second {
				tc.apply(s, document)
				actual := s.getObject(document)
				delete(actual.Object, "status")
				if strings.Contains(fmt.Sprint(actual.Object), "revoked") {
					t.Errorf("a removed field is still set: %v", actual.Object)
				}
			}
			s.waitField(settings, "data", "map[a:b foreign:kept]")
			s.waitField(deployment, "spec.replicas", "2")
			s.waitField(secret, "data", "map[password:aHVudGVyMg==]")
		})
	}
}

func TestSyncReleaseDryRunAndResume(t *testing.T) {
	s := newSyncFixture(t)
	allowed := buildConfigMap("allowed", "a: b")
	denied := buildConfigMap("denied", "a: b")
	// The annotation of a client-side apply is limited to 256 KiB.
	large := buildConfigMap("large", "a: "+strings.Repeat("x", 300<<10))
	s.commit(allowed, denied, large)
	s.runSync("", 0)
	copied := s.getObject(allowed)
	copied.SetName("copied")
	copied.SetResourceVersion("")
	s.MustCreate(t, copied)

	version := s.getObject(allowed).GetResourceVersion()
	var report syncer.Report
	harness.Must(t, json.Unmarshal([]byte(s.runRelease("--dry-run -o json", 0).Stdout), &report))
	if !report.DryRun || report.State != syncer.Succeeded || len(report.Objects) != 3 || report.Objects[0].Action != syncer.Released {
		t.Errorf("expected a successful dry run that releases 3 objects, got %+v", report)
	}
	if s.getObject(allowed).GetResourceVersion() != version {
		t.Error("the dry run changed an object")
	}
	s.getObject(syncRecordManifest)

	// A user who may patch only one object stops the release halfway.
	s.MustApply(t, s.expandNamespace(buildManifest("rbac.authorization.k8s.io/v1", "Role", "$N/partial", `rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, delete]}
  - {apiGroups: [""], resources: [configmaps], verbs: [patch], resourceNames: [allowed]}`)))
	s.MustApply(t, s.expandNamespace(buildManifest("rbac.authorization.k8s.io/v1", "RoleBinding", "$N/partial",
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: partial}\nsubjects: [{kind: User, name: partial}]")))
	harness.WaitUntil(t, func() error {
		return s.As(t, "partial").List(t.Context(), &corev1.ConfigMapList{}, client.InNamespace(s.namespace))
	})
	s.runRelease("--as partial", 1, "released ConfigMap/$N/allowed", "failed   ConfigMap/$N/denied", "failed: 1 released")
	s.getObject(syncRecordManifest)

	s.runRelease("", 0, "ConfigMap/$N/large: only a server-side apply can remove its fields", "succeeded: 2 released")
	s.assertReleased(allowed, denied, large)
	s.assertAbsent(syncRecordManifest)
	s.applyServerSide(buildConfigMap("large", "b: c"))
	s.waitField(large, "data", "map[b:c]")
	s.runRelease("", 0, "has no record and no objects", "0 released")

	version = copied.GetResourceVersion()
	harness.Must(t, s.Refresh(t, copied))
	if copied.GetResourceVersion() != version {
		t.Error("the release changed a copy of a tracked object")
	}
}

func TestSyncReleaseFindsObjectsWithoutRecord(t *testing.T) {
	s := newSyncFixture(t)
	settings := buildConfigMap("settings", "a: b, c: d")
	s.commit(settings)
	s.runSync("", 0)
	harness.Must(t, s.Delete(t.Context(), s.parseObject(syncRecordManifest)))
	s.runRelease("--prune", 2, "prune")
	s.runSync("--release-to other", 2, "--release-to requires --release")
	s.runRelease("--release-to test", 0, "to test succeeded: 1 released")
	s.assertReleased(settings)
	s.MustApply(t, s.expandNamespace(buildConfigMap("$N/settings", "a: b")))
	s.waitField(settings, "data", "map[a:b]")
}

func TestSyncAndPlanWarnOfObjectsThatArgoCDTracks(t *testing.T) {
	s := newSyncFixture(t)
	settings := buildConfigMap("$N/settings", "a: b")
	s.commit(settings)
	s.runSync("", 0)
	s.applyServerSide(buildConfigMap("$N/settings", "a: b", "tracking-id=apps:/ConfigMap:$N/settings"))

	expected := s.expandNamespace("ConfigMap/$N/settings is tracked by both the sync $N/test and the Argo CD Application apps")
	s.runSync("", 0, "warning: "+expected)
	s.runSync("--dry-run", 0, "warning: "+expected)
	hasPlanWarning := func() bool {
		// The exit status depends on the objects of other tests.
		return strings.Contains(s.RunCapstan(t, "plan", s.repo.Dir, "--cluster").Stdout, expected)
	}
	if !hasPlanWarning() {
		t.Errorf("expected plan --cluster to warn: %s", expected)
	}
	s.runRelease("", 0)
	if hasPlanWarning() {
		t.Error("plan --cluster still warns after the release")
	}
}

func TestSyncReleaseRequiresAnInactiveGitSync(t *testing.T) {
	s := newSyncFixture(t)
	s.InstallGitSync(t)
	s.commit(buildConfigMap("settings", "a: b"))
	s.runSync("", 0)
	// The account has no permissions, so a controller that another test runs changes nothing.
	gitSync := s.MustApply(t, s.expandNamespace(buildManifest("capstan.dev/v1alpha1", "GitSync", "$N/test",
		"spec: {repo: 'https://git.invalid/apps.git', secretName: absent}")))[0]
	s.runRelease("", 2, "GitSync $N/test would adopt the objects again")
	harness.Must(t, s.MergePatch(t, gitSync, "spec: {suspend: true}"))
	s.runRelease("", 0, "1 released")
}

func TestSyncReleasePassesTheOperatorsWebhooks(t *testing.T) {
	s := newSyncFixture(t)
	documents := append(strings.Split(buildPlatform(false, ""), "\n---\n"), buildClaim("compute", "2000m"))
	s.commit(documents...)
	s.runSync("", 0)
	s.runRelease("", 0, "succeeded: 4 released")
	s.assertReleased(documents...)
	for _, document := range documents {
		s.applyServerSide(document)
	}
	s.waitField(buildClaim("compute", "2000m"), "spec", s.expandNamespace("map[claim:map[requests.cpu:2000m] pool:$N]"))
}
