package pool

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// SimulatePart has the effect of Simulate on a pool that had converged before the namespaces in changed, their claims or their
// usage changed. It decides only on the claimants of those namespaces, as if the pool had no others. That gives the same result
// if every claim is granted, none shrinks, and all fit together. Otherwise it changes nothing and returns false.
func SimulatePart(v *view.View, now time.Time, name string, changed sets.Set[string], computeUsage UsageFunc) bool {
	p := Pools.Get(v, "", name)
	if p == nil || len(changed) >= len(p.Status.Namespaces) || !isUncontended(p) {
		return false
	}
	namespaces := changed.Clone()
	limits, _ := parseTenantLimits(p) // A pool with an invalid limit is not Ready.
	for namespace := range changed {
		if c := getClaimant(v, namespace); len(limits.getLimit(c.tenant)) > 0 {
			namespaces.Insert(c.listNamespaces(v)...)
		}
	}
	for _, claim := range Claims.ListUnsorted(v) {
		// The pool that is selected for an unassigned claim depends on when the others are granted.
		if claim.Spec.Pool == Unassigned || claim.Spec.Pool == name && !namespaces.Has(claim.Namespace) && !isReportedGranted(claim) {
			return false
		}
	}

	part := extractPart(v, p, namespaces)
	if part == nil || Simulate(part, now, sets.New(name), computeUsage) != nil {
		return false
	}
	merged := mergePart(v, p, part, namespaces)
	if merged == nil {
		return false
	}
	v.Put(Pools, merged)
	for _, claim := range Claims.ListUnsorted(part) {
		v.Put(Claims, claim)
	}
	for _, quota := range view.ResourceQuotas.ListUnsorted(part) {
		v.Put(view.ResourceQuotas, quota)
	}
	return true
}

// isUncontended reports whether p is Ready, has nothing draining or waiting, and has no backup that could hold grants.
func isUncontended(p *v1beta2.ResourcePool) bool {
	return p.DeletionTimestamp == nil && p.Status.ReadyAt(p.Generation) == metav1.ConditionTrue &&
		len(p.Status.Draining)+len(p.Status.Exhaustions) == 0 && p.Annotations[v1beta2.AnnotationGrants] == "" && !hasRestoredStatus(p)
}

func isReportedGranted(claim *v1beta2.ResourcePoolClaim) bool {
	return claim.Status.ReadyAt(claim.Generation) == metav1.ConditionTrue &&
		meta.IsStatusConditionFalse(claim.Status.Conditions, v1beta2.ConditionExhausted)
}

// extractPart returns a View of p with only namespaces. It returns nil unless p, and no other pool, selects and serves each of them.
func extractPart(v *view.View, p *v1beta2.ResourcePool, namespaces sets.Set[string]) *view.View {
	part := view.New(v.Settings, Pools, Claims, view.Tenants, view.Namespaces, view.ResourceQuotas)
	partial := *p
	partial.Status.Claims = map[string][]v1beta2.Grant{}
	for name := range namespaces {
		ns := view.Namespaces.Get(v, "", name)
		if ns == nil || ns.DeletionTimestamp != nil || !slices.Equal(ListSelecting(v, ns.Labels), []*v1beta2.ResourcePool{p}) {
			return nil
		}
		part.Put(view.Namespaces, ns)
		if t := view.Tenants.Get(v, "", v.TenantName(name)); t != nil {
			part.Put(view.Tenants, t)
		}
		for _, claim := range Claims.ListInNamespace(v, name) {
			if claim.Spec.Pool != p.Name {
				return nil
			}
			part.Put(Claims, claim)
		}
		for _, quota := range view.ResourceQuotas.ListInNamespace(v, name) {
			if owner, isPooled := quota.Labels[v1beta2.LabelPool]; isPooled && owner != p.Name {
				return nil
			}
			part.Put(view.ResourceQuotas, quota)
		}
		partial.Status.Claims[name] = p.Status.Claims[name]
	}
	part.Put(Pools, &partial)
	return part
}

// mergePart returns a copy of p with the grants of namespaces from part, which has converged. It returns nil if the rest of the pool
// could have changed a decision.
func mergePart(v *view.View, p *v1beta2.ResourcePool, part *view.View, namespaces sets.Set[string]) *v1beta2.ResourcePool {
	partial := Pools.Get(part, "", p.Name)
	isUngranted := func(claim *v1beta2.ResourcePoolClaim) bool { return !isReportedGranted(claim) }
	if !isUncontended(partial) || slices.ContainsFunc(Claims.ListUnsorted(part), isUngranted) {
		return nil
	}

	merged := *p
	status := &merged.Status
	status.Namespaces = slices.Clone(status.Namespaces)
	status.Claims = make(map[string][]v1beta2.Grant, len(p.Status.Claims))
	maps.Copy(status.Claims, p.Status.Claims)
	maps.Copy(status.Claims, partial.Status.Claims)
	for namespace := range namespaces {
		grown := newNamespaceAllocation(part, partial, namespace)
		for _, grant := range p.Status.Claims[namespace] {
			if current := grown.getGrant(grant.UID); current == nil || resourcequota.Exceeds(grant.Claims, current) {
				return nil
			}
		}
		status.ClaimCount += len(grown.grants) - len(p.Status.Claims[namespace])
		if index, found := slices.BinarySearch(status.Namespaces, namespace); !found {
			status.Namespaces = slices.Insert(status.Namespaces, index, namespace)
		}
	}
	status.NamespaceCount = len(status.Namespaces)

	hard := p.Spec.Quota.Hard
	used := resourcequota.Normalize(hard, nil)
	for _, namespace := range status.Namespaces {
		for _, grant := range status.Claims[namespace] {
			resourcequota.Accumulator(used).Add(resourcequota.FilterPositive(grant.Claims))
		}
	}
	status.Allocation = buildAllocation(hard, used)
	if resourcequota.Exceeds(used, hard) || !newStatusBudget(v, p.Name, status).isRespected() {
		return nil
	}
	return &merged
}
