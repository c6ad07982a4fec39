package syncer

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/internal/kube/tracking"
)

var releaseOwner = owner{id: "default/test", manager: tracking.SyncManagerPrefix + "test"}

func TestTransferFields(t *testing.T) {
	const own = `{manager: capstan-sync/test, operation: Apply,
		fieldsV1: {"f:data": {"f:a": {}}, "f:metadata": {"f:labels": {"f:capstan.dev/sync": {}}}}}`
	for name, tc := range map[string]struct {
		entries  string
		expected []string
	}{
		"moves the fields without the tracking label": {own, []string{`argocd-controller Apply {"f:data":{"f:a":{}}}`}},
		"merges with the successor's entry": {
			own + `, {manager: argocd-controller, operation: Apply, fieldsV1: {"f:data": {"f:b": {}}}}`,
			[]string{`argocd-controller Apply {"f:data":{"f:a":{},"f:b":{}}}`},
		},
		"includes the fields of a replace": {
			own + `, {manager: capstan-sync/test, operation: Update, fieldsV1: {"f:data": {"f:b": {}}}}`,
			[]string{`argocd-controller Apply {"f:data":{"f:a":{},"f:b":{}}}`},
		},
		"takes only the shared fields from a patch": {
			own + `, {manager: kubectl-patch, operation: Update, fieldsV1: {"f:data": {"f:a": {}, "f:b": {}}}}`,
			[]string{`kubectl-patch Update {"f:data":{"f:b":{}}}`, `argocd-controller Apply {"f:data":{"f:a":{}}}`},
		},
		"takes the shared fields from Flux": {
			own + `, {manager: kustomize-controller, operation: Apply, fieldsV1: {"f:data": {"f:a": {}}}}`,
			[]string{`argocd-controller Apply {"f:data":{"f:a":{}}}`},
		},
		"leaves a controller's apply unchanged": {
			own + `, {manager: example-operator, operation: Apply, fieldsV1: {"f:data": {"f:a": {}}}}`,
			[]string{`example-operator Apply {"f:data":{"f:a":{}}}`, `argocd-controller Apply {"f:data":{"f:a":{}}}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			object := unstructured.Unstructured{Object: parseFields(t, "metadata: {managedFields: ["+tc.entries+"]}")}
			entries, err := releaseOwner.transferFields(&object, tracking.ArgoCDManager)
			if err != nil {
				t.Fatal(err)
			}
			var actual []string
			for _, entry := range entries {
				actual = append(actual, entry.Manager+" "+string(entry.Operation)+" "+entry.FieldsV1.GetRawString())
			}
			if diff := cmp.Diff(tc.expected, actual); diff != "" {
				t.Errorf("transferFields (-expected +actual):\n%s", diff)
			}
		})
	}
}

func TestBuildLastApplied(t *testing.T) {
	for name, tc := range map[string]struct{ kind, metadata, body, own, foreign, expected string }{
		"omits defaults and foreign list items": {
			kind: "Pod", body: "spec: {dnsPolicy: Default, containers: [{name: a, image: a, tty: false}, {name: sidecar}]}",
			own:      `"f:spec": {"f:containers": {'k:{"name":"a"}': {".": {}, "f:name": {}, "f:image": {}}}}`,
			expected: "spec: {containers: [{name: a, image: a}]}",
		},
		"omits foreign keys of a map that was applied empty": {
			kind: "ConfigMap", body: "data: {a: b}", own: `"f:data": {}`, foreign: `"f:data": {"f:a": {}}`,
		},
		"omits tracking and unowned labels": {
			kind: "Namespace", metadata: "labels: {capstan.dev/sync: x, other: z},",
			own: `"f:metadata": {"f:labels": {".": {}, "f:capstan.dev/sync": {}}}`,
		},
		"keeps the fields of the existing annotation": {
			kind: "Service", body: "spec: {ports: [{port: 80, protocol: TCP, name: a}, {port: 81, protocol: TCP}]}",
			metadata: `annotations: {kubectl.kubernetes.io/last-applied-configuration:
				'{"apiVersion": "v1", "kind": "Service", "spec": {"ports": [{"port": 81}, {"port": 80}]}}'},`,
			own:      `"f:spec": {"f:ports": {'k:{"port":80,"protocol":"TCP"}': {".": {}, "f:port": {}, "f:name": {}}}}`,
			expected: "spec: {ports: [{port: 81}, {port: 80, protocol: TCP, name: a}]}",
		},
		"redacts a Secret": {kind: "Secret", body: "data: {a: eA==}", own: `"f:data": {"f:a": {}}`, expected: `data: {a: ""}`},
		"omits the data of a Secret with foreign keys": {
			kind: "Secret", body: "data: {a: eA==, b: eA==}", own: `"f:data": {"f:a": {}}`, foreign: `"f:data": {"f:b": {}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			header := "{apiVersion: v1, kind: " + tc.kind + ", "
			live := &unstructured.Unstructured{Object: parseFields(t, header+"metadata: {name: a, "+tc.metadata+
				" managedFields: [{manager: capstan-sync/test, operation: Apply, fieldsV1: {"+tc.own+"}},"+
				" {manager: other, operation: Update, fieldsV1: {"+tc.foreign+"}}]}, "+tc.body+"}")}
			actual, err := releaseOwner.buildLastApplied(live)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(parseFields(t, header+"metadata: {name: a}, "+tc.expected+"}"), parseFields(t, actual)); diff != "" {
				t.Errorf("buildLastApplied (-expected +actual):\n%s", diff)
			}
		})
	}
}
