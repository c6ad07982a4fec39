package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/test/harness"
)

// historyKind is a manifest in flow style with a <placeholder> for each optional part.
type historyKind struct {
	name, template string
	// variants lists the alternatives of each placeholder. The first means that the part is not declared.
	variants map[string][]string
}

// variantSelection maps each placeholder to an index of its variants.
type variantSelection map[string]int

var metadataVariants = map[string][]string{
	"team":  {"", "team: red,", "team: blue,"},
	"tier":  {"", "tier: gold,"},
	"owner": {"", "example.com/owner: alice,", "example.com/owner: bob,"},
}

const podTemplate = `selector: {matchLabels: {app: <name>}}, template: {metadata: {labels: {app: <name>}, annotations: {<scrape>}}, spec: {
  <account> nodeSelector: {<node>}, volumes: [<volume>], <tolerations>
  containers: [{name: main, <image> <args> <probe> <resources> env: [<mode> <token>], ports: [<port>]}, <sidecar>]}}`

var podVariants = map[string][]string{
	"replicas":    {"", "replicas: 0,", "replicas: 2,"},
	"scrape":      {"", "example.com/scrape: a,", "example.com/scrape: b,"},
	"account":     {"", "serviceAccountName: builder,", "serviceAccountName: deployer,"},
	"node":        {"", "disk: ssd,", "disk: hdd,"},
	"tolerations": {"tolerations: null,", "tolerations: [{key: a, operator: Exists}],", "tolerations: [{key: b, operator: Exists}],"},
	"image":       {"image: 'web:1',", "image: 'web:2',"},
	"args":        {"", "args: [a],", "args: [a, b],"},
	"resources":   {"", "resources: {requests: {cpu: 10m}},", "resources: {limits: {memory: 1Gi}, requests: {cpu: 20m}},"},
	"mode":        {"", "{name: MODE, value: a},", "{name: MODE, valueFrom: {fieldRef: {fieldPath: metadata.name}}},"},
	"token":       {"", "{name: TOKEN, value: a},", "{name: TOKEN, value: b},"},
	"port":        {"", "{containerPort: 80, name: http},", "{containerPort: 80, name: web},"},
	"sidecar":     {"", "{name: sidecar, image: 'proxy:1'},", "{name: sidecar, image: 'proxy:2'},"},
	"probe": {
		"", "livenessProbe: {httpGet: {port: 80}},", "livenessProbe: {tcpSocket: {port: 80}},", "livenessProbe: {exec: {command: [ok]}},",
	},
	"volume": {
		"", "{name: data, emptyDir: {medium: Memory}},", "{name: data, configMap: {name: a}},", "{name: data, secret: {secretName: a}},",
	},
}

func mergeVariants(tables ...map[string][]string) map[string][]string {
	merged := maps.Clone(metadataVariants)
	for _, table := range tables {
		maps.Copy(merged, table)
	}
	return merged
}

var historyKinds = []historyKind{
	// A paused Deployment starts no Pods, which keeps the test cheap.
	{"Deployment", "apiVersion: apps/v1, spec: {paused: true, <replicas> <strategy> " + podTemplate + "}",
		mergeVariants(podVariants, map[string][]string{
			"strategy": {"", "strategy: {type: Recreate},", "strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2}},"},
		})},
	{"StatefulSet", "apiVersion: apps/v1, spec: {serviceName: web, <replicas> <strategy> " + podTemplate + "}",
		mergeVariants(podVariants, map[string][]string{
			"strategy": {"", "updateStrategy: {type: OnDelete},", "updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}},"},
		})},
	{"Service", "apiVersion: v1, spec: {<type> <affinity> <selector> ports: [{name: dns, port: 53}, <http> <udp>]}",
		mergeVariants(map[string][]string{
			"type":     {"", "type: NodePort,", "type: LoadBalancer,", "type: ExternalName, externalName: example.com,"},
			"affinity": {"", "sessionAffinity: ClientIP,", "sessionAffinity: None,"},
			"selector": {"", "selector: {app: a},", "selector: {app: b, track: stable},"},
			"http":     {"", "{name: http, port: 80, targetPort: 8080},", "{name: http, port: 80, targetPort: 9090},"},
			"udp":      {"", "{name: udp, port: 53, protocol: UDP},"},
		})},
	{"ConfigMap", "apiVersion: v1, data: {<a> <b> <c>}", mergeVariants(map[string][]string{
		"a": {"", "a: one,", "a: two,"}, "b": {"", "b: one,", "b: two,"}, "c": {"", "c: one,"},
	})},
	{"ClusterRole", "apiVersion: rbac.authorization.k8s.io/v1, <rules>", mergeVariants(map[string][]string{
		"rules": {"", "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}],",
			"rules: [{apiGroups: [''], resources: [pods], verbs: [list]}],"},
	})},
	{"Tenant", "apiVersion: capsule.clastix.io/v1beta2, spec: {<owners> <bindings> <quota> nodeSelector: {<node>}}",
		mergeVariants(map[string][]string{
			"owners": {"", "owners: [{kind: Group, name: <name>-a}],",
				"owners: [{kind: Group, name: <name>-a}, {kind: Group, name: <name>-b}],"},
			"bindings": {
				"", "additionalRoleBindings: [{clusterRoleName: admin, subjects: [{kind: Group, name: a}]}],",
				"additionalRoleBindings: [{clusterRoleName: view, subjects: [{kind: Group, name: b}]}],",
			},
			"quota": {"", "namespaceOptions: {quota: 2},", "namespaceOptions: {quota: 3},"},
			"node":  {"", "disk: ssd,", "disk: hdd,"},
		})},
}

func (k historyKind) listPlaceholders() []string { return slices.Sorted(maps.Keys(k.variants)) }

func (k historyKind) renderManifest(t *testing.T, name string, selection variantSelection) *unstructured.Unstructured {
	text := "{kind: " + k.name + ", metadata: {name: <name>, labels: {<team> <tier>}, annotations: {<owner>}}, " + k.template + "}"
	for placeholder, variants := range k.variants {
		text = strings.ReplaceAll(text, "<"+placeholder+">", variants[selection[placeholder]])
	}
	fields := harness.DecodeYAML[map[string]any](t, strings.ReplaceAll(text, "<name>", name))
	removeEmptyCollections(fields)
	if k.name == "Tenant" && fields["spec"] == nil {
		fields["spec"] = map[string]any{}
	}
	return &unstructured.Unstructured{Object: fields}
}

// removeEmptyCollections deletes the maps and lists of node that are empty, recursively, and reports whether node is one.
func removeEmptyCollections(node any) bool {
	switch node := node.(type) {
	case map[string]any:
		maps.DeleteFunc(node, func(_ string, value any) bool { return removeEmptyCollections(value) })
		return len(node) == 0
	case []any:
		for _, item := range node {
			removeEmptyCollections(item)
		}
		return len(node) == 0
	}
	return false
}
