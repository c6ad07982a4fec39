package policy

import (
	"slices"
	"strings"
	"testing"

	"github.com/capstan-gitops/capstan/internal/operator/admission"
)

func buildEnforceSpec(enforce string) string { return "rules: [{enforce: {" + enforce + "}}]" }

func TestValidate(t *testing.T) {
	resources := func(rest string) string { return buildEnforceSpec("workloads: {resources: " + rest + "}") }
	for spec, expected := range map[string]string{
		`containerRegistries: {allowedRegex: "("}`:                                   "spec.containerRegistries.allowedRegex",
		`ingressOptions: {allowedHostnames: {allowedRegex: "("}}`:                    "spec.ingressOptions.allowedHostnames.allowedRegex",
		`deviceClasses: {allowedRegex: "("}`:                                         "spec.deviceClasses.allowedRegex",
		`runtimeClasses: {matchExpressions: [{key: a, operator: In}]}`:               "spec.runtimeClasses.matchExpressions[0]",
		`serviceOptions: {forbiddenLabels: {deniedRegex: "("}}`:                      "spec.serviceOptions.forbiddenLabels.deniedRegex",
		`serviceOptions: {externalIPs: {allowed: [10.0.0.300]}}`:                     "spec.serviceOptions.externalIPs.allowed[0]",
		`podOptions: {additionalMetadata: {labels: {a: "b c"}}}`:                     "spec.podOptions.additionalMetadata.labels",
		`podOptions: {additionalMetadata: {labels: {projectcapsule.dev/tenant: a}}}`: "reserved by the operator",
		`rules: [{audience: [{kind: User, name: ""}]}]`:                              "spec.rules[0].audience[0].name",
		`rules: [{audience: [{kind: Custom, name: Everyone}]}]`:                      "Everyone…CapsuleUser",

		buildEnforceSpec(`workloads: {schedulers: [{exp: "("}]}`): "spec.rules[0].enforce.workloads.schedulers[0].exp",

		buildEnforceSpec(`workloads: {schedulers: [{exact: ["{{ now }}"]}]}`):                                      "exact[0]…its result varies",
		buildEnforceSpec(`workloads: {schedulers: [{exp: "{{ env 1 }}"}]}`):                                        "no function",
		buildEnforceSpec(`workloads: {qosClasses: [Guarantied]}`):                                                  "qosClasses[0]…Guaranteed",
		buildEnforceSpec(`workloads: {registries: [{exp: a, policy: [always]}]}`):                                  "policy[0]",
		buildEnforceSpec(`services: {loadBalancers: {cidrs: [10.0.0.0/33]}}`):                                      "cidrs[0]",
		buildEnforceSpec(`services: {nodePorts: {ports: [{from: 2, to: 1}]}}`):                                     "ports[0]",
		buildEnforceSpec(`ingress: {types: [Ingress]}`):                                                            "both types and hostnames",
		buildEnforceSpec(`metadata: [{kinds: [Pod], labels: {"a b": {required: true}}}]`):                          "labels[a b]",
		buildEnforceSpec(`metadata: [{kinds: [Pod], labels: {"a(": {required: true}}}]`):                           "labels[a(]",
		buildEnforceSpec(`metadata: [{kinds: [Pod], labels: {"a*": {default: b}}}]`):                               "need a plain key",
		buildEnforceSpec(`metadata: [{kinds: [Pod], labels: {"{{ 1 }}": {managed: b}}}]`):                          "need a plain key",
		buildEnforceSpec(`metadata: [{kinds: ["*"], labels: {a: {managed: b}}}]`):                                  "without a glob",
		buildEnforceSpec(`metadata: [{kinds: ["{{ 1 }}"], labels: {a: {required: true}}}]`):                        "neither a name nor a glob",
		buildEnforceSpec(`metadata: [{kinds: [Namespace], labels: {capsule.clastix.io/tenant: {managed: wind}}}]`): "reserved by the operator",

		resources(`{}`): "set requests, limits or both",
		resources(`{requests: {cpu: {policy: Default, value: -1}}}`):                                 "0 or more",
		resources(`{requests: {cpu: {policy: Remove, value: 1}}}`):                                   "takes no value",
		resources(`{requests: {storage: {policy: Remove}}}`):                                         "requests[storage]",
		resources(`{limits: {cpu: {policy: Ratio, value: 500m}}}`):                                   "1 or more",
		resources(`{limits: {a.io/gpu: {policy: Ratio, value: 1}}}`):                                 "ephemeral-storage",
		resources(`{requests: {cpu: {policy: Remove}}, limits: {cpu: {policy: MatchRequest}}}`):      "which this rule removes",
		resources(`{limits: {cpu: {policy: Remove}}}, targets: [pod/volumes]`):                       "targets[0]",
		resources(`{limits: {ephemeral-storage: {policy: Remove}}}, targets: [pod, pod/containers]`): "the target pod takes only",
	} {
		t.Run(spec, func(t *testing.T) {
			solar, _ := getSolarTenant(newTestView(t, spec))
			assertFindings(t, Validate(solar), expectFindings("denial…"+expected))
		})
	}
}

func TestWarnings(t *testing.T) {
	hosts := func(action, matcher string) string {
		return buildEnforceSpec("action: " + action + ", ingress: {types: [Ingress], hostnames: [" + matcher + "]}")
	}
	for spec, expected := range map[string][]string{
		`containerRegistries: {allowed: [quay.io, "localhost:5000"], allowedRegex: '^(a|b)\.io$'}`: nil,
		`containerRegistries: {allowed: [team, quay.io/team, "*.io"]}`: {
			"not a wildcard", "Docker Hub", "never matches",
		},
		`ingressOptions: {allowedHostnames: {allowedRegex: '^a\.io|b\.io$'}}`: {"not anchored"},
		`storageClasses: {allowed: ["fast-*"]}`:                               {"not a wildcard"},
		`serviceOptions: {allowedServices: {nodePort: false}}`:                {"opens node ports too"},
		`rules: [{namespaceSelector: {matchLabels: {env: dev}}}]`:             {`owners may edit the label "env"`},
		`rules: [{audience: [{kind: ServiceAccount, name: robot}]}]`: {
			"matches no ServiceAccount", "has no effect",
		},
		`rules: [{audience: [{kind: Group, name: a}], enforce: {workloads: {qosClasses: [BestEffort]}}}]`: {"Deployment"},

		hosts("allow", `{exp: '^{{ .namespace.metadata.name }}\.io$'}, {exp: '.*\.io$'}`): nil,
		hosts("allow", `{exp: '^a\.io'}`):                                                 {"not anchored"},
		hosts("allow", `{exp: '^{{ .tenant.metadata.name | toLower }}\.io$'}`):            nil,
		hosts("deny", `{exp: 'a\.io'}`):                                                   nil,
		hosts("deny", `{exp: 'a\.io', negate: true}`):                                     {"not anchored"},
		hosts("deny", `{exact: ["*.io"]}`):                                                {"not a wildcard"},

		buildEnforceSpec(`action: allow, workloads: {registries: [{exp: '^a\.io/'}, {exp: 'a\.io/'}]}`): {"registries[1].exp"},
		buildEnforceSpec(`workloads: {targets: [pod], registries: [{exp: a, policy: [Always]}]}`): {
			"registries has no effect on a Pod", "unless the action is allow",
		},
		buildEnforceSpec(`metadata: [{kinds: [Pod], labels: {a: {required: true}, b: {}}}]`):                {"labels[a].required…every object"},
		buildEnforceSpec(`action: allow, metadata: [{kinds: [Pod], labels: {a: {required: true}, b: {}}}]`): {"labels[b]: has no effect"},
	} {
		t.Run(spec, func(t *testing.T) {
			v := newTestView(t, spec)
			solar, _ := getSolarTenant(v)
			findings := validateWithWarnings(v, solar)
			assertFindings(t, findings, expected)
			if admission.IsDenied(findings) {
				t.Error("expected warnings only")
			}
		})
	}
}

func TestMetadataRuleResolvesEditableSelectorWarning(t *testing.T) {
	buildRule := func(scope, action, kind, keyRule string) string {
		return "{" + scope + "enforce: {action: " + action + ", metadata: [{kinds: [" + kind + "], labels: {env: " + keyRule + "}}]}}"
	}
	const someValues = "{values: [{exact: [dev]}]}"
	denyAll := buildRule("", "deny", "Namespace", "{}")
	for rules, expectsWarning := range map[string]bool{
		denyAll: false,
		buildRule("audience: [{kind: Custom, name: CapsuleUser}], ", "deny", "Namespace", "{}"): false,
		buildRule("", "allow", "Namespace", "{managed: dev}"):                                   false,
		buildRule("", "allow", "Namespace", someValues) + ", " + denyAll:                        false,
		denyAll + ", " + buildRule("", "allow", "Namespace", someValues):                        true,
		buildRule("audience: [{kind: Group, name: interns}], ", "deny", "Namespace", "{}"):      true,
		buildRule("namespaceSelector: {matchLabels: {a: b}}, ", "deny", "Namespace", "{}"):      true,
		buildRule("", "deny", "Namespace", someValues):                                          true,
		buildRule("", "deny", "Namespace", "{default: dev}"):                                    true,
		buildRule("", "audit", "Namespace", "{}"):                                               true,
		buildRule("", "deny", "Pod", "{}"):                                                      true,
	} {
		v := newTestView(t, "rules: [{namespaceSelector: {matchLabels: {env: dev}}}, "+rules+"]")
		solar, _ := getSolarTenant(v)
		findings := validateWithWarnings(v, solar)
		hasWarning := slices.ContainsFunc(findings, func(finding admission.Finding) bool {
			return strings.Contains(finding.Message, `owners may edit the label "env"`)
		})
		if hasWarning != expectsWarning {
			t.Errorf("the rules %s have the findings %v, expected a warning about env: %t", rules, findings, expectsWarning)
		}
	}
}
