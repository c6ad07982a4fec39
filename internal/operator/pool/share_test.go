package pool

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

const solarLimitKey = v1beta2.AnnotationPrefixTenantLimit + "solar"

// newSharedPool returns pool p of cpu=10 and pods=10, in which each tenant is limited to cpu=6.
// Tenant solar has the namespaces a and b, and tenant wind has c.
func newSharedPool(t *testing.T, spec ...string) *fixture {
	f := newFixture(t)
	f.addTenant("solar", "a", "b")
	f.addTenant("wind", "c")
	f.addPool("p", "cpu=10 pods=10", spec...)
	f.annotatePool(v1beta2.AnnotationTenantLimit, "cpu=6")
	return f
}

func (f *fixture) buildAnnotatedPool(key, value string) *v1beta2.ResourcePool {
	p := f.getPool("p")
	metav1.SetMetaDataAnnotation(&p.ObjectMeta, key, value)
	return p
}

func (f *fixture) annotatePool(key, value string) {
	f.Put(Pools, f.buildAnnotatedPool(key, value))
	f.converge()
}

func (f *fixture) assertExhaustion(expected string) {
	f.t.Helper()
	requesting := amounts{}
	for name, exhaustion := range f.getPool("p").Status.Exhaustions {
		requesting[name] = exhaustion.Requesting
	}
	f.assertEqual("exhaustion", formatAmounts(requesting), expected)
}

func TestClaimBeyondShareAffectsNoOtherClaim(t *testing.T) {
	f := newSharedPool(t, orderedQueueSpec)
	f.addClaim("a/first", "p", "cpu=4 pods=9")
	f.addClaim("b/second", "p", "cpu=3")
	f.addClaim("b/larger-than-pool", "p", "cpu=50")
	f.addClaim("c/other", "p", "cpu=4")
	f.converge()

	f.assertClaimStates("a/first", "Unused", "b/second", "ShareExhausted", "b/larger-than-pool", "ShareExhausted", "c/other", "Unused")
	f.assertEqual("message", f.getConditionMessage("b/second", v1beta2.ConditionExhausted),
		`claim b/second needs cpu=3 but tenant "solar" has 2 left of its share of 6 in pool "p": `+
			"lower the claim by cpu=1, shrink another claim, or have an administrator raise the share")
	f.assertExhaustion("nothing")
	if !meta.IsStatusConditionFalse(f.getPool("p").Status.Conditions, v1beta2.ConditionExhausted) {
		t.Errorf("the pool has the conditions %v, expected Exhausted=False", f.getPool("p").Status.Conditions)
	}
}

func TestWaitingClaimsExhaustPoolOnlyUpToShare(t *testing.T) {
	f := newSharedPool(t)
	f.addClaim("c/other", "p", "cpu=6")
	f.addClaim("a/first", "p", "cpu=5")
	f.addClaim("b/second", "p", "cpu=5")
	f.converge()
	f.assertClaimStates("a/first", "PoolExhausted", "b/second", "ShareExhausted")
	f.assertContains(f.getConditionMessage("b/second", v1beta2.ConditionExhausted), `older claims of tenant "solar"`)
	f.assertExhaustion("cpu=5")

	f.addClaim("b/small", "p", "cpu=2")
	f.converge()
	f.assertClaimStates("b/small", "Unused", "a/first", "ShareExhausted")
	f.assertExhaustion("nothing")
}

func TestChangingShare(t *testing.T) {
	f := newSharedPool(t)
	f.addClaim("a/large", "p", "cpu=8 pods=4")
	f.annotatePool(v1beta2.AnnotationTenantLimit, "cpu=1, pods=3")
	f.annotatePool(solarLimitKey, "cpu=8")
	f.assertContains(f.getConditionMessage("a/large", v1beta2.ConditionExhausted), "needs pods=4 but", "lower the claim by pods=1,")

	f.annotatePool(solarLimitKey, "cpu=8,pods=4")
	f.addClaim("c/other", "p", "cpu=2")
	f.converge()
	f.assertClaimStates("a/large", "Unused", "c/other", "ShareExhausted")

	f.annotatePool(solarLimitKey, "cpu=0")
	f.assertQuota("a", "p", "cpu=8, pods=4")
	f.assertDenial(f.validate(Claims, f.buildResizedClaim("a/large", "cpu=9 pods=4"), f.getClaim("a/large")),
		"cpu=9 (1 more than it has)", "has 0 left of its share of 0")
	f.assertDenial(f.validate(Claims, f.buildResizedClaim("a/large", "cpu=7 pods=4"), f.getClaim("a/large")))
	f.resizeClaim("a/large", "cpu=7 pods=4")
	f.converge()
	f.assertQuota("a", "p", "cpu=7, pods=4")
}

func TestDrainingCapacityCountsAgainstShare(t *testing.T) {
	f := newSharedPool(t)
	f.addClaim("a/old", "p", "cpu=6")
	f.converge()
	f.setUsage("a", "cpu=4")
	f.deleteClaim("a/old")
	f.addClaim("b/new", "p", "cpu=3")
	f.converge()
	f.assertClaimStates("b/new", "ShareExhausted")

	f.setUsage("a", "cpu=3")
	f.converge()
	f.assertClaimStates("b/new", "Unused")
}

func TestMovedNamespaceCountsAgainstItsNewTenant(t *testing.T) {
	f := newSharedPool(t)
	f.addClaim("a/moved", "p", "cpu=4")
	f.addClaim("c/own", "p", "cpu=4")
	f.converge()
	f.addTenant("wind", "a", "c")
	f.addClaim("c/more", "p", "cpu=1")
	f.converge()
	f.assertClaimStates("a/moved", "Unused", "c/own", "Unused", "c/more", "ShareExhausted")
}

func TestNamespaceWithoutTenantHasItsOwnShare(t *testing.T) {
	f := newSharedPool(t)
	f.addNamespace("platform", "solar")
	f.addClaim("platform/large", "p", "cpu=7")
	f.converge()
	f.assertContains(f.getConditionMessage("platform/large", v1beta2.ConditionExhausted), `namespace "platform" has 6 left`)
}

func TestUnassignedClaimGetsPoolWithinShare(t *testing.T) {
	f := newSharedPool(t)
	f.addPool("q", "cpu=10")
	f.addClaim("a/large", Unassigned, "cpu=7")
	f.converge()
	f.assertEqual("pool", f.getClaim("a/large").Spec.Pool, "q")
}

func TestShareCoversNamespacesThatAreNotRestoredYet(t *testing.T) {
	source := newSharedPool(t)
	source.addClaim("a/running", "p", "cpu=4")
	source.addClaim("b/waiting", "p", "cpu=4")
	source.reconcileWithBackup()

	target := newRestoreTarget(source)
	target.Remove(view.Namespaces, view.Namespaces.Get(target.View, "", "a"))
	target.addTenant("solar", "b")
	target.restorePool(source)
	target.reconcileWithBackup()
	target.restoreClaim(source, "b/waiting")
	target.reconcileWithBackup()
	target.assertGrants(source.getGrants())
}

func TestComputeShares(t *testing.T) {
	f := newSharedPool(t)
	f.addClaim("a/web", "p", "cpu=2 pods=1")
	f.addClaim("b/web", "p", "cpu=3")
	f.addClaim("c/web", "p", "cpu=2 pods=7")
	f.converge()
	for tenantName, tc := range map[string]struct {
		namespaces           []string
		allocated, available string
	}{
		"solar": {[]string{"a", "b"}, "cpu=5, pods=1", "cpu=1, pods=2"},
		"wind":  {[]string{"c"}, "cpu=2, pods=7", "cpu=3, pods=2"},
	} {
		shares, err := ComputeShares(f.getPool("p"), map[string][]string{tenantName: tc.namespaces})
		share := shares[tenantName]
		if err != nil {
			t.Fatal(err)
		}
		f.assertEqual("limit of "+tenantName, formatAmounts(share.Limit), "cpu=6")
		f.assertEqual("allocated to "+tenantName, formatAmounts(share.Allocated), tc.allocated)
		f.assertEqual("available to "+tenantName, formatAmounts(share.Available), tc.available)
	}
}

func TestInvalidTenantLimits(t *testing.T) {
	const key = v1beta2.AnnotationTenantLimit
	for name, tc := range map[string]struct{ key, value, expected string }{
		"an empty value":        {key, "", "must be resource=amount"},
		"a missing amount":      {key, "cpu=1,pods", `entry "pods" must be`},
		"an unknown resource":   {key, "requests.cpu=1", `"requests.cpu" is not in spec.quota.hard, which has cpu=10, pods=10`},
		"a repeated resource":   {key, "cpu=1,cpu=2", "listed twice"},
		"a malformed amount":    {solarLimitKey, "cpu=1 pods=2", `amount "1 pods=2" of cpu`},
		"a negative amount":     {solarLimitKey, "cpu=-1", "greater than or equal to 0"},
		"a fractional count":    {key, "pods=1.5", "must be an integer"},
		"an oversized exponent": {key, "cpu=1e999999999", `amount "1e999999999" of cpu`},
		"a misspelled key":      {key + ".solar", "cpu=1", "use capstan.dev/tenant-limit or tenant-limit.capstan.dev/<tenant>"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newSharedPool(t)
			f.addClaim("a/old", "p", "cpu=1")
			f.converge()
			f.assertDenial(f.validate(Pools, f.buildAnnotatedPool(tc.key, tc.value), f.getPool("p")), "["+tc.key+"]", tc.expected)

			// Capsule's operator does not validate the annotations.
			f.annotatePool(tc.key, tc.value)
			f.addClaim("a/new", "p", "cpu=1")
			f.converge()
			f.assertContains(f.getPoolReadyCondition("p").Message, tc.expected)
			f.assertGrants(map[string]string{"a/old": "cpu=1"})
			f.assertDenial(f.validate(Pools, f.buildAnnotatedPool("unrelated", "value"), f.getPool("p")))
		})
	}
}

func TestLimitOfMissingTenantCausesWarning(t *testing.T) {
	f := newSharedPool(t)
	findings := f.validate(Pools, f.buildAnnotatedPool(v1beta2.AnnotationPrefixTenantLimit+"sloar", "cpu=8"), f.getPool("p"))
	f.assertDenial(findings)
	f.assertContains(admission.Summarize(findings), `tenant "sloar" does not exist`)
}
