package v1beta2

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func init() { register(&ResourcePool{}, &ResourcePoolList{}) }

// ResourcePool is a resource budget that is allocated to namespaces through claims.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=quotapool
// +kubebuilder:printcolumn:name=Claims,type=integer,JSONPath=`.status.claimCount`
// +kubebuilder:printcolumn:name=Namespaces,type=integer,JSONPath=`.status.namespaceCount`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type ResourcePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +required
	Spec   ResourcePoolSpec   `json:"spec"`
	Status ResourcePoolStatus `json:"status,omitzero"`
}

// ResourcePoolList is a list of ResourcePool objects.
// +kubebuilder:object:root=true
type ResourcePoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ResourcePool `json:"items"`
}

// The rules on amounts use `type(v) in [int]` because the estimated CEL cost of `type(v) == int` exceeds the API server's
// limit.

// ResourcePoolSpec specifies the capacity of a pool and the namespaces that may claim it.
type ResourcePoolSpec struct {
	// Selectors for the namespaces that may claim. A namespace must match at least one; an entry with no terms selects
	// nothing.
	Selectors []metav1.LabelSelector `json:"selectors,omitempty"`
	// The total that can be claimed, in hard. The scopes are copied to each namespace's ResourceQuota.
	// +required
	// +kubebuilder:validation:XValidation:rule="!has(self.hard) || self.hard.all(r, v, type(v) in [int] ? v >= 0 : !v.startsWith('-'))",message="amounts must not be negative",fieldPath=".hard"
	Quota corev1.ResourceQuotaSpec `json:"quota"`
	// The amounts that each namespace gets in addition to its claims. They do not count against the pool.
	// +kubebuilder:validation:XValidation:rule="self.all(r, v, type(v) in [int] ? v >= 0 : !v.startsWith('-'))",message="amounts must not be negative"
	Defaults corev1.ResourceList `json:"defaults,omitempty"`
	// +kubebuilder:default={}
	Config ResourcePoolConfig `json:"config,omitzero"`
}

// ResourcePoolConfig configures how a pool handles claims.
type ResourcePoolConfig struct {
	// Limits a resource to zero in a namespace until a claim for it is granted. When false, it is unlimited until then.
	// +kubebuilder:default=true
	DefaultsZero *bool `json:"defaultsZero,omitempty"`
	// Queues newer claims behind an older one that is pending on a resource that they request.
	// +kubebuilder:default=false
	OrderedQueue bool `json:"orderedQueue,omitempty"`
	// Deletes the granted claims when the pool is deleted.
	// +kubebuilder:default=false
	DeleteBoundResources bool `json:"deleteBoundResources,omitempty"`
}

// ResourcePoolStatus is the record of what a pool has granted.
type ResourcePoolStatus struct {
	Observation `json:",inline"`

	// The selected namespaces, sorted.
	Namespaces []string `json:"namespaces,omitempty"`
	// +kubebuilder:default=0
	NamespaceCount int `json:"namespaceCount"`
	// The grants, as a list of {name, namespace, uid, claims} for each namespace. Pending claims are not listed.
	// ---
	// Only the operator writes this, and with a schema each write of a large pool costs the API server three times as much.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +mapType=atomic
	Claims map[string][]Grant `json:"claims,omitempty"`
	// The number of grants.
	// +kubebuilder:default=0
	ClaimCount int `json:"claimCount"`
	// Released capacity that a namespace can still use, by namespace. It counts against the pool until the namespace's quota
	// and usage have decreased.
	Draining map[string]corev1.ResourceList `json:"draining,omitempty"`
	// The pool's total, the amount that is granted or draining, and the available amount.
	Allocation Allocation `json:"allocation,omitzero"`
	// The resources that are insufficient for pending claims.
	Exhaustions map[corev1.ResourceName]Exhaustion `json:"exhaustions,omitempty"`
}

// Grant is the capacity that a pool has allocated to one claim.
type Grant struct {
	Name      string    `json:"name"`
	Namespace string    `json:"namespace"`
	UID       types.UID `json:"uid"`
	// The granted amounts.
	Claims corev1.ResourceList `json:"claims,omitempty"`
}

// Allocation is the hard, used and available amounts of each resource.
type Allocation struct {
	Hard      corev1.ResourceList `json:"hard,omitempty"`
	Used      corev1.ResourceList `json:"used,omitempty"`
	Available corev1.ResourceList `json:"available,omitempty"`
}

// Exhaustion is the available amount of a resource and the amount that pending claims request.
type Exhaustion struct {
	Available  resource.Quantity `json:"available"`
	Requesting resource.Quantity `json:"requesting"`
}
