package source

import (
	"context"
	"path"
	"slices"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/capstan-gitops/capstan/internal/gitops/source/watchdog"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// originAnnotation preserves an object's position through a kustomize build. Its value is an index into buildFS.origins.
const originAnnotation = "capstan.dev/origin"

// kustomizeLock serializes builds, because kustomize stores its OpenAPI schema in a global variable. The built-in schema
// needs it too: one build may initialize it while another reads it without kustomize's own lock.
var kustomizeLock sync.Mutex

func (r *Renderer) buildKustomization(ctx context.Context, request Request) (manifest.Contents, error) {
	l := r.newLoader(request)
	root, err := l.loadKustomization(ctx, l.mountCheckout(request.Checkout), request.Path, "", request.Spec.Kustomize)
	if err != nil {
		return manifest.Contents{}, err
	}
	objects, err := l.buildObjects(ctx, root)
	if err != nil {
		return manifest.Contents{}, err
	}
	return manifest.Contents{Objects: objects, Skipped: l.skipped, ValuesFiles: l.valuesFiles, IsBuilt: true}, nil
}

// buildNestedKustomizations builds the kustomizations in dirs, except components and those that another one includes.
func (r *Renderer) buildNestedKustomizations(ctx context.Context, request Request, dirs []string) (manifest.Contents, error) {
	l := r.newLoader(request)
	repo := l.mountCheckout(request.Checkout)
	for _, dir := range dirs {
		if repo.loaded[dir] != nil {
			continue
		}
		if _, err := l.loadKustomization(ctx, repo, dir, "", nil); err != nil {
			return manifest.Contents{}, err
		}
	}
	contents := manifest.Contents{Skipped: l.skipped, ValuesFiles: l.valuesFiles}
	for _, dir := range dirs {
		k := repo.loaded[dir]
		if k.isIncluded || k.spec.Kind == types.ComponentKind {
			continue
		}
		objects, err := l.buildObjects(ctx, k)
		if err != nil {
			return manifest.Contents{}, err
		}
		contents.Objects = append(contents.Objects, objects...)
	}
	return contents, nil
}

func (l *loader) buildObjects(ctx context.Context, root *kustomization) ([]manifest.Object, error) {
	// Bypass kustomize if nothing is transformed: its run time is quadratic in the number of objects.
	if root.isResourceListOnly() {
		return slices.DeleteFunc(root.collectObjects(nil), isLocalConfig), nil
	}
	position := root.checkout.getPosition(root.file)
	if root.objectCount > MaxTransformed {
		return nil, position.Errorf("the build transforms more than the limit of %d objects: split it, or commit its output", MaxTransformed)
	}
	return watchdog.Run(ctx, position.File, kustomizeLimits, func() ([]manifest.Object, error) {
		var objects []manifest.Object
		for _, batch := range root.splitIntoBatches() {
			built, err := l.runKustomize(ctx, batch)
			if err != nil {
				return nil, err
			}
			objects = append(objects, built...)
		}
		return objects, nil
	})
}

// collectObjects appends the objects of k and its bases to objects.
func (k *kustomization) collectObjects(objects []manifest.Object) []manifest.Object {
	for _, resource := range k.resources {
		if resource.base != nil {
			objects = resource.base.collectObjects(objects)
		}
		objects = append(objects, resource.objects...)
	}
	return objects
}

// isLocalConfig reports whether kustomize omits object from its output.
func isLocalConfig(object manifest.Object) bool {
	value, found := object.GetAnnotations()[konfig.IgnoredByKustomizeAnnotation]
	return found && value != "false"
}

func (l *loader) runKustomize(ctx context.Context, root *kustomization) ([]manifest.Object, error) {
	files := &buildFS{FileSystem: filesys.MakeFsInMemory(), checkouts: l.checkouts, files: map[string][]byte{}}
	if err := files.addKustomization(root); err != nil {
		return nil, err
	}
	built, err := l.runKustomizer(ctx, files, root)
	if err != nil {
		return nil, err
	}

	var objects []manifest.Object
	var parser manifest.Parser
	for _, resource := range built.Resources() {
		origin := manifest.Object{Position: root.findPosition("")}
		index, err := strconv.Atoi(resource.GetAnnotations()[originAnnotation])
		if err == nil && index >= 0 && index < len(files.origins) {
			origin = files.origins[index]
		}
		data, err := resource.MarshalJSON()
		if err != nil {
			return nil, origin.Errorf("%v", err)
		}
		parsed, err := parser.Parse("kustomize output", data)
		if err != nil {
			return nil, origin.Errorf("%v", err)
		}
		for _, object := range parsed {
			unstructured.RemoveNestedField(object.Object, "metadata", "annotations", originAnnotation)
			if len(object.GetAnnotations()) == 0 {
				object.SetAnnotations(nil)
			}
			object.Position = origin.Position
			object.Warnings = slices.Concat(origin.Warnings, object.Warnings)
			objects = append(objects, object)
		}
	}
	return objects, nil
}

// runKustomizer holds kustomizeLock only during the build, so that the output of several builds is converted concurrently.
func (l *loader) runKustomizer(ctx context.Context, files *buildFS, root *kustomization) (resmap.ResMap, error) {
	options := krusty.MakeDefaultOptions()
	if l.request.LoadRestrictionsNone {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}

	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if files.hasCustomSchema {
		// Reset the global schema before and after, so that builds do not share a custom schema.
		openapi.ResetOpenAPI()
		defer openapi.ResetOpenAPI()
	}
	built, err := krusty.MakeKustomizer(options).Run(files, path.Join(root.checkout.mount, root.dir))
	if err != nil {
		return nil, files.translateError(root, err)
	}
	return built, nil
}
