package application

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
)

// FuzzResolve checks the guarantees of Graph for any root manifests, and that resolving them again gives the same graph.
func FuzzResolve(f *testing.F) {
	f.Add(buildPathApplication("a", "root") + buildPathApplication("b", "web") + buildPathApplication("b", "apps"))
	f.Add(buildClusterSecret("prod", "https://prod/") + buildApplicationSet("set", "{clusters: {}}", "web-{{name}}", "web", "{{name}}"))
	f.Add(buildApplication("a", "sources: [{repoURL: '$URL', ref: r}, {repoURL: '$URL', path: web, helm: {valueFiles: [$r/web/x.yaml]}}]"))
	f.Add("{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: p}, spec: {sourceRepos: ['*'], destinations: [{name: a}]}}")
	f.Fuzz(func(t *testing.T, roots string) {
		repository := files{"root/a.yaml": roots, "apps/a.yaml": buildPathApplication("a", "web"), "web/x.yaml": buildConfigMap("x")}
		graph, err := Resolve(t.Context(), newInput(repository))
		if err != nil {
			return
		}
		for i, app := range graph.Applications {
			if app.Parent != nil && !slices.Contains(graph.Applications[:i], app.Parent) {
				t.Errorf("Application %s is not after its parent %s", app.Name, app.Parent.Name)
			}
			if app.Cluster.ID() == "" || app.Err != nil && len(app.Objects) > 0 {
				t.Errorf("Application %s has the cluster %q, the error %v and %d objects", app.Name, app.Cluster.ID(), app.Err, len(app.Objects))
			}
		}
		// A Go template can print random values.
		if !strings.Contains(roots, "goTemplate") {
			assertGraph(t, resolveGraph(t, newInput(repository)), describeGraph(graph)...)
		}
	})
}

// FuzzRepositoryURL checks that all spellings of a repository's address are equal, and that none reveals its password.
func FuzzRepositoryURL(f *testing.F) {
	f.Add("git.example.com", "org/platform", "pa:ss")
	f.Add("ssh.dev.azure.com", "v3/org/project/platform", "p@s/s\n")
	hostPattern := regexp.MustCompile(`^[a-z0-9]+([.-][a-z0-9]+)*$`)
	pathPattern := regexp.MustCompile(`^[a-zA-Z][\w-]*(/[\w-]+)*$`)
	f.Fuzz(func(t *testing.T, host, path, password string) {
		if !hostPattern.MatchString(host) || !pathPattern.MatchString(path) {
			return
		}
		plain := "https://" + host + "/" + path
		withPassword := "https://user:" + password + "@" + host + "/" + path
		if redacted := source.RedactURL(withPassword); redacted != plain {
			t.Errorf("RedactURL(%q) = %q, expected %q", withPassword, redacted, plain)
		}
		withEscapedPassword := "https://" + url.UserPassword("user", password).String() + "@" + host + "/" + path
		expected := normalizeURL(plain)
		for _, spelling := range []string{
			withEscapedPassword, plain + ".git/", "ssh://git@" + host + ":22/" + path, "git@" + host + ":" + path + ".git",
		} {
			if actual := normalizeURL(spelling); actual != expected {
				t.Errorf("normalizeURL(%q) = %q, expected %q", spelling, actual, expected)
			}
		}
	})
}
