package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

func init() { register(&CapsuleConfiguration{}, &CapsuleConfigurationList{}) }

// Defaults that the schema applies, and that the operator uses if there is no CapsuleConfiguration.
const (
	DefaultUserGroup       = "projectcapsule.dev"
	DefaultProvisionerRole = "capsule-namespace-provisioner"
	DefaultDeleterRole     = "capsule-namespace-deleter"
)

// CapsuleConfiguration holds the settings that all tenants share. The operator reads one, by name.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type CapsuleConfiguration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +required
	Spec   CapsuleConfigurationSpec   `json:"spec"`
	Status CapsuleConfigurationStatus `json:"status,omitzero"`
}

// CapsuleConfigurationList is a list of CapsuleConfiguration objects.
// +kubebuilder:object:root=true
type CapsuleConfigurationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []CapsuleConfiguration `json:"items"`
}

// CapsuleConfigurationSpec specifies the users and administrators of tenants.
type CapsuleConfigurationSpec struct {
	CapsulePlumbing `json:",inline"`

	// The Capsule users: subjects that create namespaces only inside the tenants they own.
	Users []Subject `json:"users,omitempty"`
	// Additional Capsule users, by name. Prefer users.
	UserNames []string `json:"userNames,omitempty"`
	// Additional Capsule users, by group. Prefer users.
	UserGroups []string `json:"userGroups,omitempty"`
	// Members of these groups are neither Capsule users nor administrators.
	IgnoreUserWithGroups []string `json:"ignoreUserWithGroups,omitempty"`
	// Subjects that own every tenant, such as a GitOps controller.
	Administrators []Subject `json:"administrators,omitempty"`

	// Lets owners promote ServiceAccounts by labelling them.
	// +kubebuilder:default=false
	AllowServiceAccountPromotion bool `json:"allowServiceAccountPromotion,omitempty"`
	// Requires new namespaces to be named <tenant>-*, unless their Tenant overrides it.
	// +kubebuilder:default=false
	ForceTenantPrefix bool `json:"forceTenantPrefix,omitempty"`
	// An RE2 expression for the names that are denied for tenant namespaces.
	ProtectedNamespaceRegex string `json:"protectedNamespaceRegex,omitempty"`
	// The keys that Capsule users may not change on Nodes.
	NodeMetadata ForbiddenMetadata `json:"nodeMetadata,omitzero"`

	// The ClusterRoles that the operator creates and binds.
	// +kubebuilder:default={}
	RBAC RBACConfiguration `json:"rbac,omitzero"`
	// Where events are recorded.
	// +kubebuilder:default={}
	Events EventsConfiguration `json:"events,omitzero"`
	// The identities that replications run as.
	Impersonation Impersonation `json:"impersonation,omitzero"`
}

// RBACConfiguration names ClusterRoles.
type RBACConfiguration struct {
	// The ClusterRole, and its ClusterRoleBinding, that lets Capsule users create namespaces.
	// +kubebuilder:default=capsule-namespace-provisioner
	Provisioner string `json:"provisioner,omitempty"`
	// The ClusterRole that lets an owner delete a namespace.
	// +kubebuilder:default=capsule-namespace-deleter
	Deleter string `json:"deleter,omitempty"`
	// The roles of administrators in every tenant's namespaces.
	// +kubebuilder:default={capsule-namespace-deleter}
	AdministrationClusterRoles []string `json:"administrationClusterRoles,omitzero"`
	// The roles of a ServiceAccount that was promoted to owner.
	// +kubebuilder:default={capsule-namespace-provisioner,capsule-namespace-deleter}
	PromotionClusterRoles []string `json:"promotionClusterRoles,omitzero"`
}

// EventsConfiguration specifies where events are recorded.
type EventsConfiguration struct {
	// The namespace for admission events about cluster-scoped objects.
	// +kubebuilder:default=default
	Namespace string `json:"namespace,omitempty"`
}

// Impersonation specifies the default ServiceAccounts of replications.
type Impersonation struct {
	ImpersonationPlumbing `json:",inline"`

	// For a TenantResource, in its own namespace. When empty, "default".
	TenantDefaultServiceAccount string `json:"tenantDefaultServiceAccount,omitempty"`
	// For a GlobalTenantResource. It needs globalDefaultServiceAccountNamespace.
	GlobalDefaultServiceAccount string `json:"globalDefaultServiceAccount,omitempty"`
	// The namespace of globalDefaultServiceAccount.
	GlobalDefaultServiceAccountNamespace string `json:"globalDefaultServiceAccountNamespace,omitempty"`
}

// CapsuleConfigurationStatus reports the users and tenants of the cluster.
type CapsuleConfigurationStatus struct {
	Observation `json:",inline"`

	// The Capsule users from every source, sorted by kind and name.
	Users []Subject `json:"users,omitempty"`
	// The names of all tenants, sorted.
	// +listType=atomic
	Tenants []string `json:"tenants,omitzero"`
}
