package managedfields

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
	"sigs.k8s.io/yaml"
)

func parseObject(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+text+"}"), &object.Object); err != nil {
		t.Fatal(err)
	}
	return object
}

// parseEntry parses "manager operation[/subresource] fields", with the fields in YAML.
func parseEntry(t *testing.T, text string) metav1.ManagedFieldsEntry {
	t.Helper()
	parts := strings.SplitN(text, " ", 3)
	operation, subresource, _ := strings.Cut(parts[1], "/")
	raw, err := yaml.YAMLToJSON([]byte(parts[2]))
	if err != nil {
		t.Fatal(err)
	}
	return metav1.ManagedFieldsEntry{
		Manager: parts[0], Operation: metav1.ManagedFieldsOperationType(operation), Subresource: subresource,
		FieldsV1: metav1.NewFieldsV1(string(raw)),
	}
}

func TestPlanRemoval(t *testing.T) {
	const (
		dataAB   = `{f:data: {f:a: {}, f:b: {}}}`
		dataB    = `{f:data: {f:b: {}}}`
		replicas = `{f:spec: {f:replicas: {}}}`
		pod      = "apiVersion: v1, kind: Pod, "
	)
	for name, tc := range map[string]struct {
		previous, desired, live string
		adopting                bool
		retained                []fieldpath.Path
		entries                 []string
		expectedPaths           string
		// expectedEntries is nil if no transfer is needed.
		expectedEntries []string
	}{
		"needs no transfer for a field that only the sync owns": {
			previous: "data: {a: 1, b: 1}", desired: "data: {a: 1}", entries: []string{"sync Apply " + dataAB}, expectedPaths: ".data.b",
		},
		"takes a shared field": {
			desired: "data: {a: 1}", entries: []string{"sync Apply " + dataAB, "kubectl-patch Update " + dataB},
			expectedPaths: ".data.b", expectedEntries: []string{"sync Apply " + dataAB},
		},
		"takes back a hot-fixed field": {
			previous: "data: {a: 1, b: 1}", desired: "data: {a: 1}", entries: []string{"sync Apply {f:data: {f:a: {}}}", "k9s Update " + dataB},
			expectedPaths: ".data.b", expectedEntries: []string{"sync Apply " + dataAB},
		},
		"keeps an undeclared key of a dropped top-level map": {
			previous: "data: {b: 1}", entries: []string{"kubectl-edit Update {f:data: {.: {}, f:a: {}, f:b: {}}}"},
			expectedPaths: ".data.b", expectedEntries: []string{"kubectl-edit Update {f:data: {f:a: {}}}", "sync Apply " + dataB},
		},
		"removes a dropped struct with its undeclared fields": {
			previous: "spec: {probe: {port: 1}}", desired: "spec: {}",
			entries:       []string{"sync Apply {f:spec: {f:probe: {f:port: {}}}}", "kubectl-edit Update {f:spec: {f:probe: {f:timeout: {}}}}"},
			expectedPaths: ".spec.probe", expectedEntries: []string{"sync Apply {f:spec: {f:probe: {f:port: {}}}}"},
		},
		"distinguishes ports by their default protocol": {
			previous: "ports: [{port: 53}, {port: 53, protocol: UDP}]", desired: "ports: [{port: 53}]",
			entries: []string{
				`sync Apply {f:ports: {'k:{"port":53,"protocol":"TCP"}': {}, 'k:{"port":53,"protocol":"UDP"}': {}}}`,
				`other Update {f:ports: {'k:{"port":54,"protocol":"TCP"}': {}}}`,
			},
			expectedPaths: `.ports[port=53,protocol="UDP"]`,
		},
		"keeps the finalizers of others": {
			previous: "metadata: {finalizers: [a]}", desired: "metadata: {}",
			entries: []string{
				`sync Apply {f:metadata: {f:finalizers: {'v:"a"': {}}}}`,
				`other Update {f:metadata: {f:finalizers: {'v:"b"': {}}}}`,
			},
			expectedPaths: `.metadata.finalizers[="a"]`,
		},
		"keeps an autoscaler's replicas": {previous: "spec: {replicas: 1}", entries: []string{"keda Update/scale " + replicas}},
		"takes replicas from kubectl scale": {
			previous: "spec: {replicas: 1}", entries: []string{"kubectl Update/scale " + replicas},
			expectedPaths: ".spec.replicas", expectedEntries: []string{"sync Apply " + replicas},
		},
		"keeps a retained path": {
			previous: "data: {b: 1}", retained: []fieldpath.Path{fieldpath.MakePathOrDie("data", "b")}, entries: []string{"action Update " + dataB},
		},
		"takes the fields of a former Replace=true": {
			desired: "data: {a: 1}", entries: []string{"sync Update " + dataB},
			expectedPaths: ".data.b", expectedEntries: []string{"sync Apply " + dataB},
		},
		"adopts Helm's fields without its tracking metadata": {
			adopting: true, entries: []string{"helm Update {f:data: {f:b: {}}, f:metadata: {f:annotations: {f:meta.helm.sh/release-name: {}}}}"},
			expectedPaths:   ".data.b",
			expectedEntries: []string{"helm Update {f:metadata: {f:annotations: {f:meta.helm.sh/release-name: {}}}}", "sync Apply " + dataB},
		},
		"keeps a field that a tool applies after adoption": {previous: "data: {a: 1}", entries: []string{"kubectl Apply " + dataB}},
		"keeps a field of kubectl create":                  {adopting: true, entries: []string{"kubectl-create Update " + dataB}},
		"keeps the finalizer of a tool's controller": {
			adopting: true, entries: []string{`helm-controller Update {f:metadata: {f:finalizers: {'v:"finalizers.fluxcd.io"': {}}}}`},
		},
		"adopts the stringData of a client-side apply": {
			adopting: true, desired: "apiVersion: v1, kind: Secret", entries: []string{"kubectl-client-side-apply Update " + dataAB},
			live: `apiVersion: v1, kind: Secret,
    metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"stringData": {"b": "x"}}'}}`,
			expectedPaths:   ".data.b",
			expectedEntries: []string{"kubectl-client-side-apply Update {f:data: {f:a: {}}}", "sync Apply " + dataB},
		},
		"adopts the stringData of a server-side apply": {
			adopting: true, desired: "apiVersion: v1, kind: Secret", entries: []string{"kubectl Apply {f:stringData: {f:b: {}}}"},
			expectedPaths: ".data.b", expectedEntries: []string{"kubectl Apply {f:stringData: {f:b: {}}}", "sync Apply " + dataB},
		},
		"removes the other member of a union": {
			desired: pod + "spec: {volumes: [{name: a, secret: {}}]}", live: "spec: {volumes: [{name: a, emptyDir: {}}, {name: b, emptyDir: {}}]}",
			expectedPaths:   `.spec.volumes[name="a"].emptyDir`,
			expectedEntries: []string{`sync Apply {f:spec: {f:volumes: {'k:{"name":"a"}': {f:emptyDir: {}}}}}`},
		},
		"keeps a defaulted volume source": {desired: pod + "spec: {volumes: [{name: a}]}", live: "spec: {volumes: [{name: a, emptyDir: {}}]}"},
		"assumes no union in a custom resource": {
			desired: "apiVersion: example.com/v1, kind: Deployment, spec: {strategy: {type: Recreate}}",
			live:    "spec: {strategy: {rollingUpdate: {}}}",
		},
		"removes a Service port whose name moves to another number": {
			desired: "apiVersion: v1, kind: Service, spec: {ports: [{name: http, port: 80}]}",
			live:    "spec: {ports: [{name: http, port: 81, protocol: TCP}, {name: debug, port: 82, protocol: TCP}]}",

			expectedPaths:   `.spec.ports[port=81,protocol="TCP"]`,
			expectedEntries: []string{`sync Apply {f:spec: {f:ports: {'k:{"port":81,"protocol":"TCP"}': {}}}}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			change := Change{
				Manager: "sync", Desired: parseObject(t, tc.desired), Live: parseObject(t, tc.live), Adopting: tc.adopting, Retained: tc.retained,
			}
			if tc.previous != "" {
				change.Previous = ParseDeclaration(EncodeDeclaration(parseObject(t, tc.previous).Object))
			}
			for _, entry := range tc.entries {
				change.ManagedFields = append(change.ManagedFields, parseEntry(t, entry))
			}
			removal, err := PlanRemoval(change)
			if err != nil {
				t.Fatal(err)
			}
			if actual := removal.Paths.String(); actual != tc.expectedPaths {
				t.Errorf("Paths = %q, expected %q", actual, tc.expectedPaths)
			}
			var expected []metav1.ManagedFieldsEntry
			for _, entry := range tc.expectedEntries {
				expected = append(expected, parseEntry(t, entry))
			}
			if diff := cmp.Diff(formatEntries(expected), formatEntries(removal.ManagedFields)); diff != "" {
				t.Errorf("ManagedFields (-expected +actual):\n%s", diff)
			}
		})
	}
}

func formatEntries(entries []metav1.ManagedFieldsEntry) []string {
	var lines []string
	for _, entry := range entries {
		lines = append(lines, fmt.Sprintf("%s %s/%s %s", entry.Manager, entry.Operation, entry.Subresource, entry.FieldsV1.GetRawString()))
	}
	return lines
}

func TestEncodeDeclarationOmitsDeepLevelsOfLargeManifests(t *testing.T) {
	large := map[string]any{}
	for i := range 10000 {
		large[fmt.Sprint("key-", i)] = "value"
	}
	encoded := EncodeDeclaration(map[string]any{"spec": map[string]any{"schema": large, "name": "a"}})
	if expected := `{"spec":{"name":0,"schema":0}}`; encoded != expected {
		t.Errorf("EncodeDeclaration = %.100s, expected %s", encoded, expected)
	}
}

func TestRemovePaths(t *testing.T) {
	const text = "items: [{name: a, x: 1, z: 1}, {name: b}], set: [p, q], other: 1"
	object := parseObject(t, text).Object
	actual := RemovePaths(object, fieldpath.NewSet(
		fieldpath.MakePathOrDie("items", fieldpath.KeyByFields("name", "a"), "x"),
		fieldpath.MakePathOrDie("items", fieldpath.KeyByFields("name", "b")),
		fieldpath.MakePathOrDie("set", value.NewValueInterface("p")),
		fieldpath.MakePathOrDie("absent", "field"),
	))
	if diff := cmp.Diff(parseObject(t, "items: [{name: a, z: 1}], set: [q], other: 1").Object, actual); diff != "" {
		t.Errorf("RemovePaths (-expected +actual):\n%s", diff)
	}
	if diff := cmp.Diff(parseObject(t, text).Object, object); diff != "" {
		t.Errorf("RemovePaths modified its argument:\n%s", diff)
	}
}
