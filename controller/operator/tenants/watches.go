package tenants

import (
	"cmp"
	"maps"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/controller/operator/cluster"
	"github.com/capstan-gitops/capstan/internal/operator/desired"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// affectedFunc returns the names of the objects that one controller must reconcile after a change.
type affectedFunc = func(desired.Change, *view.View) []string

func (c *controller) watchKinds(b *builder.Builder, listAffected affectedFunc, kinds ...view.Source) {
	for _, kind := range kinds {
		b.Watches(kind.New(), c.EnqueueAffected(kind, listAffected))
	}
}

// watchOwners adds watches for the kinds that change a tenant's owners or promotions without a change to the Tenant.
func (c *controller) watchOwners(b *builder.Builder, listAffected affectedFunc) {
	c.watchKinds(b, listAffected, view.ServiceAccounts)
	for _, kind := range []view.Source{view.TenantOwners, view.Configurations} {
		b.Watches(kind.New(), c.EnqueueAffected(kind, listAffected), cluster.IgnoreStatusUpdates)
	}
}

// enqueueOnDrift enqueues the namespace of a generated object, unless only its status or its usage annotations changed.
func enqueueOnDrift[P view.Object](kind cluster.GeneratedKind[P]) handler.EventHandler {
	return cluster.MapChange(func(old, obj view.Object) []reconcile.Request {
		if old != nil && obj != nil && hasEqualMetadata(old, obj) && kind.HasEqualContent(old.(P), obj.(P)) {
			return nil
		}
		return cluster.RequestsForNames(cmp.Or(obj, old).GetNamespace())
	})
}

// hasEqualMetadata also compares owner references, since the reconcile removes them: a tenant's objects must outlive any owner.
func hasEqualMetadata(old, obj view.Object) bool {
	return maps.Equal(old.GetLabels(), obj.GetLabels()) &&
		desired.HasEqualAnnotations(old, obj, v1beta2.AnnotationPrefixQuotaUsed) &&
		len(old.GetOwnerReferences()) == len(obj.GetOwnerReferences())
}

// mapRuleStatusDrift returns the namespace of a RuleStatus that was modified or deleted.
func mapRuleStatusDrift(old, ruleStatus *v1beta2.RuleStatus) []reconcile.Request {
	if old == nil {
		return nil
	}
	if ruleStatus != nil && old.Generation == ruleStatus.Generation && maps.Equal(old.Labels, ruleStatus.Labels) {
		return nil
	}
	return cluster.RequestsForNames(old.Namespace)
}
