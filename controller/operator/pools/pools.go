// Package pools is the ResourcePool controller. It writes the results of package pool
// in an order that never overcommits a pool, even if the operator stops between two writes.
package pools

import (
	"cmp"
	"errors"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/controller/operator/cluster"
	"github.com/capstan-gitops/capstan/controller/operator/webhook"
	"github.com/capstan-gitops/capstan/internal/operator/pool"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// +kubebuilder:rbac:groups=capsule.clastix.io,resources=resourcepools,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=capsule.clastix.io,resources=resourcepoolclaims,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=capsule.clastix.io,resources=resourcepools/status;resourcepoolclaims/status,verbs=update

const (
	// debounce coalesces a burst of claims into one write of the pool and one of each quota.
	debounce = 25 * time.Millisecond
	// usageDebounce is longer, because usage changes with every Pod.
	usageDebounce = 250 * time.Millisecond
	// claimWriteBudget is the time after which a reconcile starts no further write of a claim, since newer claims wait for it to end.
	claimWriteBudget = 250 * time.Millisecond
	// claimGracePeriod is how long a claim waits for its pool and namespace to be created.
	claimGracePeriod = 5 * time.Second
)

// The controller's queue keys are values of spec.pool, so that one worker decides on each claim, even if its pool is missing or unset.
type controller struct {
	*cluster.Cluster
	webhookConfig *webhook.ConfigReconciler
	queue         *cluster.RequestQueue
	backups       backupScheduler
}

// Setup adds the controller and its metrics to a cluster.
func Setup(c *cluster.Cluster, webhookConfig *webhook.ConfigReconciler) error {
	ctl := &controller{Cluster: c, webhookConfig: webhookConfig}
	ctl.backups.deferredSince = map[string]time.Time{}
	ctl.queue = &cluster.RequestQueue{Debounce: debounce, GetTenant: ctl.getTenant}
	err := c.NewControllerBuilder("pools", ctl.queue).
		Watches(&v1beta2.ResourcePool{}, cluster.MapObject(func(resourcePool *v1beta2.ResourcePool) []reconcile.Request {
			return newRequests(resourcePool.Name, pool.Unassigned)
		})).
		Watches(&v1beta2.ResourcePoolClaim{}, cluster.MapChange(ctl.mapClaimChange)).
		Watches(&v1beta2.Tenant{}, cluster.MapChange(ctl.mapTenantChange)).
		Watches(&corev1.Namespace{}, cluster.MapChange(ctl.mapNamespaceChange)).
		Watches(&corev1.ResourceQuota{}, cluster.MapChange(ctl.mapQuotaChange)).
		Complete(cluster.NewReconciler(ctl.reconcile))
	return errors.Join(err, setupUsageController(c), c.RegisterCollector(func(s cluster.MetricSink) { collectMetrics(s, c.View) }))
}

// getTenant schedules each existing pool as a tenant of its own, since tenants share it. A tenant's claims can name any number
// of missing pools, so those are scheduled as one tenant.
func (c *controller) getTenant(key reconcile.Request) string {
	if key.Name != pool.Unassigned && pool.Pools.Get(c.View, "", key.Name) == nil {
		return ""
	}
	return "pool/" + key.Name
}

func newRequests(pools ...string) []reconcile.Request {
	requests := make([]reconcile.Request, len(pools))
	for i, name := range pools {
		requests[i].Name = name
	}
	return requests
}

func (c *controller) mapClaimChange(old, claim *v1beta2.ResourcePoolClaim) []reconcile.Request {
	affected := newRequests(cmp.Or(old, claim).Spec.Pool, cmp.Or(claim, old).Spec.Pool)
	if old != nil && claim != nil && pool.IsUsageChange(old, claim) {
		c.queue.AddAfter(usageDebounce, affected...) // After a relist, the same update can include a change of metadata.
		return nil
	}
	return affected
}

// mapTenantChange handles the changes that can strand a tenant's namespaces, or end that state.
func (c *controller) mapTenantChange(old, t *v1beta2.Tenant) []reconcile.Request {
	if old != nil && t != nil && old.DeletionTimestamp == nil && t.DeletionTimestamp == nil {
		return nil
	}
	return newRequests(pool.ListClaimedByTenant(c.View, cmp.Or(t, old).Name)...)
}

func (c *controller) mapNamespaceChange(old, ns *corev1.Namespace) []reconcile.Request {
	if old != nil && ns != nil && maps.Equal(old.Labels, ns.Labels) && old.DeletionTimestamp.Equal(ns.DeletionTimestamp) {
		return nil
	}
	affected := newRequests(pool.Unassigned)
	for _, claim := range pool.Claims.ListInNamespace(c.View, cmp.Or(ns, old).Name) {
		affected = append(affected, newRequests(claim.Spec.Pool)...)
	}
	for _, state := range []*corev1.Namespace{old, ns} {
		if state != nil {
			affected = append(affected, cluster.RequestsFor(pool.ListSelecting(c.View, state.Labels)...)...)
			affected = append(affected, cluster.RequestsFor(pool.ByDrainingNamespace.Find(c.View, state.Name)...)...)
		}
	}
	return affected
}

// mapQuotaChange enqueues every pool in the namespace, because the zero limits of one depend on the grants of the others.
func (c *controller) mapQuotaChange(old, quota *corev1.ResourceQuota) []reconcile.Request {
	var affected []reconcile.Request
	for _, state := range []*corev1.ResourceQuota{old, quota} {
		if state == nil || state.Labels[v1beta2.LabelPool] == "" {
			continue
		}
		for _, sibling := range append(view.ResourceQuotas.ListInNamespace(c.View, state.Namespace), state) {
			affected = append(affected, cluster.RequestsForNames(sibling.Labels[v1beta2.LabelPool])...)
		}
	}
	if old != nil && quota != nil && quotav1.Equals(old.Spec.Hard, quota.Spec.Hard) && quotav1.Equals(old.Status.Hard, quota.Status.Hard) {
		c.queue.AddAfter(usageDebounce, affected...)
		return nil
	}
	return affected
}
