package e2e

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	gocmp "github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/test/harness"
)

const historyCommitCount = 5

// historyOrigin imitates the tool that wrote an object before the sync.
type historyOrigin struct {
	name, manager string
	serverSide    bool
	lastApplied   bool
	// keepsManifest is set for a tool that leaves no record of its manifest, so the first commit must equal it.
	keepsManifest bool
	replace       bool
	// metadata is the tool's tracking metadata, as a merge patch.
	metadata string
}

const helmMetadata = `{labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: web}}`

var historyOrigins = []historyOrigin{
	{name: "new"},
	{name: "replace", replace: true},
	{name: "kubectl-apply", manager: "kubectl-client-side-apply", lastApplied: true},
	{name: "kubectl-server-side", manager: "kubectl", serverSide: true},
	{name: "kubectl-create", manager: "kubectl-create", keepsManifest: true},
	{name: "helm", manager: "helm", metadata: helmMetadata},
	{name: "helm-server-side", manager: "helm", serverSide: true, metadata: helmMetadata},
	{name: "flux", manager: "kustomize-controller", serverSide: true, metadata: `{labels: {kustomize.toolkit.fluxcd.io/name: web}}`},
	{name: "argocd", manager: "argocd-controller", lastApplied: true, metadata: `{annotations: {argocd.argoproj.io/tracking-id: web}}`},
	{name: "argocd-server-side", manager: "argocd-controller", serverSide: true},
	{name: "other-sync", manager: "capstan-sync/other-0123456789", serverSide: true, metadata: `{labels: {capstan.dev/sync: other}}`},
	{name: "older-sync", serverSide: true},
}

// objectHistory is one object, with the fields that Git declares and those that other managers set.
type objectHistory struct {
	*syncFixture
	random    *rand.Rand
	kind      historyKind
	origin    historyOrigin
	name      string
	selection variantSelection
	replace   bool
	// backports are hot fixes that the next commit declares.
	backports variantSelection
	// foreignPatches set the fields that others own.
	foreignPatches []string
	autoscaled     bool
	log            []string
}

// The expected state is the API server's response to a dry-run create of the last commit under an unused name.
func TestSyncHistoriesMatchFreshApply(t *testing.T) {
	s := newSyncFixture(t)
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("HISTORY_SEED"), "1"), 10, 64)
	harness.Must(t, err)
	var histories []*objectHistory
	for _, kind := range historyKinds {
		for _, origin := range historyOrigins {
			h := &objectHistory{
				syncFixture: s, random: rand.New(rand.NewPCG(seed, uint64(len(histories)))), kind: kind, origin: origin,
				name: fmt.Sprintf("%.20s-%s", "h"+s.namespace[max(0, len(s.namespace)-8):], origin.name), replace: origin.replace,
				selection: variantSelection{}, backports: variantSelection{},
			}
			h.createWithOrigin()
			histories = append(histories, h)
		}
	}
	arguments := "--scripts " + writeAlwaysHealthyScripts(t)
	for commitIndex := range historyCommitCount {
		var documents []string
		for _, h := range histories {
			if commitIndex > 0 {
				h.applyHotFixes()
				h.applyForeignChanges()
			}
			if commitIndex > 0 || !h.origin.keepsManifest {
				h.changeSelection()
			}
			documents = append(documents, "# "+h.name+"\n"+string(encodeJSON(t, h.renderManifest(h.selection))))
		}
		s.commit(documents...)
		s.runSync(arguments+" --dry-run", 0)
		s.runSync(arguments, 0)
		for _, h := range histories {
			diff := h.diffFromFreshApply()
			if diff != "" {
				t.Errorf("HISTORY_SEED=%d, commit %d, %s from %s (-expected +actual):\n%s\n%s",
					seed, commitIndex, h.kind.name, h.origin.name, diff, strings.Join(h.log, "\n"))
			}
		}
		if t.Failed() {
			return
		}
	}
	s.runSync(arguments, 0, "0 created, 0 updated")
}

// writeAlwaysHealthyScripts returns the path of health checks under which a sync waits for no rollout.
func writeAlwaysHealthyScripts(t *testing.T) string {
	var entries []string
	for _, kind := range []string{"apps_Deployment", "apps_StatefulSet", "apps_DaemonSet", "Service"} {
		entries = append(entries, "resource.customizations.health."+kind+`: 'return {status = "Healthy"}'`)
	}
	path := filepath.Join(t.TempDir(), "argocd-cm.yaml")
	harness.Must(t, os.WriteFile(path, []byte(buildConfigMap("argocd-cm", strings.Join(entries, ", "))), 0o600))
	return path
}

func encodeJSON(t *testing.T, value any) []byte {
	encoded, err := json.Marshal(value)
	harness.Must(t, err)
	return encoded
}

func mergeYAML(t *testing.T, object *unstructured.Unstructured, patch string) {
	merged, err := jsonpatch.MergePatch(encodeJSON(t, object), encodeJSON(t, harness.DecodeYAML[any](t, patch)))
	harness.Must(t, err)
	harness.Must(t, object.UnmarshalJSON(merged))
}

// getSyncLabel returns the value of the label capstan.dev/sync for the sync of s.
func getSyncLabel(s *syncFixture) string {
	return fmt.Sprintf("test-%.5x", sha256.Sum256([]byte(strconv.Quote(s.namespace+"/test")+"\n")))
}

// applyWithoutDeclaredFields writes object as a sync did that had no annotation capstan.dev/declared-fields.
func applyWithoutDeclaredFields(s *syncFixture, object *unstructured.Unstructured) {
	id := fmt.Sprintf("%s/test:%s/%s:%s/%s", s.namespace, object.GroupVersionKind().Group, object.GetKind(), object.GetNamespace(),
		object.GetName())
	mergeYAML(s.t, object,
		fmt.Sprintf(`metadata: {labels: {capstan.dev/sync: %s}, annotations: {capstan.dev/tracking-id: %q, capstan.dev/digest: ""}}`,
			getSyncLabel(s), id))
	digest := fmt.Sprintf("%.16x", sha256.Sum256(append(encodeJSON(s.t, object.Object), '\n')))
	mergeYAML(s.t, object, fmt.Sprintf("metadata: {annotations: {capstan.dev/digest: %q}}", digest))
	applyAs(s, "capstan-sync/"+getSyncLabel(s), object)
}

func applyAs(s *syncFixture, manager string, object *unstructured.Unstructured) {
	s.t.Helper()
	harness.Must(s.t,
		s.Apply(s.t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(manager), client.ForceOwnership))
}

func (h *objectHistory) renderManifest(selection variantSelection) *unstructured.Unstructured {
	manifest := h.parseObject("# " + h.name + "\n" + string(encodeJSON(h.t, h.kind.renderManifest(h.t, h.name, selection))))
	if h.replace {
		mergeYAML(h.t, manifest, "metadata: {annotations: {argocd.argoproj.io/sync-options: Replace=true}}")
	}
	return manifest
}

func (h *objectHistory) createWithOrigin() {
	for _, placeholder := range h.kind.listPlaceholders() {
		h.selection[placeholder] = h.random.IntN(len(h.kind.variants[placeholder]))
	}
	manifest := h.renderManifest(h.selection)
	h.log = append(h.log, fmt.Sprint("origin: ", h.selection))
	if h.origin.metadata != "" {
		mergeYAML(h.t, manifest, "metadata: "+h.origin.metadata)
	}
	if h.origin.lastApplied {
		lastApplied := string(encodeJSON(h.t, manifest))
		harness.Must(h.t,
			unstructured.SetNestedField(manifest.Object, lastApplied, "metadata", "annotations", corev1.LastAppliedConfigAnnotation))
	}
	switch {
	case h.origin.serverSide && h.origin.manager == "":
		applyWithoutDeclaredFields(h.syncFixture, manifest)
	case h.origin.serverSide:
		applyAs(h.syncFixture, h.origin.manager, manifest)
	case h.origin.manager != "":
		harness.Must(h.t, h.Create(h.t.Context(), manifest, client.FieldOwner(h.origin.manager)))
	}
	if h.origin.lastApplied {
		h.applyHotFixes()
	}
}

// changeSelection draws the next commit, which removes about a quarter of the declared parts.
func (h *objectHistory) changeSelection() {
	for _, placeholder := range h.kind.listPlaceholders() {
		switch h.random.IntN(6) {
		case 0:
			h.selection[placeholder] = 0
		case 1, 2:
			h.selection[placeholder] = h.random.IntN(len(h.kind.variants[placeholder]))
		}
	}
	maps.Copy(h.selection, h.backports)
	clear(h.backports)
	if h.autoscaled {
		h.selection["replicas"] = 0
	}
	h.replace = h.replace && (len(h.log) == 1 || h.random.IntN(2) == 0)
	h.log = append(h.log, fmt.Sprint("commit: ", h.selection, " replace: ", h.replace))
}

// applyHotFixes changes some parts as kubectl does. Git either declared a part, or backports it in the next commit.
func (h *objectHistory) applyHotFixes() {
	current := maps.Clone(h.selection)
	for _, placeholder := range h.kind.listPlaceholders() {
		variant := h.random.IntN(len(h.kind.variants[placeholder]))
		if h.random.IntN(3) > 0 || variant == current[placeholder] || placeholder == "replicas" && h.autoscaled {
			continue
		}
		// A hot fix that adds a field stays unless Git declares it.
		addsField := current[placeholder] == 0 || variant > current[placeholder] && placeholder == "resources"
		if addsField || variant > 0 && h.random.IntN(3) == 0 {
			h.backports[placeholder] = variant
		}
		before := h.renderManifest(current)
		current[placeholder] = variant
		after := h.renderManifest(current)
		manager := []string{"kubectl-patch", "kubectl-edit", "kubectl-label", "k9s"}[h.random.IntN(4)]
		h.log = append(h.log, fmt.Sprintf("hot fix by %s: %s=%d", manager, placeholder, variant))
		switch {
		case placeholder == "replicas" && variant > 0:
			replicas, _, _ := unstructured.NestedInt64(after.Object, "spec", "replicas")
			scaleAs(h.syncFixture, "kubectl", after, replicas)
		case placeholder == "replicas":
			h.patchAs("kubectl-patch", before, after)
		default:
			h.patchAs(manager, before, after)
		}
	}
}

func (h *objectHistory) patchAs(manager string, before, after *unstructured.Unstructured) {
	beforeJSON := encodeJSON(h.t, before)
	afterJSON := encodeJSON(h.t, after)
	patchType := types.MergePatchType
	patch, err := jsonpatch.CreateMergePatch(beforeJSON, afterJSON)
	harness.Must(h.t, err)
	if h.kind.name == "Deployment" || h.kind.name == "StatefulSet" {
		typed, err := harness.Scheme.New(after.GroupVersionKind())
		harness.Must(h.t, err)
		schema, err := strategicpatch.NewPatchMetaFromStruct(typed)
		harness.Must(h.t, err)
		patchType = types.StrategicMergePatchType
		patch, err = strategicpatch.CreateThreeWayMergePatch(beforeJSON, afterJSON, beforeJSON, schema, true)
		harness.Must(h.t, err)
		// The patch is computed from manifests, so it does not clear the defaulted rollingUpdate.
		for _, strategy := range []string{`{"type":"Recreate"}`, `{"type":"OnDelete"}`} {
			patch = []byte(strings.Replace(string(patch), strategy, `{"rollingUpdate":null,`+strategy[1:], 1))
		}
	}
	// kubectl label and annotate delete single keys, never the map with the sync's own.
	for _, field := range []string{"labels", "annotations"} {
		deleted, _, _ := unstructured.NestedMap(before.Object, "metadata", field)
		for key := range deleted {
			deleted[key] = nil
		}
		prefix := `{"metadata":{"` + field + `":`
		patch = []byte(strings.Replace(string(patch), prefix+"null", prefix+string(encodeJSON(h.t, deleted)), 1))
	}
	harness.Must(h.t, h.Patch(h.t.Context(), after, client.RawPatch(patchType, patch), client.FieldOwner(manager)))
}

func scaleAs(s *syncFixture, manager string, workload *unstructured.Unstructured, replicas int64) {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas))
	harness.Must(s.t, s.SubResource("scale").Patch(s.t.Context(), workload.DeepCopy(), patch, client.FieldOwner(manager)))
}

// applyForeignChanges sets fields that the sync must keep. Replace=true discards them by design.
func (h *objectHistory) applyForeignChanges() {
	if h.replace {
		return
	}
	_, isWorkload := h.kind.variants["replicas"]
	patch := "metadata: {labels: {example.com/foreign: kept}}"
	switch action := h.random.IntN(6); {
	case action == 0 && isWorkload && !h.autoscaled:
		scaleAs(h.syncFixture, "kube-controller-manager", h.renderManifest(h.selection), 3)
		h.autoscaled = true
		patch = "spec: {replicas: 3}"
	case action == 1 && isWorkload:
		patch = "spec: {template: {metadata: {labels: {example.com/injected: kept}}}}"
		fallthrough
	case action == 2:
		harness.Must(h.t, h.MergePatch(h.t, h.renderManifest(h.selection), patch, client.FieldOwner("example-controller")))
	default:
		return
	}
	h.foreignPatches = append(h.foreignPatches, patch)
	h.log = append(h.log, "foreign: "+patch)
}

func (h *objectHistory) diffFromFreshApply() string {
	expected := h.renderManifest(h.selection)
	actual := expected.DeepCopy()
	harness.Must(h.t, h.Refresh(h.t, actual))
	for _, patch := range h.foreignPatches {
		mergeYAML(h.t, expected, patch)
	}
	if h.origin.metadata != "" {
		mergeYAML(h.t, expected, "metadata: "+h.origin.metadata)
	}
	expected.SetName(h.name + "-fresh")
	harness.Must(h.t, h.Create(h.t.Context(), expected, client.DryRunAll))
	return gocmp.Diff(getComparableContent(expected), getComparableContent(actual))
}

// getComparableContent omits what the cluster allocates or records, and orders the lists that are keyed by name.
func getComparableContent(object *unstructured.Unstructured) map[string]any {
	metadata := map[string]any{}
	for field, entries := range map[string]map[string]string{"labels": object.GetLabels(), "annotations": object.GetAnnotations()} {
		for key, value := range entries {
			isRecord := strings.HasPrefix(key, "capstan.dev/") || slices.Contains([]string{
				corev1.LastAppliedConfigAnnotation, corev1.LabelMetadataName, "deployment.kubernetes.io/revision",
			}, key)
			if !isRecord {
				metadata[field+"/"+key] = value
			}
		}
	}
	content := object.DeepCopy().Object
	content["metadata"] = metadata
	canonicalizeFields(content)
	return content
}

func canonicalizeFields(node any) {
	switch node := node.(type) {
	case map[string]any:
		for _, name := range []string{"status", "clusterIP", "clusterIPs", "nodePort"} {
			delete(node, name)
		}
		for _, value := range node {
			canonicalizeFields(value)
		}
	case []any:
		getName := func(item any) string {
			fields, _ := item.(map[string]any)
			return fmt.Sprint(fields["name"])
		}
		slices.SortStableFunc(node, func(a, b any) int { return cmp.Compare(getName(a), getName(b)) })
		for _, item := range node {
			canonicalizeFields(item)
		}
	}
}
