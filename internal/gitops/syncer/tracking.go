package syncer

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/managedfields"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/kube/tracking"
)

// owner is the identity of a sync.
type owner struct {
	id      string // namespace/name
	label   string
	manager string // unique to the sync, so that the API server detects a conflict between two
}

func newOwner(namespace, name string) owner {
	id := namespace + "/" + name
	label := fmt.Sprintf("%.40s-%.10s", name, computeDigest(id))
	return owner{id: id, label: label, manager: tracking.SyncManagerPrefix + label}
}

func formatTrackingSuffix(key objectkey.Key) string {
	return fmt.Sprintf(":%s/%s:%s/%s", key.Group, key.Kind, key.Namespace, key.Name)
}

// setTrackingMetadata adds the sync's label and annotations to object, and returns the digest of object and salt.
func (o owner) setTrackingMetadata(object *unstructured.Unstructured, salt string) string {
	setMetadataEntry(object, "labels", v1beta2.LabelSync, o.label)
	setMetadataEntry(object, "annotations", v1beta2.AnnotationTrackingID, o.id+formatTrackingSuffix(objectkey.FromObject(object)))
	setMetadataEntry(object, "annotations", v1beta2.AnnotationDigest, salt)
	digest := computeDigest(object.Object)
	setMetadataEntry(object, "annotations", v1beta2.AnnotationDigest, digest)
	return digest
}

// buildAppliedObject returns tracked, an object with tracking metadata, as it is sent. The digest does not cover this
// step, so changing it does not rerun the hooks of an unchanged commit.
func buildAppliedObject(tracked *unstructured.Unstructured) *unstructured.Unstructured {
	object := syncorder.CopyForApply(syncorder.Normalize(tracked))
	// The annotation omits itself, the other tracking metadata and the object's identity, which are never removed.
	declared := syncorder.CopyForApply(object)
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"status"}, {"metadata", "name"}, {"metadata", "namespace"}} {
		unstructured.RemoveNestedField(declared.Object, path...)
	}
	unstructured.RemoveNestedField(declared.Object, "metadata", "labels", v1beta2.LabelSync)
	for _, key := range tracking.SyncAnnotations {
		unstructured.RemoveNestedField(declared.Object, "metadata", "annotations", key)
	}
	setMetadataEntry(object, "annotations", v1beta2.AnnotationDeclaredFields, managedfields.EncodeDeclaration(declared.Object))
	return object
}

// getOwnerID returns the id of the sync that applied an object, if any did.
func getOwnerID(object *unstructured.Unstructured) string {
	trackingID := getAnnotation(object, v1beta2.AnnotationTrackingID)
	if id, ok := strings.CutSuffix(trackingID, formatTrackingSuffix(objectkey.FromObject(object))); ok {
		return id
	}
	return ""
}

// checkAdoptable returns an error if another sync tracks object.
func (o owner) checkAdoptable(object *unstructured.Unstructured) error {
	if id := getOwnerID(object); id != "" && id != o.id {
		return &terminalError{ReasonClash, fmt.Sprintf(
			"it belongs to the sync %s: remove it from one of the two; to transfer it, also remove its annotation %s",
			id, v1beta2.AnnotationTrackingID)}
	}
	return nil
}

func getAnnotation(object *unstructured.Unstructured, name string) string {
	value, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", name)
	return value
}

func setMetadataEntry(object *unstructured.Unstructured, field, name, value string) {
	metadata := object.Object["metadata"].(map[string]any) // An object with a name has it.
	entries, ok := metadata[field].(map[string]any)
	if !ok {
		entries = map[string]any{}
		metadata[field] = entries
	}
	entries[name] = value
}

func computeDigest(value any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) // A value decoded from JSON always encodes.
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
