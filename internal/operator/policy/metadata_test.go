package policy

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

func buildLabelledObject(kind, pairs string) string {
	return "{kind: " + kind + ", metadata: {labels: {" + pairs + "}}}"
}

func TestMetadataRules(t *testing.T) {
	admissionCases{
		"allowed":                  {object: buildLabelledObject("ConfigMap", "a.io/team: red")},
		"a required key":           {object: "kind: ConfigMap", expected: expectFindings("ForbiddenMetadata metadata.labels[a.io/team]…requires")},
		"no own key is required":   {object: "kind: LimitRange"},
		"a dot is no wildcard":     {object: buildLabelledObject("ConfigMap", "axio/team: red"), expected: expectFindings("requires")},
		"another value":            {object: buildLabelledObject("ConfigMap", "a.io/team: green"), expected: expectFindings(`"green"…red`)},
		"an empty value":           {object: buildLabelledObject("ConfigMap", "a.io/team: ''"), expected: expectFindings(`value ""`)},
		"a key pattern":            {object: buildLabelledObject("Deployment", "internal/x: v, not-internal/x: v"), expected: expectFindings("metadata.labels[internal/x]…denies")},
		"an annotation":            {object: "{kind: Deployment, metadata: {annotations: {debug: 'true', quiet: x}}}", expected: expectFindings("annotations[debug]", "annotations[quiet]")},
		"the operator's own keys":  {object: buildLabelledObject("Deployment", "projectcapsule.dev/tenant: solar")},
		"no label opts out":        {object: buildLabelledObject("ConfigMap", "projectcapsule.dev/managed-by: resources"), expected: expectFindings("requires")},
		"what the operator makes":  {object: buildLabelledObject("ConfigMap", "projectcapsule.dev/managed-by: controller"), username: operator},
		"an event":                 {object: buildLabelledObject("Event", "internal/x: v")},
		"a glob spares Namespaces": {object: buildLabelledObject("Namespace", "capsule.clastix.io/tenant: solar, internal/x: v")},
		"another version":          {object: buildLabelledObject("Gateway", "old: v, any: v"), expected: expectFindings("labels[any]")},
		"an older object":          {object: "kind: ConfigMap", updatePatch: "data: {a: b}"},
		"a key that is removed":    {object: buildLabelledObject("ConfigMap", "a.io/team: red"), updatePatch: "metadata: {labels: null}", expected: expectFindings("requires")},
		"by way of the status":     {object: "kind: Service", updatePatch: buildLabelledObject("Service", "internal/x: v"), subresource: "status", expected: expectFindings("denies")},
	}.run(t, newTestView(t, `
rules:
- enforce:
    action: allow
    metadata:
    - {kinds: [ConfigMap], labels: {a.io/team: {required: true, values: [{exact: [red, blue]}]}}}
    - {kinds: [LimitRange], labels: {capsule.clastix.io/tenant: {required: true}}, annotations: {projectcapsule.dev/release: {required: true}}}
- enforce:
    metadata:
    - apiGroups: ["*"]
      kinds: ["*"]
      labels: {"internal/*": {values: [{exp: ".*"}]}, "projectcapsule.dev/t*": {values: [{exp: ".*", negate: false}]}}
      annotations: {debug: {values: [{exact: ["true"]}]}, quiet: {required: false, values: [{exp: "^yes$", negate: true}]}}
    - {apiGroups: [gateway.networking.k8s.io/v1], kinds: [Gateway], labels: {old: {values: [{exp: ".*"}]}}}
    - {apiGroups: [gateway.networking.k8s.io], kinds: [Gate*], labels: {any: {values: [{exp: ".*"}]}}}`))
}

const managedMetadataSpec = `
podOptions: {additionalMetadata: {labels: {zone: old, tier: web}, annotations: {cost: "7"}}}
rules:
- enforce:
    metadata:
    - kinds: [Pod, Namespace]
      labels: {zone: {managed: inner, default: ignored}, size: {default: small}}
      annotations: {from: {managed: "{{ .tenant.metadata.name }}"}, note: {default: none}}
- audience: [{kind: User, name: outsider}]
  enforce: {metadata: [{kinds: [Pod], labels: {guest: {managed: "yes"}}}]}`

func TestDefaultAndManagedMetadata(t *testing.T) {
	const rest = "annotations: {cost: '7', from: solar, note: none}}"
	const terminating = "{kind: Pod, metadata: {deletionTimestamp: '2026-01-01T00:00:00Z', labels: {zone: was}}}"
	admissionCases{
		"both are set":               {object: "kind: Pod", expectedPatch: "metadata: {labels: {zone: inner, tier: web, size: small}, " + rest},
		"only managed wins":          {object: buildLabelledObject("Pod", "zone: outer, size: large"), expectedPatch: "metadata: {labels: {zone: inner, tier: web}, " + rest},
		"for an audience":            {object: "kind: Pod", username: nonCapsuleUser, expectedPatch: "metadata: {labels: {zone: inner, tier: web, size: small, guest: 'yes'}, " + rest},
		"nothing new on its way out": {object: terminating, updatePatch: buildLabelledObject("Pod", "zone: forged, tier: forged"), expectedPatch: buildLabelledObject("Pod", "zone: was, tier: null")},
		"a Namespace, on update": {object: buildLabelledObject("Namespace", "capsule.clastix.io/tenant: solar, zone: inner"), updatePatch: buildLabelledObject("Namespace", "zone: null"),
			expectedPatch: "metadata: {labels: {zone: inner, size: small}, annotations: {from: solar, note: none}}"},
	}.run(t, newTestView(t, managedMetadataSpec))
}

func TestBackfill(t *testing.T) {
	v := newTestView(t, managedMetadataSpec)
	solar, ns := getSolarTenant(v)
	was := *parseYAML[[]ManagedMetadata](t, `
- {kind: Pod, labels: {gone: a, changed: a, size: huge}}
- {kind: Service, labels: {other: a}}`)
	a, err := ComputeDesiredMetadata(v, solar, ns, was)
	assertNoError(t, err)
	pod := parseYAML[metav1.ObjectMeta](t, `labels: {gone: a, changed: since, size: huge, other: a}`)
	a.Backfill(pod, podKind, was)
	expected := parseYAML[metav1.ObjectMeta](t, `{labels: {changed: since, size: small, other: a, zone: inner, tier: web}, annotations: {cost: "7", from: solar}}`)
	if diff := cmp.Diff(expected, pod); diff != "" {
		t.Errorf("Pod (-want +got):\n%s", diff)
	}
	if actual := a.Namespace.Labels; actual["zone"] != "inner" || actual["size"] != "" || ns.Labels["zone"] != "" {
		t.Errorf("want the managed label alone, and on a copy: got %v from %v", actual, ns.Labels)
	}
}

func TestNonConvergingRuleIsReported(t *testing.T) {
	v := newTestView(t, `
rules:
- namespaceSelector: {matchExpressions: [{key: tier, operator: DoesNotExist}]}
  enforce: {metadata: [{kinds: [Namespace], labels: {tier: {managed: low}}}]}`)
	solar, ns := getSolarTenant(v)
	if _, err := ComputeDesiredMetadata(v, solar, ns, nil); err == nil || !strings.Contains(err.Error(), "never settles") {
		t.Errorf("got %v, want it not to settle", err)
	}
}

func TestRelabellingCannotBypassRules(t *testing.T) {
	in := func(pairs string) string {
		return buildLabelledObject("Namespace", "capsule.clastix.io/tenant: solar, "+pairs)
	}
	admissionCases{
		"an edit within the rule":  {object: in("env: prod"), updatePatch: in("a: b")},
		"leaving it":               {object: in("env: prod"), updatePatch: in("env: null"), expected: expectFindings("out of spec.rules[0]…env=prod")},
		"an administrator may":     {object: in("env: prod"), updatePatch: in("env: dev, debug: x"), username: administrator},
		"old labels judge as well": {object: in("env: prod"), updatePatch: in("env: dev, debug: x"), username: nonCapsuleUser, expected: expectFindings("labels[debug]")},
		"new labels judge as well": {object: in("env: dev, debug: x"), updatePatch: in("env: prod"), expected: expectFindings("labels[debug]")},
		"leaving an audit rule":    {object: in("env: dev"), updatePatch: in("env: null")},
	}.run(t, newTestView(t, `
rules:
- namespaceSelector: {matchLabels: {env: prod}}
  enforce: {metadata: [{kinds: [Namespace], labels: {debug: {values: [{exp: ".*"}]}}}]}
- namespaceSelector: {matchLabels: {env: dev}}
  enforce: {action: audit, services: {types: [NodePort]}}`))
}

func TestAudiences(t *testing.T) {
	for audience, addressed := range map[string][]string{
		"{kind: User, name: outsider}":                                                          {nonCapsuleUser},
		"{kind: Group, name: outsiders}":                                                        {nonCapsuleUser},
		"{kind: ServiceAccount, name: '" + operator + "'}":                                      {operator},
		"{kind: Custom, name: CapsuleUser}":                                                     {owner, "system:serviceaccount:solar-dev:robot"},
		"{kind: Custom, name: Administrator}":                                                   {administrator},
		"{kind: Custom, name: TenantOwner}":                                                     {owner, administrator},
		"{kind: Custom, name: Controller}":                                                      {operator},
		"{kind: User, name: '{{ .tenant.metadata.name }}-owner'}, {kind: User, name: outsider}": {owner, nonCapsuleUser},
	} {
		v := newTestView(t, "rules: [{audience: ["+audience+"], enforce: {services: {types: [ClusterIP]}}}]")
		var denied []string
		for _, caller := range []string{owner, administrator, nonCapsuleUser, operator, "system:serviceaccount:solar-dev:robot"} {
			if findings, _, _ := (admissionCase{object: buildService(""), username: caller}).admit(t, v); len(findings) > 0 {
				denied = append(denied, caller)
			}
		}
		if diff := cmp.Diff(addressed, denied); diff != "" {
			t.Errorf("%s (-want +got):\n%s", audience, diff)
		}
	}
}

func TestTemplatesInRules(t *testing.T) {
	v := newTestView(t, `
data: {domain: 'solar\.io', range: 10.0.0.0/8}
rules:
- enforce:
    action: allow
    ingress:
      types: [Ingress]
      hostnames:
      - exp: '^({{ .namespace.metadata.annotations.team }}|{{ .namespace.metadata.annotations.hostile }})\.{{ .tenant.spec.data.domain }}$'
      - exact: ['{{ .namespace.metadata.name }}.io']
- enforce:
    services: {loadBalancers: {cidrs: ["{{ .tenant.spec.data.range }}"]}}
    metadata: [{kinds: [ConfigMap], labels: {"{{ .namespace.metadata.name }}/*": {values: [{exp: ".*"}]}}}]`)
	const annotated = "{kind: Namespace, metadata: {labels: {capsule.clastix.io/tenant: solar}, annotations: {team: a, hostile: b}}}"
	bare := buildLabelledObject("Namespace", "capsule.clastix.io/tenant: solar")
	admissionCases{
		"rendered for the namespace":     {object: buildIngress(buildIngressRules("a.b.solar.io", "solar-dev.io"))},
		"a tenant's text stays text":     {object: buildIngress(buildIngressRules("axb.solar.io", "any.solar.io")), expected: expectFindings("axb", "any")},
		"a range":                        {object: buildService("type: LoadBalancer, loadBalancerIP: 10.0.0.1"), expected: expectFindings("denies 10.0.0.0/8")},
		"a key":                          {object: buildLabelledObject("ConfigMap", "solar-dev/a: b, solar-prod/a: b"), expected: expectFindings("labels[solar-dev/a]")},
		"a failed rule refuses its part": {object: buildIngress(buildIngressRules("solar-prod.io")), namespace: "solar-prod", expected: expectFindings(`spec.rules[0].enforce.ingress.hostnames[0].exp: line 1…"team"`)},
		"and nothing else":               {object: buildService(""), namespace: "solar-prod"},
		"and not what is there":          {object: buildIngress(buildIngressRules("solar-prod.io")), namespace: "solar-prod", updatePatch: "metadata: {finalizers: null}"},
		"a namespace that would fail it": {object: annotated, updatePatch: "metadata: {annotations: {team: null}}", expected: expectFindings(`cannot be applied…"team"`)},
		"one that does can be repaired":  {object: bare, updatePatch: annotated},
		"and tidied up":                  {object: bare, updatePatch: "metadata: {finalizers: null}"},
	}.run(t, v)

	solar, ns := getSolarTenant(v)
	report := GetRuleset(v, solar, ns).BuildRuleStatus("solar", ns.Name)
	if actual := report.Spec[0].Enforce.Ingress.Hostnames[1].Exact[0]; actual != "solar-dev.io" || report.Name != v1beta2.ManagedRuleStatus ||
		report.Status.Rules[1].Enforce.Metadata[0].APIGroups[0] != "v1" || !strings.Contains(solar.Spec.Rules[0].Enforce.Ingress.Hostnames[1].Exact[0], "{{") {
		t.Errorf("unexpected report %+v of %+v", report, solar.Spec.Rules)
	}
}

func TestStoredInvalidRuleFailsClosed(t *testing.T) {
	admissionCases{
		"a deny pattern that is broken": {object: buildPod(buildContainers("quay.io/app")), expected: expectFindings("spec.rules[0].enforce.workloads.registries[0].exp")},
		"a selector that is broken":     {object: buildService(""), expected: expectFindings("spec.rules[1].namespaceSelector")},
		"a managed value that is":       {object: "kind: ConfigMap", expected: expectFindings("no label value")},
		"an audit rule refuses nothing": {object: buildIngress(buildIngressRules("a.io"))},
	}.run(t, newTestView(t, `
rules:
- {audience: [{kind: User, name: nobody}], enforce: {workloads: {registries: [{exp: "("}]}}}
- {namespaceSelector: {matchExpressions: [{key: a, operator: Near}]}, enforce: {services: {types: [NodePort]}}}
- enforce: {metadata: [{kinds: [ConfigMap], labels: {a: {managed: "not valid"}}}]}
- enforce: {action: audit, ingress: {types: [Ingress], hostnames: [{exp: "("}]}}`))
}

func TestNodeMetadata(t *testing.T) {
	v := newTestView(t, "", `
kind: CapsuleConfiguration
metadata: {name: default}
spec:
  users: [{kind: User, name: solar-owner}]
  nodeMetadata: {forbiddenLabels: {denied: [pool]}, forbiddenAnnotations: {deniedRegex: ^secure}}`)
	node := buildLabelledObject("Node", "pool: a")
	admissionCases{
		"another key":    {object: node, updatePatch: buildLabelledObject("Node", "a: b")},
		"a change":       {object: node, updatePatch: buildLabelledObject("Node", "pool: b"), expected: expectFindings("ForbiddenLabel…denied: pool")},
		"a removal":      {object: node, updatePatch: "metadata: {labels: null}", expected: expectFindings("ForbiddenLabel")},
		"by the status":  {object: node, updatePatch: "metadata: {annotations: {secure-boot: ''}}", subresource: "status", expected: expectFindings("ForbiddenAnnotation…^secure")},
		"by an outsider": {object: node, updatePatch: buildLabelledObject("Node", "pool: b"), username: nonCapsuleUser},
	}.run(t, v)
	if routed, idle := buildNodeMatches(v), buildNodeMatches(newTestView(t, "")); len(routed) != 1 || len(idle) != 0 {
		t.Errorf("want Nodes routed only while a list is set, got %v and %v", routed, idle)
	}
}
