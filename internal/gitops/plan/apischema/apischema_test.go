package apischema

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

func TestFindBuiltInKind(t *testing.T) {
	for _, tc := range []struct{ apiVersion, kind, expected string }{
		{"apps/v1", "Deployment", "deployments namespaced=true disabled=false"},
		{"resource.k8s.io/v1", "DeviceClass", "deviceclasses namespaced=false disabled=false"},
		{"resource.k8s.io/v1beta2", "DeviceClass", "deviceclasses namespaced=false disabled=true"},
		{"coordination.k8s.io/v1alpha2", "LeaseCandidate", "leasecandidates namespaced=true disabled=true"},
		{"networking.k8s.io/v1beta1", "ServiceCIDR", "Kubernetes 1.37 removed it"},
		{"autoscaling/v2beta2", "HorizontalPodAutoscaler", "is not served: use autoscaling/v2"},
		{"rbac.authorization.k8s.io/v1alpha1", "Role", "is not served: use rbac.authorization.k8s.io/v1"},
		{"node.k8s.io/v1alpha1", "RuntimeClass", "is not served: use node.k8s.io/v1"},
	} {
		kind, err := new(Catalog).Find(schema.FromAPIVersionAndKind(tc.apiVersion, tc.kind))
		actual := fmt.Sprint(err)
		if err == nil {
			actual = fmt.Sprintf("%s namespaced=%t disabled=%t", kind.Resource, kind.Namespaced, kind.DisabledByDefault)
		}
		if !strings.Contains(actual, tc.expected) {
			t.Errorf("Find(%s %s) returned %q, expected %q", tc.apiVersion, tc.kind, actual, tc.expected)
		}
	}
}

// Declarative validation returns an internal error if it reads a feature gate that builtin.ValidateCreate does not pass to it.
func TestEveryBuiltInKindCanBeValidated(t *testing.T) {
	for _, versions := range getBuiltInKinds().served {
		for _, kind := range versions {
			text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a}}", kind.GroupVersion(), kind.Kind)
			_, validationErrors := decodeManifest(t, text)
			if actual := strings.Join(validationErrors, "\n"); strings.Contains(actual, "Internal error") {
				t.Errorf("Decode of an empty %s returned:\n%s", kind.GroupVersionKind, actual)
			}
		}
	}
}

// No hand-written validator that builtin.ValidateCreate calls checks these constraints.
func TestDecodeAppliesDeclarativeValidation(t *testing.T) {
	const template = "template: {metadata: {labels: {app: a}}, spec: {restartPolicy: %s, containers: [{name: a, image: a}]}}"
	job := "{apiVersion: batch/v1, kind: Job, metadata: {name: a, namespace: a}, spec: {%s, " + fmt.Sprintf(template, "Never") + "}}"
	controller := "{apiVersion: v1, kind: ReplicationController, metadata: {name: a, namespace: a}, spec: {%s, " +
		fmt.Sprintf(template, "Always") + "}}"
	for name, tc := range map[string]struct{ format, field, expected string }{
		"valid Job":                   {job, "parallelism: 1", ""},
		"field of a disabled feature": {job, "scheduling: {schedulingPolicy: {basic: {}}}", "spec.scheduling: Forbidden"},
		"valid ReplicationController": {controller, "replicas: 0", ""},
		"value below the minimum":     {controller, "replicas: -1", "spec.replicas: Invalid value: -1"},
	} {
		t.Run(name, func(t *testing.T) {
			_, validationErrors := decodeManifest(t, fmt.Sprintf(tc.format, tc.field))
			actual := strings.Join(validationErrors, "\n")
			if !strings.Contains(actual, tc.expected) || (actual == "") != (tc.expected == "") {
				t.Errorf("Decode returned %q, expected %q", actual, tc.expected)
			}
		})
	}
}

func decodeManifest(t *testing.T, text string) (*Object, []string) {
	t.Helper()
	objects, err := manifest.Parse("a.yaml", []byte("---\n"+text))
	if err != nil {
		t.Fatal(err)
	}
	kind, err := new(Catalog).Find(objects[0].GroupVersionKind())
	if err != nil {
		t.Fatal(err)
	}
	return kind.Decode(objects[0].Unstructured)
}
