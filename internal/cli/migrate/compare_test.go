package migrate

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capstan-gitops/capstan/internal/kube/crdschema"
)

func parseYAML[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// compileSchema returns a schema whose spec and status both have the given properties.
func compileSchema(t *testing.T, properties string) *crdschema.Schema {
	t.Helper()
	section := "{type: object, properties: {" + properties + "}}"
	version := parseYAML[apiextensionsv1.CustomResourceDefinitionVersion](t,
		"schema: {openAPIV3Schema: {type: object, properties: {spec: "+section+", status: "+section+"}}}")
	schema, err := crdschema.Compile(&version)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestFindChanges(t *testing.T) {
	const (
		mode          = "mode: {type: string}"
		defaultedMode = "mode: {type: string, default: fast}"
		options       = "options: {type: object, default: {}, properties: {" + defaultedMode + "}}"
		freeForm      = "options: {type: object, x-kubernetes-preserve-unknown-fields: true}"
	)
	for name, tc := range map[string]struct {
		installed, shipped, object, expected string
	}{
		"keeps a field of both schemas":  {mode, mode, "spec: {mode: slow}", ""},
		"ignores an unset unknown field": {mode, "", "spec: {}", ""},
		"reports an unknown field":       {mode, "", "spec: {mode: slow}", "spec.mode would be pruned"},
		"ignores status":                 {mode, "", "status: {mode: slow}", ""},
		"ignores the installed default":  {defaultedMode, "", "spec: {mode: fast}", ""},
		"reports a non-default value":    {defaultedMode, "", "spec: {mode: slow}", "spec.mode would be pruned"},
		"ignores nested defaults":        {options, "", "spec: {options: {mode: fast}}", ""},
		"reports a nested value":         {options, "", "spec: {options: {mode: slow}}", "spec.options.mode would be pruned"},
		"ignores a null":                 {"mode: {type: string, nullable: true}", "", "spec: {mode: null}", ""},
		"reports an explicit false":      {"strict: {type: boolean}", "", "spec: {strict: false}", "spec.strict would be pruned"},
		"reports an empty selector":      {"selector: {type: object}", "", "spec: {selector: {}}", "spec.selector would be pruned"},
		"keeps free-form fields":         {options, freeForm, "spec: {options: {mode: slow}}", ""},
		"reports a formerly free-form field": {
			freeForm, "options: {type: object}", "spec: {options: {size: 1}}", "spec.options.size would be pruned",
		},
		"reports the index of a list item": {
			"rules: {type: array, items: {type: object, properties: {" + mode + "}}}", "rules: {type: array, items: {type: object}}",
			"spec: {rules: [{}, {mode: slow}]}", "spec.rules[1].mode would be pruned",
		},
		"reports the key of a map entry": {
			"rules: {type: object, additionalProperties: {type: object, properties: {" + mode + "}}}",
			"rules: {type: object, additionalProperties: {type: object}}",
			"spec: {rules: {web: {mode: slow}}}", "spec.rules.web.mode would be pruned",
		},
		"keeps a value whose default differs": {defaultedMode, "mode: {type: string, default: slow}", "spec: {mode: fast}", ""},
		"reports a new default":               {mode, defaultedMode, "spec: {}", "spec.mode is unset and would default to fast"},
		"ignores a new zero default":          {"strict: {type: boolean}", "strict: {type: boolean, default: false}", "spec: {}", ""},
		"ignores the default of a new field":  {"", defaultedMode, "spec: {}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			object := parseYAML[map[string]any](t, tc.object)
			original := runtime.DeepCopyJSON(object)
			actual := strings.Join(findChanges(object, compileSchema(t, tc.installed), compileSchema(t, tc.shipped)), "\n")
			if actual != tc.expected {
				t.Errorf("findChanges returned %q, expected %q", actual, tc.expected)
			}
			if diff := cmp.Diff(original, object); diff != "" {
				t.Errorf("findChanges modified object:\n%s", diff)
			}
		})
	}
}

func TestFindInvalidValues(t *testing.T) {
	shipped := compileSchema(t, `mode: {type: string, enum: [fast]},
  size: {type: integer, x-kubernetes-validations: [{rule: self > 0, message: must be positive}]}`)
	for name, tc := range map[string]struct{ object, expected string }{
		"accepts valid values":               {"spec: {mode: fast, size: 1}", ""},
		"reports an unknown enum value":      {"spec: {mode: slow}", `spec.mode: Unsupported value: "slow"`},
		"reports a wrong type":               {"spec: {size: large}", "spec.size in body must be of type integer"},
		"reports a failed CEL rule":          {"{spec: {size: 0}, status: {mode: slow}}", "must be positive"},
		"accepts an unknown value in status": {"status: {mode: slow, size: 0}", ""},
		"reports a wrong type in status":     {"status: {size: large}", "status.size in body must be of type integer"},
	} {
		t.Run(name, func(t *testing.T) {
			actual := strings.Join(findInvalidValues(parseYAML[map[string]any](t, "---\n"+tc.object), shipped), "\n")
			if !strings.Contains(actual, tc.expected) || (actual == "") != (tc.expected == "") {
				t.Errorf("findInvalidValues returned %q, expected %q", actual, tc.expected)
			}
		})
	}
}
