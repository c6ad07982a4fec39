package replication

import (
	"cmp"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// validateOwnerReferences returns an error unless each authored owner of desired exists. The garbage collector would otherwise delete
// the object or remove the reference, and the replication would write it again without end.
func (r *renderer) validateOwnerReferences(desired *desiredObject) error {
	for i, ref := range desired.ownerReferences {
		if err := r.validateOwner(ref, desired.namespace); err != nil {
			return fmt.Errorf("metadata.ownerReferences[%d]: %w: correct or remove the reference", i, err)
		}
	}
	return nil
}

// validateOwner resolves ref as the garbage collector does for a dependent in namespace.
func (r *renderer) validateOwner(ref metav1.OwnerReference, namespace string) error {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	if r.isReferencedBy(ref) && ref.Name == r.ID.Name && kind == r.ID.Kind().Describe().GVK {
		if !r.ID.IsGlobal() && namespace != r.ID.Namespace {
			return fmt.Errorf("%s cannot own an object in another namespace", r.ID.describe())
		}
		return nil
	}
	if ref.Name == "" || kind.Version == "" || kind.Kind == "" {
		return errIncompleteOwnerReference
	}
	if err := cmp.Or(r.checkLimits(), r.recordKind(kind.GroupKind())); err != nil {
		return err
	}
	query := Query{Kind: kind, Name: ref.Name}
	switch namespaced, err := r.sourceReader.IsNamespaced(kind); {
	case err != nil:
		return err
	case namespaced && namespace == "":
		return fmt.Errorf("%s is namespaced, so it cannot own a cluster-scoped object", ref.Kind)
	case namespaced:
		query.Namespace = namespace
	}

	owners, err := r.readWithinLimit(query)
	switch {
	case err != nil:
		return err
	case len(owners) == 0 || owners[0].GetDeletionTimestamp() != nil:
		return NewRetryableError("%s %w", query, ErrSourceMissing)
	case owners[0].GetUID() != ref.UID && owners[0].GetUID() != "": // An object of a simulation can have no UID.
		return fmt.Errorf("%s has the UID %s, not that of the reference", query, owners[0].GetUID())
	}
	return nil
}

var errIncompleteOwnerReference = errors.New("it needs apiVersion, kind and name")
