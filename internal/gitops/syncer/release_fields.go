package syncer

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/managedfields"
	"github.com/capstan-gitops/capstan/internal/kube/tracking"
)

// isReleasable reports whether the sync tracks object, or still owns fields of it after its tracking annotation was removed.
// A copy of a tracked object is not releasable.
func (o owner) isReleasable(object *unstructured.Unstructured) bool {
	if getAnnotation(object, v1beta2.AnnotationTrackingID) != "" {
		return getOwnerID(object) == o.id
	}
	return slices.ContainsFunc(object.GetManagedFields(), o.isOwnEntry)
}

func (o owner) isOwnEntry(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == o.manager && entry.Subresource == ""
}

// partitionFields returns the fields of live that the sync applied, without its tracking metadata, and those of other managers.
// A field that was changed manually since is in both.
func (o owner) partitionFields(live *unstructured.Unstructured) (own, foreign *fieldpath.Set) {
	declaration := managedfields.ParseDeclaration(getAnnotation(live, v1beta2.AnnotationDeclaredFields))
	own = fieldpath.NewSet()
	foreign = fieldpath.NewSet()
	for _, entry := range live.GetManagedFields() {
		paths, _ := managedfields.ParseFieldSet(entry) // The API server stores only valid entries.
		if o.isOwnEntry(entry) {
			own = own.Union(paths)
		} else {
			own = own.Union(managedfields.FindOverriddenPaths(declaration, entry, paths))
			foreign = foreign.Union(paths)
		}
	}
	trackingFields := fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "labels", v1beta2.LabelSync))
	for _, key := range tracking.SyncAnnotations {
		trackingFields.Insert(fieldpath.MakePathOrDie("metadata", "annotations", key))
	}
	return own.Difference(trackingFields), foreign
}

// buildReleaseMetadata returns the merge patch of metadata that removes the tracking metadata and transfers the fields to successor.
func (o owner) buildReleaseMetadata(live *unstructured.Unstructured, successor string) (map[string]any, error) {
	entries, err := o.transferFields(live, successor)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		entries = []metav1.ManagedFieldsEntry{{}} // The API server's notation for clearing managedFields.
	}
	annotations := map[string]any{}
	for _, key := range tracking.SyncAnnotations {
		annotations[key] = nil
	}
	return map[string]any{"managedFields": entries, "labels": map[string]any{v1beta2.LabelSync: nil}, "annotations": annotations}, nil
}

// transferFields returns the managedFields of live with the sync's fields moved to the Apply entry of successor.
// Dropping them is not enough: a server-side apply removes only a field that its own manager applied and that no other owns.
// For the same reason the fields are taken from the managers that share them, except from a controller that applies them itself.
func (o owner) transferFields(live *unstructured.Unstructured, successor string) ([]metav1.ManagedFieldsEntry, error) {
	entries := live.GetManagedFields()
	ownIndex := slices.IndexFunc(entries, o.isOwnEntry)
	if ownIndex < 0 {
		return entries, nil
	}
	own, _ := o.partitionFields(live)
	successorEntry := entries[ownIndex]
	successorEntry.Manager = successor
	successorEntry.Operation = metav1.ManagedFieldsOperationApply
	successorFields := own

	var (
		kept      []metav1.ManagedFieldsEntry
		keptPaths []*fieldpath.Set
	)
	for _, entry := range entries {
		fields, _ := managedfields.ParseFieldSet(entry) // The API server stores only valid entries.
		switch {
		case o.isOwnEntry(entry):
			continue
		case entry.Manager == successor && managedfields.IsApplyEntry(entry):
			successorEntry = entry
			successorFields = fields.Union(own)
			continue
		case !managedfields.ReliesOnOwnership(entry):
			fields = fields.Difference(own)
		}
		kept = append(kept, entry)
		keptPaths = append(keptPaths, fields)
	}
	kept = append(kept, successorEntry)
	keptPaths = append(keptPaths, successorFields)

	var result []metav1.ManagedFieldsEntry
	for i, entry := range kept {
		if keptPaths[i].Empty() {
			continue
		}
		if err := managedfields.SetFieldSet(&entry, keptPaths[i]); err != nil {
			return nil, err
		}
		result = append(result, entry)
	}
	return result, nil
}

// buildLastApplied returns a value for kubectl's last-applied annotation that has the fields which the sync owns in live,
// in addition to those that the annotation has already. A client-side apply removes only fields that it finds there.
func (o owner) buildLastApplied(live *unstructured.Unstructured) (string, error) {
	own, foreign := o.partitionFields(live)
	source := live.DeepCopy()
	source.SetLabels(filterOwnedKeys(live.GetLabels(), own, "metadata", "labels"))
	annotations := live.GetAnnotations()
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	source.SetAnnotations(filterOwnedKeys(annotations, own, "metadata", "annotations"))
	if live.GetAPIVersion() == "v1" && live.GetKind() == "Secret" {
		redactSecretData(source, own)
	}

	previous := &unstructured.Unstructured{}
	err := previous.UnmarshalJSON([]byte(getAnnotation(live, corev1.LastAppliedConfigAnnotation)))
	if err != nil || previous.GetAPIVersion() != live.GetAPIVersion() {
		previous = &unstructured.Unstructured{}
	}
	result := &unstructured.Unstructured{Object: managedfields.CopyFields(previous.Object, source.Object, own, foreign)}
	result.SetGroupVersionKind(live.GroupVersionKind())
	result.SetNamespace(live.GetNamespace())
	result.SetName(live.GetName())
	encoded, err := json.Marshal(result.Object)
	return string(encoded), err
}

// filterOwnedKeys returns the entries of the map at path that are in own, or nil if there are none.
func filterOwnedKeys(entries map[string]string, own *fieldpath.Set, path ...any) map[string]string {
	filtered := maps.Clone(entries)
	maps.DeleteFunc(filtered, func(key, _ string) bool { return !own.Has(fieldpath.MakePathOrDie(append(slices.Clip(path), key)...)) })
	if len(filtered) == 0 {
		return nil
	}
	return filtered
}

// redactSecretData empties the values of a Secret, since removals are computed from keys alone. If another writer has keys in it,
// data is omitted: a manifest with stringData has no data, so a client-side apply would remove the whole map.
func redactSecretData(secret *unstructured.Unstructured, own *fieldpath.Set) {
	data, _ := secret.Object["data"].(map[string]any)
	for key := range data {
		if !own.Has(fieldpath.MakePathOrDie("data", key)) {
			delete(secret.Object, "data")
			return
		}
		data[key] = ""
	}
}
