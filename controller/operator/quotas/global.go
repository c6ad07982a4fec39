package quotas

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/controller/operator/cluster"
	"github.com/capstan-gitops/capstan/internal/operator/desired"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
	"github.com/capstan-gitops/capstan/internal/operator/quota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// namespaceEventDelay grows with the number of namespaces, because each reconcile visits all namespaces of the quota.
var namespaceEventDelay = cluster.ProportionalDelay{Base: debounce, PerItem: 250 * time.Microsecond}

var resourceQuotasByName = view.ResourceQuotas.NewIndex("name", func(q *corev1.ResourceQuota) []string { return []string{q.Name} })

func (c *controller) setupGlobalQuotaController() error {
	queue := &cluster.RequestQueue{Debounce: debounce}
	c.watchLedgers(quota.GlobalQuotas, queue)
	enqueueWithDelay := func(names []string) {
		for _, name := range names {
			q := cmp.Or(quota.GlobalQuotas.Get(c.View, "", name), &v1beta2.GlobalResourceQuota{})
			queue.AddAfter(namespaceEventDelay.Compute(q.Status.NamespaceCount), reconcile.Request{Name: name})
		}
	}
	return c.NewControllerBuilder("global-quotas", queue).
		For(&v1beta2.GlobalResourceQuota{}, cluster.IgnoreStatusUpdates).
		// A status update is delayed. Otherwise usage would be written continuously.
		Watches(&v1beta2.GlobalResourceQuota{}, cluster.MapObject(func(q *v1beta2.GlobalResourceQuota) []reconcile.Request {
			queue.AddAfter(usageDebounce, cluster.RequestsFor(q)...)
			return nil
		})).
		Watches(&v1beta2.Tenant{}, c.EnqueueAffected(view.Tenants, desired.Change.ListAffectedGlobalQuotas)).
		Watches(&corev1.Namespace{}, c.EnqueueAffected(view.Namespaces, func(change desired.Change, v *view.View) []string {
			enqueueWithDelay(change.ListAffectedGlobalQuotas(v))
			return nil
		})).
		Watches(&corev1.ResourceQuota{}, cluster.MapChange(func(old, q *corev1.ResourceQuota) []reconcile.Request {
			enqueueWithDelay(listOwnersOnDrift(old, q))
			return nil
		})).
		Complete(cluster.NewReconciler(c.reconcileGlobal))
}

// listOwnersOnDrift returns the name of the GlobalResourceQuota that owns a ResourceQuota, unless only its status or its
// annotations changed.
func listOwnersOnDrift(old, q *corev1.ResourceQuota) []string {
	if old != nil && q != nil {
		hasEqualMetadata := maps.Equal(old.Labels, q.Labels) && len(old.OwnerReferences) == len(q.OwnerReferences)
		if hasEqualMetadata && equality.Semantic.DeepEqual(old.Spec, q.Spec) {
			return nil
		}
	}
	if owner := metav1.GetControllerOf(cmp.Or(old, q)); owner != nil && owner.Kind == quota.GlobalQuotas.GVK.Kind {
		return []string{owner.Name}
	}
	return nil
}

func (c *controller) reconcileGlobal(ctx context.Context, request reconcile.Request) error {
	q := quota.GlobalQuotas.Get(c.View, "", request.Name)
	if q == nil || q.DeletionTimestamp != nil {
		return c.reconcileResourceQuotas(ctx, request.Name, nil)
	}
	if quota.IsOrphaned(c.View, q) {
		return c.Delete(ctx, quota.GlobalQuotas, q)
	}

	limit := quota.BuildGlobalLimit(c.View, q)
	result, err := c.ledgers.Sync(ctx, limit)
	if resourceQuotas, ok := desired.BuildGlobalResourceQuotas(c.View, q, limit); ok {
		err = errors.Join(err, c.reconcileResourceQuotas(ctx, q.Name, resourceQuotas))
	}

	updated := desired.WithGlobalQuotaStatus(c.View, q, desired.LimitResult{
		ReadUsage: func(read func(*ledger.UsageTracker)) { c.ledgers.ReadUsage(limit, read) },
		Err:       errors.Join(result.Err, err),
	})
	return errors.Join(err, c.UpdateStatus(ctx, quota.GlobalQuotas, q, updated))
}

// reconcileResourceQuotas replaces the ResourceQuotas of the named GlobalResourceQuota. One in a terminating namespace is left
// for Kubernetes to delete.
func (c *controller) reconcileResourceQuotas(ctx context.Context, name string, quotas []*corev1.ResourceQuota) error {
	desiredNamespaces := sets.New[string]()
	for _, q := range quotas {
		desiredNamespaces.Insert(q.Namespace)
	}
	toDelete := slices.DeleteFunc(resourceQuotasByName.Find(c.View, quota.ResourceQuotaName(name)), func(q *corev1.ResourceQuota) bool {
		ns := view.Namespaces.Get(c.View, "", q.Namespace)
		return desiredNamespaces.Has(q.Namespace) || ns == nil || ns.DeletionTimestamp != nil
	})

	applyQuota := func(q *corev1.ResourceQuota) error { return cluster.ResourceQuotas.CreateOrUpdate(ctx, c.Cluster, q) }
	deleteQuota := func(q *corev1.ResourceQuota) error { return c.Delete(ctx, view.ResourceQuotas, q) }
	return errors.Join(cluster.ForEachParallel(ctx, quotas, applyQuota), cluster.ForEachParallel(ctx, toDelete, deleteQuota))
}
