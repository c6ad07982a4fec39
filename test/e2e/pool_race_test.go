package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

// watchCapacityInvariant records the changes to a pool and its quotas. The returned function
// replays them in resourceVersion order, and asserts after each that the pool is not overcommitted.
func (p *cpuPool) watchCapacityInvariant() func() {
	t := p.t
	c := p.cluster.Client
	pools := harness.Watch[client.Object](t, c, &v1beta2.ResourcePoolList{}, client.MatchingFields{"metadata.name": p.Name})
	quotas := harness.Watch[client.Object](t, c, &corev1.ResourceQuotaList{}, client.MatchingLabels{v1beta2.LabelPool: p.Name})
	return func() {
		t.Helper()
		// The sandbox has one etcd, so versions of different kinds can be compared.
		getVersion := func(change harness.Change[client.Object]) int {
			number, err := strconv.Atoi(change.Object.GetResourceVersion())
			harness.Must(t, err)
			return number
		}
		changes := slices.Concat(pools.ListChanges(t), quotas.ListChanges(t))
		slices.SortFunc(changes, func(a, b harness.Change[client.Object]) int { return cmp.Compare(getVersion(a), getVersion(b)) })
		var hard int64
		usable := map[string]int64{}
		for _, change := range changes {
			switch obj := change.Object.(type) {
			case *v1beta2.ResourcePool:
				hard = getMilliCPU(obj.Spec.Quota.Hard)
				if allocation := obj.Status.Allocation; getMilliCPU(allocation.Available) < 0 || getMilliCPU(allocation.Used) > hard {
					t.Fatalf("at version %d a pool of %dm has %+v", getVersion(change), hard, allocation)
				}
			case *corev1.ResourceQuota:
				usable[obj.Namespace] = max(getMilliCPU(obj.Spec.Hard), getMilliCPU(obj.Status.Hard), getMilliCPU(obj.Status.Used))
			}
			var total int64
			for _, amount := range usable {
				total += amount
			}
			if total > hard {
				t.Fatalf("at version %d a pool of %dm has quotas of %v", getVersion(change), hard, usable)
			}
		}
	}
}

// runConcurrently runs calls in parallel. Each may be admitted or denied; any other error fails the test.
func (p *cpuPool) runConcurrently(calls ...func() error) {
	p.t.Helper()
	errs := make([]error, len(calls))
	var group sync.WaitGroup
	for i, call := range calls {
		group.Go(func() { errs[i] = call() })
	}
	group.Wait()
	harness.Must(p.t, errors.Join(slices.DeleteFunc(errs, apierrors.IsForbidden)...))
}

// waitEvaluated waits until each claim is granted or exhausted, and returns the sum of their grants.
func (p *cpuPool) waitEvaluated(claims []*v1beta2.ResourcePoolClaim) (milliCPU int64) {
	p.t.Helper()
	p.cluster.WaitReady(p.t, p.ResourcePool)
	for _, claim := range claims {
		p.cluster.WaitReady(p.t, claim)
		milliCPU += getMilliCPU(claim.Status.Allocation.Hard)
	}
	return milliCPU
}

func TestConcurrentResizesNeverOvercommitAPool(t *testing.T) {
	t.Parallel()
	p, namespaces := createReadyPool(t, "10", 4)
	assertInvariant := p.watchCapacityInvariant()
	var claims []*v1beta2.ResourcePoolClaim
	for _, namespace := range namespaces {
		claims = append(claims, p.createClaim(namespace, "web", "1", v1beta2.ReasonUnused))
	}
	resizeAll := func(cpu int) {
		var calls []func() error
		for _, claim := range claims {
			calls = append(calls, func() error { return p.cluster.MergePatch(t, claim, buildClaimPatch(cpu)) })
		}
		p.runConcurrently(calls...)
	}
	for range 4 {
		// The pool has capacity for exactly one of these increases.
		resizeAll(5)
		if granted := p.waitEvaluated(claims); granted != 8000 {
			t.Fatalf("the claims hold %dm, expected 5+1+1+1", granted)
		}
		resizeAll(1)
		p.waitAvailable("6")
	}
	assertInvariant()
}

func TestConcurrentShrinkAndGrantsNeverOvercommitAPool(t *testing.T) {
	t.Parallel()
	p, namespaces := createReadyPool(t, "12", 3)
	c := p.cluster
	assertInvariant := p.watchCapacityInvariant()
	for round := range 6 {
		var claims []*v1beta2.ResourcePoolClaim
		var calls []func() error
		for i := range 6 {
			claim := p.newClaim(namespaces[i%3], fmt.Sprintf("claim-%d-%d", round, i), "2")
			claims = append(claims, claim)
			calls = append(calls, func() error { return c.Create(t.Context(), claim) })
		}
		// The shrink starts later in each round, to vary how it interleaves with the grants.
		p.runConcurrently(calls[:round]...)
		p.runConcurrently(append(calls[round:], func() error { return c.MergePatch(t, p.ResourcePool, buildPoolPatch(4)) })...)
		if granted := p.waitEvaluated(claims); granted != getMilliCPU(p.Spec.Quota.Hard) {
			t.Fatalf("the claims hold %dm of %v", granted, p.Spec.Quota.Hard)
		}
		for _, claim := range claims {
			harness.Must(t, c.Delete(t.Context(), claim))
		}
		harness.Must(t, c.MergePatch(t, p.ResourcePool, buildPoolPatch(12)))
		p.waitAvailable("12")
	}
	assertInvariant()
}

func TestPodsCreatedDuringClaimDeletionAreCounted(t *testing.T) {
	t.Parallel()
	p, namespaces := createReadyPool(t, "4", 2)
	c := p.cluster
	assertInvariant := p.watchCapacityInvariant()
	for round := range 3 {
		claim := p.createClaim(namespaces[round%2], "web", "4", v1beta2.ReasonUnused)
		pod := harness.NewPod(namespaces[round%2], "web", "cpu", "4")
		competing := p.createClaim(namespaces[1-round%2], "competing", "4", v1beta2.ReasonFailed)
		p.runConcurrently(func() error { return c.Delete(t.Context(), claim) }, func() error { return c.Create(t.Context(), pod) })
		harness.WaitUntil(t, func() error {
			quota := p.newQuota(claim.Namespace)
			harness.Must(t, c.Refresh(t, quota))
			if c.Refresh(t, claim) == nil || getMilliCPU(quota.Status.Hard) == 0 {
				return nil
			}
			return errors.New("the quota has not shrunk")
		})
		harness.Must(t, client.IgnoreNotFound(c.Delete(t.Context(), pod)))
		harness.WaitUntil(t, func() error { return client.IgnoreNotFound(c.Delete(t.Context(), claim)) })
		p.waitBound(competing, v1beta2.ReasonUnused)
		harness.Must(t, c.Delete(t.Context(), competing))
	}
	assertInvariant()
}
