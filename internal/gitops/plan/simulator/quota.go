package simulator

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/desired"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
	"github.com/capstan-gitops/capstan/internal/operator/quota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A Limit is a limit that spans namespaces, with its usage.
type Limit struct {
	Key        Key
	Part       string
	Hard, Used corev1.ResourceList
}

// ListLimits returns every limit that spans namespaces, except for namespace counts and hostname reservations.
func (c *Cluster) ListLimits() []Limit {
	var limits []Limit
	for _, provider := range c.ledgers.providers {
		for _, owner := range c.View.List(provider.Kind) {
			for _, limit := range provider.ListLimits(c.View, owner) {
				if _, countsNamespaces := limit.Hard[quota.NamespaceCount]; countsNamespaces || isUniquenessLimit(limit) {
					continue
				}
				limits = append(limits, Limit{
					Key:  NewKey(provider.Kind, owner.GetNamespace(), owner.GetName()),
					Part: limit.ID,
					Hard: limit.Hard,
					Used: resourcequota.Normalize(limit.Hard, c.getUsageTracker(limit).Total()),
				})
			}
		}
	}
	return limits
}

func (c *Cluster) reconcileRuleQuotas(t *v1beta2.Tenant) error {
	quotas, err := desired.BuildRuleQuotas(c.View, t)
	if err != nil {
		return err
	}
	for _, current := range quota.RuleQuotasByTenant.Find(c.View, t.Name) {
		isDesired := slices.ContainsFunc(quotas, func(q *v1beta2.GlobalResourceQuota) bool {
			return q.Name == current.Name && equality.Semantic.DeepEqual(q.Spec, current.Spec)
		})
		if !isDesired {
			c.removeRecord(c.records[NewKey(quota.GlobalQuotas, "", current.Name)])
		}
	}
	for _, q := range quotas {
		c.addIfAbsent(q, quota.GlobalQuotas.GVK.GroupKind())
	}
	return nil
}

func (c *Cluster) removeOrphanedRuleQuotas(tenantName string) {
	for _, q := range quota.RuleQuotasByTenant.Find(c.View, tenantName) {
		if quota.IsOrphaned(c.View, q) {
			c.removeRecord(c.records[NewKey(quota.GlobalQuotas, "", q.Name)])
		}
	}
}

// updateQuotaStatuses updates the status of every GlobalResourceQuota, GlobalCustomQuota and CustomQuota.
func (c *Cluster) updateQuotaStatuses() {
	if !c.dirty.quotas {
		return
	}
	c.dirty.quotas = false
	for _, q := range quota.GlobalQuotas.List(c.View) {
		result := c.newLimitResult(quota.BuildGlobalLimit(c.View, q))
		c.View.Put(quota.GlobalQuotas, desired.WithGlobalQuotaStatus(c.View, q, result))
	}
	for _, kind := range []view.Source{quota.GlobalCustomQuotas, quota.CustomQuotas} {
		for _, q := range c.View.List(kind) {
			limit := quota.AsCustom(q).BuildLimit(c.View)
			result := c.newLimitResult(limit)
			result.Namespaced, result.Err = c.resolveScopes(limit)
			c.View.Put(kind, desired.WithCustomQuotaStatus(c.View, q, result))
		}
	}
}

func (c *Cluster) newLimitResult(limit *ledger.Limit) desired.LimitResult {
	return desired.LimitResult{ReadUsage: func(read func(*ledger.UsageTracker)) { read(c.getUsageTracker(limit)) }}
}

// resolveScopes returns whether each resource that limit counts is namespaced, and an error for each that is not served.
func (c *Cluster) resolveScopes(limit *ledger.Limit) (map[schema.GroupResource]bool, error) {
	namespaced := map[schema.GroupResource]bool{}
	var errs []error
	for _, evaluator := range limit.Evaluators {
		kind := schema.GroupKind{Group: evaluator.Resource.Group, Kind: evaluator.Kind}
		if isNamespaced, known := c.getScope(kind); known {
			namespaced[evaluator.Resource] = isNamespaced
		} else {
			errs = append(errs, fmt.Errorf("the cluster does not serve %s", kind))
		}
	}
	return namespaced, errors.Join(errs...)
}
