package tenant

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

func parseYAML[T any](t *testing.T, text string) *T {
	t.Helper()
	var value T
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return &value
}

func newTenant(t *testing.T, spec string) *v1beta2.Tenant {
	return &v1beta2.Tenant{Name: "solar", UID: "1", Spec: *parseYAML[v1beta2.TenantSpec](t, spec)}
}

func newView(t *v1beta2.Tenant) *view.View {
	v := view.New(view.DefaultSettings(), slices.Concat(view.CommonSources, Sources)...)
	v.Put(view.Tenants, t)
	return v
}

func listPoolSelectorKeys(*view.View) []string {
	return []string{"pooled"}
}

func newNamespace(name string, labels map[string]string) *corev1.Namespace {
	return &corev1.Namespace{Name: name, UID: types.UID(name), Labels: mergeMaps(labels, map[string]string{v1beta2.LabelTenant: "solar"})}
}
