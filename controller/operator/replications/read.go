package replications

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/condition"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
)

// sourcePageSize is small, because one source can take tens of MiB while it is decoded.
const sourcePageSize = 10

var errWatchEnded = errors.New("a watch ended while the copies were listed, so the inventory may be incomplete")

// A reader performs the reads of one reconcile, and sends each request at most once.
type reader struct {
	*controller
	ctx    context.Context
	id     replication.ID
	client *impersonatedClient

	mappings     onceCache[schema.GroupVersionKind, *meta.RESTMapping]
	queryResults onceCache[replication.Query, []*unstructured.Unstructured]
	// watchable records for each kind of source whether the operator may watch it.
	watchable onceCache[schema.GroupKind, bool]
	// cachedKinds has the kinds whose copies are in the copyStore. polledResources has the resources that cannot be watched.
	cachedKinds     sets.Set[schema.GroupKind]
	polledResources sets.Set[string]
}

type onceCache[K comparable, V any] map[K]func() (V, error)

func (m onceCache[K, V]) get(key K, compute func() (V, error)) (V, error) {
	if m[key] == nil {
		m[key] = sync.OnceValues(compute)
	}
	return m[key]()
}

func (c *controller) newReader(ctx context.Context, id replication.ID, accountClient *impersonatedClient) *reader {
	return &reader{
		controller:      c,
		ctx:             ctx,
		id:              id,
		client:          accountClient,
		mappings:        onceCache[schema.GroupVersionKind, *meta.RESTMapping]{},
		queryResults:    onceCache[replication.Query, []*unstructured.Unstructured]{},
		watchable:       onceCache[schema.GroupKind, bool]{},
		cachedKinds:     sets.New[schema.GroupKind](),
		polledResources: sets.New[string](),
	}
}

// getRESTMapping returns the mapping of kind, or of its preferred version if kind.Version is empty.
func (r *reader) getRESTMapping(kind schema.GroupVersionKind) (*meta.RESTMapping, error) {
	return r.mappings.get(kind, func() (*meta.RESTMapping, error) {
		return r.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	})
}

// IsNamespaced implements replication.SourceReader.
func (r *reader) IsNamespaced(kind schema.GroupVersionKind) (bool, error) {
	switch mapping, err := r.getRESTMapping(kind); {
	case meta.IsNoMatchError(err), err == nil && mapping.GroupVersionKind != kind:
		return false, replication.NewUnknownKindError(kind)
	case err != nil:
		return false, condition.NewWaitingError("look up %s: %w", kind.Kind, err)
	default:
		return mapping.Scope.Name() == meta.RESTScopeNameNamespace, nil
	}
}

// Read implements replication.SourceReader.
func (r *reader) Read(query replication.Query) ([]*unstructured.Unstructured, error) {
	return r.queryResults.get(query, func() ([]*unstructured.Unstructured, error) {
		mapping, err := r.getRESTMapping(query.Kind)
		if err != nil {
			return nil, err
		}
		read := func() ([]*unstructured.Unstructured, error) { return r.fetchObjects(mapping.Resource, query) }
		watched, _ := r.watchable.get(query.Kind.GroupKind(), func() (bool, error) {
			_, err := r.sources.watches.watch(mapping)
			return r.checkWatchError(mapping, err)
		})
		if !watched {
			return read()
		}
		return r.sources.get(r.id, query, read)
	})
}

// checkWatchError reports whether a watch that returned err is running. A forbidden or unsupported watch is not an error:
// the kind is polled instead.
func (r *reader) checkWatchError(mapping *meta.RESTMapping, err error) (bool, error) {
	if apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err) {
		r.polledResources.Insert(mapping.Resource.GroupResource().String())
		return false, nil
	}
	return err == nil, err
}

func (r *reader) fetchObjects(resource schema.GroupVersionResource, query replication.Query) ([]*unstructured.Unstructured, error) {
	objects, err := r.runQuery(r.client.dynamicClient.Resource(resource).Namespace(query.Namespace), query)
	if errors.Is(err, replication.ErrSourceLimitExceeded) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", query, r.client.translateError(err, resource.GroupResource(), readVerbs, false))
	}
	replication.SortObjects(objects)
	return objects, nil
}

// runQuery drops managedFields and the unreadable objects of each page, and stops as soon as the rest exceeds MaxSourceBytes.
func (r *reader) runQuery(resource dynamic.ResourceInterface, query replication.Query) ([]*unstructured.Unstructured, error) {
	if query.Name != "" {
		obj, err := resource.Get(r.ctx, query.Name, metav1.GetOptions{})
		if err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		obj.SetManagedFields(nil)
		return []*unstructured.Unstructured{obj}, nil
	}

	var objects []*unstructured.Unstructured
	size := 0
	options := metav1.ListOptions{LabelSelector: query.Selector, Limit: sourcePageSize}
	for {
		page, err := resource.List(r.ctx, options)
		if err != nil {
			return nil, err
		}
		for _, obj := range page.Items {
			if query.MayRead(r.View, obj.GetNamespace()) {
				obj.SetManagedFields(nil)
				size += replication.EstimateSize(obj.Object)
				objects = append(objects, &obj)
			}
		}
		if size > replication.MaxSourceBytes {
			return nil, replication.ErrSourceLimitExceeded
		}
		options.Continue = page.GetContinue()
		if options.Continue == "" {
			return objects, nil
		}
	}
}

// buildInventory returns the copies from the copyStore. It lists the kinds that cannot be watched as the ServiceAccount.
func (r *reader) buildInventory(namespacesByKind map[schema.GroupKind]sets.Set[string]) (replication.Inventory, error) {
	inventory := replication.Inventory{
		Objects:    map[objectkey.Key]*replication.Live{},
		ListErrors: map[replication.KindNamespace]error{},
		Polled:     r.polledResources,
	}
	var caches []*copyCache
	for kind, namespaces := range namespacesByKind {
		mapping, err := r.getRESTMapping(kind.WithVersion(""))
		if err == nil {
			copies, watchErr := r.copies.watches.watch(mapping)
			var watched bool
			watched, err = r.checkWatchError(mapping, watchErr)
			if watched {
				caches = append(caches, copies)
				r.cachedKinds.Insert(kind)
			} else if err == nil {
				r.listUnwatchedCopies(mapping, namespaces, inventory)
			}
		}
		// A kind that no longer exists has no copies.
		if err != nil && !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err) {
			scope := replication.KindNamespace{Kind: kind}
			inventory.ListErrors[scope] = condition.NewWaitingError("list copies of kind %s: %w", kind.Kind, err)
		}
	}

	maps.Copy(inventory.Objects, r.copies.listCopies(r.id))
	if slices.ContainsFunc(caches, func(copies *copyCache) bool { return copies.ended.Load() }) {
		return replication.Inventory{}, errWatchEnded
	}
	return inventory, nil
}

func (r *reader) listUnwatchedCopies(mapping *meta.RESTMapping, namespaces sets.Set[string], inventory replication.Inventory) {
	kind := mapping.GroupVersionKind
	resource := mapping.Resource
	list := func(namespace string) error {
		objects, err := listMetadata(r.ctx, r.client.metadataClient.Resource(resource).Namespace(namespace), replication.ManagedSelector)
		for _, obj := range objects {
			live := replication.NewLive(kind, obj)
			inventory.Objects[live.Key] = live
		}
		return client.IgnoreNotFound(err)
	}
	recordListError := func(namespace string, err error) {
		if !apierrors.IsForbidden(err) {
			namespace = "" // The ServiceAccount may have created copies there, so the error applies to the whole kind.
		}
		scope := replication.KindNamespace{Kind: kind.GroupKind(), Namespace: namespace}
		inventory.ListErrors[scope] = r.client.translateError(err, resource.GroupResource(), writeVerbs, false)
	}
	if r.id.IsGlobal() {
		err := list("")
		if err == nil {
			return
		}
		if r.client.isOperator || !apierrors.IsForbidden(err) || mapping.Scope.Name() != meta.RESTScopeNameNamespace {
			recordListError("", err)
			return
		}
	}
	for namespace := range namespaces {
		if err := list(namespace); err != nil {
			recordListError(namespace, err)
		}
	}
}
