package replications

import (
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/condition"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
)

const (
	// These limit the writes that one replication has in flight. A manifest is decoded while it is written.
	maxConcurrentWrites = 16
	maxConcurrentBytes  = 1 << 20
	// writeTimeBudget is the time after which a pass starts no further apply. Removals have the same budget again.
	writeTimeBudget = 2 * time.Second
)

// An apiStore implements replication.Store over the API server, for one reconcile.
type apiStore struct {
	*reader
	// replication is the object as the reconcile last read or wrote it.
	replication *replication.Replication
	targetSet   replication.TargetSet
	state       *reconcileState

	appliedCount, removedCount atomic.Int64
}

// ListCopies also drops the cached sources that rendering no longer reads.
func (s *apiStore) ListCopies(rendered *replication.RenderResult) (replication.Inventory, error) {
	s.sources.retainQueries(s.id, rendered.Queries())
	return s.buildInventory(rendered.ListInventoryNamespaces(s.replication))
}

// Begin adds the finalizer and, if there are objects to apply, stores their kinds in the status.
func (s *apiStore) Begin(plan *replication.Plan, hasApplies bool) error {
	patched, err := s.patchReplication(s.ctx, s.replication, func(r *replication.Replication) {
		if !r.IsTerminating() {
			controllerutil.AddFinalizer(r.Object, v1beta2.Finalizer)
			controllerutil.RemoveFinalizer(r.Object, v1beta2.LegacyReplication)
		}
	})
	s.replication = patched
	if err != nil || !hasApplies {
		return err
	}
	s.replication = plan.WithInitialStatus(patched)
	if err := s.UpdateStatus(s.ctx, s.id.Kind(), patched.Object, s.replication.Object); err != nil {
		return err
	}
	if !s.replication.HasScalableKind(s.View) {
		return nil
	}
	// The routing of the scale subresource follows status.kinds, and must be active before a copy exists.
	return s.webhookConfig.Sync(s.ctx)
}

func (s *apiStore) SyncItems(batches [][]*replication.Item, sync replication.SyncFunc) {
	deadline := time.Now().Add(writeTimeBudget)
	for _, items := range batches {
		maxSize := 1
		for _, item := range items {
			maxSize = max(maxSize, item.Size())
		}
		workerCount := min(max(maxConcurrentBytes/maxSize, 1), maxConcurrentWrites)
		workqueue.ParallelizeUntil(s.ctx, workerCount, len(items), func(i int) {
			if time.Now().After(deadline) || s.isSuperseded() {
				items[i].Defer()
			} else {
				s.syncItem(items[i], sync)
			}
		})
	}
}

func (s *apiStore) syncItem(item *replication.Item, sync replication.SyncFunc) {
	kind := item.Kind()
	mapping, err := s.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		item.RecordError(replication.NewUnknownKindError(kind))
		return
	}

	written, err := s.syncObject(item, &objectStore{reader: s.reader, key: item.Key, mapping: mapping, activeClient: s.client}, sync)
	switch {
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		item.RecordError(condition.NewWaitingError("namespace %q is terminating", item.Key.Namespace))
	case apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict):
		item.RecordError(fmt.Errorf("%s to take over from another manager: %s", item.FormatForceRemedy(), err.Error()))
	case err != nil:
		item.RecordError(s.client.translateError(err, mapping.Resource.GroupResource(), writeVerbs, item.IsSensitive()))
	case written && item.IsDesired():
		s.appliedCount.Add(1)
	case written:
		s.removedCount.Add(1)
	}
}

// syncObject first reads an object that failed in the previous reconcile, to avoid repeating a write that must conflict.
func (s *apiStore) syncObject(item *replication.Item, store *objectStore, sync replication.SyncFunc) (bool, error) {
	if item.Live == nil && s.state.failedItems.Has(item.Key) {
		if err := item.Refresh(store); err != nil && !apierrors.IsForbidden(err) {
			return false, err
		}
	}
	return sync(item, store)
}

// isSuperseded reports whether the reconcile must stop because it was cancelled or the replication changed, for example
// by a cordon. The change has enqueued another reconcile.
func (s *apiStore) isSuperseded() bool {
	latest := replication.Get(s.View, s.id)
	if s.ctx.Err() != nil || latest == nil {
		return true
	}
	return latest.GetUID() != s.replication.GetUID() || latest.GetGeneration() > s.replication.GetGeneration()
}

func (s *apiStore) Finish(plan *replication.Plan) error {
	r := s.replication
	s.recordWriteEvent()
	if s.isSuperseded() {
		return nil
	}
	if !plan.IsComplete() {
		// The request goes behind those of other replications.
		s.enqueueAfter(s.id, 0)
		return nil
	}
	if plan.CanFinalize() {
		_, err := s.patchReplication(s.ctx, r, func(r *replication.Replication) {
			controllerutil.RemoveFinalizer(r.Object, v1beta2.Finalizer)
			controllerutil.RemoveFinalizer(r.Object, v1beta2.LegacyReplication)
		})
		return err
	}

	if retryDelay, failing := s.state.recordFailures(plan); failing {
		s.enqueueAfter(s.id, retryDelay)
	}
	if delay := plan.GetHealthCheckDelay(); delay > 0 {
		s.enqueueAfter(s.id, delay)
	}
	updated := plan.WithFinalStatus(r, s.state.newSeverityFunc(r))
	isChanged := !equality.Semantic.DeepEqual(r.Object, updated.Object)
	if err := s.reportStatus(s.ctx, r, updated); err != nil {
		return err
	}
	if isChanged && r.HasScalableKind(s.View) {
		s.webhookConfig.EnqueueSync()
	}

	targets := listTargetKeys(s.targetSet)
	if previous := s.state.syncedTargets.Load(); previous == nil || !targets.Equal(*previous) {
		s.state.syncedTargets.Store(&targets)
		s.enqueueDependents(s.id)
	}
	return nil
}

func (s *apiStore) recordWriteEvent() {
	appliedCount := s.appliedCount.Load()
	removedCount := s.removedCount.Load()
	if appliedCount+removedCount > 0 && !s.replication.IsTerminating() {
		s.Events.Eventf(s.replication.Object, nil, corev1.EventTypeNormal, "Replicated", "Reconciled",
			"applied %d object(s), and pruned or released %d", appliedCount, removedCount)
	}
}
