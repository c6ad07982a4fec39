package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Repo is a Git repository on the branch main, removed when the test ends.
type Repo struct{ Dir string }

// Files maps paths in a repository to their content.
type Files map[string]string

// NewRepo creates an empty repository.
func NewRepo(t testing.TB) *Repo {
	t.Helper()
	r := &Repo{Dir: t.TempDir()}
	r.RunGit(t, "init", "--initial-branch=main")
	return r
}

// URL is the repository's address for `capstan sync --repo`.
func (r *Repo) URL() string { return "file://" + r.Dir }

// Write changes files without committing them.
func (r *Repo) Write(t testing.TB, files Files) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(r.Dir, name)
		Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		Must(t, os.WriteFile(path, []byte(content), 0o644))
	}
}

// Commit writes and removes files, commits the whole work tree, and returns the commit's hash.
func (r *Repo) Commit(t testing.TB, files Files, remove ...string) string {
	t.Helper()
	r.Write(t, files)
	for _, name := range remove {
		r.RunGit(t, "rm", "-r", "--", name)
	}
	r.RunGit(t, "add", "--all")
	r.RunGit(t, "commit", "--allow-empty", "--message", "Change the cluster")
	return r.RunGit(t, "rev-parse", "HEAD")
}

// CommitExample commits a copy of a directory of examples/, and returns the commit's hash.
func (r *Repo) CommitExample(t testing.TB, name string) string {
	t.Helper()
	Must(t, os.CopyFS(r.Dir, os.DirFS(GetRepoPath("examples", name))))
	return r.Commit(t, nil)
}

// RunGit runs git in the repository, without the developer's configuration, and returns its output.
func (r *Repo) RunGit(t testing.TB, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir = r.Dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	combinedOutput, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, combinedOutput)
	}
	return strings.TrimSpace(string(combinedOutput))
}
