package replication

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// mayChangeMoreThanStatus excludes most status writes. The status subresource of a built-in kind also writes labels and annotations.
var mayChangeMoreThanStatus = admission.Or(
	admission.Not(admission.In(admission.Subresource, "status")),
	"object.metadata.?labels != oldObject.metadata.?labels",
	"object.metadata.?annotations != oldObject.metadata.?annotations",
)

// copyWriteMatch includes the subresources that carry the object itself, such as resize.
var copyWriteMatch = admission.Match{
	Group:      "*",
	Resources:  []string{"*/*"},
	Operations: admission.Create | admission.Update | admission.Delete,
	Scope:      admission.Managed,
	Callers:    admission.UnprivilegedCallers,
	When:       mayChangeMoreThanStatus,
}

// guardedObject has the fields that validateCopyWrite reads.
type guardedObject struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec any `json:"spec"`
}

// validateCopyWrite denies a write that modifies or deletes an object that a replication protects. It reads the stored
// object's owner annotations, not a cache of copies, so a copy is protected from its creation.
func validateCopyWrite(r *admission.Request) ([]admission.Finding, error) {
	if isExemptFromProtection(r) {
		return nil, nil
	}
	if !bytes.Contains(r.Object.Raw, managedLabelValue) && !bytes.Contains(r.OldObject.Raw, managedLabelValue) {
		return nil, nil
	}

	obj, old, err := admission.Decode[guardedObject](r)
	if err != nil {
		return nil, err
	}
	writer, isReplication := getRequestingReplication(r)
	kind := schema.GroupVersionKind(r.Kind)
	before := NewLive(kind, cmp.Or(old, &guardedObject{}))
	after := NewLive(kind, cmp.Or(obj, &guardedObject{}))
	for id, name := range listChangedAnnotations(before, after) {
		if !isReplication || id != writer {
			return deny("%s has the owner annotation of %s, which only the operator sets: remove the annotation %s",
				r.Describe(), id.describe(), name)
		}
	}

	for _, id := range before.listProtectingOwners(r.View) {
		// The controller resolves conflicts between TenantResources.
		if isReplication && !id.IsGlobal() {
			continue
		}
		if obj == nil {
			return deny("%s cannot be deleted, because %s manages it: remove it there, or ask an administrator to", r.Describe(), id.describe())
		}
		changedField := findOverwrittenField(id, before, after)
		switch {
		case changedField != "":
		case !isReplication && usesReplicationManager(r):
			changedField = "its fields"
		case !isReplication && isolationKinds.Has(kind.GroupKind()) && !equality.Semantic.DeepEqual(obj.Spec, old.Spec):
			changedField = ".spec" // An added rule or scope can cancel the effect of the others.
		case !isReplication && !hasEqualOwnership(before, after):
			changedField = "its ownership labels and annotations"
		case !isReplication && allowsGarbageCollection(r.View, id, before, after):
			changedField = "its owner references"
		default:
			continue
		}
		return deny("%s cannot be changed in this way, because %s manages %s: change it there, or ask an administrator to",
			r.Describe(), id.describe(), changedField)
	}
	return nil, nil
}

func isExemptFromProtection(r *admission.Request) bool {
	writer, isReplication := getRequestingReplication(r)
	return r.Caller.Class == identity.Administrator || r.IsFromControlPlane() || isReplication && writer.IsGlobal()
}

// listChangedAnnotations returns the key of an owner or policy annotation that a write adds or changes, for each replication.
func listChangedAnnotations(before, after *Live) map[ID]string {
	keys := map[ID]string{}
	for id, annotation := range after.policyAnnotations {
		if annotation != before.policyAnnotations[id] {
			keys[id] = getPolicyAnnotationKey(id, after.Key)
		}
	}
	for id, annotation := range after.ownerAnnotations {
		if annotation != before.ownerAnnotations[id] {
			keys[id] = getOwnerAnnotationKey(id, after.Key)
		}
	}
	return keys
}

func hasEqualOwnership(before, after *Live) bool {
	return maps.Equal(before.ownerAnnotations, after.ownerAnnotations) && maps.Equal(before.policyAnnotations, after.policyAnnotations) &&
		after.hasManagedLabel && before.created == after.created && slices.Equal(before.protectionLabels, after.protectionLabels)
}

// listProtectingOwners returns none if the object or its namespace is terminating.
func (l *Live) listProtectingOwners(v *view.View) []ID {
	if l.terminating || !isNamespaceActive(v, l.Key.Namespace) {
		return nil
	}
	return slices.DeleteFunc(l.ListOwners(v), func(id ID) bool { return !l.isProtectedBy(id) })
}

// managedLabelValue occurs in the JSON of every copy. An object without it is not decoded.
var managedLabelValue = []byte(`"` + v1beta2.ManagedByReplications + `"`)

func deny(format string, args ...any) ([]admission.Finding, error) {
	return []admission.Finding{admission.Deny(nil, format, args...)}, nil
}

// getRequestingReplication returns the replication for which the operator sent the request. Neither the ServiceAccount nor a
// user who may impersonate it can set this extra field.
func getRequestingReplication(r *admission.Request) (ID, bool) {
	if values := r.UserInfo.Extra[v1beta2.ExtraReplication]; len(values) == 1 {
		return ParseID(values[0]), true
	}
	return ID{}, false
}

// findOverwrittenField returns a field whose ownership the write takes from replication id, or "". The API server updates
// managedFields before admission.
func findOverwrittenField(id ID, before, after *Live) string {
	first, _, _ := strings.Cut(before.getManagedFields(id).Difference(after.getManagedFields(id)).String(), "\n")
	return first
}

// usesReplicationManager reports whether the request has a replication's field manager. Such a write changes no field's
// owner, so findOverwrittenField does not detect it.
func usesReplicationManager(r *admission.Request) bool {
	var options metav1.UpdateOptions
	if err := json.Unmarshal(r.Options.Raw, &options); err != nil {
		return false
	}
	return isReplicationManager(options.FieldManager)
}

// allowsGarbageCollection reports whether an update changes the owner references of a copy of replication id, and leaves some but none
// to that replication. The garbage collector deletes an object whose owners do not exist, and is exempt from protection.
func allowsGarbageCollection(v *view.View, id ID, before, after *Live) bool {
	if len(after.ownerReferences) == 0 || equality.Semantic.DeepEqual(before.ownerReferences, after.ownerReferences) {
		return false
	}
	r := Get(v, id)
	// The collector looks up an owner by kind and name, so only an unchanged reference is known to resolve.
	isRetained := func(ref metav1.OwnerReference) bool {
		isEqual := func(other metav1.OwnerReference) bool { return equality.Semantic.DeepEqual(ref, other) }
		return r.isReferencedBy(ref) && slices.ContainsFunc(after.ownerReferences, isEqual)
	}
	return r != nil && !slices.ContainsFunc(before.ownerReferences, isRetained)
}
