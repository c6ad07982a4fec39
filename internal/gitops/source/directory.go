package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/capstan-gitops/capstan/internal/gitops/glob"
	"github.com/capstan-gitops/capstan/internal/gitops/source/helm"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// skipDirective in a file makes Argo CD ignore it.
const skipDirective = "+argocd:skip-file-rendering"

var manifestExtensions = []string{".yaml", ".yml", ".json", jsonnetExtension}

// directoryReader reads a directory of plain manifests and Jsonnet files.
type directoryReader struct {
	Request
	spec       *DirectorySpec
	submodules []string // those that are not checked out

	files          []string
	kustomizations []string // directories
	skipped        []manifest.SkippedFile
	patternErr     error // of spec.Include or spec.Exclude
}

func (r *Renderer) readManifests(ctx context.Context, request Request) (manifest.Contents, error) {
	d := &directoryReader{
		Request: request, spec: cmp.Or(request.Spec.Directory, &DirectorySpec{}), submodules: listUninitializedSubmodules(request.Checkout.FS),
	}
	if err := fs.WalkDir(request.Checkout.FS, request.Path, d.visitEntry); err != nil {
		return manifest.Contents{}, err
	}
	if d.patternErr != nil {
		return manifest.Contents{}, d.patternErr
	}

	contents, err := manifest.ParseFiles(d.files, func(parser *manifest.Parser, name string) (manifest.Contents, error) {
		return d.parseFile(ctx, parser, name)
	})
	if err != nil {
		return manifest.Contents{}, err
	}
	built, err := r.buildNestedKustomizations(ctx, request, d.kustomizations)
	if err != nil {
		return manifest.Contents{}, err
	}
	return manifest.Concat(manifest.Contents{Skipped: d.skipped}, contents, built), nil
}

// visitEntry is an fs.WalkDirFunc.
func (d *directoryReader) visitEntry(name string, entry fs.DirEntry, err error) error {
	isRoot := name == d.Path
	switch {
	case err != nil:
		return d.Checkout.getPosition(name).Errorf("%v", stripPath(err))
	case entry.IsDir() && !isRoot && (d.isIgnored(entry.Name()) || !d.spec.Recurse && !d.RecurseByDefault):
		return fs.SkipDir
	case slices.Contains(d.submodules, name):
		return d.Checkout.getPosition(name).Errorf("%v", errSubmoduleNotCheckedOut)
	case entry.IsDir() && !isRoot && d.RecurseByDefault:
		return d.visitSubdirectory(name)
	case entry.Type()&^fs.ModeSymlink != 0, !isRoot && d.isIgnored(entry.Name()), !d.isSelected(name):
	case d.spec.DisableExtensionFilter || slices.Contains(manifestExtensions, strings.ToLower(path.Ext(name))):
		d.files = append(d.files, name)
	case entry.Type() == fs.ModeSymlink && !manifest.IsRegularFile(d.Checkout.FS, name):
		d.addSkipped(name, manifest.SkipSymlink)
	}
	return nil
}

// visitSubdirectory keeps the files of a kustomization or a chart from being read as plain manifests.
func (d *directoryReader) visitSubdirectory(dir string) error {
	if files := listKustomizationFiles(d.Checkout.FS, dir); len(files) > 0 {
		if d.isSelected(files[0]) {
			d.kustomizations = append(d.kustomizations, dir)
		}
		return fs.SkipDir
	}
	chartFile := path.Join(dir, helm.ChartFile)
	if _, err := fs.Lstat(d.Checkout.FS, chartFile); err == nil {
		if d.isSelected(chartFile) {
			d.addSkipped(chartFile, manifest.SkipChart)
		}
		return fs.SkipDir
	}
	return nil
}

func (d *directoryReader) addSkipped(name string, reason manifest.SkipReason) {
	d.skipped = append(d.skipped, manifest.SkippedFile{Path: d.Checkout.getPosition(name).File, Reason: reason})
}

// isIgnored reports whether an entry is ignored by its name. Argo CD reads hidden files.
func (d *directoryReader) isIgnored(name string) bool {
	if d.RecurseByDefault {
		return strings.HasPrefix(name, ".")
	}
	return name == ".git" || strings.HasPrefix(name, overrideFilePrefix)
}

func (d *directoryReader) isSelected(name string) bool {
	relativeName := strings.TrimPrefix(name, d.Path+"/")
	isIncluded := d.spec.Include == "" || d.matchPattern("include", d.spec.Include, relativeName)
	isExcluded := d.spec.Exclude != "" && d.matchPattern("exclude", d.spec.Exclude, relativeName)
	return isIncluded && !isExcluded
}

// matchPattern reports whether name matches pattern, the value of option. It sets d.patternErr if pattern is invalid.
func (d *directoryReader) matchPattern(option, pattern, name string) bool {
	isMatch, err := glob.Match(pattern, name)
	if err != nil {
		d.patternErr = d.Checkout.getPosition(d.Path).Errorf("%s: %q is not a valid pattern: %v", option, pattern, err)
	}
	return isMatch
}

func (d *directoryReader) parseFile(ctx context.Context, parser *manifest.Parser, name string) (manifest.Contents, error) {
	position := d.Checkout.getPosition(name)
	if path.Ext(name) == jsonnetExtension {
		return evaluateJsonnet(ctx, d.Request, parser, name)
	}
	data, err := readLimited(d.Checkout.FS, name)
	if err != nil {
		return manifest.Contents{}, position.Errorf("%v", stripPath(err))
	}
	if d.RecurseByDefault {
		return parser.ParseFile(position.File, data)
	}

	// Argo CD ignores these files, and a file that it cannot parse unless that has the fields of a manifest.
	if bytes.Contains(data, []byte(skipDirective)) {
		return manifest.Contents{}, nil
	}
	contents, err := parser.ParseFile(position.File, data)
	lacksField := slices.ContainsFunc([]string{"apiVersion", "kind", "metadata"}, func(field string) bool {
		return !bytes.Contains(data, []byte(field))
	})
	if parseErr, ok := errors.AsType[*manifest.Error](err); ok && lacksField && parseErr.Line > 0 {
		return manifest.Contents{Skipped: []manifest.SkippedFile{{Path: position.File, Reason: manifest.SkipNotManifest}}}, nil
	}
	return contents, err
}
