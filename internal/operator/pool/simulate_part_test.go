package pool

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// encodeState returns the JSON of the objects that Simulate writes.
func (f *fixture) encodeState() string {
	encoded, err := json.MarshalIndent([]any{Pools.List(f.View), Claims.List(f.View), view.ResourceQuotas.List(f.View)}, "", " ")
	if err != nil {
		f.t.Fatal(err)
	}
	return string(encoded)
}

func (f *fixture) clone() *fixture {
	sources := slices.Concat(Sources, view.CommonSources)
	clone := *f
	clone.View = view.New(f.Settings, sources...)
	for _, source := range sources {
		for _, obj := range f.List(source) {
			clone.Put(source, obj.DeepCopyObject().(view.Object))
		}
	}
	return &clone
}

func TestSimulatePartEqualsSimulate(t *testing.T) {
	keepUsage := func(quota *corev1.ResourceQuota) corev1.ResourceList { return quota.Status.Used }
	countByResult := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t)
		f.addTenant("solar", "a", "b")
		p := f.addPool("p", "cpu=12 memory=64Gi", rapid.SampledFrom([]string{"", orderedQueueSpec, "defaults: {cpu: 1}"}).Draw(t, "spec"))
		if rapid.Bool().Draw(t, "has limit") {
			p.Annotations = map[string]string{v1beta2.AnnotationTenantLimit: "cpu=5"}
		}
		f.converge()

		for range rapid.IntRange(1, 12).Draw(t, "change count") {
			namespace := rapid.SampledFrom([]string{"a", "b", "c", "d", "e"}).Draw(t, "namespace")
			key := fmt.Sprint(namespace, "/c", rapid.IntRange(0, 1).Draw(t, "claim"))
			memory := rapid.SampledFrom([]string{"0", "1G", "1Gi"}).Draw(t, "memory")
			size := fmt.Sprintf("cpu=%d memory=%s", rapid.IntRange(0, 4).Draw(t, "cpu"), memory)
			switch change := rapid.IntRange(0, 4).Draw(t, "change"); {
			case view.Namespaces.Get(f.View, "", namespace) == nil:
				f.addNamespace(namespace, "solar")
			case f.getClaim(key) == nil:
				f.addClaim(key, "p", size)
			case change == 0:
				f.deleteClaim(key)
			case change == 1:
				f.addNamespace(namespace, "wind")
			case change == 2:
				f.setUsage(namespace, size)
			default:
				f.resizeClaim(key, size)
			}

			expected := f.clone()
			expected.converge()
			isSimulated := SimulatePart(f.View, f.now, "p", sets.New(namespace), keepUsage)
			countByResult[isSimulated]++
			if !isSimulated {
				f.converge()
			}
			if diff := cmp.Diff(expected.encodeState(), f.encodeState()); diff != "" {
				t.Fatalf("SimulatePart = %t (-expected +actual):\n%s", isSimulated, diff)
			}
		}
	})
	if countByResult[true] == 0 || countByResult[false] == 0 {
		t.Errorf("the results of SimulatePart were %v, expected both", countByResult)
	}
}
