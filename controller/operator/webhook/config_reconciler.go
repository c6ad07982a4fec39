package webhook

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/controller/operator/cluster"
	"github.com/capstan-gitops/capstan/controller/operator/webhook/certs"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/admission/webhookconfig"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A ConfigReconciler derives the webhook configurations from the rule table and stores them.
type ConfigReconciler struct {
	cluster      *cluster.Cluster
	table        admission.Table
	endpoint     Endpoint
	certificates *certs.Manager
	queue        *cluster.RequestQueue
	prober       prober

	// routedGenerations has the generation of each Tenant that the last sync covered. It is nil unless that sync succeeded.
	routedGenerations atomic.Pointer[map[types.UID]int64]

	syncs *coalescer
	// The remaining fields are accessed only within syncs.run.
	knownTenants knownTenants
	phases       []*phaseState
}

// A phaseState is the state of the configuration of one phase.
type phaseState struct {
	phase admission.Phase
	// verifiedProbe is the probe of the last configuration that the API servers were shown to have loaded.
	verifiedProbe string
}

// SetupConfigReconciler adds to the manager a ConfigReconciler, and the rotation of certificates, which must be loaded.
func SetupConfigReconciler(
	c *cluster.Cluster, table admission.Table, endpoint Endpoint, certificates *certs.Manager,
) (*ConfigReconciler, error) {
	prober, err := newProber(c.GetConfig(), client.Options{Scheme: c.GetScheme(), Mapper: c.GetRESTMapper()})
	if err != nil {
		return nil, err
	}
	r := &ConfigReconciler{
		cluster:      c,
		table:        table,
		endpoint:     endpoint,
		certificates: certificates,
		queue:        &cluster.RequestQueue{Debounce: 100 * time.Millisecond},
		prober:       prober,
		syncs:        newCoalescer(),
		phases:       []*phaseState{{phase: admission.Mutating}, {phase: admission.Validating}},
	}
	requests := cluster.RequestsForNames(configurationName)
	onSpecChange := cluster.MapChange(func(old, obj client.Object) []reconcile.Request {
		isSameGeneration := old != nil && obj != nil && obj.GetGeneration() > 0 && old.GetGeneration() == obj.GetGeneration()
		if isSameGeneration && maps.Equal(old.GetAnnotations(), obj.GetAnnotations()) {
			return nil
		}
		return requests
	})
	sources := sets.New[view.Source](view.Configurations, view.Tenants, view.TenantOwners, view.ProvisionerBindings)
	sources.Insert(Sources...).Insert(table.ListMatchSources()...)
	b := c.NewControllerBuilder("webhooks", r.queue).WatchesRawSource(cluster.EnqueueOnStart(requests...))
	for source := range sources {
		b.Watches(source.New(), onSpecChange)
	}
	b.Watches(&corev1.Namespace{}, cluster.MapChange(mapCordonChange))

	rotateCertificates := func(ctx context.Context) error {
		certificates.Run(ctx, c.Client, r)
		return nil
	}
	return r, errors.Join(
		b.Complete(cluster.NewReconciler(func(ctx context.Context, _ reconcile.Request) error { return r.Sync(ctx) })),
		c.Add(cluster.NonLeaderRunnable(rotateCertificates)),
		c.AddReadyzCheck("certificate", func(*http.Request) error { return certificates.CheckTrusted(r) }),
	)
}

func mapCordonChange(old, ns *corev1.Namespace) []reconcile.Request {
	isCordoned := func(ns *corev1.Namespace) bool { return ns != nil && ns.Labels[v1beta2.LabelCordoned] == "true" }
	if isCordoned(old) == isCordoned(ns) {
		return nil
	}
	return cluster.RequestsForNames(configurationName)
}

// EnqueueSync implements certs.TrustStore.
func (r *ConfigReconciler) EnqueueSync() {
	r.queue.Add(cluster.RequestsForNames(configurationName)...)
}

// Sync returns once probes show that the API servers have loaded the configurations for the current View, or ctx is cancelled.
// Call it before reporting a policy or limit as enforced. It writes nothing if the configurations are current, and
// concurrent calls share one sync.
func (r *ConfigReconciler) Sync(ctx context.Context) error {
	return r.syncs.run(ctx, func() error {
		start := time.Now()
		tenants := view.Tenants.List(r.cluster.View)
		known, delay := r.knownTenants.filter(tenants, start)
		if delay > 0 {
			r.queue.AddAfter(delay, cluster.RequestsForNames(configurationName)...)
		}
		err := cluster.ForEachParallel(ctx, r.phases, func(state *phaseState) error { return r.syncPhase(ctx, state, known) })
		r.knownTenants.recordSync(start, time.Now())
		if err != nil {
			r.routedGenerations.Store(nil)
			return err
		}
		generations := make(map[types.UID]int64, len(tenants))
		for _, t := range tenants {
			generations[t.UID] = t.Generation
		}
		r.routedGenerations.Store(&generations)
		return nil
	})
}

// SyncTenant is Sync for a caller that depends only on the spec of t. It returns at once if the last sync covered that spec, so
// that the reconciles of many new Tenants and namespaces do not each compute the configurations.
func (r *ConfigReconciler) SyncTenant(ctx context.Context, t *v1beta2.Tenant) error {
	if generations := r.routedGenerations.Load(); generations != nil && (*generations)[t.UID] >= t.Generation {
		return nil
	}
	return r.Sync(ctx)
}

func (r *ConfigReconciler) syncPhase(ctx context.Context, state *phaseState, tenants []*v1beta2.Tenant) error {
	phase := state.phase
	v := r.cluster.View
	entries := webhookconfig.BuildEntries(v, r.table.ListMatches(phase, v), tenants)
	probeName, err := computeProbeName(phase, entries)
	if err != nil {
		return err
	}
	if state.verifiedProbe != probeName {
		state.verifiedProbe = ""
	}
	entries = append(entries, webhookconfig.BuildProbeEntry(v, probeName))
	// Any replica can replace the token at the same time.
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error { return r.applyConfiguration(ctx, phase, entries) })
	if err != nil {
		return err
	}
	if state.verifiedProbe == probeName {
		return nil
	}
	if err := r.prober.waitUntilLoaded(ctx, probeName); err != nil {
		return err
	}
	state.verifiedProbe = probeName
	return nil
}
