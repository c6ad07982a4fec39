package pool

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

const orderedQueueSpec = "config: {orderedQueue: true}"

func runScenarios(t *testing.T, cases map[string]func(f *fixture)) {
	for name, scenario := range cases {
		t.Run(name, func(t *testing.T) { scenario(newFixture(t)) })
	}
}

// withGrantedClaim converges f to a state in which claim a/first is granted 5 of pool p's 10 CPUs.
func (f *fixture) withGrantedClaim(spec ...string) *fixture {
	f.addPool("p", "cpu=10", spec...)
	f.addClaim("a/first", "p", "cpu=5")
	f.converge()
	return f
}

func TestQueue(t *testing.T) {
	for name, tc := range map[string]struct {
		config               string
		claims, expected     []string
		available, exhausted string
	}{
		"an exact fit is granted, and a full pool is not exhausted": {
			"", []string{"cpu=6", "cpu=4"}, []string{"Unused", "Unused"}, "cpu=0, memory=1Gi", "",
		},
		"a claim is never granted partially": {
			"", []string{"cpu=1 memory=2Gi"}, []string{"PoolExhausted"}, "cpu=10, memory=1Gi", "memory 2Gi/1Gi",
		},
		"a newer claim that fits is granted before an older one that does not": {
			"", []string{"cpu=11", "cpu=4", "cpu=7"}, []string{"PoolExhausted", "Unused", "PoolExhausted"}, "cpu=6, memory=1Gi", "cpu 18/6",
		},
		"an ordered queue blocks only the resource that is short": {
			orderedQueueSpec, []string{"cpu=1", "cpu=10", "cpu=1", "memory=1Gi"}, []string{"Unused", "PoolExhausted", "QueueExhausted", "Unused"},
			"cpu=9, memory=0", "cpu 10/9",
		},
		"a claim larger than the pool does not block an ordered queue": {
			orderedQueueSpec, []string{"cpu=11", "cpu=1"}, []string{"PoolExhausted", "Unused"}, "cpu=9, memory=1Gi", "cpu 11/9",
		},
		"a claim larger than the pool is not reported as blocked": {
			orderedQueueSpec, []string{"cpu=1", "cpu=10", "cpu=11"}, []string{"Unused", "PoolExhausted", "PoolExhausted"}, "cpu=9, memory=1Gi",
			"cpu 21/9",
		},
		"an empty claim fits a full pool": {
			"", []string{"cpu=10", "cpu=0", ""}, []string{"Unused", "Unused", "Unused"}, "cpu=0, memory=1Gi", "",
		},
		"a negative claim adds no capacity": {
			"", []string{"cpu=-5", "cpu=15"}, []string{"Failed", "PoolExhausted"}, "cpu=10, memory=1Gi", "cpu 15/10",
		},
		"an out-of-range amount fails before any arithmetic": {
			"", []string{"cpu=1e999999999", "cpu=0e999999999"}, []string{"Failed", "Failed"}, "cpu=10, memory=1Gi", "",
		},
		"a resource that is not offered fails and blocks no other claim": {
			orderedQueueSpec, []string{"cpu=11 pods=1", "cpu=1"}, []string{"Failed", "Unused"}, "cpu=9, memory=1Gi", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.addPool("p", "cpu=10 memory=1Gi", tc.config)
			// Name order is the reverse of creation order, which must take precedence.
			getKey := func(i int) string { return fmt.Sprintf("a/v1.%d", 9-i) }
			for i, requested := range tc.claims {
				f.addClaim(getKey(i), "p", requested)
			}
			f.converge()
			for i, state := range tc.expected {
				f.assertClaimStates(getKey(i), state)
			}
			f.assertAvailable("p", tc.available)
			var exhausted []string
			for resourceName, exhaustion := range f.getPool("p").Status.Exhaustions {
				exhausted = append(exhausted, fmt.Sprintf("%s %s/%s", resourceName, &exhaustion.Requesting, &exhaustion.Available))
			}
			f.assertEqual("exhaustions", strings.Join(exhausted, ", "), tc.exhausted)
		})
	}
}

func TestResizeAndRelease(t *testing.T) {
	runScenarios(t, map[string]func(f *fixture){
		"growth that does not fit keeps the old grant": func(f *fixture) {
			f.withGrantedClaim().resizeClaim("a/first", "cpu=55")
			f.converge()
			f.assertClaimStates("a/first", "PoolExhausted")
			f.assertQuota("a", "p", "cpu=5")
			f.assertAvailable("p", "cpu=5")
			f.assertContains(f.getConditionMessage("a/first", "Exhausted"), "a/first", "cpu=55", "50 more", "5 of 10 free", "by cpu=45")
		},
		"growth queues behind claims that were already waiting": func(f *fixture) {
			f.withGrantedClaim(orderedQueueSpec).addClaim("b/large", "p", "cpu=6")
			f.resizeClaim("a/first", "cpu=6")
			f.converge()
			f.assertClaimStates("a/first", "QueueExhausted", "b/large", "PoolExhausted")
			f.deleteClaim("b/large")
			f.converge()
			f.assertQuota("a", "p", "cpu=6")
		},
		"a released claim is queued behind waiting claims": func(f *fixture) {
			f.withGrantedClaim().addClaim("b/large", "p", "cpu=6")
			f.converge()
			f.releaseClaim("a/first")
			f.converge()
			f.assertClaimStates("a/first", "PoolExhausted", "b/large", "Unused")
			f.assertEqual("annotation", f.getClaim("a/first").Annotations[v1beta2.AnnotationRelease], "")
		},
		"a released claim is granted again if no other claim waits": func(f *fixture) {
			f.withGrantedClaim().releaseClaim("a/first")
			f.converge()
			f.assertClaimStates("a/first", "Unused")
		},
		"a released claim keeps what is in use": func(f *fixture) {
			f.withGrantedClaim().setUsage("a", "cpu=2")
			f.addClaim("b/large", "p", "cpu=8")
			f.releaseClaim("a/first")
			f.converge()
			f.assertClaimStates("a/first", "PoolExhausted", "b/large", "Unused")
			f.assertQuota("a", "p", "cpu=2")
		},
		"a waiting claim keeps its queue position when released": func(f *fixture) {
			f.withGrantedClaim().addClaim("b/older", "p", "cpu=6")
			f.addClaim("c/younger", "p", "cpu=6")
			f.converge()
			f.releaseClaim("b/older")
			f.converge()
			f.deleteClaim("a/first")
			f.converge()
			f.assertClaimStates("b/older", "Unused", "c/younger", "PoolExhausted")
		},
	})
}

func TestCapacityIsReleased(t *testing.T) {
	runScenarios(t, map[string]func(f *fixture){
		"only once the smaller quota is enforced, and to the oldest claim": func(f *fixture) {
			f.withGrantedClaim().deleteClaim("a/first")
			f.addClaim("b/large", "p", "cpu=10")
			f.addClaim("c/small", "p", "cpu=1")
			f.reconcileOnce("p")
			f.reconcileOnce("p")
			f.assertAvailable("p", "cpu=5")
			f.assertClaimStates("b/large", "Reconciling", "c/small", "PoolExhausted")
			enforceQuota(f.View, f.getQuota("a", "p"))
			f.assertEqual("precondition count", fmt.Sprint(len(f.reconcileOnce("p").QuotaPreconditions)), "1")
			f.assertQuota("b", "p", "cpu=10")
		},
		"only as usage drops": func(f *fixture) {
			f.withGrantedClaim("{defaults: {cpu: 1}, config: {defaultsZero: false}}").setUsage("a", "cpu=4")
			f.deleteClaim("a/first")
			f.converge()
			f.assertQuota("a", "p", "cpu=1")
			f.assertAvailable("p", "cpu=7")
			f.setUsage("a", "cpu=1")
			f.converge()
			f.assertAvailable("p", "cpu=10")
		},
		"to a claim that replaces one in use, ahead of others": func(f *fixture) {
			f.withGrantedClaim().setUsage("a", "cpu=5")
			f.addClaim("b/large", "p", "cpu=10")
			f.deleteClaim("a/first")
			f.addClaim("a/first", "p", "cpu=5")
			f.converge()
			f.assertClaimStates("a/first", "InUse", "b/large", "PoolExhausted")
			f.assertAvailable("p", "cpu=5")
		},
		"when a claim moves to another pool": func(f *fixture) {
			f.withGrantedClaim().addPool("q", "cpu=10")
			moved := f.getClaim("a/first")
			moved.Spec.Pool = "q"
			f.Put(Claims, moved)
			f.converge()
			f.assertAvailable("p", "cpu=10")
			f.assertAvailable("q", "cpu=5")
			f.assertEqual("status.pool", f.getClaim("a/first").Status.Pool.Name, "q")
		},
		"when a namespace is deselected": func(f *fixture) {
			f.withGrantedClaim().addNamespace("a", "wind")
			f.converge()
			f.assertQuota("a", "p", "absent")
			f.assertAvailable("p", "cpu=10")
			f.assertClaimStates("a/first", "Failed")
			f.assertEqual("status.pool", f.getClaim("a/first").Status.Pool.Name, "")
		},
		"when a terminating namespace is deleted, even if its quota is deleted first": func(f *fixture) {
			f.withGrantedClaim().setUsage("a", "cpu=2")
			ns := f.addNamespace("a", "solar")
			ns.DeletionTimestamp = &ns.CreationTimestamp
			f.converge()
			f.Remove(view.ResourceQuotas, f.getQuota("a", "p"))
			f.converge()
			f.assertQuota("a", "p", "absent")
			f.assertAvailable("p", "cpu=8")
			f.Remove(view.Namespaces, ns)
			f.converge()
			f.assertAvailable("p", "cpu=10")
		},
	})
}

func TestAssignmentPrefersCapacityThenName(t *testing.T) {
	f := newFixture(t)
	f.addClaim("a/large", "", "cpu=4 pods=1")
	f.addClaim("a/huge", "", "cpu=99 pods=1")
	f.addClaim("a/unoffered", "", "secrets=1")
	f.addPool("cpu-only", "cpu=100")
	f.addPool("size-1", "cpu=1 pods=9")
	f.addPool("size-10", "cpu=10 pods=9")
	f.addPool("size-20", "cpu=20 pods=9")
	f.converge()
	f.assertEqual("large", f.getClaim("a/large").Spec.Pool, "size-10")
	f.assertEqual("huge", f.getClaim("a/huge").Spec.Pool, "size-1")
	f.assertClaimStates("a/large", "Unused", "a/huge", "PoolExhausted", "a/unoffered", "Failed")
}

func TestPoolDeletion(t *testing.T) {
	for _, deleteBound := range []bool{false, true} {
		f := newFixture(t).withGrantedClaim(fmt.Sprintf("config: {deleteBoundResources: %t}", deleteBound))
		waiting := f.addClaim("b/waiting", "p", "cpu=6")
		waiting.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(f.getPool("p"), Pools.GVK)}
		f.converge()
		f.assertEqual("inherited references", fmt.Sprint(len(f.getClaim("b/waiting").OwnerReferences)), "1")
		f.deletePool("p")
		if result := f.reconcileOnce("p"); len(result.Pool.After.Finalizers) == 0 {
			t.Error("the finalizer was removed before the quotas and references")
		}
		f.converge()
		f.assertQuota("a", "p", "absent")
		f.assertClaimStates("b/waiting", "Failed")
		if f.getPool("p") != nil || len(f.getClaim("b/waiting").OwnerReferences) > 0 || (f.getClaim("a/first") == nil) != deleteBound {
			t.Errorf("deleteBoundResources %t left %v and %v", deleteBound, f.getPool("p"), Claims.List(f.View))
		}
	}
}

func BenchmarkComputeDesiredStateSteadyState(b *testing.B) {
	for _, claims := range []int{300, 3000} {
		b.Run(fmt.Sprint(claims), func(b *testing.B) {
			f := newFixture(b)
			f.addPool("p", "cpu=10000 memory=10Ti")
			for i := range claims {
				f.addClaim(fmt.Sprintf("%s/c%d", f.addNamespace(fmt.Sprint("n", i/6), "solar").Name, i), "p", "cpu=1 memory=1Gi")
			}
			f.converge()
			for b.Loop() {
				ComputeDesiredState(f.View, "p", Options{Now: f.now})
			}
		})
	}
}

func TestClaimWithoutNamespaceIsIgnored(t *testing.T) {
	f := newFixture(t).withGrantedClaim()
	f.addClaim("a/unassigned", Unassigned, "cpu=1")
	f.addClaim("a/orphaned", "missing", "cpu=1")
	f.Remove(view.ResourceQuotas, f.getQuota("a", "p"))
	f.Remove(view.Namespaces, view.Namespaces.Get(f.View, "", "a"))
	for _, name := range []string{"p", Unassigned, "missing"} {
		if result := ComputeDesiredState(f.View, name, Options{Now: f.now, GracePeriod: time.Second}); len(result.Claims) > 0 ||
			result.RequeueAfter > 0 {
			t.Errorf("pool %q writes %d claims, and requeues after %v", name, len(result.Claims), result.RequeueAfter)
		}
	}
	f.converge()
	if f.getPool("p").Status.ClaimCount != 0 {
		t.Errorf("the pool still grants %v", f.getPool("p").Status.Claims)
	}
}
