package application

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// renderApplication sets the contents of app or its error, and returns the sources that were not rendered.
func (t *traversal) renderApplication(ctx context.Context, app *Application) []NotRendered {
	var (
		rendered    []manifest.Contents
		notRendered []NotRendered
	)
	for _, s := range app.Spec.ListSources() {
		if s.Path == "" && s.Chart == "" && !s.isOCI() {
			continue // It only supplies values files.
		}
		contents, err := t.renderSource(ctx, app, s)
		switch {
		case isUnavailable(err):
			app.Incomplete = true
			notRendered = append(notRendered, NotRendered{
				Position: app.Object.Position, Kind: KindApplication.Kind, Name: app.Name, Application: app, Message: err.Error(),
			})
		case err != nil:
			app.Err = cmp.Or(app.Err, err)
		default:
			rendered = append(rendered, contents)
		}
	}
	if app.Err == nil {
		app.Contents = combineSources(rendered, app.Spec.Destination.Namespace)
	}
	return notRendered
}

func (t *traversal) renderSource(ctx context.Context, app *Application, s Source) (manifest.Contents, error) {
	request := source.Request{
		Spec: s.Spec, Name: app.Name, Namespace: app.Spec.Destination.Namespace, KubeVersion: t.KubeVersion, APIVersions: t.APIVersions,
	}
	commit, err := t.locateSource(ctx, s, &request)
	if err != nil {
		return manifest.Contents{}, err
	}
	request.Refs, err = t.openRefs(ctx, app, s)
	if err != nil {
		return manifest.Contents{}, err
	}
	request.Env = map[string]string{
		"ARGOCD_APP_PROJECT_NAME":           app.Spec.Project,
		"ARGOCD_APP_REVISION":               commit,
		"ARGOCD_APP_REVISION_SHORT":         commit[:min(len(commit), 7)],
		"ARGOCD_APP_REVISION_SHORT_8":       commit[:min(len(commit), 8)],
		"ARGOCD_APP_SOURCE_PATH":            s.Path,
		"ARGOCD_APP_SOURCE_REPO_URL":        s.RepoURL,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": s.TargetRevision,
	}
	return t.renderRequest(ctx, request, app.Host.getHostKey())
}

// renderRequest renders request, and retries without load restrictions if a kustomization reads files outside its directory.
// Argo CD needs a setting for that, which is often not in the repository, so it is a warning unless host is known to have it.
func (t *traversal) renderRequest(ctx context.Context, request source.Request, host hostKey) (manifest.Contents, error) {
	contents, err := t.Renderer.Render(ctx, request)
	if err == nil || !strings.Contains(err.Error(), "in or below") { // Kustomize has no typed error for it.
		return contents, err
	}
	warning := "Argo CD renders it only if kustomize.buildOptions in argocd-cm has --load-restrictor LoadRestrictionsNone: " + err.Error()
	request.LoadRestrictionsNone = true
	contents, err = t.Renderer.Render(ctx, request)
	if len(contents.Objects) > 0 && !t.assumed.loadRestrictionsNone[host] {
		contents.Objects[0].Warnings = append(slices.Clip(contents.Objects[0].Warnings), warning)
	}
	return contents, err
}

// locateSource sets the checkout and the path of request, or its chart. It returns the commit, or the version of a chart.
func (t *traversal) locateSource(ctx context.Context, s Source, request *source.Request) (string, error) {
	if s.Chart == "" && !s.isOCI() {
		opened, err := t.repositories.openRevision(ctx, s)
		request.Checkout, request.Path = opened.Checkout, s.Path
		return opened.commit, err
	}
	directory := cmp.Or(s.Chart, s.Path, ".")
	if mapped := t.repositories.byURL[normalizeURL(s.RepoURL)]; mapped != nil {
		if _, err := fs.Stat(mapped.Checkout.FS, path.Clean(directory)); err == nil {
			request.Checkout, request.Path = mapped.Checkout, directory
			return s.TargetRevision, nil
		}
	}
	if s.Chart == "" && path.Clean(directory) != "." {
		return "", newUnavailableError("the OCI artifact %s is not fetched: unpack it, and pass --repo URL=DIR", source.RedactURL(s.RepoURL))
	}
	request.Chart = &source.RemoteChart{RepoURL: s.RepoURL, Name: s.Chart, Version: s.TargetRevision}
	return s.TargetRevision, nil
}

// openRefs returns the repositories of app's sources that the files of s refer to.
func (t *traversal) openRefs(ctx context.Context, app *Application, s Source) (map[string]source.Checkout, error) {
	if s.Helm == nil {
		return nil, nil
	}
	files := slices.Clone(s.Helm.ValueFiles)
	for _, parameter := range s.Helm.FileParameters {
		files = append(files, parameter.Path)
	}
	refs := map[string]source.Checkout{}
	for _, other := range app.Spec.Sources {
		if other.Ref == "" || !slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file, "$"+other.Ref+"/") }) {
			continue
		}
		opened, err := t.repositories.openRevision(ctx, other)
		if err != nil {
			return nil, fmt.Errorf("the values files in $%s: %w", other.Ref, err)
		}
		refs[other.Ref] = opened.Checkout
	}
	return refs, nil
}
