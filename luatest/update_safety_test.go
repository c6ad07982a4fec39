package luatest_test

import (
	"strings"
	"testing"

	"github.com/capstan-gitops/capstan/luatest"
)

const actionSuite = "actions/action_test.yaml"

func TestUpdateRejectsUncheckedExpectations(t *testing.T) {
	for name, tc := range map[string]struct {
		changes  files
		argoCD   bool
		expected string
	}{
		"an invalid status":    {changes: editFile("health.lua", "Healthy", "healthy"), expected: "not updated: the script's status is not"},
		"a non-string message": {changes: editFile("health.lua", "'fine'", "1"), expected: "not updated: the script returned no status"},
		"a suite as output":    {changes: editFile(actionSuite, "grown.yaml", "action_test.yaml"), expected: "is a script or a suite"},
		"a script as output":   {changes: editFile(actionSuite, "grown.yaml", "discovery.lua"), expected: "is a script or a suite"},
		"both an error and an output": {
			changes:  files{actionSuite: passingFiles[actionSuite] + "  expectedErrorMessage: old\n", "actions/grow/action.lua": "error('new', 0)"},
			expected: "expectedOutputPath would not be checked",
		},
		"a suite with a second document": {
			changes: files{"health_test.yaml": "tests: [{inputPath: widget.yaml}]\n---\nnotes: kept\n"}, argoCD: true,
			expected: "not updated: there is more than one YAML document",
		},
	} {
		t.Run(name, func(t *testing.T) {
			setUpWorkDir(t, tc.changes)
			before := files{}
			for file := range passingFiles {
				before[file] = readFile(t, file)
			}
			assertOutput(t, luatest.Options{Update: true, ArgoCD: tc.argoCD}, currentDir, tc.expected, "1 failed")
			for file, content := range before {
				if readFile(t, file) != content {
					t.Errorf("%s was modified", file)
				}
			}
		})
	}
}

func TestUpdateFailsIfTheRecordedExpectationDoesNotHold(t *testing.T) {
	changes := editFile(actionSuite, "expectedOutputPath", "expectedErrorMessage")
	changes["actions/grow/action.lua"] = `error("invalid UTF-8: \255", 0)`
	setUpWorkDir(t, changes)
	assertOutput(t, luatest.Options{Update: true}, currentDir, "2 passed, 1 failed")
}

func TestUpdatePreservesLineEndings(t *testing.T) {
	convertToCRLF := strings.NewReplacer("\n", "\r\n").Replace
	const suite = "# One.\n# Two.\ntests:\n" +
		"  - inputPath: widget.yaml\n    healthStatus:\n      status: Degraded # three\n      message: fine\n"
	setUpWorkDir(t, files{
		"health_test.yaml":   convertToCRLF(suite),
		"actions/grown.yaml": widget,
		actionSuite: convertToCRLF(passingFiles[actionSuite] +
			"- {action: grow, inputPath: ../widget.yaml, parameters: {by: '5'}, expectedOutputPath: new.yaml}\n"),
	})
	assertOutput(t, luatest.Options{Update: true}, currentDir, "4 passed, 0 failed")
	if actual := readFile(t, "health_test.yaml"); actual != convertToCRLF(strings.Replace(suite, "Degraded", "Healthy", 1)) {
		t.Errorf("the CRLF suite is now %q", actual)
	}
	if actual := readFile(t, "actions/grown.yaml"); strings.Contains(actual, "\r") {
		t.Errorf("the LF output is now %q", actual)
	}
	if actual := readFile(t, "actions/new.yaml"); strings.Count(actual, "\r\n") != strings.Count(actual, "\n") {
		t.Errorf("the new output of a CRLF suite is %q", actual)
	}
}

func TestEmptyTableWarning(t *testing.T) {
	setUpWorkDir(t, files{"actions/grow/action.lua": "obj.spec.options = {}\nreturn obj"})
	for _, options := range []luatest.Options{{Update: true}, {}} {
		assertOutput(t, options, currentDir,
			"warning: example.com/v1 Widget small: spec.options is an empty table, which becomes []", "3 passed, 0 failed")
	}
}

func TestOutputIsEscaped(t *testing.T) {
	setUpWorkDir(t, files{
		"health.lua":       `print("\27[2J") error("first\n::error::second\r##[group]", 0)`,
		"health_test.yaml": passingFiles["health_test.yaml"] + `- inputPath: "a\n::warning::b"`,
	})
	assertOutput(t, luatest.Options{}, currentDir,
		`printed: \x1b[2J`, `    \x3a:error::second\r#\x23[group]`, `health/a\n::warning::b`, `    \x3a:warning::b`)
}
