package source

import (
	"bytes"
	"errors"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
)

// Azure DevOps rejects a request without multi_ack or multi_ack_detailed, which go-git removes by default because it
// cannot negotiate with them. A fetch into empty storage sends no "have" lines, so there is no negotiation.
func init() {
	transport.UnsupportedCapabilities = []capability.Capability{capability.ThinPack}
}

var errObjectFormat = errors.New("the repository's object format is SHA-256, and only SHA-1 is supported")

// isObjectFormatError reports whether go-git returned err because a repository, remote or local, uses SHA-256.
func isObjectFormatError(err error) bool {
	// Decoding stops within the first hash, and Data is the rest of that line, with the server's capabilities.
	if unexpected, ok := errors.AsType[*packp.ErrUnexpectedData](err); ok {
		return bytes.Contains(unexpected.Data, []byte("object-format=sha256"))
	}
	isExtensionError := errors.Is(err, git.ErrUnknownExtension) || errors.Is(err, git.ErrUnsupportedExtensionRepositoryFormatVersion)
	return isExtensionError && strings.Contains(err.Error(), "objectformat")
}
