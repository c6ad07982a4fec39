package migrate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

// pageSize bounds memory use: a replication or a Tenant can be 1 MiB.
const pageSize = 100

type object = *unstructured.Unstructured

func newClient(config *rest.Config) (client.Client, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, v1beta2.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: scheme})
}

// describeObject returns "Kind name" or "Kind namespace/name".
func describeObject(o object) string {
	return o.GetKind() + " " + strings.TrimPrefix(o.GetNamespace()+"/"+o.GetName(), "/")
}

// listObjects returns the objects of kinds that satisfy predicate.
func listObjects(
	ctx context.Context, c client.Client, kinds []schema.GroupVersionKind, predicate func(object) bool, options ...client.ListOption,
) ([]object, error) {
	var objects []object
	collect := func(o object) error {
		if predicate(o) {
			objects = append(objects, o.DeepCopy()) // A copy does not keep its page in memory.
		}
		return nil
	}
	for _, kind := range kinds {
		if err := forEachObject(ctx, c, kind, collect, options...); err != nil {
			return nil, fmt.Errorf("list %s: %w", kind.Kind, err)
		}
	}
	return objects, nil
}

func matchAll(object) bool { return true }

func forEachObject(
	ctx context.Context, c client.Client, kind schema.GroupVersionKind, visit func(object) error, options ...client.ListOption,
) error {
	return forEachItem(ctx, c, kind, &unstructured.UnstructuredList{}, visit, options...)
}

func forEachMetadata(
	ctx context.Context, c client.Client, kind schema.GroupVersionKind, visit func(*metav1.PartialObjectMetadata) error,
) error {
	return forEachItem(ctx, c, kind, &metav1.PartialObjectMetadataList{}, visit)
}

// forEachItem lists kind page by page into copies of emptyList, whose items must be of type T.
func forEachItem[T runtime.Object](
	ctx context.Context, c client.Client, kind schema.GroupVersionKind, emptyList client.ObjectList,
	visit func(T) error, options ...client.ListOption,
) error {
	pages := pager.New(func(ctx context.Context, paging metav1.ListOptions) (runtime.Object, error) {
		page := emptyList.DeepCopyObject().(client.ObjectList)
		page.GetObjectKind().SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		return page, c.List(ctx, page, append(slices.Clip(options), client.Limit(paging.Limit), client.Continue(paging.Continue))...)
	})
	pages.PageSize = pageSize
	pages.PageBufferSize = 0
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error { return visit(item.(T)) })
}

// listByName returns the named object, or nothing if it does not exist. An empty namespace means every namespace.
func listByName(ctx context.Context, c client.Client, kind schema.GroupVersionKind, namespace, name string) ([]object, error) {
	return listObjects(ctx, c, []schema.GroupVersionKind{kind}, matchAll,
		client.InNamespace(namespace), client.MatchingFields{"metadata.name": name})
}

// listItems returns the objects in the list at path, without copying them.
func listItems(fields map[string]any, path ...string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	list, _ := value.([]any)
	var items []map[string]any
	for _, element := range list {
		if item, isObject := element.(map[string]any); isObject {
			items = append(items, item)
		}
	}
	return items
}
