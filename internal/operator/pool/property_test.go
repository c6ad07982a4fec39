package pool

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
	"pgregory.net/rapid"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

var tenantNames = []string{"solar", "wind"}

// TestPoolIsNeverOvercommitted interleaves users, Kubernetes and an operator that
// can stop between any two writes. Claims bypass admission, as they do in a race.
func TestPoolIsNeverOvercommitted(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.steps": "100"} {
			if err := flag.Set(name, value); err != nil {
				t.Fatal(err)
			}
		}
	}
	namespaces := rapid.SampledFrom([]string{"a", "b", "c"})
	keys := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf("%s/c%d", namespaces.Draw(t, "namespace"), rapid.IntRange(0, 1).Draw(t, "claim"))
	})
	generateAmounts := func(minimum, maximum int) *rapid.Generator[string] {
		return rapid.Custom(func(t *rapid.T) string {
			return fmt.Sprintf("cpu=%d pods=%d", rapid.IntRange(minimum, maximum).Draw(t, "cpu"), rapid.IntRange(0, maximum).Draw(t, "pods"))
		})
	}
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t)
		f.addTenant("solar", "a", "b")
		f.addTenant("wind", "c")
		f.addPool("p", "cpu=10 pods=10", rapid.SampledFrom([]string{"", orderedQueueSpec, "defaults: {cpu: 1}"}).Draw(t, "spec"))
		f.converge()
		onClaim := func(action func(t *rapid.T, key string)) func(*rapid.T) {
			return func(t *rapid.T) {
				if key := keys.Draw(t, "key"); f.getClaim(key) != nil {
					action(t, key)
				}
			}
		}
		onQuota := func(action func(t *rapid.T, quota *corev1.ResourceQuota)) func(*rapid.T) {
			return func(t *rapid.T) {
				if quota := f.getQuota(namespaces.Draw(t, "namespace"), "p"); quota != nil {
					action(t, quota)
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"create":  func(t *rapid.T) { f.addClaim(keys.Draw(t, "key"), "p", generateAmounts(-1, 8).Draw(t, "size")) },
			"resize":  onClaim(func(t *rapid.T, key string) { f.resizeClaim(key, generateAmounts(-1, 12).Draw(t, "size")) }),
			"release": onClaim(func(_ *rapid.T, key string) { f.releaseClaim(key) }),
			"delete":  onClaim(func(_ *rapid.T, key string) { f.deleteClaim(key) }),
			"resize the pool": func(t *rapid.T) {
				p := f.getPool("p")
				p.Generation = p.Generation + 1
				p.Spec.Quota.Hard = parseAmounts(generateAmounts(0, 14).Draw(t, "hard"))
				if len(f.validate(Pools, p, f.getPool("p"))) == 0 {
					f.Put(Pools, p)
				}
			},
			"relabel": func(t *rapid.T) {
				ns := view.Namespaces.Get(f.View, "", namespaces.Draw(t, "namespace")).DeepCopy()
				ns.Labels["team"] = rapid.SampledFrom([]string{"solar", "solar", "solar", "wind"}).Draw(t, "team")
				ns.Labels[v1beta2.LabelTenant] = rapid.SampledFrom(tenantNames).Draw(t, "tenant")
				f.Put(view.Namespaces, ns)
			},
			"change a share": func(t *rapid.T) {
				key := rapid.SampledFrom([]string{v1beta2.AnnotationTenantLimit, solarLimitKey}).Draw(t, "annotation")
				f.Put(Pools, f.buildAnnotatedPool(key, fmt.Sprint("cpu=", rapid.IntRange(0, 12).Draw(t, "limit"))))
			},
			"reconcile": func(t *rapid.T) { assertWithinShares(t, f, func() { f.reconcileOnce("p") }) },
			"reconcile and crash": func(t *rapid.T) {
				result := ComputeDesiredState(f.View, "p", Options{Now: f.now})
				result.Quotas = slices.DeleteFunc(result.Quotas, func(Change[corev1.ResourceQuota]) bool { return rapid.Bool().Draw(t, "lost") })
				result.Claims = slices.DeleteFunc(result.Claims, func(Change[v1beta2.ResourcePoolClaim]) bool { return rapid.Bool().Draw(t, "lost") })
				assertWithinShares(t, f, func() { applyResult(f.View, result) })
			},
			"converge": func(t *rapid.T) { assertWithinShares(t, f, f.converge) },
			"enforce":  onQuota(func(_ *rapid.T, quota *corev1.ResourceQuota) { enforceQuota(f.View, quota) }),
			"fill the quota": onQuota(func(_ *rapid.T, quota *corev1.ResourceQuota) {
				quota.Status.Used = quotav1.Max(quota.Status.Used, quota.Status.Hard)
				f.Put(view.ResourceQuotas, quota)
			}),
			"stop workloads": onQuota(func(t *rapid.T, quota *corev1.ResourceQuota) {
				quota.Status.Used = resourcequota.ComputeExcess(quota.Status.Used, parseAmounts(generateAmounts(0, 8).Draw(t, "stopped")))
				f.Put(view.ResourceQuotas, quota)
			}),
			"": func(t *rapid.T) { assertNotOvercommitted(t, f) },
		})
		for _, quota := range view.ResourceQuotas.List(f.View) {
			f.setUsage(quota.Namespace, "")
		}
		f.converge()
		assertNotOvercommitted(t, f)
		assertConverged(t, f)
	})
}

// assertNotOvercommitted compares the pool's capacity with all that its namespaces use or are allowed to use.
func assertNotOvercommitted(t *rapid.T, f *fixture) {
	p := f.getPool("p")
	var usable amounts
	for _, quota := range view.ResourceQuotas.List(f.View) {
		maximum := quotav1.Max(quota.Spec.Hard, quotav1.Max(quota.Status.Hard, quota.Status.Used))
		usable = quotav1.Add(usable, quotav1.SubtractWithNonNegativeResult(maximum, p.Spec.Defaults))
	}
	for description, total := range map[string]amounts{"namespaces can use": usable, "status.allocation.used is": p.Status.Allocation.Used} {
		if fits, _ := quotav1.LessThanOrEqual(total, p.Spec.Quota.Hard); !fits {
			t.Fatalf("%s %s in a pool of %s", description, formatAmounts(total), formatAmounts(p.Spec.Quota.Hard))
		}
	}
	if len(quotav1.IsNegative(p.Status.Allocation.Available)) > 0 {
		t.Fatalf("available is %s", formatAmounts(p.Status.Allocation.Available))
	}
}

// getShareUsage returns the CPU that pool p has allocated to a tenant and the tenant's limit, without the code under test.
func (f *fixture) getShareUsage(tenantName string) (allocated, limit int64) {
	p := f.getPool("p")
	for _, ns := range view.NamespacesByTenant.Find(f.View, tenantName) {
		draining := p.Status.Draining[ns.Name]
		allocated += draining.Cpu().Value()
		for _, grant := range p.Status.Claims[ns.Name] {
			allocated += grant.Claims.Cpu().Value()
		}
	}
	text := cmp.Or(p.Annotations[v1beta2.AnnotationPrefixTenantLimit+tenantName], p.Annotations[v1beta2.AnnotationTenantLimit], "cpu=1000")
	return allocated, new(parseAmounts(text)).Cpu().Value()
}

// assertWithinShares checks that reconcile increases no tenant's allocation beyond its limit.
func assertWithinShares(t *rapid.T, f *fixture, reconcile func()) {
	before := map[string]int64{}
	for _, name := range tenantNames {
		before[name], _ = f.getShareUsage(name)
	}
	reconcile()
	for _, name := range tenantNames {
		if allocated, limit := f.getShareUsage(name); allocated > max(before[name], limit) {
			t.Fatalf("the allocation of tenant %s rose from %d to %d, with a limit of %d", name, before[name], allocated, limit)
		}
	}
}

// assertConverged checks liveness: every claim is evaluated, and granted if it fits.
func assertConverged(t *rapid.T, f *fixture) {
	status := f.getPool("p").Status
	var granted amounts
	for _, claim := range Claims.List(f.View) {
		granted = quotav1.Add(granted, claim.Status.Allocation.Hard)
		ungranted := resourcequota.ComputeExcess(claim.Spec.Claim, claim.Status.Allocation.Hard)
		exhausted := meta.FindStatusCondition(claim.Status.Conditions, v1beta2.ConditionExhausted)
		switch {
		case exhausted == nil && !meta.IsStatusConditionFalse(claim.Status.Conditions, v1beta2.ConditionReady):
			t.Fatalf("%s was never evaluated", describeClaim(claim))
		case exhausted == nil:
		case exhausted.Reason == v1beta2.ReasonPoolExhausted && !resourcequota.Exceeds(ungranted, status.Allocation.Available):
			t.Fatalf("%s waits for %s although %s is free", describeClaim(claim), formatAmounts(ungranted),
				formatAmounts(status.Allocation.Available))
		case exhausted.Reason == v1beta2.ReasonShareExhausted && !resourcequota.Exceeds(ungranted, status.Allocation.Available):
			allocated, limit := f.getShareUsage(f.TenantName(claim.Namespace))
			if allocated+ungranted.Cpu().Value() <= limit {
				t.Fatalf("%s waits for %s although its tenant has %d of %d", describeClaim(claim), formatAmounts(ungranted), allocated, limit)
			}
		case exhausted.Reason == v1beta2.ReasonNoExhaustions && len(ungranted) > 0:
			t.Fatalf("%s is reported as granted but lacks %s", describeClaim(claim), formatAmounts(ungranted))
		}
	}
	if !quotav1.Equals(resourcequota.FilterPositive(granted), resourcequota.FilterPositive(status.Allocation.Used)) {
		t.Fatalf("claims hold %s but status.allocation.used is %s", formatAmounts(granted), formatAmounts(status.Allocation.Used))
	}
}
