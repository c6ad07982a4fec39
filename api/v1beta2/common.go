package v1beta2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Observation is the status fields that all kinds share.
type Observation struct {
	// The generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// The conditions from the last reconcile.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// SubjectKind determines how a subject's name is matched.
// +kubebuilder:validation:Enum=User;Group;ServiceAccount
type SubjectKind string

// The kinds of subject.
const (
	UserKind           SubjectKind = "User"
	GroupKind          SubjectKind = "Group"
	ServiceAccountKind SubjectKind = "ServiceAccount"
)

// Subject is a user, a group or a ServiceAccount.
type Subject struct {
	// +required
	Kind SubjectKind `json:"kind"`
	// The name as the API server authenticates it. A ServiceAccount is system:serviceaccount:<namespace>:<name>.
	// +required
	Name string `json:"name"`
}

// Metadata is a set of labels and annotations.
type Metadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// AllowList allows a value that is listed or that matches the expression.
type AllowList struct {
	// Exact values.
	Allowed []string `json:"allowed,omitempty"`
	// An RE2 expression. It matches anywhere in the value unless anchored with ^ and $.
	AllowedRegex string `json:"allowedRegex,omitempty"`
}

// DenyList denies a key that is listed or that matches the expression.
type DenyList struct {
	// Exact keys.
	Denied []string `json:"denied,omitempty"`
	// An RE2 expression. It matches anywhere in the key unless anchored with ^ and $.
	DeniedRegex string `json:"deniedRegex,omitempty"`
}

// ForbiddenMetadata names the label and annotation keys that may not be set.
type ForbiddenMetadata struct {
	ForbiddenLabels      DenyList `json:"forbiddenLabels,omitzero"`
	ForbiddenAnnotations DenyList `json:"forbiddenAnnotations,omitzero"`
}
