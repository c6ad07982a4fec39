package simulator

import (
	"bytes"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/internal/gitops/plan/apischema"
)

// lastApplied is the manifest that a GitOps tool last applied.
type lastApplied struct {
	// json is nil if only the keys are known.
	json                []byte
	labels, annotations map[string]string
}

func newLastApplied(obj *apischema.Object) *lastApplied {
	return &lastApplied{json: obj.JSON, labels: obj.Value.GetLabels(), annotations: obj.Value.GetAnnotations()}
}

// mergeUpdate merges the manifest of w into the stored object, and reports whether that is a change. The manifest replaces the
// spec. Labels, annotations and finalizers from other writers are kept.
func (c *Cluster) mergeUpdate(w *write) bool {
	last := w.old.lastApplied
	if last == nil {
		last = &lastApplied{}
	}
	if bytes.Equal(last.json, w.object.JSON) {
		return false
	}
	merged := parseUnstructured(w.object.JSON)
	old := parseUnstructured(c.getCurrentJSON(w.old))
	merged.SetLabels(mergeAppliedKeys(old.GetLabels(), last.labels, merged.GetLabels()))
	merged.SetAnnotations(mergeAppliedKeys(old.GetAnnotations(), last.annotations, merged.GetAnnotations()))
	if last.json == nil && matchesLive(w.object, merged, parseUnstructured(w.old.json)) {
		return false
	}
	merged.SetUID(old.GetUID())
	merged.SetCreationTimestamp(old.GetCreationTimestamp())
	merged.SetDeletionTimestamp(old.GetDeletionTimestamp())
	merged.SetGeneration(old.GetGeneration() + 1)
	if finalizers := slices.Concat(old.GetFinalizers(), merged.GetFinalizers()); len(finalizers) > 0 {
		merged.SetFinalizers(sets.List(sets.New(finalizers...)))
	}
	if len(merged.GetOwnerReferences()) == 0 {
		merged.SetOwnerReferences(old.GetOwnerReferences())
	}
	if status, found := old.Object["status"]; found {
		merged.Object["status"] = status
	}
	w.record.setObject(merged)
	return true
}

// mergeAppliedKeys removes the keys of previous from stored, which it modifies, and returns the union with desired.
func mergeAppliedKeys(stored, previous, desired map[string]string) map[string]string {
	for key := range previous {
		delete(stored, key)
	}
	if merged := labels.Merge(stored, desired); len(merged) > 0 {
		return merged
	}
	return nil
}

// matchesLive reports whether applying desired to live would change nothing.
func matchesLive(desired *apischema.Object, merged, live *unstructured.Unstructured) bool {
	if !maps.Equal(merged.GetLabels(), live.GetLabels()) || !maps.Equal(merged.GetAnnotations(), live.GetAnnotations()) {
		return false
	}
	getContent := func(obj *unstructured.Unstructured) map[string]any {
		fields := maps.Clone(obj.Object)
		delete(fields, "metadata")
		delete(fields, "status")
		return fields
	}
	if _, custom := desired.Value.(*unstructured.Unstructured); custom {
		return equality.Semantic.DeepEqual(getContent(merged), getContent(live))
	}
	// Kubernetes sets fields other than defaults, such as IP addresses, so extra fields in live are ignored.
	return equality.Semantic.DeepDerivative(getContent(merged), getContent(live))
}
