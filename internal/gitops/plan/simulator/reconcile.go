package simulator

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/operator/desired"
	"github.com/capstan-gitops/capstan/internal/operator/pool"
	"github.com/capstan-gitops/capstan/internal/operator/quota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// dirtySet has the names of the objects that must be reconciled. It replaces the controllers' work queues.
type dirtySet struct {
	namespaces, tenants sets.Set[string]
	// pools has the namespaces that changed in each pool. metav1.NamespaceAll stands for any other change.
	pools map[string]sets.Set[string]
	// users covers the configuration and all TenantOwners.
	users bool
	// Every write sets copies and quotas, since any object may be replicated or counted.
	copies, quotas bool
}

func newDirtySet() dirtySet {
	return dirtySet{namespaces: sets.New[string](), tenants: sets.New[string](), pools: map[string]sets.Set[string]{}}
}

func (d *dirtySet) markPool(name, namespace string) {
	if d.pools[name] == nil {
		d.pools[name] = sets.New[string]()
	}
	d.pools[name].Insert(namespace)
}

// markAffected marks the objects that change affects as dirty.
func (c *Cluster) markAffected(change desired.Change) {
	c.dirty.namespaces.Insert(change.ListAffectedNamespaces(c.View)...)
	c.dirty.tenants.Insert(change.ListAffectedTenants(c.View)...)
	c.dirty.users = c.dirty.users || change.Kind == view.Tenants || change.AffectsConfiguration(c.View)
	c.markPoolsDirty(change.Old)
	c.markPoolsDirty(change.New)
}

// markPoolsDirty marks the pools that one state of a changed object affects. obj may be nil.
func (c *Cluster) markPoolsDirty(obj view.Object) {
	switch obj := obj.(type) {
	case *corev1.Namespace:
		c.dirty.markPool(pool.Unassigned, obj.Name)
		for _, selecting := range pool.ListSelecting(c.View, obj.Labels) {
			c.dirty.markPool(selecting.Name, obj.Name)
		}
	case *v1beta2.Tenant:
		for _, name := range pool.ListClaimedByTenant(c.View, obj.Name) {
			c.dirty.markPool(name, metav1.NamespaceAll)
		}
	case *v1beta2.ResourcePool:
		c.dirty.markPool(obj.Name, metav1.NamespaceAll)
		c.dirty.markPool(pool.Unassigned, metav1.NamespaceAll)
	case *v1beta2.ResourcePoolClaim:
		c.dirty.markPool(obj.Spec.Pool, obj.Namespace)
	case *corev1.ResourceQuota:
		if name, isPooled := obj.Labels[v1beta2.LabelPool]; isPooled {
			c.dirty.markPool(name, obj.Namespace)
		}
	}
}

// maxRounds bounds each loop in which one reconcile can trigger another, since the input may describe a cycle.
const maxRounds = 10

// Reconcile runs the operator's logic until the cluster converges, or for maxRounds. See ListConvergenceFailures.
func (c *Cluster) Reconcile() {
	for range maxRounds {
		c.reconcileLimits()
		c.reconcilePools()
		c.reconcileAutoscalers()
		c.reconcileTenants(func(*v1beta2.Tenant) bool { return true })
		c.reconcileUsers()
		c.updateQuotaStatuses()
		// A replicated object may be a namespace, a claim or a quota.
		wroteCopies := c.reconcileReplications()
		if !wroteCopies && len(c.dirty.tenants) == 0 {
			return
		}
	}
	c.recordConvergenceFailure(fmt.Errorf("the replicated objects did not converge within %d rounds", maxRounds))
}

// reconcileLimits reconciles the namespaces and rule quotas, which can deny a request.
func (c *Cluster) reconcileLimits() {
	hasRules := func(t *v1beta2.Tenant) bool {
		return len(t.Spec.Rules) > 0 || len(quota.RuleQuotasByTenant.Find(c.View, t.Name)) > 0
	}
	// The templates in rules may read a Tenant's status, and a label that a rule sets may change which rules select a namespace.
	for round := 0; ; round++ {
		c.reconcileTenants(hasRules)
		if len(c.dirty.namespaces) == 0 {
			return
		}
		if round == maxRounds {
			break
		}
		c.reconcileNamespaces()
	}
	for name := range c.dirty.namespaces {
		c.recordConvergenceFailure(fmt.Errorf("the metadata of %s did not converge within %d rounds", newNamespaceKey(name), maxRounds))
	}
}

// recordConvergenceFailure adds err to ListConvergenceFailures, unless it is nil.
func (c *Cluster) recordConvergenceFailure(err error) {
	if err != nil {
		c.convergenceFailures.Insert(err.Error())
	}
}

// ListConvergenceFailures returns a sorted message for each part of the state that was still changing when a loop reached its
// bound. If there is one, the real cluster may reach a different state, or never converge.
func (c *Cluster) ListConvergenceFailures() []string {
	return sets.List(c.convergenceFailures)
}

// reconcileDependencies reconciles the state that admission reads for a request on key.
func (c *Cluster) reconcileDependencies(key Key) {
	c.reconcileLimits()
	if key.Namespace != "" || key.GroupKind() == groupkind.Pool {
		c.reconcilePools()
	}
}

func (c *Cluster) reconcilePools() {
	remaining := sets.New[string]()
	for name, namespaces := range c.dirty.pools {
		if !pool.SimulatePart(c.View, c.now, name, namespaces, c.computeQuotaUsage) {
			remaining.Insert(name)
		}
	}
	clear(c.dirty.pools)
	c.recordConvergenceFailure(pool.Simulate(c.View, c.now, remaining, c.computeQuotaUsage))
}
