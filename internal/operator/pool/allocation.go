package pool

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// namespaceState is the state of a namespace with respect to one pool.
type namespaceState int

const (
	namespaceUnselected namespaceState = iota // not selected, or deleted
	namespaceSelected
	namespaceTerminating
)

// A namespaceAllocation is the capacity that one pool has allocated to one namespace.
type namespaceAllocation struct {
	view      *view.View
	pool      *v1beta2.ResourcePool
	namespace string
	state     namespaceState
	quota     *corev1.ResourceQuota // as stored; nil if there is none

	grants  []v1beta2.Grant // oldest claim first
	granted amounts         // their sum
	// claimed has a key for each resource that a claim requests, granted or not.
	claimed map[corev1.ResourceName]bool
	// draining is allocated although no claim holds it.
	draining amounts
	// consumed is the part of draining that workloads use. The rest is released once the quota has shrunk.
	consumed amounts
}

// newNamespaceAllocation reads the allocation of namespace from the status of p.
func newNamespaceAllocation(v *view.View, p *v1beta2.ResourcePool, namespace string) *namespaceAllocation {
	a := &namespaceAllocation{
		view:      v,
		pool:      p,
		namespace: namespace,
		quota:     view.ResourceQuotas.Get(v, namespace, getQuotaName(p.Name)),
		granted:   amounts{},
		claimed:   map[corev1.ResourceName]bool{},
		draining:  p.Status.Draining[namespace],
	}
	for _, grant := range p.Status.Claims[namespace] {
		a.addGrant(grant)
	}
	return a
}

func (a *namespaceAllocation) recordClaimedResources(claim *v1beta2.ResourcePoolClaim) {
	for name := range claim.Spec.Claim {
		a.claimed[name] = true
	}
}

func (a *namespaceAllocation) getGrant(claim types.UID) amounts {
	if i := slices.IndexFunc(a.grants, func(grant v1beta2.Grant) bool { return grant.UID == claim }); i >= 0 {
		return resourcequota.FilterPositive(a.grants[i].Claims)
	}
	return nil
}

func (a *namespaceAllocation) addGrant(grant v1beta2.Grant) {
	a.grants = append(a.grants, grant)
	resourcequota.Accumulator(a.granted).Add(resourcequota.FilterPositive(grant.Claims))
}

// getAllocated returns the namespace's part of status.allocation.used.
func (a *namespaceAllocation) getAllocated() amounts { return resourcequota.Add(a.granted, a.draining) }

// getAllowance returns the sum of the namespace's grants and spec.defaults.
func (a *namespaceAllocation) getAllowance() amounts {
	return resourcequota.Add(a.granted, resourcequota.FilterPositive(a.pool.Spec.Defaults))
}

// getEnforcedGrants returns all grants if the quota's status.hard equals the allowance, and otherwise none.
func (a *namespaceAllocation) getEnforcedGrants() map[types.UID]amounts {
	grants := map[types.UID]amounts{}
	allowance := a.getAllowance()
	if a.quota != nil && quotav1.Equals(allowance, resourcequota.Mask(a.quota.Status.Hard, allowance)) {
		for _, grant := range a.grants {
			grants[grant.UID] = grant.Claims
		}
	}
	return grants
}

// getDemand returns the usage in excess of spec.defaults.
func (a *namespaceAllocation) getDemand() amounts {
	if a.quota == nil {
		return nil
	}
	return resourcequota.ComputeExcess(a.quota.Status.Used, resourcequota.FilterPositive(a.pool.Spec.Defaults))
}

// getGrantsInUse returns the used part of each grant that workloads depend on. To mark few claims as in use,
// it assigns the demand to the grants in descending order of coverage, and to the older one on a tie.
func (a *namespaceAllocation) getGrantsInUse() map[types.UID]amounts {
	demand := a.getDemand()
	if len(demand) == 0 {
		return nil
	}
	coverage := make(map[types.UID]float64, len(a.grants))
	for _, grant := range a.grants {
		covered := resourcequota.Min(demand, resourcequota.FilterPositive(grant.Claims))
		for _, name := range resourcequota.ListNames(covered) {
			coveredAmount := covered[name]
			demandAmount := demand[name]
			coverage[grant.UID] += coveredAmount.AsApproximateFloat64() / demandAmount.AsApproximateFloat64()
		}
	}
	byCoverage := slices.SortedStableFunc(slices.Values(a.grants), func(x, y v1beta2.Grant) int {
		return cmp.Compare(coverage[y.UID], coverage[x.UID])
	})
	inUse := map[types.UID]amounts{}
	for _, grant := range byCoverage {
		if part := resourcequota.Min(demand, resourcequota.FilterPositive(grant.Claims)); len(part) > 0 {
			inUse[grant.UID] = part
			demand = resourcequota.ComputeExcess(demand, part)
		}
	}
	return inUse
}

// getRequiredAmounts returns the part of grant that workloads use and the namespace's other grants do not cover.
func (a *namespaceAllocation) getRequiredAmounts(grant amounts) amounts {
	otherGrants := resourcequota.ComputeExcess(a.granted, grant)
	return resourcequota.Min(grant, resourcequota.ComputeExcess(a.getDemand(), otherGrants))
}

// releaseDrained removes from a.draining the capacity that the namespace neither uses nor is still allowed to use.
func (a *namespaceAllocation) releaseDrained() {
	switch {
	case len(a.draining) == 0:
	case a.quota == nil && a.state == namespaceUnselected:
		a.draining = nil
	case a.quota == nil && a.state == namespaceTerminating:
		// The quota was deleted before its Pods, so their usage is unknown until the namespace is deleted.
		a.consumed = a.draining
	case a.quota != nil && a.state != namespaceUnselected:
		limits := a.computeLimits()
		overuse := resourcequota.Mask(resourcequota.ComputeExcess(a.quota.Status.Used, limits), limits)
		a.consumed = resourcequota.Min(a.draining, overuse)
		unconfirmed := slices.DeleteFunc(resourcequota.ListNames(a.draining), func(name corev1.ResourceName) bool {
			return isWithinLimit(a.quota.Spec.Hard, limits, name) && isWithinLimit(a.quota.Status.Hard, limits, name)
		})
		a.draining = quotav1.Max(a.consumed, quotav1.Mask(a.draining, unconfirmed))
	}
}

// isWithinLimit reports whether hard and limits both omit the resource name, or hard has at most the amount in limits.
func isWithinLimit(hard, limits amounts, name corev1.ResourceName) bool {
	amount := hard[name]
	return resourcequota.Has(hard, name) == resourcequota.Has(limits, name) && amount.Cmp(limits[name]) <= 0
}
