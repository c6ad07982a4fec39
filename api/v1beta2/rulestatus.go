package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

func init() { register(&RuleStatus{}, &RuleStatusList{}) }

// ManagedRuleStatus is the name of the RuleStatus that the operator maintains in each of a tenant's namespaces.
const ManagedRuleStatus = "capsule-managed-rules"

// AnnotationImposed, on that RuleStatus, records the managed metadata that was set on objects in the namespace, so that it
// can be removed later.
const AnnotationImposed = "capstan.dev/imposed"

// RuleStatus reports the rules that apply to its namespace.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=rulestatuses
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type RuleStatus struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// The rules that select the namespace, rendered, in order.
	Spec   []RuleBody `json:"spec,omitempty"`
	Status RuleReport `json:"status,omitzero"`
}

// RuleStatusList is a list of RuleStatus objects.
// +kubebuilder:object:root=true
type RuleStatusList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []RuleStatus `json:"items"`
}

// RuleReport is the status of a RuleStatus.
type RuleReport struct {
	Observation `json:",inline"`

	// The effective rules.
	Rules []RuleBody `json:"rules,omitempty"`
	// Never set. See rules.
	Rule RuleBody `json:"rule,omitzero"`
}
