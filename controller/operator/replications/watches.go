package replications

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/pager"

	"github.com/capstan-gitops/capstan/internal/kube/watchcache"
)

type objectMetadata = metav1.PartialObjectMetadata

// A kindHandler receives the metadata of one kind.
type kindHandler interface {
	OnList(objects []watchcache.Object, resourceVersion string)
	OnEvent(obj watchcache.Object, deleted bool)
	// Clear is called when the watch has ended permanently, because the kind or the permission was removed.
	Clear()
}

// metadataWatches has one metadata watch for each kind that replications use.
type metadataWatches[H kindHandler] struct {
	ctx        context.Context
	client     metadata.Interface
	options    watchcache.Options
	newHandler func(schema.GroupVersionKind) H

	mu      sync.Mutex
	watches map[schema.GroupKind]*metadataWatch[H]
}

func newMetadataWatches[H kindHandler](
	ctx context.Context, client metadata.Interface, options watchcache.Options, newHandler func(schema.GroupVersionKind) H,
) *metadataWatches[H] {
	watches := map[schema.GroupKind]*metadataWatch[H]{}
	return &metadataWatches[H]{ctx: ctx, client: client, options: options, newHandler: newHandler, watches: watches}
}

// A metadataWatch is the watchcache.Handler of one kind.
type metadataWatch[H kindHandler] struct {
	handler H
	watcher *watchcache.Watcher
	stop    func()
	// deliverList passes the last list to the handler, once the watch is established. If the operator may list a kind but not
	// watch it, each list would otherwise enqueue the replication that had just attempted the watch.
	deliverList func()
}

func (w *metadataWatch[H]) OnList(objects []watchcache.Object, resourceVersion string) {
	w.deliverList = func() { w.handler.OnList(objects, resourceVersion) }
}

func (w *metadataWatch[H]) OnEvent(obj watchcache.Object, deleted bool) {
	w.handler.OnEvent(obj, deleted)
}

// OnError stops the watch if the kind or the permission was removed. The watcher retries other errors.
func (w *metadataWatch[H]) OnError(err error) {
	switch {
	case err == nil && w.deliverList != nil:
		w.deliverList()
		w.deliverList = nil
	case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
		w.stop()
	}
}

// watch returns the handler of a kind once it has the current state and will receive every later change.
func (m *metadataWatches[H]) watch(mapping *meta.RESTMapping) (H, error) {
	w := m.getOrStart(mapping)
	err := w.watcher.WaitForSync(m.ctx)
	if err != nil {
		w.stop()
	}
	return w.handler, err
}

// getHandler returns the handler of a kind that is being watched.
func (m *metadataWatches[H]) getHandler(kind schema.GroupKind) (H, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var handler H
	w, found := m.watches[kind]
	if found {
		handler = w.handler
	}
	return handler, found
}

func (m *metadataWatches[H]) getOrStart(mapping *meta.RESTMapping) *metadataWatch[H] {
	kind := mapping.GroupVersionKind
	m.mu.Lock()
	defer m.mu.Unlock()
	if w := m.watches[kind.GroupKind()]; w != nil {
		return w
	}
	handler := m.newHandler(kind)
	w := &metadataWatch[H]{handler: handler}
	w.stop = sync.OnceFunc(func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		w.watcher.Stop()
		handler.Clear()
		delete(m.watches, kind.GroupKind())
	})
	resource := m.client.Resource(mapping.Resource)
	options := m.options
	options.Connect = watchcache.ConnectTo(resource.List, resource.Watch)
	w.watcher = watchcache.Start(m.ctx, options, w)
	m.watches[kind.GroupKind()] = w
	return w
}

func listMetadata(ctx context.Context, resource metadata.ResourceInterface, selector string) ([]*objectMetadata, error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return resource.List(ctx, options)
	})
	var objects []*objectMetadata
	err := pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: selector}, func(obj runtime.Object) error {
		objects = append(objects, obj.(*objectMetadata))
		return nil
	})
	return objects, err
}
