package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

func init() { register(&TenantOwner{}, &TenantOwnerList{}) }

// TenantOwner is a subject that tenants can select as an owner.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=to
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type TenantOwner struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +required
	Spec   TenantOwnerSpec   `json:"spec"`
	Status TenantOwnerStatus `json:"status,omitzero"`
}

// TenantOwnerList is a list of TenantOwner objects.
// +kubebuilder:object:root=true
type TenantOwnerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []TenantOwner `json:"items"`
}

// TenantOwnerSpec names the subject and its roles.
type TenantOwnerSpec struct {
	Subject `json:",inline"`

	// The ClusterRoles that are bound to the owner in each namespace of its tenants.
	// +kubebuilder:default={admin,capsule-namespace-deleter}
	ClusterRoles []string `json:"clusterRoles,omitzero"`
	// Makes the subject a Capsule user, as if the CapsuleConfiguration listed it.
	// +kubebuilder:default=true
	Aggregate *bool `json:"aggregate,omitempty"`
}

// TenantOwnerStatus reports what the subject owns.
type TenantOwnerStatus struct {
	Observation `json:",inline"`

	// The tenants that the subject owns for any reason, sorted.
	// +listType=atomic
	Tenants []string `json:"tenants,omitempty"`
}
