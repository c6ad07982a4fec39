package replication_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
)

func TestImmutableFieldChange(t *testing.T) {
	for name, tc := range map[string]struct {
		existing    []string
		createError error
		ready, data string
	}{
		"a created object is recreated":       {ready: "True", data: "x=new"},
		"an invalid manifest deletes nothing": {createError: errors.New("invalid"), ready: "False", data: "x=old"},
		"an adopted object is not deleted": {
			existing: []string{buildConfigMap("name: a, namespace: wind-a", "")},
			ready:    "False", data: "x=old",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.addObjects(tc.existing...)
			f.applyReplication("r", windSelector+adoptAndForce+buildRawItemsSpec(buildConfigMap("name: a", "x: old")))
			f.converge()

			f.ValidateCreate = func(*replication.Replication, *unstructured.Unstructured) error { return tc.createError }
			f.Admit = func(_ *replication.Replication, write *replication.Write, result *unstructured.Unstructured) error {
				key := objectkey.FromObject(write.Object)
				if old := f.Objects[key]; old != nil && result != nil && !reflect.DeepEqual(old.Object["data"], result.Object["data"]) {
					return apierrors.NewInvalid(key.GroupKind(), key.Name, nil)
				}
				return nil
			}
			f.applyReplication("r", windSelector+adoptAndForce+buildRawItemsSpec(buildConfigMap("name: a", "x: new")))
			f.converge()
			f.assertReady("r", tc.ready)
			f.assertCopies("wind-a/a " + tc.data)
		})
	}
}

func TestSimulationReportsNonConvergence(t *testing.T) {
	const specFormat = "resources: [{context: {resources: [{kind: ConfigMap, name: a, index: old}]}, generators: [{template: %q}]}]"
	template := buildConfigMap("name: a", "x: a{{ with .old }}{{ (first .).data.x }}{{ end }} ")
	f := newFixture(t)
	r := f.applyReplication("growing", windSelector+fmt.Sprintf(specFormat, template))
	f.applyReplication("stable", windSelector+buildRawItemsSpec(roleBindingManifest))
	if _, unconverged := f.Run(f.view); !slices.Equal(unconverged, []replication.ID{r.ID}) {
		t.Errorf("unconverged replications are %v, expected only %s", unconverged, r.ID)
	}
}
