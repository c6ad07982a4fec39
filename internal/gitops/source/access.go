package source

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/crypto/ssh"
)

// IsAccessDenied reports whether err is an HTTP 401, 403 or 429 response or an SSH authentication failure.
// An early retry of such a request can lock the account or extend the rate limit.
func IsAccessDenied(err error) bool {
	if status, ok := errors.AsType[httpStatusError](err); ok {
		return status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusTooManyRequests
	}
	return errors.Is(err, transport.ErrAuthenticationRequired) ||
		errors.Is(err, transport.ErrAuthorizationFailed) ||
		errors.Is(err, errSSHAuthentication)
}

// httpStatusError is the status code of a failed HTTP request, without the response body.
type httpStatusError int

func (e httpStatusError) Error() string {
	return fmt.Sprintf("the server responded with status %d", int(e))
}

var errSSHAuthentication = errors.New("SSH authentication failed")

// openSSHSession connects to endpoint, and wraps errSSHAuthentication around an error of the authentication phase,
// for which package ssh has no error type.
func openSSHSession(endpoint *transport.Endpoint, method gitssh.AuthMethod) (transport.UploadPackSession, error) {
	auth := &observedSSHAuth{AuthMethod: method}
	session, err := gitssh.DefaultClient.NewUploadPackSession(endpoint, auth)
	if err == nil || !auth.started {
		return session, err
	}
	_, isNetworkError := errors.AsType[*net.OpError](err)
	_, isChannelError := errors.AsType[*ssh.OpenChannelError](err)
	if isNetworkError || isChannelError || errors.Is(err, io.EOF) {
		return nil, err
	}
	return nil, fmt.Errorf("%w: %w", errSSHAuthentication, err)
}

// observedSSHAuth records whether a handshake reached the authentication phase.
type observedSSHAuth struct {
	gitssh.AuthMethod
	started bool
}

func (a *observedSSHAuth) ClientConfig() (*ssh.ClientConfig, error) {
	config, err := a.AuthMethod.ClientConfig()
	if err != nil {
		return nil, err
	}
	config.AuthCallback = func(*ssh.ClientAuthContext) (ssh.AuthMethod, error) {
		a.started = true
		return nil, nil // The handshake continues with config.Auth.
	}
	return config, nil
}

var errNotGit = errors.New("the server's response is not in the Git protocol")

// stripResponseBody returns err without any text from the server's response. The author of the URL may not be
// authorized to read that response.
func stripResponseBody(err error) error {
	if isObjectFormatError(err) {
		return errObjectFormat
	}
	for _, sentinel := range []error{
		transport.ErrAuthenticationRequired, transport.ErrAuthorizationFailed,
		transport.ErrRepositoryNotFound, transport.ErrEmptyRemoteRepository, context.DeadlineExceeded, context.Canceled,
	} {
		if errors.Is(err, sentinel) {
			return sentinel
		}
	}
	if denial, ok := errors.AsType[*hostDeniedError](err); ok {
		return denial
	}
	if unexpected, ok := errors.AsType[*plumbing.UnexpectedError](err); ok {
		if status, ok := errors.AsType[*githttp.Err](unexpected.Err); ok {
			return httpStatusError(status.StatusCode())
		}
	}
	if networkErr, ok := errors.AsType[*net.OpError](err); ok {
		return networkErr
	}
	if certificateErr, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return certificateErr
	}
	// The error of net/http for a malformed response quotes that response.
	if _, isHTTPError := errors.AsType[*url.Error](err); isHTTPError || errors.Is(err, errNotGit) {
		return errNotGit
	}
	return err
}

// stripHTTPError is stripResponseBody for a server that is not a Git server.
func stripHTTPError(err error) error {
	err = stripResponseBody(err)
	if errors.Is(err, errNotGit) {
		return errors.New("the server's response is not valid HTTP")
	}
	return err
}
