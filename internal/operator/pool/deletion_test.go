package pool

import (
	"testing"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

func TestClaimInUseCanBeRemovedIfOtherGrantsCoverUsage(t *testing.T) {
	for name, tc := range map[string]struct {
		otherClaim     string
		expectedDenial []string
	}{
		"the other grant covers all usage": {otherClaim: "cpu=3"},
		"the other grant covers a part":    {otherClaim: "cpu=2", expectedDenial: []string{"workloads use cpu=1"}},
		"the other claim is waiting":       {otherClaim: "cpu=9", expectedDenial: []string{"workloads use cpu=3"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.addPool("p", "cpu=10")
			f.addClaim("a/old", "p", "cpu=4")
			f.addClaim("a/new", "p", tc.otherClaim)
			f.converge()
			f.setUsage("a", "cpu=3")
			f.converge()
			f.assertClaimStates("a/old", v1beta2.ReasonInUse)
			f.assertDenial(f.validate(Claims, nil, f.getClaim("a/old")), tc.expectedDenial...)
			moved := f.getClaim("a/old")
			moved.Spec.Pool = "q"
			f.assertDenial(f.validate(Claims, moved, f.getClaim("a/old")), tc.expectedDenial...)
		})
	}
}

func TestTerminatingPoolListsNoRevokedGrant(t *testing.T) {
	for _, spec := range []string{"", "config: {deleteBoundResources: true}"} {
		f := newFixture(t)
		f.addPool("p", "pods=4", spec).Finalizers = []string{"example.com/hold"}
		f.addClaim("a/granted", "p", "pods=3")
		f.addClaim("b/waiting", "p", "pods=3")
		f.converge()
		f.deletePool("p")
		f.converge()

		status := f.getPool("p").Status
		if status.ClaimCount+len(status.Claims)+status.NamespaceCount+len(status.Namespaces)+len(status.Exhaustions) > 0 {
			t.Errorf("spec %q: status is %+v, expected no grant, namespace or exhaustion", spec, status)
		}
		f.assertEqual("used", formatAmounts(status.Allocation.Used), "pods=0")
		f.assertEqual("reason of Ready", f.getPoolReadyCondition("p").Reason, v1beta2.ReasonReconciling)
	}
}

func TestTerminatingPoolRetriesClaimDeletion(t *testing.T) {
	f := newFixture(t)
	f.addPool("p", "pods=4", "config: {deleteBoundResources: true}")
	f.addClaim("a/granted", "p", "pods=3")
	f.converge()
	f.deletePool("p")
	interrupted := ComputeDesiredState(f.View, "p", Options{Now: f.now})
	interrupted.Claims = nil
	applyResult(f.View, interrupted)
	f.converge()
	if f.getClaim("a/granted") != nil {
		t.Error("claim a/granted exists, expected it to be deleted with its pool")
	}
}
