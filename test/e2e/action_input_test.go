package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capstan-gitops/capstan/test/harness"
)

func writeScriptsFile(t *testing.T, content string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "argocd-cm.yaml")
	harness.Must(t, os.WriteFile(file, []byte(content), 0o600))
	return file
}

func TestActionValidatesParamsAndEscapesOutput(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	configMap := &corev1.ConfigMap{ObjectMeta: harness.NewMeta(c.NewNamespace(t, nil), "settings")}
	c.MustCreate(t, configMap)
	scripts := writeScriptsFile(t, `
resource.customizations.actions.ConfigMap: |
  discovery.lua: |
    return {set = {params = {{name = "level"}}}, ["::error::a"] = {}}
  definitions:
  - name: set
    action.lua: |
      obj.data = {level = actionParams.level or "info"}
      obj.metadata.finalizers = {}
      return obj
`)
	runCommand := func(args ...string) harness.Result {
		return c.RunCapstan(t, append(args, "-n", configMap.Namespace, "--scripts", scripts)...)
	}
	runCommand("action", "run", "set", "cm/settings", "--param", "verbosity=debug").AssertExit(t, 2, `no parameter "verbosity": it declares level`)
	runCommand("action", "run", "set", "cm/settings", "--param", "level=a", "--param", "level=b").AssertExit(t, 2, "more than once")
	harness.Must(t, c.Refresh(t, configMap))
	if len(configMap.Data) > 0 {
		t.Errorf("a denied action wrote %v", configMap.Data)
	}
	runCommand("action", "run", "set", "cm/settings", "--param", "level=##[a]").
		AssertExit(t, 0, `#\x23[a]`, "warning: metadata.finalizers is an empty table")
	runCommand("action", "list", "cm/settings").AssertExit(t, 0, `\x3a:error::a`)
}

func TestHealthEscapesOutput(t *testing.T) {
	t.Parallel()
	const message = "\u009b2J ##[error] \U000e0001"
	scripts := writeScriptsFile(t, `resource.customizations.health.ConfigMap: return {status = "Healthy", message = obj.data.message}`)
	for _, format := range []string{"text", "json"} {
		command := harness.Command{
			Args:  []string{"health", "-f", "-", "--scripts", scripts, "-o", format},
			Stdin: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {message: \"\\u009b2J ##[error] \\U000e0001\"}",
		}
		output := command.Run(t).AssertExit(t, 0, "error]").Stdout
		if strings.ContainsAny(output, "\u009b\U000e0001") || strings.Contains(output, "##[") {
			t.Errorf("the %s output is not escaped: %q", format, output)
		}
		if format == "json" {
			var rows []struct{ Message string }
			harness.Must(t, json.Unmarshal([]byte(output), &rows))
			if rows[0].Message != message {
				t.Errorf("the message decodes to %q, expected %q", rows[0].Message, message)
			}
		}
	}
}
