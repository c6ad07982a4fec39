package pool

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
)

// finalizePool cleans up after a terminating or deleted pool. The status retains the grants of the claims
// that are still to be deleted, so that an interrupted reconciliation can be retried.
func (al *allocator) finalizePool() {
	for _, quota := range quotasByPool.Find(al.view, al.name) {
		al.Quotas = append(al.Quotas, Change[corev1.ResourceQuota]{Before: quota})
	}
	var grantsToDelete map[types.UID]amounts
	if al.pool != nil && al.pool.Spec.Config.DeleteBoundResources {
		grantsToDelete = al.getStoredGrants()
	}
	needsFinalizer := len(al.Quotas) > 0
	remainingGrants := map[string][]v1beta2.Grant{}
	for _, r := range al.requests {
		if grant, found := grantsToDelete[r.claim.UID]; found {
			r.grant = grant
			remainingGrants[r.claim.Namespace] = append(remainingGrants[r.claim.Namespace], r.toGrant())
			al.Claims = append(al.Claims, Change[v1beta2.ResourcePoolClaim]{Before: r.claim})
			needsFinalizer = true
			continue
		}
		needsFinalizer = needsFinalizer || slices.ContainsFunc(r.claim.OwnerReferences, isPoolReference)
		if al.pool == nil {
			r.markFailed("pool %q does not exist: create it, or set spec.pool to another", al.name)
		} else {
			r.markFailed("pool %q is being deleted: set spec.pool to another", al.name)
		}
		al.recordClaimChange(r, al.buildClaimStatus(r))
	}
	if al.pool == nil {
		return
	}
	al.setTerminatingPoolStatus(remainingGrants)
	al.Backup = al.buildBackup()
	if !needsFinalizer {
		al.setFinalizer(false)
	}
}

// setTerminatingPoolStatus sets the status of a pool that is being deleted. It selects no namespace, and no claim waits for it.
func (al *allocator) setTerminatingPoolStatus(grants map[string][]v1beta2.Grant) {
	hard := al.pool.Spec.Quota.Hard
	status := v1beta2.ResourcePoolStatus{Observation: al.Pool.After.Status.Observation, Claims: grants}
	used := resourcequota.Normalize(hard, nil)
	for _, namespace := range slices.Sorted(maps.Keys(grants)) {
		for _, grant := range grants[namespace] {
			resourcequota.Accumulator(used).Add(resourcequota.FilterPositive(grant.Claims))
			status.ClaimCount++
		}
	}
	status.Allocation = buildAllocation(hard, used)
	w := conditionWriter{&status.Observation, al.pool.Generation, al.options.Now}
	w.markReconciling("the pool is being deleted, and grants nothing")
	w.markNotExhausted(noClaimWaitingMessage)
	al.Pool.After.Status = status
}
