package replication_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
)

func TestRender(t *testing.T) {
	parameterized := buildConfigMap(`name: "of-{{ tenant.name }}", namespace: platform`, `in: "{{namespace}}"`)
	for name, tc := range map[string]struct {
		replication, spec string
		stored            []string
		copies, ready     []string
		// intruderNamespace is a namespace of a third tenant.
		intruderNamespace string
	}{
		"an item is copied to each namespace, regardless of metadata.namespace": {
			spec:   buildRawItemsSpec(parameterized),
			copies: []string{"solar-a/of-solar in=solar-a", "solar-b/of-solar in=solar-b", "wind-a/of-wind in=wind-a"},
		},
		"scope Tenant renders once for each tenant": {
			spec:   buildRawItemsSpec(parameterized) + "scope: Tenant",
			copies: []string{"platform/of-solar in=", "platform/of-wind in="},
		},
		"scope None renders once": {
			spec:   buildGeneratorSpec(buildConfigMap("name: one, namespace: platform", "for: {{ .tenant.metadata.name }} ")) + "scope: None",
			copies: []string{"platform/one for=None"},
		},
		"outside scope Namespace an item needs metadata.namespace": {
			spec:  buildRawItemsSpec(buildConfigMap("name: a", "")) + "scope: None",
			ready: []string{"False", "metadata.namespace"},
		},
		"an item for a missing namespace is skipped": {
			spec: buildRawItemsSpec(buildConfigMap("name: a, namespace: nowhere", "")) + "scope: None",
		},
		"a TenantResource stays in its tenant": {
			replication: "solar-a/r", spec: buildRawItemsSpec(parameterized),
			copies: []string{"solar-a/of-solar in=solar-a", "solar-b/of-solar in=solar-b"},
		},
		"placeholders work in keys, and other braces stay": {
			spec:   windSelector + buildRawItemsSpec(buildConfigMap("name: a", `"{{namespace}}": "{{ .Values.x }} {{tenant}}"`)),
			copies: []string{"wind-a/a wind-a={{ .Values.x }} {{tenant}}"},
		},
		"a reference is resolved for each target": {
			spec:   `resources: [{namespacedItems: [{kind: ConfigMap, namespace: platform, name: "{{tenant.name}}"}]}]`,
			stored: []string{buildConfigMap("name: wind, namespace: platform", "a: b")},
			copies: []string{"wind-a/wind a=b"},
		},
		"a missing source that is required fails its targets only": {
			spec:   `resources: [{namespacedItems: [{kind: ConfigMap, namespace: platform, name: "{{tenant.name}}", optional: false}]}]`,
			stored: []string{buildConfigMap("name: wind, namespace: platform", "")},
			copies: []string{"wind-a/wind"}, ready: []string{"False", "namespace solar-a", "ConfigMap/platform/solar does not exist", "1 more"},
		},
		"only the namespace of the source is skipped": {
			replication: "solar-a/r", spec: `resources: [{namespacedItems: [{kind: ConfigMap, namespace: solar-b}]}]`,
			stored: []string{buildConfigMap("name: a, namespace: solar-b", "")},
			copies: []string{"solar-a/a"},
		},
		"a selector skips copies": {
			spec:   `resources: [{namespacedItems: [{kind: ConfigMap}]}]`,
			stored: []string{buildConfigMap("name: a, namespace: platform, labels: {projectcapsule.dev/created-by: replications}", "")},
		},
		"sources with one name conflict": {
			spec:   windSelector + `resources: [{namespacedItems: [{kind: ConfigMap}, {kind: ConfigMap, namespace: solar-a}]}]`,
			stored: []string{buildConfigMap("name: a, namespace: platform", ""), buildConfigMap("name: a, namespace: solar-a", "")},
			ready:  []string{"False", "ConfigMap/platform/a and ConfigMap/solar-a/a"},
		},
		"an item without a namespace reads no tenant's namespace and no unknown one": {
			spec: windSelector + `resources: [{namespacedItems: [{kind: ConfigMap}]}]`,
			stored: []string{
				buildConfigMap("name: a, namespace: platform", ""),
				buildConfigMap("name: b, namespace: solar-a", ""),
				buildConfigMap("name: c, namespace: uncached", ""),
			},
			copies: []string{"wind-a/a"},
		},
		"context without a namespace reads no tenant's namespace": {
			spec: windSelector + "scope: Tenant\n" +
				fmt.Sprintf(`resources: [{generators: [{template: %q}], context: {resources: [{kind: ConfigMap, index: all}]}}]`,
					"{{ range .all }}\n---\n"+buildConfigMap("namespace: wind-a, name: of-{{ .metadata.name }} ", "")+"{{ end }}"),
			stored: []string{buildConfigMap("name: a, namespace: platform", ""), buildConfigMap("name: b, namespace: solar-a", "")},
			copies: []string{"wind-a/of-a"},
		},
		"a selector without a namespace does not make a tenant's object a source": {
			spec: windSelector + "settings: {adopt: true}\n" +
				"resources: [{namespacedItems: [{kind: ConfigMap}], rawItems: [" + buildConfigMap("name: a", "x: b") + "]}]",
			stored: []string{buildConfigMap("name: a, namespace: wind-a", "")},
			copies: []string{"wind-a/a x=b"},
		},
		"a placeholder does not name another tenant's namespace": {
			spec:              windSelector + `resources: [{namespacedItems: [{kind: ConfigMap, namespace: "{{tenant.name}}-shared"}]}]`,
			stored:            []string{buildConfigMap("name: a, namespace: wind-shared", "")},
			ready:             []string{"False", `"wind-shared", which belongs to tenant "intruder"`},
			intruderNamespace: "wind-shared",
		},
		"all ConfigMaps exclude those that every namespace has": {
			replication: "solar-a/r", spec: `resources: [{namespacedItems: [{kind: ConfigMap}]}]`,
			stored: []string{
				buildConfigMap("name: a, namespace: solar-a", ""),
				buildConfigMap("name: kube-root-ca.crt, namespace: solar-a", ""),
				buildConfigMap("name: kube-root-ca.crt, namespace: solar-b", ""),
			},
			copies: []string{"solar-b/a"},
		},
		"a label selects an object that has the name of a namespace default": {
			spec:   windSelector + `resources: [{namespacedItems: [{kind: ServiceAccount, selector: {matchLabels: {a: b}}}]}]`,
			stored: []string{"{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer, namespace: platform, labels: {a: b}}}"},
			copies: []string{"ServiceAccount/wind-a/deployer"},
		},
		"the label created-by needs the field manager of a replication": {
			spec:   windSelector + buildRawItemsSpec(buildConfigMap("name: a", "")),
			stored: []string{buildConfigMap("name: a, namespace: wind-a, "+buildCreatedByMetadata("kube-controller-manager"), "")},
			ready:  []string{"False", "spec.settings.adopt"},
		},
		"a copy that Capsule released needs no spec.settings.adopt": {
			spec:   windSelector + buildRawItemsSpec(buildConfigMap("name: a", "")),
			stored: []string{buildConfigMap("name: a, namespace: wind-a, "+buildCreatedByMetadata(capsuleTrackingManager), "")},
			copies: []string{"wind-a/a"},
		},
		"a document with too many values is not parsed": {
			spec:  buildGeneratorSpec(`[{{ repeat 300000 "0," }}]`),
			ready: []string{"False", "250000 values"},
		},
		"a global reference by name needs a namespace": {
			spec:  `resources: [{namespacedItems: [{kind: ConfigMap, name: a}]}]`,
			ready: []string{"False", "which namespace"},
		},
		"a placeholder that is empty does not widen a read to the cluster": {
			spec:  `{scope: None, resources: [{context: {resources: [{kind: Secret, namespace: "{{namespace}}"}]}, generators: [{}]}]}`,
			ready: []string{"False", "which namespace"},
		},
		"compatible items are merged": {
			spec:   windSelector + buildRawItemsSpec(buildConfigMap("name: a", "x: b"), buildConfigMap("name: a", "x: b, z: c")),
			copies: []string{"wind-a/a x=b z=c"},
		},
		"conflicting items fail": {
			spec:  windSelector + buildRawItemsSpec(buildConfigMap("name: a", "x: b"), buildConfigMap("name: a", "x: c")),
			ready: []string{"False", "0/raw-0", "0/raw-1", ".data.x"},
		},
		"a cluster-scoped object is one copy": {
			spec:   buildRawItemsSpec("{apiVersion: v1, kind: ClusterThing, metadata: {name: a}}"),
			copies: []string{"ClusterThing/a"}, ready: []string{"True: 1 object"},
		},
		"an unknown kind blocks no other item": {
			spec:   windSelector + buildRawItemsSpec("{apiVersion: v1, kind: Unknown, metadata: {name: a}}", buildConfigMap("name: a", "")),
			copies: []string{"wind-a/a"}, ready: []string{"False", "no kind Unknown"},
		},
		"an object that the operator generates is never adopted": {
			spec:   windSelector + buildRawItemsSpec(buildConfigMap("name: a", "")) + "settings: {adopt: true, force: true}",
			stored: []string{buildConfigMap("name: a, namespace: wind-a, labels: {projectcapsule.dev/managed-by: controller}", "")},
			ready:  []string{"False", "generates"},
		},
		"an older Capsule's copy needs no spec.settings.adopt": {
			spec:   windSelector + buildRawItemsSpec(buildConfigMap("name: a", "x: new")),
			stored: []string{buildConfigMap("name: a, namespace: wind-a, "+buildLegacyMetadata("capsule"), "x: old")},
			copies: []string{"wind-a/a x=new"},
		},
		"documents that are empty or not manifests are skipped": {
			spec: windSelector + buildGeneratorSpec("---\n# nothing\n---\nnote: text\n---\n"+buildConfigMap("name: a", "")+"\n---\n"+
				`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}}`),
			copies: []string{"wind-a/a", "wind-a/b"},
		},
		"a document of plain text is an error": {
			spec:  windSelector + buildGeneratorSpec(buildConfigMap("name: a", "")+"\n---\ntext"),
			ready: []string{"False", "document 2 of the output is not a YAML mapping"},
		},
		"a document that is a list is an error": {
			spec:  windSelector + buildGeneratorSpec("- a\n- b"),
			ready: []string{"False", "document 1 of the output is not a YAML mapping"},
		},
		"context is a list under its index or position, and absent if empty": {
			spec: windSelector + fmt.Sprintf(`resources: [{generators: [{template: %q}], `+
				`context: {resources: [{kind: ConfigMap, name: in}, {kind: ConfigMap, name: none, index: none}]}}]`,
				buildConfigMap("name: out", `x: {{ (first (index . "0")).data.x }}, none: "{{ hasKey . "none" }}"`)),
			stored: []string{buildConfigMap("name: in, namespace: wind-a", "x: b")},
			copies: []string{"wind-a/out none=false x=b"},
		},
		"a reference accepts {{ .namespace }}": {
			spec: windSelector + fmt.Sprintf(`resources: [{generators: [{template: %q}], `+
				`context: {resources: [{kind: ConfigMap, name: in, namespace: "{{ .namespace }}", index: in}]}}]`,
				buildConfigMap("name: out", `x: {{ (first .in).data.x }} `)),
			stored: []string{buildConfigMap("name: in, namespace: wind-a", "x: b")},
			copies: []string{"wind-a/out x=b"},
		},
		"a generator does not list its own output": {
			spec: windSelector + fmt.Sprintf(`resources: [{generators: [{template: %q}], context: {resources: [{kind: ConfigMap, index: all}]}}]`,
				"{{ range .all }}\n---\n"+buildConfigMap("name: of-{{ .metadata.name }} ", "")+"{{ end }}"),
			stored: []string{buildConfigMap("name: in, namespace: wind-a", "")},
			copies: []string{"wind-a/of-in"},
		},
		"a missing key can be an error": {
			spec:  `resources: [{generators: [{template: "{{ .absent }}", missingKey: error}]}]`,
			ready: []string{"False", "generators[0]: line 1", "absent"},
		},
		"output is bounded over all targets": {
			spec:  "resources: [{generators: [" + strings.Repeat(`{template: '#{{ repeat 3000000 "x" }}'},`, 20) + "]}]",
			ready: []string{"False", "128 MiB"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			id := cmp.Or(tc.replication, "r")
			if tc.intruderNamespace != "" {
				f.addTenant("intruder", tc.intruderNamespace)
			}
			f.addObjects(tc.stored...)
			f.applyReplication(id, tc.spec)
			f.converge()
			if tc.ready == nil {
				tc.ready = []string{"True"}
			}
			f.assertReady(id, tc.ready...)
			f.assertCopies(tc.copies...)
			f.restart()
			if f.converge() > 0 {
				t.Error("a reconcile of a converged state made writes")
			}
		})
	}
}
