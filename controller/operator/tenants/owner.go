package tenants

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capstan-gitops/capstan/controller/operator/cluster"
	"github.com/capstan-gitops/capstan/internal/operator/desired"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

func (c *controller) setupOwnerController() error {
	b := c.NewControllerBuilder("tenant-owners", &cluster.RequestQueue{Debounce: 50 * time.Millisecond})
	c.watchKinds(b, desired.Change.ListAffectedOwners, view.TenantOwners, view.Tenants, view.ProvisionerBindings)
	return b.Complete(cluster.NewReconciler(c.reconcileOwner))
}

func (c *controller) reconcileOwner(ctx context.Context, request reconcile.Request) error {
	owner := view.TenantOwners.Get(c.View, "", request.Name)
	if owner == nil {
		return nil
	}
	return c.UpdateStatus(ctx, view.TenantOwners, owner, desired.WithOwnerStatus(c.View, owner))
}
