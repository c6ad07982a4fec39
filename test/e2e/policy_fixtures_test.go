package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/test/harness"
)

// apiVersionsByKind has the default apiVersion of each kind outside the core group.
var apiVersionsByKind = map[string]string{
	"Deployment": "apps/v1", "Ingress": "networking.k8s.io/v1", "IngressClass": "networking.k8s.io/v1",
	"PriorityClass": "scheduling.k8s.io/v1", "RuntimeClass": "node.k8s.io/v1", "StorageClass": "storage.k8s.io/v1",
	"DeviceClass": "resource.k8s.io/v1", "ResourceClaim": "resource.k8s.io/v1", "ClusterRole": "rbac.authorization.k8s.io/v1",
	"ClusterRoleBinding": "rbac.authorization.k8s.io/v1", "RuleStatus": "capsule.clastix.io/v1beta2",
}

// newObject returns an object with fields, a format string for the entries of a YAML flow mapping.
func newObject(t *testing.T, kind, namespace, name, fields string, args ...any) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{Object: harness.DecodeYAML[map[string]any](t, "{"+fmt.Sprintf(fields, args...)+"}")}
	if obj.GetAPIVersion() == "" {
		obj.SetAPIVersion("v1")
		if version, known := apiVersionsByKind[kind]; known {
			obj.SetAPIVersion(version)
		}
	}
	obj.SetKind(kind)
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj
}

// waitCreateDenied waits until a create is denied, because a replica may not have observed the policy yet.
func waitCreateDenied(t *testing.T, caller *harness.Client, obj client.Object, parts ...string) {
	t.Helper()
	harness.WaitUntil(t, func() error {
		return harness.CheckDenied(caller.Create(t.Context(), obj.DeepCopyObject().(client.Object), client.DryRunAll), parts...)
	})
}

// waitCreate waits until a create succeeds, because the authorizer may not have observed the caller's RoleBinding yet.
func waitCreate(t *testing.T, caller *harness.Client, obj client.Object) {
	t.Helper()
	harness.WaitUntil(t, func() error { return caller.Create(t.Context(), obj) })
}

// waitMetadata waits until the labels and annotations of obj contain expected. An empty value means an absent key.
func waitMetadata(t *testing.T, c *harness.Cluster, obj client.Object, expected map[string]string) {
	t.Helper()
	harness.WaitUntil(t, func() error {
		if err := c.Refresh(t, obj); err != nil {
			return err
		}
		actual := maps.Clone(expected)
		for key := range actual {
			actual[key] = obj.GetLabels()[key] + obj.GetAnnotations()[key]
		}
		return checkEqual(expected, actual)
	})
}

func newIngress(t *testing.T, namespace, name string, hosts ...string) *unstructured.Unstructured {
	var rules []string
	for _, host := range hosts {
		rules = append(rules, fmt.Sprintf("{host: %q, "+
			"http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}", host))
	}
	return newObject(t, "Ingress", namespace, name, "spec: {rules: [%s]}", strings.Join(rules, ", "))
}
