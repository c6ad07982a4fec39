// Package v1beta2 defines the wire types of capsule.clastix.io/v1beta2, and a constant for each label, annotation,
// condition type and reason. It has no logic beyond accessors.
//
// A field is a pointer only where absent and empty mean different things. Lists
// that have a default are tagged omitzero, so that an explicit [] survives a
// round trip instead of turning into the default.
//
// +groupName=capsule.clastix.io
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	// GroupVersion is the group and version of every kind in this package.
	GroupVersion = schema.GroupVersion{Group: "capsule.clastix.io", Version: "v1beta2"}

	// SchemeBuilder collects the kinds, each of which adds itself with register.
	SchemeBuilder = runtime.NewSchemeBuilder(func(scheme *runtime.Scheme) error {
		metav1.AddToGroupVersion(scheme, GroupVersion)
		return nil
	})

	// AddToScheme adds every kind of this package to a scheme.
	AddToScheme = SchemeBuilder.AddToScheme
)

func register(kinds ...runtime.Object) {
	SchemeBuilder.Register(func(scheme *runtime.Scheme) error {
		scheme.AddKnownTypes(GroupVersion, kinds...)
		return nil
	})
}
