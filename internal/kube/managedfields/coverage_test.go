package managedfields

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestCoversManifest(t *testing.T) {
	const (
		ports      = `{ports: [{port: 80, name: web}]}`
		ownedPorts = `{"f:ports": {"k:{\"port\":80,\"protocol\":\"TCP\"}": {".": {}, "f:port": {}, "f:name": {}}}}`
		dns        = `{ports: [{port: 53, name: a}, {port: 53, protocol: UDP}]}`
		ownedUDP   = `"k:{\"port\":53,\"protocol\":\"UDP\"}": {".": {}, "f:port": {}, "f:protocol": {}}`
		ownedTCP   = `"k:{\"port\":53,\"protocol\":\"TCP\"}": {".": {}, "f:port": {}, "f:name": {}}`
	)
	for name, tc := range map[string]struct {
		declared, live, owned string
		// expectedWithoutLive is the result if live is nil.
		expected, expectedWithoutLive bool
	}{
		"a value that the server rewrote":   {`{cpu: 2000m}`, `{cpu: "2"}`, `{"f:cpu": {}}`, true, true},
		"fields that others added":          {`{a: b}`, `{a: b, c: d}`, `{"f:a": {}}`, true, true},
		"a null and an empty list":          {`{a: b, c: null, d: []}`, `{a: b}`, `{"f:a": {}}`, true, true},
		"an empty list that was filled":     {`{a: b, d: []}`, `{a: b, d: [x]}`, `{"f:a": {}}`, false, true},
		"a field that another manager took": {`{a: b, c: d}`, `{a: b, c: e}`, `{"f:a": {}}`, false, false},
		"an empty selector that another manager took": {
			`{a: b, selector: {}}`, `{a: b, selector: {app: x}}`, `{"f:a": {}}`, false, false,
		},
		"a map that lost its last key": {`{data: {a: b}}`, `{data: {}}`, `{"f:data": {}}`, false, true},
		"defaults inside an atomic list": {
			`{owners: [{name: a}]}`, `{owners: [{name: a, roles: [admin]}]}`, `{"f:owners": {}}`, true, true,
		},
		"a keyed item with a defaulted key": {
			ports, `{ports: [{port: 9, protocol: TCP}, {port: 80, name: web, protocol: TCP}]}`, ownedPorts, true, true,
		},
		"a keyed item that was removed": {
			`{ports: [{port: 80, name: web}, {port: 81}]}`, ports, ownedPorts, false, false,
		},
		"a field of a keyed item that another manager took": {
			`{ports: [{port: 80, name: web, targetPort: 1}]}`, ports, ownedPorts, false, false,
		},
		"items that differ in a defaulted key": {dns, dns, `{"f:ports": {` + ownedTCP + `, ` + ownedUDP + `}}`, true, true},
		"one of two such items was removed": {
			dns, `{ports: [{port: 53, protocol: UDP}]}`, `{"f:ports": {` + ownedUDP + `}}`, false, false,
		},
		"the members of a set": {
			`{set: [a]}`, `{set: [a, b]}`, `{"f:set": {".": {}, "v:\"a\"": {}}}`, true, true,
		},
		"a member of a set that was removed": {`{set: [a, b]}`, `{set: [a]}`, `{"f:set": {"v:\"a\"": {}}}`, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			parseSpec := func(spec string) map[string]any {
				var fields map[string]any
				if err := yaml.Unmarshal([]byte("{kind: A, metadata: {name: a}, spec: "+spec+"}"), &fields); err != nil {
					t.Fatal(err)
				}
				return fields
			}
			fields := GetAppliedFields("sync", []metav1.ManagedFieldsEntry{
				parseEntry(t, `sync Apply/status {"f:status": {}}`),
				parseEntry(t, `sync Apply {"f:spec": `+tc.owned+"}"),
			})
			if actual := fields.CoversManifest(parseSpec(tc.declared), parseSpec(tc.live)); actual != tc.expected {
				t.Errorf("CoversManifest = %v, expected %v", actual, tc.expected)
			}
			if actual := fields.CoversManifest(parseSpec(tc.declared), nil); actual != tc.expectedWithoutLive {
				t.Errorf("CoversManifest without live = %v, expected %v", actual, tc.expectedWithoutLive)
			}
		})
	}
}

func TestListManagers(t *testing.T) {
	entries := []metav1.ManagedFieldsEntry{
		parseEntry(t, "sync Apply {f:spec: {f:selector: {f:app: {}}}}"),
		parseEntry(t, "sync Update {f:spec: {f:selector: {f:tier: {}}}}"),
		parseEntry(t, "helm Update {f:spec: {f:selector: {}}}"),
		parseEntry(t, "keda Update {f:spec: {f:replicas: {}}}"),
		{Manager: "empty"},
	}
	expected := []string{"helm", "sync"}
	if actual := ListManagers(entries, "spec", "selector"); !slices.Equal(actual, expected) {
		t.Errorf("ListManagers = %v, expected %v", actual, expected)
	}
}
