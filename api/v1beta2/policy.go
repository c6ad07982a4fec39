package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClassSelector allows a class by its name or by its labels. An empty label selector matches nothing.
type ClassSelector struct {
	AllowList            `json:",inline"`
	metav1.LabelSelector `json:",inline"`
}

// ClassPolicy specifies the allowed classes and a default.
type ClassPolicy struct {
	ClassSelector `json:",inline"`

	// The class for objects that specify none. It is always allowed.
	Default string `json:"default,omitempty"`
}

// PodOptions configures the mutation of a tenant's Pods.
type PodOptions struct {
	// Metadata for every Pod.
	AdditionalMetadata Metadata `json:"additionalMetadata,omitzero"`
}

// ServiceOptions configures the validation and mutation of a tenant's Services.
type ServiceOptions struct {
	ForbiddenMetadata `json:",inline"`

	// Metadata for every Service and EndpointSlice.
	AdditionalMetadata Metadata `json:"additionalMetadata,omitzero"`
	// The types that a Service may have, besides ClusterIP.
	AllowedServices AllowedServices `json:"allowedServices,omitzero"`
	// The addresses that a Service may list in spec.externalIPs. When absent, any.
	ExternalIPs *ExternalIPs `json:"externalIPs,omitempty"`
}

// AllowedServices denies each Service type that is set to false.
type AllowedServices struct {
	// +kubebuilder:default=true
	NodePort *bool `json:"nodePort,omitempty"`
	// +kubebuilder:default=true
	ExternalName *bool `json:"externalName,omitempty"`
	// +kubebuilder:default=true
	LoadBalancer *bool `json:"loadBalancer,omitempty"`
}

// ExternalIPs lists the external addresses that Services may use.
type ExternalIPs struct {
	// IPv4 addresses and CIDR ranges. An empty list denies all.
	// +required
	// +kubebuilder:validation:items:Pattern=`^([0-9]{1,3}.){3}[0-9]{1,3}(/([0-9]|[1-2][0-9]|3[0-2]))?$`
	Allowed []string `json:"allowed"`
}

// HostnameCollisionScope is the scope in which a host and path must be unique.
// +kubebuilder:validation:Enum=Cluster;Tenant;Namespace;Disabled
type HostnameCollisionScope string

// The scopes of the hostname collision check.
const (
	CollisionScopeCluster   HostnameCollisionScope = "Cluster"
	CollisionScopeTenant    HostnameCollisionScope = "Tenant"
	CollisionScopeNamespace HostnameCollisionScope = "Namespace"
	CollisionScopeDisabled  HostnameCollisionScope = "Disabled"
)

// IngressOptions restricts a tenant's Ingresses.
type IngressOptions struct {
	// The IngressClasses that may be used.
	AllowedClasses *ClassPolicy `json:"allowedClasses,omitempty"`
	// The hosts that may be served. When absent, any.
	AllowedHostnames *AllowList `json:"allowedHostnames,omitempty"`
	// Allows hosts that start with *.
	AllowWildcardHostnames bool `json:"allowWildcardHostnames,omitempty"`
	// +kubebuilder:default=Disabled
	HostnameCollisionScope HostnameCollisionScope `json:"hostnameCollisionScope,omitempty"`
}

// GatewayOptions restricts a tenant's Gateways.
type GatewayOptions struct {
	// The GatewayClasses that may be used.
	AllowedClasses *ClassPolicy `json:"allowedClasses,omitempty"`
}
