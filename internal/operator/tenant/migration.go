package tenant

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

// migrateCapsuleMetadata copies Capsule's record of managed metadata from the Tenant's status to the annotations of ns.
// Otherwise those keys, and a cordon that is active during the migration, would count as set by the user and never be removed.
func migrateCapsuleMetadata(t *v1beta2.Tenant, ns *corev1.Namespace) {
	if t == nil {
		return
	}
	i := slices.IndexFunc(t.Status.Spaces, func(s v1beta2.Space) bool { return s.UID == ns.UID && isWrittenByCapsule(s) })
	if i < 0 {
		return
	}
	managed := t.Status.Spaces[i].Metadata
	// Under managedMetadataOnly, Capsule does not keep its record up to date.
	if _, listed := managed.Labels[v1beta2.LabelCordoned]; hasCordonLabel(ns) && (listed || t.Spec.Cordoned) {
		metav1.SetMetaDataAnnotation(&ns.ObjectMeta, v1beta2.AnnotationCordonedBy, v1beta2.CordonedByTenant)
	}
	listUnchangedKeys := func(managed, present map[string]string) (keys []string) {
		for key, value := range managed {
			if current, found := present[key]; found && current == value && key != v1beta2.LabelCordoned {
				keys = append(keys, key)
			}
		}
		return keys
	}
	keys := parseManagedKeys(ns)
	keys.Labels = append(keys.Labels, listUnchangedKeys(managed.Labels, ns.Labels)...)
	keys.Annotations = append(keys.Annotations, listUnchangedKeys(managed.Annotations, ns.Annotations)...)
	record, _ := json.Marshal(keys)
	metav1.SetMetaDataAnnotation(&ns.ObjectMeta, v1beta2.AnnotationManagedKeys, string(record))
}

// isWrittenByCapsule relies on observedGeneration, which Capstan sets on these conditions and Capsule does not.
func isWrittenByCapsule(space v1beta2.Space) bool {
	return len(space.Conditions) > 0 && space.Conditions[0].ObservedGeneration == 0
}
