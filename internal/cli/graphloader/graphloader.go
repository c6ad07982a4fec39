// Package graphloader resolves the Applications behind the path arguments of plan and render, in the working tree and in a base
// revision.
package graphloader

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capstan-gitops/capstan/internal/gitops/application"
	"github.com/capstan-gitops/capstan/internal/gitops/source"
)

// Options are the flags that `plan` and `render` share.
type Options struct {
	Source source.Options
	// Repositories have the form URL[=DIR].
	Repositories []string
	Branches     []string
	// Destinations have the syntax of application.ParseCluster.
	Destinations []string
	KubeVersion  string
	APIVersions  []string
	// BaseRevision is the revision that LoadBase reads. It may be empty.
	BaseRevision string
}

// A Loader resolves one set of paths. Its methods may run concurrently, and share a cache.
type Loader struct {
	input application.Input
	base  fs.FS
	roots []*os.Root
	// mappedPaths has the path in the checkout of each element of input.Mapped that is part of it, by index.
	mappedPaths map[int]string
}

// Open opens the checkout of paths, each of which is a directory, a file, or "-" for stdin. The caller must close the Loader.
func Open(ctx context.Context, paths []string, stdin io.Reader, options Options) (*Loader, error) {
	l := &Loader{mappedPaths: map[int]string{}, input: application.Input{
		Renderer: source.NewRenderer(options.Source), KubeVersion: options.KubeVersion, APIVersions: options.APIVersions,
	}}
	if err := l.configure(ctx, paths, stdin, options); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (l *Loader) configure(ctx context.Context, paths []string, stdin io.Reader, options Options) error {
	if options.Source.RemoteBases {
		l.input.Fetcher = &application.Fetcher{}
	}
	for _, text := range options.Destinations {
		cluster, err := application.ParseCluster(text)
		if err != nil {
			return fmt.Errorf("--destination %s: %w", text, err)
		}
		l.input.Clusters = append(l.input.Clusters, cluster)
	}
	rootPath, err := l.addPaths(paths, stdin)
	if err != nil {
		return err
	}
	l.input.Repository, err = l.openRepository(rootPath, options.BaseRevision)
	if err != nil {
		return err
	}
	if len(options.Branches) > 0 {
		l.input.Branches = l.input.History.ExpandBranches(options.Branches...)
	} else if l.input.History == nil {
		l.input.Branches = new(application.History).ListTrackedBranches("")
	}
	for _, mapping := range options.Repositories {
		if err := l.mapRepository(mapping, rootPath); err != nil {
			return fmt.Errorf("--repo %s: %w", source.RedactURL(mapping), err)
		}
	}

	if options.BaseRevision == "" {
		return nil
	}
	if len(l.input.Paths) == 0 {
		return errors.New("--base needs a revision, and a directory in a Git repository")
	}
	_, l.base, err = source.Repository{URL: rootPath, Trusted: true}.Checkout(ctx, options.BaseRevision, "")
	if err != nil {
		return fmt.Errorf("read --base %s: %w", options.BaseRevision, err)
	}
	return nil
}

// openRepository opens directory, whose content will be merged into targetBranch if that is a branch.
func (l *Loader) openRepository(directory, targetBranch string) (application.Repository, error) {
	root, err := os.OpenRoot(directory)
	if err != nil {
		return application.Repository{}, err
	}
	l.roots = append(l.roots, root)
	repository := application.Repository{Checkout: source.Checkout{FS: root.FS()}}
	if !isWorkTree(directory) {
		return repository, nil
	}
	repository.History, err = application.OpenHistory(directory)
	if err != nil {
		// The working tree is still readable, for example if the repository uses an extension that go-git lacks.
		repository.History = &application.History{}
	}
	repository.IsIgnored = repository.History.IsIgnored
	repository.URLs = append(slices.Clone(repository.History.RemoteURLs), directory)
	repository.Branches = repository.History.ListTrackedBranches(targetBranch)
	return repository, nil
}

// mapRepository applies one value of --repo. rootPath is the directory of the checkout.
func (l *Loader) mapRepository(mapping, rootPath string) error {
	url, directory, hasDirectory := strings.Cut(mapping, "=")
	if url == "" || hasDirectory && directory == "" {
		return errors.New("expected URL or URL=DIR")
	}
	if !hasDirectory || isSameFile(directory, rootPath) {
		l.input.URLs = append(l.input.URLs, url)
		return nil
	}
	repository, err := l.openRepository(directory, "")
	if err != nil {
		return err
	}
	repository.URLs = []string{url}
	repository.Checkout.Prefix = filepath.ToSlash(filepath.Clean(directory)) + "/"
	if root, relativePath, err := source.FindRoot(directory); err == nil && root == rootPath {
		l.mappedPaths[len(l.input.Mapped)] = relativePath
	}
	l.input.Mapped = append(l.input.Mapped, repository)
	return nil
}

// Close closes the directories that l has opened.
func (l *Loader) Close() error {
	var errs []error
	for _, root := range l.roots {
		errs = append(errs, root.Close())
	}
	return errors.Join(errs...)
}

// LoadHead resolves the working tree.
func (l *Loader) LoadHead(ctx context.Context) (*application.Graph, error) {
	return application.Resolve(ctx, l.input)
}

// LoadBase resolves the base revision. An error means that its roots are invalid.
func (l *Loader) LoadBase(ctx context.Context) (*application.Graph, error) {
	input := l.input
	input.Checkout.FS = l.base
	input.IsIgnored = nil
	input.IgnoreMissingPaths = true
	input.Mapped = slices.Clone(input.Mapped)
	for index, directory := range l.mappedPaths {
		if _, err := fs.Stat(l.base, directory); err != nil {
			continue // It is not committed, such as a download or a submodule.
		}
		files, err := fs.Sub(l.base, directory)
		if err != nil {
			return nil, err
		}
		input.Mapped[index].Checkout.FS = files
	}
	return application.Resolve(ctx, input)
}
