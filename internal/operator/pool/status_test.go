package pool

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

func TestConditions(t *testing.T) {
	runScenarios(t, map[string]func(f *fixture){
		"nothing is Ready before Kubernetes enforces it": func(f *fixture) {
			f.addPool("p", "cpu=10")
			f.addClaim("a/first", "p", "cpu=5")
			f.reconcileOnce("p")
			f.reconcileOnce("p")
			f.assertEqual("pool", f.getPoolReadyCondition("p").Reason, "Reconciling")
			f.assertClaimStates("a/first", "")
			f.now = f.now.Add(time.Minute)
			f.reconcileOnce("p")
			f.assertClaimStates("a/first", "Reconciling")
			f.converge()
			f.assertEqual("pool", f.getPoolReadyCondition("p").Reason, "Succeeded")
			f.assertClaimStates("a/first", "Unused")
		},
		"a newer claim does not delay the status of an enforced grant": func(f *fixture) {
			f.withGrantedClaim().addClaim("a/second", "p", "cpu=1")
			f.reconcileOnce("p")
			enforceQuota(f.View, f.getQuota("a", "p"))
			f.addClaim("a/third", "p", "cpu=1")
			f.reconcileOnce("p")
			f.assertClaimStates("a/first", "Unused", "a/second", "Unused", "a/third", "")
		},
		"a claim without a pool fails after the grace period": func(f *fixture) {
			f.addClaim("a/early", "p", "cpu=1")
			f.now = f.now.Add(f.reconcileOnce("p").RequeueAfter)
			f.assertClaimStates("a/early", "Reconciling")
			f.reconcileOnce("p")
			f.assertClaimStates("a/early", "Failed")
			f.assertContains(f.getConditionMessage("a/early", "Ready"), `pool "p" does not exist`)
		},
		"usage within the defaults marks no claim as in use": func(f *fixture) {
			f.withGrantedClaim("defaults: {cpu: 2}").setUsage("a", "cpu=2")
			f.converge()
			f.assertClaimStates("a/first", "Unused")
		},
		"a claim reports the usage above the defaults": func(f *fixture) {
			f.withGrantedClaim("defaults: {cpu: 2}")
			for _, step := range [][2]string{{"cpu=3", "cpu=1"}, {"cpu=4", "cpu=2"}, {"cpu=1", "nothing"}} {
				f.setUsage("a", step[0])
				f.converge()
				f.assertEqual("used", formatAmounts(Claims.Get(f.View, "a", "first").Status.Allocation.Used), step[1])
			}
		},
		"a change of usage alone can be deferred": func(f *fixture) {
			reconcile := func(used string) string {
				f.setUsage("a", used)
				result := ComputeDesiredState(f.View, "p", Options{Now: f.now, DefersUsage: true})
				applyResult(f.View, result)
				return formatAmounts(f.getClaim("a/first").Status.Allocation.Used)
			}
			f.withGrantedClaim()
			f.assertEqual("used when Bound becomes true", reconcile("cpu=1"), "cpu=1")
			f.assertEqual("used while Bound stays true", reconcile("cpu=2"), "cpu=1")
			changes := ListUsageChanges(f.View, "a")
			if len(changes) != 1 || !IsUsageChange(changes[0].Before, changes[0].After) {
				f.t.Fatalf("ListUsageChanges returned %+v, expected one change of usage", changes)
			}
			storeChanges(f.View, Claims, changes...)
			f.assertEqual("used after the deferred change", reconcile("cpu=2"), "cpu=2")
			if changes := ListUsageChanges(f.View, "a"); len(changes) > 0 {
				f.t.Fatalf("ListUsageChanges returned %+v for a current status", changes)
			}
			f.assertEqual("used when Bound becomes false", reconcile("cpu=0"), "nothing")
		},
		"coverage is independent of a resource's unit": func(f *fixture) {
			f.addPool("p", "cpu=10 memory=10Gi")
			f.addClaim("a/memory", "p", "memory=4Gi")
			f.addClaim("a/both", "p", "cpu=1 memory=1Gi")
			f.addClaim("a/duplicate", "p", "cpu=1 memory=1Gi")
			f.converge()
			f.setUsage("a", "cpu=1 memory=1Gi")
			f.converge()
			f.assertClaimStates("a/memory", "Unused", "a/both", "InUse", "a/duplicate", "Unused")
		},
		"an invalid selector changes nothing": func(f *fixture) {
			p := f.withGrantedClaim().getPool("p")
			p.Spec.Selectors[0].MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "team", Operator: "Like"}}
			f.Put(Pools, p)
			f.converge()
			f.assertContains(f.getPoolReadyCondition("p").Message, "spec.selectors", "Like")
			f.assertQuota("a", "p", "cpu=5")
		},
	})
}

func TestOvercommittedPoolFailsAndKeepsGrants(t *testing.T) {
	f := newFixture(t)
	p := f.addPool("p", "cpu=10")
	p.Status.Claims = map[string][]v1beta2.Grant{}
	for _, c := range []*v1beta2.ResourcePoolClaim{f.addClaim("a/large", "p", "cpu=15"), f.addClaim("b/negative", "p", "cpu=-5")} {
		p.Status.Claims[c.Namespace] = []v1beta2.Grant{{Name: c.Name, Namespace: c.Namespace, UID: c.UID, Claims: c.Spec.Claim}}
	}
	f.addClaim("c/new", "p", "cpu=1")
	f.converge()
	f.assertClaimStates("a/large", "Unused", "b/negative", "Failed", "c/new", "PoolExhausted")
	f.assertQuota("a", "p", "cpu=15")
	f.assertAvailable("p", "cpu=0")
	f.assertContains(f.getPoolReadyCondition("p").Message, "overcommitted by cpu=5")

	f.resizeClaim("a/large", "cpu=9")
	f.converge()
	f.assertClaimStates("c/new", "Unused")
	f.assertEqual("pool", f.getPoolReadyCondition("p").Reason, "Succeeded")
}

func TestExhaustedPoolNamesClaims(t *testing.T) {
	f := newFixture(t).withGrantedClaim()
	for _, step := range []struct{ key, expected string }{
		{"b/first", "claim b/first does not fit in cpu (6 requested, 5 available)"},
		{"a/second", "claims b/first, a/second do not fit in cpu (12 requested, 5 available)"},
		{"a/third", "claims b/first, a/second, a/third do not fit in cpu (18 requested, 5 available)"},
		{"a/fourth", "claims b/first, a/second, a/third and 1 more do not fit in cpu (24 requested, 5 available)"},
	} {
		f.addClaim(step.key, "p", "cpu=6")
		f.converge()
		f.assertEqual("message", meta.FindStatusCondition(f.getPool("p").Status.Conditions, v1beta2.ConditionExhausted).Message, step.expected)
	}
}
