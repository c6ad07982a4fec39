package pool

import (
	"k8s.io/apimachinery/pkg/types"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// ListUsageChanges returns the updates of status.allocation.used that Options.DefersUsage omits, for the claims in namespace.
func ListUsageChanges(v *view.View, namespace string) []Change[v1beta2.ResourcePoolClaim] {
	if ns := view.Namespaces.Get(v, "", namespace); ns == nil || ns.DeletionTimestamp != nil {
		return nil
	}
	var changes []Change[v1beta2.ResourcePoolClaim]
	usageByPool := map[string]map[types.UID]amounts{}
	for _, claim := range Claims.ListInNamespace(v, namespace) {
		p := Pools.Get(v, "", claim.Status.Pool.Name)
		if p == nil || p.DeletionTimestamp != nil || len(claim.Status.Allocation.Hard) == 0 {
			continue
		}
		if _, found := usageByPool[p.Name]; !found {
			usageByPool[p.Name] = newNamespaceAllocation(v, p, namespace).getGrantsInUse()
		}
		if used := usageByPool[p.Name][claim.UID]; !quotav1.Equals(claim.Status.Allocation.Used, used) {
			after := claim.DeepCopy()
			after.Status.Allocation.Used = used.DeepCopy()
			changes = append(changes, Change[v1beta2.ResourcePoolClaim]{Before: claim, After: after})
		}
	}
	return changes
}

// IsUsageChange reports whether the update from old to claim changed its usage, and neither its spec nor the rest of its status.
func IsUsageChange(old, claim *v1beta2.ResourcePoolClaim) bool {
	return old.Generation == claim.Generation && isEqualExceptUsage(old.Status, claim.Status) &&
		!quotav1.Equals(old.Status.Allocation.Used, claim.Status.Allocation.Used)
}
