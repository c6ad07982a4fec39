package syncorder

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

func TestPrepareManifests(t *testing.T) {
	isNamespaced := func(object manifest.Object) (bool, error) { return object.GetKind() != "Namespace", nil }
	for name, tc := range map[string]struct{ input, expected string }{
		"defaults the namespace":      {"kind: Pod, metadata: {name: a}", "kind: Pod, metadata: {name: a, namespace: default}"},
		"keeps an explicit namespace": {"kind: Pod, metadata: {namespace: b}", "kind: Pod, metadata: {namespace: b}"},
		"clears the namespace of a cluster-scoped kind": {
			"kind: Namespace, metadata: {name: a, namespace: b}", "kind: Namespace, metadata: {name: a}",
		},
		"removes server-set metadata": {
			"kind: Namespace, metadata: {name: a, uid: b, resourceVersion: '1', creationTimestamp: null}", "kind: Namespace, metadata: {name: a}",
		},
		"keeps status and nulls, which digests cover": {
			"kind: Namespace, spec: null, status: {phase: Active}", "kind: Namespace, spec: null, status: {phase: Active}",
		},
		"folds stringData": {"kind: Secret, stringData: {a: x}", "kind: Secret, metadata: {namespace: default}, data: {a: eA==}"},
	} {
		t.Run(name, func(t *testing.T) {
			input := parseObject(t, "apiVersion: v1, "+tc.input)
			original := input.DeepCopy()
			prepared, err := PrepareManifests([]manifest.Object{{Unstructured: input}}, "default", isNamespaced)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(parseObject(t, "apiVersion: v1, "+tc.expected), prepared[0].Unstructured); diff != "" {
				t.Errorf("PrepareManifests (-expected +actual):\n%s", diff)
			}
			if diff := cmp.Diff(original, input); diff != "" {
				t.Errorf("PrepareManifests modified its argument:\n%s", diff)
			}
		})
	}
}
