package applicationset

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
)

func newEnvironment() Environment {
	files := fstest.MapFS{}
	for name, content := range map[string]string{
		"teams/red.yaml":         "{team: red, size: 2, owner: {name: Ann}, zones: [a, b]}",
		"teams/Sub_1/list.yaml":  "[{team: green}, {team: blue}]",
		"teams/.hidden/gray.yml": "team: gray",
		"teams/empty/none.yml":   "",
		"defaults.yaml":          "{team: default, owner: {name: Bob, phone: '1'}, items: [{id: one}, {id: two}]}",
		"broken/conflict.yaml":   "a: [\n<<<<<<< HEAD\n1\n=======\n2\n>>>>>>> other\n]",
		"broken/tab.yaml":        "a:\n\tb: c",
		"broken/scalar.yaml":     "text",
	} {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return Environment{
		OpenRepository: func(string, string) (source.Checkout, error) { return source.Checkout{FS: files}, nil },
		Clusters: []Cluster{
			{Name: "East_1", Server: "https://east", Labels: map[string]string{"region": "east"}},
			{Name: "west", Server: "https://west", Labels: map[string]string{"region": "west"}},
		},
	}
}

func parseSet(t testing.TB, spec string) *unstructured.Unstructured {
	t.Helper()
	set := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("spec: {"+strings.ReplaceAll(spec, "\t", " ")+"}"), &set.Object); err != nil {
		t.Fatal(err)
	}
	return set
}

// generateNames returns the name of each Application, and then each error.
func generateNames(t *testing.T, environment Environment, options, generator, nameTemplate string) []string {
	t.Helper()
	set := parseSet(t, fmt.Sprintf("generators: [%s], template: {metadata: {name: %q}}, %s", generator, nameTemplate, options))
	original := set.DeepCopy()
	result := Generate(set, environment)
	if diff := cmp.Diff(original, set); diff != "" {
		t.Errorf("Generate modified its argument:\n%s", diff)
	}
	var lines []string
	for _, app := range result.Applications {
		lines = append(lines, app.Object.GetName())
	}
	for _, err := range result.Errors {
		lines = append(lines, strings.TrimPrefix(err.Error(), "spec.generators[0]: "))
	}
	return lines
}

type generatorCase struct {
	generator, template string
	expected            []string
}

func runGeneratorCases(t *testing.T, options string, cases map[string]generatorCase) {
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.expected, generateNames(t, newEnvironment(), options, tc.generator, tc.template)); diff != "" {
				t.Errorf("names and errors (-expected +actual):\n%s", diff)
			}
		})
	}
}

func TestGenerateWithGoTemplates(t *testing.T) {
	runGeneratorCases(t, "goTemplate: true", map[string]generatorCase{
		"list with a selector": {
			`{list: {elements: [{a: {b: "https://x"}}, {a: {b: z}}], elementsYaml: "[{c: 1}]"},
			selector: {matchExpressions: [{key: a.b, operator: NotIn, values: [z]}]}}`,
			"{{ toJson . }}", []string{`{"a":{"b":"https://x"}}`, `{"c":1}`},
		},
		"directories omit hidden and excluded ones": {
			`{git: {directories: [{path: "teams/*"}, {path: "*/empty", exclude: true}], values: {v: "{{ index .path.segments 0 }}"}}}`,
			"{{ .path.path }} {{ .path.basenameNormalized }} {{ .values.v }}", []string{"teams/Sub_1 sub-1 teams"},
		},
		"a wildcard in a file pattern matches a slash": {
			`{git: {files: [{path: "teams/*.yaml"}], pathParamPrefix: p}}`,
			"{{ .team }} {{ .p.path.filename }}", []string{"green list.yaml", "blue list.yaml", "red red.yaml"},
		},
		"an empty file is a parameter set": {`{git: {files: [{path: teams/empty}]}}`, "{{ .path.basename }}", []string{"empty"}},
		"a missing directory has no files": {`{git: {files: [{path: "missing/*"}, {path: "../*"}]}}`, "a", nil},
		"the empty selector adds the local cluster": {
			`{clusters: {}}`, "{{ .nameNormalized }}", []string{"east-1", "west", "in-cluster"},
		},
		"a missing label is empty": {
			`{clusters: {selector: {matchLabels: {region: west}}}}`, `{{ .name }}{{ index .metadata.labels "tier" }}`, []string{"west"},
		},
		"a flat list": {`{clusters: {flatList: true}}`, "{{ len .clusters }}", []string{"3"}},
		"the first generator of a matrix takes precedence": {
			`{matrix: {generators: [{git: {files: [{path: teams/red.yaml}]}}, {git: {files: [{path: defaults.yaml}]}}]}}`,
			"{{ .team }} {{ toJson .owner }}", []string{`red {"name":"Ann","phone":"1"}`},
		},
		"the second generator of a matrix reads the parameters of both": {
			`{matrix: {generators: [{list: {elements: [{r: west}, {r: east}]}},
			{clusters: {selector: {matchLabels: {region: "{{ .r }}"}}, values: {first: "{{ .r }}", own: "{{ .name }}"}}}]}}`,
			"{{ .values.first }} {{ .values.own }}", []string{"west west", "east East_1"},
		},
		"elements from a file": {
			`{matrix: {generators: [{git: {files: [{path: defaults.yaml}]}}, {list: {elementsYaml: "{{ toJson .items }}"}}]}}`,
			"{{ .id }}", []string{"one", "two"},
		},
		"a merge overrides matching sets and discards the others": {
			`{merge: {mergeKeys: [name], generators: [{clusters: {values: {a: base, b: base}}},
			{clusters: {selector: {matchLabels: {region: west}}, values: {a: west}}}, {list: {elements: [{name: unknown}]}}]}}`,
			"{{ .values.a }} {{ .values.b }}", []string{"base base", "west base", "base base"},
		},
		"functions": {
			`{list: {elements: [{text: "Feature/A_very.long--Branch"}]}}`,
			`{{ slugify 12 .text }} {{ slugify 12 false .text }} {{ tpl "{{ add 1 2 }}" . }} {{ without (list 1 2) 1 }}`,
			[]string{"feature-a feature-a-ve 3 [2]"},
		},
		"a template cannot read the environment": {
			`{list: {elements: [{a: 1}, {a: 2}]}}`, `{{ env "HOME" }}`, []string{`template.metadata.name: line 1: there is no function "env"`},
		},
		"a template cannot recurse without limit": {
			`{list: {elements: [{a: "{{ tpl .a . }}"}]}}`, `{{ tpl .a . }}`,
			[]string{"template.metadata.name: line 1: tpl: tpl: tpl: tpl: tpl: tpl: tpl: tpl: tpl cannot use the value it was given"},
		},
		"a template cannot allocate without limit": {
			`{list: {elements: [{a: 1}]}}`, `{{ repeat 2000000000 "a" }}`,
			[]string{"template.metadata.name: line 1: repeat: the result would be too large, or take too long"},
		},
		"a template error names the file": {
			`{git: {files: [{path: teams/red.yaml}]}}`, `{{ fail "no size" }}`,
			[]string{"with the parameters of teams/red.yaml: template.metadata.name: line 1: fail: no size"},
		},
		"a file with a merge conflict": {
			`{git: {files: [{path: broken/conflict.yaml}]}}`, "a", []string{"git: broken/conflict.yaml:2: an unresolved merge conflict"},
		},
		"a syntax error in a file": {
			`{git: {files: [{path: broken/tab.yaml}]}}`, "a",
			[]string{"git: broken/tab.yaml:2: invalid YAML: a tab in the indentation; use spaces"},
		},
		"a file without a mapping": {
			`{git: {files: [{path: broken/scalar.yaml}]}}`, "a",
			[]string{"git: broken/scalar.yaml: the file must have a mapping or a list of mappings"},
		},
		"a matrix of one generator": {`{matrix: {generators: [{list: {}}]}}`, "a", []string{"matrix: it has 1 generators, expected 2"}},
		"a misspelled generator":    {`{cluster: {}}`, "a", []string{errNoGenerator.Error()}},
		"repeated merge keys": {
			`{merge: {mergeKeys: [a], generators: [{list: {elements: [{a: 1}, {a: 1}]}}, {list: {}}]}}`, "a",
			[]string{`merge: generators[0]: two parameter sets have the merge keys {"a":1}`},
		},
	})
}

func TestGenerateWithPlaceholders(t *testing.T) {
	runGeneratorCases(t, "", map[string]generatorCase{
		"an unknown placeholder stays": {
			`{list: {elements: [{a: x, values: {b: z}}]}}`, "{{ a }}{{values.b}}{{ c }}", []string{"xz{{ c }}"},
		},
		"a file is flattened": {
			`{git: {files: [{path: teams/red.yaml}]}}`,
			"{{size}} {{owner.name}} {{zones.1}} {{path}} {{path[0]}} {{path.filename}}", []string{"2 Ann b teams teams red.yaml"},
		},
		"a cluster is flattened": {
			`{clusters: {selector: {matchLabels: {region: west}}, values: {a: "{{server}}"}}}`,
			"{{metadata.labels.region}} {{values.a}}", []string{"west https://west"},
		},
		"an element must be a string": {
			`{list: {elements: [{a: 1}]}}`, "a", []string{"list: elements[0].a is not a string: put it in quotes, or set spec.goTemplate"},
		},
		"the generators of a matrix must agree": {
			`{matrix: {generators: [{list: {elements: [{a: x}]}}, {list: {elements: [{a: z}]}}]}}`, "a",
			[]string{`matrix: both generators set the parameter "a", to different values: rename one, or set pathParamPrefix`},
		},
	})
}

func TestGenerateWithNewGlobbing(t *testing.T) {
	environment := newEnvironment()
	environment.NewGlobbing = true
	for pattern, expected := range map[string][]string{"teams/*.yaml": {"red"}, "teams/**/*.yaml": {"green", "blue", "red"}} {
		actual := generateNames(t, environment, "", fmt.Sprintf("{git: {files: [{path: %q}]}}", pattern), "{{team}}")
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", pattern, diff)
		}
	}
}

func TestGenerateReportsUnknownClusters(t *testing.T) {
	for template, expected := range map[string][]string{
		"{{name}}":                {"in-cluster", errUnknownClusters.Error()},
		"{{metadata.labels.env}}": {errUnknownClusters.Error()},
	} {
		if diff := cmp.Diff(expected, generateNames(t, Environment{}, "", "{clusters: {}}", template)); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", template, diff)
		}
	}
}

func TestGenerateLimitsTheSumOfAllGenerators(t *testing.T) {
	list := "{list: {elements: [" + strings.Repeat("{},", 101) + "]}}"
	matrix := fmt.Sprintf("{matrix: {generators: [%s, %[1]s]}}", list)
	result := Generate(parseSet(t, fmt.Sprintf("generators: [%s, %[1]s]", matrix)), Environment{})
	if len(result.Applications) > 0 || !strings.Contains(fmt.Sprint(result.Errors), "limit of 20000 Applications") {
		t.Errorf("expected only the error of the limit, got %d Applications and %v", len(result.Applications), result.Errors)
	}
}

func TestGenerateLimitsAMatrix(t *testing.T) {
	list := "{list: {elements: [" + strings.Repeat("{},", 200) + "]}}"
	result := Generate(parseSet(t, fmt.Sprintf("generators: [{matrix: {generators: [%s, %[1]s]}}]", list)), Environment{})
	if !errors.Is(errors.Join(result.Errors...), errTooManySets) {
		t.Errorf("expected %v, got %v", errTooManySets, result.Errors)
	}
}

func TestGenerateAppliesTheGeneratorTemplateAndThePatch(t *testing.T) {
	result := Generate(parseSet(t, `goTemplate: true,
		generators: [{list: {elements: [{id: a}], template: {spec: {project: "", source: {path: "{{ .id }}"}}}}}],
		template: {metadata: {name: a, labels: {removed: a}}, spec: {project: kept, source: {path: default, repoURL: url}}},
		templatePatch: "{metadata: {labels: null}, spec: {project: ignored, syncPolicy: {automated: {prune: {{ eq .id \"a\" }} }}}}"`),
		Environment{})
	expected := parseSet(t, "project: kept, source: {path: a, repoURL: url}, syncPolicy: {automated: {prune: true}}")
	expected.SetAPIVersion("argoproj.io/v1alpha1")
	expected.SetKind("Application")
	expected.SetName("a")
	expected.SetFinalizers([]string{ResourcesFinalizer})
	if diff := cmp.Diff(Result{Applications: []Application{{Object: expected}}}, result); diff != "" {
		t.Errorf("result (-expected +actual):\n%s", diff)
	}
}

// FuzzGenerate checks that any spec and any parameter file yield Applications or errors, and that Generate does not modify the spec.
func FuzzGenerate(f *testing.F) {
	f.Add(`{goTemplate: true, generators: [{matrix: {generators: [{git: {files: [{path: "teams/*"}]}}, {clusters: {values: {a: b}}}]}}],
  template: {metadata: {name: "{{ .team | slugify 5 }}"}}, templatePatch: "spec: {{ toJson .owner }}"}`, "{team: a, owner: {b: [1]}}")
	f.Add(`{generators: [{merge: {mergeKeys: [path], generators: [{git: {directories: [{path: "*"}]}}, {list: {elements: [{path: a}]}}]}}]}`,
		"")
	f.Add(`{generators: [{list: {elements: [null]}}, null], template: {metadata: 1, spec: {project: p}}, templatePatch: "spec: 1"}`, "")
	f.Add(`{generators: [{git: {files: [{path: "*/[!a-c]*"}]}, selector: {matchLabels: {a.0: b}}}], template: {"{{a.0}}": c}}`, "[{a: [b]}]")
	f.Fuzz(func(t *testing.T, text, parameterFile string) {
		var spec map[string]any
		if parseYAML([]byte(text), &spec) != nil {
			return
		}
		environment := newEnvironment()
		checkout, _ := environment.OpenRepository("", "")
		checkout.FS.(fstest.MapFS)["teams/fuzzed.yaml"] = &fstest.MapFile{Data: []byte(parameterFile)}
		set := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
		original := set.DeepCopy()
		for _, app := range Generate(set, environment).Applications {
			if app.Object.DeepCopy().GetKind() != "Application" { // DeepCopy panics on a non-JSON type.
				t.Errorf("expected an Application, got %v", app.Object)
			}
		}
		if diff := cmp.Diff(original, set); diff != "" {
			t.Errorf("Generate modified its argument:\n%s", diff)
		}
	})
}
