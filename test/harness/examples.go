package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// exampleURL is the repository that the examples' Applications name.
const exampleURL = "https://git.example.com/capstan.git"

// NewFork returns a repository with copies of examples/ and kustomize/, in which exampleURL is replaced by the
// repository's URL.
func NewFork(t testing.TB) *Repo {
	t.Helper()
	r := NewRepo(t)
	for _, dir := range []string{"examples", "kustomize"} {
		Must(t, os.CopyFS(filepath.Join(r.Dir, dir), os.DirFS(GetRepoPath(dir))))
	}
	r.Commit(t, nil)
	for path := range strings.Lines(r.RunGit(t, "grep", "--files-with-matches", "--fixed-strings", exampleURL)) {
		r.Replace(t, strings.TrimSpace(path), exampleURL, r.URL())
	}
	r.Commit(t, nil)
	return r
}

// Read returns a file of the work tree.
func (r *Repo) Read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(r.Dir, path))
	Must(t, err)
	return string(content)
}

// Replace replaces every occurrence of old in the file at path, without committing. It fails the test if there is none.
func (r *Repo) Replace(t testing.TB, path, old, replacement string) {
	t.Helper()
	content := r.Read(t, path)
	Must(t, CheckContains(content, old))
	r.Write(t, Files{path: strings.ReplaceAll(content, old, replacement)})
}
