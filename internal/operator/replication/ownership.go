package replication

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/managedfields"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// ManagedSelector selects the objects that a replication manages.
const ManagedSelector = v1beta2.LabelManagedBy + "=" + v1beta2.ManagedByReplications

// An ownerAnnotation records that a replication owns an object. Its JSON encoding is stored.
type ownerAnnotation struct {
	Owner  string `json:"owner"`
	Tenant string `json:"tenant"`
	// Digest identifies the manifest that was last applied.
	Digest string `json:"digest"`
	// Created is true if a replication created the object, and therefore may delete it.
	Created  bool   `json:"created,omitempty"`
	Merged   bool   `json:"merged,omitempty"`
	RenderID string `json:"draw,omitempty"`
}

// getOwnerAnnotationKey hashes the object's key too, so the annotation is ignored on a clone of a copy.
func getOwnerAnnotationKey(owner ID, key objectkey.Key) string {
	return v1beta2.AnnotationPrefixReplication + computeDigest(owner.String(), key.Group, key.String())
}

func (a ownerAnnotation) String() string {
	text, _ := json.Marshal(a) // Strings and booleans always encode.
	return string(text)
}

// Live is the ownership metadata of a stored object.
type Live struct {
	Key             objectkey.Key
	UID             types.UID
	ResourceVersion string

	version     string
	terminating bool
	// created is true if a replication created the object.
	created bool
	// fromTenantResource is true if a TenantResource owns or has released the object, so that a tenant chose its content.
	// It is also true for a copy that has lost its owner annotations, since any replication may have created that.
	fromTenantResource bool
	hasManagedLabel    bool
	// generated is true if the operator created the object for a Tenant, pool or quota.
	generated   bool
	legacyLabel bool
	// protectionLabels has the keys of the labels with which Capsule marked the object as protected.
	protectionLabels []string
	ownerReferences  []metav1.OwnerReference
	ownerAnnotations map[ID]ownerAnnotation
	// policyAnnotations is nil if there are none.
	policyAnnotations map[ID]policyAnnotation
	// listable is true if a selector in namespacedItems can select the object. Only then are its labels kept.
	listable bool
	labels   map[string]string
	// applied has the entries of replications' field managers, and capsuleApplied those of Capsule's.
	applied, capsuleApplied []metav1.ManagedFieldsEntry
	// capsuleCreated has the entry of the request with which Capsule created the object, unless Capsule has applied it since.
	capsuleCreated []metav1.ManagedFieldsEntry
}

// NewLive extracts the ownership metadata of obj, which must include managedFields.
func NewLive(kind schema.GroupVersionKind, obj metav1.Object) *Live {
	labels := obj.GetLabels()
	l := &Live{
		Key:             objectkey.New(kind.GroupKind(), obj.GetNamespace(), obj.GetName()),
		UID:             obj.GetUID(),
		ResourceVersion: obj.GetResourceVersion(),
		version:         kind.Version,
		terminating:     obj.GetDeletionTimestamp() != nil,
		hasManagedLabel: labels[v1beta2.LabelManagedBy] == v1beta2.ManagedByReplications,
		generated: labels[v1beta2.LabelManagedBy] == v1beta2.ManagedByController ||
			labels[v1beta2.LabelCreatedBy] == v1beta2.CreatedByRBAC,
		ownerReferences:  obj.GetOwnerReferences(),
		ownerAnnotations: map[ID]ownerAnnotation{},
	}
	_, l.legacyLabel = labels[v1beta2.LegacyReplication]
	if labels[v1beta2.LabelProtectedByReplication] == "true" {
		l.protectionLabels = append(l.protectionLabels, v1beta2.LabelProtectedByReplication)
	}
	if labels[v1beta2.LabelProtectedBy] == v1beta2.ManagedByReplications {
		l.protectionLabels = append(l.protectionLabels, v1beta2.LabelProtectedBy)
	}
	if labels[v1beta2.LabelCreatedBy] != v1beta2.CreatedByReplications {
		l.listable = true
		l.labels = labels
	}
	_, l.fromTenantResource = obj.GetAnnotations()[v1beta2.AnnotationReleasedBy]
	for name, value := range obj.GetAnnotations() {
		// The webhook protects owner annotations only on objects with the managed label, so they are ignored on others.
		if l.hasManagedLabel && strings.HasPrefix(name, v1beta2.AnnotationPrefixReplication) {
			l.addAnnotation(name, value)
		}
	}
	if len(l.ownerAnnotations) == 0 {
		l.created = isLabelledByReplication(obj)
	}
	for _, entry := range obj.GetManagedFields() {
		switch {
		case entry.Operation == metav1.ManagedFieldsOperationUpdate && entry.Subresource == "" && isCapsuleManager(entry.Manager):
			l.capsuleCreated = append(l.capsuleCreated, entry)
		case !managedfields.IsApplyEntry(entry):
		case strings.HasPrefix(entry.Manager, managerPrefix):
			l.applied = append(l.applied, entry)
		case isCapsuleManager(entry.Manager):
			l.capsuleApplied = append(l.capsuleApplied, entry)
		}
	}
	l.fromTenantResource = l.fromTenantResource || len(l.ownerAnnotations) == 0 && l.listCopyManagers().Len() > 0
	return l
}

// isOnlyCreatedFor reports whether Capsule created the object for replication id, and never added it to the inventory.
func (l *Live) isOnlyCreatedFor(id ID) bool {
	return l.created && !l.hasManagedLabel && !l.fromTenantResource && slices.ContainsFunc(l.capsuleCreated, id.isManagerOf)
}

// addAnnotation ignores anything but a valid owner or policy annotation of this object.
func (l *Live) addAnnotation(name, value string) {
	var annotation ownerAnnotation
	if json.Unmarshal([]byte(value), &annotation) != nil {
		return
	}
	var recorded policyAnnotation
	switch owner := ParseID(annotation.Owner); {
	case owner.String() != annotation.Owner: // "/a/b" would have the key of the TenantResource a/b, but be global.
	case name == getOwnerAnnotationKey(owner, l.Key):
		l.ownerAnnotations[owner] = annotation
		l.created = l.created || annotation.Created
		l.fromTenantResource = l.fromTenantResource || !owner.IsGlobal()
	case name == getPolicyAnnotationKey(owner, l.Key) && json.Unmarshal([]byte(value), &recorded) == nil:
		if l.policyAnnotations == nil {
			l.policyAnnotations = map[ID]policyAnnotation{}
		}
		l.policyAnnotations[owner] = recorded
	}
}

// isAnnotatedBy reports whether this operator has written the object for replication id.
func (l *Live) isAnnotatedBy(id ID) bool {
	_, hasOwner := l.ownerAnnotations[id]
	_, hasPolicy := l.policyAnnotations[id]
	return hasOwner || hasPolicy
}

func (l *Live) isAppliedByCapsule() bool { return l.hasManagedLabel && len(l.capsuleApplied) > 0 }

// hasVersion is false if l is nil or resourceVersion is empty.
func (l *Live) hasVersion(resourceVersion string) bool {
	return l != nil && resourceVersion != "" && l.ResourceVersion == resourceVersion
}

// HasManagedLabel reports whether ManagedSelector matches the object.
func (l *Live) HasManagedLabel() bool { return l.hasManagedLabel }

// ListOwners returns the existing replications that annotated the object, or for which Capsule applied it.
func (l *Live) ListOwners(v *view.View) []ID {
	var ids []ID
	for id := range l.ownerAnnotations {
		if _, exists := v.Lookup(id.Kind(), id.Namespace, id.Name); exists {
			ids = append(ids, id)
		}
	}
	for _, entry := range l.capsuleApplied {
		if !l.hasManagedLabel {
			break
		}
		// A tenant can choose a name whose tag collides with another tenant's.
		for _, r := range byTag.findForTenant(v, getManagerTag(entry), v.TenantName(l.Key.Namespace)) {
			if r.ID.IsGlobal() || l.Key.Namespace != "" {
				ids = append(ids, r.ID)
			}
		}
	}
	slices.SortFunc(ids, func(a, b ID) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(ids)
}

// Tags returns index keys that include the Tag of every owner.
func (l *Live) Tags() []string {
	var tags []string
	for id := range l.ownerAnnotations {
		tags = append(tags, id.Tag())
	}
	for _, entry := range l.capsuleApplied {
		tags = append(tags, getManagerTag(entry))
	}
	return tags
}
