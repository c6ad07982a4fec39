package e2e

import (
	"strings"
	"testing"

	"github.com/capstan-gitops/capstan/internal/cli/terminal"
	"github.com/capstan-gitops/capstan/test/harness"
)

func TestInputIsEscapedInOutput(t *testing.T) {
	t.Parallel()
	const (
		fileName   = "x\n::error::\x1b[2J\u009b##[error].yaml"
		yamlString = `"x\n::error::\e[2J\u009b##[error]"`
		// Kustomize logs the name of a variable that nothing uses.
		unusedVariable = `vars: [{name: "x\n::error::\e[2J", objref: {apiVersion: v1, kind: ConfigMap, name: a}}]`
	)
	valid := buildConfigMap("a", "")
	for name, tc := range map[string]struct {
		files      harness.Files
		exitStatus int
	}{
		"file name in an error":   {harness.Files{fileName: "a: b: c", "b.yaml": "["}, 2},
		"value in an error":       {harness.Files{"a.yaml": "metadata: {}\nkind: " + yamlString}, 2},
		"kustomization entry":     {harness.Files{"kustomization.yaml": "resources: [" + yamlString + "]"}, 2},
		"file name in a warning":  {harness.Files{fileName: "", "a.yaml": valid}, 0},
		"field name in a finding": {harness.Files{"a.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n" + yamlString + ": 1"}, 1},
		"log message of kustomize": {harness.Files{
			"a.yaml":             valid,
			"kustomization.yaml": "resources: [a.yaml]\n" + unusedVariable,
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			repo := harness.NewRepo(t)
			repo.Write(t, tc.files)
			for _, format := range []string{"text", "json", "markdown"} {
				result := harness.RunCapstan(t, "plan", repo.Dir, "-o", format).AssertExit(t, tc.exitStatus, "[2J")
				for line := range strings.SplitSeq(result.Stdout+result.Stderr, "\n") {
					if terminal.Escape(line) != line {
						t.Errorf("-o %s printed the unescaped line %q", format, line)
					}
				}
			}
		})
	}
}

func TestCommandSuggestionKeepsItsLines(t *testing.T) {
	t.Parallel()
	harness.RunCapstan(t, "plann").AssertExit(t, 2, "Did you mean this?\n\tplan\n")
}
