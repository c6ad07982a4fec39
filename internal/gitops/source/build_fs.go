package source

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// buildFS is the file system that kustomize reads. It contains the checkouts, with each kustomization rewritten to
// refer to generated files of the objects that the loader has already parsed.
type buildFS struct {
	filesys.FileSystem // empty, for the methods that a build does not call
	checkouts          []*checkout
	files              map[string][]byte
	origins            []manifest.Object
	hasCustomSchema    bool
	readErr            error // the error for a file that ReadFile rejected; kustomize may reword or discard it
}

// addKustomization adds k and its bases.
func (b *buildFS) addKustomization(k *kustomization) error {
	name := path.Join(k.checkout.mount, k.file)
	if b.files[name] != nil {
		return nil
	}
	b.hasCustomSchema = b.hasCustomSchema || len(k.spec.OpenAPI) > 0
	spec := k.spec
	spec.HelmCharts = nil // Their output is in k.resources.
	spec.HelmGlobals = nil
	for _, included := range slices.Concat(k.resources, k.components) {
		if included.base == nil {
			continue
		}
		if err := b.addKustomization(included.base); err != nil {
			return err
		}
	}

	var err error
	spec.Resources, err = b.buildEntries(k, k.resources)
	if err != nil {
		return err
	}
	spec.Components, err = b.buildEntries(k, k.components)
	if err != nil {
		return err
	}
	// List one empty file: kustomize omits an empty list, and then rejects the kustomization as empty.
	if len(spec.Resources) == 0 {
		spec.Resources, _ = b.buildEntries(k, []resource{{}})
	}
	b.files[name], err = json.Marshal(spec)
	return err
}

// buildEntries returns the path of each of resources relative to k.dir, and generates a file for each that is not a base.
func (b *buildFS) buildEntries(k *kustomization, resources []resource) ([]string, error) {
	dir := path.Join(k.checkout.mount, k.dir)
	var entries []string
	for _, resource := range resources {
		var err error
		entry := fmt.Sprintf("resources-%d%s", len(b.files), generatedSuffix)
		if resource.base != nil {
			entry, err = filepath.Rel(dir, path.Join(resource.base.checkout.mount, resource.base.dir))
		} else {
			b.files[path.Join(dir, entry)], err = b.encodeObjects(resource.objects)
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, "./"+filepath.ToSlash(entry))
	}
	return entries, nil
}

const generatedSuffix = ".capstan"

// encodeObjects sets originAnnotation on objects, and returns them as a YAML stream.
func (b *buildFS) encodeObjects(objects []manifest.Object) ([]byte, error) {
	var data []byte
	for _, object := range objects {
		if object.GetName() == "" {
			return nil, object.Errorf("kustomize needs the %s to have a metadata.name", object.GetKind())
		}
		// The original may also be in the output of a build that bypasses kustomize.
		object.Unstructured = object.DeepCopy()
		setAnnotation(object, originAnnotation, strconv.Itoa(len(b.origins)))
		b.origins = append(b.origins, object)
		document, err := yaml.Marshal(object.Object)
		if err != nil {
			return nil, object.Errorf("%v", err)
		}
		data = append(append(data, "---\n"...), document...)
	}
	return data, nil
}

func setAnnotation(object manifest.Object, key, value string) {
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	object.SetAnnotations(annotations)
}

// resolvePath returns the checkout that is mounted at a prefix of name, and the resolved path within it.
func (b *buildFS) resolvePath(name string) (*checkout, string, error) {
	for _, repo := range b.checkouts {
		if rest, found := strings.CutPrefix(filepath.ToSlash(name)+"/", repo.mount+"/"); found {
			resolved, err := resolveSymlinks(repo.FS, rest)
			return repo, resolved, err
		}
	}
	return nil, "", errOutsideRepository
}

func (b *buildFS) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	if _, found := b.files[name]; !found {
		repo, resolved, err := b.resolvePath(name)
		if err != nil {
			return "", "", fmt.Errorf("%s: %w", name, err)
		}
		name = path.Join(repo.mount, resolved)
		if info, err := fs.Lstat(repo.FS, resolved); err == nil && info.IsDir() {
			return filesys.ConfirmedDir(name), "", nil
		}
	}
	return filesys.ConfirmedDir(path.Dir(name)), path.Base(name), nil
}

func (b *buildFS) ReadFile(name string) ([]byte, error) {
	if data, found := b.files[name]; found {
		return data, nil
	}
	repo, resolved, err := b.resolvePath(name)
	if err != nil {
		return nil, err
	}
	data, err := repo.readFile(resolved)
	if err != nil {
		return nil, err
	}
	if err := manifest.CheckIntegrity(repo.getPosition(resolved).File, data); err != nil {
		b.readErr = err
		return nil, b.readErr
	}
	if err := manifest.CheckLimits(data); err != nil {
		b.readErr = repo.getPosition(resolved).Errorf("%v", err)
		return nil, b.readErr
	}
	return data, nil
}

// translateError returns kustomize's err at the position of the innermost kustomization that it names, without the
// chain of including kustomizations and with the user's paths. Kustomize flattens nested errors to text, so the
// message is parsed.
func (b *buildFS) translateError(root *kustomization, err error) error {
	if b.readErr != nil {
		return b.readErr
	}
	failed := root
	cause := manifest.RedactError(err).Error()
	const marker = "recursed accumulation of path '"
	if _, innermost, found := strings.CutLast(cause, marker); found {
		dir, rest, _ := strings.Cut(innermost, "': ")
		if repo, dir, err := b.resolvePath(dir); err == nil && repo.loaded[dir] != nil {
			failed = repo.loaded[dir]
			cause = rest
		}
	}
	if _, rest, found := strings.Cut(cause, generatedSuffix+"': "); found {
		cause, _, _ = strings.Cut(rest, "': ")
	}
	for _, repo := range b.checkouts {
		cause = strings.ReplaceAll(cause, repo.mount+"/", repo.Prefix)
	}
	return cmp.Or(failed.findPatchSyntaxError(cause), failed.checkout.getPosition(failed.file).Errorf("%s", cause))
}
