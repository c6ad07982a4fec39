package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// TenantState summarises the state of a tenant.
// +kubebuilder:validation:Enum=Cordoned;Active;Terminating
type TenantState string

// The states of a tenant.
const (
	TenantActive      TenantState = "Active"
	TenantCordoned    TenantState = "Cordoned"
	TenantTerminating TenantState = "Terminating"
)

// TenantStatus reports a tenant's namespaces and who has access to them.
type TenantStatus struct {
	Observation `json:",inline"`

	// +kubebuilder:default=Active
	State TenantState `json:"state,omitempty"`
	// The number of namespaces, terminating ones included.
	Size int `json:"size"`
	// The names of the namespaces, sorted.
	Namespaces []string `json:"namespaces,omitempty"`
	// The state of each namespace, sorted by name.
	Spaces []Space `json:"spaces,omitempty"`
	// The owners from every source.
	Owners []OwnerStatus `json:"owners,omitempty"`
	// The ServiceAccounts that rules have promoted.
	Promotions []Promotion `json:"promotions,omitempty"`
	// The existing classes that the tenant may use.
	Classes Classes `json:"classes,omitzero"`
}

// Space is the state of one of a tenant's namespaces.
type Space struct {
	// +required
	Name string    `json:"name"`
	UID  types.UID `json:"uid,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// The labels and annotations that the operator manages on the namespace.
	Metadata Metadata `json:"metadata,omitzero"`
	// Never set. The namespace's RuleStatus lists the effective rules.
	Enforce SpaceEnforcement `json:"enforce,omitzero"`
}

// SpaceEnforcement exists so that a status written by Capsule stays valid.
type SpaceEnforcement struct {
	Registry []RegistryMatcher `json:"registry,omitempty"`
}

// OwnerStatus is an owner with the roles it has from all sources.
type OwnerStatus struct {
	Subject `json:",inline"`

	ClusterRoles []string `json:"clusterRoles,omitempty"`
}

// Promotion is a ServiceAccount to which rules have granted roles.
type Promotion struct {
	Subject `json:",inline"`

	ClusterRoles []string `json:"clusterRoles,omitempty"`
	// The namespaces in which it has the roles.
	Targets []string `json:"targets,omitempty"`
}

// Classes lists class names by kind, sorted.
type Classes struct {
	Device   []string `json:"device,omitempty"`
	Gateway  []string `json:"gateway,omitempty"`
	Priority []string `json:"priority,omitempty"`
	Runtime  []string `json:"runtime,omitempty"`
	Storage  []string `json:"storage,omitempty"`
}
