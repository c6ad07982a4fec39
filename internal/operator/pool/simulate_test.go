package pool

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

func TestSimulateFailsAtIterationLimit(t *testing.T) {
	f := newFixture(t)
	f.addPool("p", "cpu=10")
	// Overwriting spec.hard after each write keeps the quotas different from their desired state.
	err := Simulate(f.View, f.now, sets.New("p"), func(quota *corev1.ResourceQuota) corev1.ResourceList {
		quota.Spec.Hard = parseAmounts("cpu=1")
		return nil
	})
	f.assertEqual("error", fmt.Sprint(err), `pools ["p"] did not converge in 100 iterations`)
}

func TestSimulateConvergesOnLongChainOfResizes(t *testing.T) {
	// Claim i exchanges resource i for resource i+1, which claim i+1 has to release first.
	const claimCount = baseIterationLimit + 10
	formatUnit := func(i int) string { return fmt.Sprintf("requests.example.com/r%d=1 ", i) }
	f := newFixture(t)
	hard := formatUnit(claimCount)
	for i := range claimCount {
		hard += formatUnit(i)
		f.addClaim(fmt.Sprint("a/c", i), "p", formatUnit(i))
	}
	f.addPool("p", hard)
	f.converge()

	for i := range claimCount {
		f.resizeClaim(fmt.Sprint("a/c", i), formatUnit(i+1))
	}
	f.converge()
	f.assertClaimStates("a/c0", "Unused")
}
