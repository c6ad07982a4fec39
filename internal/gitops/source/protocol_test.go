package source

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"

	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"

	"github.com/capstan-gitops/capstan/test/gitserver"
	"github.com/capstan-gitops/capstan/test/harness"
)

func assertCheckout(t *testing.T, repository Repository, revision, expectedCommit string) {
	t.Helper()
	commit, _, err := repository.Checkout(t.Context(), revision, "")
	if err != nil || commit != expectedCommit {
		t.Errorf("Checkout(%q) = %q, %v; expected %q", revision, commit, err, expectedCommit)
	}
}

func TestCheckoutFromServerThatRequiresMultiACK(t *testing.T) {
	repo := harness.NewRepo(t)
	first := repo.Commit(t, harness.Files{"a.yaml": buildConfigMap("a")})
	second := repo.Commit(t, harness.Files{"a.yaml": buildConfigMap("b")})
	repository := Repository{URL: gitserver.NewAzureDevOps(t, repo.Dir).URL}
	assertCheckout(t, repository, "main", second)
	assertCheckout(t, repository, first[:8], first)
}

// sshConfig replaces ~/.ssh/config. Its keys are "ALIAS KEYWORD".
type sshConfig map[string]string

func (c sshConfig) Get(alias, keyword string) string { return c[alias+" "+keyword] }

func TestCheckoutNegotiatesTheKnownHostKeyType(t *testing.T) {
	repo := harness.NewRepo(t)
	commit := repo.Commit(t, harness.Files{"a.yaml": buildConfigMap("a")})
	server := gitserver.NewSSH(t, repo.Dir)
	address, err := url.Parse(server.URL)
	harness.Must(t, err)

	originalConfig := gitssh.DefaultSSHConfig
	t.Cleanup(func() { gitssh.DefaultSSHConfig = originalConfig })
	gitssh.DefaultSSHConfig = sshConfig{"localhost Hostname": address.Hostname(), "localhost Port": address.Port()}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("SSH_KNOWN_HOSTS", "")
	defaultFile := filepath.Join(os.Getenv("HOME"), ".ssh", "known_hosts")
	harness.Must(t, os.Mkdir(filepath.Dir(defaultFile), 0o700))
	harness.Must(t, os.WriteFile(defaultFile, server.KnownHosts, 0o600))

	for _, repositoryURL := range []string{server.URL, "ssh://git@localhost:" + address.Port() + "/repo.git"} {
		for _, knownHosts := range [][]byte{nil, server.KnownHosts} {
			credentials := Credentials{SSHKey: server.Key, KnownHosts: knownHosts}
			assertCheckout(t, Repository{URL: repositoryURL, Credentials: credentials, Trusted: true}, "main", commit)
		}
	}

	harness.Must(t, os.WriteFile(defaultFile, server.OtherKnownHosts, 0o600))
	_, _, err = Repository{URL: server.URL, Credentials: Credentials{SSHKey: server.Key}, Trusted: true}.Checkout(t.Context(), "main", "")
	assertErrorContains(t, err, "key mismatch")
}

func TestCheckoutNamesTheSHA256ObjectFormat(t *testing.T) {
	repo := &harness.Repo{Dir: t.TempDir()}
	repo.RunGit(t, "init", "--initial-branch=main", "--object-format=sha256")
	repo.Commit(t, harness.Files{"a.yaml": buildConfigMap("a")})
	sshServer := gitserver.NewSSH(t, repo.Dir)
	for name, repository := range map[string]Repository{
		"path": {URL: repo.Dir, Trusted: true},
		"HTTP": {URL: gitserver.NewHTTP(t, repo.Dir).URL},
		"SSH":  {URL: sshServer.URL, Credentials: Credentials{SSHKey: sshServer.Key, KnownHosts: sshServer.KnownHosts}},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := repository.Checkout(t.Context(), "main", "")
			assertErrorContains(t, err, "object format is SHA-256")
		})
	}
}
