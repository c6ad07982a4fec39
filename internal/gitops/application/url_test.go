package application

import "testing"

func TestNormalizeURL(t *testing.T) {
	for expected, urls := range map[string][]string{
		"github.com/org/repo": {
			"https://github.com/org/repo", "https://github.com/Org/Repo.git/", "http://user:p@ss@www.github.com/org/repo/",
			"git@github.com:org/repo.git", "github.com:/org/repo", "ssh://git@ssh.github.com:443/org/repo.git", " git+ssh://github.com/org/repo ",
			"ssh://git@github.com:org/repo.git",
		},
		"github.com/org/repo-2": {"https://github.com/org/repo-2"},
		"dev.azure.com/org/project/repo": {
			"https://org@dev.azure.com/org/project/_git/repo", "git@ssh.dev.azure.com:v3/org/project/repo",
			"https://org.visualstudio.com/DefaultCollection/project/_git/repo", "org@vs-ssh.visualstudio.com:v3/org/project/repo",
		},
		"git.example.com/project/repo": {"https://git.example.com/scm/project/repo.git", "ssh://git@git.example.com:7999/project/repo.git"},
		"[::1]/repo":                   {"http://[::1]:3000/repo"},
		"/srv/repo":                    {"/srv/repo", "file:///srv/repo/.git", "/srv/repo.git"},
	} {
		for _, url := range urls {
			if actual := normalizeURL(url); actual != expected {
				t.Errorf("normalizeURL(%q) = %q, expected %q", url, actual, expected)
			}
		}
	}
}
