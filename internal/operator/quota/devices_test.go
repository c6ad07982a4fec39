package quota

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

const (
	explicitGPU = "requests.example.com/gpu"
	implicitGPU = "requests.deviceclass.resource.kubernetes.io/gpu"
)

func newDeviceView(t *testing.T, quota string) *view.View {
	return newView(t, buildGlobalQuota(`namespaceSelectors: [{matchLabels: {}}], quota: {`+quota+`}`, ""),
		`{kind: DeviceClass, metadata: {name: gpu}, spec: {extendedResourceName: example.com/gpu}}`,
		`{kind: DeviceClass, metadata: {name: nic}}`)
}

// buildDeviceClaim returns a v1 claim for count devices of class. If pod is set, it is attributed to the Pod with that name and UID.
func buildDeviceClaim(name, class string, count int, pod string) string {
	var attribution string
	if pod != "" {
		attribution = fmt.Sprintf(`annotations: {resource.kubernetes.io/extended-resource-claim: "true"},
		  ownerReferences: [{apiVersion: v1, kind: Pod, name: %s, uid: %[1]s, controller: true}]`, pod)
	}
	return fmt.Sprintf(`{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {namespace: solar-dev, name: %s, uid: %[1]s, %s},
	  spec: {devices: {requests: [{exactly: {deviceClassName: %s, allocationMode: ExactCount, count: %d}}]}}}`,
		name, attribution, class, count)
}

func buildDevicePod(name string, count int) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {namespace: solar-dev, name: %s, uid: %[1]s},
	  spec: {containers: [{name: a, resources: {requests: {example.com/gpu: %d}}}]}}`, name, count)
}

func decodeForEvaluator(t *testing.T, evaluator *ledger.UsageEvaluator, text string) view.Object {
	obj := evaluator.ObjectType.New()
	if err := yaml.Unmarshal([]byte(text), obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestClaimUsageDelta(t *testing.T) {
	const scheduler, tenantAccount = "system:kube-scheduler", "system:serviceaccount:solar-dev:app"
	const claimController = "system:serviceaccount:kube-system:resource-claim-controller"
	const explicit, both = "hard: {" + explicitGPU + ": 9}", "hard: {" + explicitGPU + ": 9, " + implicitGPU + ": 9}"
	administrator := view.DefaultSettings().Username()
	claim := buildDeviceClaim("claim", "gpu", 3, "")
	podClaim := buildDeviceClaim("claim", "gpu", 3, "pod")
	templateClaim := strings.Replace(podClaim, "annotations: {", "annotations: {resource.kubernetes.io/pod-claim-name: gpu, ", 1)
	v1beta1 := strings.NewReplacer("/v1", "/v1beta1", "{exactly: ", "", "}}]", "}]").Replace(claim)
	for name, tc := range map[string]struct{ quota, obj, old, user, pod, expected string }{
		"by both names":                 {quota: both, obj: claim, expected: implicitGPU + "=3, " + explicitGPU + "=3"},
		"v1beta1":                       {quota: explicit, obj: v1beta1, expected: explicitGPU + "=3"},
		"v1beta2":                       {quota: explicit, obj: strings.Replace(claim, "/v1", "/v1beta2", 1), expected: explicitGPU + "=3"},
		"a class with no extended name": {quota: both, obj: buildDeviceClaim("claim", "nic", 3, "")},
		"a quota with a scope":          {quota: explicit + ", scopes: [NotTerminating]", obj: claim},
		"what its Pod requests":         {quota: explicit, obj: podClaim, user: scheduler, pod: buildDevicePod("pod", 3)},
		"more than its Pod requests": {
			quota: explicit, obj: podClaim, user: scheduler, pod: buildDevicePod("pod", 1), expected: explicitGPU + "=2",
		},
		"a name that its Pod does not use": {
			quota: both, obj: podClaim, user: scheduler, pod: buildDevicePod("pod", 3), expected: implicitGPU + "=3",
		},
		"a Pod with another UID": {
			quota: explicit, obj: podClaim, user: scheduler, pod: buildDevicePod("other", 3), expected: explicitGPU + "=3",
		},
		"attributed by a template": {
			quota: explicit, obj: templateClaim, user: claimController, pod: buildDevicePod("pod", 3), expected: explicitGPU + "=3",
		},
		"removing pod-claim-name":        {quota: explicit, obj: podClaim, old: templateClaim, user: "alice", expected: "only a scheduler"},
		"attributed by a tenant":         {quota: explicit, obj: podClaim, user: tenantAccount, expected: "only a scheduler"},
		"attributed by an administrator": {quota: explicit, obj: podClaim, user: administrator, expected: "only a scheduler"},
		"attributed by an update":        {quota: explicit, obj: podClaim, old: claim, user: "alice", expected: "only a scheduler"},
		"an update that keeps its Pod":   {quota: explicit, obj: podClaim, old: podClaim, user: "alice"},
	} {
		t.Run(name, func(t *testing.T) {
			v := newDeviceView(t, tc.quota)
			raw := newRequest(t, v, tc.obj, tc.old).AdmissionRequest
			raw.UserInfo.Username = tc.user
			limit := BuildGlobalLimit(v, GlobalQuotas.List(v)[0])
			delta, findings := limit.ComputeDelta(admission.NewRequest(v, raw), testTime)
			if tc.pod != "" {
				delta = delta.ExcludePodUsage(decodeForEvaluator(t, limit.Evaluators[0], tc.pod), testTime)
			}
			actual := admission.Summarize(findings)
			if delta != nil {
				actual += resourcequota.FormatResourceList(delta.Hold.Amounts)
			}
			if actual != tc.expected && (len(findings) == 0 || tc.expected == "" || !strings.Contains(actual, tc.expected)) {
				t.Errorf("got %q, expected %q", actual, tc.expected)
			}
		})
	}
}

// After events in any order, a Pod and its claims count as the larger of the Pod and their sum.
func TestPodAndItsClaimsAreCountedOnce(t *testing.T) {
	v := newDeviceView(t, "hard: {"+explicitGPU+": 9}")
	evaluators := BuildGlobalLimit(v, GlobalQuotas.List(v)[0]).Evaluators
	type claim struct {
		pod   string
		count int
	}
	podNames := []string{"pod-a", "pod-b"}
	claimNames := []string{"claim-a", "claim-b", "claim-c"}
	rapid.Check(t, func(r *rapid.T) {
		tracker := ledger.NewUsageTracker()
		pods := map[string]int{}
		claims := map[string]claim{}
		for range 15 {
			name := rapid.SampledFrom(slices.Concat(podNames, claimNames)).Draw(r, "name")
			count := rapid.IntRange(0, 4).Draw(r, "count")
			switch {
			case count == 0:
				delete(pods, name)
				delete(claims, name)
				tracker.Delete(types.UID(name))
			case slices.Contains(podNames, name):
				pods[name] = count
				tracker.Put(evaluators[0], decodeForEvaluator(t, evaluators[0], buildDevicePod(name, count)), testTime)
			default:
				claims[name] = claim{rapid.SampledFrom(append(podNames, "")).Draw(r, "pod"), count}
				tracker.Put(evaluators[1], decodeForEvaluator(t, evaluators[1], buildDeviceClaim(name, "gpu", count, claims[name].pod)), testTime)
			}

			claimed := map[string]int{}
			for c := range maps.Values(claims) {
				claimed[c.pod] += c.count
			}
			expected := claimed[""]
			for _, pod := range podNames {
				expected += max(pods[pod], claimed[pod])
			}
			if actual := tracker.Total()[explicitGPU]; actual.Value() != int64(expected) {
				r.Fatalf("usage = %s, expected %d for Pods %v and claims %v", &actual, expected, pods, claims)
			}
		}
	})
}
