package replication_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator/replicationsim"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/quota"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

type testingT interface {
	Helper()
	Fatalf(format string, args ...any)
}

// A fixture is an in-memory cluster. It starts with the tenants solar (solar-a, solar-b) and wind (wind-a), and the
// namespace platform, which has no tenant.
type fixture struct {
	replicationsim.Simulation
	t    testingT
	view *view.View
}

func newFixture(t testingT) *fixture {
	f := &fixture{t: t, view: view.New(view.DefaultSettings(), slices.Concat(view.CommonSources, quota.Sources, replication.Sources)...)}
	f.Objects = map[objectkey.Key]*unstructured.Unstructured{}
	f.ScopeFunc = func(kind schema.GroupKind) (namespaced, known bool) {
		return !strings.HasPrefix(kind.Kind, "Cluster") && kind != groupkind.Namespace, kind.Kind != "Unknown"
	}
	f.addTenant("solar", "solar-a", "solar-b")
	f.addTenant("wind", "wind-a")
	f.addNamespace("platform", "")
	return f
}

func (f *fixture) addTenant(name string, namespaces ...string) {
	f.view.Put(view.Tenants, &v1beta2.Tenant{Name: name, Labels: map[string]string{"name": name}})
	for _, namespace := range namespaces {
		f.addNamespace(namespace, name)
	}
}

func (f *fixture) addNamespace(name, tenant string) *corev1.Namespace {
	ns := &corev1.Namespace{Name: name, Labels: map[string]string{"name": name}}
	if tenant != "" {
		ns.Labels[v1beta2.LabelTenant] = tenant
	}
	f.view.Put(view.Namespaces, ns)
	return ns
}

func (f *fixture) decodeYAML(text string, into any) {
	f.t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), into); err != nil {
		f.t.Fatalf("%v in:\n%s", err, text)
	}
}

func (f *fixture) addObjects(manifests ...string) {
	for _, text := range manifests {
		obj := &unstructured.Unstructured{}
		f.decodeYAML(text, obj)
		f.Objects[objectkey.FromObject(obj)] = obj
	}
}

// applyReplication creates or changes a replication, which is global unless its name is namespace/name.
func (f *fixture) applyReplication(name, spec string) *replication.Replication {
	f.t.Helper()
	id := replication.ParseID(name)
	obj := id.Kind().New()
	obj.SetNamespace(id.Namespace)
	obj.SetName(id.Name)
	obj.SetUID(types.UID(name))
	obj.SetGeneration(1)
	if global, ok := obj.(*v1beta2.GlobalTenantResource); ok {
		f.decodeYAML(spec, &global.Spec)
	} else {
		f.decodeYAML(spec, &obj.(*v1beta2.TenantResource).Spec)
	}
	r := replication.FromObject(obj)
	if old := replication.Get(f.view, id); old != nil {
		*r.Status = *old.Status
		r.SetGeneration(old.GetGeneration() + 1)
	}
	f.view.Put(id.Kind(), obj)
	return r
}

func (f *fixture) deleteReplication(name string) {
	if r := replication.Get(f.view, replication.ParseID(name)); r != nil {
		r.SetDeletionTimestamp(&metav1.Time{Time: time.Unix(1, 0)})
	}
}

// converge returns the number of writes.
func (f *fixture) converge() int {
	f.t.Helper()
	writeCount, unconverged := f.Run(f.view)
	if len(unconverged) > 0 {
		f.t.Fatalf("replications %v did not converge", unconverged)
	}
	return writeCount
}

// restart discards the render caches, as a restart of the operator does.
func (f *fixture) restart() { f.Results = nil }

// formatReadyCondition returns the status and the message of a replication's Ready condition.
func (f *fixture) formatReadyCondition(name string) string {
	condition := meta.FindStatusCondition(replication.Get(f.view, replication.ParseID(name)).Status.Conditions, v1beta2.ConditionReady)
	return fmt.Sprintf("%s: %s", condition.Status, condition.Message)
}

// listCopies returns the key and the data of each managed object.
func (f *fixture) listCopies() []string {
	var lines []string
	for _, key := range slices.SortedFunc(maps.Keys(f.Objects), objectkey.Key.Compare) {
		if obj := f.Objects[key]; obj.GetLabels()[v1beta2.LabelManagedBy] == v1beta2.ManagedByReplications {
			line := strings.TrimPrefix(key.String(), "ConfigMap/")
			data, _ := obj.Object["data"].(map[string]any)
			for _, name := range slices.Sorted(maps.Keys(data)) {
				line += fmt.Sprintf(" %s=%v", name, data[name])
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func (f *fixture) assertCopies(copies ...string) {
	f.t.Helper()
	if actual := f.listCopies(); !slices.Equal(actual, copies) {
		f.t.Fatalf("the copies are\n%q, expected\n%q", actual, copies)
	}
}

func (f *fixture) assertReady(name string, parts ...string) {
	f.t.Helper()
	for _, part := range parts {
		if actual := f.formatReadyCondition(name); !strings.Contains(actual, part) {
			f.t.Fatalf("Ready is %q, expected %q in it", actual, part)
		}
	}
}

func buildConfigMap(metadata, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {%s}, data: {%s}}", metadata, data)
}

func buildRawItemsSpec(items ...string) string {
	return "resources: [{rawItems: [" + strings.Join(items, ", ") + "]}]\n"
}

func buildGeneratorSpec(template string) string {
	return fmt.Sprintf("resources: [{generators: [{template: %q}]}]\n", template)
}

const windSelector = "tenantSelector: {matchLabels: {name: wind}}\n"

// newRequest returns a create, or an update if oldManifest is not empty.
func (f *fixture) newRequest(username, manifest, oldManifest string) *admission.Request {
	f.t.Helper()
	obj := &unstructured.Unstructured{}
	f.decodeYAML(manifest, obj)
	resource, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
	raw := admissionv1.AdmissionRequest{
		Operation: admissionv1.Create,
		Kind:      metav1.GroupVersionKind(obj.GroupVersionKind()),
		Resource:  metav1.GroupVersionResource(resource),
		Namespace: obj.GetNamespace(),
		Name:      obj.GetName(),
		UserInfo:  authenticationv1.UserInfo{Username: username},
	}
	raw.Object.Raw = f.convertToJSON(manifest)
	if oldManifest != "" {
		raw.Operation = admissionv1.Update
		raw.OldObject.Raw = f.convertToJSON(oldManifest)
	}
	return admission.NewRequest(f.view, raw)
}

func (f *fixture) convertToJSON(text string) []byte {
	f.t.Helper()
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		f.t.Fatalf("%v in:\n%s", err, text)
	}
	return converted
}

func (f *fixture) validateRequest(r *admission.Request) []admission.Finding {
	f.t.Helper()
	findings, err := replication.NewAdmissionRules().Evaluate(admission.Validating, r)
	if err != nil {
		f.t.Fatalf("%v", err)
	}
	return findings
}
