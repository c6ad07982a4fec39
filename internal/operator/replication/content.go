package replication

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/kube/tracking"
)

var secretKind = schema.GroupKind{Kind: "Secret"}

// content is a manifest or a source without the fields that copies do not inherit. Its copies share it.
type content struct {
	kind                schema.GroupVersionKind
	namespace, name     string
	labels, annotations map[string]string
	finalizers          []string
	// ownerReferences are those that the author of a raw item or a template wrote.
	ownerReferences []metav1.OwnerReference
	// body is the JSON of every top-level field except apiVersion, kind, metadata and status. Decoded, it can take ten times the
	// memory. It is empty once the Cache has released it.
	body string
	// digest identifies body.
	digest string
	// fieldSetSize is the estimateFieldSetSize of body.
	fieldSetSize int
}

func newContent(obj *unstructured.Unstructured) (*content, error) {
	c := &content{
		kind:            obj.GroupVersionKind(),
		namespace:       obj.GetNamespace(),
		name:            obj.GetName(),
		finalizers:      obj.GetFinalizers(),
		ownerReferences: obj.GetOwnerReferences(),
	}
	if c.kind.Version == "" || c.kind.Kind == "" || c.name == "" {
		return nil, errors.New("an object needs apiVersion, kind and metadata.name")
	}
	var labelErr, annotationErr error
	c.labels, _, labelErr = unstructured.NestedNullCoercingStringMap(obj.Object, "metadata", "labels")
	c.annotations, _, annotationErr = unstructured.NestedNullCoercingStringMap(obj.Object, "metadata", "annotations")
	if labelErr != nil || annotationErr != nil {
		return nil, errors.New("the values of labels and annotations must be strings: put them in quotes")
	}
	body := maps.Clone(obj.Object)
	for _, key := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(body, key)
	}
	if c.kind.GroupKind() == secretKind {
		if err := mergeStringData(body); err != nil {
			return nil, err
		}
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, errors.New("a number is NaN or infinite")
	}
	c.body = string(encoded)
	c.digest = computeDigest(body)
	c.fieldSetSize = estimateFieldSetSize(body)
	return c, nil
}

// mergeStringData moves a Secret's stringData into data. The existing entries of data are not normalized, and an empty
// stringData is kept, because the digest of the body is stored on the copies.
func mergeStringData(secret map[string]any) error {
	folded := map[string]any{"stringData": secret["stringData"]}
	if err := manifest.FoldStringData(folded); err != nil {
		return err
	}
	if encoded, ok := folded["data"].(map[string]any); ok {
		existing, _ := secret["data"].(map[string]any)
		data := map[string]any{}
		maps.Copy(data, existing)
		maps.Copy(data, encoded)
		secret["data"] = data
		delete(secret, "stringData")
	}
	return nil
}

// reservedKeys are the labels by which the operator identifies an object's creator, tenant and protection.
var reservedKeys = []string{
	v1beta2.LabelCreatedBy, v1beta2.LabelManagedBy, v1beta2.LabelManagedByTenant, v1beta2.LabelProtectedBy, v1beta2.LegacyReplication,
}

// sourceOnlyLabels are not copied from a source, but a raw item or a generator can set them.
var sourceOnlyLabels = []string{tracking.LabelInstance, v1beta2.LabelTenantOf}

// mergeInheritable merges labels or annotations, with later layers taking precedence, and removes the ownership keys.
func mergeInheritable(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	maps.DeleteFunc(all, func(key, _ string) bool {
		return slices.Contains(reservedKeys, key) || tracking.IsOwnershipKey(key) ||
			strings.HasPrefix(key, v1beta2.AnnotationPrefixReplication) || strings.HasPrefix(key, v1beta2.LabelPrefixProtection)
	})
	return all
}

// toUnstructured returns a new object. If body is empty, the object has only its kind and metadata.
func (c *content) toUnstructured() *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: map[string]any{}}
	if c.body != "" {
		_ = utiljson.Unmarshal([]byte(c.body), &obj.Object) // newContent encoded it.
	}
	obj.SetGroupVersionKind(c.kind)
	obj.SetNamespace(c.namespace)
	obj.SetName(c.name)
	obj.SetLabels(c.labels)
	obj.SetAnnotations(c.annotations)
	obj.SetFinalizers(c.finalizers)
	if len(c.ownerReferences) > 0 {
		obj.SetOwnerReferences(c.ownerReferences)
	}
	return obj
}

// mergeFields returns the union of left and right, or the path of the first field that has different values.
func mergeFields(left, right map[string]any) (map[string]any, string) {
	merged := maps.Clone(left)
	for _, key := range slices.Sorted(maps.Keys(right)) {
		leftValue, found := left[key]
		leftMap, leftIsMap := leftValue.(map[string]any)
		rightMap, rightIsMap := right[key].(map[string]any)
		switch {
		case leftIsMap && rightIsMap:
			value, conflictPath := mergeFields(leftMap, rightMap)
			if conflictPath != "" {
				return nil, "." + key + conflictPath
			}
			merged[key] = value
		case found && !reflect.DeepEqual(leftValue, right[key]):
			return nil, "." + key
		default:
			merged[key] = right[key]
		}
	}
	return merged, ""
}

// computeDigest hashes the JSON encoding of values. Digests are stored on copies, so the encoding must not change.
func computeDigest(values ...any) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(values); err != nil {
		fmt.Fprint(hash, values...) // NaN or an infinity, which the API server rejects later.
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

func (c *content) key() objectkey.Key {
	return objectkey.New(c.kind.GroupKind(), c.namespace, c.name)
}
