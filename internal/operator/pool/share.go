package pool

import (
	corev1 "k8s.io/api/core/v1"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A Share is one tenant's part of a pool. It identifies no other tenant.
type Share struct {
	// Limit has only the resources in which the tenant is limited.
	Limit corev1.ResourceList
	// Allocated is what the pool has granted to the tenant's namespaces, and what is draining from them.
	Allocated corev1.ResourceList
	// Available is what the pool can still give the tenant: the smaller of its free capacity and the rest of Limit.
	// Like Allocated, it has every resource of the pool.
	Available corev1.ResourceList
}

// ComputeShares returns the share of each tenant from the stored status of p. namespacesByTenant has all namespaces of those tenants.
// If an annotation of p is invalid, it returns an error and shares with nothing available, since such a pool grants nothing.
func ComputeShares(p *v1beta2.ResourcePool, namespacesByTenant map[string][]string) (map[string]Share, error) {
	limits, errs := parseTenantLimits(p)
	shares := make(map[string]Share, len(namespacesByTenant))
	for tenantName, namespaces := range namespacesByTenant {
		share := Share{Allocated: sumAllocations(p, namespaces), Available: resourcequota.Normalize(p.Spec.Quota.Hard, nil)}
		if len(errs) == 0 {
			share.setLimit(p, limits.getLimit(tenantName))
		}
		shares[tenantName] = share
	}
	return shares, errs.ToAggregate()
}

func sumAllocations(p *v1beta2.ResourcePool, namespaces []string) amounts {
	allocated := resourcequota.Accumulator{}
	for _, namespace := range namespaces {
		allocated.Add(p.Status.Draining[namespace])
		for _, grant := range p.Status.Claims[namespace] {
			allocated.Add(resourcequota.FilterPositive(grant.Claims))
		}
	}
	return resourcequota.Normalize(p.Spec.Quota.Hard, amounts(allocated))
}

// setLimit also sets s.Available.
func (s *Share) setLimit(p *v1beta2.ResourcePool, limit amounts) {
	s.Limit = limit
	s.Available = resourcequota.Normalize(p.Spec.Quota.Hard, getAvailable(p))
	for name, remaining := range resourcequota.ComputeAvailable(limit, s.Allocated) {
		if remaining.Cmp(s.Available[name]) < 0 {
			s.Available[name] = remaining
		}
	}
}

// computeShare omits the error of ComputeShares, which the pool's Ready condition reports.
func (c claimant) computeShare(v *view.View, p *v1beta2.ResourcePool) Share {
	shares, _ := ComputeShares(p, map[string][]string{c.tenant: c.listNamespaces(v)})
	return shares[c.tenant]
}

// A shareBalance is the unallocated part of a claimant's limit while the queue is processed. Its lists have only the limited
// resources, and are negative where the limit was lowered below the allocation.
type shareBalance struct {
	claimant claimant
	limit    amounts
	// available and projected are defined as in queue.
	available, projected amounts
	// waiting sums the requirements of the claims that are within the limit and do not fit in the pool.
	waiting amounts
}

// buildShareBalances returns the balance of each namespace. The namespaces of a tenant have the same one.
func (al *allocator) buildShareBalances() map[string]*shareBalance {
	byClaimant := map[claimant]*shareBalance{}
	byNamespace := make(map[string]*shareBalance, len(al.allocations))
	for namespace, a := range al.allocations {
		c := al.getClaimant(namespace)
		if byClaimant[c] == nil {
			limit := al.limits.getLimit(c.tenant)
			byClaimant[c] = &shareBalance{claimant: c, limit: limit, available: limit, projected: limit}
		}
		balance := byClaimant[c]
		balance.available = balance.subtract(balance.available, a.granted, a.draining)
		balance.projected = balance.subtract(balance.projected, a.granted, a.consumed)
		byNamespace[namespace] = balance
	}
	return byNamespace
}

// subtract returns minuend less the limited resources of lists.
func (b *shareBalance) subtract(minuend amounts, lists ...amounts) amounts {
	if len(b.limit) == 0 {
		return minuend
	}
	for _, list := range lists {
		minuend = quotav1.Subtract(minuend, resourcequota.Mask(list, b.limit))
	}
	return minuend
}

// exceeds reports whether required is greater than remaining in a limited resource.
func (b *shareBalance) exceeds(required, remaining amounts) bool {
	return resourcequota.Exceeds(resourcequota.Mask(required, b.limit), remaining)
}
