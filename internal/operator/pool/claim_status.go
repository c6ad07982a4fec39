package pool

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
)

func (al *allocator) setClaimStatuses(q *queue, unenforced map[string]bool) {
	inUse := map[types.UID]amounts{}
	for _, a := range al.allocations {
		maps.Copy(inUse, a.getGrantsInUse())
	}
	available := resourcequota.FilterPositive(q.projected)
	enforcedGrants := map[string]map[types.UID]amounts{}
	for _, r := range al.requests {
		if r.placeholder {
			continue
		}
		if a := al.allocations[r.claim.Namespace]; a != nil && a.state == namespaceTerminating {
			continue // The claim is deleted with its namespace.
		}
		status := al.buildClaimStatus(r)
		status.Allocation.Used = inUse[r.claim.UID]
		w := conditionWriter{&status.Observation, r.claim.Generation, al.options.Now}
		switch r.state {
		case claimGranted:
			status.QueuedAt = metav1.Time{}
			isReported := w.readyStatus() == metav1.ConditionTrue && quotav1.Equals(r.grant, r.claim.Status.Allocation.Hard)
			if isReported || !unenforced[r.claim.Namespace] || al.isAlreadyEnforced(r, enforcedGrants) {
				al.setGrantedConditions(w, r, len(status.Allocation.Used) > 0)
				break
			}
			if remaining := al.getRemainingGracePeriod(r.claim.CreationTimestamp); remaining > 0 && len(r.claim.Status.Conditions) == 0 {
				// Nearly every new claim is briefly in this state, so skip the status write.
				al.requeueAfter(remaining)
				continue
			}
			status.Allocation = r.claim.Status.Allocation
			w.markReconciling("granted; waiting for Kubernetes to enforce the namespace's quota")
		case claimPending:
			w.markReconciling(fmt.Sprintf("waiting for pool %q to release draining capacity", al.name))
		case claimReleased:
			w.markReconciling(fmt.Sprintf("released; requeued in pool %q", al.name))
		case claimExhausted:
			al.setExhaustedConditions(w, v1beta2.ReasonPoolExhausted, formatShortage(r.claim, al.pool, r.required, available))
		case claimOverShare:
			al.setExhaustedConditions(w, v1beta2.ReasonShareExhausted, formatOverShare(r, q))
		case claimStranded:
			// Exhausted=False would mean granted, and Exhausted=True that the pool lacks capacity.
			meta.RemoveStatusCondition(&status.Conditions, v1beta2.ConditionExhausted)
			w.markReady(fmt.Sprintf("assigned to pool %q", al.name))
			w.setCondition(v1beta2.ConditionBound, metav1.ConditionFalse, v1beta2.ReasonFailed, formatStranded(al.view, r.claim))
		case claimBlocked:
			al.setExhaustedConditions(w, v1beta2.ReasonQueueExhausted, formatBlocked(r, q))
		}
		al.recordClaimChange(r, status)
	}
}

// isAlreadyEnforced reports whether Kubernetes enforced the grant of r before this reconciliation,
// so that newer claims in the namespace cannot delay its status indefinitely. cache is keyed by namespace.
func (al *allocator) isAlreadyEnforced(r *request, cache map[string]map[types.UID]amounts) bool {
	namespace := r.claim.Namespace
	if cache[namespace] == nil {
		cache[namespace] = newNamespaceAllocation(al.view, al.pool, namespace).getEnforcedGrants()
	}
	grant, found := cache[namespace][r.claim.UID]
	return found && quotav1.Equals(grant, r.grant)
}

func (al *allocator) setGrantedConditions(w conditionWriter, r *request, inUse bool) {
	w.markReady(fmt.Sprintf("assigned to pool %q", al.name))
	w.markNotExhausted(fmt.Sprintf("pool %q granted %s", al.name, formatAmounts(r.grant)))
	if inUse {
		w.setCondition(v1beta2.ConditionBound, metav1.ConditionTrue, v1beta2.ReasonInUse, "granted and in use")
	} else {
		w.setCondition(v1beta2.ConditionBound, metav1.ConditionFalse, v1beta2.ReasonUnused, "granted and not in use")
	}
}

func (al *allocator) setExhaustedConditions(w conditionWriter, reason, message string) {
	w.markReady(fmt.Sprintf("assigned to pool %q", al.name))
	w.setCondition(v1beta2.ConditionExhausted, metav1.ConditionTrue, reason, message)
	w.setCondition(v1beta2.ConditionBound, metav1.ConditionFalse, v1beta2.ReasonFailed, message)
}

// buildClaimStatus returns the new status of r.claim. The caller sets the conditions, unless r.state is claimFailed.
func (al *allocator) buildClaimStatus(r *request) v1beta2.ResourcePoolClaimStatus {
	stored := &r.claim.Status
	status := v1beta2.ResourcePoolClaimStatus{
		Observation: v1beta2.Observation{ObservedGeneration: r.claim.Generation, Conditions: slices.Clone(stored.Conditions)},
		Allocation:  v1beta2.Allocation{Hard: r.grant},
		QueuedAt:    r.queuedAt,
	}
	isDetached := r.state == claimFailed || r.state == claimReleased
	if r.hasGrant || !isDetached {
		status.Pool = v1beta2.PoolReference{Name: al.pool.Name, UID: al.pool.UID}
	}
	if isDetached || status.Pool != stored.Pool {
		meta.RemoveStatusCondition(&status.Conditions, v1beta2.ConditionExhausted)
		meta.RemoveStatusCondition(&status.Conditions, v1beta2.ConditionBound)
	}
	if r.state == claimFailed {
		w := conditionWriter{&status.Observation, r.claim.Generation, al.options.Now}
		if w.readyStatus() != metav1.ConditionFalse {
			w.markReconciling(r.failureMessage)
			ready := meta.FindStatusCondition(status.Conditions, v1beta2.ConditionReady)
			if remaining := al.getRemainingGracePeriod(ready.LastTransitionTime); remaining > 0 {
				al.requeueAfter(remaining)
				return status
			}
		}
		w.markFailed(r.failureMessage)
	}
	return status
}

// recordClaimChange appends to al.Claims if the status or metadata of r.claim has to change.
func (al *allocator) recordClaimChange(r *request, status v1beta2.ResourcePoolClaimStatus) {
	// Capsule sets the pool as the owner of its claims. The reference is kept while the claim is assigned
	// to that pool, because Argo CD may prune a claim as soon as it has no owner.
	isStale := func(ref metav1.OwnerReference) bool { return isPoolReference(ref) && ref.UID != status.Pool.UID }
	isCurrent := isEqualExceptUsage(r.claim.Status, status) &&
		(al.options.DefersUsage || quotav1.Equals(r.claim.Status.Allocation.Used, status.Allocation.Used))
	if isCurrent && !isReleaseRequested(r.claim) && !slices.ContainsFunc(r.claim.OwnerReferences, isStale) {
		return
	}
	after := r.claim.DeepCopy()
	status.DeepCopyInto(&after.Status)
	after.OwnerReferences = slices.DeleteFunc(after.OwnerReferences, isStale)
	if isReleaseRequested(after) {
		delete(after.Annotations, v1beta2.AnnotationRelease)
	}
	al.Claims = append(al.Claims, Change[v1beta2.ResourcePoolClaim]{Before: r.claim, After: after})
}

// isEqualExceptUsage avoids equality.Semantic, whose reflection is too slow to run for every claim in every reconciliation.
func isEqualExceptUsage(a, b v1beta2.ResourcePoolClaimStatus) bool {
	return a.ObservedGeneration == b.ObservedGeneration && a.Pool == b.Pool && a.QueuedAt.Equal(&b.QueuedAt) &&
		quotav1.Equals(a.Allocation.Hard, b.Allocation.Hard) && slices.Equal(a.Conditions, b.Conditions)
}

func isPoolReference(ref metav1.OwnerReference) bool {
	return ref.Kind == Pools.GVK.Kind && ref.APIVersion == Pools.GVK.GroupVersion().String()
}

func (al *allocator) getRemainingGracePeriod(since metav1.Time) time.Duration {
	if al.options.GracePeriod == 0 {
		return 0
	}
	return since.Add(al.options.GracePeriod).Sub(al.options.Now)
}
