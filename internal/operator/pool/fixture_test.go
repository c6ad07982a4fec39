package pool

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A fixture is an in-memory cluster. Its namespaces a, b and c have the label team=solar, which its pools select by default.
type fixture struct {
	t rapid.TB
	*view.View
	now      time.Time
	uidCount int
}

func newFixture(t rapid.TB) *fixture {
	f := &fixture{t: t, View: view.New(view.DefaultSettings(), slices.Concat(Sources, view.CommonSources)...), now: time.Unix(1e9, 0)}
	for _, name := range []string{"a", "b", "c"} {
		f.addNamespace(name, "solar")
	}
	return f
}

// parseAmounts parses "cpu=1 memory=2Gi".
func parseAmounts(text string) amounts {
	parsed := amounts{}
	for pair := range strings.FieldsSeq(text) {
		name, amount, _ := strings.Cut(pair, "=")
		parsed[corev1.ResourceName(name)] = resource.MustParse(amount)
	}
	return parsed
}

// newObjectMeta returns the metadata of a new object, created one second after the previous one.
func (f *fixture) newObjectMeta(namespace, name string) metav1.ObjectMeta {
	f.uidCount++
	f.now = f.now.Add(time.Second)
	return metav1.ObjectMeta{
		Namespace:         namespace,
		Name:              name,
		UID:               types.UID(fmt.Sprint(f.uidCount)),
		Generation:        1,
		CreationTimestamp: metav1.NewTime(f.now),
	}
}

func (f *fixture) addNamespace(name, team string) *corev1.Namespace {
	ns := &corev1.Namespace{ObjectMeta: f.newObjectMeta("", name)}
	ns.Labels = map[string]string{"team": team}
	f.Put(view.Namespaces, ns)
	return ns
}

// addTenant adds a Tenant, and puts the namespaces into it.
func (f *fixture) addTenant(name string, namespaces ...string) *v1beta2.Tenant {
	t := &v1beta2.Tenant{ObjectMeta: f.newObjectMeta("", name)}
	f.Put(view.Tenants, t)
	for _, namespace := range namespaces {
		ns := f.addNamespace(namespace, "solar").DeepCopy()
		ns.Labels[v1beta2.LabelTenant] = name
		f.Put(view.Namespaces, ns)
	}
	return t
}

// addPool adds a pool. The rest of its spec may be given as YAML.
func (f *fixture) addPool(name, hard string, spec ...string) *v1beta2.ResourcePool {
	p := &v1beta2.ResourcePool{ObjectMeta: f.newObjectMeta("", name)}
	p.Spec.Quota.Hard = parseAmounts(hard)
	for _, text := range spec {
		if err := yaml.UnmarshalStrict([]byte(text), &p.Spec); err != nil {
			f.t.Fatal(err)
		}
	}
	if p.Spec.Selectors == nil {
		p.Spec.Selectors = []metav1.LabelSelector{{MatchLabels: map[string]string{"team": "solar"}}}
	}
	f.Put(Pools, p)
	return p
}

// addClaim adds the claim "namespace/name" on a pool.
func (f *fixture) addClaim(key, pool, requested string) *v1beta2.ResourcePoolClaim {
	namespace, name, _ := strings.Cut(key, "/")
	claim := &v1beta2.ResourcePoolClaim{
		ObjectMeta: f.newObjectMeta(namespace, name),
		Spec:       v1beta2.ResourcePoolClaimSpec{Pool: pool, Claim: parseAmounts(requested)},
	}
	f.Put(Claims, claim)
	return claim
}

// getClaim returns a copy of a claim, or nil.
func (f *fixture) getClaim(key string) *v1beta2.ResourcePoolClaim {
	namespace, name, _ := strings.Cut(key, "/")
	return Claims.Get(f.View, namespace, name).DeepCopy()
}

func (f *fixture) getPool(name string) *v1beta2.ResourcePool {
	return Pools.Get(f.View, "", name).DeepCopy()
}

func (f *fixture) getQuota(namespace, pool string) *corev1.ResourceQuota {
	return view.ResourceQuotas.Get(f.View, namespace, getQuotaName(pool)).DeepCopy()
}

func (f *fixture) buildResizedClaim(key, requested string) *v1beta2.ResourcePoolClaim {
	claim := f.getClaim(key)
	claim.Generation++
	claim.Spec.Claim = parseAmounts(requested)
	return claim
}

func (f *fixture) resizeClaim(key, requested string) {
	f.Put(Claims, f.buildResizedClaim(key, requested))
}

func (f *fixture) deleteClaim(key string) { f.Remove(Claims, f.getClaim(key)) }

func (f *fixture) releaseClaim(key string) {
	claim := f.getClaim(key)
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, v1beta2.AnnotationRelease, "True")
	f.Put(Claims, claim)
}

func (f *fixture) deletePool(name string) {
	p := f.getPool(name)
	p.DeletionTimestamp = &metav1.Time{Time: f.now}
	f.Put(Pools, p)
}

// setUsage sets status.used of every ResourceQuota in namespace.
func (f *fixture) setUsage(namespace, used string) {
	for _, quota := range view.ResourceQuotas.ListInNamespace(f.View, namespace) {
		quota = quota.DeepCopy()
		quota.Status.Used = parseAmounts(used)
		f.Put(view.ResourceQuotas, quota)
	}
}

func (f *fixture) converge() {
	f.t.Helper()
	if err := simulateAll(f.View, f.now); err != nil {
		f.t.Fatal(err)
	}
}

// reconcileOnce stores one Result, and does not update the status of the ResourceQuotas.
func (f *fixture) reconcileOnce(pool string) Result {
	result := ComputeDesiredState(f.View, pool, Options{Now: f.now, GracePeriod: 5 * time.Second})
	applyResult(f.View, result)
	return result
}

func (f *fixture) assertEqual(description, actual, expected string) {
	f.t.Helper()
	if actual != expected {
		f.t.Errorf("%s: got %q, expected %q", description, actual, expected)
	}
}

func (f *fixture) assertContains(actual string, parts ...string) {
	f.t.Helper()
	for _, part := range parts {
		if !strings.Contains(actual, part) {
			f.t.Errorf("%q does not contain %q", actual, part)
		}
	}
}

// assertClaimStates takes pairs of a claim key and its expected state. The state is the reason of Ready
// if that is not True, or else of Exhausted if that is True, or else of Bound.
func (f *fixture) assertClaimStates(pairs ...string) {
	f.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		conditions := f.getClaim(pairs[i]).Status.Conditions
		state := ""
		switch {
		case len(conditions) == 0:
		case !meta.IsStatusConditionTrue(conditions, v1beta2.ConditionReady):
			state = meta.FindStatusCondition(conditions, v1beta2.ConditionReady).Reason
		case meta.IsStatusConditionTrue(conditions, v1beta2.ConditionExhausted):
			state = meta.FindStatusCondition(conditions, v1beta2.ConditionExhausted).Reason
		default:
			state = meta.FindStatusCondition(conditions, v1beta2.ConditionBound).Reason
		}
		f.assertEqual("claim "+pairs[i], state, pairs[i+1])
	}
}

func (f *fixture) getConditionMessage(key, condition string) string {
	return meta.FindStatusCondition(f.getClaim(key).Status.Conditions, condition).Message
}

func (f *fixture) getPoolReadyCondition(name string) *metav1.Condition {
	return meta.FindStatusCondition(f.getPool(name).Status.Conditions, v1beta2.ConditionReady)
}

// assertQuota takes "absent" for no quota, and "nothing" for one with no limits.
func (f *fixture) assertQuota(namespace, pool, expected string) {
	f.t.Helper()
	actual := "absent"
	if quota := f.getQuota(namespace, pool); quota != nil {
		actual = formatAmounts(quota.Spec.Hard)
	}
	f.assertEqual("quota of "+pool+" in "+namespace, actual, expected)
}

func (f *fixture) assertAvailable(pool, expected string) {
	f.t.Helper()
	f.assertEqual("available in "+pool, formatAmounts(f.getPool(pool).Status.Allocation.Available), expected)
}

// simulateAll simulates every pool that exists or that an object refers to. It does not change usage.
func simulateAll(v *view.View, now time.Time) error {
	all := sets.New[string]()
	for _, p := range Pools.List(v) {
		all.Insert(p.Name)
	}
	for _, claim := range Claims.List(v) {
		all.Insert(claim.Spec.Pool)
	}
	for _, quota := range view.ResourceQuotas.List(v) {
		all.Insert(quota.Labels[v1beta2.LabelPool])
	}
	return Simulate(v, now, all, func(quota *corev1.ResourceQuota) corev1.ResourceList { return quota.Status.Used })
}
