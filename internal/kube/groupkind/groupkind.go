// Package groupkind names the kinds that Capstan treats specially, and orders kinds for applying.
package groupkind

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

// The kinds that several packages refer to.
var (
	CRD       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	Namespace = schema.GroupKind{Kind: "Namespace"}
	Tenant    = newCapsuleKind("Tenant")
	Pool      = newCapsuleKind("ResourcePool")
	Claim     = newCapsuleKind("ResourcePoolClaim")

	PersistentVolume      = schema.GroupKind{Kind: "PersistentVolume"}
	PersistentVolumeClaim = schema.GroupKind{Kind: "PersistentVolumeClaim"}
)

func newCapsuleKind(kind string) schema.GroupKind {
	return v1beta2.GroupVersion.WithKind(kind).GroupKind()
}

// anyOtherKind marks the position in ApplyOrder of the kinds that are not listed.
var anyOtherKind = schema.GroupKind{Kind: "*"}

// ApplyOrder lists the kinds that limit or configure a workload before the workloads. APIServices and webhook configurations are
// last, because they make the API server call a workload, which must be running by then.
var ApplyOrder = []schema.GroupKind{
	CRD,
	newCapsuleKind("CapsuleConfiguration"), newCapsuleKind("TenantOwner"),
	Tenant,
	Namespace,
	newCapsuleKind("GlobalResourceQuota"), newCapsuleKind("GlobalCustomQuota"), newCapsuleKind("CustomQuota"), Pool,
	Claim,

	{Group: "networking.k8s.io", Kind: "NetworkPolicy"}, {Kind: "ResourceQuota"}, {Kind: "LimitRange"},
	{Group: "scheduling.k8s.io", Kind: "PriorityClass"}, {Group: "node.k8s.io", Kind: "RuntimeClass"},
	{Group: "networking.k8s.io", Kind: "IngressClass"}, {Group: "storage.k8s.io", Kind: "StorageClass"},
	{Group: "policy", Kind: "PodDisruptionBudget"},
	{Kind: "ServiceAccount"}, {Kind: "Secret"}, {Kind: "ConfigMap"}, PersistentVolume, PersistentVolumeClaim,
	{Group: rbacGroup, Kind: "ClusterRole"}, {Group: rbacGroup, Kind: "ClusterRoleBinding"},
	{Group: rbacGroup, Kind: "Role"}, {Group: rbacGroup, Kind: "RoleBinding"},
	{Kind: "Service"},
	{Group: "apps", Kind: "DaemonSet"}, {Kind: "Pod"}, {Group: "apps", Kind: "ReplicaSet"}, {Group: "apps", Kind: "Deployment"},
	{Group: "apps", Kind: "StatefulSet"}, {Group: "batch", Kind: "Job"}, {Group: "batch", Kind: "CronJob"},
	anyOtherKind,
	{Group: "apiregistration.k8s.io", Kind: "APIService"},
	{Group: admissionGroup, Kind: "MutatingWebhookConfiguration"}, {Group: admissionGroup, Kind: "ValidatingWebhookConfiguration"},
}

const (
	rbacGroup      = "rbac.authorization.k8s.io"
	admissionGroup = "admissionregistration.k8s.io"
)

func getKindRank(kind schema.GroupKind) int {
	if i := slices.Index(ApplyOrder, kind); i >= 0 {
		return i
	}
	return slices.Index(ApplyOrder, anyOtherKind)
}

// Compare orders kinds as their objects are applied.
func Compare(a, b schema.GroupKind) int {
	return cmp.Or(cmp.Compare(getKindRank(a), getKindRank(b)), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group))
}
