package source

import (
	"encoding/json"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/test/harness"
)

func newCheckout(fileSets ...harness.Files) Checkout {
	fsys := fstest.MapFS{}
	for _, files := range fileSets {
		for name, content := range files {
			fsys[name] = &fstest.MapFile{Data: []byte(content)}
		}
	}
	return Checkout{FS: fsys}
}

// newRequest returns a request for the directory app, with spec in YAML.
func newRequest(t *testing.T, spec string, fileSets ...harness.Files) Request {
	t.Helper()
	request := Request{Checkout: newCheckout(fileSets...), Path: "app", Name: "web", Namespace: "solar"}
	harness.Must(t, yaml.UnmarshalStrict([]byte(spec), &request.Spec))
	return request
}

func mustRender(t *testing.T, renderer *Renderer, request Request) manifest.Contents {
	t.Helper()
	contents, err := renderer.Render(t.Context(), request)
	harness.Must(t, err)
	return contents
}

func assertPositions(t *testing.T, contents manifest.Contents, expected ...string) {
	t.Helper()
	if diff := cmp.Diff(expected, formatPositions(contents.Objects)); diff != "" {
		t.Errorf("objects (-expected +actual):\n%s", diff)
	}
}

func buildChartFile(name string) string {
	return "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\n"
}

// buildChart returns a chart in dir with one ConfigMap, whose data.result is the output of action.
func buildChart(dir, name, action string) harness.Files {
	return harness.Files{
		dir + "/Chart.yaml":       buildChartFile(name),
		dir + "/templates/a.yaml": buildConfigMap("{{ .Chart.Name }}") + "data:\n  result: |-\n    " + action + "\n",
	}
}

func getResult(object manifest.Object) string {
	result, _, _ := unstructured.NestedString(object.Object, "data", "result")
	return result
}

func TestChartValues(t *testing.T) {
	files := harness.Files{
		"app/values.yaml": "a: chart", "app/one.yaml": "a: one\nb: {c: 1}", "app/two.yaml": "a: two\nb: {d: 2}", "app/text": "x,y\n",
		"root.yaml": "a: root", "teams/web.yaml": "a: team",
		"app/envs/z.yaml": "a: z", "app/envs/nested/c.yaml": "a: nested", "app/envs/b.yaml": "a: b",
	}
	for name, tc := range map[string]struct{ helm, expected, valuesFiles string }{
		"defaults":                  {"{}", `{"a":"chart"}`, ""},
		"the last file":             {"valueFiles: [one.yaml, two.yaml]", `{"a":"two","b":{"c":1,"d":2}}`, "app/one.yaml app/two.yaml"},
		"values over files":         {"valueFiles: [/root.yaml], values: 'a: inline'", `{"a":"inline"}`, "root.yaml"},
		"valuesObject, not values":  {"values: 'b: 1', valuesObject: {a: object}", `{"a":"object"}`, ""},
		"null removes a default":    {"valuesObject: {a: null}", `{}`, ""},
		"parameters over all":       {"valuesObject: {a: 1}, parameters: [{name: a, value: '2'}, {name: a, value: '3'}]", `{"a":3}`, ""},
		"forceString":               {"parameters: [{name: a, value: '2', forceString: true}, {name: a, value: '3'}]", `{"a":"2"}`, ""},
		"commas and lists":          {"parameters: [{name: a, value: 'x,y'}, {name: b, value: '{1,2}'}]", `{"a":"x,y","b":[1,2]}`, ""},
		"file parameter":            {"fileParameters: [{name: a, path: text}]", `{"a":"x,y\n"}`, ""},
		"build environment":         {"parameters: [{name: a, value: '$ARGOCD_APP_NAME $$X $REVISION.$PATH'}]", `{"a":"web $X abc."}`, ""},
		"environment in a path":     {"valueFiles: [../teams/$ARGOCD_APP_NAME.yaml]", `{"a":"team"}`, "teams/web.yaml"},
		"reference":                 {"valueFiles: [$other/v.yaml]", `{"a":"ref"}`, "other//v.yaml"},
		"missing files are ignored": {"valueFiles: [absent.yaml, 'absent/*'], ignoreMissingValueFiles: true", `{"a":"chart"}`, ""},
		"recursive pattern": {
			"valueFiles: ['envs/**/*.yaml']", `{"a":"nested"}`, "app/envs/b.yaml app/envs/z.yaml app/envs/nested/c.yaml",
		},
		"pattern omits a named file": {"valueFiles: ['envs/*.yaml', envs/b.yaml]", `{"a":"b"}`, "app/envs/z.yaml app/envs/b.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			request := newRequest(t, "helm: {"+strings.TrimPrefix(tc.helm, "{}")+"}", files, buildChart("app", "a", "{{ toJson .Values }}"))
			request.Env = map[string]string{"REVISION": "abc"}
			request.Refs = map[string]Checkout{"other": {FS: newCheckout(harness.Files{"v.yaml": "a: ref"}).FS, Prefix: "other//"}}
			contents := mustRender(t, NewRenderer(Options{}), request)
			if actual := getResult(contents.Objects[0]); actual != tc.expected {
				t.Errorf("the values are %s, expected %s", actual, tc.expected)
			}
			if actual := strings.Join(contents.ValuesFiles, " "); actual != tc.valuesFiles {
				t.Errorf("ValuesFiles is %q, expected %q", actual, tc.valuesFiles)
			}
		})
	}
}

func TestChartBuiltInObjects(t *testing.T) {
	const release = "{{ .Release.Name }} {{ .Release.Namespace }} {{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has `x/v1` }}"
	for name, tc := range map[string]struct{ spec, action, override, expected string }{
		"from the request": {"", release, "", "web solar v1.30.1 true"},
		"from the options": {"helm: {releaseName: a, namespace: b, kubeVersion: 1.31.0, apiVersions: [y/v1]}", release, "", "a b v1.31.0 false"},
		"override file":    {"helm: {releaseName: a, namespace: b}", release, "helm: {releaseName: c}", "c b v1.30.1 true"},
		"built-in kinds":   {"", "{{ .Capabilities.APIVersions.Has `policy/v1/PodDisruptionBudget` }}", "", "true"},
		"no DNS or lookup": {"", "{{ getHostByName `localhost` }}{{ lookup `v1` `Secret` `a` `b` }}", "", "map[]"},
		"files":            {"", "{{ .Files.Get `kept` }}{{ .Files.Get `ignored` }}{{ .Files.Get `../outside` }}", "", "kept"},
		"sorted keys":      {"", "{{ $d := dict `c` 1 `a` 2 `d` 3 `b` 4 }}{{ keys $d }}{{ values $d }}", "", "[a b c d][2 4 1 3]"},
	} {
		t.Run(name, func(t *testing.T) {
			request := newRequest(t, tc.spec, buildChart("app", "a", tc.action), harness.Files{
				"app/.argocd-source-web.yaml": tc.override, "app/.helmignore": "ignored", "app/ignored": "a", "app/kept": "kept", "outside": "b",
			})
			request.KubeVersion = "1.30.1"
			request.APIVersions = []string{"x/v1"}
			if actual := getResult(mustRender(t, NewRenderer(Options{}), request).Objects[0]); actual != tc.expected {
				t.Errorf("the result is %q, expected %q", actual, tc.expected)
			}
		})
	}
}

func TestChartObjects(t *testing.T) {
	buildHook := func(name, event string) string {
		return buildConfigMap(name) + "  annotations: {helm.sh/hook: " + event + "}\n"
	}
	files := harness.Files{
		"app/Chart.yaml":             buildChartFile("a"),
		"app/crds/crd.yaml":          "# A comment\n" + buildConfigMap("crd"),
		"app/templates/NOTES.txt":    "Notes",
		"app/templates/disabled.yml": "{{ if false }}a{{ end }}\n# A comment",
		"app/templates/a.yaml":       "{{- if true }}\n" + buildConfigMap("first") + "  name: last\n{{- end }}",
		"app/templates/hooks.yaml":   buildHook("pre", "pre-install") + "---\n" + buildHook("test", "test") + "---" + buildHook("x", "unknown"),
	}
	renderer := NewRenderer(Options{})
	assertPositions(t, mustRender(t, renderer, newRequest(t, "", files)),
		"crd app/crds/crd.yaml:2", "last app/templates/a.yaml:2", "pre app/templates/hooks.yaml", "test app/templates/hooks.yaml")
	assertPositions(t, mustRender(t, renderer, newRequest(t, "helm: {skipCrds: true, skipTests: true}", files)),
		"last app/templates/a.yaml:2", "pre app/templates/hooks.yaml")
}

func TestEmptyTemplateIsSkipped(t *testing.T) {
	request := newRequest(t, "", buildChart("app", "a", ""), harness.Files{"app/templates/b.yaml": "\n", "app/templates/NOTES.txt": ""})
	expected := []manifest.SkippedFile{{Path: "app/templates/b.yaml", Reason: manifest.SkipEmpty}}
	if diff := cmp.Diff(expected, mustRender(t, NewRenderer(Options{}), request).Skipped); diff != "" {
		t.Errorf("skipped files (-expected +actual):\n%s", diff)
	}
}

func TestEmptyValuesFileIsSkipped(t *testing.T) {
	files := harness.Files{"app/values.yaml": "", "app/prod.yaml": "\n", "app/comment.yaml": "# No overrides"}
	request := newRequest(t, "helm: {valueFiles: [values.yaml, prod.yaml, comment.yaml]}", buildChart("app", "a", ""), files)
	request.RecurseByDefault = true
	expected := []manifest.SkippedFile{
		{Path: "app/prod.yaml", Reason: manifest.SkipEmptyValues}, {Path: "app/values.yaml", Reason: manifest.SkipEmptyValues},
	}
	if diff := cmp.Diff(expected, mustRender(t, NewRenderer(Options{}), request).Skipped); diff != "" {
		t.Errorf("skipped files (-expected +actual):\n%s", diff)
	}
}

func TestChartWithUninitializedSubmodule(t *testing.T) {
	request := newRequest(t, "", buildChart("app", "a", ""), harness.Files{
		".gitmodules": "[submodule \"b\"]\n\tpath = app/charts/b\n\turl = ../b.git\n",
	})
	request.Checkout.FS.(fstest.MapFS)["app/charts/b"] = &fstest.MapFile{Mode: fs.ModeDir}
	_, err := NewRenderer(Options{}).Render(t.Context(), request)
	assertErrorContains(t, err, "app/charts/b: the Git submodule is not checked out")
}

func TestChartDependencies(t *testing.T) {
	files := []harness.Files{buildChart("app/charts/vendored", "vendored", "{{ .Values.a }}"), buildChart("lib", "local", "{{ .Values.a }}"), {
		"app/values.yaml": "one: {a: 1}\ntwo: {a: 2, enabled: true}",
		"app/Chart.yaml": buildChartFile("a") + `dependencies:
- {name: vendored, version: 1.x, repository: "https://charts.example.com", alias: one}
- {name: local, version: 1.x, repository: "file://../lib", alias: two, condition: two.enabled}`,
	}}
	renderer := NewRenderer(Options{})
	// The first release must not remove the disabled subchart from the cached chart.
	assertPositions(t, mustRender(t, renderer, newRequest(t, "helm: {values: 'two: {enabled: false}'}", files...)),
		"one app/charts/vendored/templates/a.yaml:1")
	contents := mustRender(t, renderer, newRequest(t, "", files...))
	assertPositions(t, contents, "one app/charts/vendored/templates/a.yaml:1", "two lib/templates/a.yaml:1")
	if actual := getResult(contents.Objects[0]) + getResult(contents.Objects[1]); actual != "12" {
		t.Errorf("the subcharts have the values %q, expected 12", actual)
	}
}

func TestChartErrors(t *testing.T) {
	const template = "app/templates/a.yaml"
	withDependency := func(repository string) harness.Files {
		dependencies := "dependencies: [{name: b, version: 1.0.0, repository: '" + repository + "'}]"
		return harness.Files{"app/Chart.yaml": buildChartFile("a") + dependencies}
	}
	for name, tc := range map[string]struct {
		helm     string
		files    harness.Files
		expected string
	}{
		"syntax":      {"", harness.Files{template: "\n{{ end }}"}, "app/templates/a.yaml:2: unexpected {{end}}"},
		"environment": {"", harness.Files{template: "{{ env `HOME` }}"}, `app/templates/a.yaml:1: function "env" not defined`},
		"required value": {
			"valueFiles: [v.yaml]", harness.Files{template: "\n{{ required `set a` .Values.a }}", "app/v.yaml": ""},
			"app/templates/a.yaml:2: set a (with the values of app/v.yaml)",
		},
		"error in a helper": {
			"", harness.Files{template: "{{ include `x` . }}", "app/templates/_x.tpl": "{{ define `x` }}\n\n{{ .Values.a.b }}{{ end }}"},
			"app/templates/_x.tpl:3: ",
		},
		"recursion":        {"", harness.Files{template: "{{ define `x` }}{{ include `x` . }}{{ end }}{{ include `x` . }}"}, template + ":1: "},
		"huge repeat":      {"", harness.Files{template: "{{ repeat 100000000000 `a` }}"}, "larger than the limit of 64 MiB"},
		"huge indent":      {"", harness.Files{template: "{{ repeat 1000000 `\n` | nindent 1000000 }}"}, "larger than the limit of 64 MiB"},
		"huge random":      {"", harness.Files{template: "{{ randBytes 100000000000 }}"}, "larger than the limit of 64 MiB"},
		"huge replacement": {"", harness.Files{template: "{{ $a := repeat 1000000 `a` }}{{ replace `a` $a $a }}"}, "the limit of 64 MiB"},
		"huge join":        {"", harness.Files{template: "{{ until 100000 | join (repeat 10000000 `a`) }}"}, "the limit of 64 MiB"},
		"invalid output":   {"", harness.Files{template: "a: b: c"}, "app/templates/a.yaml: in the template's output: invalid YAML"},
		"not a manifest":   {"", harness.Files{template: "a: b"}, "in the template's output: a document has no apiVersion and kind"},
		"invalid values":   {"valueFiles: [v.yaml]", harness.Files{"app/v.yaml": "a: 1\nb: c: d"}, "app/v.yaml:2: invalid YAML"},
		"invalid defaults": {"", harness.Files{"app/values.yaml": "a:\n\tb: c"}, "app/values.yaml:2: invalid YAML: a tab"},
		"missing values":   {"valueFiles: [v.yaml]", nil, "app: values file v.yaml: file does not exist"},
		"values outside":   {"valueFiles: [../../v.yaml], ignoreMissingValueFiles: true", nil, "outside the repository"},
		"pattern outside":  {"valueFiles: ['../../*']", nil, "outside the repository"},
		"values plugin":    {"valueFiles: ['secrets://v.yaml']", nil, "secrets:// is a plugin"},
		"release name":     {"releaseName: A", nil, `the release name "A"`},
		"library":          {"", harness.Files{"app/Chart.yaml": buildChartFile("a") + "type: library"}, "app/Chart.yaml: a library chart"},
		"kubeVersion":      {"kubeVersion: 1.30.0", harness.Files{"app/Chart.yaml": buildChartFile("a") + "kubeVersion: '>1.31'"}, "v1.30.0"},
		"schema":           {"values: 'a: 1'", harness.Files{"app/values.schema.json": `{"required": ["b"]}`}, "missing property 'b'"},
		"schema reference": {"", harness.Files{"app/values.schema.json": `{"$ref": "other.json"}`}, "is not followed"},

		"dependency outside":  {"", withDependency("file://../../b"), "app/Chart.yaml: dependency b: the path leads outside the repository"},
		"dependency not here": {"", withDependency(""), "is not in the directory charts"},
		"remote dependency":   {"", withDependency("oci://example.com/charts"), "oci://example.com/charts/b is remote"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := NewRenderer(Options{}).Render(t.Context(), newRequest(t, "helm: {"+tc.helm+"}", buildChart("app", "a", ""), tc.files))
			assertErrorContains(t, err, tc.expected)
		})
	}
}

func TestChartSymlinks(t *testing.T) {
	for target, expected := range map[string]string{"../common": "", "../../x": "outside the repository", ".": "exceeds the limit"} {
		request := newRequest(t, "", buildChart("app", "a", "{{ .Files.Get `link/a` }}"), harness.Files{"common/a": "common"})
		request.Checkout.FS.(fstest.MapFS)["app/link"] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		contents, err := NewRenderer(Options{}).Render(t.Context(), request)
		if expected != "" {
			assertErrorContains(t, err, expected)
		} else if err != nil || getResult(contents.Objects[0]) != "common" {
			t.Errorf("Render returned %v and %v, expected the content of common/a", contents, err)
		}
	}
}

const randomAction = "{{ $ca := genCA `ca` 1 }}{{ list (randAlphaNum 20) (randAlphaNum 20) uuidv4 now (htpasswd `a` `b`) " +
	"(genSignedCert `a` nil nil 1 $ca).Cert | toJson }}"

func TestRandomValuesAreEqualBetweenRevisions(t *testing.T) {
	renderer := NewRenderer(Options{})
	chart := buildChart("app", "a", randomAction)
	base := getResult(mustRender(t, renderer, newRequest(t, "", chart)).Objects[0])
	// Helm executes z.yaml first.
	added := harness.Files{"app/templates/z.yaml": "# {{ randAlphaNum 20 }}"}
	if head := getResult(mustRender(t, renderer, newRequest(t, "helm: {values: 'a: 1'}", chart, added)).Objects[0]); head != base {
		t.Errorf("the random values changed from %s to %s", base, head)
	}

	var first, other []string
	harness.Must(t, json.Unmarshal([]byte(base), &first))
	otherRelease := mustRender(t, renderer, newRequest(t, "helm: {releaseName: other}", chart))
	harness.Must(t, json.Unmarshal([]byte(getResult(otherRelease.Objects[0])), &other))
	if first[0] == first[1] || first[0] == other[0] {
		t.Errorf("the values %s and %s of one release and %s of another are not distinct", first[0], first[1], other[0])
	}
}

func TestEqualInputsAreRenderedOnce(t *testing.T) {
	for name, tc := range map[string]struct{ files, change harness.Files }{
		"chart":     {buildChart("app", "a", "{{ .Values.a }}"), harness.Files{"app/values.yaml": "a: 1"}},
		"directory": {harness.Files{"app/a.yaml": buildConfigMap("a")}, harness.Files{"app/b.yaml": buildConfigMap("b")}},
		"Jsonnet": {
			harness.Files{"app/a.jsonnet": "{apiVersion: 'v1', kind: 'A', b: importstr '../b'}", "b": "1"}, harness.Files{"b": "2"},
		},
		"kustomization": {
			harness.Files{"app/kustomization.yaml": "configMapGenerator: [{name: a, files: [b]}]", "app/b": "1"}, harness.Files{"app/b": "2"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			renderer := NewRenderer(Options{})
			first := mustRender(t, renderer, newRequest(t, "", tc.files)).Objects
			unrelated := mustRender(t, renderer, newRequest(t, "", tc.files, harness.Files{"other/a.yaml": ""})).Objects
			if first[0].Unstructured != unrelated[0].Unstructured {
				t.Error("the source was rendered again after an unrelated change")
			}
			if changed := mustRender(t, renderer, newRequest(t, "", tc.files, tc.change)).Objects; cmp.Equal(first, changed) {
				t.Errorf("the objects are the same after a change to %v", tc.change)
			}
		})
	}
}

func FuzzChartTemplate(f *testing.F) {
	f.Add(buildConfigMap("{{ .Release.Name }}"), "a: 1")
	f.Add("{{ define `a` }}{{ .Values.a.b }}{{ end }}---{{ include `a` . }}", "a: {b: [}")
	f.Fuzz(func(t *testing.T, template, values string) {
		request := newRequest(t, "", buildChart("app", "a", ""), harness.Files{"app/templates/a.yaml": template, "app/values.yaml": values})
		if _, err := NewRenderer(Options{}).Render(t.Context(), request); err != nil && !strings.HasPrefix(err.Error(), "app/") {
			t.Errorf("the error %q names no file", err)
		}
	})
}
