package pool

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// Options are the inputs of ComputeDesiredState that the View does not have.
type Options struct {
	Now time.Time
	// GracePeriod is how long a claim that cannot be served stays Reconciling before it fails.
	// Its pool or namespace may be created by the same commit.
	GracePeriod time.Duration
	// DefersUsage omits each change that affects only a claim's status.allocation.used. The caller applies ListUsageChanges later.
	DefersUsage bool
}

// A Change is one write. Before is nil for a create and After for a delete.
type Change[T any] struct{ Before, After *T }

// A Result is the set of writes of one reconciliation. Write Pool first, conditional on its resourceVersion,
// and the rest only if that succeeds. Call ComputeDesiredState again after any write.
type Result struct {
	// Pool holds the pool as read, and with its new status and finalizers.
	// Both are nil if there is no such pool, and they may be equal.
	Pool Change[v1beta2.ResourcePool]
	// Backup is to be annotated on the pool after its status is stored. If it is nil, the annotation stays as it is.
	Backup *Backup
	// IsRestoring is set until Backup has replaced the annotation that the pool was restored with. Until then grants are matched
	// by name, so a claim that is deleted keeps its grant until restoreTimeout.
	IsRestoring bool
	// QuotaPreconditions holds the ResourceQuotas on whose state capacity is released. When Pool is written,
	// each must be unchanged on the API server, or still absent if it is nil.
	QuotaPreconditions map[types.NamespacedName]*corev1.ResourceQuota
	// Quotas and Claims list only the objects that differ from the View. Claims is in round-robin order by tenant.
	// Like Pool, they share memory with it: deep-copy an object before passing it to a client.
	Quotas []Change[corev1.ResourceQuota]
	Claims []Change[v1beta2.ResourcePoolClaim]
	// RequeueAfter, if positive, is the time until the next timeout that changes the result.
	RequeueAfter time.Duration
}

// An allocator holds the state of one call to ComputeDesiredState.
type allocator struct {
	Result
	options     Options
	view        *view.View
	name        string
	pool        *v1beta2.ResourcePool
	requests    []*request // oldest first, then the placeholders
	allocations map[string]*namespaceAllocation
	limits      tenantLimits
	// restoredTenants is Backup.Tenants as stored.
	restoredTenants map[string]string
}

// ComputeDesiredState evaluates the claims whose spec.pool is name, whether or not that pool exists.
// If name is Unassigned, it selects a pool for each of them.
func ComputeDesiredState(v *view.View, name string, options Options) Result {
	al := &allocator{options: options, view: v, name: name, pool: Pools.Get(v, "", name), allocations: map[string]*namespaceAllocation{}}
	for _, claim := range claimsByPool.Find(v, name) {
		// A claim can outlive its deleted namespace. The API server rejects every write to such a claim.
		if claim.DeletionTimestamp == nil && view.Namespaces.Get(v, "", claim.Namespace) != nil {
			al.requests = append(al.requests, &request{claim: claim})
		}
	}
	slices.SortFunc(al.requests, compareByAge)
	if al.pool != nil {
		after := *al.pool
		after.Finalizers = slices.Clone(after.Finalizers)
		after.Status.Conditions = slices.Clone(after.Status.Conditions)
		al.Pool = Change[v1beta2.ResourcePool]{Before: al.pool, After: &after}
	}
	switch {
	case name == Unassigned:
		al.assignPools()
	case al.pool == nil, al.pool.DeletionTimestamp != nil:
		al.finalizePool()
	default:
		al.allocate()
	}
	interleaveByClaimant(v, al.Claims)
	return al.Result
}

func (al *allocator) allocate() {
	selected, err := listSelectedNamespaces(al.view, al.pool)
	if err != nil {
		// Treating an invalid selector as "no namespaces" would revoke every grant.
		MarkFailed(al.Pool.After, "spec.selectors: "+err.Error(), al.options.Now)
		return
	}
	limits, errs := parseTenantLimits(al.pool)
	if len(errs) > 0 {
		// Ignoring the limit would make grants that cannot be taken back.
		MarkFailed(al.Pool.After, errs[0].Error(), al.options.Now)
		return
	}
	al.limits = limits
	restoredQueue, err := al.importBackup()
	if err != nil {
		// Granting in creation order could reassign the capacity of running workloads.
		message := fmt.Sprintf("annotation %s is invalid: %v: correct it, or remove it to grant claims in creation order",
			v1beta2.AnnotationGrants, err)
		MarkFailed(al.Pool.After, message, al.options.Now)
		return
	}

	al.loadAllocations(selected)
	al.addPlaceholders(restoredQueue)
	previouslyAllocated := al.getAllocatedByNamespace()
	al.evaluateClaims()
	al.restoreQueueOrder(restoredQueue)
	al.dequeueStrandedClaims()
	for namespace, a := range al.allocations {
		a.draining = resourcequota.ComputeExcess(previouslyAllocated[namespace], a.granted)
		a.releaseDrained()
	}

	q := al.newQueue(selected)
	q.processRequests(al.requests)
	al.recordGrants()

	al.QuotaPreconditions = map[types.NamespacedName]*corev1.ResourceQuota{}
	for namespace, allocated := range al.getAllocatedByNamespace() {
		if resourcequota.Exceeds(previouslyAllocated[namespace], allocated) {
			al.QuotaPreconditions[types.NamespacedName{Namespace: namespace, Name: getQuotaName(al.name)}] = al.allocations[namespace].quota
		}
	}
	unenforced := al.planQuotaChanges()
	al.setPoolStatus(selected, q, unenforced)
	al.setClaimStatuses(q, unenforced)
	al.Backup = al.buildBackup()
}

// loadAllocations loads each namespace that is selected, appears in the pool's status or has the pool's ResourceQuota.
func (al *allocator) loadAllocations(selected []string) {
	for _, namespace := range selected {
		al.allocations[namespace] = newNamespaceAllocation(al.view, al.pool, namespace)
		al.allocations[namespace].state = namespaceSelected
	}
	previous := slices.Concat(slices.Collect(maps.Keys(al.pool.Status.Claims)), slices.Collect(maps.Keys(al.pool.Status.Draining)))
	for _, quota := range quotasByPool.Find(al.view, al.name) {
		previous = append(previous, quota.Namespace)
	}
	for _, namespace := range previous {
		if al.allocations[namespace] != nil {
			continue
		}
		al.allocations[namespace] = newNamespaceAllocation(al.view, al.pool, namespace)
		if ns := view.Namespaces.Get(al.view, "", namespace); ns != nil && ns.DeletionTimestamp != nil {
			al.allocations[namespace].state = namespaceTerminating
		}
	}
}

func (al *allocator) getAllocatedByNamespace() map[string]amounts {
	allocated := make(map[string]amounts, len(al.allocations))
	for namespace, a := range al.allocations {
		allocated[namespace] = a.getAllocated()
	}
	return allocated
}

func (al *allocator) getGrantsByNamespace() map[string][]v1beta2.Grant {
	grants := map[string][]v1beta2.Grant{}
	for namespace, a := range al.allocations {
		if len(a.grants) > 0 {
			grants[namespace] = a.grants
		}
	}
	return grants
}

func (al *allocator) getDrainingByNamespace() map[string]amounts {
	draining := map[string]amounts{}
	for namespace, a := range al.allocations {
		if len(a.draining) > 0 {
			draining[namespace] = a.draining
		}
	}
	return draining
}

func (al *allocator) newQueue(selected []string) *queue {
	allocated := resourcequota.Accumulator{}
	retained := resourcequota.Accumulator{}
	for _, a := range al.allocations {
		allocated.Add(a.granted, a.draining)
		retained.Add(a.granted, a.consumed)
	}
	hard := al.pool.Spec.Quota.Hard
	status := &v1beta2.ResourcePoolStatus{Namespaces: selected, Claims: al.getGrantsByNamespace(), Draining: al.getDrainingByNamespace()}
	return &queue{
		pool:      al.pool,
		available: quotav1.Subtract(hard, amounts(allocated)),
		projected: quotav1.Subtract(hard, amounts(retained)),
		budget:    newStatusBudget(al.view, al.name, status),
		shares:    al.buildShareBalances(),
	}
}

// planQuotaChanges fills in al.Quotas, and returns the namespaces in which Kubernetes does not enforce the desired quota yet.
func (al *allocator) planQuotaChanges() map[string]bool {
	unenforced := map[string]bool{}
	for _, namespace := range slices.Sorted(maps.Keys(al.allocations)) {
		a := al.allocations[namespace]
		desired := a.buildDesiredQuota()
		if desired != a.quota {
			al.Quotas = append(al.Quotas, Change[corev1.ResourceQuota]{Before: a.quota, After: desired})
		}
		if desired != a.quota || a.state == namespaceSelected && !quotav1.Equals(desired.Status.Hard, desired.Spec.Hard) {
			unenforced[namespace] = true
		}
	}
	return unenforced
}

func (al *allocator) setFinalizer(desired bool) {
	pool := al.Pool.After
	if i := slices.Index(pool.Finalizers, v1beta2.Finalizer); desired && i < 0 {
		pool.Finalizers = append(pool.Finalizers, v1beta2.Finalizer)
	} else if !desired && i >= 0 {
		pool.Finalizers = slices.Delete(pool.Finalizers, i, i+1)
	}
}

// now returns the current time, truncated to the precision of a stored metav1.Time.
func (al *allocator) now() metav1.Time { return metav1.NewTime(al.options.Now.Truncate(time.Second)) }

func (al *allocator) requeueAfter(delay time.Duration) {
	if al.RequeueAfter == 0 || delay < al.RequeueAfter {
		al.RequeueAfter = delay
	}
}
