package replication_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

const (
	networkPolicyFormat = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: %s}}"
	roleBindingManifest = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: access}}"
)

func TestTenantRenamePrunesOnlyBindings(t *testing.T) {
	f := newFixture(t)
	f.applyReplication("r", windSelector+buildRawItemsSpec(fmt.Sprintf(networkPolicyFormat, "deny"), roleBindingManifest))
	f.applyReplication("once",
		windSelector+buildRawItemsSpec(buildConfigMap(`name: "{{tenant.name}}", namespace: platform`, ""))+"scope: Tenant")
	f.converge()
	f.view.Remove(view.Tenants, view.Tenants.Get(f.view, "", "wind"))
	f.converge()
	f.assertCopies("NetworkPolicy/wind-a/deny", "platform/wind")
	f.addTenant("breeze", "wind-a")
	f.converge()
	f.assertCopies()
}

func TestFailedTargetIsNotPruned(t *testing.T) {
	f := newFixture(t)
	buildSpec := func(first, more string) string {
		return fmt.Sprintf("resources: [{generators: [{template: %q}]}, {rawItems: [%s]}]", first, more)
	}
	f.applyReplication("r", buildSpec(buildConfigMap("name: a", "x: b")+"\n---\n"+buildConfigMap("name: old", ""),
		buildConfigMap("name: a", "z: b")))
	f.converge()
	f.applyReplication("r", buildSpec(`{{ if eq .namespace.metadata.name "wind-a" }}{{ fail "no" }}{{ end }}`,
		buildConfigMap("name: a", "z: b")+", "+buildConfigMap("name: new", "")))
	f.converge()
	f.assertCopies("solar-a/a z=b", "solar-a/new", "solar-b/a z=b", "solar-b/new", "wind-a/a x=b z=b", "wind-a/new", "wind-a/old")
	f.assertReady("r", "False", "namespace wind-a")
}

func TestPolicyIsPrunedAfterReplacementExists(t *testing.T) {
	f := newFixture(t)
	f.applyReplication("r", windSelector+buildRawItemsSpec(fmt.Sprintf(networkPolicyFormat, "old")))
	f.converge()
	f.Admit = func(_ *replication.Replication, write *replication.Write, _ *unstructured.Unstructured) error {
		if write.Verb == replication.Apply {
			return errors.New("denied")
		}
		return nil
	}
	f.applyReplication("r", windSelector+buildRawItemsSpec(fmt.Sprintf(networkPolicyFormat, "new")))
	f.converge()
	f.assertCopies("NetworkPolicy/wind-a/old")
	f.Admit = nil
	f.converge()
	f.assertCopies("NetworkPolicy/wind-a/new")
}

func TestRandomValuesAreStableUntilInputChanges(t *testing.T) {
	f := newFixture(t)
	f.applyReplication("r", buildGeneratorSpec(`{{ $tenant := .tenant }}{{ $value := randAlpha 20 }}`+
		buildConfigMap("name: a", "x: {{ $value }}, in: {{ .namespace.metadata.labels.name }} ")+"\n---\n"+
		buildConfigMap("name: b", "x: {{ $value }} ")))
	getValue := func(namespace, name string) any {
		return f.Objects[objectkey.Key{Kind: "ConfigMap", Namespace: namespace, Name: name}].Object["data"].(map[string]any)["x"]
	}
	f.converge()
	first := getValue("solar-a", "a")
	if first == getValue("solar-b", "a") {
		t.Error("two namespaces were given one value")
	}

	f.restart()
	view.Tenants.Get(f.view, "", "solar").Status.Size = 7
	view.Namespaces.Get(f.view, "", "solar-a").Labels["unread"] = "yes"
	if writeCount := f.converge(); writeCount > 0 {
		t.Errorf("a restart and changes that the template does not read led to %d writes", writeCount)
	}

	delete(f.Objects, objectkey.Key{Kind: "ConfigMap", Namespace: "solar-a", Name: "b"})
	f.converge()
	if getValue("solar-a", "a") != getValue("solar-a", "b") {
		t.Error("after one object was recreated, the objects of one template have different values")
	}

	second := getValue("solar-a", "a")
	view.Namespaces.Get(f.view, "", "solar-a").Labels["name"] = "other"
	f.converge()
	if getValue("solar-a", "a") == second {
		t.Error("an input changed, and the template did not run")
	}
}

func TestContextValueIsPreservedAcrossUpdates(t *testing.T) {
	f := newFixture(t)
	key := objectkey.Key{Kind: "Secret", Namespace: "wind-a", Name: "database"}
	apply := func(user string) any {
		template := "{apiVersion: v1, kind: Secret, metadata: {name: database}, stringData: {user: " + user + "}, data: {password: " +
			"{{ with .existing }}{{ (first .).data.password }}{{ else }}{{ randAlphaNum 32 | b64enc }}{{ end }} }}"
		f.applyReplication("r", windSelector+fmt.Sprintf(
			"resources: [{context: {resources: [{kind: Secret, name: database, index: existing}]}, generators: [{template: %q}]}]", template))
		f.restart()
		if writeCount := f.converge(); writeCount > 2 {
			t.Fatalf("it took %d writes to converge, expected at most 2", writeCount)
		}
		return f.Objects[key].Object["data"].(map[string]any)["password"]
	}
	first := apply("a")
	second := apply("b")
	if first != second || first == nil {
		t.Errorf("the password changed from %v to %v", first, second)
	}
}

func TestOnlyTheMessageOfFailIsRedacted(t *testing.T) {
	for template, expected := range map[string]string{
		`{{ fail (first .input).data.password }}`:             "line 1: the template called fail",
		`{{ if false }}{{ fail "no" }}{{ end }}{{ div 1 0 }}`: "line 1: div cannot use",
	} {
		f := newFixture(t)
		f.addObjects("{apiVersion: v1, kind: Secret, metadata: {name: input, namespace: wind-a}, data: {password: hunter22}}")
		const specFormat = "resources: [{context: {resources: [{kind: Secret, name: input, index: input}]}, generators: [{template: %q}]}]"
		f.applyReplication("r", windSelector+fmt.Sprintf(specFormat, template))
		f.converge()
		f.assertReady("r", "False", expected)
		if ready := f.formatReadyCondition("r"); strings.Contains(ready, "hunter22") {
			t.Errorf("Ready contains the Secret's data: %s", ready)
		}
	}
}

func TestDependencies(t *testing.T) {
	buildDependentSpec := func(name string) string { return "{resources: [], dependsOn: [{name: " + name + "}]}" }
	for name, tc := range map[string]struct {
		others map[string]string
		ready  []string
	}{
		"ready":             {map[string]string{"b": buildDependentSpec("c"), "c": "resources: []"}, []string{"True"}},
		"missing":           {nil, []string{"Unknown", "GlobalTenantResource b, which is missing"}},
		"of the other kind": {map[string]string{"solar-a/b": "resources: []"}, []string{"Unknown", "missing"}},
		"failed":            {map[string]string{"b": buildGeneratorSpec(`{{ fail "no" }}`)}, []string{"Unknown", "not ready"}},
		"cordoned":          {map[string]string{"b": "{resources: [], cordoned: true}"}, []string{"Unknown", "cordoned"}},
		"in a cycle": {map[string]string{"b": buildDependentSpec("c"), "c": buildDependentSpec("a")},
			[]string{"False", "a -> b -> c -> a"}},
		"depends on a cycle": {map[string]string{"b": buildDependentSpec("c"), "c": buildDependentSpec("b")},
			[]string{"Unknown", "not ready"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.applyReplication("a", buildDependentSpec("b"))
			for name, spec := range tc.others {
				f.applyReplication(name, spec)
			}
			f.converge()
			f.assertReady("a", tc.ready...)
		})
	}

	f := newFixture(t)
	a := f.applyReplication("a", buildDependentSpec("b"))
	f.applyReplication("b", "resources: []")
	f.converge()
	f.applyReplication("b", buildRawItemsSpec(roleBindingManifest))
	if replication.CheckPreconditions(f.view, a) == nil {
		t.Error("the Ready of an older generation was accepted")
	}
}

func TestCordonPreservesReadyCondition(t *testing.T) {
	f := newFixture(t)
	f.applyReplication("r", buildGeneratorSpec(`{{ fail "no" }}`))
	f.converge()
	f.applyReplication("r", buildRawItemsSpec(roleBindingManifest)+"cordoned: true")
	f.converge()
	f.assertCopies()
	f.assertReady("r", "False")
	if r := replication.Get(f.view, replication.ID{Name: "r"}); r.Status.ObservedGeneration != 2 || r.HasReadyStatus(metav1.ConditionFalse) {
		t.Errorf("the status is %+v, expected it at generation 2 and Ready at 1", r.Status)
	}
}

func TestIncompleteDefaultServiceAccountFailsClosed(t *testing.T) {
	f := newFixture(t)
	config := f.view.Configuration()
	config.Spec.Impersonation.GlobalDefaultServiceAccount = "replicator"
	f.view.Put(view.Configurations, config)
	f.applyReplication("r", buildRawItemsSpec(roleBindingManifest))
	f.converge()
	f.assertCopies()
	f.assertReady("r", "False", "globalDefaultServiceAccountNamespace")
}

func TestListErrorBlocksFinalization(t *testing.T) {
	f := newFixture(t)
	f.applyReplication("solar-a/r", buildRawItemsSpec(roleBindingManifest))
	f.converge()
	f.deleteReplication("solar-a/r")
	r := replication.Get(f.view, replication.ParseID("solar-a/r"))
	scope := replication.KindNamespace{Kind: schema.GroupKind(r.Status.Kinds[0]), Namespace: "solar-b"}
	inventory := replication.Inventory{ListErrors: map[replication.KindNamespace]error{scope: errors.New("forbidden")}}
	newPlan := func() *replication.Plan {
		pass := replication.Pass{Cache: &replication.Cache{}, Now: time.Now}
		// A terminating replication has no targets, so it reads no source.
		rendered := replication.Render(f.view, r, replication.ResolveTargets(f.view, r), nil, pass)
		return replication.NewPlan(f.view, r, rendered, inventory)
	}
	for range 2 { // The second plan depends on the status that the first one wrote.
		plan := newPlan()
		r = plan.WithFinalStatus(r, replication.GetInitialSeverity)
		if plan.CanFinalize() || r.Status.Size != 1 || len(r.Status.Kinds) != 1 {
			t.Fatalf("CanFinalize is %t with status %+v, expected false with one copy of one kind", plan.CanFinalize(), r.Status)
		}
	}
	r.Spec.PruningOnDelete = new(false)
	if !newPlan().CanFinalize() {
		t.Error("CanFinalize is false without pruning, expected true")
	}
}

func TestTenThousandCopies(t *testing.T) {
	f := newFixture(t)
	for i := range 97 {
		f.addNamespace(fmt.Sprint("solar-", i), "solar")
	}
	buildSpec := func(count int) string {
		return buildGeneratorSpec(fmt.Sprintf("{{ range until %d }}\n---\n%s{{ end }}", count, buildConfigMap("name: c{{ . }} ", "")))
	}
	f.applyReplication("r", buildSpec(100))
	if writeCount := f.converge(); writeCount != 10_000 || len(f.Objects) != 10_000 {
		t.Fatalf("%d writes made %d copies", writeCount, len(f.Objects))
	}
	status := replication.Get(f.view, replication.ID{Name: "r"}).Status
	if text, _ := json.Marshal(status); status.Size != 10_000 || len(text) > 32<<10 {
		t.Errorf("the status counts %d copies in %d bytes", status.Size, len(text))
	}
	f.restart()
	f.applyReplication("r", buildSpec(40))
	if writeCount := f.converge(); writeCount != 6000 || len(f.Objects) != 4000 {
		t.Fatalf("%d writes left %d copies", writeCount, len(f.Objects))
	}
	f.deleteReplication("r")
	if f.converge() != 4000 || len(f.Objects) > 0 {
		t.Errorf("%d copies are orphaned", len(f.Objects))
	}
}

// Replications are created, updated and deleted at random, and the operator restarts after a random number of writes.
func TestNoOrphanAndNoForeignDeletion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t)
		foreign := objectkey.Key{Kind: "ConfigMap", Namespace: "solar-a", Name: "a"}
		f.addObjects(buildConfigMap("name: a, namespace: solar-a", "own: kept"))
		names := []string{"g", "h", "solar-b/t"}
		desired := map[string][]string{}
		remainingWrites := 0
		f.Admit = func(*replication.Replication, *replication.Write, *unstructured.Unstructured) error {
			remainingWrites--
			if remainingWrites < 0 {
				return errors.New("stopped")
			}
			return nil
		}
		for range rapid.IntRange(1, 8).Draw(t, "steps") {
			name := rapid.SampledFrom(names).Draw(t, "replication")
			if r := replication.Get(f.view, replication.ParseID(name)); r != nil && (r.IsTerminating() || rapid.Bool().Draw(t, "delete")) {
				f.deleteReplication(name)
				delete(desired, name)
			} else {
				desired[name] = rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 0, 3, rapid.ID).Draw(t, "objects")
				var items []string
				for _, object := range desired[name] {
					if !replication.ParseID(name).IsGlobal() {
						object = "t" + object
					}
					items = append(items, buildConfigMap("name: "+object, replication.ParseID(name).Name+": set"))
				}
				f.applyReplication(name, buildRawItemsSpec(items...)+"settings: {adopt: true}")
			}
			remainingWrites = rapid.IntRange(0, 10).Draw(t, "writes")
			f.restart()
			f.converge()
		}
		f.Admit = nil
		f.converge()

		expected := map[string][]string{"solar-a/a": {"own"}}
		for name, objects := range desired {
			namespaces := []string{"solar-a", "solar-b", "wind-a"}
			prefix := ""
			if !replication.ParseID(name).IsGlobal() {
				namespaces = namespaces[:2]
				prefix = "t"
			}
			for _, namespace := range namespaces {
				for _, object := range objects {
					key := namespace + "/" + prefix + object
					expected[key] = slices.Sorted(slices.Values(append(expected[key], replication.ParseID(name).Name)))
				}
			}
		}
		actual := map[string][]string{}
		for key, obj := range f.Objects {
			data, _ := obj.Object["data"].(map[string]any)
			actual[strings.TrimPrefix(key.String(), "ConfigMap/")] = slices.Sorted(maps.Keys(data))
		}
		if !maps.EqualFunc(actual, expected, slices.Equal) {
			t.Fatalf("got %v, expected %v", actual, expected)
		}
		if _, created := f.Objects[foreign].GetLabels()[v1beta2.LabelCreatedBy]; created || f.converge() > 0 {
			t.Fatalf("the adopted object counts as created, or a converged state causes writes")
		}
	})
}

func TestValidate(t *testing.T) {
	for spec, expected := range map[string]string{
		"{resources: [], resyncPeriod: soon}":                                                            "spec.resyncPeriod",
		"resources: [{rawItems: [{kind: ConfigMap}]}]":                                                   "spec.resources[0].rawItems[0]",
		buildRawItemsSpec(buildConfigMap("name: a, labels: {count: 1}", "")):                             "quotes",
		buildGeneratorSpec(`{{ getHostByName "x" }}`):                                                    "generators[0].template",
		"resources: [{namespacedItems: [{kind: X, apiVersion: a/b/c}]}]":                                 "apiVersion",
		"resources: [{namespaceSelector: {matchExpressions: [{key: a, operator: Is}]}}]":                 "namespaceSelector",
		"{scope: None, resources: [{namespacedItems: [{kind: X}]}]}":                                     "no effect",
		`resources: [{namespacedItems: [{kind: X, selector: {matchLabels: {a: "{{namespace}}"}}}]}]`:     "",
		`resources: [{namespacedItems: [{kind: X, selector: {matchLabels: {"{{tenant.name}}/a": b}}}]}]`: "",
		`resources: [{namespacedItems: [{kind: X, selector: {matchLabels: {"{{namespace}}/a": b}}}]}]`:   "",
		`resources: [{namespacedItems: [{kind: X, selector: {matchLabels: {"{{tenant.name}}//": b}}}]}]`: "selector",
	} {
		actual := admission.Summarize(replication.Validate(newFixture(t).applyReplication("r", spec)))
		if !strings.Contains(actual, expected) || expected == "" && actual != "" {
			t.Errorf("%s has the findings %q, expected %q", spec, actual, expected)
		}
	}
}
