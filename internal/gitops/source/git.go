package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/plumbing/transport"
)

// Repository is the URL of a Git repository and the credentials for it.
type Repository struct {
	URL         string // https, http, ssh, user@host:path, or a local path
	Credentials Credentials
	// Trusted permits access to the resources of the process's user: local paths, the SSH agent and known_hosts files.
	Trusted bool
	// Hosts restricts the host of URL, and of each redirect.
	Hosts *HostAllowList

	skipsDownload bool // fail with errDownloadNeeded instead
}

// Checkout resolves revision to a commit and returns its files. If the commit equals knownCommit, nothing is
// downloaded and files is nil.
func (r Repository) Checkout(ctx context.Context, revision, knownCommit string) (commit string, files fs.FS, err error) {
	if knownCommit != "" && revision == knownCommit {
		return knownCommit, nil, nil
	}
	objects, hash, err := r.openRevision(ctx, cmp.Or(revision, "HEAD"), plumbing.NewHash(knownCommit))
	if err == nil && hash.String() != knownCommit {
		hash, files, err = readCommitFiles(&objectStore{EncodedObjectStorer: objects}, hash)
	}
	if err != nil {
		return "", nil, &FetchError{URL: RedactURL(r.URL), Err: r.Credentials.redactError(err)}
	}
	return hash.String(), files, nil
}

var errDownloadNeeded = errors.New("the commit must be downloaded")

// hasChanged reports whether revision may resolve to another commit than knownCommit. It downloads no commit.
func (r Repository) hasChanged(ctx context.Context, revision, knownCommit string) (bool, error) {
	r.skipsDownload = true
	commit, _, err := r.Checkout(ctx, revision, knownCommit)
	if errors.Is(err, errDownloadNeeded) {
		return true, nil
	}
	return commit != knownCommit, err
}

var userinfoPattern = regexp.MustCompile(`(?is)^(https?://).*@|^([a-z+]+://)[^/@]*:.*@`)

// RedactURL returns url without credentials.
func RedactURL(url string) string { return userinfoPattern.ReplaceAllString(url, "$1$2") }

func (r Repository) openRevision(
	ctx context.Context, revision string, knownCommit plumbing.Hash,
) (storer.EncodedObjectStorer, plumbing.Hash, error) {
	endpoint, err := transport.NewEndpoint(r.URL)
	switch {
	case err != nil || r.URL == "":
		// The parser's error quotes the URL, including its credentials.
		return nil, plumbing.ZeroHash, errors.New("not a valid URL")
	case endpoint.Protocol != "file":
		return r.fetchRevision(ctx, endpoint, revision, knownCommit)
	case !r.Trusted:
		return nil, plumbing.ZeroHash, errors.New("a local path is not allowed here: use an https or ssh URL")
	}
	local, err := git.PlainOpenWithOptions(endpoint.Path, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	if isObjectFormatError(err) {
		return nil, plumbing.ZeroHash, errObjectFormat
	}
	if err != nil {
		return nil, plumbing.ZeroHash, err
	}
	hash, err := resolveLocalRevision(local, revision)
	return local.Storer, hash, err
}

func resolveLocalRevision(local *git.Repository, revision string) (plumbing.Hash, error) {
	hash, err := findReference(local.Storer, revision)
	if errors.Is(err, errNoRevision) {
		return findCommit(local, revision)
	}
	return hash, err
}

// LocalRepository reads many revisions of a repository on disk, and loads the indexes of its packs once. It is safe for
// concurrent use.
type LocalRepository struct {
	repository *git.Repository
	objects    objectStore
}

// NewLocalRepository takes over the objects of repository: the caller must not read them any more.
func NewLocalRepository(repository *git.Repository) *LocalRepository {
	return &LocalRepository{repository: repository, objects: objectStore{EncodedObjectStorer: repository.Storer}}
}

// Checkout resolves revision to a commit and returns its files.
func (l *LocalRepository) Checkout(revision string) (commit string, files fs.FS, err error) {
	l.objects.mu.Lock()
	defer l.objects.mu.Unlock()
	hash, err := resolveLocalRevision(l.repository, revision)
	if err != nil {
		return "", nil, err
	}
	hash, files, err = readCommitFiles(&l.objects, hash)
	return hash.String(), files, err
}

var errNoRevision = errors.New("no such branch, tag or commit")

// findReference resolves name by the rules of git rev-parse, but returns an error if it matches references with
// different hashes. Otherwise a user who can push tags could shadow a branch.
func findReference(refs storer.ReferenceStorer, name string) (plumbing.Hash, error) {
	var match *plumbing.Reference
	for _, rule := range plumbing.RefRevParseRules {
		ref, err := storer.ResolveReference(refs, plumbing.ReferenceName(fmt.Sprintf(rule, name)))
		switch {
		case err != nil:
			continue
		case match == nil:
			match = ref
		case name != "HEAD" && match.Hash() != ref.Hash():
			return plumbing.ZeroHash, fmt.Errorf("revision %q is ambiguous: specify %s or %s", name, match.Name(), ref.Name())
		}
	}
	if match == nil {
		return plumbing.ZeroHash, fmt.Errorf("revision %q: %w", name, errNoRevision)
	}
	return match.Hash(), nil
}

// findCommit resolves a full or abbreviated hash, or an expression such as HEAD~1.
func findCommit(repository *git.Repository, revision string) (plumbing.Hash, error) {
	hash, err := repository.ResolveRevision(plumbing.Revision(revision))
	if err != nil {
		return plumbing.ZeroHash, fmt.Errorf("revision %q: %w", revision, errNoRevision)
	}
	return *hash, nil
}

// readCommitFiles peels annotated tags from hash, and returns the hash and the files of the commit.
func readCommitFiles(objects *objectStore, hash plumbing.Hash) (plumbing.Hash, fs.FS, error) {
	gitObject, err := object.GetObject(objects, hash)
	if err != nil {
		return hash, nil, fmt.Errorf("read %s: %w", hash, err)
	}
	switch gitObject := gitObject.(type) {
	case *object.Tag:
		return readCommitFiles(objects, gitObject.Target)
	case *object.Commit:
		files, err := newTree(objects, gitObject.TreeHash)
		return hash, files, err
	}
	return hash, nil, fmt.Errorf("%s is a %s, not a commit", hash, gitObject.Type())
}
