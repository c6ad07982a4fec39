package tenants

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/controller/operator/cluster"
	"github.com/capstan-gitops/capstan/internal/operator/desired"
	"github.com/capstan-gitops/capstan/internal/operator/policy"
	"github.com/capstan-gitops/capstan/internal/operator/quota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

var ruleQuotas = cluster.GeneratedKind[*v1beta2.GlobalResourceQuota]{
	Kind:        quota.GlobalQuotas,
	CopyContent: func(to, from *v1beta2.GlobalResourceQuota) { to.Spec = from.Spec },
}

// watchLedgers enqueues a Tenant when the result of syncing one of its ledgers changes.
func (c *controller) watchLedgers() {
	c.ledgers.OnResultChange(view.Tenants, c.tenantQueue.Add)
	c.ledgers.OnResultChange(view.Configurations, func(...reconcile.Request) {
		c.tenantQueue.Add(cluster.RequestsFor(policy.ListClusterScopeTenants(c.View)...)...)
	})
}

// reconcileLimits returns an error until every limit of t is enforced.
func (c *controller) reconcileLimits(ctx context.Context, t *v1beta2.Tenant) error {
	return errors.Join(c.reconcileRuleQuotas(ctx, t), c.ledgers.SyncAll(ctx, desired.ListTenantLimits(c.View, t)))
}

func (c *controller) reconcileRuleQuotas(ctx context.Context, t *v1beta2.Tenant) error {
	quotas, err := desired.BuildRuleQuotas(c.View, t)
	if err != nil {
		return err
	}
	current := quota.RuleQuotasByTenant.Find(c.View, t.Name)

	var errs []error
	for _, q := range quotas {
		err := ruleQuotas.CreateOrUpdate(ctx, c.Cluster, q)
		if err == nil {
			err = desired.CheckRuleQuotaReady(quota.GlobalQuotas.Get(c.View, "", q.Name))
		}
		errs = append(errs, err)
	}
	// A renamed quota is deleted only after its replacement is Ready.
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return ruleQuotas.Reconcile(ctx, c.Cluster, current, quotas)
}
