package source

import (
	"strings"
	"testing"

	"github.com/capstan-gitops/capstan/test/harness"
)

func TestErrorsQuoteNoValue(t *testing.T) {
	const (
		password      = "hunter2"
		secret        = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  password: "
		kustomization = "app/kustomization.yaml"
	)
	withChart := func(files harness.Files) harness.Files {
		files["app/Chart.yaml"] = buildChartFile("a")
		return files
	}
	withSchema := func(constraint string) harness.Files {
		schema := `{"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"a": {` + constraint + `}}}`
		return withChart(harness.Files{"app/values.yaml": "a: hunter2", "app/values.schema.json": schema})
	}
	for name, tc := range map[string]struct {
		spec     string
		files    harness.Files
		expected string
	}{
		"an alias":        {"", harness.Files{"app/a.yaml": secret + "*hunter2"}, "app/a.yaml:5: invalid YAML: an alias has no anchor"},
		"a tag":           {"", harness.Files{"app/a.yaml": secret + "!!int hunter2"}, "app/a.yaml:5: the value is not a valid !!int"},
		"a null key":      {"", withChart(harness.Files{"app/values.yaml": "~: hunter2"}), "a key must be a string"},
		"inline values":   {"helm: {values: 'a: !!int hunter2'}", withChart(harness.Files{}), "cannot decode !!str as a !!int"},
		"Chart.yaml":      {"", harness.Files{"app/Chart.yaml": "a: *hunter2"}, "an alias has no anchor"},
		"a pattern":       {"", withSchema(`"pattern": "^x$"`), "at '/a': '(redacted)' does not match pattern '^x$'"},
		"a format":        {"", withSchema(`"format": "duration"`), "at '/a': '(redacted)' is not valid duration"},
		"overrides":       {"", harness.Files{"app/.argocd-source.yaml": "helm: {values: {{hunter2}} }"}, "a key must be a string"},
		"a kustomization": {"", harness.Files{kustomization: "secretGenerator: [{literals: {~: hunter2}}]"}, "a key must be a string"},
		"a literal":       {"", harness.Files{kustomization: "secretGenerator: [{name: a, literals: [a=hunter2, b]}]"}, "the form key=value"},
		"an inline patch": {"", harness.Files{kustomization: "patches: [{patch: 'stringData: {a: hunter2}'}]"}, "from an inline patch"},
		"an env file": {
			"", harness.Files{kustomization: "secretGenerator: [{name: a, envs: [e]}]", "app/e": "a=hunter2\xff"}, "[e]: a line is not UTF-8",
		},
		"a patch file": {
			"", harness.Files{kustomization: "patches: [{path: p.yaml}]", "app/p.yaml": secret + "*hunter2"}, "app/p.yaml:5: invalid YAML: an alias",
		},
		"a strategic merge patch": {
			"", harness.Files{kustomization: "patchesStrategicMerge: [p.yaml]", "app/p.yaml": secret + "*hunter2"}, "in File: p.yaml",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := NewRenderer(Options{}).Render(t.Context(), newRequest(t, tc.spec, tc.files))
			assertErrorContains(t, err, tc.expected)
			if err != nil && strings.Contains(err.Error(), password) {
				t.Errorf("the error quotes the value: %v", err)
			}
		})
	}
}
