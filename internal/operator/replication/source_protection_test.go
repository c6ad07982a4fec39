package replication_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
)

const (
	adoptAndForce = "settings: {adopt: true, force: true}\n"
	namedSource   = "{kind: ConfigMap, namespace: solar-a, name: shared}"
)

var sourceKey = objectkey.Key{Kind: "ConfigMap", Namespace: "solar-a", Name: "shared"}

func buildCopySpec(reference string) string {
	return "resources: [{namespacedItems: [" + reference + "]}]\n"
}

func buildRawSpec(value string) string {
	return buildRawItemsSpec(buildConfigMap("name: shared", "key: "+value))
}

// assertReleased checks that the source has its data, and no metadata by which a replication or the garbage collector deletes it.
func assertReleased(t *testing.T, f *fixture) {
	t.Helper()
	source := f.Objects[sourceKey]
	if source == nil {
		t.Fatal("the source was deleted")
	}
	if diff := cmp.Diff(map[string]any{"key": "original"}, source.Object["data"]); diff != "" {
		t.Errorf("data of the source (-expected +actual):\n%s", diff)
	}
	labels := source.GetLabels()
	if labels[v1beta2.LabelManagedBy] != "" || labels[v1beta2.LabelCreatedBy] != "" || len(source.GetOwnerReferences()) > 0 {
		t.Errorf("the source has the metadata of a copy: %v", source.Object["metadata"])
	}
}

func TestFormerCopyThatBecomesASourceIsReleased(t *testing.T) {
	for name, change := range map[string]func(f *fixture, id string){
		"named": func(f *fixture, id string) { f.applyReplication(id, buildCopySpec(namedSource)) },
		"named, with no targets": func(f *fixture, id string) {
			f.applyReplication(id, "resources: [{namespaceSelector: {matchLabels: {name: none}}, namespacedItems: ["+namedSource+"]}]")
		},
		"named, and deleted before a reconcile": func(f *fixture, id string) {
			f.applyReplication(id, buildCopySpec(namedSource))
			f.deleteReplication(id)
		},
		"named by a placeholder, and deleted before a reconcile": func(f *fixture, id string) {
			f.applyReplication(id, buildCopySpec(`{kind: ConfigMap, namespace: "{{tenant.name}}-a", name: shared}`))
			f.deleteReplication(id)
		},
		"named by another replication, then pruned": func(f *fixture, id string) {
			f.applyReplication(id+"-reader", buildCopySpec(namedSource))
			f.applyReplication(id, "resources: []")
		},
		"named by another replication, then deleted": func(f *fixture, id string) {
			f.applyReplication(id+"-reader", buildCopySpec(namedSource))
			f.deleteReplication(id)
		},
	} {
		for _, id := range []string{"global", "solar-b/namespaced"} {
			t.Run(name+"/"+id, func(t *testing.T) {
				f := newFixture(t)
				f.applyReplication(id, buildRawSpec("original"))
				f.converge()
				change(f, id)
				f.converge()
				assertReleased(t, f)
			})
		}
	}
}

func TestAdoptedObjectThatASelectorSelectsKeepsItsFields(t *testing.T) {
	f := newFixture(t)
	f.addObjects(buildConfigMap("name: shared, namespace: solar-a, labels: {share: all}", ""))
	f.applyReplication("r", buildRawSpec("original")+adoptAndForce)
	f.converge()
	f.applyReplication("r", buildCopySpec("{kind: ConfigMap, namespace: solar-a, selector: {matchLabels: {share: all}}}"))
	f.converge()
	assertReleased(t, f)
	f.assertCopies("solar-b/shared key=original", "wind-a/shared key=original")
}

func TestItemThatTargetsASourceIsReported(t *testing.T) {
	f := newFixture(t)
	f.addObjects(buildConfigMap("name: shared, namespace: solar-a", "key: original"))
	f.applyReplication("reader", windSelector+buildCopySpec(namedSource))
	f.applyReplication("solar-b/writer", buildRawSpec("other")+adoptAndForce)
	f.converge()
	assertReleased(t, f)
	f.assertCopies("solar-b/shared key=other", "wind-a/shared key=original")
	f.assertReady("solar-b/writer", "False", "ConfigMap/solar-a/shared", "source of GlobalTenantResource reader")
}

func TestChainedReplicationsPropagateUpdates(t *testing.T) {
	f := newFixture(t)
	f.applyReplication("reader", windSelector+buildCopySpec("{kind: ConfigMap, namespace: platform, name: shared}"))
	for _, value := range []string{"first", "second"} {
		f.applyReplication("writer", "scope: None\n"+buildRawItemsSpec(buildConfigMap("name: shared, namespace: platform", "key: "+value)))
		f.converge()
		f.assertCopies("platform/shared key="+value, "wind-a/shared key="+value)
	}
}

func TestTenantResourceCannotRetainWhatItDoesNotOwn(t *testing.T) {
	t.Run("a RoleBinding of a GlobalTenantResource", func(t *testing.T) {
		f := newFixture(t)
		f.applyReplication("global", windSelector+buildRawItemsSpec(roleBindingManifest))
		f.applyReplication("wind-a/r", buildCopySpec("{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, name: access}"))
		f.converge()
		f.assertCopies("RoleBinding/wind-a/access")
		f.deleteReplication("global")
		f.converge()
		if len(f.Objects) > 0 {
			t.Errorf("expected no objects, got %v", f.Objects)
		}
	})
	t.Run("a copy in a namespace that left the tenant", func(t *testing.T) {
		f := newFixture(t)
		f.applyReplication("solar-b/r", buildRawSpec("original"))
		f.converge()
		f.addNamespace("solar-a", "wind")
		f.applyReplication("solar-b/r", buildCopySpec(namedSource))
		f.converge()
		if f.Objects[sourceKey] != nil {
			t.Error("the copy was not pruned")
		}
	})
}

// One replication always selects the source. It and two others change and are deleted at random.
func TestSourceIsNeverWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t)
		f.addObjects(
			buildConfigMap("name: shared, namespace: solar-a, labels: {share: all}", "key: original"),
			buildConfigMap("name: shared, namespace: solar-b", "key: other"),
		)
		reference := rapid.SampledFrom([]string{
			namedSource,
			`{kind: ConfigMap, namespace: "{{tenant.name}}-a", name: shared}`,
			"{kind: ConfigMap, namespace: solar-a, selector: {matchLabels: {share: all}}}",
		}).Draw(t, "reference")
		ids := rapid.SampledFrom([][]string{{"reader", "a", "solar-b/b"}, {"solar-a/reader", "solar-a/a", "solar-b/b"}}).Draw(t, "ids")
		f.Admit = func(r *replication.Replication, write *replication.Write, _ *unstructured.Unstructured) error {
			if write.Object.GetNamespace() == sourceKey.Namespace && write.Object.GetName() == sourceKey.Name {
				t.Fatalf("%s sent verb %d to the source", r.ID, write.Verb)
			}
			return nil
		}
		f.applyReplication(ids[0], buildCopySpec(reference))
		for range rapid.IntRange(1, 6).Draw(t, "step count") {
			id := rapid.SampledFrom(ids).Draw(t, "replication")
			block := rapid.SampledFrom([]string{
				"{}",
				"{rawItems: [" + buildConfigMap("name: shared", "key: raw") + "]}",
				fmt.Sprintf("{generators: [{template: %q}]}", buildConfigMap("name: shared", "key: generated")),
				"{namespacedItems: [{kind: ConfigMap, namespace: solar-b, name: shared}]}",
			}).Draw(t, "block")
			if id == ids[0] {
				block += ", {namespacedItems: [" + reference + "]}"
			}
			r := f.applyReplication(id, "resources: ["+block+"]")
			r.Spec.Settings.Adopt = rapid.Bool().Draw(t, "adopt")
			r.Spec.Settings.Force = rapid.Bool().Draw(t, "force")
			r.Spec.PruningOnDelete = new(rapid.Bool().Draw(t, "prune"))
			f.converge()
			if id != ids[0] && rapid.Bool().Draw(t, "delete") {
				f.deleteReplication(id)
				f.converge()
			}
		}
		if _, isCopy := f.Objects[sourceKey].GetLabels()[v1beta2.LabelManagedBy]; isCopy {
			t.Fatal("the source is labelled as a copy")
		}
	})
}
