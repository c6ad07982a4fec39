package pools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/controller/operator/cluster"
	"github.com/capstan-gitops/capstan/internal/operator/condition"
	"github.com/capstan-gitops/capstan/internal/operator/pool"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

func (c *controller) reconcile(ctx context.Context, key reconcile.Request) error {
	desired := pool.ComputeDesiredState(c.View, key.Name, pool.Options{Now: time.Now(), GracePeriod: claimGracePeriod, DefersUsage: true})
	if desired.RequeueAfter > 0 {
		c.queue.AddAfter(desired.RequeueAfter, key)
	}
	err := cluster.ForEachParallel(ctx, slices.Collect(maps.Keys(desired.QuotaPreconditions)), func(quota client.ObjectKey) error {
		return c.verifyQuotaUsage(ctx, quota, desired.QuotaPreconditions[quota])
	})
	if err != nil {
		return err
	}
	if becomesReady(desired.Pool) {
		// Ready=True implies that the webhook also guards namespaces that are created later.
		if err := c.webhookConfig.Sync(ctx); err != nil {
			return err
		}
	}

	// Write the status first, so that a stale cache causes a conflict before any ResourceQuota grows.
	stored, err := c.updatePool(ctx, desired.Pool)
	if err == nil && stored == desired.Pool.Before && len(desired.Quotas) > 0 {
		err = verifyCached(ctx, c.Cluster, pool.Pools, key.NamespacedName, stored)
	}
	if err != nil {
		return client.IgnoreNotFound(err)
	}

	// Unless it is deferred, the backup precedes the quotas, so that it contains every grant that a workload can use.
	var backupErr error
	if !c.backups.shouldDefer(key.Name, desired, stored, time.Now()) {
		stored, backupErr = c.updateBackup(ctx, stored, desired.Backup)
	}
	quotaErr := cluster.ForEachParallel(ctx, desired.Quotas, func(change pool.Change[corev1.ResourceQuota]) error {
		return c.applyQuotaChange(ctx, change)
	})
	claimErr := c.applyClaimChanges(ctx, key, desired.Claims)
	return errors.Join(backupErr, quotaErr, claimErr, c.reportFailure(ctx, stored, quotaErr))
}

func becomesReady(change pool.Change[v1beta2.ResourcePool]) bool {
	return change.After != nil && meta.IsStatusConditionTrue(change.After.Status.Conditions, v1beta2.ConditionReady) &&
		change.Before.Status.ReadyAt(change.After.Generation) != metav1.ConditionTrue
}

// updatePool returns the pool as it is now stored, which is change.Before if nothing was written.
func (c *controller) updatePool(ctx context.Context, change pool.Change[v1beta2.ResourcePool]) (*v1beta2.ResourcePool, error) {
	stored := change.Before
	if stored == nil {
		return nil, nil
	}
	// Removing the last finalizer deletes a terminating pool, so its status is stored first and the finalizer next time.
	statusChanged := !equality.Semantic.DeepEqual(stored.Status, change.After.Status)
	if !slices.Equal(stored.Finalizers, change.After.Finalizers) && (stored.DeletionTimestamp == nil || !statusChanged) {
		updated := stored.DeepCopy()
		updated.Finalizers = slices.Clone(change.After.Finalizers)
		if err := c.Patch(ctx, pool.Pools, stored, updated); err != nil {
			return nil, err
		}
		stored = updated
	}
	if !statusChanged {
		return stored, nil
	}
	updated := stored.DeepCopy()
	updated.Status = *change.After.Status.DeepCopy()
	return updated, c.UpdateStatus(ctx, pool.Pools, stored, updated)
}

func (c *controller) applyQuotaChange(ctx context.Context, change pool.Change[corev1.ResourceQuota]) error {
	if change.After == nil {
		return c.Delete(ctx, view.ResourceQuotas, change.Before)
	}
	if err := cluster.ResourceQuotas.CreateOrUpdate(ctx, c.Cluster, change.After); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("namespace %s: %w", change.After.Namespace, err)
	}
	return nil
}

// applyClaimChanges applies changes for up to claimWriteBudget, and leaves the rest to the next reconcile of key.
func (c *controller) applyClaimChanges(ctx context.Context, key reconcile.Request, changes []pool.Change[v1beta2.ResourcePoolClaim]) error {
	start := time.Now()
	return cluster.ForEachParallel(ctx, changes, func(change pool.Change[v1beta2.ResourcePoolClaim]) error {
		if time.Since(start) > claimWriteBudget {
			c.queue.Add(key)
			return nil
		}
		return c.applyClaimChange(ctx, change)
	})
}

// applyClaimChange writes the status first, so that the release annotation is not removed before status.queuedAt is stored.
func (c *controller) applyClaimChange(ctx context.Context, change pool.Change[v1beta2.ResourcePoolClaim]) error {
	if change.After == nil {
		return c.Delete(ctx, pool.Claims, change.Before)
	}
	stored := change.Before.DeepCopy()
	stored.Status = *change.After.Status.DeepCopy()
	if err := c.UpdateStatus(ctx, pool.Claims, change.Before, stored); err != nil {
		return client.IgnoreNotFound(err)
	}
	c.recordClaimEvents(change.Before, stored)
	updated := stored.DeepCopy()
	updated.Annotations = change.After.Annotations
	updated.OwnerReferences = change.After.OwnerReferences
	updated.Spec.Pool = change.After.Spec.Pool
	return c.Patch(ctx, pool.Claims, stored, updated)
}

// recordClaimEvents records the events for a change to a claim's status.
func (c *controller) recordClaimEvents(before, claim *v1beta2.ResourcePoolClaim) {
	if previousPool := before.Status.Pool; previousPool.Name != "" && previousPool != claim.Status.Pool {
		c.Events.Eventf(claim, nil, corev1.EventTypeNormal, v1beta2.ReasonDisassociated, "Detach", "left pool %q", previousPool.Name)
	}
	oldCondition := meta.FindStatusCondition(before.Status.Conditions, v1beta2.ConditionExhausted)
	newCondition := meta.FindStatusCondition(claim.Status.Conditions, v1beta2.ConditionExhausted)
	if newCondition == nil || oldCondition != nil && oldCondition.Reason == newCondition.Reason {
		return
	}
	eventType := corev1.EventTypeNormal
	if newCondition.Status == metav1.ConditionTrue {
		eventType = corev1.EventTypeWarning
	}
	c.Events.Eventf(claim, nil, eventType, newCondition.Reason, "Allocate", "%.1000s", newCondition.Message)
}

// reportFailure sets Ready=False on p if err, the result of writing its ResourceQuotas, is not transient.
func (c *controller) reportFailure(ctx context.Context, p *v1beta2.ResourcePool, err error) error {
	ready := condition.NewReady(err, "")
	if p == nil || ready.Status != metav1.ConditionFalse || meta.IsStatusConditionFalse(p.Status.Conditions, v1beta2.ConditionReady) {
		return nil
	}
	failed := p.DeepCopy()
	pool.MarkFailed(failed, ready.Message, time.Now())
	return c.UpdateStatus(ctx, pool.Pools, p, failed)
}
