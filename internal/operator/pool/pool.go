// Package pool computes the claims that a ResourcePool grants, the ResourceQuota of each namespace that it selects,
// and the admission rules of both. It performs no I/O, and equal inputs give equal results.
//
// The pool's status records the capacity allocated to each namespace. Capacity is allocated before the ResourceQuota
// grows. After a grant is revoked it is "draining": it stays allocated until the ResourceQuota has shrunk and the
// usage fits. Allocations never exceed spec.quota.hard, and none grows beyond its tenant's limit, provided that callers
// write in the order documented on Result.
package pool

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/selection"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// An amounts value is not modified in place, because it may belong to a cached object.
type amounts = corev1.ResourceList

// The kinds of this package.
var (
	Pools  = view.NewKind(&v1beta2.ResourcePool{}, view.Description{GVK: v1beta2.GroupVersion.WithKind("ResourcePool")})
	Claims = view.NewKind(&v1beta2.ResourcePoolClaim{}, view.Description{GVK: v1beta2.GroupVersion.WithKind("ResourcePoolClaim")})

	// Sources lists the kinds that this package reads from a View, in addition to view.CommonSources.
	Sources = []view.Source{Pools, Claims}
)

// ByDrainingNamespace indexes pools by the namespaces in status.draining.
var ByDrainingNamespace = Pools.NewIndex("draining", func(p *v1beta2.ResourcePool) []string {
	return slices.Collect(maps.Keys(p.Status.Draining))
})

// Unassigned is the pool name of a claim that omits spec.pool.
const Unassigned = ""

var (
	claimsByPool = Claims.NewIndex("pool", func(c *v1beta2.ResourcePoolClaim) []string { return []string{c.Spec.Pool} })
	quotasByPool = view.ResourceQuotas.NewLabelIndex(v1beta2.LabelPool)

	bySelector = selection.NewIndex(Pools, listSelectors)
)

// getQuotaName returns the name of the ResourceQuota that pool manages in each of its namespaces.
func getQuotaName(pool string) string { return "capsule-pool-" + pool }

// listSelectors returns spec.selectors without the empty entries. They select nothing in Capsule,
// and treating them as "all" would limit every namespace of the cluster.
func listSelectors(p *v1beta2.ResourcePool) []metav1.LabelSelector {
	return slices.DeleteFunc(slices.Clone(p.Spec.Selectors), isEmptySelector)
}

func isEmptySelector(s metav1.LabelSelector) bool {
	return len(s.MatchLabels)+len(s.MatchExpressions) == 0
}

// ListSelectorKeys returns the namespace labels that pools select on, sorted.
func ListSelectorKeys(v *view.View) []string { return bySelector.ListSelectorKeys(v) }

// ListSelecting returns the pools that select namespaceLabels, sorted by name. It omits terminating pools.
func ListSelecting(v *view.View, namespaceLabels labels.Set) []*v1beta2.ResourcePool {
	return bySelector.ListSelecting(v, namespaceLabels)
}

// ListClaimedByTenant returns the spec.pool of each claim in a tenant's namespaces, sorted and without duplicates.
func ListClaimedByTenant(v *view.View, tenantName string) []string {
	names := sets.New[string]()
	for _, claim := range (claimant{tenant: tenantName}).listClaims(v) {
		names.Insert(claim.Spec.Pool)
	}
	return sets.List(names)
}

// listSelectedNamespaces returns the names of the active namespaces that a pool selects, sorted.
func listSelectedNamespaces(v *view.View, p *v1beta2.ResourcePool) ([]string, error) {
	for _, selector := range listSelectors(p) {
		if _, err := metav1.LabelSelectorAsSelector(&selector); err != nil {
			return nil, err
		}
	}
	return selection.ListActiveNames(v, listSelectors(p)), nil
}

// selectPool returns the pool for a claim that omits spec.pool: the first by name that can give desired to its tenant,
// or else the first that offers every resource of desired.
func selectPool(v *view.View, namespace string, desired amounts) string {
	ns := view.Namespaces.Get(v, "", namespace)
	if ns == nil || len(resourcequota.ValidateResourceList(desired, claimPath)) > 0 {
		return Unassigned
	}
	fallback := Unassigned
	for _, p := range ListSelecting(v, ns.Labels) {
		if len(listUnofferedResources(p, desired)) > 0 {
			continue
		}
		if !resourcequota.Exceeds(desired, getClaimant(v, namespace).computeShare(v, p).Available) {
			return p.Name
		}
		fallback = cmp.Or(fallback, p.Name)
	}
	return fallback
}

// getAvailable returns the current spec.quota.hard minus the stored status.allocation.used.
func getAvailable(p *v1beta2.ResourcePool) amounts {
	return resourcequota.ComputeExcess(p.Spec.Quota.Hard, p.Status.Allocation.Used)
}

func listUnofferedResources(p *v1beta2.ResourcePool, desired amounts) []corev1.ResourceName {
	return slices.DeleteFunc(resourcequota.ListNames(desired), func(name corev1.ResourceName) bool {
		return resourcequota.Has(p.Spec.Quota.Hard, name)
	})
}
