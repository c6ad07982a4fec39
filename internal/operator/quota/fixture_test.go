package quota

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

var testTime = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

func parseObject(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

// newView returns a View with manifests and the namespace solar-dev of tenant solar.
func newView(t *testing.T, manifests ...string) *view.View {
	t.Helper()
	sources := slices.Concat(view.CommonSources, Sources, []view.Source{view.DeviceClasses})
	v := view.New(view.DefaultSettings(), sources...)
	const namespace = `{kind: Namespace,
	  metadata: {name: solar-dev, labels: {kubernetes.io/metadata.name: solar-dev, capsule.clastix.io/tenant: solar}}}`
	for _, text := range append(manifests, namespace) {
		kind := parseObject(t, text).GetKind()
		source := sources[slices.IndexFunc(sources, func(s view.Source) bool { return s.Describe().GVK.Kind == kind })]
		obj := source.New()
		if err := yaml.UnmarshalStrict([]byte(text), obj); err != nil {
			t.Fatal(err)
		}
		v.Put(source, obj)
	}
	return v
}

func newRequest(t *testing.T, v *view.View, text, oldText string) *admission.Request {
	t.Helper()
	obj := parseObject(t, text)
	resource, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
	raw := admissionv1.AdmissionRequest{
		Operation: admissionv1.Create, Namespace: obj.GetNamespace(), Name: obj.GetName(),
		Kind: metav1.GroupVersionKind(obj.GroupVersionKind()), Resource: metav1.GroupVersionResource(resource),
	}
	raw.Object.Raw, _ = json.Marshal(obj)
	if oldText != "" {
		raw.Operation = admissionv1.Update
		raw.OldObject.Raw, _ = json.Marshal(parseObject(t, oldText))
	}
	return admission.NewRequest(v, raw)
}

func buildNamespacedObject(kind, rest string) string {
	return fmt.Sprintf(`{%s, metadata: {namespace: solar-dev, name: web, labels: {tier: gold}}, %s}`, kind, rest)
}

func buildWidget(spec string) string {
	return buildNamespacedObject("apiVersion: example.com/v1, kind: Widget", "spec: {"+spec+"}")
}

func buildWidgetQuota(sources ...string) string {
	for i, source := range sources {
		sources[i] = "{apiVersion: example.com/v1, kind: Widget, " + source + "}"
	}
	return buildNamespacedObject("apiVersion: capsule.clastix.io/v1beta2, kind: CustomQuota",
		"spec: {limit: 10, sources: ["+strings.Join(sources, ", ")+"]}")
}

func buildTenant(metadata, spec string) string {
	return fmt.Sprintf(`{apiVersion: capsule.clastix.io/v1beta2, kind: Tenant, metadata: {name: solar, %s}, spec: {%s}}`, metadata, spec)
}

func buildGlobalQuota(spec, status string) string {
	return fmt.Sprintf(`{apiVersion: capsule.clastix.io/v1beta2, kind: GlobalResourceQuota, metadata: {name: solar-all},
	  spec: {%s}, status: {%s}}`, spec, status)
}
