package application

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// Limits on one call of Resolve.
const (
	maxApplications = 20_000
	maxDepth        = 16 // Applications on a path from a root
	maxTraversals   = 8
)

// Input is the input of Resolve. Only Renderer is required.
type Input struct {
	// Repository is the one that the user edits.
	Repository
	// Paths are the root files and directories in Checkout.
	Paths []string
	// IgnoreMissingPaths treats a path that does not exist as empty, as it is in a revision before its creation.
	IgnoreMissingPaths bool
	// Contents has further root objects, such as those of standard input.
	Contents manifest.Contents

	// Mapped are the local copies of other Git repositories, and directories with the charts of a Helm repository.
	Mapped []Repository
	// Fetcher downloads any other Git repository. If it is nil, their sources are not rendered.
	Fetcher *Fetcher
	// Clusters are registered in addition to those of the cluster Secrets, and replace those with the same name.
	Clusters []Cluster

	Renderer *source.Renderer
	// KubeVersion and APIVersions are the capabilities of every cluster: see source.Request.
	KubeVersion string
	APIVersions []string
}

// Resolve renders the roots and follows their Applications. It returns an error only if a root cannot be read, or if ctx
// is done. Every other failure is part of the Graph.
func Resolve(ctx context.Context, in Input) (*Graph, error) {
	roots, err := readRoots(ctx, in)
	if err != nil {
		return nil, err
	}
	repositories := newRepositoryIndex(in)

	// An Application can deploy what determines how others are expanded, such as a cluster Secret. So the traversal is
	// repeated until it finds the configuration that it assumed. The renderer's cache makes a repetition cheap.
	assumed := newConfiguration(in.Clusters)
	assumed.addObjects(roots.Objects, "")
	for range maxTraversals {
		t := &traversal{Input: in, repositories: repositories, assumed: assumed, observed: newConfiguration(in.Clusters)}
		t.observed.replacements = maps.Clone(assumed.replacements)
		graph := t.buildGraph(ctx, roots)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if reflect.DeepEqual(t.observed, assumed) {
			graph.NotRendered = append(graph.NotRendered, repositories.checkCheckoutIsRead(graph.Applications)...)
			return graph, nil
		}
		assumed = t.observed
	}
	return nil, fmt.Errorf("the Applications still change the cluster Secrets that generate them after %d rounds", maxTraversals)
}

// readRoots returns in.Contents and the contents of in.Paths. An object that several of the paths contain is returned once.
func readRoots(ctx context.Context, in Input) (manifest.Contents, error) {
	parts := []manifest.Contents{in.Contents}
	objectsByPosition := map[manifest.Position][]manifest.Object{}
	isInEarlierPath := func(object manifest.Object) bool {
		isEqual := func(other manifest.Object) bool { return reflect.DeepEqual(other.Object, object.Object) }
		return slices.ContainsFunc(objectsByPosition[object.Position], isEqual)
	}
	for i, name := range in.Paths {
		contents, err := readRoot(ctx, in, name)
		if err != nil {
			return manifest.Contents{}, err
		}
		contents.Objects = slices.DeleteFunc(contents.Objects, isInEarlierPath)
		parts = append(parts, contents)
		if i == len(in.Paths)-1 {
			break
		}
		for _, object := range contents.Objects {
			objectsByPosition[object.Position] = append(objectsByPosition[object.Position], object)
		}
	}
	return manifest.Concat(parts...), nil
}

func readRoot(ctx context.Context, in Input, name string) (manifest.Contents, error) {
	info, err := fs.Stat(in.Checkout.FS, name)
	switch {
	case in.IgnoreMissingPaths && errors.Is(err, fs.ErrNotExist):
		return manifest.Contents{}, nil
	case err == nil && !info.IsDir():
		return manifest.ReadFile(in.Checkout.FS, name)
	}
	return in.Renderer.Render(ctx, source.Request{
		Checkout: in.Checkout, Path: name, RecurseByDefault: true, KubeVersion: in.KubeVersion, APIVersions: in.APIVersions,
	})
}
