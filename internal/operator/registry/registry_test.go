package registry

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/internal/operator/pool"
	"github.com/capstan-gitops/capstan/internal/operator/quota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// managedMetadataOnly removes every other label, which would take a namespace out of its pools and quotas.
func TestListSelectorKeysCoversPoolsAndQuotas(t *testing.T) {
	v := view.New(view.DefaultSettings(), Sources()...)
	for source, spec := range map[view.Source]string{
		pool.Pools:               "{selectors: [{matchLabels: {pooled: a}}]}",
		quota.GlobalQuotas:       "{namespaceSelectors: [{matchLabels: {limited: a}}]}",
		quota.GlobalCustomQuotas: "{namespaceSelectors: [{matchLabels: {counted: a}}]}",
	} {
		obj := source.New()
		if err := yaml.UnmarshalStrict([]byte("{metadata: {name: shared}, spec: "+spec+"}"), obj); err != nil {
			t.Fatal(err)
		}
		v.Put(source, obj)
	}
	expected := []string{"counted", "limited", "pooled"}
	if diff := cmp.Diff(expected, slices.Sorted(slices.Values(ListSelectorKeys(v)))); diff != "" {
		t.Errorf("ListSelectorKeys (-expected +actual):\n%s", diff)
	}
}
