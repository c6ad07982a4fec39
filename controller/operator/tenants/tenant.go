package tenants

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/controller/operator/cluster"
	"github.com/capstan-gitops/capstan/internal/operator/desired"
	"github.com/capstan-gitops/capstan/internal/operator/quota"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// tenantStatusDelay grows with the number of namespaces, because the status of a larger Tenant costs more to write.
var tenantStatusDelay = cluster.ProportionalDelay{Base: 50 * time.Millisecond, PerItem: 2 * time.Millisecond, MaxItems: 1000}

func (c *controller) setupTenantController(ctx context.Context) error {
	// Status updates and namespace events use tenantStatusDelay. Otherwise a growing Tenant would be written continuously.
	enqueueWithDelay := func(change desired.Change, v *view.View) []string {
		for _, name := range change.ListAffectedTenants(v) {
			c.enqueueTenant(name)
		}
		return nil
	}
	b := c.NewControllerBuilder("tenants", c.tenantQueue).For(&v1beta2.Tenant{}, cluster.IgnoreStatusUpdates)
	c.watchKinds(b, enqueueWithDelay, view.Tenants, view.Namespaces)
	c.watchKinds(b, desired.Change.ListAffectedTenants, quota.GlobalQuotas)
	c.watchOwners(b, desired.Change.ListAffectedTenants)
	c.watchLedgers()

	tenantController, err := b.Build(cluster.NewReconciler(c.reconcileTenant))
	if err != nil {
		return err
	}
	return c.watchClasses(ctx, tenantController)
}

func (c *controller) enqueueTenant(name string) {
	if t := view.Tenants.Get(c.View, "", name); t != nil {
		c.tenantQueue.AddAfter(tenantStatusDelay.Compute(t.Status.Size), reconcile.Request{Name: name})
	}
}

func (c *controller) reconcileTenant(ctx context.Context, request reconcile.Request) error {
	cached := view.Tenants.Get(c.View, "", request.Name)
	if cached == nil {
		return nil
	}
	t, err := c.reconcileFinalizer(ctx, cached)
	if err != nil {
		return err
	}
	if t.DeletionTimestamp != nil && len(t.Finalizers) == 0 {
		return nil
	}

	results := desired.TenantResults{
		GetNamespaceError: func(ns *corev1.Namespace) error { return c.getNamespaceError(ns, t) },
		PodFinalizers:     c.getPodFinalizers(t),
	}
	if !desired.IsTenantReady(t) {
		results.WebhookErr = c.webhookConfig.SyncTenant(ctx, t)
	}
	results.LimitErr = c.reconcileLimits(ctx, t)

	// The status is built first and written last, so that every owner that it drops has been recorded as removed.
	status := desired.BuildTenantStatus(c.View, t, results)
	recorded, err := c.reconcileRemovedOwners(ctx, t)
	if err != nil {
		return errors.Join(results.WebhookErr, results.LimitErr, err)
	}
	updated := recorded.DeepCopy()
	updated.Status = status
	tenant.SetResidualAccessCondition(updated)
	// Namespace errors are not returned, because the namespace controller retries them.
	return errors.Join(results.WebhookErr, results.LimitErr, c.UpdateStatus(ctx, view.Tenants, recorded, updated))
}

// reconcileFinalizer adds or removes the operator's finalizer, and returns the patched Tenant.
func (c *controller) reconcileFinalizer(ctx context.Context, cached *v1beta2.Tenant) (*v1beta2.Tenant, error) {
	t := cached.DeepCopy()
	if !tenant.NeedsFinalizer(c.View, cached) {
		controllerutil.RemoveFinalizer(t, v1beta2.Finalizer)
	} else if t.DeletionTimestamp == nil {
		controllerutil.AddFinalizer(t, v1beta2.Finalizer)
	}
	return t, c.Patch(ctx, view.Tenants, cached, t)
}
