package source

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/storage/memory"
)

const fetchTimeout = 2 * time.Minute

var (
	errTooLarge       = fmt.Errorf("larger than the limit of %d MiB", MaxCheckoutSize>>20)
	commitHashPattern = regexp.MustCompile(`^[0-9a-f]{7,40}$`)
)

// fetchRevision resolves revision on the server, and downloads it into memory unless it resolves to knownCommit.
func (r Repository) fetchRevision(
	ctx context.Context, endpoint *transport.Endpoint, revision string, knownCommit plumbing.Hash,
) (storer.EncodedObjectStorer, plumbing.Hash, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	objects := memory.NewStorage()
	// The SSH handshake does not accept a context.
	hash, err := runWithContext(ctx, func() (plumbing.Hash, error) {
		session, err := r.openSession(endpoint)
		if err != nil {
			return plumbing.ZeroHash, err
		}
		defer session.Close()
		return r.downloadRevision(ctx, session, objects, revision, knownCommit)
	})
	return objects, hash, stripResponseBody(err)
}

func (r Repository) openSession(endpoint *transport.Endpoint) (transport.UploadPackSession, error) {
	port := defaultPorts[endpoint.Protocol]
	if endpoint.Port != 0 {
		port = strconv.Itoa(endpoint.Port)
	}
	if err := r.Hosts.checkHost(endpoint.Host, port); err != nil {
		return nil, err
	}
	switch endpoint.Protocol {
	case "https", "http":
		auth, err := r.newHTTPAuth(endpoint)
		if err != nil {
			return nil, err
		}
		client := &http.Client{Transport: http.DefaultTransport, CheckRedirect: r.Hosts.checkRedirect}
		return githttp.NewClient(client).NewUploadPackSession(endpoint, auth)
	case "ssh":
		auth, err := r.newSSHAuth(endpoint)
		if err != nil {
			return nil, err
		}
		return openSSHSession(endpoint, auth)
	default:
		return nil, fmt.Errorf("the protocol %q is not supported: use https or ssh", endpoint.Protocol)
	}
}

func (r Repository) downloadRevision(
	ctx context.Context, session transport.UploadPackSession, storage *memory.Storage, revision string, knownCommit plumbing.Hash,
) (plumbing.Hash, error) {
	advertised, err := session.AdvertisedReferencesContext(ctx)
	if err != nil {
		return plumbing.ZeroHash, fmt.Errorf("%w: %w", errNotGit, err)
	}
	refs := memory.ReferenceStorage{}
	for name, hash := range advertised.References {
		if commit, annotated := advertised.Peeled[name]; annotated && commit == knownCommit {
			hash = knownCommit
		}
		refs[plumbing.ReferenceName(name)] = plumbing.NewHashReference(plumbing.ReferenceName(name), hash)
	}
	if advertised.Head != nil {
		refs[plumbing.HEAD] = plumbing.NewHashReference(plumbing.HEAD, *advertised.Head)
	}

	hash, err := findReference(refs, revision)
	if plumbing.IsHash(revision) {
		// A branch or tag that is named like a full hash must not shadow that commit.
		hash = plumbing.NewHash(revision)
		err = nil
		if !advertised.Capabilities.Supports(capability.AllowReachableSHA1InWant) {
			err = errNoRevision
		}
	}
	switch {
	case err == nil && hash == knownCommit:
		return knownCommit, nil
	case err == nil:
		return hash, r.receivePack(ctx, session, advertised, storage, []plumbing.Hash{hash}, 1)
	case !errors.Is(err, errNoRevision) || !commitHashPattern.MatchString(revision):
		return hash, err
	case !knownCommit.IsZero() && strings.HasPrefix(knownCommit.String(), revision):
		return knownCommit, nil
	}

	// The server does not accept this hash in a request, so search the history of all branches and tags.
	maps.DeleteFunc(advertised.References, func(name string, _ plumbing.Hash) bool {
		return !plumbing.ReferenceName(name).IsBranch() && !plumbing.ReferenceName(name).IsTag()
	})
	if err := r.receivePack(ctx, session, advertised, storage, slices.Collect(maps.Values(advertised.References)), 0); err != nil {
		return hash, err
	}
	return findCommit(&git.Repository{Storer: storage}, revision)
}

// receivePack downloads hashes into storage with depth commits of history, or with all history if depth is 0.
func (r Repository) receivePack(
	ctx context.Context, session transport.UploadPackSession, advertised *packp.AdvRefs,
	storage *memory.Storage, hashes []plumbing.Hash, depth int,
) error {
	if r.skipsDownload {
		return errDownloadNeeded
	}
	request := packp.NewUploadPackRequestFromCapabilities(advertised.Capabilities)
	request.Wants = hashes
	if depth > 0 && advertised.Capabilities.Supports(capability.Shallow) {
		request.Depth = packp.DepthCommits(depth)
		if err := request.Capabilities.Set(capability.Shallow); err != nil {
			return err
		}
	}
	response, err := session.UploadPack(ctx, request)
	if err != nil {
		return err
	}
	defer response.Close()

	var stream io.Reader = response
	if request.Capabilities.Supports(capability.Sideband64k) {
		stream = sideband.NewDemuxer(sideband.Sideband64k, response)
	} else if request.Capabilities.Supports(capability.Sideband) {
		stream = sideband.NewDemuxer(sideband.Sideband, response)
	}
	pack, err := io.ReadAll(io.LimitReader(stream, MaxCheckoutSize+1))
	if err != nil {
		return err
	}
	if err := checkUnpackedSize(pack); err != nil {
		return err
	}
	return packfile.UpdateObjectStorage(storage, bytes.NewReader(pack))
}

// checkUnpackedSize returns errTooLarge if pack or the sum of its unpacked objects exceeds MaxCheckoutSize.
func checkUnpackedSize(pack []byte) error {
	const minObjectSize = 256 // the memory overhead of a stored object, in bytes
	if len(pack) > MaxCheckoutSize {
		return errTooLarge
	}
	scanner := packfile.NewScanner(bytes.NewReader(pack))
	_, objectCount, err := scanner.Header()
	if err != nil {
		return err
	}
	remaining := uint64(MaxCheckoutSize)
	for range objectCount {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return err
		}
		size := uint64(header.Length)
		if header.Type.IsDelta() && size <= remaining {
			var delta bytes.Buffer
			if _, _, err := scanner.NextObject(&delta); err != nil {
				return err
			}
			// A delta starts with the sizes of its base and of its result.
			_, baseErr := binary.ReadUvarint(&delta)
			resultSize, err := binary.ReadUvarint(&delta)
			if err := errors.Join(baseErr, err); err != nil {
				return err
			}
			size = max(size, resultSize)
		}
		size = max(size, minObjectSize)
		if size > remaining {
			return errTooLarge
		}
		remaining -= size
	}
	return nil
}

// runWithContext runs work in a goroutine, and returns when work returns or ctx is done. work is not interrupted.
// A panic in work, which malformed input can cause in a library, is returned as an error.
func runWithContext[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, zero T
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("malformed input: %v", cause)
			}
			done <- err
		}()
		result, err = work()
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}
