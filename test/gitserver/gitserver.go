// Package gitserver serves a repository on loopback for the duration of a test. The git binary implements the protocol.
package gitserver

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// HTTP is a smart HTTP server.
type HTTP struct {
	URL   string
	Token string // the required password, or empty
	CA    []byte // the server's certificate in PEM, or nil without TLS
	// Downloads counts upload-pack requests, but not reference advertisements.
	Downloads atomic.Int32
}

// NewHTTP serves the repository in dir without authentication or TLS.
func NewHTTP(t testing.TB, dir string) *HTTP {
	s := &HTTP{}
	server := httptest.NewServer(s.newHandler(t, dir))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/repo.git"
	return s
}

// NewHTTPS serves the repository in dir with a self-signed certificate, and requires Token as the password.
func NewHTTPS(t testing.TB, dir string) *HTTP {
	s := &HTTP{Token: rand.Text()}
	server := httptest.NewTLSServer(s.newHandler(t, dir))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/repo.git"
	s.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return s
}

func (s *HTTP) newHandler(t testing.TB, dir string) http.Handler {
	git, err := exec.LookPath("git")
	requireNoError(t, err)
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Root: "/repo.git",
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Join(dir, ".git"), "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1"},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != s.Token {
			// Echo the password, as some servers do, to test that the client redacts it.
			http.Error(w, "wrong password "+password, http.StatusUnauthorized)
			return
		}
		if r.Method == http.MethodPost {
			s.Downloads.Add(1)
		}
		backend.ServeHTTP(w, r)
	})
}

// SSH is an SSH server that runs only git upload-pack.
type SSH struct {
	URL        string
	Key        []byte // the authorized private key, in PEM
	KnownHosts []byte // lists the server's Ed25519 key, but not its ECDSA key
	// OtherKnownHosts lists a mismatching key for the server's address.
	OtherKnownHosts []byte
}

// NewSSH serves the repository in dir.
func NewSSH(t testing.TB, dir string) *SSH {
	hostKey, _ := newKey(t)
	otherHostKey, _ := newKey(t)
	userKey, userPEM := newKey(t)
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), userKey.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return nil, nil
	}}
	config.AddHostKey(hostKey)
	// Like OpenSSH, the server also has an ECDSA key, which a Go client prefers unless HostKeyAlgorithms is set.
	ecdsaKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	requireNoError(t, err)
	ecdsaSigner, err := ssh.NewSignerFromKey(ecdsaKey)
	requireNoError(t, err)
	config.AddHostKey(ecdsaSigner)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	requireNoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serveSSH(conn, config, dir)
		}
	}()
	address := listener.Addr().String()
	return &SSH{
		URL: "ssh://git@" + address + "/repo.git", Key: userPEM,
		KnownHosts:      []byte(knownhosts.Line([]string{address}, hostKey.PublicKey())),
		OtherKnownHosts: []byte(knownhosts.Line([]string{address}, otherHostKey.PublicKey())),
	}
}

// serveSSH serves one connection. On an error it closes conn, and the client reports the failure.
func serveSSH(conn net.Conn, config *ssh.ServerConfig, dir string) {
	defer conn.Close()
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for newChannel := range channels {
		channel, requests, err := newChannel.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			_ = request.Reply(request.Type == "exec", nil)
			if request.Type == "exec" {
				uploadPack(channel, dir)
			}
		}
	}
}

func uploadPack(channel ssh.Channel, dir string) {
	defer channel.Close()
	cmd := exec.Command("git", "upload-pack", dir)
	cmd.Stdout = channel
	cmd.Stderr = channel.Stderr()
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(stdin, channel)
		stdin.Close()
	}()
	_ = cmd.Run()
	_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(cmd.ProcessState.ExitCode())}))
}

func newKey(t testing.TB) (ssh.Signer, []byte) {
	_, private, err := ed25519.GenerateKey(nil)
	requireNoError(t, err)
	signer, err := ssh.NewSignerFromKey(private)
	requireNoError(t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	requireNoError(t, err)
	return signer, pem.EncodeToMemory(block)
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
