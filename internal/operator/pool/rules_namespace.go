package pool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/selection"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// listGroups returns the pools that select namespaceLabels, for selection.NewGuardRule.
func listGroups(v *view.View, namespaceLabels labels.Set) []selection.Group {
	var groups []selection.Group
	for _, p := range ListSelecting(v, namespaceLabels) {
		groups = append(groups, selection.Group{DisplayName: fmt.Sprintf("pool %q", p.Name), Selectors: p.Spec.Selectors})
	}
	return groups
}

// validateQuotaEnforced denies the creation of an object that counts against a pool's ResourceQuota until
// Kubernetes enforces that quota, so that a new namespace is never unlimited.
func validateQuotaEnforced(r *admission.Request) ([]admission.Finding, error) {
	if r.NamespaceObject == nil || slices.Contains(r.View.Settings.SystemNamespaces(), r.Namespace) {
		return nil, nil
	}
	kind := schema.GroupResource{Group: r.Resource.Group, Resource: r.Resource.Resource}
	var findings []admission.Finding
	for _, p := range ListSelecting(r.View, r.NamespaceObject.Labels) {
		unenforced := getUnenforcedLimits(r.View, p, r.Namespace, kind)
		if len(unenforced) == 0 {
			continue
		}
		isCounted, err := consumesQuota(p, unenforced, kind, r.Object.Raw)
		if err != nil {
			return nil, err
		}
		if isCounted {
			findings = append(findings, admission.Deny(nil,
				"%s must wait until ResourceQuota %s limits %s for pool %q: retry, and ask an administrator if that lasts",
				r.Describe(), getQuotaName(p.Name), formatResourceNames(resourcequota.ListNames(unenforced)), p.Name).WithRetry())
		}
	}
	return findings, nil
}

// getUnenforcedLimits returns the desired limits on kind that are missing from the quota's status.hard.
func getUnenforcedLimits(v *view.View, p *v1beta2.ResourcePool, namespace string, kind schema.GroupResource) amounts {
	quota := view.ResourceQuotas.Get(v, namespace, getQuotaName(p.Name))
	isEnforced := func(name corev1.ResourceName) bool {
		return resourcequota.GetGroupResource(name) != kind || quota != nil && resourcequota.Has(quota.Status.Hard, name)
	}
	if len(slices.DeleteFunc(listLimitedResources(p), isEnforced)) == 0 {
		return nil
	}
	a := newNamespaceAllocation(v, p, namespace)
	for _, claim := range Claims.ListInNamespace(v, namespace) {
		if claim.Spec.Pool == p.Name {
			a.recordClaimedResources(claim)
		}
	}
	limits := a.computeLimits()
	return quotav1.Mask(limits, slices.DeleteFunc(resourcequota.ListNames(limits), isEnforced))
}

func listLimitedResources(p *v1beta2.ResourcePool) []corev1.ResourceName {
	return append(quotav1.ResourceNames(p.Spec.Quota.Hard), quotav1.ResourceNames(p.Spec.Defaults)...)
}

// consumesQuota reports whether the pool's ResourceQuota would count the new object raw against limits,
// or deny it for omitting a required request or limit.
func consumesQuota(p *v1beta2.ResourcePool, limits amounts, kind schema.GroupResource, raw []byte) (bool, error) {
	// A new object is not being deleted, so the time does not matter.
	evaluator, obj := resourcequota.NewEvaluator(kind, time.Time{})
	if err := json.Unmarshal(raw, obj); err != nil {
		return false, err
	}
	quota := &corev1.ResourceQuota{Spec: p.Spec.Quota, Status: corev1.ResourceQuotaStatus{Hard: limits}}
	if inScope, err := evaluator.Matches(quota, obj); err != nil || !inScope {
		return false, err
	}
	usage, err := evaluator.Usage(obj)
	if err != nil {
		return false, err
	}
	hasUsage := resourcequota.Exceeds(resourcequota.Mask(usage, limits), nil)
	return hasUsage || evaluator.Constraints(resourcequota.ListNames(limits), obj) != nil, nil
}

// buildQuotaMatches matches the creation of each kind that a pool limits, in the non-system namespaces that it selects.
func buildQuotaMatches(v *view.View) []admission.Match {
	var matches []admission.Match
	byKind := map[schema.GroupResource][]metav1.LabelSelector{}
	for _, p := range Pools.List(v) {
		kinds := map[schema.GroupResource]bool{}
		for _, name := range listLimitedResources(p) {
			kinds[resourcequota.GetGroupResource(name)] = true
		}
		for _, selector := range listSelectors(p) {
			// One invalid selector, stored under Capsule, would make the whole webhook configuration invalid.
			if _, err := metav1.LabelSelectorAsSelector(&selector); err != nil {
				continue
			}
			selector = selection.ExcludeNamespaces(selector, v.Settings.SystemNamespaces()...)
			for kind := range kinds {
				byKind[kind] = append(byKind[kind], selector)
			}
		}
	}

	compareKinds := func(a, b schema.GroupResource) int { return cmp.Compare(a.String(), b.String()) }
	for _, kind := range slices.SortedFunc(maps.Keys(byKind), compareKinds) {
		matches = append(matches, admission.Match{
			Group: kind.Group, Resources: []string{kind.Resource}, Operations: admission.Create, Scope: admission.InSelected,
			Selectors: byKind[kind],
		})
	}
	return matches
}
