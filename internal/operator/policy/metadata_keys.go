package policy

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

// A metadataField provides access to either labels or annotations, so that their logic is written once.
type metadataField struct {
	name, singularName string
	// reason is the event reason for a key on a deny list.
	reason      string
	path        *field.Path
	objectMap   func(*metav1.ObjectMeta) *map[string]string
	metadataMap func(*v1beta2.Metadata) *map[string]string
	keyRules    func(*v1beta2.MetadataRule) map[string]v1beta2.KeyRule
	denyList    func(v1beta2.ForbiddenMetadata) v1beta2.DenyList
	// isReserved reports whether the operator depends on key. No rule evaluates or sets such a key.
	isReserved func(key string) bool
}

var (
	labelsField = &metadataField{
		name:         "labels",
		singularName: "label",
		reason:       "ForbiddenLabel",
		path:         field.NewPath("metadata", "labels"),
		objectMap:    func(m *metav1.ObjectMeta) *map[string]string { return &m.Labels },
		metadataMap:  func(m *v1beta2.Metadata) *map[string]string { return &m.Labels },
		keyRules:     func(r *v1beta2.MetadataRule) map[string]v1beta2.KeyRule { return r.Labels },
		denyList:     func(f v1beta2.ForbiddenMetadata) v1beta2.DenyList { return f.ForbiddenLabels },
		isReserved:   func(key string) bool { return slices.Contains(reservedLabels, key) },
	}
	annotationsField = &metadataField{
		name:         "annotations",
		singularName: "annotation",
		reason:       "ForbiddenAnnotation",
		path:         field.NewPath("metadata", "annotations"),
		objectMap:    func(m *metav1.ObjectMeta) *map[string]string { return &m.Annotations },
		metadataMap:  func(m *v1beta2.Metadata) *map[string]string { return &m.Annotations },
		keyRules:     func(r *v1beta2.MetadataRule) map[string]v1beta2.KeyRule { return r.Annotations },
		denyList:     func(f v1beta2.ForbiddenMetadata) v1beta2.DenyList { return f.ForbiddenAnnotations },
		isReserved: func(key string) bool {
			return slices.Contains(reservedAnnotations, key) ||
				strings.HasPrefix(key, v1beta2.AnnotationPrefixCountLimit) || strings.HasPrefix(key, v1beta2.AnnotationPrefixCountUsed)
		},
	}
	metadataFields = []*metadataField{labelsField, annotationsField}
)

var (
	reservedLabels = []string{
		corev1.LabelMetadataName, v1beta2.LabelTenant, v1beta2.LabelTenantOf, v1beta2.LabelManagedByTenant,
		v1beta2.LabelManagedBy, v1beta2.LabelCreatedBy, v1beta2.LabelName, v1beta2.LabelPool,
		v1beta2.LabelLimitRange, v1beta2.LabelNetworkPolicy, v1beta2.LabelResourceQuota, v1beta2.LabelRoleBinding,
		v1beta2.LabelPromote, v1beta2.LabelPromoteOwner, v1beta2.LabelCordoned, v1beta2.LabelCustomResources,
		v1beta2.LegacyReplication, v1beta2.LabelGlobalResourceQuota, v1beta2.LabelRuleQuota, "projectcapsule.dev/freeze",
	}
	reservedAnnotations = []string{
		v1beta2.AnnotationIngressClasses, v1beta2.AnnotationIngressClassesRegexp,
		v1beta2.AnnotationStorageClasses, v1beta2.AnnotationStorageClassesRegexp,
		v1beta2.AnnotationAllowedRegistries, v1beta2.AnnotationAllowedRegistriesRegexp,
		v1beta2.AnnotationForbiddenLabels, v1beta2.AnnotationForbiddenLabelsRegexp,
		v1beta2.AnnotationForbiddenAnnotations, v1beta2.AnnotationForbiddenAnnotationsRegexp,
		v1beta2.AnnotationRelease, v1beta2.AnnotationRequestedAt, v1beta2.AnnotationManagedKeys, v1beta2.AnnotationCordonedBy,
		v1beta2.AnnotationCordonReason, v1beta2.AnnotationCordonAuthor, v1beta2.AnnotationCordonTime,
		"capsule.clastix.io/protected",
	}
)

func (f *metadataField) newValue(key, value string) fieldValue[string] {
	return newFieldValue(f.path.Key(key), f.singularName+" "+key+" with the value", value)
}

// listChangedKeys returns the keys of f that were added, changed or removed between old and obj, sorted.
func (f *metadataField) listChangedKeys(obj, old *metav1.ObjectMeta) []string {
	pairs := *f.objectMap(obj)
	oldPairs := *f.objectMap(old)
	return slices.DeleteFunc(sets.List(sets.KeySet(pairs).Union(sets.KeySet(oldPairs))), func(key string) bool {
		return pairs[key] == oldPairs[key] && hasKey(pairs, key) == hasKey(oldPairs, key)
	})
}

func isMetadataEqual(a, b *metav1.ObjectMeta) bool {
	return maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations)
}
