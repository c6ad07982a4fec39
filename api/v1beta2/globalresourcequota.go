package v1beta2

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func init() { register(&GlobalResourceQuota{}, &GlobalResourceQuotaList{}) }

// Labels on the objects that are generated for quotas.
const (
	// LabelGlobalResourceQuota names the quota that a ResourceQuota comes from.
	LabelGlobalResourceQuota = "projectcapsule.dev/global-resource-quota"
	// LabelRuleQuota names the entry of a Tenant's rules that a GlobalResourceQuota comes from.
	LabelRuleQuota = "projectcapsule.dev/rule-quota"
)

// GlobalResourceQuota is one ResourceQuota that several namespaces share.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=globalquota;grq,path=globalresourcequotas
// +kubebuilder:printcolumn:name=Namespaces,type=integer,JSONPath=`.status.namespaceCount`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type GlobalResourceQuota struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +required
	Spec   GlobalResourceQuotaSpec   `json:"spec"`
	Status GlobalResourceQuotaStatus `json:"status,omitzero"`
}

// GlobalResourceQuotaList is a list of GlobalResourceQuota objects.
// +kubebuilder:object:root=true
type GlobalResourceQuotaList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []GlobalResourceQuota `json:"items"`
}

// GlobalResourceQuotaSpec specifies the limits and the namespaces that share them.
type GlobalResourceQuotaSpec struct {
	// Selectors for the namespaces that share the limit. A namespace must match at least one.
	NamespaceSelectors []NamespaceSelector `json:"namespaceSelectors,omitempty"`
	// The limits and scopes, as in a ResourceQuota.
	// +required
	Quota corev1.ResourceQuotaSpec `json:"quota"`
}

// NamespaceSelector is a label selector in which {} selects nothing and
// {matchLabels: {}} selects everything.
// +structType=atomic
type NamespaceSelector struct {
	// Labels that a namespace must have.
	MatchLabels map[string]string `json:"matchLabels,omitzero"`
	// Additional requirements, all of which must match.
	// +listType=atomic
	MatchExpressions []metav1.LabelSelectorRequirement `json:"matchExpressions,omitzero"`
}

// IsBare reports whether the selector was written as {}.
func (s NamespaceSelector) IsBare() bool { return s.MatchLabels == nil && s.MatchExpressions == nil }

// GlobalResourceQuotaStatus reports usage. It is updated asynchronously.
type GlobalResourceQuotaStatus struct {
	Observation `json:",inline"`

	// The selected namespaces, sorted.
	Namespaces []string `json:"namespaces,omitempty"`
	// +kubebuilder:default=0
	NamespaceCount int `json:"namespaceCount"`
	// The hard, used and available amounts over all namespaces.
	Total Allocation `json:"total,omitzero"`
	// The usage of each namespace. With many namespaces, the map is truncated.
	NamespaceUsage map[string]NamespaceUsage `json:"namespaceUsage,omitempty"`
}

// NamespaceUsage is one namespace's usage of a shared quota.
type NamespaceUsage struct {
	Used corev1.ResourceList `json:"used,omitempty"`
}
