package lua

import (
	"strings"
	"testing"
)

func TestReadConfigLoadsEmbeddedScripts(t *testing.T) {
	for name, tc := range map[string]struct {
		content        string
		expectedOffset int
	}{
		"Helm values in a string": {`
helm:
  values: |
    configs:
      cm:
        resource.customizations.health.example.com_Widget: |
          return nil
`, 6},
		"a JSON patch of argocd-cm": {`
- {op: test, path: /data/resource.customizations, value: ""}
- op: replace
  path: /data/resource.customizations.health.example.com_Widget
  value: |
    return nil
`, 5},
		"a JSON patch that appends to an ArgoCD object, in a kustomization": {`
patches:
  - patch: |
      - {op: add, path: /spec/resourceHealthChecks/-, value: {kind: Pod, check: return 1}}
      - op: add
        path: /spec/resourceHealthChecks/-
        value:
          group: example.com
          kind: Widget
          check: |
            return nil
`, 10},
		"beside unrelated values that are not YAML": {`
values: "{{ template }}: ["
resource.customizations.health.example.com_Widget: |
  return nil
`, 3},
	} {
		t.Run(name, func(t *testing.T) {
			library, err := ReadConfig("config.yaml", []byte(tc.content))
			if err != nil {
				t.Fatal(err)
			}
			actual := library.FindHealthCheck(Kind{Group: "example.com", Name: "Widget"})
			if actual == nil || actual.Source != "return nil\n" || actual.Offset != tc.expectedOffset {
				t.Errorf("the script is %+v, expected one at offset %d", actual, tc.expectedOffset)
			}
		})
	}
}

func TestReadConfigRejectsUnresolvableScripts(t *testing.T) {
	for content, expected := range map[string]string{
		"- {op: replace, path: /spec/resourceHealthChecks/0/check, value: return nil}": "kustomize build",
		"- {op: remove, path: /data/resource.customizations.health.Pod}":               "kustomize build",
		"\nvalues: 'resource.customizations: ['":                                       "line 2: values: yaml:",
	} {
		_, err := ReadConfig("config.yaml", []byte(content))
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("ReadConfig(%q) returned %v, expected %q", content, err, expected)
		}
	}
}
