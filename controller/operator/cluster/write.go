package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// cacheSyncBackoff bounds how long a write waits until the View contains its result, so that the next reconcile does not
// repeat it. A timeout is harmless: the repeated write fails with a conflict.
var cacheSyncBackoff = wait.Backoff{Duration: time.Millisecond, Factor: 1.5, Steps: 18} // about two seconds

// UpdateStatus stores the status of after, a modified copy of the cached object before.
// It fails with a conflict if the object has changed since.
func (c *Cluster) UpdateStatus(ctx context.Context, kind view.Source, before, after view.Object) error {
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	if err := c.Client.Status().Update(ctx, after); err != nil {
		return fmt.Errorf("write status: %w", err)
	}
	c.WaitForCache(ctx, kind, after)
	return nil
}

// Patch is UpdateStatus for all fields except the status. It sends a merge patch, so unchanged values keep their format.
func (c *Cluster) Patch(ctx context.Context, kind view.Source, before, after view.Object) error {
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	if err := c.Client.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return client.IgnoreNotFound(wrapError("patch", kind, after, err))
	}
	if after.GetDeletionTimestamp() != nil && len(after.GetFinalizers()) == 0 && len(before.GetFinalizers()) > 0 {
		c.waitForCacheChange(ctx, kind, before)
	} else {
		c.WaitForCache(ctx, kind, after)
	}
	return nil
}

// Delete removes a cached object. It fails with a conflict if the object has changed since.
func (c *Cluster) Delete(ctx context.Context, kind view.Source, obj view.Object) error {
	if obj.GetDeletionTimestamp() != nil {
		return nil
	}
	preconditions := client.Preconditions{UID: new(obj.GetUID()), ResourceVersion: new(obj.GetResourceVersion())}
	if err := c.Client.Delete(ctx, obj.DeepCopyObject().(view.Object), preconditions); err != nil {
		return client.IgnoreNotFound(wrapError("delete", kind, obj, err))
	}
	c.waitForCacheChange(ctx, kind, obj)
	return nil
}

// WaitForCache waits until the View holds obj at its resourceVersion or a later one. It returns false on a timeout.
func (c *Cluster) WaitForCache(ctx context.Context, kind view.Source, obj view.Object) bool {
	return c.pollCache(ctx, kind, obj, func(cached view.Object) bool {
		if cached == nil {
			return false
		}
		order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), obj.GetResourceVersion())
		return err == nil && order >= 0
	})
}

func (c *Cluster) waitForCacheChange(ctx context.Context, kind view.Source, obj view.Object) {
	c.pollCache(ctx, kind, obj, func(cached view.Object) bool {
		return cached == nil || cached.GetResourceVersion() != obj.GetResourceVersion()
	})
}

func (c *Cluster) pollCache(ctx context.Context, kind view.Source, obj view.Object, isCurrent func(view.Object) bool) bool {
	err := wait.ExponentialBackoffWithContext(ctx, cacheSyncBackoff, func(context.Context) (bool, error) {
		cached, _ := c.View.Lookup(kind, obj.GetNamespace(), obj.GetName())
		return isCurrent(cached), nil
	})
	return err == nil
}

// maxConcurrentRequests bounds the concurrent API requests of one reconcile.
const maxConcurrentRequests = 16

// ForEachParallel calls process for each item concurrently, and continues after an error. It joins the errors in item order.
func ForEachParallel[T any](ctx context.Context, items []T, process func(T) error) error {
	errs := make([]error, len(items))
	workqueue.ParallelizeUntil(ctx, maxConcurrentRequests, len(items), func(i int) { errs[i] = process(items[i]) })
	return errors.Join(append(errs, ctx.Err())...)
}

func wrapError(verb string, kind view.Source, obj view.Object, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s %s: %w", verb, kind.Describe().GVK.Kind, obj.GetName(), err)
}
