package builtin

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/core"
	coreconversion "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"
)

// applyLimitRanges returns a copy of pod with the default requests and limits of limitRanges.
func applyLimitRanges(pod *corev1.Pod, limitRanges []*corev1.LimitRange) *corev1.Pod {
	// The conversions share memory with their input. Neither they nor the mutation can fail.
	var internal core.Pod
	_ = coreconversion.Convert_v1_Pod_To_core_Pod(pod.DeepCopy(), &internal, nil)
	for _, limitRange := range limitRanges {
		_ = limitranger.PodMutateLimitFunc(limitRange, &internal)
	}
	mutated := &corev1.Pod{TypeMeta: pod.TypeMeta}
	_ = coreconversion.Convert_core_Pod_To_v1_Pod(&internal, mutated, nil)
	return mutated
}

// CheckLimitRange returns an error if obj, a Pod or a PersistentVolumeClaim, violates limitRange.
func CheckLimitRange(obj runtime.Object, limitRange *corev1.LimitRange) error {
	internal, err := legacyscheme.Scheme.UnsafeConvertToVersion(obj, runtime.InternalGroupVersioner)
	if err != nil {
		return err
	}
	switch o := internal.(type) {
	case *core.Pod:
		return limitranger.PodValidateLimitFunc(limitRange, o)
	case *core.PersistentVolumeClaim:
		return limitranger.PersistentVolumeClaimValidateLimitFunc(limitRange, o)
	}
	return nil
}
