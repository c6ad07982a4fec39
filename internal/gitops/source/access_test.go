package source

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/capstan-gitops/capstan/test/gitserver"
	"github.com/capstan-gitops/capstan/test/harness"
)

func TestIsAccessDeniedOverHTTP(t *testing.T) {
	for status, expected := range map[int]bool{401: true, 403: true, 429: true, 400: false, 404: false, 500: false, 503: false} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
			defer server.Close()
			_, _, anonymousErr := Repository{URL: server.URL}.Checkout(t.Context(), "", "")
			// Every message contains this password, and is therefore rewritten.
			_, _, redactedErr := Repository{URL: server.URL, Credentials: Credentials{Password: "t"}}.Checkout(t.Context(), "", "")
			files := harness.Files{"app/kustomization.yaml": "resources: [" + server.URL + "/a.yaml]"}
			_, remoteFileErr := renderFiles(t, files, Options{RemoteBases: true})
			for _, err := range []error{anonymousErr, redactedErr, remoteFileErr} {
				if err == nil || IsAccessDenied(err) != expected {
					t.Errorf("IsAccessDenied(%v) = %t, expected %t", err, IsAccessDenied(err), expected)
				}
			}
		})
	}
}

func TestIsAccessDeniedOverSSH(t *testing.T) {
	repo := harness.NewRepo(t)
	repo.Commit(t, harness.Files{"a.yaml": buildConfigMap("a")})
	server := gitserver.NewSSH(t, repo.Dir)
	otherKey := gitserver.NewSSH(t, repo.Dir).Key
	for name, tc := range map[string]struct {
		credentials Credentials
		revision    string
		expected    bool
	}{
		"unauthorized key":  {Credentials{SSHKey: otherKey, KnownHosts: server.KnownHosts}, "main", true},
		"host key mismatch": {Credentials{SSHKey: server.Key, KnownHosts: server.OtherKnownHosts}, "main", false},
		"missing revision":  {Credentials{SSHKey: server.Key, KnownHosts: server.KnownHosts}, "absent", false},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := Repository{URL: server.URL, Credentials: tc.credentials}.Checkout(t.Context(), tc.revision, "")
			if err == nil || IsAccessDenied(err) != tc.expected {
				t.Errorf("IsAccessDenied(%v) = %t, expected %t", err, IsAccessDenied(err), tc.expected)
			}
		})
	}
}
