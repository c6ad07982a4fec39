package pool

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

var podKind = view.NewKind(&corev1.Pod{}, view.Description{GVK: corev1.SchemeGroupVersion.WithKind("Pod")})

// newRequest returns a request by a Capsule user. obj is nil for a delete, and old for a create.
func (f *fixture) newRequest(kind view.Source, obj, old view.Object) *admission.Request {
	gvk := kind.Describe().GVK
	subject := cmp.Or(obj, old)
	raw := admissionv1.AdmissionRequest{
		Kind:      metav1.GroupVersionKind(gvk),
		Resource:  metav1.GroupVersionResource{Group: gvk.Group, Version: gvk.Version, Resource: strings.ToLower(gvk.Kind) + "s"},
		Namespace: subject.GetNamespace(), Name: subject.GetName(), Operation: admissionv1.Update,
	}
	raw.UserInfo.Groups = []string{v1beta2.DefaultUserGroup}
	encode := func(obj view.Object, operationIfNil admissionv1.Operation) []byte {
		if obj == nil {
			raw.Operation = operationIfNil
			return nil
		}
		encoded, err := json.Marshal(obj)
		if err != nil {
			f.t.Fatal(err)
		}
		return encoded
	}
	raw.Object.Raw = encode(obj, admissionv1.Delete)
	raw.OldObject.Raw = encode(old, admissionv1.Create)
	return admission.NewRequest(f.View, raw)
}

func (f *fixture) runRules(phase admission.Phase, r *admission.Request) []admission.Finding {
	findings, err := NewAdmissionRules().Evaluate(phase, r)
	if err != nil {
		f.t.Fatal(err)
	}
	return findings
}

func (f *fixture) validate(kind view.Source, obj, old view.Object) []admission.Finding {
	return f.runRules(admission.Validating, f.newRequest(kind, obj, old))
}

// assertDenial expects a denial that contains each of parts, or no denial if parts is empty.
func (f *fixture) assertDenial(findings []admission.Finding, parts ...string) {
	f.t.Helper()
	denial := admission.Summarize(admission.FilterBySeverity(admission.Denial, findings))
	f.assertContains(denial, parts...)
	if len(parts) == 0 {
		f.assertEqual("denial", denial, "")
	}
}

func TestPoolRules(t *testing.T) {
	for name, tc := range map[string]struct {
		hard, spec string
		expected   []string
	}{
		"shrinking to what is granted":    {"cpu=5", "", nil},
		"shrinking below what is granted": {"cpu=4", "", []string{"spec.quota.hard[cpu]", "cpu=4", "hold 5"}},
		"dropping a granted resource":     {"pods=1", "", []string{"stop offering cpu"}},
		"a negative total":                {"cpu=10 pods=-1", "", []string{"spec.quota.hard[pods]", "greater than or equal to 0"}},
		"a negative default":              {"cpu=10", "defaults: {cpu: -1}", []string{"spec.defaults[cpu]"}},
		"a resource that does not exist":  {"cpu=10 cpus=1", "", []string{"spec.quota.hard[cpus]"}},
		"a fractional pod count":          {"cpu=10 pods=500m", "", []string{"must be an integer"}},
		"a scope that excludes a default": {"cpu=10", "{quota: {scopes: [Terminating]}, defaults: {secrets: 1}}", []string{"spec.quota.scopes"}},
		"an invalid selector": {
			"cpu=10", "selectors: [{matchExpressions: [{key: a, operator: Like}]}]", []string{"spec.selectors[0]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t).withGrantedClaim()
			old := f.getPool("p")
			f.assertDenial(f.validate(Pools, f.addPool("p", tc.hard, tc.spec), old), tc.expected...)
		})
	}
	runScenarios(t, map[string]func(f *fixture){
		"a name too long for a label": func(f *fixture) {
			f.assertDenial(f.validate(Pools, f.addPool(strings.Repeat("p", 64), "cpu=1"), nil), "metadata.name", "63")
		},
		"an empty selector causes a warning": func(f *fixture) {
			findings := f.validate(Pools, f.addPool("p", "cpu=1", "selectors: [{}]"), nil)
			f.assertDenial(findings)
			f.assertContains(admission.Summarize(findings), "selects no namespace")
		},
		"an overcommitted pool may be raised to less than its usage": func(f *fixture) {
			old := f.withGrantedClaim().getPool("p")
			old.Spec.Quota.Hard = parseAmounts("cpu=1")
			f.assertDenial(f.validate(Pools, f.addPool("p", "cpu=2"), old))
		},
		"foreground deletion is denied only if it would delete claims": func(f *fixture) {
			r := f.withGrantedClaim().newRequest(Pools, nil, f.getPool("p"))
			r.Options.Raw = []byte(`{"propagationPolicy": "Foreground"}`)
			f.assertDenial(f.runRules(admission.Validating, r))
			f.addClaim("b/inherited", "p", "").OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(f.getPool("p"), Pools.GVK)}
			f.assertDenial(f.runRules(admission.Validating, r), "b/inherited", "background")
			f.assertDenial(f.validate(Pools, nil, f.getPool("p")))
		},
	})
}

func TestClaimRules(t *testing.T) {
	for requested, expected := range map[string][]string{
		"cpu=10":          nil,
		"cpu=2":           nil,
		"cpu=55":          {"a/first", "cpu=55", `pool "p" has 5 of 10 free`, "by cpu=45"},
		"cpu=1999m":       {"cannot shrink below cpu=2"},
		"":                {"cannot shrink below cpu=2"},
		"cpu=5 pods=1":    {"does not offer pods"},
		"cpu=-1":          {"spec.claim[cpu]"},
		"cpu=1e999999999": {"out of range"},
	} {
		t.Run("resizing a claim of 5 that uses 2 to "+requested, func(t *testing.T) {
			f := newFixture(t).withGrantedClaim()
			f.setUsage("a", "cpu=2")
			f.assertDenial(f.validate(Claims, f.buildResizedClaim("a/first", requested), f.getClaim("a/first")), expected...)
		})
	}
	runScenarios(t, map[string]func(f *fixture){
		"a claim that does not fit may be created and resized": func(f *fixture) {
			f.assertDenial(f.withGrantedClaim().validate(Claims, f.addClaim("b/large", "p", "cpu=55"), nil))
			f.converge()
			f.assertDenial(f.validate(Claims, f.buildResizedClaim("b/large", "cpu=66"), f.getClaim("b/large")))
		},
		"a claim in use cannot be deleted, regardless of its conditions, until its namespace terminates": func(f *fixture) {
			f.assertDenial(f.withGrantedClaim().validate(Claims, nil, f.getClaim("a/first")))
			f.setUsage("a", "cpu=2")
			f.assertDenial(f.validate(Claims, nil, f.getClaim("a/first")), "cannot be deleted", "cpu=2", `"p"`)
			moved := f.getClaim("a/first")
			moved.Spec.Pool = "q"
			f.assertDenial(f.validate(Claims, moved, f.getClaim("a/first")), "spec.pool")
			f.addNamespace("a", "solar").DeletionTimestamp = &moved.CreationTimestamp
			f.assertDenial(f.validate(Claims, nil, f.getClaim("a/first")))
		},
		"a pool is chosen once": func(f *fixture) {
			f.withGrantedClaim().addPool("another", "cpu=10")
			unassigned := f.getClaim("a/first")
			unassigned.Spec.Pool = ""
			for expected, old := range map[string]view.Object{"another": nil, "p": f.getClaim("a/first")} {
				r := f.newRequest(Claims, unassigned, old)
				f.runRules(admission.Mutating, r)
				f.assertContains(string(r.Object.Raw), fmt.Sprintf(`"pool":%q`, expected))
			}
		},
	})
}

func TestMembershipRule(t *testing.T) {
	const tenant = v1beta2.LabelTenant + "=solar"
	const labelRule = "rules: [{enforce: {metadata: [{kinds: [Namespace], labels: {tier: {%s}}}]}}]"
	for name, tc := range map[string]struct {
		selector, tenantSpec, before, after string
		expected                            []string
	}{
		"relabelling out":                                    {"tier=gold", "", "tier=gold", "tier=iron", []string{`out of pool "p"`}},
		"relabelling in":                                     {"tier=gold", "", "tier=iron", "tier=gold", []string{`into pool "p"`}},
		"another label":                                      {"tier=gold", "", "tier=gold", "tier=gold,app=web", nil},
		"creating in the tenant's pool":                      {tenant, "", "", "app=web", nil},
		"creating with a label that opts out":                {tenant + ",!exempt", "", "", "exempt=yes", []string{"out of"}},
		"creating in a pool that does not select the tenant": {"tier=gold", "", "", "tier=gold", []string{"into"}},
		"choosing among the tenant's pools":                  {tenant + ",tier=gold", "", "", "tier=gold", nil},
		"a label that the Tenant sets": {
			"tier=gold", "namespaceOptions: {additionalMetadata: {labels: {tier: gold}}}", "", "tier=gold", nil,
		},
		"a label that the Tenant requires": {
			"tier=gold", "namespaceOptions: {requiredMetadata: {labels: {tier: gold|iron}}}", "", "tier=gold", nil,
		},
		"a label that a rule manages": {"tier=gold", fmt.Sprintf(labelRule, "managed: gold"), "", "tier=gold", nil},
		"overriding the default of a label": {
			"tier=gold", fmt.Sprintf(labelRule, "default: iron"), "", "tier=gold", []string{"into"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			solar := &v1beta2.Tenant{ObjectMeta: f.newObjectMeta("", "solar")}
			selector, err := metav1.ParseToLabelSelector(tc.selector)
			if err := cmp.Or(err, yaml.UnmarshalStrict([]byte(tc.tenantSpec), &solar.Spec)); err != nil {
				t.Fatal(err)
			}
			f.Put(view.Tenants, solar)
			f.Put(Pools, &v1beta2.ResourcePool{
				ObjectMeta: f.newObjectMeta("", "p"),
				Spec:       v1beta2.ResourcePoolSpec{Selectors: []metav1.LabelSelector{*selector}},
			})
			buildNamespace := func(set string) view.Object {
				if set == "" {
					return nil
				}
				parsed, err := labels.ConvertSelectorToLabelsMap(tenant + "," + set)
				if err != nil {
					t.Fatal(err)
				}
				return &corev1.Namespace{Name: "solar-dev", Labels: parsed}
			}
			f.assertDenial(f.validate(view.Namespaces, buildNamespace(tc.after), buildNamespace(tc.before)), tc.expected...)
		})
	}
}

func TestCreateIsDeniedUntilQuotaIsEnforced(t *testing.T) {
	for name, tc := range map[string]struct {
		hard, spec, requests string
		expectDenial         bool
	}{
		"a pod that the quota would count":            {"requests.cpu=4", "", "cpu=30", true},
		"a pod that omits its requests":               {"requests.cpu=4", "", "", true},
		"a pod that requests no resource of the pool": {"requests.nvidia.com/gpu=4", "", "cpu=1", false},
		"a pod outside the pool's scopes":             {"pods=4", "quota: {scopes: [Terminating]}", "cpu=1", false},
		"a namespace that remains unlimited":          {"requests.cpu=4", "config: {defaultsZero: false}", "cpu=1", false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.addPool("p", tc.hard, tc.spec)
			pod := &corev1.Pod{ObjectMeta: f.newObjectMeta("a", "web")}
			pod.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: parseAmounts(tc.requests)}}}
			var expected []string
			if tc.expectDenial {
				expected = []string{"pod a/web", "capsule-pool-p", "requests.cpu"}
			}
			f.assertDenial(f.validate(podKind, pod, nil), expected...)
			f.reconcileOnce("p")
			f.assertDenial(f.validate(podKind, pod, nil), expected...)
			f.converge()
			f.assertDenial(f.validate(podKind, pod, nil))
		})
	}
}
