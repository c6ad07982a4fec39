// Package gitsync runs a sync for each GitSync. The controller's own ServiceAccount has no permissions on the objects
// that a repository declares: each sync impersonates a ServiceAccount in the namespace of its GitSync.
package gitsync

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/capstan-gitops/capstan/api/gitsync/v1alpha1"
	"github.com/capstan-gitops/capstan/internal/gitops/source"
	"github.com/capstan-gitops/capstan/internal/gitops/syncer"
	"github.com/capstan-gitops/capstan/internal/kube/metricsauth"
)

const controllerName = "capstan-gitsync"

// Options are the controller's flags.
type Options struct {
	// Namespace holds the Lease that makes one replica the leader.
	Namespace      string
	MetricsAddress string
	MetricsSecure  bool
	ProbeAddress   string
	GetHealth      syncer.HealthFunc
	FormatError    func(error) string

	RemoteBases bool
	// AllowedHosts restricts the GitSyncs outside Namespace.
	AllowedHosts source.HostAllowList
	// RenderProcessArgs are the arguments with which this executable calls source.ServeParent.
	RenderProcessArgs []string
}

// Run runs the controller until the context ends.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return err
	}
	mgr, err := manager.New(config, manager.Options{
		Scheme:                 scheme,
		Metrics:                metricsauth.NewServerOptions(options.MetricsAddress, options.MetricsSecure),
		HealthProbeBindAddress: options.ProbeAddress,

		LeaderElection:                true,
		LeaderElectionID:              controllerName,
		LeaderElectionNamespace:       options.Namespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return err
	}
	if _, err := mgr.GetCache().GetInformer(ctx, &v1alpha1.GitSync{}); err != nil {
		return fmt.Errorf("connect (is kustomize/gitsync installed?): %w", err)
	}
	r := &reconciler{
		Options:   options,
		config:    config,
		client:    mgr.GetClient(),
		apiReader: mgr.GetAPIReader(),
		events:    mgr.GetEventRecorder(controllerName),
		processes: newProcessPool(options.RenderProcessArgs),
	}
	err = errors.Join(
		builder.ControllerManagedBy(mgr).For(&v1alpha1.GitSync{}).WatchesRawSource(ctrlsource.Func(r.start)).
			WithOptions(controller.Options{MaxConcurrentReconciles: 4}).Complete(r),
		mgr.AddHealthzCheck("alive", healthz.Ping),
		mgr.AddReadyzCheck("alive", healthz.Ping),
	)
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

type reconciler struct {
	Options
	config    *rest.Config
	client    client.Client
	apiReader client.Reader // uncached
	events    events.EventRecorder
	processes *source.ProcessPool

	// leaderCtx and queue are set by start. Workers stop when leaderCtx ends.
	leaderCtx context.Context
	queue     workqueue.TypedRateLimitingInterface[reconcile.Request]

	workers sync.Map // of *worker, by the name of its GitSync
}

// start is a source of the controller, which is started when this replica becomes the leader.
func (r *reconciler) start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	r.leaderCtx = ctx
	r.queue = queue
	return nil
}

// Reconcile ensures that a GitSync has a worker for its current spec, and writes that worker's latest report to its status.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var object v1alpha1.GitSync
	err := r.client.Get(ctx, request.NamespacedName, &object)
	if client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	deleted := err != nil || object.DeletionTimestamp != nil

	running, _ := r.workers.Load(request)
	w, _ := running.(*worker)
	if w != nil && (deleted || !w.isCurrent(&object)) {
		w.stop()
		r.workers.Delete(request)
		w = nil
	}
	if deleted {
		deleteMetrics(request.NamespacedName)
		return reconcile.Result{}, nil
	}
	if w == nil && !object.Spec.Suspend {
		w, err = r.startWorker(&object)
		if err != nil {
			return reconcile.Result{}, fmt.Errorf("start the sync: %w", err)
		}
		r.workers.Store(request, w)
	}

	status := computeStatus(&object, w.getLatestReport())
	exportStatus(request.NamespacedName, status)
	if equality.Semantic.DeepEqual(status, object.Status) {
		return reconcile.Result{}, nil
	}
	object.Status = status
	// A conflict needs no retry, because the conflicting write enqueues the GitSync.
	if err := r.client.Status().Update(ctx, &object); err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		return reconcile.Result{}, fmt.Errorf("update the status: %w", err)
	}
	return reconcile.Result{}, nil
}
