package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/test/harness"
)

// FuzzSpec checks that any options of a chart, a kustomization or a directory cause no panic in a library, and that a cached result
// equals a new one.
func FuzzSpec(f *testing.F) {
	f.Add("chart", "helm: {valueFiles: ['/*/v*.yaml'], valuesObject: {a: [1]}, parameters: [{name: 'a[1].b', value: '{c,$ARGOCD_APP_NAME}'}]}")
	f.Add("chart", "helm: {values: 'a: {b: ~}', fileParameters: [{name: a.c, path: values.yaml}], kubeVersion: '1.30'}")
	f.Add("base", "kustomize: {images: ['a=b:*@c'], commonLabels: {a: b}, patches: [{target: {name: a}, patch: '[{op: test, path: /a}]'}]}")
	f.Add("plain", "directory: {include: '{*.jsonnet,[a-c]?}', jsonnet: {extVars: [{name: a, value: '1+1', code: true}], libs: [/]}}")
	f.Add("plain", "directory: {exclude: '**.yaml', jsonnet: {extVars: [{name: a, value: b}], tlas: [{name: name, value: $$c}]}}")
	files := buildChart("chart", "a", "{{ toJson .Values }}")
	maps.Copy(files, harness.Files{
		"chart/values.yaml":       "a: {b: c}",
		"base/kustomization.yaml": "resources: [a.yaml]",
		"base/a.yaml":             buildConfigMap("a"),
		"plain/a.jsonnet":         "function(name='a') {apiVersion: 'v1', kind: 'A', metadata: {name: name}, spec: std.extVar('a')}",
	})
	f.Fuzz(func(t *testing.T, path, spec string) {
		request := newRequest(t, "", files)
		request.Path = path
		if yaml.Unmarshal([]byte(spec), &request.Spec) != nil {
			return
		}
		// The renderer first has the result for no options, which it must not return.
		renderer := NewRenderer(Options{})
		_, _ = renderer.Render(t.Context(), Request{Checkout: request.Checkout, Path: path, Name: request.Name, Namespace: request.Namespace})
		actual, err := renderer.Render(t.Context(), request)
		assertNoPanic(t, err)
		expected, _ := NewRenderer(Options{}).Render(t.Context(), request)
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("contents (-new +cached):\n%s", diff)
		}
	})
}

// FuzzChartArchive checks that any file in a vendored chart's archive yields objects or an error with a position in the chart.
func FuzzChartArchive(f *testing.F) {
	f.Add("b/templates/a.yaml", buildConfigMap("b"))
	f.Add("b/Chart.yaml", buildChartFile("b")+"dependencies: [{name: c, alias: d, import-values: [e, {child: f, parent: g}], condition: h}]")
	f.Add("b/values.schema.json", `{"$ref": "#/$defs/a", "$defs": {"a": {"properties": {"global": {"type": "object"}}}}}`)
	f.Add("b/../../templates/a.yaml", buildConfigMap("b"))
	f.Fuzz(func(t *testing.T, name, content string) {
		var archive bytes.Buffer
		compressor := gzip.NewWriter(&archive)
		writer := tar.NewWriter(compressor)
		for _, file := range [][2]string{{"b/Chart.yaml", buildChartFile("b")}, {name, content}} {
			if writer.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))}) != nil {
				return
			}
			_, _ = writer.Write([]byte(file[1])) // A directory has no content.
		}
		harness.Must(t, errors.Join(writer.Close(), compressor.Close()))
		request := newRequest(t, "", buildChart("app", "a", ""), harness.Files{"app/charts/b.tgz": archive.String()})
		contents, err := NewRenderer(Options{}).Render(t.Context(), request)
		assertNoPanic(t, err)
		if err != nil && !strings.HasPrefix(err.Error(), "app/") {
			t.Errorf("the error %q names no file", err)
		}
		for _, object := range contents.Objects {
			if !strings.HasPrefix(object.File, "app/") {
				t.Errorf("%s has the position %q", object.GetName(), object.Position)
			}
		}
	})
}

// assertNoPanic fails if err is a panic that package watchdog recovered from.
func assertNoPanic(t *testing.T, err error) {
	t.Helper()
	if err != nil && strings.Contains(err.Error(), "malformed input: runtime error") {
		t.Error(err)
	}
}
