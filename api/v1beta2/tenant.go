package v1beta2

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func init() { register(&Tenant{}, &TenantList{}) }

// Tenant is a group of namespaces with common owners, limits and policies.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=tnt
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=`.status.conditions[?(@.type=="Cordoned")].reason`
// +kubebuilder:printcolumn:name="Namespace quota",type=integer,JSONPath=`.spec.namespaceOptions.quota`
// +kubebuilder:printcolumn:name="Namespace count",type=integer,JSONPath=`.status.size`
// +kubebuilder:printcolumn:name="Node selector",type=string,JSONPath=`.spec.nodeSelector`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Tenant struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   TenantSpec   `json:"spec,omitzero"`
	Status TenantStatus `json:"status,omitzero"`
}

// TenantList is a list of Tenant objects.
// +kubebuilder:object:root=true
type TenantList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Tenant `json:"items"`
}

// TenantSpec specifies the owners of a tenant, and the limits and policies of its namespaces.
type TenantSpec struct {
	// The subjects that may create and use the tenant's namespaces.
	Owners []Owner `json:"owners,omitempty"`
	// Additional sources of owners.
	Permissions *Permissions `json:"permissions,omitempty"`
	// RoleBindings for every namespace. They do not grant ownership.
	AdditionalRoleBindings []RoleBinding `json:"additionalRoleBindings,omitempty"`

	// Denies writes by the tenant's users. Administrators are exempt.
	// +kubebuilder:default=false
	Cordoned bool `json:"cordoned,omitempty"`
	// Denies the deletion of this Tenant.
	// +kubebuilder:default=false
	PreventDeletion bool `json:"preventDeletion,omitempty"`
	// Whether new namespaces must be named <tenant>-*. When absent, the CapsuleConfiguration's value applies.
	ForceTenantPrefix *bool `json:"forceTenantPrefix,omitempty"`
	// The number and the metadata of the tenant's namespaces.
	NamespaceOptions NamespaceOptions `json:"namespaceOptions,omitzero"`

	// ResourceQuotas for every namespace.
	ResourceQuotas ResourceQuotas `json:"resourceQuotas,omitzero"`
	// LimitRanges for every namespace.
	LimitRanges LimitRanges `json:"limitRanges,omitzero"`
	// NetworkPolicies for every namespace.
	NetworkPolicies NetworkPolicies `json:"networkPolicies,omitzero"`

	// Labels of the nodes that the tenant's Pods run on.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// The allowed image registries. An empty block denies every image.
	ContainerRegistries *AllowList `json:"containerRegistries,omitempty"`
	// The pull policies that containers may use. Empty allows all.
	// +kubebuilder:validation:items:Enum=Always;Never;IfNotPresent
	ImagePullPolicies []corev1.PullPolicy `json:"imagePullPolicies,omitempty"`
	// The PriorityClasses that Pods may use.
	PriorityClasses *ClassPolicy `json:"priorityClasses,omitempty"`
	// The RuntimeClasses that Pods may use.
	RuntimeClasses *ClassPolicy `json:"runtimeClasses,omitempty"`
	// The StorageClasses that PersistentVolumeClaims may use.
	StorageClasses *ClassPolicy `json:"storageClasses,omitempty"`
	// The DeviceClasses that ResourceClaims may request.
	DeviceClasses *ClassSelector `json:"deviceClasses,omitempty"`
	// Metadata that is added to Pods.
	PodOptions PodOptions `json:"podOptions,omitzero"`
	// Restrictions and metadata for Services.
	ServiceOptions ServiceOptions `json:"serviceOptions,omitzero"`
	// Restrictions on Ingresses.
	IngressOptions IngressOptions `json:"ingressOptions,omitzero"`
	// Restrictions on Gateways.
	GatewayOptions GatewayOptions `json:"gatewayOptions,omitzero"`

	// Policies, permissions and quotas for some or all of the namespaces, in order.
	Rules []Rule `json:"rules,omitempty"`
	// Free-form values for templates.
	Data *apiextensionsv1.JSON `json:"data,omitempty"`
}

// Owner is a subject that owns a tenant.
type Owner struct {
	Subject `json:",inline"`

	// The ClusterRoles that are bound to the owner in each namespace.
	// +kubebuilder:default={admin,capsule-namespace-deleter}
	ClusterRoles []string `json:"clusterRoles,omitzero"`
	// Labels for the owner's RoleBindings.
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations for the owner's RoleBindings.
	Annotations map[string]string `json:"annotations,omitempty"`
	// Access to cluster-scoped kinds. Only Capsule Proxy reads it.
	ProxySettings []ProxySetting `json:"proxySettings,omitempty"`
}

// ProxySetting grants an owner access to one cluster-scoped kind through Capsule Proxy.
type ProxySetting struct {
	// +required
	// +kubebuilder:validation:Enum=Nodes;StorageClasses;IngressClasses;PriorityClasses;RuntimeClasses;PersistentVolumes
	Kind string `json:"kind"`
	// +required
	// +kubebuilder:validation:items:Enum=List;Update;Delete
	Operations []string `json:"operations"`
}

// Permissions grants ownership to subjects that the Tenant does not list.
type Permissions struct {
	// Label selectors for TenantOwner objects. A TenantOwner must match at least one.
	MatchOwners []metav1.LabelSelector `json:"matchOwners,omitempty"`
	// Lets owners promote ServiceAccounts to owners, if the CapsuleConfiguration allows it too.
	// +kubebuilder:default=true
	AllowOwnerPromotion *bool `json:"allowOwnerPromotion,omitempty"`
}

// RoleBinding binds a ClusterRole to subjects in a namespace.
type RoleBinding struct {
	// +required
	ClusterRoleName string `json:"clusterRoleName"`
	// +required
	// +kubebuilder:validation:MinItems=1
	Subjects []rbacv1.Subject `json:"subjects"`
	// Labels for the RoleBinding.
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations for the RoleBinding.
	Annotations map[string]string `json:"annotations,omitempty"`
}
