package policy

import (
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

func TestRenderCacheKey(t *testing.T) {
	addNamespace := func(solar *v1beta2.Tenant) { solar.Status.Namespaces = []string{"solar-dev"} }
	for name, c := range map[string]struct {
		template string
		update   func(*v1beta2.Tenant)
		// expected is the newly rendered value. It is empty if the cached ruleset must be reused.
		expected string
	}{
		"status that no template reads": {"{{ .tenant.metadata.name }}", addNamespace, ""},
		"status that a template reads":  {`{{ index .tenant.status "namespaces" | toJson }}`, addNamespace, `["solar-dev"]`},
		"label": {
			`{{ .tenant.metadata.labels | len }}`, func(solar *v1beta2.Tenant) { solar.Labels = map[string]string{"a": "b"} }, "1",
		},
		"annotation": {
			`{{ .tenant.metadata.annotations | len }}`, func(solar *v1beta2.Tenant) { solar.Annotations = map[string]string{"a": "b"} }, "1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			v := newTestView(t, buildEnforceSpec("workloads: {schedulers: [{exact: ['"+c.template+"']}]}"))
			solar, ns := getSolarTenant(v)
			solar.Status.Size = 1
			before := GetRuleset(v, solar, ns)[0]

			updated := solar.DeepCopy()
			updated.ResourceVersion = "2"
			c.update(updated)
			after := GetRuleset(v, updated, ns)[0]
			assertNoError(t, after.err)

			var actual string
			if after != before {
				actual = after.Workloads.Schedulers[0].Exact[0]
			}
			if actual != c.expected {
				t.Errorf("newly rendered value is %q, expected %q", actual, c.expected)
			}
		})
	}
}

func TestRenderMergesEqualKeys(t *testing.T) {
	v := newTestView(t, buildEnforceSpec(`metadata: [{kinds: [Pod], labels: {
		solar: {default: a, values: [{exact: [a]}]},
		"{{ .tenant.metadata.name }}": {required: true, values: [{exact: ["{{ .namespace.metadata.name }}"]}]}}}]`))
	solar, ns := getSolarTenant(v)
	original := solar.DeepCopy()
	rules := GetRuleset(v, solar, ns)
	assertNoError(t, rules.Err())

	expected := parseYAML[map[string]v1beta2.KeyRule](t, `solar: {default: a, required: true, values: [{exact: [a]}, {exact: [solar-dev]}]}`)
	if diff := gocmp.Diff(*expected, rules[0].Metadata[0].Labels); diff != "" {
		t.Errorf("labels (-expected +actual):\n%s", diff)
	}
	if diff := gocmp.Diff(original, solar); diff != "" {
		t.Errorf("rendering modified the Tenant (-expected +actual):\n%s", diff)
	}
}

func TestRenderedValuesAreValidated(t *testing.T) {
	for enforce, expected := range map[string]string{
		`workloads: {schedulers: [{exp: '{{ "(" }}'}]}`:                     "schedulers[0].exp…missing closing )",
		`workloads: {schedulers: [{exp: '{{ "" }}'}]}`:                      "schedulers[0].exp: must not be empty",
		`services: {loadBalancers: {cidrs: ['{{ "a" }}']}}`:                 "cidrs[0]…neither an address",
		`metadata: [{kinds: [Pod], labels: {'{{ "(" }}': {}}}]`:             "labels[(]…missing closing )",
		`metadata: [{kinds: [Pod], labels: {a: {default: '{{ "b c" }}'}}}]`: "labels[a].default…not a valid label value",
	} {
		v := newTestView(t, buildEnforceSpec(enforce))
		solar, ns := getSolarTenant(v)
		assertFindings(t, Validate(solar), nil)
		if err := GetRuleset(v, solar, ns).Err(); err == nil || !containsPattern(err.Error(), expected) {
			t.Errorf("%s: got error %v, expected %q", enforce, err, expected)
		}
	}
}

func TestRuleStatusOmitsQuota(t *testing.T) {
	v := newTestView(t, `rules: [{quota: [{name: a}]}, {quota: [{name: b}], enforce: {action: audit}}]`)
	solar, ns := getSolarTenant(v)
	expected := parseYAML[[]v1beta2.RuleBody](t, `[{enforce: {action: audit}}]`)
	if diff := gocmp.Diff(*expected, GetRuleset(v, solar, ns).BuildRuleStatus(solar.Name, ns.Name).Spec); diff != "" {
		t.Errorf("spec (-expected +actual):\n%s", diff)
	}
}
