package syncer

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/kube/watchcache"
)

// A watcher caches the sync's objects of one scope, including the responses to its own writes.
type watcher struct {
	*watchcache.Cache[liveObject]
	*watchManager
	watchScope
	stop func()

	mu sync.Mutex
	// deleted has the last state of deleted objects, which shows how a hook ended.
	deleted  map[objectkey.Key]*liveObject
	watchErr error
}

func (m *watchManager) newWatcher(scope watchScope) *watcher {
	w := &watcher{watchManager: m, watchScope: scope, deleted: map[objectkey.Key]*liveObject{}}
	convert := func(obj watchcache.Object) *liveObject { return m.newLiveObject(obj.(*unstructured.Unstructured)) }
	w.Cache = watchcache.NewCache(convert, w.onChange)
	return w
}

// startWatcher returns once the scope is listed and watched. The watcher outlives ctx.
func (m *watchManager) startWatcher(ctx context.Context, scope watchScope) (*watcher, error) {
	w := m.newWatcher(scope)
	list := scope.kind.newResourceClient(m.cluster.client, scope.namespace).List
	watch := scope.kind.newResourceClient(m.cluster.watchClient, scope.namespace).Watch
	options := watchcache.Options{Connect: watchcache.ConnectTo(list, watch), LabelSelector: v1beta2.LabelSync + "=" + m.cluster.owner.label}
	started := watchcache.Start(context.WithoutCancel(ctx), options, w)
	if err := started.WaitForSync(ctx); err != nil {
		started.Stop()
		return nil, err
	}
	w.stop = started.Stop
	return w, nil
}

func (w *watcher) onChange(change watchcache.Change[liveObject]) {
	key := objectkey.FromObject(change.New.Unstructured)
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.deleted, key)
	if change.Deleted {
		lastState := *change.New
		lastState.deleted = true
		w.deleted[key] = &lastState
	}
	if !change.Assumed {
		w.notify()
	}
}

// OnError implements watchcache.Handler.
func (w *watcher) OnError(err error) {
	if apierrors.IsNotFound(err) {
		w.Clear() // The kind was removed, and its objects with it.
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // Without the URL, an outage has the same message for every watcher.
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil || w.watchErr != nil {
		w.notify()
	}
	w.watchErr = err
}

// get returns the last known state of an object, or nil.
func (w *watcher) get(key objectkey.Key) *liveObject {
	if live := w.Get(cache.NewObjectName(key.Namespace, key.Name)); live != nil {
		return live
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.deleted[key]
}

// getTrackingConflict returns the conflict in the current state of an object, or the zero value.
func (w *watcher) getTrackingConflict(key objectkey.Key) syncorder.TrackingConflict {
	if live := w.get(key); live.exists() {
		return live.trackingConflict
	}
	return syncorder.TrackingConflict{}
}

// err returns the reason why the cache may be stale.
func (w *watcher) err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.watchErr
}

// collectUndesired returns the sync's objects that are not in desired, and drops the last state of deleted ones.
func (w *watcher) collectUndesired(desired map[objectkey.Key]bool) []*liveObject {
	var undesired []*liveObject
	for _, live := range w.List() {
		if live.tracked && !desired[objectkey.FromObject(live.Unstructured)] {
			undesired = append(undesired, live)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.deleted, func(key objectkey.Key, _ *liveObject) bool { return !desired[key] })
	return undesired
}
