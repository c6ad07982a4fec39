package source

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
)

// Credentials authenticate the client to a Git server, and the server to the client.
type Credentials struct {
	Username   string // HTTPS; "git" if empty
	Password   string // HTTPS: a password or token
	CA         []byte // HTTPS: PEM certificates to trust in addition to the system roots
	SSHKey     []byte // a private key, in PEM
	KnownHosts []byte // in the format of OpenSSH
}

// redactError replaces c.Password in the message of err, because a server can echo it in a response.
func (c Credentials) redactError(err error) error {
	if c.Password == "" || !strings.Contains(err.Error(), c.Password) {
		return err
	}
	return &redactedError{message: strings.ReplaceAll(err.Error(), c.Password, "***"), cause: err}
}

// redactedError replaces the message of cause, and keeps its type for errors.Is and errors.As.
type redactedError struct {
	message string
	cause   error
}

func (e *redactedError) Error() string { return e.message }
func (e *redactedError) Unwrap() error { return e.cause }

// newHTTPAuth returns the basic authentication for endpoint, or nil for anonymous access. It also sets
// endpoint.CaBundle, and clears the user and password of endpoint because errors quote its URL.
func (r Repository) newHTTPAuth(endpoint *transport.Endpoint) (transport.AuthMethod, error) {
	auth := &githttp.BasicAuth{
		Username: cmp.Or(r.Credentials.Username, endpoint.User, "git"),
		Password: cmp.Or(r.Credentials.Password, endpoint.Password),
	}
	isAnonymous := auth.Password == "" && endpoint.User == ""
	isLoopback := endpoint.Host == "localhost" || net.ParseIP(strings.Trim(endpoint.Host, "[]")).IsLoopback()

	endpoint.User = ""
	endpoint.Password = ""
	endpoint.CaBundle = r.Credentials.CA

	switch {
	case isAnonymous:
		return nil, nil
	case endpoint.Protocol == "http" && !isLoopback:
		return nil, errors.New("credentials would be sent unencrypted: use an https URL")
	}
	return auth, nil
}

func (r Repository) newSSHAuth(endpoint *transport.Endpoint) (gitssh.AuthMethod, error) {
	credentials := r.Credentials
	user := cmp.Or(endpoint.User, "git")
	if !r.Trusted && (len(credentials.SSHKey) == 0 || len(credentials.KnownHosts) == 0) {
		return nil, errors.New("SSH needs a private key and the server's known hosts")
	}
	hostKeys, err := credentials.newHostKeyCallback(resolveSSHAddress(endpoint))
	if err != nil {
		return nil, fmt.Errorf("read known hosts: %w", err)
	}
	if len(credentials.SSHKey) == 0 {
		agent, err := gitssh.NewSSHAgentAuth(user)
		if err != nil {
			return nil, fmt.Errorf("SSH needs a private key or an agent: %w", err)
		}
		agent.HostKeyCallbackHelper = hostKeys
		return agent, nil
	}
	key, err := gitssh.NewPublicKeys(user, credentials.SSHKey, "")
	if err != nil {
		return nil, fmt.Errorf("read the SSH key: %w", err)
	}
	key.HostKeyCallbackHelper = hostKeys
	return key, nil
}

// resolveSSHAddress returns the address that go-git dials for endpoint, which ~/.ssh/config can override.
func resolveSSHAddress(endpoint *transport.Endpoint) string {
	port := strconv.Itoa(cmp.Or(endpoint.Port, gitssh.DefaultPort))
	hostname := gitssh.DefaultSSHConfig.Get(endpoint.Host, "Hostname")
	if hostname == "" {
		return net.JoinHostPort(strings.Trim(endpoint.Host, "[]"), port)
	}
	return net.JoinHostPort(hostname, cmp.Or(gitssh.DefaultSSHConfig.Get(endpoint.Host, "Port"), port))
}

// newHostKeyCallback returns a callback that verifies the host key of address against c.KnownHosts or, if that is
// empty, the user's known_hosts files.
func (c Credentials) newHostKeyCallback(address string) (gitssh.HostKeyCallbackHelper, error) {
	if len(c.KnownHosts) == 0 {
		return loadKnownHosts(address)
	}
	// The known_hosts parser accepts only file names.
	file, err := os.CreateTemp("", "known_hosts")
	if err != nil {
		return gitssh.HostKeyCallbackHelper{}, err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(c.KnownHosts)
	if err := errors.Join(err, file.Close()); err != nil {
		return gitssh.HostKeyCallbackHelper{}, err
	}
	callback, err := loadKnownHosts(address, file.Name())
	if err != nil {
		return gitssh.HostKeyCallbackHelper{}, errors.New(strings.ReplaceAll(err.Error(), file.Name()+":", "line "))
	}
	return callback, nil
}

// loadKnownHosts reads files, or the default files if there are none. It limits the handshake to the key types that
// they list for address, because a key of another type would be reported as a mismatch.
func loadKnownHosts(address string, files ...string) (gitssh.HostKeyCallbackHelper, error) {
	hosts, err := gitssh.NewKnownHostsDb(files...)
	if err != nil {
		return gitssh.HostKeyCallbackHelper{}, err
	}
	return gitssh.HostKeyCallbackHelper{HostKeyCallback: hosts.HostKeyCallback(), HostKeyAlgorithms: hosts.HostKeyAlgorithms(address)}, nil
}
