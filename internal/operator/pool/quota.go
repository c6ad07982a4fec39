package pool

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/utils/ptr"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// computeLimits returns the desired spec.hard of the namespace's ResourceQuota.
func (a *namespaceAllocation) computeLimits() amounts {
	limits := a.getAllowance().DeepCopy()
	spec := &a.pool.Spec
	if slices.Contains(a.view.Settings.SystemNamespaces(), a.namespace) {
		return limits
	}
	for name := range spec.Defaults {
		if !resourcequota.Has(limits, name) && !resourcequota.Has(spec.Quota.Hard, name) {
			limits[name] = resource.Quantity{}
		}
	}
	var zeros []corev1.ResourceName
	for name := range spec.Quota.Hard {
		if resourcequota.Has(limits, name) {
			continue
		}
		isReferenced := resourcequota.Has(spec.Defaults, name) || a.claimed[name] || resourcequota.Has(a.draining, name)
		if ptr.Deref(spec.Config.DefaultsZero, true) || isReferenced {
			limits[name] = resource.Quantity{}
			zeros = append(zeros, name)
		}
	}
	if len(zeros) > 0 {
		for _, other := range a.listOtherAllocations() {
			a.relaxZeroLimits(limits, zeros, other)
		}
	}
	return limits
}

// listOtherAllocations returns the namespace's allocations from the other pools that have a ResourceQuota in it.
func (a *namespaceAllocation) listOtherAllocations() []*namespaceAllocation {
	var allocations []*namespaceAllocation
	for _, quota := range view.ResourceQuotas.ListInNamespace(a.view, a.namespace) {
		p := Pools.Get(a.view, "", quota.Labels[v1beta2.LabelPool])
		if p == nil || p.Name == a.pool.Name || p.DeletionTimestamp != nil {
			continue
		}
		if other := newNamespaceAllocation(a.view, p, a.namespace); other.quota != nil {
			allocations = append(allocations, other)
		}
	}
	return allocations
}

// relaxZeroLimits removes or raises the zero limits that would override the allowance of other, since Kubernetes
// enforces every ResourceQuota. No resource becomes unlimited: other's quota must already enforce a limit for it.
func (a *namespaceAllocation) relaxZeroLimits(limits amounts, zeros []corev1.ResourceName, other *namespaceAllocation) {
	allowed := other.getAllowance()
	enforced := other.quota.Status
	overuse := resourcequota.ComputeExcess(enforced.Used, enforced.Hard)
	for _, name := range zeros {
		isLimitedByOther := resourcequota.Has(allowed, name) && resourcequota.Has(enforced.Hard, name)
		isDrainingInUse := resourcequota.Has(overuse, name) && resourcequota.Has(a.draining, name)
		if !resourcequota.Has(limits, name) || !isLimitedByOther || isDrainingInUse {
			continue
		}
		switch {
		case isUnscoped(other.quota.Spec), hasEqualScopes(other.quota.Spec, a.pool.Spec.Quota):
			delete(limits, name)
		case isUnscoped(a.pool.Spec.Quota):
			// The other quota is scoped, so this one must still limit the objects outside those scopes.
			sum := limits[name]
			sum.Add(allowed[name])
			limits[name] = sum
		}
	}
}

func isUnscoped(spec corev1.ResourceQuotaSpec) bool {
	return len(spec.Scopes) == 0 && spec.ScopeSelector == nil
}

func hasEqualScopes(a, b corev1.ResourceQuotaSpec) bool {
	return slices.Equal(a.Scopes, b.Scopes) && equality.Semantic.DeepEqual(a.ScopeSelector, b.ScopeSelector)
}

// buildDesiredQuota returns the desired ResourceQuota: a.quota itself if it is up to date, or nil if there should be none.
func (a *namespaceAllocation) buildDesiredQuota() *corev1.ResourceQuota {
	stored := a.quota
	if a.state == namespaceUnselected || a.state == namespaceTerminating && stored == nil {
		return nil
	}
	spec := a.pool.Spec.Quota
	spec.Hard = a.computeLimits()
	if stored != nil && quotav1.Equals(stored.Spec.Hard, spec.Hard) && hasEqualScopes(stored.Spec, spec) &&
		stored.Labels[v1beta2.LabelPool] == a.pool.Name && metav1.IsControlledBy(stored, a.pool) {
		return stored
	}

	quota := &corev1.ResourceQuota{Namespace: a.namespace, Name: getQuotaName(a.pool.Name)}
	if stored != nil {
		quota.Labels = stored.Labels
		quota.Annotations = stored.Annotations
		quota.Status = stored.Status
	}
	quota.Spec = *spec.DeepCopy()
	quota.Labels = labels.Merge(quota.Labels, labels.Set{v1beta2.LabelPool: a.pool.Name, v1beta2.LabelManagedBy: v1beta2.ManagedByController})
	owner := metav1.NewControllerRef(a.pool, Pools.GVK)
	owner.BlockOwnerDeletion = nil
	quota.OwnerReferences = []metav1.OwnerReference{*owner}
	return quota
}
