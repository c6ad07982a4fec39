package source

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capstan-gitops/capstan/test/gitserver"
	"github.com/capstan-gitops/capstan/test/harness"
)

func buildConfigMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func assertErrorContains(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("error is nil, expected one that contains %q", parts)
	}
	harness.Must(t, harness.CheckContains(err.Error(), parts...))
}

func TestLoadResolvesRevisionsOverEveryTransport(t *testing.T) {
	repo := harness.NewRepo(t)
	old := repo.Commit(t, harness.Files{"a.yaml": buildConfigMap("old")})
	tagged := repo.Commit(t, harness.Files{"a.yaml": buildConfigMap("tagged")})
	repo.RunGit(t, "tag", "lightweight")
	repo.RunGit(t, "tag", "--annotate", "--message", "Release", "v1")
	repo.RunGit(t, "branch", "both")
	head := repo.Commit(t, harness.Files{"a.yaml": buildConfigMap("head")})
	repo.RunGit(t, "tag", "both")
	names := map[string]string{old: "old", tagged: "tagged", head: "head"}

	https := gitserver.NewHTTPS(t, repo.Dir)
	ssh := gitserver.NewSSH(t, repo.Dir)
	for name, repository := range map[string]Repository{
		"path":         {URL: repo.Dir, Trusted: true},
		"file URL":     {URL: repo.URL(), Trusted: true},
		"HTTPS":        {URL: https.URL, Credentials: Credentials{Password: https.Token, CA: https.CA}},
		"token in URL": {URL: strings.Replace(https.URL, "//", "//x:"+https.Token+"@", 1), Credentials: Credentials{CA: https.CA}},
		"SSH":          {URL: ssh.URL, Credentials: Credentials{SSHKey: ssh.Key, KnownHosts: ssh.KnownHosts}},
	} {
		t.Run(name, func(t *testing.T) {
			for revision, expected := range map[string]string{
				"": head, "main": head, "lightweight": tagged, "v1": tagged, "refs/heads/both": tagged, old: old, old[:8]: old,
			} {
				actual, err := (&Source{Repository: repository, Revision: revision}).Load(t.Context())
				if err != nil || actual.Commit != expected || len(actual.Objects) != 1 || actual.Objects[0].GetName() != names[expected] {
					t.Errorf("revision %q: Load returned %v and error %v, expected the commit %q", revision, actual, err, names[expected])
				}
			}
			for revision, expected := range map[string]string{"absent": "no such branch", "0123456": "no such branch", "both": "ambiguous"} {
				_, err := (&Source{Repository: repository, Revision: revision}).Load(t.Context())
				assertErrorContains(t, err, expected)
			}
		})
	}
}

func TestUnchangedRevisionIsNotFetchedOrRenderedAgain(t *testing.T) {
	repo := harness.NewRepo(t)
	first := repo.Commit(t, harness.Files{"a.yaml": buildConfigMap("a")})
	repo.RunGit(t, "tag", "--annotate", "--message", "Release", "v1")
	server := gitserver.NewHTTP(t, repo.Dir)
	for _, revision := range []string{"v1", first, first[:8], "main"} {
		server.Downloads.Store(0)
		source := Source{Repository: Repository{URL: server.URL}, Revision: revision}
		before, err := source.Load(t.Context())
		harness.Must(t, err)
		after, err := source.Load(t.Context())
		harness.Must(t, err)
		if downloadCount := server.Downloads.Load(); downloadCount != 1 {
			t.Errorf("revision %s: %d downloads, expected 1", revision, downloadCount)
		}
		if before.Objects[0].Unstructured != after.Objects[0].Unstructured {
			t.Errorf("revision %s was rendered twice, expected the cached objects", revision)
		}
	}
}

func TestFetchErrorsContainNoSecret(t *testing.T) {
	repo := harness.NewRepo(t)
	repo.Commit(t, harness.Files{"a.yaml": buildConfigMap("a")})
	https := gitserver.NewHTTPS(t, repo.Dir)
	ssh := gitserver.NewSSH(t, repo.Dir)
	otherSSH := gitserver.NewSSH(t, repo.Dir)
	const secret = "s3cr3t"
	notGit := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/raw") {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, secret+"\r\n")
			conn.Close()
			return
		}
		if strings.HasPrefix(r.URL.Path, "/broken") {
			w.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = io.WriteString(w, "000a"+secret)
	}))
	defer notGit.Close()
	newSSHRepository := func(key, knownHosts []byte) Repository {
		return Repository{URL: ssh.URL, Credentials: Credentials{SSHKey: key, KnownHosts: knownHosts}}
	}

	for name, tc := range map[string]struct {
		repository Repository
		expected   string
	}{
		"wrong token":        {Repository{URL: https.URL, Credentials: Credentials{Password: secret, CA: https.CA}}, "authentication required"},
		"unknown CA":         {Repository{URL: strings.Replace(https.URL, "//", "//"+secret+"@", 1)}, "certificate"},
		"malformed URL":      {Repository{URL: "https://x:" + secret + "/%@127.0.0.1/a"}, "not a valid URL"},
		"host key mismatch":  {newSSHRepository(ssh.Key, ssh.OtherKnownHosts), "key mismatch"},
		"unknown host":       {newSSHRepository(ssh.Key, otherSSH.KnownHosts), "key is unknown"},
		"no known hosts":     {newSSHRepository(ssh.Key, nil), "known hosts"},
		"unauthorized key":   {newSSHRepository(otherSSH.Key, ssh.KnownHosts), "unable to authenticate"},
		"untrusted path":     {Repository{URL: repo.Dir}, "a local path is not allowed"},
		"untrusted file URL": {Repository{URL: repo.URL()}, "a local path is not allowed"},
		"not a Git server":   {Repository{URL: notGit.URL}, "not in the Git protocol"},
		"not an HTTP server": {Repository{URL: notGit.URL + "/raw"}, "not in the Git protocol"},
		"server error":       {Repository{URL: notGit.URL + "/broken"}, "status 500"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := tc.repository.Checkout(t.Context(), "", "")
			assertErrorContains(t, err, tc.expected)
			if strings.Contains(err.Error(), secret) {
				t.Errorf("the error contains the secret: %v", err)
			}
		})
	}
}

func TestSymlinksCannotEscapeTheCheckout(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside.yaml")
	harness.Must(t, os.WriteFile(outside, []byte(buildConfigMap("outside")), 0o600))
	repo := harness.NewRepo(t)
	repo.Write(t, harness.Files{
		"common/a.yaml": buildConfigMap("inside"), "kustomized/kustomization.yaml": "configMapGenerator: [{name: a, files: [link.yaml]}]",
	})
	relative, err := filepath.Rel(filepath.Join(repo.Dir, "any"), outside)
	harness.Must(t, err)
	for dir, target := range map[string]string{
		"inside": "../common/a.yaml", "absolute": outside, "relative": relative, "kustomized": relative, "loop": "link.yaml",
	} {
		harness.Must(t, os.MkdirAll(filepath.Join(repo.Dir, dir), 0o755))
		harness.Must(t, os.Symlink(target, filepath.Join(repo.Dir, dir, "link.yaml")))
	}
	repo.Commit(t, nil)
	for _, dir := range []string{"inside", "absolute", "relative", "kustomized", "loop"} {
		committed, err := (&Source{Repository: Repository{URL: repo.Dir, Trusted: true}, Path: dir}).Load(t.Context())
		onDisk, diskErr := RenderDir(t.Context(), filepath.Join(repo.Dir, dir), Options{})
		if dir != "inside" {
			assertErrorContains(t, err, "link.yaml")
			assertErrorContains(t, diskErr, "link.yaml")
			continue
		}
		harness.Must(t, errors.Join(err, diskErr))
		if len(committed.Objects) != 1 || onDisk.Objects[0].Position != committed.Objects[0].Position {
			t.Errorf("Load returned %v and RenderDir %v, expected one object at the same position", committed, onDisk)
		}
	}
}

func TestPackSizeIsCheckedBeforeUnpacking(t *testing.T) {
	const referenceDelta = 7
	delta := binary.AppendUvarint([]byte{1}, MaxCheckoutSize+1)
	pack := bytes.NewBufferString("PACK\x00\x00\x00\x02\x00\x00\x00\x01")
	pack.WriteByte(referenceDelta<<4 | byte(len(delta)))
	pack.Write(make([]byte, 20))
	w := zlib.NewWriter(pack)
	_, err := w.Write(delta)
	harness.Must(t, errors.Join(err, w.Close()))
	assertErrorContains(t, checkUnpackedSize(pack.Bytes()), "larger than the limit of 256 MiB")
}
