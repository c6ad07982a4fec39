package simulator

import (
	"errors"
	"maps"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/desired"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/policy"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

func (c *Cluster) reconcileNamespaces() {
	names := sets.List(c.dirty.namespaces)
	clear(c.dirty.namespaces)
	for _, name := range names {
		delete(c.namespaceErrors, name)
		c.dirty.tenants.Insert(c.View.TenantName(name))
		ns := view.Namespaces.Get(c.View, "", name)
		if ns == nil {
			c.removeGeneratedObjects(name)
		} else if ns.DeletionTimestamp == nil {
			c.namespaceErrors[name] = c.applyNamespace(ns, desired.ComputeNamespace(c.View, ns))
		}
	}
}

func (c *Cluster) applyNamespace(ns *corev1.Namespace, state desired.Namespace) error {
	if state.Delete {
		c.removeRecord(c.records[newNamespaceKey(ns.Name)])
		return nil
	}
	ns = c.updateNamespaceMetadata(ns, state.Object)

	var ruleErr error
	if state.Resources != nil {
		c.applyNamespaceResources(ns.Name, state.Resources)
		ruleErr = c.applyRules(ns, state.Tenant)
	}
	return errors.Join(state.Err, ruleErr)
}

// BuildRoleBindings returns the RoleBindings that the operator generates in ns. They are computed on demand and not stored,
// because no admission rule reads them and they are the most expensive part of a namespace's state.
func (c *Cluster) BuildRoleBindings(ns *corev1.Namespace) ([]*rbacv1.RoleBinding, error) {
	return desired.ComputeNamespace(c.View, ns).BuildRoleBindings(c.View)
}

// applyRules updates the Namespace and its RuleStatus. It does not backfill the metadata of the objects in the namespace.
func (c *Cluster) applyRules(ns *corev1.Namespace, t *v1beta2.Tenant) error {
	rules := desired.ComputeRules(c.View, t, ns)
	if rules == nil {
		return nil
	}
	if rules.Err == nil {
		c.updateNamespaceMetadata(ns, rules.Metadata.Namespace)
	}
	if t == nil {
		c.removeRuleStatus(ns.Name)
		return nil
	}
	// An empty RuleStatus is equivalent to none, so it is not created.
	if len(t.Spec.Rules) == 0 && len(rules.Metadata.Managed) == 0 && desired.GetRuleStatus(c.View, ns.Name) == nil {
		return rules.Err
	}
	ruleStatus := rules.BuildRuleStatus(rules.BuildFinalState())
	ruleStatus.Generation = 1
	ruleStatus.Status = rules.BuildReport(ruleStatus, nil)
	c.putVersioned(policy.RuleStatuses, ruleStatus)
	return rules.Err
}

func (c *Cluster) removeRuleStatus(namespace string) {
	if ruleStatus := desired.GetRuleStatus(c.View, namespace); ruleStatus != nil {
		c.View.Remove(policy.RuleStatuses, ruleStatus)
	}
}

// removeGeneratedObjects removes the generated objects of a deleted namespace. They have no records, so removeRecord misses them.
func (c *Cluster) removeGeneratedObjects(namespace string) {
	c.applyNamespaceResources(namespace, &tenant.NamespaceResources{})
	c.removeRuleStatus(namespace)
}

// updateNamespaceMetadata stores updated if its labels or annotations differ from those of ns, and returns the stored object.
func (c *Cluster) updateNamespaceMetadata(ns, updated *corev1.Namespace) *corev1.Namespace {
	if maps.Equal(ns.Labels, updated.Labels) && maps.Equal(ns.Annotations, updated.Annotations) {
		return ns
	}
	c.putVersioned(view.Namespaces, updated)
	c.records[newNamespaceKey(ns.Name)].setObject(updated)
	c.dirty.quotas = true
	clear(c.ledgers.trackers)
	c.markAffected(desired.Change{Kind: view.Namespaces, Old: ns, New: updated})
	return updated
}

func (c *Cluster) applyNamespaceResources(namespace string, resources *tenant.NamespaceResources) {
	for _, quota := range resources.ResourceQuotas {
		c.setQuotaStatus(quota)
	}
	c.replaceGenerated(view.ResourceQuotas, namespace, v1beta2.LabelResourceQuota, resources.ResourceQuotas)
	c.replaceGenerated(tenant.LimitRanges, namespace, v1beta2.LabelLimitRange, resources.LimitRanges)
	c.replaceGenerated(tenant.NetworkPolicies, namespace, v1beta2.LabelNetworkPolicy, resources.NetworkPolicies)
}

// replaceGenerated replaces the objects in namespace that have label.
func (c *Cluster) replaceGenerated[P view.Object](kind *view.Kind[P], namespace, label string, objects []P) {
	for _, obj := range kind.ListInNamespace(c.View, namespace) {
		if obj.GetLabels()[label] != "" {
			c.View.Remove(kind, obj)
		}
	}
	for _, obj := range objects {
		c.View.Put(kind, obj)
	}
}

// reconcileTenants reconciles the dirty Tenants for which isDue is true. The others stay dirty.
func (c *Cluster) reconcileTenants(isDue func(*v1beta2.Tenant) bool) {
	c.dirty.tenants.Delete("")
	for _, name := range sets.List(c.dirty.tenants) {
		t := view.Tenants.Get(c.View, "", name)
		if t == nil {
			c.removeOrphanedRuleQuotas(name)
			c.dirty.tenants.Delete(name)
		} else if isDue(t) {
			c.reconcileTenant(t)
			c.dirty.tenants.Delete(name)
		}
	}
	c.dirty.tenants.Delete("")
}

func (c *Cluster) reconcileTenant(t *v1beta2.Tenant) {
	results := desired.TenantResults{
		GetNamespaceError: func(ns *corev1.Namespace) error { return c.namespaceErrors[ns.Name] },
		LimitErr:          c.reconcileRuleQuotas(t),
	}
	updated := *t
	updated.Status = desired.BuildTenantStatus(c.View, t, results)
	c.putVersioned(view.Tenants, &updated)

	// The templates in rules may read the status.
	change := desired.Change{Kind: view.Tenants, Old: t, New: &updated}
	c.dirty.namespaces.Insert(change.ListAffectedNamespaces(c.View)...)
}

// reconcileUsers updates the provisioner ClusterRoleBinding, and the status of the configuration and of every TenantOwner.
func (c *Cluster) reconcileUsers() {
	if !c.dirty.users {
		return
	}
	c.dirty.users = false

	config := c.View.Configuration()
	for _, binding := range view.ProvisionerBindings.List(c.View) {
		c.View.Remove(view.ProvisionerBindings, binding)
	}
	c.View.Put(view.ProvisionerBindings, tenant.BuildProvisionerBinding(config.Spec.RBAC.Provisioner, identity.ListProvisioners(c.View)))

	for _, owner := range view.TenantOwners.List(c.View) {
		c.putVersioned(view.TenantOwners, desired.WithOwnerStatus(c.View, owner))
	}
	c.putVersioned(view.Configurations, desired.WithConfigurationStatus(c.View, config, nil))
}
