package source

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// checkout is one repository of a build: the main repository or a remote base.
type checkout struct {
	Checkout
	mount          string                    // the directory of the checkout in buildFS
	loaded         map[string]*kustomization // by directory
	isUnrestricted bool                      // Request.LoadRestrictionsNone
}

// kustomization is a validated kustomization file, with its resources and components loaded.
type kustomization struct {
	checkout  *checkout
	dir, file string
	text      string
	spec      types.Kustomization

	resources          []resource
	components         []resource
	kustomizationCount int // kustomizations in its build; 0 while it is being loaded
	objectCount        int // objects in the files of its build

	chartNamespace string // the default namespace of helmCharts: its own, or else that of the including kustomization
	hasCharts      bool   // whether its build has helmCharts
	isIncluded     bool   // whether another kustomization lists it
}

// resource is an entry of resources or components: a base, or a file's objects.
type resource struct {
	base    *kustomization
	objects []manifest.Object
}

// findPosition returns the position of the first occurrence of text in k's file. Line is 0 if there is none.
func (k *kustomization) findPosition(text string) manifest.Position {
	position := k.checkout.getPosition(k.file)
	if before, _, found := strings.Cut(k.text, text); found {
		position.Line = 1 + strings.Count(before, "\n")
	}
	return position
}

// getTransformations returns k.spec without the fields of a kustomization that only lists resources.
func (k *kustomization) getTransformations() types.Kustomization {
	spec := k.spec
	spec.APIVersion = ""
	spec.MetaData = nil
	spec.Resources = nil
	if spec.Kind == types.KustomizationKind {
		spec.Kind = ""
	}
	return spec
}

// isResourceListOnly reports whether k and all its bases only list resources.
func (k *kustomization) isResourceListOnly() bool {
	if !reflect.DeepEqual(k.getTransformations(), types.Kustomization{}) {
		return false
	}
	return !slices.ContainsFunc(k.resources, func(r resource) bool { return r.base != nil && !r.base.isResourceListOnly() })
}

func readKustomization(repo *checkout, dir string) (*kustomization, error) {
	files := listKustomizationFiles(repo.FS, dir)
	if len(files) != 1 {
		return nil, fmt.Errorf("the directory has %d kustomization files, and needs one", len(files))
	}
	data, err := repo.readFile(files[0])
	if err != nil {
		return nil, err
	}
	k := &kustomization{checkout: repo, dir: dir, file: files[0], text: string(data)}
	if err := manifest.ValidateYAML(repo.getPosition(k.file).File, data); err != nil {
		return nil, err
	}
	if err := k.spec.Unmarshal(data); err != nil {
		_, field, _ := strings.Cut(err.Error(), "unknown field ")
		return nil, k.findPosition(strings.Trim(field, `"`)).Errorf("%v", manifest.RedactError(err))
	}
	k.spec.FixKustomization()
	if messages := k.spec.EnforceFields(); len(messages) > 0 {
		return nil, k.findPosition("").Errorf("%s", strings.Join(messages, "; "))
	}
	if err := k.spec.CheckEmpty(); err != nil {
		return nil, k.findPosition("").Errorf("%v", err)
	}
	return k, nil
}

func listKustomizationFiles(fsys fs.FS, dir string) []string {
	var files []string
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, err := fs.Lstat(fsys, path.Join(dir, name)); err == nil {
			files = append(files, path.Join(dir, name))
		}
	}
	return files
}

// resolveEntry resolves entry, a path relative to k.dir. As in kustomize, a file must be in or below k.dir.
func (k *kustomization) resolveEntry(entry string) (name string, isDir bool, err error) {
	if path.IsAbs(entry) {
		return "", false, errOutsideRepository
	}
	name, err = resolveSymlinks(k.checkout.FS, k.dir+"/"+entry)
	if err != nil {
		return "", false, err
	}
	info, err := fs.Lstat(k.checkout.FS, name)
	if err != nil {
		return "", false, err
	}
	if !info.IsDir() && !k.checkout.isUnrestricted && k.dir != "." && !strings.HasPrefix(name, k.dir+"/") {
		return "", false, errors.New("a file must be in or below the directory of its kustomization")
	}
	return name, info.IsDir(), nil
}
