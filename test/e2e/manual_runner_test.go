package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/capstan-gitops/capstan/test/harness"
)

var (
	codeBlockPattern = regexp.MustCompile("(?ms)^( *)```(\\w+)\n(.*?)^ *```$")
	// outputSeparatorPattern matches where a page may have wrapped or omitted output.
	outputSeparatorPattern = regexp.MustCompile(`\n|\.\.\.`)
	// failureOutputPattern matches the output of a command that exits with 1.
	failureOutputPattern = regexp.MustCompile(`denied the request|\b[1-9]\d* errors?,`)
	shellFunctionPattern = regexp.MustCompile(`^\w+\(\) \{`)
)

type codeBlock struct{ language, content string }

// A pageRunner runs the code blocks of a page in docs/ in order, in a new Git repository.
type pageRunner struct {
	t *testing.T
	// cluster is nil for a page that needs none.
	cluster *harness.Cluster
	repo    *harness.Repo
	// prefix is added to the page's cluster-wide names.
	prefix string
	// searchPath is the PATH of the scripts.
	searchPath string
	// shellFunctions are those that the page has defined so far. Each script has its own shell.
	shellFunctions string
	// blocks are those that have not run yet.
	blocks []codeBlock
}

// newClusterRunner returns a runner on the shared cluster. namePattern matches the names that get the prefix.
func newClusterRunner(t *testing.T, pageName, startHeading string, namePattern *regexp.Regexp) *pageRunner {
	r := newPageRunner(t, pageName, startHeading)
	r.cluster = harness.GetSharedCluster(t)
	r.prefix = harness.NewName(t) + "-"
	for i, block := range r.blocks {
		r.blocks[i].content = namePattern.ReplaceAllString(block.content, r.prefix+"$1")
	}
	return r
}

// newPageRunner returns a runner without a cluster, for the blocks of docs/pageName that follow startHeading.
func newPageRunner(t *testing.T, pageName, startHeading string) *pageRunner {
	page, err := os.ReadFile(harness.GetRepoPath("docs", pageName))
	harness.Must(t, err)
	_, markdown, found := strings.Cut(string(page), startHeading)
	if !found {
		t.Fatalf("docs/%s has no heading %q", pageName, startHeading)
	}
	directories := []string{installKubectl(t), harness.GetRepoPath("bin"), os.Getenv("PATH")}
	r := &pageRunner{t: t, repo: harness.NewRepo(t), searchPath: strings.Join(directories, string(os.PathListSeparator))}
	r.repo.RunGit(t, "config", "user.name", "test")
	r.repo.RunGit(t, "config", "user.email", "test@example.com")

	for _, match := range codeBlockPattern.FindAllStringSubmatch(markdown, -1) {
		var content strings.Builder
		for line := range strings.Lines(match[3]) {
			content.WriteString(strings.TrimPrefix(line, match[1]))
		}
		r.blocks = append(r.blocks, codeBlock{match[2], content.String()})
	}
	t.Cleanup(func() {
		if !t.Failed() && len(r.blocks) > 0 {
			t.Errorf("these blocks did not run: %v", r.blocks)
		}
	})
	return r
}

func (r *pageRunner) getName(name string) string { return r.prefix + name }

// runPage runs all remaining blocks.
func (r *pageRunner) runPage() {
	r.t.Helper()
	for len(r.blocks) > 0 {
		r.runBlocks(1)
	}
}

// runBlocks runs the next count blocks. A yaml block is a file and a diff block an edit, with the path in the first line.
// A sh block is a script, and counts as one with the text block that shows its output.
func (r *pageRunner) runBlocks(count int) {
	r.t.Helper()
	for range count {
		switch {
		case r.hasNextBlock("yaml"):
			path, content := r.takeFileBlock("yaml")
			r.repo.Write(r.t, harness.Files{path: content})
		case r.hasNextBlock("diff"):
			r.applyDiff(r.takeFileBlock("diff"))
		default:
			r.runScriptBlock()
		}
	}
}

func (r *pageRunner) hasNextBlock(language string) bool {
	return len(r.blocks) > 0 && r.blocks[0].language == language
}

func (r *pageRunner) takeBlock(language string) string {
	r.t.Helper()
	if !r.hasNextBlock(language) {
		r.t.Fatalf("the remaining blocks are %v, expected one in %s", r.blocks, language)
	}
	content := r.blocks[0].content
	r.blocks = r.blocks[1:]
	return content
}

// takeFileBlock returns the path in the first line of the next block, and its other lines.
func (r *pageRunner) takeFileBlock(language string) (path, content string) {
	r.t.Helper()
	path, content, _ = strings.Cut(strings.TrimPrefix(r.takeBlock(language), "# "), "\n")
	return path, content
}

func (r *pageRunner) applyDiff(path, diff string) {
	r.t.Helper()
	var before, after string
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	r.repo.Replace(r.t, path, before, after)
}

// runScriptBlock runs the next script. If the page shows its output, it reruns the script until it prints that.
func (r *pageRunner) runScriptBlock() {
	r.t.Helper()
	script := r.takeBlock("sh")
	switch {
	case shellFunctionPattern.MatchString(script):
		r.shellFunctions += script
	case r.hasNextBlock("text"):
		expectedOutput := r.takeBlock("text")
		exitStatus := 0
		if failureOutputPattern.MatchString(expectedOutput) {
			exitStatus = 1
		}
		r.waitResult(script, exitStatus, expectedOutput)
	default:
		r.runScript(script).AssertExit(r.t, 0)
	}
}

func (r *pageRunner) runScript(script string) harness.Result {
	r.t.Helper()
	// Kubernetes' namespace controller waits 5 s before each pass, and kubectl's default timeout is too short under load.
	script = strings.NewReplacer(
		"kubectl delete", "kubectl delete --wait=false",
		" wait ", " wait --timeout "+harness.WaitTimeout.String()+" ",
	).Replace(script)
	command := harness.Command{Program: "/bin/sh", Args: []string{"-ec", r.shellFunctions + script}, Dir: r.repo.Dir}
	if r.cluster != nil {
		command.Env = r.cluster.NewCommand().Env
	}
	command.Env = append(command.Env, "PATH="+r.searchPath, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	return command.Run(r.t)
}

// waitResult reruns script until checkResult passes.
func (r *pageRunner) waitResult(script string, exitStatus int, expectedOutput string) {
	r.t.Helper()
	harness.WaitUntil(r.t, func() error { return checkResult(r.runScript(script), exitStatus, expectedOutput) })
}

// checkResult returns an error unless result has exitStatus and each fragment of expectedOutput.
// It ignores the amount of whitespace, since the runner's prefix changes the column widths.
func checkResult(result harness.Result, exitStatus int, expectedOutput string) error {
	if result.ExitStatus != exitStatus {
		return fmt.Errorf("expected exit status %d and the output %q, got %v", exitStatus, expectedOutput, result)
	}
	output := strings.Join(strings.Fields(result.Stdout+result.Stderr), " ")
	for _, fragment := range outputSeparatorPattern.Split(expectedOutput, -1) {
		if !strings.Contains(output, strings.Join(strings.Fields(fragment), " ")) {
			return fmt.Errorf("expected %q, got %v", fragment, result)
		}
	}
	return nil
}
