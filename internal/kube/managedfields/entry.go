package managedfields

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// IsApplyEntry reports whether entry records a server-side apply to the object itself, not to a subresource.
func IsApplyEntry(entry metav1.ManagedFieldsEntry) bool {
	return entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}

// ParseFieldSet returns the fields that entry owns. The set is never nil: it is empty if entry has no fields, and on an error.
func ParseFieldSet(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 == nil {
		return fields, nil
	}
	if err := fields.FromJSON(entry.FieldsV1.GetRawReader()); err != nil {
		return fieldpath.NewSet(), fmt.Errorf("decode the managed fields of manager %q: %w", entry.Manager, err)
	}
	return fields, nil
}

// SetFieldSet replaces the fields that entry owns. It does not modify the FieldsV1 that entry shares with its copies.
func SetFieldSet(entry *metav1.ManagedFieldsEntry, fields *fieldpath.Set) error {
	encoded, err := fields.ToJSON()
	if err != nil {
		return fmt.Errorf("encode the managed fields of manager %q: %w", entry.Manager, err)
	}
	entry.FieldsV1 = metav1.NewFieldsV1(string(encoded))
	return nil
}
