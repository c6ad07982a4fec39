package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/capstan-gitops/capstan/test/harness"
)

var (
	// quickstartNamePattern matches the cluster-wide names of examples/quickstart, and the name of its sync.
	quickstartNamePattern = regexp.MustCompile(`\b(solar|wind|shared|quickstart)\b`)
	quotedLinePattern     = regexp.MustCompile(`(?m)^> (.*)$`)
)

func TestREADME(t *testing.T) {
	t.Parallel()
	r := newOfflineRunner(t, "../README.md")
	r.takeBlock("sh") // This block builds the programs, and runs TestDemo's script and the tests.
	page, err := os.ReadFile(harness.GetRepoPath("README.md"))
	harness.Must(t, err)
	var comment string
	for _, match := range quotedLinePattern.FindAllStringSubmatch(string(page), -1) {
		comment += strings.Trim(match[1], "*") + "\n"
	}
	harness.Must(t, harness.CheckContains(comment, "capstan plan"))
	harness.Must(t, checkResult(r.runScript(r.takeBlock("sh")), 1, comment))
}

func TestGuideCheckPullRequests(t *testing.T) {
	t.Parallel()
	r := newOfflineRunner(t, "guides/check-pull-requests.md")
	r.assertOutput(0)
	r.assertOutput(1)
	r.runScript(r.takeBlock("sh")).AssertExit(t, 0)
	r.assertOutput(0)

	// The last command runs in the reader's repository.
	harness.Must(t, os.CopyFS(filepath.Join(r.repo.Dir, "clusters", "prod"), os.DirFS(harness.GetRepoPath("examples", "quickstart"))))
	r.repo.RunGit(t, "update-ref", "refs/remotes/origin/main", r.repo.Commit(t, nil))
	r.runScript(r.takeBlock("sh")).AssertExit(t, 0)
	harness.Must(t, harness.CheckContains(r.repo.Read(t, "plan.md"), "0 errors"))
}

func TestRenderReference(t *testing.T) {
	t.Parallel()
	r := newOfflineRunner(t, "reference/render.md")
	r.assertOutput(0)
	r.takeBlock("sh") // This command needs the reader's repository.
}

func TestGuideLuaScripts(t *testing.T) {
	t.Parallel()
	r := newOfflineRunner(t, "guides/test-lua-scripts.md")
	r.assertOutput(0)
	r.runBlocks(1)
	r.assertOutput(0)

	r.runBlocks(2)
	r.assertOutput(0)

	for range 2 {
		path, script, _ := strings.Cut(strings.TrimPrefix(r.takeBlock("lua"), "-- "), "\n")
		r.repo.Write(t, harness.Files{path: script})
	}
	r.runBlocks(1)
	r.assertOutput(0)

	r.runScript(r.takeBlock("sh")).AssertExit(t, 0)
	harness.Must(t, harness.CheckContains(r.repo.Read(t, "capstan-values.yaml"), "health.example.com_Widget", "actions.example.com_Widget"))
}

func TestGuideSyncRepository(t *testing.T) {
	t.Parallel()
	r := newQuickstartRunner(t, "guides/sync-a-repository.md")
	r.assertOutput(0)
	r.assertOutput(0)
	r.assertOutput(1)
	r.runScript(r.takeBlock("sh")).AssertExit(t, 0)

	// The GitSync names a server that does not exist, so only its manifests are validated. TestGitSync runs the controller.
	r.runBlocks(2)
	r.runScript("capstan plan gitsync.yaml --crds "+harness.GetRepoPath("kustomize", "gitsync", "capstan.dev_gitsyncs.yaml")).
		AssertExit(t, 0, "0 errors, 1 warning")
	r.takeBlock("sh")
	r.takeBlock("text")

	r.assertOutput(0)
}

func TestGuideInspectTenants(t *testing.T) {
	t.Parallel()
	r := newQuickstartRunner(t, "guides/inspect-tenants.md")
	r.runScript(r.takeBlock("sh")).AssertExit(t, 0)
	r.waitResult(r.takeBlock("sh"), 0, r.takeBlock("text"))

	// The header is not compared, because another test's scoped quota adds a column.
	usageScript := r.takeBlock("sh")
	_, usageRows, _ := strings.Cut(r.takeBlock("text"), "\n")
	r.waitResult(usageScript, 0, usageRows)
	r.waitResult(r.takeBlock("sh"), 0, r.takeBlock("text"))

	r.waitResult(r.takeBlock("sh"), 1, r.takeBlock("text"))
	r.runScript(r.takeBlock("sh")).AssertExit(t, 0, "patched")
}

// newOfflineRunner returns a runner without a cluster, whose repository has a commit of examples/.
func newOfflineRunner(t *testing.T, pageName string) *pageRunner {
	r := newPageRunner(t, pageName, "# ")
	harness.Must(t, os.CopyFS(filepath.Join(r.repo.Dir, "examples"), os.DirFS(harness.GetRepoPath("examples"))))
	r.repo.Commit(t, nil)
	return r
}

// newQuickstartRunner returns a runner whose repository has a commit of examples/quickstart, with the runner's prefix on its names.
func newQuickstartRunner(t *testing.T, pageName string) *pageRunner {
	r := newClusterRunner(t, pageName, "# ", quickstartNamePattern)
	addPrefix := func(text string) string { return quickstartNamePattern.ReplaceAllString(text, r.prefix+"$1") }
	entries, err := os.ReadDir(harness.GetRepoPath("examples", "quickstart"))
	harness.Must(t, err)
	files := harness.Files{}
	for _, entry := range entries {
		path := filepath.Join("examples", "quickstart", entry.Name())
		content, err := os.ReadFile(harness.GetRepoPath(path))
		harness.Must(t, err)
		files[addPrefix(path)] = addPrefix(string(content))
	}
	r.repo.Commit(t, files)
	return r
}

// assertOutput runs the next block once, and compares its output with the block that follows.
func (r *pageRunner) assertOutput(exitStatus int) {
	r.t.Helper()
	harness.Must(r.t, checkResult(r.runScript(r.takeBlock("sh")), exitStatus, r.takeBlock("text")))
}
