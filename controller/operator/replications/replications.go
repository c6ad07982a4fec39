// Package replications is the controller for TenantResources and GlobalTenantResources. Package replication has the logic.
//
// Objects are read, written and watched for triggers as each replication's ServiceAccount. The operator's own account only
// watches metadata: that of the copies, which is cached, and that of the sources' kinds, which is not.
package replications

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/controller/operator/cluster"
	"github.com/capstan-gitops/capstan/controller/operator/webhook"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// The permissions for copies and for impersonation are in kustomize/operator/replication-rbac.yaml.
// +kubebuilder:rbac:groups=capsule.clastix.io,resources=tenantresources;globaltenantresources,verbs=list;watch;patch
// +kubebuilder:rbac:groups=capsule.clastix.io,resources=tenantresources/status;globaltenantresources/status,verbs=update

// debounceDelay is proportional to status.size.
var debounceDelay = cluster.ProportionalDelay{Base: 20 * time.Millisecond, PerItem: 100 * time.Microsecond, MaxItems: 20_000}

type controller struct {
	*cluster.Cluster
	// Each kind has its own queue and workers, so that TenantResources cannot delay GlobalTenantResources.
	namespaced, global cluster.RequestQueue

	webhookConfig  *webhook.ConfigReconciler
	operatorClient *impersonatedClient
	copies         *copyStore
	sources        *sourceCache
	triggers       *triggerRegistry
	states         sync.Map // replication.ID -> *reconcileState
}

// Setup adds the controllers of both kinds to the manager. Their watches stop when ctx is cancelled.
func Setup(ctx context.Context, base *cluster.Cluster, server *webhook.Server, webhookConfig *webhook.ConfigReconciler) error {
	c := &controller{Cluster: base, webhookConfig: webhookConfig}
	c.namespaced.GetTenant = c.GetRequestTenant
	c.namespaced.CPUBound = true
	server.AddGate(c.validateScale)
	operatorClient, err := c.newClient(replication.GetOperatorServiceAccount(c.View), replication.ID{})
	if err != nil {
		return err
	}
	c.operatorClient = operatorClient
	c.copies = newCopyStore(ctx, c.operatorClient.metadataClient, c.enqueueOwners)
	c.triggers = newTriggerRegistry(ctx, c)
	c.sources = newSourceCache(ctx, c.View, c.operatorClient.metadataClient, c.enqueue)
	return errors.Join(
		c.setupController("tenantresources", replication.TenantResources, &c.namespaced, c.listNamespacedForTenant),
		c.setupController("globaltenantresources", replication.GlobalTenantResources, &c.global, c.listGlobalForTenant),
		c.RegisterCollector(c.collectMetrics),
	)
}

func (c *controller) enqueueAfter(id replication.ID, delay time.Duration) {
	queue := &c.namespaced
	if id.IsGlobal() {
		queue = &c.global
	}
	queue.AddAfter(delay, reconcile.Request{Namespace: id.Namespace, Name: id.Name})
}

func (c *controller) enqueue(id replication.ID) {
	if r := replication.Get(c.View, id); r != nil {
		c.enqueueAfter(id, debounceDelay.Compute(r.Status.Size))
	}
}

// enqueueOwners is the notifyFunc of the copyStore.
func (c *controller) enqueueOwners(live *replication.Live, isOwnershipEqual bool) {
	for _, id := range live.ListOwners(c.View) {
		if r := replication.Get(c.View, id); r != nil && (!isOwnershipEqual || r.HasHealthChecks()) {
			c.enqueue(id)
		}
	}
}

func (c *controller) enqueueAll(replications []*replication.Replication) {
	for _, r := range replications {
		c.enqueue(r.ID)
	}
}

func (c *controller) enqueueDependents(id replication.ID) {
	c.enqueueAll(replication.ListDependents(c.View, id))
}

// A tenantMapper returns the replications that may copy into a tenant. t is nil if the Tenant does not exist.
type tenantMapper func(tenantName string, t *v1beta2.Tenant) []*replication.Replication

// setupController adds the controller of one kind of replication to the manager.
func (c *controller) setupController(name string, kind view.Source, queue *cluster.RequestQueue, listReplications tenantMapper) error {
	return c.NewControllerBuilder(name, queue).
		Watches(kind.New(), cluster.MapChange(func(old, obj view.Object) []reconcile.Request {
			r := replication.FromObject(cmp.Or(obj, old))
			c.enqueueDependents(r.ID)
			if old != nil && obj != nil && isStatusUpdate(replication.FromObject(old), r) {
				return nil
			}
			return cluster.RequestsFor(r.Object)
		})).
		Watches(&corev1.Namespace{}, cluster.MapObject(func(ns *corev1.Namespace) []reconcile.Request {
			if tenantName := ns.Labels[v1beta2.LabelTenant]; tenantName != "" {
				c.enqueueAll(listReplications(tenantName, view.Tenants.Get(c.View, "", tenantName)))
			}
			return nil
		})).
		Watches(&corev1.Namespace{}, cluster.MapChange(func(old, ns *corev1.Namespace) []reconcile.Request {
			if kind == replication.GlobalTenantResources {
				c.sources.onNamespaceChange(old, ns)
			} else {
				c.enqueueAll(replication.ListInNamespace(c.View, cmp.Or(ns, old).Name))
			}
			return nil
		})).
		Watches(&v1beta2.Tenant{}, cluster.MapChange(func(old, t *v1beta2.Tenant) []reconcile.Request {
			c.enqueueForTenant(old, t, listReplications)
			return nil
		})).
		Watches(&v1beta2.CapsuleConfiguration{}, cluster.MapObject(func(*v1beta2.CapsuleConfiguration) []reconcile.Request {
			for _, obj := range c.View.List(kind) {
				c.enqueue(replication.FromObject(obj).ID)
			}
			return nil
		}), cluster.IgnoreStatusUpdates).
		Complete(cluster.NewReconciler(c.reconcile))
}

// isStatusUpdate reports whether an update changed the status, and neither the spec nor the annotations.
func isStatusUpdate(old, r *replication.Replication) bool {
	return old.GetUID() == r.GetUID() && old.GetGeneration() == r.GetGeneration() &&
		maps.Equal(old.GetAnnotations(), r.GetAnnotations()) && !equality.Semantic.DeepEqual(old.Status, r.Status)
}

// enqueueForTenant handles a change from old to t. Only generators can read a Tenant's status and annotations.
func (c *controller) enqueueForTenant(old, t *v1beta2.Tenant, listReplications tenantMapper) {
	specChanged := old == nil || t == nil || old.UID != t.UID || old.Generation != t.Generation || !maps.Equal(old.Labels, t.Labels)
	name := cmp.Or(t, old).Name
	candidates := listReplications(name, cmp.Or(t, old))
	if specChanged && (old != nil || len(view.NamespacesByTenant.Find(c.View, name)) > 0) {
		candidates = append(candidates, listReplications(name, old)...)
	}
	hasGenerators := func(block v1beta2.ReplicationBlock) bool { return len(block.Generators) > 0 }
	for _, r := range candidates {
		if specChanged || slices.ContainsFunc(r.Spec.Resources, hasGenerators) {
			c.enqueue(r.ID)
		}
	}
}

func (c *controller) listGlobalForTenant(_ string, t *v1beta2.Tenant) []*replication.Replication {
	return replication.ListSelecting(c.View, t)
}

func (c *controller) listNamespacedForTenant(tenantName string, _ *v1beta2.Tenant) []*replication.Replication {
	isInTenant := func(r *v1beta2.TenantResource) bool { return c.View.TenantName(r.Namespace) == tenantName }
	var all []*replication.Replication
	for _, r := range replication.TenantResources.Filter(c.View, isInTenant) {
		all = append(all, replication.FromObject(r))
	}
	return all
}
