package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Change is one stored state of an object. For a deletion it is the last one.
type Change[T client.Object] struct {
	Object  T
	Deleted bool
}

// History records every stored state of some objects, so that a test can check
// an invariant over all intermediate states.
type History[T client.Object] struct {
	list func(context.Context) ([]runtime.Object, string, error)

	mu      sync.Mutex
	changes []Change[T]
	live    map[types.UID]T
	err     error
}

// Watch records the objects of a list, from their current state until the test ends:
//
//	pools := harness.Watch[*v1beta2.ResourcePool](t, c.Client, &v1beta2.ResourcePoolList{}, client.MatchingFields{"metadata.name": name})
func Watch[T client.Object](t testing.TB, c *Client, list client.ObjectList, options ...client.ListOption) *History[T] {
	t.Helper()
	h := &History[T]{live: map[types.UID]T{}}
	h.list = func(ctx context.Context) ([]runtime.Object, string, error) {
		result := list.DeepCopyObject().(client.ObjectList)
		if err := c.List(ctx, result, options...); err != nil {
			return nil, "", err
		}
		items, err := meta.ExtractList(result)
		return items, result.GetResourceVersion(), err
	}
	items, version, err := h.list(t.Context())
	Must(t, err)
	for _, item := range items {
		h.record(watch.Event{Type: watch.Added, Object: item})
	}
	watcher, err := watchtools.NewRetryWatcherWithContext(t.Context(), version, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
			return c.Watch(ctx, list, (&client.ListOptions{Raw: &raw}).ApplyOptions(options))
		},
	})
	Must(t, err)
	go func() {
		for event := range watcher.ResultChan() {
			h.record(event)
		}
	}()
	return h
}

func (h *History[T]) record(event watch.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	object, ok := event.Object.(T)
	if !ok {
		h.err = fmt.Errorf("the watch failed, so states are missing: %v", event.Object)
		return
	}
	h.changes = append(h.changes, Change[T]{Object: object, Deleted: event.Type == watch.Deleted})
	h.live[object.GetUID()] = object
	if event.Type == watch.Deleted {
		delete(h.live, object.GetUID())
	}
}

// Count returns the number of objects whose last recorded state satisfies predicate. It makes no API request.
func (h *History[T]) Count(predicate func(T) bool) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	count := 0
	for _, object := range h.live {
		if predicate(object) {
			count++
		}
	}
	return count
}

// ListChanges waits until the watch has caught up with the API server, and returns the changes in storage order.
func (h *History[T]) ListChanges(t testing.TB) []Change[T] {
	t.Helper()
	var changes []Change[T]
	var watchErr error
	WaitUntil(t, func() error {
		items, _, err := h.list(t.Context())
		if err != nil {
			return err
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		changes = h.changes
		watchErr = h.err
		if watchErr == nil && !h.isCaughtUp(items) {
			return errors.New("the watch has not caught up")
		}
		return nil
	})
	Must(t, watchErr)
	return changes
}

func (h *History[T]) isCaughtUp(items []runtime.Object) bool {
	for _, item := range items {
		stored := item.(T)
		recorded, ok := h.live[stored.GetUID()]
		if !ok {
			return false
		}
		order, err := resourceversion.CompareResourceVersion(recorded.GetResourceVersion(), stored.GetResourceVersion())
		if err != nil || order < 0 {
			return false
		}
	}
	return len(items) == len(h.live)
}

// AssertInvariant calls check with the objects that existed after each recorded change, and fails the test on the first
// error.
func (h *History[T]) AssertInvariant(t testing.TB, check func(objects []T) error) {
	t.Helper()
	changes := h.ListChanges(t)
	if len(changes) == 0 {
		t.Fatal("the watch recorded no object, so there is nothing to check")
	}
	var objects []T
	for _, change := range changes {
		objects = slices.DeleteFunc(objects, func(o T) bool { return o.GetUID() == change.Object.GetUID() })
		if !change.Deleted {
			objects = append(objects, change.Object)
		}
		if err := check(objects); err != nil {
			t.Fatalf("at resourceVersion %s of %s: %v", change.Object.GetResourceVersion(), client.ObjectKeyFromObject(change.Object), err)
		}
	}
}
