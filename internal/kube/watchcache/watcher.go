// Package watchcache watches kinds that are known only at run time. It differs from an informer in what its callers need:
// it reports why a watch is down, it exposes the resource version that it has reached, and its cache accepts the response
// to a write, so that a reader never sees a state older than one that it wrote.
package watchcache

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
)

// maxRetryDelay is the longest time for which a new permission or a new kind goes unnoticed.
const maxRetryDelay = 10 * time.Second

var retryBackoff = wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Steps: 10, Cap: maxRetryDelay}

// Object is any Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// A Handler receives what a Watcher observes. Calls do not overlap.
type Handler interface {
	// OnList receives every object as of resourceVersion: at the start, and whenever a watch cannot be resumed.
	OnList(objects []Object, resourceVersion string)
	// OnEvent receives a creation, an update or, with the object's last state, a deletion.
	OnEvent(obj Object, deleted bool)
	// OnError receives the reason why the watch is down, or nil once it is established.
	OnError(err error)
}

// A ConnectFunc returns the client for a kind.
type ConnectFunc func() (cache.ListerWatcherWithContext, error)

// Options configure a Watcher.
type Options struct {
	// Connect is called before each list, so it can repeat discovery.
	Connect ConnectFunc
	// LabelSelector restricts the objects. Empty selects all.
	LabelSelector string
	// Transform, if set, reduces each object as it arrives. It must be idempotent.
	Transform func(Object) Object
	// DisableStreaming makes the existing objects come from List, and never from Watch.
	DisableStreaming bool
	// SkipObjects makes OnList receive only the resource version, for a Handler that needs only later changes.
	SkipObjects bool
}

// ConnectTo returns Options.Connect for the List and Watch methods of a client that needs no discovery.
func ConnectTo[L runtime.Object](list func(context.Context, metav1.ListOptions) (L, error), watch cache.WatchFuncWithContext) ConnectFunc {
	listObjects := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	}
	return func() (cache.ListerWatcherWithContext, error) {
		return &cache.ListWatch{ListWithContextFunc: listObjects, WatchFuncWithContext: watch}, nil
	}
}

// A Watcher lists and watches one kind until it is stopped. It retries every error with backoff.
type Watcher struct {
	options Options
	handler Handler
	stop    context.CancelFunc
	retry   chan struct{}

	// synced is closed once the first attempt has listed and is watching, or has failed with syncErr.
	synced     chan struct{}
	syncErr    error
	finishSync sync.Once
}

// Start starts a Watcher, which runs until ctx ends or Stop is called.
func Start(ctx context.Context, options Options, handler Handler) *Watcher {
	// Errors go to the handler. The reflector would also log them.
	ctx, stop := context.WithCancel(logr.NewContext(ctx, logr.Discard()))
	w := &Watcher{options: options, handler: handler, stop: stop, retry: make(chan struct{}, 1), synced: make(chan struct{})}
	go w.run(ctx)
	return w
}

// WaitForSync waits until the handler has received the first list and the watch is established. It returns the error
// of the first attempt if that failed: permission to list does not imply permission to watch.
func (w *Watcher) WaitForSync(ctx context.Context) error {
	select {
	case <-w.synced:
		return w.syncErr
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Retry ends the backoff of a Watcher whose last attempt failed.
func (w *Watcher) Retry() {
	select {
	case w.retry <- struct{}{}:
	default:
	}
}

// Stop stops the Watcher without waiting. The handler can still receive a call that is in progress.
func (w *Watcher) Stop() {
	w.stop()
}

func (w *Watcher) run(ctx context.Context) {
	nextDelay := retryBackoff.DelayWithReset(clock.RealClock{}, 2*maxRetryDelay)
	for ctx.Err() == nil {
		err := w.listAndWatch(ctx)
		if err != nil && ctx.Err() == nil {
			w.reportState(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(nextDelay()):
		case <-w.retry:
			nextDelay = retryBackoff.DelayWithReset(clock.RealClock{}, 2*maxRetryDelay)
		}
	}
	w.reportSync(ctx.Err())
}

// listAndWatch returns when the watch cannot be resumed.
func (w *Watcher) listAndWatch(ctx context.Context) error {
	client, err := w.options.Connect()
	if err != nil {
		return err
	}
	attempt := &attempt{Watcher: w, client: client}
	options := cache.ReflectorOptions{TypeDescription: "objects", Backoff: new(retryBackoff)}
	return cache.NewReflectorWithOptions(attempt.newListWatch(), nil, attempt, options).ListAndWatchWithContext(ctx)
}

func (w *Watcher) reportState(err error) {
	w.handler.OnError(err)
	w.reportSync(err)
}

func (w *Watcher) reportSync(err error) {
	w.finishSync.Do(func() {
		w.syncErr = err
		close(w.synced)
	})
}
