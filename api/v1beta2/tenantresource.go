package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

func init() {
	register(&TenantResource{}, &TenantResourceList{}, &GlobalTenantResource{}, &GlobalTenantResourceList{})
}

// TenantResource replicates objects into the namespaces of the tenant that its own namespace belongs to.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=tr
// +kubebuilder:printcolumn:name=Items,type=integer,JSONPath=`.status.size`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type TenantResource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +required
	Spec   TenantResourceSpec `json:"spec"`
	Status ReplicationStatus  `json:"status,omitzero"`
}

// TenantResourceList is a list of TenantResource objects.
// +kubebuilder:object:root=true
type TenantResourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []TenantResource `json:"items"`
}

// TenantResourceSpec specifies the objects to replicate and the ServiceAccount to impersonate.
type TenantResourceSpec struct {
	ReplicationSpec `json:",inline"`

	// The ServiceAccount, in the same namespace, that reads the sources and writes the copies.
	// The author must be allowed to use it. When omitted, the configured default.
	ServiceAccount NameReference `json:"serviceAccount,omitzero"`
}

// GlobalTenantResource replicates objects into the namespaces of multiple tenants.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=gtr
// +kubebuilder:printcolumn:name=Items,type=integer,JSONPath=`.status.size`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type GlobalTenantResource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +required
	Spec   GlobalTenantResourceSpec   `json:"spec"`
	Status GlobalTenantResourceStatus `json:"status,omitzero"`
}

// GlobalTenantResourceList is a list of GlobalTenantResource objects.
// +kubebuilder:object:root=true
type GlobalTenantResourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []GlobalTenantResource `json:"items"`
}

// ReplicationScope determines how many times the blocks of a GlobalTenantResource are rendered.
// +kubebuilder:validation:Enum=Namespace;Tenant;None
type ReplicationScope string

// The scopes of a GlobalTenantResource.
const (
	// ReplicatePerNamespace renders into each selected namespace of each selected tenant.
	ReplicatePerNamespace ReplicationScope = "Namespace"
	// ReplicatePerTenant renders once for each selected tenant. Objects specify their own namespace.
	ReplicatePerTenant ReplicationScope = "Tenant"
	// ReplicateOnce renders once, regardless of tenants. Objects specify their own namespace.
	ReplicateOnce ReplicationScope = "None"
)

// GlobalTenantResourceSpec specifies the objects to replicate, the target tenants and the ServiceAccount to impersonate.
type GlobalTenantResourceSpec struct {
	ReplicationSpec `json:",inline"`

	// A label selector for the target tenants. When omitted, all tenants.
	TenantSelector metav1.LabelSelector `json:"tenantSelector,omitzero"`
	// Whether each block is rendered once per Namespace, once per Tenant, or just once (None).
	// +kubebuilder:default=Namespace
	Scope ReplicationScope `json:"scope,omitempty"`
	// The ServiceAccount that reads the sources and writes the copies. The author must be
	// allowed to use it. When omitted, the configured default or else the operator's own.
	ServiceAccount ServiceAccountReference `json:"serviceAccount,omitzero"`
}

// GlobalTenantResourceStatus reports the copies and the selected tenants.
type GlobalTenantResourceStatus struct {
	ReplicationStatus `json:",inline"`

	// The names of the selected tenants, sorted.
	SelectedTenants []string `json:"selectedTenants,omitempty"`
}
