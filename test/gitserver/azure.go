package gitserver

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

// NewAzureDevOps is NewHTTP with one restriction of Azure DevOps: an upload-pack request without the multi_ack or
// multi_ack_detailed capability gets status 400.
func NewAzureDevOps(t testing.TB, dir string) *HTTP {
	s := &HTTP{}
	backend := s.newHandler(t, dir)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || r.Method == http.MethodPost && !bytes.Contains(body, []byte("multi_ack")) {
			http.Error(w, "the multi_ack capability is required", http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/repo.git"
	return s
}
