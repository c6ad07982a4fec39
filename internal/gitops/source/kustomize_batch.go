package source

import (
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// batchSize is the number of objects at which kustomize's quadratic cost is about that of starting a build.
const batchSize = 100

// splitIntoBatches returns builds whose outputs, in order, are the output of k. Kustomize takes quadratic time, because it compares
// each object with every other to find duplicates and references to renamed objects. If k has neither, and transforms each object
// on its own, then an object's result does not depend on the rest of its build.
func (k *kustomization) splitIntoBatches() []*kustomization {
	if k.objectCount <= batchSize || !k.transformsObjectsIndependently() || !k.hasIndependentObjects() {
		return []*kustomization{k}
	}
	var batches []*kustomization
	for start := 0; start < k.objectCount; start += batchSize {
		batches = append(batches, k.sliceObjects(start, start+batchSize))
	}
	return batches
}

// transformsObjectsIndependently reports whether k and all its bases set nothing but labels, annotations and images.
func (k *kustomization) transformsObjectsIndependently() bool {
	otherFields := k.getTransformations()
	otherFields.Labels = nil
	otherFields.CommonLabels = nil //nolint:staticcheck // Deprecated, but still in use.
	otherFields.CommonAnnotations = nil
	otherFields.Images = nil
	// A custom field can be an object's name.
	hasCustomFields := slices.ContainsFunc(k.spec.Labels, func(label types.Label) bool { return len(label.FieldSpecs) > 0 })
	if !reflect.DeepEqual(otherFields, types.Kustomization{}) || hasCustomFields || hasBuildAnnotation(k.spec.CommonAnnotations) {
		return false
	}
	return !slices.ContainsFunc(k.resources, func(r resource) bool {
		// A base without objects would be in no batch, and so would not be validated.
		return r.base != nil && (r.base.objectCount == 0 || !r.base.transformsObjectsIndependently())
	})
}

// hasIndependentObjects reports whether the objects of k are distinct for kustomize, and none is annotated as renamed.
func (k *kustomization) hasIndependentObjects() bool {
	kustomizeLock.Lock() // The scope of a kind comes from the global schema.
	defer kustomizeLock.Unlock()
	seen := make(map[resid.ResId]bool, k.objectCount)
	for _, object := range k.collectObjects(nil) {
		gvk := object.GroupVersionKind()
		id := resid.NewResIdWithNamespace(resid.NewGvk(gvk.Group, gvk.Version, gvk.Kind), object.GetName(), object.GetNamespace())
		id.Namespace = id.EffectiveNamespace()
		if seen[id] || hasBuildAnnotation(object.GetAnnotations()) {
			return false
		}
		seen[id] = true
	}
	return true
}

// hasBuildAnnotation reports whether annotations has a key in which kustomize keeps the state of a build, such as previous names.
func hasBuildAnnotation(annotations map[string]string) bool {
	for key := range annotations {
		if strings.HasPrefix(key, konfig.ConfigAnnoDomain+"/") {
			return true
		}
	}
	return false
}

// sliceObjects returns a copy of k with only the objects whose index in collectObjects is at least start and below end.
func (k *kustomization) sliceObjects(start, end int) *kustomization {
	sliced := *k
	sliced.resources = nil
	// `labels` is equivalent, and is applied first. Kustomize would warn of the deprecated field once for each batch.
	if labels := k.spec.CommonLabels; len(labels) > 0 { //nolint:staticcheck // Deprecated, but still in use.
		sliced.spec.Labels = append(slices.Clip(k.spec.Labels), types.Label{Pairs: labels, IncludeSelectors: true})
		sliced.spec.CommonLabels = nil //nolint:staticcheck // Deprecated, but still in use.
	}
	for _, r := range k.resources {
		count := len(r.objects)
		if r.base != nil {
			count = r.base.objectCount
		}
		switch {
		case start >= count || end <= 0:
		case r.base != nil:
			sliced.resources = append(sliced.resources, resource{base: r.base.sliceObjects(start, end)})
		default:
			sliced.resources = append(sliced.resources, resource{objects: r.objects[max(start, 0):min(end, count)]})
		}
		start -= count
		end -= count
	}
	return &sliced
}
