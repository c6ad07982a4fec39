package application

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/capstan-gitops/capstan/internal/gitops/application/applicationset"
	"github.com/capstan-gitops/capstan/internal/gitops/source"
)

// Repository is a repository on this machine.
type Repository struct {
	// URLs are its addresses, in any spelling.
	URLs []string
	// Checkout is its working tree, or the tree of a base revision.
	Checkout source.Checkout
	// Branches are the values of targetRevision that mean Checkout. "HEAD" is the default branch. If Branches is empty,
	// every revision means Checkout.
	Branches []string
	// History has the other revisions. It may be nil.
	History *History
	// IsIgnored reports whether a file of Checkout will not be committed, so that no Git generator may match it. It may be nil.
	IsIgnored func(name string) bool
}

func (r *Repository) tracksRevision(revision string) bool {
	return len(r.Branches) == 0 || slices.Contains(r.Branches, strings.TrimPrefix(revision, "refs/heads/"))
}

// unavailableError reports a source that may be valid, but that cannot be read here.
type unavailableError struct{ error }

func newUnavailableError(format string, args ...any) error {
	return unavailableError{fmt.Errorf(format, args...)}
}

// isUnavailable reports whether err means that something cannot be rendered here, and not that it is invalid.
func isUnavailable(err error) bool {
	return errors.As(err, new(unavailableError)) || errors.As(err, new(*applicationset.UnavailableError)) ||
		errors.As(err, new(*source.NotRenderedError)) || errors.As(err, new(*source.FetchError))
}

// Fetcher downloads remote repositories without credentials, each revision once. It is safe for concurrent use.
type Fetcher struct {
	checkouts checkoutCache
}

// checkoutCache opens each revision once. The renderer caches by the identity of an fs.FS, so a revision must have only one.
type checkoutCache struct {
	loaders sync.Map // URL and revision name to func() (revision, error)
}

// revision is the content of a repository at a targetRevision.
type revision struct {
	source.Checkout
	commit string
	// isBranch is set for a branch that is read from a History.
	isBranch bool
	// isIgnored is Repository.IsIgnored, and is nil for a commit.
	isIgnored func(name string) bool
}

// load returns the cached result of open for the revision name of the repository url.
func (c *checkoutCache) load(url, name string, open func() (commit string, files fs.FS, err error)) (revision, error) {
	prefix := fmt.Sprintf("%s@%s//", normalizeURL(url), name)
	// The key is not normalized: a fetch may fail over SSH and succeed over HTTPS, and two ports may be two servers.
	loader, _ := c.loaders.LoadOrStore([2]string{url, name}, sync.OnceValues(func() (revision, error) {
		commit, files, err := open()
		return revision{Checkout: source.Checkout{FS: files, Prefix: prefix}, commit: commit}, err
	}))
	return loader.(func() (revision, error))()
}

// repositoryIndex finds the content of a source.
type repositoryIndex struct {
	byURL   map[string]*Repository
	fetcher *Fetcher
	// edited is the repository that the user edits, and hasReadCheckout is set once a source or a generator reads its Checkout.
	edited          *Repository
	hasReadCheckout atomic.Bool
}

func newRepositoryIndex(in Input) *repositoryIndex {
	repositories := slices.Concat([]Repository{in.Repository}, in.Mapped)
	index := &repositoryIndex{byURL: map[string]*Repository{}, fetcher: in.Fetcher, edited: &repositories[0]}
	for i, repository := range repositories {
		for _, url := range repository.URLs {
			index.byURL[normalizeURL(url)] = &repositories[i]
		}
	}
	return index
}

// openRevision returns the content of the Git repository of s. The error satisfies isUnavailable.
func (x *repositoryIndex) openRevision(ctx context.Context, s Source) (revision, error) {
	name := cmp.Or(s.TargetRevision, "HEAD")
	local := x.byURL[normalizeURL(s.RepoURL)]
	if local != nil {
		if local.tracksRevision(name) {
			if local == x.edited {
				x.hasReadCheckout.Store(true)
			}
			return revision{Checkout: local.Checkout, commit: local.History.getHeadCommit(), isIgnored: local.IsIgnored}, nil
		}
		if pinned, found := local.History.openRevision(s.RepoURL, name, s.TagPrefix); found {
			return pinned, nil
		}
	}
	url := source.RedactURL(s.RepoURL)
	switch {
	case x.fetcher != nil:
	case local != nil:
		return revision{}, newUnavailableError(
			"the revision %q of %s is not in the local repository: fetch it, or pass --branch if the working tree is that branch", name, url)
	default:
		return revision{}, newUnavailableError(
			"the repository %s is not a remote of this checkout: pass --repo URL[=DIR], or --allow-remote-bases to fetch it", url)
	}
	return x.fetcher.checkouts.load(s.RepoURL, name, func() (string, fs.FS, error) {
		return source.Repository{URL: s.RepoURL}.Checkout(ctx, name, "")
	})
}

// checkCheckoutIsRead returns an entry if applications read the edited repository only from its history, and one of them
// tracks a branch. The working tree may then be a change to that branch, which nothing has checked.
func (x *repositoryIndex) checkCheckoutIsRead(applications []*Application) []NotRendered {
	if x.hasReadCheckout.Load() {
		return nil
	}
	for _, app := range applications {
		for _, s := range app.Spec.ListSources() {
			name := cmp.Or(s.TargetRevision, "HEAD")
			if s.Chart != "" || x.byURL[normalizeURL(s.RepoURL)] != x.edited {
				continue
			}
			if pinned, found := x.edited.History.openRevision(s.RepoURL, name, s.TagPrefix); !found || !pinned.isBranch {
				continue
			}
			return []NotRendered{{
				Position: app.Object.Position, Kind: KindApplication.Kind, Name: app.Name, Application: app,
				Message: fmt.Sprintf("no Application reads the working tree, and %s was read from the history: "+
					"pass --branch %[1]s if the working tree will be merged into it", name),
			}}
		}
	}
	return nil
}
