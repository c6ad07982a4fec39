package application

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/google/go-cmp/cmp"

	"github.com/capstan-gitops/capstan/test/gitserver"
)

const upstreamURL = "https://git.example.com/upstream/platform.git"

// createRepository returns the directory of a clone on the branch "feature", in which web/x.yaml has a ConfigMap that is
// named after its commit.
func createRepository(t *testing.T, defaultBranch string) string {
	t.Helper()
	directory := t.TempDir()
	runGit := func(args ...string) {
		cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Dir = directory
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", cmd, err, output)
		}
	}
	runGit("init", "--initial-branch=feature")
	runGit("remote", "add", "origin", testURL)
	if err := os.Mkdir(filepath.Join(directory, "web"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, commit := range []struct{ name, reference string }{
		{"first", "refs/tags/v1.0.0"}, {"second", "refs/tags/v1.2.0"}, {"third", "refs/tags/web/v1.5.0"},
		{"main", "refs/remotes/origin/main"}, {"staging", "refs/remotes/origin/staging"}, {"stale", "refs/heads/staging"},
	} {
		if err := os.WriteFile(filepath.Join(directory, "web", "x.yaml"), []byte(buildConfigMap(commit.name)), 0o600); err != nil {
			t.Fatal(err)
		}
		runGit("add", "web")
		runGit("commit", "--message", commit.name)
		runGit("update-ref", commit.reference, "HEAD")
	}
	runGit("remote", "add", "upstream", upstreamURL)
	runGit("update-ref", "refs/remotes/upstream/staging", "v1.2.0")
	if defaultBranch != "" {
		runGit("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/"+defaultBranch)
	}
	return directory
}

func newHistory(t *testing.T, defaultBranch string) *History {
	t.Helper()
	history, err := OpenHistory(createRepository(t, defaultBranch))
	if err != nil {
		t.Fatal(err)
	}
	return history
}

func TestListTrackedBranches(t *testing.T) {
	histories := map[string]*History{"": newHistory(t, ""), "staging": newHistory(t, "staging")}
	getCommit := func(defaultBranch, branch string) string {
		return histories[defaultBranch].references[plumbing.NewRemoteReferenceName("origin", branch)].Hash().String()
	}
	for _, tc := range []struct {
		defaultBranch, target string
		expected              []string
	}{
		{"", "", []string{"HEAD", "main", "master", "feature"}},
		{"", "HEAD~1", []string{"HEAD", "main", "master", "feature"}},
		{"", "origin/main", []string{"HEAD", "main"}},
		{"", "origin/staging", []string{"staging"}},
		{"staging", "origin/HEAD", []string{"HEAD", "staging", "feature"}},
		{"", getCommit("", "staging"), []string{"HEAD", "main", "master", "feature", "staging"}},
		{"", getCommit("", "main")[:7], []string{"HEAD", "main", "master", "feature"}},
		{"staging", "main", []string{"main"}},
	} {
		if diff := cmp.Diff(tc.expected, histories[tc.defaultBranch].ListTrackedBranches(tc.target)); diff != "" {
			t.Errorf("default branch %q, target %q (-expected +actual):\n%s", tc.defaultBranch, tc.target, diff)
		}
	}
}

func TestResolveReadsPinnedRevisionsFromHistory(t *testing.T) {
	history := newHistory(t, "main")
	for revision, expected := range map[string]string{
		"release":                      "working-tree",
		"refs/heads/release":           "working-tree",
		"HEAD":                         "main",
		"staging":                      "staging",
		"v1.0.0":                       "first",
		"refs/tags/v1.0.0":             "first",
		"v1.*":                         "second",
		"v1.*, tagPrefix: web/":        "third",
		"'" + history.headCommit + "'": "stale",
		"v2.0.0":                       "(incomplete)",
	} {
		in := newInput(files{
			"root/a.yaml": buildApplication("a", "source: {repoURL: '$URL', path: web, targetRevision: "+revision+"}"),
			"web/x.yaml":  buildConfigMap("working-tree"),
		})
		in.URLs = history.RemoteURLs
		in.Branches = []string{"release"}
		in.History = history
		if actual := describeGraph(resolveGraph(t, in))[0]; actual != "a on in-cluster: "+expected {
			t.Errorf("targetRevision %s: expected %s, got %q", revision, expected, actual)
		}
	}
}

func TestResolveReportsAWorkingTreeThatNothingReads(t *testing.T) {
	history := newHistory(t, "main")
	resolveSources := func(sources ...string) *Graph {
		f := files{"web/x.yaml": buildConfigMap("working-tree")}
		for index, fields := range sources {
			f["root/a.yaml"] += buildApplication(string(rune('a'+index)), "source: {path: web, "+fields+"}")
		}
		in := newInput(f)
		in.URLs = history.RemoteURLs
		in.History = history
		return resolveGraph(t, in)
	}
	const staging = "repoURL: '$URL', targetRevision: staging"
	assertGraph(t, resolveSources(staging), "a on in-cluster: staging",
		"not rendered: root/a.yaml: Application a: no Application reads the working tree...")
	assertGraph(t, resolveSources("repoURL: '$URL', targetRevision: v1.0.0"), "a on in-cluster: first")
	// Each of two remotes has its own branch "staging".
	assertGraph(t, resolveSources(staging, "repoURL: '$URL'", "repoURL: '"+upstreamURL+"', targetRevision: staging"),
		"a on in-cluster: staging", "b on in-cluster: working-tree", "c on in-cluster: second")
}

func TestResolveFetchesOtherRepositories(t *testing.T) {
	directory := createRepository(t, "")
	server := gitserver.NewHTTP(t, directory)
	private := gitserver.NewHTTP(t, directory) // Its URL differs only in the port.
	private.Token = "token"
	var applications string
	for index, fields := range []string{
		server.URL + "'",
		server.URL + "'",
		server.URL + "', targetRevision: v1.0.0",
		private.URL + "'",
		strings.Replace(private.URL, "://", "://user:password123@", 1) + "'",
		"file://" + directory + "'",
		directory + "'",
	} {
		applications += buildApplication(string(rune('a'+index)), "source: {path: web, repoURL: '"+fields+"}")
	}
	in := newInput(files{"root/a.yaml": applications})
	in.Fetcher = &Fetcher{}
	graph := resolveGraph(t, in)

	expected := []string{"a on in-cluster: stale", "b on in-cluster: stale", "c on in-cluster: first"}
	for _, name := range "defg" {
		expected = append(expected, string(name)+" on in-cluster: (incomplete)")
	}
	for _, name := range "defg" {
		expected = append(expected, "not rendered: root/a.yaml: Application "+string(name)+": fetch ...")
	}
	assertGraph(t, graph, expected...)
	if count := server.Downloads.Load(); count != 2 {
		t.Errorf("expected 2 downloads, got %d", count)
	}
	for _, entry := range graph.NotRendered {
		if strings.Contains(entry.Message, "password123") {
			t.Errorf("the message has the password: %s", entry.Message)
		}
	}
}
