package pool

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A claimant is a tenant, or a namespace that has no tenant. A pool's capacity, the size of its status and the writes of its controller
// are shared between claimants.
type claimant struct{ tenant, namespace string }

func getClaimant(v *view.View, namespace string) claimant {
	if tenant := v.TenantName(namespace); tenant != "" {
		return claimant{tenant: tenant}
	}
	return claimant{namespace: namespace}
}

func (c claimant) String() string {
	if c.tenant != "" {
		return fmt.Sprintf("tenant %q", c.tenant)
	}
	return fmt.Sprintf("namespace %q", c.namespace)
}

func (c claimant) listNamespaces(v *view.View) []string {
	if c.tenant == "" {
		return []string{c.namespace}
	}
	var names []string
	for _, ns := range view.NamespacesByTenant.Find(v, c.tenant) {
		names = append(names, ns.Name)
	}
	return names
}

func (c claimant) listClaims(v *view.View) []*v1beta2.ResourcePoolClaim {
	var claims []*v1beta2.ResourcePoolClaim
	for _, namespace := range c.listNamespaces(v) {
		claims = append(claims, Claims.ListInNamespace(v, namespace)...)
	}
	return claims
}

// interleaveByClaimant orders changes round-robin by claimant, and keeps the order within each.
func interleaveByClaimant(v *view.View, changes []Change[v1beta2.ResourcePoolClaim]) {
	counts := map[claimant]int{}
	rounds := make(map[*v1beta2.ResourcePoolClaim]int, len(changes))
	for _, change := range changes {
		c := getClaimant(v, change.Before.Namespace)
		rounds[change.Before] = counts[c]
		counts[c]++
	}
	slices.SortStableFunc(changes, func(a, b Change[v1beta2.ResourcePoolClaim]) int {
		return cmp.Compare(rounds[a.Before], rounds[b.Before])
	})
}
