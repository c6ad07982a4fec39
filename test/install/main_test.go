// Package install tests the ways to install Capstan: the programs' own help,
// the kustomizations and the chart.
package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/capstan-gitops/capstan/test/harness"
)

const testImage = "registry.example.com/capstan:v1"

func TestMain(m *testing.M) { harness.Main(m) }

// objects are manifests in the order in which they apply.
type objects []*unstructured.Unstructured

// buildKustomization builds kustomize/operator with some components, as docs/guides/install.md says to.
func buildKustomization(t *testing.T, components ...string) objects {
	t.Helper()
	dir := t.TempDir()
	harness.Must(t, os.CopyFS(dir, os.DirFS(harness.GetRepoPath("kustomize"))))
	harness.Must(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(`
resources: [operator]
components: [`+strings.Join(components, ", ")+`]
images: [{name: capstan, newName: registry.example.com/capstan, newTag: v1}]
`), 0o644))
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionLegacy
	built, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), dir)
	harness.Must(t, err)
	text, err := built.AsYaml()
	harness.Must(t, err)
	return harness.ParseObjects(t, string(text))
}

// findObject returns an object as a typed value. Fields that the type lacks are dropped.
func findObject[T any](t *testing.T, all objects, kind, name string) *T {
	t.Helper()
	i := slices.IndexFunc(all, func(o *unstructured.Unstructured) bool { return o.GetKind() == kind && o.GetName() == name })
	if i < 0 {
		t.Fatalf("there is no %s %s", kind, name)
	}
	typed := new(T)
	harness.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(all[i].Object, typed))
	return typed
}
