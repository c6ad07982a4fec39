package syncorder

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func parseObject(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+text+"}"), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestNormalize(t *testing.T) {
	const (
		clusterRole = "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole"
		capsule     = "apiVersion: capsule.clastix.io/v1beta2, kind: "
	)
	for name, tc := range map[string]struct{ kind, input, expected string }{
		"removes a null of a Tenant":          {capsule + "Tenant", "spec: {owners: null}", "spec: {}"},
		"removes a null in a list item":       {"apiVersion: v1, kind: Pod", "spec: {containers: [{env: null}]}", "spec: {containers: [{}]}"},
		"keeps a null that is an empty value": {"apiVersion: v1, kind: ConfigMap", "data: {a: null}", "data: {a: null}"},
		"keeps a null of a replicated item":   {capsule + "TenantResource", "spec: {rawItems: [{a: null}]}", "spec: {rawItems: [{a: null}]}"},
		"keeps a null of an unknown schema":   {"apiVersion: example.com/v1, kind: Chart", "spec: {a: null}", "spec: {a: null}"},
		"removes aggregated rules":            {clusterRole, "aggregationRule: {}, rules: []", "aggregationRule: {}"},
		"keeps other rules":                   {clusterRole, "aggregationRule: null, rules: []", "rules: []"},
	} {
		t.Run(name, func(t *testing.T) {
			input := parseObject(t, tc.kind+", "+tc.input)
			original := input.DeepCopy()
			if diff := cmp.Diff(parseObject(t, tc.kind+", "+tc.expected), Normalize(input)); diff != "" {
				t.Errorf("Normalize (-expected +actual):\n%s", diff)
			}
			if diff := cmp.Diff(original, input); diff != "" {
				t.Errorf("Normalize modified its argument:\n%s", diff)
			}
		})
	}
}

func TestFindDuplicateKeys(t *testing.T) {
	for text, expectedCount := range map[string]int{
		"kind: Pod, spec: {containers: [{name: a, env: [{name: A}, {name: A}, {name: A}]}]}":                   1,
		"kind: Pod, spec: {containers: [{name: a, ports: [{containerPort: 1}, {containerPort: 1, name: b}]}]}": 1,
		"kind: Pod, spec: {imagePullSecrets: [{name: a}, {name: a}], hostAliases: [{ip: a}, {ip: a}]}":         2,
		"kind: Pod, spec: {containers: [{name: a, args: [a, a]}]}":                                             0,
		"kind: Service, spec: {ports: [{port: 53}, {port: 53, protocol: UDP}]}":                                0,
	} {
		messages := FindDuplicateKeys(parseObject(t, "apiVersion: v1, "+text))
		if len(messages) != expectedCount {
			t.Errorf("FindDuplicateKeys(%s) = %q, expected %d messages", text, messages, expectedCount)
		}
	}
}
