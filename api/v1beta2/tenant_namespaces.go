package v1beta2

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NamespaceOptions limits the number of a tenant's namespaces and controls their metadata.
type NamespaceOptions struct {
	ForbiddenMetadata `json:",inline"`

	// The maximum number of namespaces. When absent, there is no limit.
	// +kubebuilder:validation:Minimum=1
	Quota *int32 `json:"quota,omitempty"`
	// Metadata for every namespace.
	AdditionalMetadata Metadata `json:"additionalMetadata,omitzero"`
	// Metadata for selected namespaces. If two entries set the same key, the earlier takes precedence.
	AdditionalMetadataList []SelectedMetadata `json:"additionalMetadataList,omitempty"`
	// Keys that every namespace must have, each with an RE2 expression for its value.
	RequiredMetadata Metadata `json:"requiredMetadata,omitzero"`
	// Removes the labels and annotations that the Tenant does not provide.
	// +kubebuilder:default=false
	ManagedMetadataOnly bool `json:"managedMetadataOnly,omitempty"`
}

// SelectedMetadata is metadata for some of a tenant's namespaces.
type SelectedMetadata struct {
	Metadata `json:",inline"`

	// When absent, every namespace is selected.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
}

// ResourceQuotaScope determines whether a quota is shared by a tenant's namespaces or applies to each separately.
// +kubebuilder:validation:Enum=Tenant;Namespace
type ResourceQuotaScope string

// The scopes of a tenant's ResourceQuotas.
const (
	ResourceQuotaScopeTenant    ResourceQuotaScope = "Tenant"
	ResourceQuotaScopeNamespace ResourceQuotaScope = "Namespace"
)

// ResourceQuotas become one ResourceQuota per item in each namespace.
type ResourceQuotas struct {
	// +kubebuilder:default=Tenant
	Scope ResourceQuotaScope         `json:"scope,omitempty"`
	Items []corev1.ResourceQuotaSpec `json:"items,omitempty"`
}

// LimitRanges become one LimitRange per item in each namespace.
type LimitRanges struct {
	Items []corev1.LimitRangeSpec `json:"items,omitempty"`
}

// NetworkPolicies become one NetworkPolicy per item in each namespace.
type NetworkPolicies struct {
	Items []networkingv1.NetworkPolicySpec `json:"items,omitempty"`
}
