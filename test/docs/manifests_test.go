package docs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

var (
	yamlBlockPattern = regexp.MustCompile("(?ms)^( *)```yaml\n(.*?)^ *```$")
	// operatorKindPattern matches a manifest of one of Capsule's or Capstan's kinds.
	operatorKindPattern = regexp.MustCompile(`(?m)^apiVersion: (capsule\.clastix\.io|capstan\.dev)/`)
	// missingContextPattern matches the warnings that a block gets because it is planned without the objects around it.
	missingContextPattern = regexp.MustCompile(
		`the repository does not declare|matches no \w+ of the repository|belongs to no tenant|unless the cluster has further RBAC`)
)

// TestDocumentedManifestsAreValid runs the schemas and the operator's admission rules on each manifest, with `capstan plan`.
func TestDocumentedManifestsAreValid(t *testing.T) {
	blockCount := 0
	for _, name := range listFiles(t, ".", ".md") {
		for i, block := range listOperatorManifests(readFile(t, name)) {
			blockCount++
			t.Run(fmt.Sprintf("%s/%d", name, i+1), func(t *testing.T) {
				t.Parallel()
				for _, problem := range listPlanProblems(t, block) {
					t.Error(problem)
				}
			})
		}
	}
	if blockCount < 20 {
		t.Errorf("found %d blocks with manifests, expected at least 20", blockCount)
	}
}

func TestManifestCheckFindsErrors(t *testing.T) {
	for spec, expected := range map[string]string{
		"{owner: []}": "spec.owner",
		"{rules: [{enforce: {workloads: {registries: [{exp: '('}]}}}]}": "registries[0].exp",
		"{containerRegistries: {allowed: [quay.io]}}":                   "deprecated",
	} {
		page := "1. Apply:\n   ```yaml\n   apiVersion: capsule.clastix.io/v1beta2\n   kind: Tenant\n   metadata: {name: a}\n   spec: " +
			spec + "\n   ```\n"
		problems := listPlanProblems(t, strings.Join(listOperatorManifests(page), ""))
		if !strings.Contains(strings.Join(problems, "\n"), expected) {
			t.Errorf("the spec %s has the problems %q, expected %q", spec, problems, expected)
		}
	}
}

// listOperatorManifests returns the YAML blocks of markdown that have an object of the operator's kinds, without their indentation.
func listOperatorManifests(markdown string) []string {
	var blocks []string
	for _, match := range yamlBlockPattern.FindAllStringSubmatch(markdown, -1) {
		block := strings.ReplaceAll("\n"+match[2], "\n"+match[1], "\n")
		if operatorKindPattern.MatchString(block) {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// listPlanProblems returns the errors of the plan of manifests, and the warnings that other objects would not resolve.
func listPlanProblems(t *testing.T, manifests string) []string {
	t.Helper()
	requirePrograms(t)
	const gitSyncCRD = "../../kustomize/gitsync/capstan.dev_gitsyncs.yaml"
	command := exec.CommandContext(t.Context(), "../../bin/capstan", "plan", "-", "-o", "json", "--crds", gitSyncCRD)
	command.Stdin = strings.NewReader(manifests)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, runErr := command.Output() // A plan with errors exits with 1, and still prints its report.
	var report struct {
		Findings []struct{ Severity, Message string }
	}
	err := json.Unmarshal(output, &report)
	if err != nil {
		t.Fatalf("capstan plan returned %v, and its report cannot be decoded: %v\n%s", runErr, err, &stderr)
	}

	var problems []string
	for _, finding := range report.Findings {
		if finding.Severity == "error" || finding.Severity == "warning" && !missingContextPattern.MatchString(finding.Message) {
			problems = append(problems, finding.Severity+": "+finding.Message)
		}
	}
	return problems
}
