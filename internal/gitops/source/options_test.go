package source

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/test/harness"
)

func TestDirectoryOptions(t *testing.T) {
	files := harness.Files{
		"app/a.yaml": buildConfigMap("a"), "app/.hidden.yaml": buildConfigMap("hidden"), "app/b.sealed": buildConfigMap("sealed"),
		"app/sub/c.yaml": buildConfigMap("c"), "app/skipped.yaml": "# " + skipDirective + "\n" + buildConfigMap("skipped"),
		"app/template.yaml": "a: {{ .Values.a }}",
	}
	for spec, expected := range map[string]string{
		"":                           "hidden a",
		"directory: {recurse: true}": "hidden a c",
		"directory: {recurse: true, include: '*c.yaml'}":                 "c",
		"directory: {recurse: true, exclude: '{sub/*,.*}'}":              "a",
		"directory: {disableExtensionFilter: true, include: '*.sealed'}": "sealed",
	} {
		var names []string
		for _, object := range mustRender(t, NewRenderer(Options{}), newRequest(t, spec, files)).Objects {
			names = append(names, object.GetName())
		}
		if actual := strings.Join(names, " "); actual != expected {
			t.Errorf("%q selects %q, expected %q", spec, actual, expected)
		}
	}
}

func TestInvalidDirectoryPatterns(t *testing.T) {
	for _, pattern := range []string{"[", "a.yaml{", "a.yaml{,}"} {
		request := newRequest(t, "directory: {exclude: '"+pattern+"'}", harness.Files{"app/a.yaml": buildConfigMap("a")})
		_, err := NewRenderer(Options{}).Render(t.Context(), request)
		assertErrorContains(t, err, `app: exclude: "`+pattern+`" is not a valid pattern`)
	}
}

func TestToolsBelowPlainManifests(t *testing.T) {
	request := newRequest(t, "", buildChart("app/chart", "a", ""), harness.Files{
		"app/a.yaml":                       buildConfigMap("a"),
		"app/base/kustomization.yaml":      "resources: [b.yaml]",
		"app/base/b.yaml":                  buildConfigMap("b"),
		"app/component/kustomization.yaml": "kind: Component\nresources: [c.yaml]",
		"app/component/c.yaml":             buildConfigMap("c"),
		"app/empty/kustomization.yaml":     "resources: []",
		"app/list/kustomization.yaml":      "resources: [../base]",
		"app/list/unlisted.yaml":           buildConfigMap("unlisted"),
		"app/dev/kustomization.yaml":       "namePrefix: dev-\nresources: [../base]",
	})
	request.RecurseByDefault = true
	contents := mustRender(t, NewRenderer(Options{}), request)
	assertPositions(t, contents, "a app/a.yaml:1", "dev-b app/base/b.yaml:1", "b app/base/b.yaml:1")
	if diff := cmp.Diff([]manifest.SkippedFile{{Path: "app/chart/Chart.yaml", Reason: manifest.SkipChart}}, contents.Skipped); diff != "" {
		t.Errorf("skipped files (-expected +actual):\n%s", diff)
	}
	if annotations := contents.Objects[2].GetAnnotations(); annotations != nil {
		t.Errorf("the build of dev left the annotations %v on the object of another build", annotations)
	}
}

func TestJsonnet(t *testing.T) {
	const spec = `directory: {jsonnet: {
  libs: [vendor], extVars: [{name: a, value: $ARGOCD_APP_NAME}], tlas: [{name: count, value: '1+1', code: true}]}}`
	library := harness.Files{"vendor/map.libsonnet": "function(name) {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: name}}"}
	render := func(program string) (manifest.Contents, error) {
		return NewRenderer(Options{}).Render(t.Context(), newRequest(t, spec, library, harness.Files{"app/main.jsonnet": program}))
	}
	contents, err := render("function(count) [(import 'map.libsonnet')(std.extVar('a') + i) for i in std.range(1, count)]")
	harness.Must(t, err)
	assertPositions(t, contents, "web1 app/main.jsonnet", "web2 app/main.jsonnet")

	for program, expected := range map[string]string{
		"{\na: }":                 "app/main.jsonnet:2: ",
		"{\n\na: error 'no'}":     "app/main.jsonnet:3: no",
		"importstr '../../a'":     "outside the repository",
		"importstr '/absent'":     "no such file in the repository",
		"local f(x) = f(x); f(1)": "max stack frames exceeded",
	} {
		_, err := render(program)
		assertErrorContains(t, err, expected)
	}
}

func TestKustomizeOptions(t *testing.T) {
	files := harness.Files{
		"app/kustomization.yaml": "resources: [a.yaml]\nnamePrefix: old-\ncommonAnnotations: {a: b}\nimages: [{name: web, newName: mirror}]",
		"app/a.yaml": `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a},
  spec: {template: {spec: {containers: [{name: a, image: web}]}}}}`,
		"extra/kustomization.yaml": "kind: Component\nnameSuffix: -extra",
	}
	for options, expected := range map[string]string{
		"namePrefix: new-, namespace: x":                                           `"name":"new-a","namespace":"x"`,
		"images: ['web:2']":                                                        `"image":"web:2"`,
		"images: ['web=*:$ARGOCD_APP_NAME']":                                       `"image":"mirror:web"`,
		"images: ['web=host:5000/b@sha256:00']":                                    `"image":"host:5000/b@sha256:00"`,
		"replicas: [{name: a, count: 3}]":                                          `"replicas":3`,
		"commonLabels: {k: v}":                                                     `"matchLabels":{"k":"v"}`,
		"commonLabels: {k: v}, labelWithoutSelector: true":                         `"labels":{"k":"v"},"name":"old-a"},"spec":{"template"`,
		"commonAnnotations: {a: $X}, forceCommonAnnotations: true":                 `"a":"$X"`,
		"commonAnnotations: {a: c}":                                                "already sets a: set forceCommonAnnotations",
		"components: [../extra, ../absent], ignoreMissingComponents: true":         `"name":"old-a-extra"`,
		"components: [../absent]":                                                  "../absent: file does not exist",
		"patches: [{target: {name: a}, patch: '- {op: add, path: /b, value: 1}'}]": `"b":1`,
		"patches: [{path: 'https://example.com/a.yaml'}]":                          "only resources and components can be remote",
	} {
		contents, err := NewRenderer(Options{}).Render(t.Context(), newRequest(t, "kustomize: {"+options+"}", files))
		if err != nil {
			assertErrorContains(t, err, expected)
			continue
		}
		if actual, _ := json.Marshal(contents.Objects[0].Object); !strings.Contains(string(actual), expected) {
			t.Errorf("%q gives %s, expected it to contain %s", options, actual, expected)
		}
	}
}

func TestKustomizeHelmCharts(t *testing.T) {
	chart := buildChart("base/charts/web", "web", "{{ .Release.Name }} {{ .Release.Namespace }} {{ .Values.a }}{{ .Values.b }}")
	contents := mustRender(t, NewRenderer(Options{}), newRequest(t, "", chart, harness.Files{
		"base/kustomization.yaml": "helmCharts: [{name: web, releaseName: r, valuesFile: v.yaml, valuesInline: {a: 2}}]",
		"base/v.yaml":             "a: 1\nb: 3",
		"dev/kustomization.yaml":  "{namespace: dev, namePrefix: dev-, resources: [../base]}",
		"prod/kustomization.yaml": "{namespace: prod, namePrefix: prod-, resources: [../base]}",
		"app/kustomization.yaml":  "resources: [../dev, ../prod]",
	}))
	assertPositions(t, contents, "dev-web base/charts/web/templates/a.yaml:1", "prod-web base/charts/web/templates/a.yaml:1")
	for i, expected := range []string{"r dev 23", "r prod 23"} {
		if object := contents.Objects[i]; getResult(object) != expected || object.GetAnnotations() != nil {
			t.Errorf("object %d is %v, expected the result %q and no annotations", i, object.Object, expected)
		}
	}
}

func TestLoadRestrictionsNone(t *testing.T) {
	request := newRequest(t, "", harness.Files{
		"app/kustomization.yaml": "resources: [../a.yaml]\npatches: [{path: ../a.yaml}]", "a.yaml": buildConfigMap("a"),
	})
	request.LoadRestrictionsNone = true
	assertPositions(t, mustRender(t, NewRenderer(Options{}), request), "a a.yaml:1")
}

func TestPluginsAreNotRendered(t *testing.T) {
	for _, request := range []Request{
		newRequest(t, "plugin: {}"),
		newRequest(t, "", harness.Files{"app/.argocd-source.yaml": "plugin: {name: a}"}),
		newRequest(t, "", harness.Files{"app/kustomization.yaml": "generators: ['{apiVersion: a/v1, kind: B, metadata: {name: c}}']"}),
	} {
		_, err := NewRenderer(Options{}).Render(t.Context(), request)
		if notRendered, ok := errors.AsType[*NotRenderedError](err); !ok || notRendered.Reason != NeedsPlugin {
			t.Errorf("Render returned %v, expected a NotRenderedError for a plugin", err)
		}
	}
}
