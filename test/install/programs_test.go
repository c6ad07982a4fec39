package install

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capstan-gitops/capstan/test/harness"
)

func TestEachProgramHasAVersion(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"capstan version", "capstan --version", "capstan-sandbox --version", "luatest --version"} {
		words := strings.Fields(line)
		stdout := harness.Command{Program: words[0], Args: words[1:]}.Run(t).AssertExit(t, 0).Stdout
		if !regexp.MustCompile(`^` + words[0] + ` version \S+ \(go\S+ \w+/\w+\)`).MatchString(stdout) {
			t.Errorf("%s prints %q", line, stdout)
		}
	}
}

// The test discovers subcommands through shell completion, so it also covers completion.
func TestEachCommandHasExamples(t *testing.T) {
	t.Parallel()
	subcommandPattern := regexp.MustCompile(`(?m)^([a-z]+)\t`)
	var visited []string
	var visit func(program string, path ...string)
	visit = func(program string, path ...string) {
		run := func(args ...[]string) string {
			return harness.Command{Program: program, Args: slices.Concat(args...)}.Run(t).AssertExit(t, 0).Stdout
		}
		name := strings.Join(append([]string{program}, path...), " ")
		help := run(path, []string{"--help"})
		visited = append(visited, name)
		if !strings.Contains(help, "Examples:") {
			t.Errorf("%s --help has no examples", name)
		}
		if !strings.Contains(help, "Available Commands:") {
			return
		}
		for _, match := range subcommandPattern.FindAllStringSubmatch(run([]string{"__complete"}, path, []string{""}), -1) {
			if command := match[1]; command != "help" && command != "completion" {
				visit(program, append(slices.Clip(path), command)...)
			}
		}
	}
	for _, program := range []string{"capstan", "capstan-sandbox", "luatest"} {
		visit(program)
	}
	harness.Must(t, harness.CheckContains(strings.Join(visited, "\n"), "capstan action run", "capstan-sandbox up"))
}
