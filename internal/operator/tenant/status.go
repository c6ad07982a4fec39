package tenant

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/condition"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// Size limits that keep a Tenant below etcd's limit of 1.5 MiB. status.spaces is also limited to what the other lists leave of
// maxStatusBytes.
const (
	maxStatusBytes     = 1 << 20
	maxSpacesBytes     = 512 << 10
	maxOwnersBytes     = 256 << 10
	maxPromotionsBytes = 128 << 10
)

// BuildStatus returns the status of t, with the Tenant's own conditions unchanged. getReadyCondition returns whether the
// Tenant's generation has been applied to a namespace. podFinalizers has the finalizers of the Pods in each terminating namespace.
func BuildStatus(
	v *view.View, t *v1beta2.Tenant, namespaces []*corev1.Namespace, podFinalizers map[string][]string,
	getReadyCondition func(*corev1.Namespace) metav1.Condition,
) v1beta2.TenantStatus {
	status := v1beta2.TenantStatus{
		Observation: *t.Status.Observation.DeepCopy(),
		State:       v1beta2.TenantActive,
		Size:        len(namespaces),
		Promotions:  listPromotions(v, t, namespaces),
	}
	switch {
	case t.DeletionTimestamp != nil:
		status.State = v1beta2.TenantTerminating
	case t.Spec.Cordoned:
		status.State = v1beta2.TenantCordoned
	}
	for _, owner := range ListOwners(v, t) {
		status.Owners = append(status.Owners, v1beta2.OwnerStatus{Subject: owner.Subject, ClusterRoles: owner.ClusterRoles})
	}
	previous := map[types.UID]v1beta2.Space{}
	for _, space := range t.Status.Spaces {
		previous[space.UID] = space
	}
	for _, ns := range namespaces {
		observed := v1beta2.Observation{Conditions: slices.Clone(previous[ns.UID].Conditions)}
		if ns.DeletionTimestamp == nil {
			observed.Observe(t.Generation, getReadyCondition(ns), NewCordonedCondition(t.Spec.Cordoned || hasCordonLabel(ns)))
		} else {
			observed.Observe(t.Generation, buildTerminatingConditions(ns, podFinalizers[ns.Name])...)
		}
		status.Namespaces = append(status.Namespaces, ns.Name)
		space := v1beta2.Space{Name: ns.Name, UID: ns.UID, Conditions: observed.Conditions, Metadata: GetManagedMetadata(ns)}
		if isWrittenByCapsule(previous[ns.UID]) && !meta.IsStatusConditionTrue(space.Conditions, v1beta2.ConditionReady) {
			space = previous[ns.UID] // migrateCapsuleMetadata still needs this entry.
		}
		status.Spaces = append(status.Spaces, space)
	}
	truncateStatus(&status)
	return status
}

// NewCordonedCondition returns the Cordoned condition of a tenant or of one of its namespaces.
func NewCordonedCondition(isCordoned bool) metav1.Condition {
	return condition.NewCordoned(isCordoned, "writes by the tenant's users are denied")
}

// truncateStatus drops list entries that exceed the size limits. It drops Ready spaces before the others.
// The constant in each estimate covers the entry's JSON keys and its fields of fixed length.
func truncateStatus(status *v1beta2.TenantStatus) {
	remainingBytes := maxStatusBytes - estimateJSONSize(status.Namespaces...)
	remainingBytes -= truncateToSize(maxOwnersBytes, &status.Owners, func(o v1beta2.OwnerStatus) int {
		return 50 + estimateJSONSize(o.Name) + estimateJSONSize(o.ClusterRoles...)
	})
	remainingBytes -= truncateToSize(maxPromotionsBytes, &status.Promotions, func(p v1beta2.Promotion) int {
		return 70 + estimateJSONSize(p.Name) + estimateJSONSize(p.ClusterRoles...) + estimateJSONSize(p.Targets...)
	})
	getRank := func(s v1beta2.Space) int {
		if meta.IsStatusConditionTrue(s.Conditions, v1beta2.ConditionReady) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(status.Spaces, func(a, b v1beta2.Space) int { return getRank(a) - getRank(b) })
	truncateToSize(min(remainingBytes, maxSpacesBytes), &status.Spaces, func(s v1beta2.Space) int {
		size := 100 + estimateJSONSize(s.Name)
		for _, pairs := range []map[string]string{s.Metadata.Labels, s.Metadata.Annotations} {
			for key, value := range pairs {
				size += estimateJSONSize(key, value)
			}
		}
		for _, c := range s.Conditions {
			size += 130 + estimateJSONSize(c.Type, c.Reason, c.Message)
		}
		return size
	})
	slices.SortFunc(status.Spaces, func(a, b v1beta2.Space) int { return cmp.Compare(a.Name, b.Name) })
}

// truncateToSize truncates list to at most maxBytes, and returns its remaining size.
func truncateToSize[T any](maxBytes int, list *[]T, estimateSize func(T) int) (totalSize int) {
	for i, entry := range *list {
		next := totalSize + estimateSize(entry)
		if next > maxBytes {
			*list = (*list)[:i]
			break
		}
		totalSize = next
	}
	return totalSize
}

// estimateJSONSize returns the size of texts in JSON, including quotes and commas.
func estimateJSONSize(texts ...string) (size int) {
	for _, text := range texts {
		size += len(text) + len(`"",`)
	}
	return size
}
