package pool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
)

// claimState is the result of evaluating a claim in one reconciliation.
type claimState int

const (
	claimGranted   claimState = iota
	claimQueued               // not processed by the queue yet
	claimPending              // fits once draining capacity is released
	claimExhausted            // does not fit
	claimOverShare            // exceeds its tenant's limit, so it does not wait for the pool
	claimBlocked              // is queued behind an older claim that does not fit
	claimStranded             // is not queued, because the Tenant of its namespace is missing
	claimReleased             // was released, and moves to the end of the queue
	claimFailed               // cannot be served; see failureMessage
)

// A request is the state of one claim during a reconciliation.
type request struct {
	claim          *v1beta2.ResourcePoolClaim
	allocation     *namespaceAllocation // nil unless the pool selects the claim's namespace
	state          claimState
	failureMessage string
	// placeholder is set if claim is not stored, and represents a claim that is yet to be restored.
	placeholder bool
	// restoredRank is negative for a claim whose queue position comes from a backup, and otherwise 0. Lower is earlier.
	restoredRank int

	// hasGrant distinguishes an empty grant from none.
	hasGrant bool
	grant    amounts
	// queuedAt, if set, replaces the claim's creationTimestamp as its queue position.
	queuedAt metav1.Time
	// required is the additional capacity that the claim needs from the pool.
	required amounts
	// shortResources lists the resources that the claim waits for.
	shortResources []corev1.ResourceName
	// behindOwnClaims is set if the claim exceeds its tenant's limit only together with older claims that wait.
	behindOwnClaims bool
}

func (r *request) markFailed(format string, args ...any) {
	r.state = claimFailed
	r.failureMessage = fmt.Sprintf(format, args...)
}

func (r *request) toGrant() v1beta2.Grant {
	return v1beta2.Grant{Name: r.claim.Name, Namespace: r.claim.Namespace, UID: r.claim.UID, Claims: r.grant}
}

func isReleaseRequested(claim *v1beta2.ResourcePoolClaim) bool {
	return strings.EqualFold(claim.Annotations[v1beta2.AnnotationRelease], "true")
}

func compareByAge(a, b *request) int {
	return cmp.Or(
		a.claim.CreationTimestamp.Compare(b.claim.CreationTimestamp.Time),
		cmp.Compare(a.claim.Name, b.claim.Name),
		cmp.Compare(a.claim.Namespace, b.claim.Namespace),
	)
}

// compareByQueueOrder orders by restoredRank, then by time. Within one second, requeued claims follow new ones.
func compareByQueueOrder(a, b *request) int {
	// Positions are in half seconds, and a requeued claim takes the second half.
	getPosition := func(r *request) int64 {
		if r.queuedAt.IsZero() {
			return 2 * r.claim.CreationTimestamp.Unix()
		}
		return 2*max(r.queuedAt.Unix(), r.claim.CreationTimestamp.Unix()) + 1
	}
	return cmp.Or(cmp.Compare(a.restoredRank, b.restoredRank), cmp.Compare(getPosition(a), getPosition(b)), compareByAge(a, b))
}

// A queue grants the unallocated capacity of a pool.
type queue struct {
	pool *v1beta2.ResourcePool
	// available can be granted now. It is negative in an overcommitted pool.
	available amounts
	// projected is available, plus the draining capacity that no workload uses, minus the requirements of pending claims.
	projected amounts
	// exhausted lists the claims that do not fit, in queue order.
	exhausted []*v1beta2.ResourcePoolClaim
	// requesting sums their requirements, for the resources that they wait for.
	requesting amounts
	// blocking is requesting without the oversized claims, for which no release would be enough.
	blocking amounts
	budget   *statusBudget
	// shares is keyed by namespace.
	shares map[string]*shareBalance
}

// processRequest sets r.state, and grants the whole claim or nothing.
func (q *queue) processRequest(r *request) {
	a := r.allocation
	desired := r.claim.Spec.Claim
	// A namespace can claim its own draining capacity again.
	increase := resourcequota.ComputeExcess(desired, r.grant)
	r.required = resourcequota.ComputeExcess(increase, a.consumed)
	additional := resourcequota.ComputeExcess(increase, a.draining)

	share := q.shares[a.namespace]
	if share.exceeds(r.required, share.projected) {
		r.state = claimOverShare
		return
	}
	oversized := isOversized(r.claim, q.pool, r.required)
	if q.pool.Spec.Config.OrderedQueue && !oversized {
		r.shortResources = resourcequota.ListNames(resourcequota.Mask(r.required, q.blocking))
		if len(r.shortResources) > 0 {
			r.state = claimBlocked
			return
		}
	}
	r.shortResources = resourcequota.ListNames(resourcequota.ComputeExcess(r.required, q.projected))
	if len(r.shortResources) > 0 {
		q.recordShortage(r, oversized)
		return
	}

	additionalBytes := estimateGrantSize(r.claim.Namespace, r.claim.Name, desired)
	if r.hasGrant {
		additionalBytes -= estimateGrantSize(r.claim.Namespace, r.claim.Name, r.grant)
	}
	if err := q.budget.reserve(getClaimant(a.view, a.namespace), additionalBytes); err != nil {
		r.markFailed("%v", err)
		return
	}
	q.projected = quotav1.Subtract(q.projected, r.required)
	share.projected = share.subtract(share.projected, r.required)
	if resourcequota.Exceeds(additional, q.available) || share.exceeds(additional, share.available) {
		r.state = claimPending
		return
	}

	q.available = quotav1.Subtract(q.available, additional)
	share.available = share.subtract(share.available, additional)
	a.draining = quotav1.Add(resourcequota.ComputeExcess(a.draining, increase), resourcequota.ComputeExcess(r.grant, desired))
	a.consumed = resourcequota.ComputeExcess(a.consumed, increase)
	r.state = claimGranted
	r.hasGrant = true
	r.grant = desired
}

// recordShortage sets the state of a claim that does not fit in the pool. A tenant's claims exhaust the pool and block the
// queue only as far as its limit would let them all be granted.
func (q *queue) recordShortage(r *request, oversized bool) {
	share := q.shares[r.claim.Namespace]
	if share.exceeds(r.required, share.subtract(share.projected, share.waiting)) {
		r.state = claimOverShare
		r.behindOwnClaims = true
		return
	}
	r.state = claimExhausted
	share.waiting = quotav1.Add(share.waiting, r.required)
	shortage := quotav1.Mask(r.required, r.shortResources)
	q.exhausted = append(q.exhausted, r.claim)
	q.requesting = quotav1.Add(q.requesting, shortage)
	if !oversized {
		q.blocking = quotav1.Add(q.blocking, shortage)
	}
}

// isOversized reports whether claim exceeds the whole pool in one of the required resources.
func isOversized(claim *v1beta2.ResourcePoolClaim, p *v1beta2.ResourcePool, required amounts) bool {
	return resourcequota.Exceeds(resourcequota.Mask(claim.Spec.Claim, required), p.Spec.Quota.Hard)
}

func (q *queue) processRequests(requests []*request) {
	waiting := slices.DeleteFunc(slices.Clone(requests), func(r *request) bool { return r.state != claimQueued })
	slices.SortFunc(waiting, compareByQueueOrder)
	for _, r := range waiting {
		q.processRequest(r)
	}
}
