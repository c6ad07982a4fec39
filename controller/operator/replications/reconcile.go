package replications

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
)

const (
	// failureGracePeriod is how long a Retryable error is reported as Ready=Unknown. Argo CD fails a sync as soon as it observes
	// Ready=False.
	failureGracePeriod = 5 * time.Second
	// The retry delay is the age of the newest failure, within these bounds.
	minRetryDelay = 50 * time.Millisecond
	maxRetryDelay = 30 * time.Second

	resyncJitter = 0.1
)

// reconcileState is kept between the reconciles of one replication. It is only a cache.
type reconcileState struct {
	uid      types.UID
	client   *impersonatedClient
	cache    replication.Cache
	resyncAt time.Time
	// failingSince is keyed by PlanError.Subject. failedItems has the objects that failed in the previous reconcile.
	failingSince map[string]time.Time
	failedItems  sets.Set[objectkey.Key]
	// syncedTargets has the targets of the last completed reconcile. The reconciles of dependents read it.
	syncedTargets atomic.Pointer[sets.Set[string]]
}

func (c *controller) reconcile(ctx context.Context, key reconcile.Request) error {
	id := replication.ID(key.NamespacedName)
	r := replication.Get(c.View, id)
	if r == nil {
		c.states.Delete(id)
		c.sources.retainQueries(id, nil)
		c.triggers.stopWatches(id)
		return nil
	}
	if r.IsPaused() {
		c.triggers.stopWatches(id)
	}
	if err := replication.CheckPreconditions(c.View, r); err != nil || r.IsPaused() {
		return c.reportStatus(ctx, r, replication.WithBlockedStatus(c.View, r, err))
	}
	targetSet := replication.ResolveTargets(c.View, r)
	if !r.IsTerminating() && slices.ContainsFunc(r.Dependencies(), c.isDependencyStale) {
		return nil
	}
	state, err := c.prepareState(r)
	if err != nil {
		return err
	}
	// The watches start before the sources are read, so that no change is missed.
	triggerErrors, isTriggered := c.triggers.syncWatches(r, state.client)
	if isTriggered {
		c.requestResync(id)
	}
	store := &apiStore{reader: c.newReader(ctx, id, state.client), replication: r, targetSet: targetSet, state: state}
	pass := replication.Pass{
		Cache:         &state.cache,
		TenantUsage:   replication.SumTenantUsage(c.View, r, c.getCache),
		Now:           time.Now,
		TriggerErrors: triggerErrors,
	}
	err = replication.Reconcile(c.View, r, targetSet, pass, store)
	if errors.Is(err, errWatchEnded) {
		c.enqueue(id)
		return nil
	}
	return err
}

// getState returns nil if replication id has not been reconciled.
func (c *controller) getState(id replication.ID) *reconcileState {
	stored, _ := c.states.Load(id)
	state, _ := stored.(*reconcileState)
	return state
}

func (c *controller) getCache(id replication.ID) *replication.Cache {
	if state := c.getState(id); state != nil {
		return &state.cache
	}
	return nil
}

// requestResync makes the next pass read the sources and evaluate the conditions again. That also detects that the
// ServiceAccount has lost a permission.
func (c *controller) requestResync(id replication.ID) {
	c.sources.retainQueries(id, nil)
	if cache := c.getCache(id); cache != nil {
		cache.RequestResync()
	}
}

// isDependencyStale reports whether dependency id has a target, such as a new namespace, that its Ready condition does not
// cover yet. The dependency enqueues its dependents after it has reconciled that target.
func (c *controller) isDependencyStale(id replication.ID) bool {
	state := c.getState(id)
	dependency := replication.Get(c.View, id)
	if state == nil || dependency == nil {
		return true
	}
	syncedTargets := state.syncedTargets.Load()
	return syncedTargets == nil || !syncedTargets.IsSuperset(listTargetKeys(replication.ResolveTargets(c.View, dependency)))
}

func listTargetKeys(targetSet replication.TargetSet) sets.Set[string] {
	targets := sets.New[string]()
	for _, target := range targetSet.Targets {
		targets.Insert(target.String())
	}
	return targets
}

// prepareState returns the state of r, requests its resync if that is due, and schedules the next.
func (c *controller) prepareState(r *replication.Replication) (*reconcileState, error) {
	state := c.getState(r.ID)
	if state == nil || state.uid != r.GetUID() {
		state = &reconcileState{uid: r.GetUID()}
		c.states.Store(r.ID, state)
	}
	account, err := r.ResolveServiceAccount(c.View)
	if err != nil {
		return nil, err
	}
	isResyncDue := r.GetAnnotations()[v1beta2.AnnotationRequestedAt] != ""
	if state.client == nil || state.client.name != account {
		state.client, err = c.newClient(account, r.ID)
		if err != nil {
			return nil, err
		}
		isResyncDue = true
	}
	if period, _ := r.ResyncPeriod(); period > 0 {
		// More than twice the period remains only if the period has been shortened.
		if remaining := time.Until(state.resyncAt); remaining <= 0 || remaining > 2*period {
			state.resyncAt = time.Now().Add(wait.Jitter(period, resyncJitter))
			isResyncDue = isResyncDue || remaining <= 0
		}
		c.enqueueAfter(r.ID, time.Until(state.resyncAt))
	}
	if isResyncDue {
		c.requestResync(r.ID)
	}
	return state, nil
}

// reportStatus updates the status, and removes the annotation that requests a reconcile.
func (c *controller) reportStatus(ctx context.Context, before, after *replication.Replication) error {
	if err := c.UpdateStatus(ctx, before.ID.Kind(), before.Object, after.Object); err != nil {
		return err
	}
	oldReady := meta.FindStatusCondition(before.Status.Conditions, v1beta2.ConditionReady)
	ready := meta.FindStatusCondition(after.Status.Conditions, v1beta2.ConditionReady)
	if after.HasReadyStatus(metav1.ConditionFalse) &&
		(oldReady == nil || oldReady.Status != ready.Status || oldReady.Message != ready.Message) {
		log.FromContext(ctx).Error(errors.New(ready.Message), "Replication failed")
		c.Events.Eventf(after.Object, nil, corev1.EventTypeWarning, "ReplicationFailed", "Reconciled", "%s", ready.Message)
	}
	_, err := c.patchReplication(ctx, after, func(r *replication.Replication) {
		delete(r.GetAnnotations(), v1beta2.AnnotationRequestedAt)
	})
	return err
}

func (c *controller) patchReplication(
	ctx context.Context, r *replication.Replication, change func(*replication.Replication),
) (*replication.Replication, error) {
	after := r.Clone()
	change(after)
	return after, c.Patch(ctx, r.ID.Kind(), r.Object, after.Object)
}

// recordFailures records the errors of plan. It returns the retry delay, and whether there is an error to retry.
func (s *reconcileState) recordFailures(plan *replication.Plan) (time.Duration, bool) {
	now := time.Now()
	since := map[string]time.Time{}
	for _, err := range plan.Errors() {
		since[err.Subject] = cmp.Or(s.failingSince[err.Subject], now)
	}
	s.failingSince = since
	s.failedItems = sets.New[objectkey.Key]()
	for _, item := range plan.Items {
		if item.Err != nil {
			s.failedItems.Insert(item.Key)
		}
	}

	delay := maxRetryDelay
	for _, start := range since {
		age := now.Sub(start)
		delay = min(delay, age)
		if age < failureGracePeriod {
			delay = min(delay, failureGracePeriod-age)
		}
	}
	return max(delay, minRetryDelay), len(since) > 0
}

func (s *reconcileState) newSeverityFunc(r *replication.Replication) replication.SeverityFunc {
	// Ready=False can predate a restart of the operator, and then gets no second grace period.
	failed := r.HasReadyStatus(metav1.ConditionFalse)
	return func(err *replication.PlanError) replication.Severity {
		severity := replication.GetSeverity(err)
		if severity == replication.Retryable && !failed && time.Since(s.failingSince[err.Subject]) < failureGracePeriod {
			return replication.Waiting
		}
		return severity
	}
}
