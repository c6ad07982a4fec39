package replication

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
)

var forgedLabelMatches = []admission.Match{
	newForgedLabelMatch(v1beta2.LabelManagedBy),
	newForgedLabelMatch(v1beta2.LabelCreatedBy),
	newForgedLabelMatch(v1beta2.LegacyReplication),
}

func newForgedLabelMatch(label string) admission.Match {
	return admission.Match{
		Group:      "*",
		Resources:  []string{"*/*"},
		Operations: admission.Create | admission.Update,
		Scope:      admission.Managed,
		Label:      label,
		Callers:    admission.UnprivilegedCallers,
		When:       mayChangeMoreThanStatus,
	}
}

// validateLabelsNotForged denies a write that makes an object look like a copy. A replication would take over such an object
// without permission to adopt it, and keep the author's fields in it.
// A restore tool is exempt, since it may send the request in every namespace.
func validateLabelsNotForged(r *admission.Request, obj, old *metav1.PartialObjectMetadata) []admission.Finding {
	labels := listReplicationLabels(obj)
	_, isReplication := getRequestingReplication(r)
	if len(labels) == 0 || isReplication || r.Caller.Class == identity.Administrator || r.IsFromControlPlane() {
		return nil
	}
	old = cmp.Or(old, &metav1.PartialObjectMetadata{})
	before := NewLive(schema.GroupVersionKind(r.Kind), old)
	after := NewLive(schema.GroupVersionKind(r.Kind), obj)
	becomesCopy := after.created && (!before.created || before.fromTenantResource && !after.fromTenantResource)
	addsManager := after.isAppliedByCapsule() && !before.isAppliedByCapsule() ||
		!before.listCopyManagers().IsSuperset(after.listCopyManagers())
	// A controller can propagate the labels of a copy to its dependents, where NewLive ignores them.
	addsLabel := metav1.GetControllerOfNoCopy(obj) == nil &&
		slices.ContainsFunc(labels, func(key string) bool { return !slices.Contains(listReplicationLabels(old), key) })
	var denial admission.Finding
	switch {
	case addsManager && before.hasManagedLabel:
		denial = admission.Deny(nil, "%s cannot be applied with the field manager of a replication: choose another name", r.Describe())
	case addsManager || becomesCopy || addsLabel:
		denial = admission.Deny(nil, "%s was not made by a replication: remove the label %s", r.Describe(), strings.Join(labels, " and "))
	default:
		return nil
	}
	return tenant.LimitToTenantCallers(r, denial)
}

// listReplicationLabels returns the sorted keys of the labels of obj that only replications set.
func listReplicationLabels(obj metav1.Object) []string {
	labels := maps.Clone(obj.GetLabels())
	maps.DeleteFunc(labels, func(key, value string) bool {
		return key != v1beta2.LegacyReplication &&
			(key != v1beta2.LabelCreatedBy || value != v1beta2.CreatedByReplications) &&
			(key != v1beta2.LabelManagedBy || value != v1beta2.ManagedByReplications)
	})
	return slices.Sorted(maps.Keys(labels))
}
