package pool

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// assignPools sets spec.pool of each claim for which selectPool finds a pool, and fails the others.
func (al *allocator) assignPools() {
	for _, r := range al.requests {
		poolName := selectPool(al.view, r.claim.Namespace, r.claim.Spec.Claim)
		if poolName == Unassigned {
			r.markFailed("no pool selects namespace %q and offers %s: set spec.pool, or have an administrator add one", r.claim.Namespace,
				formatResourceNames(resourcequota.ListNames(r.claim.Spec.Claim)))
			al.recordClaimChange(r, al.buildClaimStatus(r))
			continue
		}
		after := r.claim.DeepCopy()
		after.Spec.Pool = poolName
		al.Claims = append(al.Claims, Change[v1beta2.ResourcePoolClaim]{Before: r.claim, After: after})
	}
}

// evaluateClaims compares each claim with its stored grant. Grants are matched by UID, or by name after a restore.
// A grant that matches no claim is revoked.
func (al *allocator) evaluateClaims() {
	grants := al.getStoredGrants()
	inUse := map[string]map[types.UID]amounts{}
	for _, r := range al.requests {
		claim := r.claim
		a := al.allocations[r.claim.Namespace]
		if a == nil || a.state != namespaceSelected && !r.placeholder {
			r.markFailed("pool %q does not select namespace %q: choose another pool, or have an administrator add the namespace",
				al.name, claim.Namespace)
			continue
		}
		r.allocation = a
		r.queuedAt = claim.Status.QueuedAt
		r.grant, r.hasGrant = grants[claim.UID]
		grantUID := claim.UID
		if !r.hasGrant {
			grantUID = getPlaceholderUID(claim.Namespace, claim.Name)
			r.grant, r.hasGrant = grants[grantUID]
		}
		if len(quotav1.IsNegative(r.grant)) > 0 {
			r.grant = resourcequota.FilterPositive(r.grant)
		}
		a.recordClaimedResources(claim)
		if isReleaseRequested(claim) && !meta.IsStatusConditionTrue(claim.Status.Conditions, v1beta2.ConditionExhausted) {
			if _, known := inUse[a.namespace]; !known {
				inUse[a.namespace] = a.getGrantsInUse()
			}
			r.grant, r.hasGrant = inUse[a.namespace][grantUID]
			r.state = claimReleased
			r.queuedAt = al.now()
			continue
		}
		al.evaluateAmounts(r)
	}
	al.recordGrants()
}

func (al *allocator) evaluateAmounts(r *request) {
	desired := r.claim.Spec.Claim
	if errs := resourcequota.ValidateResourceList(desired, claimPath); len(errs) > 0 {
		r.markFailed("%v", errs.ToAggregate())
		return
	}
	if unoffered := listUnofferedResources(al.pool, desired); len(unoffered) > 0 {
		r.markFailed("%s", formatUnoffered(al.pool, unoffered))
		return
	}
	if r.hasGrant && !resourcequota.Exceeds(desired, r.grant) {
		r.state = claimGranted
		r.grant = desired
		return
	}
	r.state = claimQueued
	if r.hasGrant && (r.queuedAt.IsZero() || r.claim.Status.ObservedGeneration != r.claim.Generation) {
		// An increase is queued as a new request, regardless of the claim's age.
		r.queuedAt = al.now()
	}
}

// dequeueStrandedClaims keeps the claims of stranded namespaces out of the queue, since nobody can use or withdraw them.
func (al *allocator) dequeueStrandedClaims() {
	remaining := al.getRestoreDeadline().Sub(al.options.Now)
	for _, r := range al.requests {
		switch {
		case r.state != claimQueued || !isStranded(al.view, r.claim.Namespace):
		case r.restoredRank < 0 && remaining > 0:
			// A restore can create the Tenant after its claims, which must not change who is granted.
			al.requeueAfter(remaining)
		default:
			r.state = claimStranded
		}
	}
}

func isStranded(v *view.View, namespace string) bool {
	ns := view.Namespaces.Get(v, "", namespace)
	return ns != nil && ns.Labels[v1beta2.LabelTenant] != "" && tenant.GetTenant(v, ns) == nil
}

func (al *allocator) getStoredGrants() map[types.UID]amounts {
	grants := make(map[types.UID]amounts, al.pool.Status.ClaimCount)
	for _, list := range al.pool.Status.Claims {
		for _, grant := range list {
			grants[grant.UID] = grant.Claims
		}
	}
	return grants
}

// recordGrants replaces the grants of each allocation with those of al.requests.
func (al *allocator) recordGrants() {
	for _, a := range al.allocations {
		a.grants = nil
		a.granted = amounts{}
	}
	for _, r := range al.requests {
		if r.hasGrant {
			r.allocation.addGrant(r.toGrant())
		}
	}
}
