package resourcequota

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/apis/core"
	conversion "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/kubernetes/pkg/apis/core/validation"
)

// ValidateResourceList validates list as the spec.hard of a ResourceQuota, and rejects amounts that satisfy IsOutOfRange.
func ValidateResourceList(list corev1.ResourceList, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for _, name := range ListNames(list) {
		amount := list[name]
		entryPath := path.Key(string(name))
		if IsOutOfRange(amount) {
			errs = append(errs, field.Invalid(entryPath, field.OmitValueType{}, "must be at most 2^63"))
			continue
		}
		errs = append(errs, validation.ValidateResourceQuotaResourceName(core.ResourceName(name), entryPath)...)
		errs = append(errs, validation.ValidateResourceQuantityValue(core.ResourceName(name), amount, entryPath)...)
	}
	return errs
}

// ValidateSpec validates spec.Hard with ValidateResourceList and, if it is valid, the scopes.
func ValidateSpec(spec corev1.ResourceQuotaSpec, path *field.Path) field.ErrorList {
	if errs := ValidateResourceList(spec.Hard, path.Child("hard")); len(errs) > 0 {
		return errs
	}
	var internal core.ResourceQuotaSpec
	if err := conversion.Convert_v1_ResourceQuotaSpec_To_core_ResourceQuotaSpec(&spec, &internal, nil); err != nil {
		return field.ErrorList{field.InternalError(path, err)}
	}
	return validation.ValidateResourceQuotaSpec(&internal, path)
}
