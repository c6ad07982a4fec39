package pool

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/client-go/util/workqueue"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// The iteration limit of Simulate. It grows with the number of claims, because granting one resized claim
// can release the capacity that the next one waits for.
const (
	baseIterationLimit = 100
	iterationsPerClaim = 4
)

// A UsageFunc returns the status.used of a ResourceQuota that has just been written.
type UsageFunc func(*corev1.ResourceQuota) corev1.ResourceList

// Simulate reconciles the pools, claims and ResourceQuotas of an in-memory View until they converge. It starts from
// the named pools, which need not exist, and continues with those that their changes affect. It also emulates
// Kubernetes' quota controller, which here sets the status of a ResourceQuota immediately.
//
// Pools and claims must have distinct UIDs. Simulate returns an error if it reaches its iteration limit.
func Simulate(v *view.View, now time.Time, pools sets.Set[string], computeUsage UsageFunc) error {
	for iteration := 0; len(pools) > 0; iteration++ {
		names := sets.List(pools)
		if hasReachedIterationLimit(v, iteration) {
			return fmt.Errorf("pools %q did not converge in %d iterations", names, iteration)
		}
		pools = simulateIteration(v, now, names, computeUsage)
	}
	return nil
}

func hasReachedIterationLimit(v *view.View, iteration int) bool {
	// The first comparison avoids listing the claims in the common case.
	return iteration >= baseIterationLimit && iteration >= baseIterationLimit+iterationsPerClaim*len(Claims.ListUnsorted(v))
}

// simulateIteration reconciles the named pools in parallel, as the operator does, and returns those to reconcile next.
func simulateIteration(v *view.View, now time.Time, names []string, computeUsage UsageFunc) sets.Set[string] {
	results := make([]Result, len(names))
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(names), func(i int) {
		results[i] = ComputeDesiredState(v, names[i], Options{Now: now})
	})

	next := sets.New[string]()
	for i, result := range results {
		for _, change := range result.Quotas {
			if quota := change.After; quota != nil {
				quota.Status.Hard = quota.Spec.Hard
				quota.Status.Used = computeUsage(quota)
			}
		}
		changed := applyResult(v, result)
		for _, quota := range quotasByPool.Find(v, names[i]) {
			changed = enforceQuota(v, quota) || changed
		}
		if changed {
			next.Insert(names[i]).Insert(listAffectedPools(v, result)...)
		}
	}
	return next
}

// listAffectedPools returns the pools of the claims that result changes, and of the namespaces whose quotas it changes.
func listAffectedPools(v *view.View, result Result) []string {
	var names []string
	for _, claim := range result.Claims {
		if claim.After != nil {
			names = append(names, claim.After.Spec.Pool)
		}
	}
	for _, change := range result.Quotas {
		for _, quota := range view.ResourceQuotas.ListInNamespace(v, cmp.Or(change.After, change.Before).Namespace) {
			names = append(names, quota.Labels[v1beta2.LabelPool])
		}
	}
	return names
}

// applyResult stores result in v, and reports whether it changed anything.
func applyResult(v *view.View, result Result) bool {
	if p := result.Pool.After; p != nil && p.DeletionTimestamp != nil && len(p.Finalizers) == 0 {
		result.Pool.After = nil
	}
	changed := !equality.Semantic.DeepEqual(result.Pool.Before, result.Pool.After)
	if changed {
		storeChanges(v, Pools, result.Pool)
	}
	storeChanges(v, view.ResourceQuotas, result.Quotas...)
	storeChanges(v, Claims, result.Claims...)
	return changed || len(result.Quotas)+len(result.Claims) > 0
}

func storeChanges[T any, P interface {
	*T
	view.Object
}](v *view.View, kind *view.Kind[P], changes ...Change[T]) {
	for _, change := range changes {
		if change.After == nil {
			v.Remove(kind, P(change.Before))
		} else {
			v.Put(kind, P(change.After))
		}
	}
}

// enforceQuota copies spec.hard to status.hard, and reports whether they differed.
func enforceQuota(v *view.View, quota *corev1.ResourceQuota) bool {
	if quotav1.Equals(quota.Spec.Hard, quota.Status.Hard) {
		return false
	}
	quota = quota.DeepCopy()
	quota.Status.Hard = quota.Spec.Hard
	v.Put(view.ResourceQuotas, quota)
	return true
}
