package luatest_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/capstan-gitops/capstan/luatest"
)

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(kindDir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestUpdateMakesSuitesPass(t *testing.T) {
	setUpWorkDir(t, files{
		"health_test.yaml": "# Widgets.\ntests:\n" +
			"  - inputPath: widget.yaml\n    healthStatus:\n      status: Degraded # the point\n  - inputPath: widget.yaml\n",
		"actions/discovery.lua": "return {grow = {displayName = 'on'}}",
		"actions/grown.yaml":    "",
		"actions/grow/action.lua": `return {
		  {operation = "create", resource = {apiVersion = "v1", kind = "Pod", metadata = {name = "yes"}, size = 12000000}},
		  {operation = "patch", resource = obj}}`,
	})
	assertOutput(t, luatest.Options{}, currentDir, "0 passed, 4 failed")
	assertOutput(t, luatest.Options{Update: true}, currentDir, "updated example.com/Widget/actions/grown.yaml", "4 passed, 0 failed")
	assertOutput(t, luatest.Options{}, currentDir, "4 passed, 0 failed")

	const expected = `# Widgets.
tests:
  - inputPath: widget.yaml
    healthStatus:
      status: Healthy # the point
      message: fine
  - inputPath: widget.yaml
    healthStatus:
      status: Healthy
      message: fine
`
	if actual := readFile(t, "health_test.yaml"); actual != expected {
		t.Errorf("the suite is now:\n%s", actual)
	}
}

func TestUpdateLeavesFilesUnchanged(t *testing.T) {
	const actions = "actions/action_test.yaml"
	expectsError := editFile(actions, "expectedOutputPath", "expectedErrorMessage")
	expectsError["actions/grow/action.lua"] = "return obj.a.b"
	for name, tc := range map[string]struct {
		changes  files
		expected string
	}{
		"a passing suite":         {nil, "3 passed, 0 failed"},
		"a script that fails":     {files{"health.lua": "error('no')"}, "1 failed"},
		"a crash":                 {expectsError, "this may be a crash"},
		"another case's input":    {editFile(actions, "grown.yaml", "../widget.yaml"), "is also the input of"},
		"a file outside the kind": {editFile(actions, "grown.yaml", "../../new.yaml"), "outside the directory"},
		"another case's output": {
			files{actions: passingFiles[actions] +
				"- {action: grow, inputPath: ../widget.yaml, parameters: {by: '5'}, expectedOutputPath: grown.yaml}"},
			"is also the expected output of",
		},
		"a suite with anchors": {files{"health_test.yaml": "tests: [&a {inputPath: widget.yaml}, *a]"}, "YAML anchors"},
	} {
		t.Run(name, func(t *testing.T) {
			setUpWorkDir(t, tc.changes)
			before := files{}
			for name := range passingFiles {
				before[name] = readFile(t, name)
			}
			assertOutput(t, luatest.Options{Update: true}, currentDir, tc.expected)
			for name, content := range before {
				if readFile(t, name) != content {
					t.Errorf("%s was changed", name)
				}
			}
		})
	}
}
