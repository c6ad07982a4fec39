package quota

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
)

func TestUsageDelta(t *testing.T) {
	buildSharedQuota := func(item string) string { return buildTenant("", "resourceQuotas: {items: [{"+item+"}]}") }
	buildPod := func(spec string) string {
		return buildNamespacedObject("apiVersion: v1, kind: Pod",
			`spec: {containers: [{name: a, resources: {requests: {cpu: 1, example.com/gpu: 2}}}], `+spec+"}")
	}
	buildClaim := func(size string) string {
		return buildNamespacedObject("apiVersion: v1, kind: PersistentVolumeClaim",
			`spec: {storageClassName: fast, resources: {requests: {storage: `+size+`}}}`)
	}
	toV2 := func(text string) string { return strings.Replace(text, "/v1", "/v2", 1) }
	for name, tc := range map[string]struct{ quota, obj, old, expected string }{
		"an extended resource": {
			buildSharedQuota(`hard: {requests.example.com/gpu: 4, services: 1}`), buildPod(""), "", "requests.example.com/gpu=2",
		},
		"a Pod out of scope": {buildSharedQuota(`hard: {pods: 1}, scopes: [Terminating]`), buildPod(""), "", ""},
		"a Pod that comes into scope": {
			buildSharedQuota(`hard: {pods: 1}, scopes: [Terminating]`), buildPod("activeDeadlineSeconds: 5"), buildPod(""), "pods=1",
		},
		"a new Pod must request memory": {
			buildSharedQuota(`hard: {requests.memory: 1Gi}`), buildPod(""), "", "must specify requests.memory",
		},
		"an existing Pod need not request it": {buildSharedQuota(`hard: {requests.memory: 1Gi}`), buildPod("nodeName: a"), buildPod(""), ""},
		"storage by class grows": {
			buildSharedQuota(`hard: {fast.storageclass.storage.k8s.io/requests.storage: 9Gi}`), buildClaim("3Gi"), buildClaim("1Gi"),
			"fast.storageclass.storage.k8s.io/requests.storage=2Gi",
		},
		"node ports": {
			buildSharedQuota(`hard: {services.nodeports: 9}`),
			buildNamespacedObject("apiVersion: v1, kind: Service", `spec: {type: NodePort, ports: [{port: 1}, {port: 2}]}`),
			"", "services.nodeports=2",
		},
		"scope Namespace needs no ledger": {
			buildTenant("", `resourceQuotas: {scope: Namespace, items: [{hard: {pods: 1}}]}`), buildPod(""), "", "",
		},
		"a scope selector": {
			buildGlobalQuota(`namespaceSelectors: [{matchLabels: {}}],
			  quota: {hard: {pods: 1}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}}`, ""),
			buildPod("priorityClassName: high"), "", "pods=1",
		},
		"a bare selector selects nothing": {buildGlobalQuota(`namespaceSelectors: [{}], quota: {hard: {pods: 1}}`, ""), buildPod(""), "", ""},
		"a count applies to every version": {
			buildTenant(`annotations: {quota.resources.capsule.clastix.io/widgets.example.com_v1: "600"}`, ""),
			toV2(buildWidget("")), "", "widgets.example.com_v1=1",
		},

		"all results are summed": {
			buildWidgetQuota(`path: ".spec.parts[*].size"`), buildWidget(`parts: [{size: 1}, {}, {size: 1.5}, {size: 500m}]`), "", "usage=3",
		},
		"sub is subtracted in any order": {
			buildWidgetQuota(`op: sub, path: .spec.b`, `path: .spec.a`), buildWidget(`a: 5, b: 2`), "", "usage=3",
		},
		"a negative value is clamped at zero": {buildWidgetQuota(`path: .spec.a`), buildWidget(`a: 2`), buildWidget(`a: -5`), "usage=2"},
		"a reduction has no delta":            {buildWidgetQuota(`path: .spec.a`), buildWidget(`a: 20`), buildWidget(`a: 30`), ""},
		"no result is an error":               {buildWidgetQuota(`path: .spec.a`), buildWidget(`b: 1`), "", "no value at .spec.a"},
		"removing the field is denied": {
			buildWidgetQuota(`path: .spec.a`), buildWidget(`b: 1`), buildWidget(`a: 1`), "no value at .spec.a",
		},
		"an unmeasurable object can be edited": {buildWidgetQuota(`path: .spec.a`), buildWidget(`b: 2`), buildWidget(`b: 1`), ""},
		"growth of an unmeasurable object is counted": {
			buildWidgetQuota(`path: .spec.a`, `path: .spec.b`), buildWidget(`b: 3`), buildWidget(`b: 1`), "usage=2",
		},
		"an out-of-range exponent": {
			buildWidgetQuota(`path: .spec.a`), buildWidget(`a: "1e-999999999"`), "", "not a quantity",
		},
		"an out-of-range exponent in CEL": {
			buildWidgetQuota(`cel: quantity(object.spec.a)`), buildWidget(`a: "1e-999999999"`), "", "cannot be measured",
		},
		"a list of quantities": {
			buildWidgetQuota(`cel: "object.spec.a.map(s, quantity(s))"`), buildWidget(`a: [1Gi, 2Gi]`), "", "usage=3Gi",
		},
		"an empty list": {
			buildWidgetQuota(`cel: "object.spec.a.map(s, quantity(s))"`), buildWidget(`a: []`), "", "empty list",
		},
		"CEL has a cost limit": {
			buildWidgetQuota(`op: count,
			  selectors: [{celExpressions: ["object.spec.a.all(x, object.spec.a.all(y, object.spec.a.all(z, x+y+z > 0)))"]}]`),
			buildWidget(`a: [` + strings.Repeat("1,", 200) + `1]`), "", "cost limit",
		},
		"the expressions of a quota share the cost limit": {
			buildWidgetQuota(slices.Repeat([]string{
				`op: count, selectors: [{celExpressions: ["object.spec.a.all(x, object.spec.a.all(y, x+y > 0))"]}]`}, 60)...),
			buildWidget(`a: [` + strings.Repeat("1,", 60) + `1]`), "", "cost limit of 1000000 for one object",
		},
		"all terms of a selector": {
			buildWidgetQuota(`op: count, selectors: [{matchLabels: {tier: gold}, celExpressions: [object.spec.hot],
			  fieldSelectors: ['.spec.p[?(@.k=="a=b")].v == "x"', .spec.missing!=y, .spec.hot]}]`),
			buildWidget(`hot: true, p: [{k: a=b, v: x}]`), "", "usage=1",
		},
		"a filter on a string": {
			buildWidgetQuota(`op: count, selectors: [{fieldSelectors: ['.spec.a[?(@=="x")]']}]`), buildWidget(`a: x`), "",
			"does not match the types",
		},
		"an index past the end": {
			buildWidgetQuota(`op: count, selectors: [{fieldSelectors: ['.spec.a[3]!=x']}]`), buildWidget(`a: [x]`), "", "usage=1",
		},
		"a bare path that is false": {
			buildWidgetQuota(`op: count, selectors: [{fieldSelectors: [.spec.hot]}, {matchLabels: {tier: tin}}]`), buildWidget(`hot: "False"`),
			"", "",
		},
		"growth in another version": {
			buildWidgetQuota(`path: .spec.a`), toV2(buildWidget(`a: 2`)), toV2(buildWidget(`a: 1`)), "write it as example.com/v1",
		},
		"a no-op in another version": {buildWidgetQuota(`path: .spec.a`), toV2(buildWidget(`a: 1`)), toV2(buildWidget(`a: 1`)), ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRequest(t, newView(t, tc.quota), tc.obj, tc.old)
			var actual string
			for _, limit := range ledger.ListApplicableLimits(r, NewLimitProviders()...) {
				delta, findings := limit.ComputeDelta(r, testTime)
				actual += admission.Summarize(findings)
				if delta != nil {
					actual += resourcequota.FormatResourceList(delta.Hold.Amounts)
				}
			}
			// An amount must match exactly, and a denial by substring.
			isAmount := tc.expected == "" || strings.Contains(tc.expected, "=")
			if isAmount && actual != tc.expected || !strings.Contains(actual, tc.expected) {
				t.Errorf("got %q, expected %q", actual, tc.expected)
			}
		})
	}
}

func TestTerminatingPodIsNotCountedAfterGracePeriod(t *testing.T) {
	v := newView(t, buildGlobalQuota(`namespaceSelectors: [{matchLabels: {}}], quota: {hard: {pods: 1}}`, ""))
	evaluator := BuildGlobalLimit(v, GlobalQuotas.List(v)[0]).Evaluators[0]
	pod := evaluator.ObjectType.New()
	tracker := ledger.NewUsageTracker()
	pod.SetDeletionTimestamp(&metav1.Time{Time: testTime})
	pod.SetDeletionGracePeriodSeconds(new(int64(30)))
	tracker.Put(evaluator, pod, testTime)
	next := tracker.Advance(testTime)
	if len(tracker.Total()) != 1 || !next.Equal(testTime.Add(30*time.Second)) {
		t.Fatalf("within the grace period the Pod uses %v until %v", tracker.Total(), next)
	}
	tracker.Advance(next.Add(time.Millisecond))
	if len(tracker.Total()) > 0 {
		t.Errorf("after the grace period the Pod uses %v", tracker.Total())
	}
}

func TestStatusIsBounded(t *testing.T) {
	v := newView(t, buildWidgetQuota(`path: .spec.a`))
	q := AsCustom(CustomQuotas.List(v)[0])
	tracker := ledger.NewUsageTracker()
	for i := range 1000 {
		obj := parseObject(t, buildWidget([]string{fmt.Sprint("a: ", 1+i/488), "b: 1"}[i%2]))
		obj.SetName(fmt.Sprint(i))
		obj.SetUID(types.UID(fmt.Sprint(i)))
		tracker.Put(q.BuildLimit(v).Evaluators[0], obj, testTime)
	}
	err := q.PopulateStatus(v, tracker, nil)
	actual := fmt.Sprint(err, &q.Status.Usage.Used, &q.Status.Usage.Available, len(q.Status.Claims), len(q.Status.Unmeasured))
	if expected := fmt.Sprint(nil, 768, 0, maxClaims, maxUnmeasured); actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
	if slices.ContainsFunc(q.Status.Claims, func(c v1beta2.CustomQuotaClaim) bool { return c.Usage.Value() == 1 }) {
		t.Error("a claim of 1 is listed in place of a larger one")
	}
}

func TestAvailableExcludesHolds(t *testing.T) {
	v := newView(t, buildWidgetQuota(`path: .spec.a`))
	q := AsCustom(CustomQuotas.List(v)[0])
	tracker := ledger.NewUsageTracker()
	tracker.Put(q.BuildLimit(v).Evaluators[0], parseObject(t, buildWidget("a: 2")), testTime)
	tracker.SetHeld(ledger.Amounts{UsageResource: newQuantity(5)})
	err := q.PopulateStatus(v, tracker, nil)
	if usage := q.Status.Usage; err != nil || usage.Used.Value() != 2 || usage.Available.Value() != 3 {
		t.Errorf("got %s used, %s available and error %v, expected 2 and 3", &usage.Used, &usage.Available, err)
	}
}

func TestLongQuotaNameYieldsValidLabel(t *testing.T) {
	q := &v1beta2.GlobalResourceQuota{Name: strings.Repeat("abc.", 40) + "z"}
	if errs := validation.IsValidLabelValue(BuildResourceQuota(q, "a").Labels[v1beta2.LabelGlobalResourceQuota]); len(errs) > 0 {
		t.Error(errs)
	}
}
