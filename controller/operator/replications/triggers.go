package replications

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/condition"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
)

const (
	// triggerDebounceDelay combines a burst of changes into one resync.
	triggerDebounceDelay = 250 * time.Millisecond
	// triggerSyncTimeout limits how long a reconcile takes to look up resources and to wait for its new watches.
	triggerSyncTimeout = 2 * time.Second
	// These limit the evaluations of matchConditions that share a triggerBudget.
	maxEvaluationsPerSecond = 20
	maxEvaluationBurst      = 500
)

// A triggerRegistry has the trigger watches of all replications. Replications do not share watches, because their ServiceAccounts
// have different permissions.
type triggerRegistry struct {
	*controller
	ctx context.Context

	mu      sync.Mutex
	byID    map[replication.ID]*triggerSet
	budgets map[budgetKey]*triggerBudget
}

// A budgetKey has either the tenant of a TenantResource or the name of a GlobalTenantResource.
type budgetKey struct{ tenant, globalName string }

// A triggerBudget is what the triggers of one budgetKey use.
type triggerBudget struct {
	watchCount, byteCount atomic.Int64
	evaluations           flowcontrol.PassiveRateLimiter
	// setCount is guarded by triggerRegistry.mu.
	setCount int
}

// triggerSetKey has the inputs of a triggerSet, which is replaced when one changes.
type triggerSetKey struct {
	uid        types.UID
	generation int64
	account    v1beta2.ServiceAccountReference
	budgetKey
}

// A triggerSet has the watches of one replication. Only that replication's reconciles access the map watches, so it needs no lock.
type triggerSet struct {
	key      triggerSetKey
	id       replication.ID
	registry *triggerRegistry
	client   *impersonatedClient
	budget   *triggerBudget
	interval time.Duration

	triggers         map[schema.GroupVersionResource]replication.Triggers
	validationErrors []*replication.PlanError
	watches          map[schema.GroupVersionResource]*triggerWatch

	mu sync.Mutex
	// dueAt is the time of the pending resync, or zero. lastResyncAt is that of the previous one.
	dueAt, lastResyncAt time.Time
}

func newTriggerRegistry(ctx context.Context, c *controller) *triggerRegistry {
	return &triggerRegistry{controller: c, ctx: ctx, byID: map[replication.ID]*triggerSet{}, budgets: map[budgetKey]*triggerBudget{}}
}

// syncWatches starts the watches that r needs. It returns an error for each trigger that does not work, and whether a resync is due.
func (reg *triggerRegistry) syncWatches(r *replication.Replication, client *impersonatedClient) ([]*replication.PlanError, bool) {
	key := triggerSetKey{uid: r.GetUID(), generation: r.GetGeneration(), account: client.name}
	if r.ID.IsGlobal() {
		key.globalName = r.ID.Name
	} else {
		key.tenant = reg.View.TenantName(r.ID.Namespace)
	}
	if len(r.Spec.Triggers) == 0 || r.IsTerminating() {
		reg.stopWatches(r.ID)
		return nil, false
	}

	set := reg.getSet(r.ID)
	isNew := set == nil || set.key != key
	if isNew {
		reg.stopWatches(r.ID)
		set = reg.addSet(r, key, client)
	}
	return set.startWatches(r), set.consumeResync() || isNew
}

func (reg *triggerRegistry) getSet(id replication.ID) *triggerSet {
	reg.mu.Lock()
	defer reg.mu.Unlock()
	return reg.byID[id]
}

func (reg *triggerRegistry) addSet(r *replication.Replication, key triggerSetKey, client *impersonatedClient) *triggerSet {
	set := &triggerSet{
		key:              key,
		id:               r.ID,
		registry:         reg,
		client:           client,
		triggers:         r.GroupTriggers(),
		validationErrors: r.CheckTriggers(),
		watches:          map[schema.GroupVersionResource]*triggerWatch{},
	}
	set.interval, _ = r.TriggerInterval() // validationErrors has the error.

	reg.mu.Lock()
	defer reg.mu.Unlock()
	if reg.budgets[key.budgetKey] == nil {
		limiter := flowcontrol.NewTokenBucketPassiveRateLimiter(maxEvaluationsPerSecond, maxEvaluationBurst)
		reg.budgets[key.budgetKey] = &triggerBudget{evaluations: limiter}
	}
	set.budget = reg.budgets[key.budgetKey]
	set.budget.setCount++
	reg.byID[r.ID] = set
	return set
}

func (reg *triggerRegistry) stopWatches(id replication.ID) {
	set := reg.getSet(id)
	if set == nil {
		return
	}
	for _, w := range set.watches {
		w.stop()
	}
	set.budget.watchCount.Add(-int64(len(set.watches)))

	reg.mu.Lock()
	defer reg.mu.Unlock()
	delete(reg.byID, id)
	set.budget.setCount--
	if set.budget.setCount == 0 {
		delete(reg.budgets, set.key.budgetKey)
	}
}

// startWatches starts the watches that are missing, and returns the first error of each trigger.
func (s *triggerSet) startWatches(r *replication.Replication) []*replication.PlanError {
	ctx, cancel := context.WithTimeout(s.registry.ctx, triggerSyncTimeout)
	defer cancel()
	errs := slices.Clone(s.validationErrors)
	for i, trigger := range r.Spec.Triggers {
		if err := s.watchTrigger(ctx, trigger); err != nil {
			errs = append(errs, replication.NewTriggerError(i, err))
		}
	}
	return errs
}

// watchTrigger ignores a combination that is not served, such as secrets in apps, if the trigger has another for the same resource.
func (s *triggerSet) watchTrigger(ctx context.Context, trigger v1beta2.Trigger) error {
	var firstErr error
	unserved := sets.New(trigger.Resources...)
	for _, resource := range replication.ListTriggerResources(trigger) {
		if s.triggers[resource] == nil {
			return nil // validationErrors has the error.
		}
		if err := s.watchResource(ctx, resource); !meta.IsNoMatchError(err) {
			unserved.Delete(resource.Resource)
			firstErr = cmp.Or(firstErr, err)
		}
	}
	if len(unserved) > 0 {
		return replication.NewRetryableError("the cluster has no resource %s in the groups %q at the versions %q",
			sets.List(unserved)[0], trigger.APIGroups, trigger.APIVersions)
	}
	return firstErr
}

func (s *triggerSet) watchResource(ctx context.Context, resource schema.GroupVersionResource) error {
	if s.watches[resource] == nil {
		if ctx.Err() != nil {
			return condition.NewWaitingError("waiting for the earlier triggers' watches")
		}
		if err := s.checkResource(resource); err != nil {
			return err
		}
		if s.budget.watchCount.Add(1) > replication.MaxTriggerWatches {
			s.budget.watchCount.Add(-1)
			return fmt.Errorf("watching %s exceeds the limit of %d watches for the triggers of each tenant or GlobalTenantResource: remove some",
				resource.GroupResource(), replication.MaxTriggerWatches)
		}
		s.watches[resource] = startTriggerWatch(s, resource)
	}
	return s.watches[resource].waitForSync(ctx)
}

// checkResource returns an error unless resource is served and namespaced.
func (s *triggerSet) checkResource(resource schema.GroupVersionResource) error {
	mapper := s.registry.GetRESTMapper()
	var mapping *meta.RESTMapping
	kind, err := mapper.KindFor(resource)
	if err == nil {
		mapping, err = mapper.RESTMapping(kind.GroupKind(), kind.Version)
	}
	switch {
	// The mapper also accepts a singular name, and takes an empty group for any.
	case meta.IsNoMatchError(err), meta.IsAmbiguousError(err), err == nil && mapping.Resource != resource:
		return &meta.NoResourceMatchError{PartialResource: resource}
	case err != nil:
		return condition.NewWaitingError("look up %s: %w", resource.GroupResource(), err)
	case mapping.Scope.Name() != meta.RESTScopeNameNamespace:
		return fmt.Errorf("%s is cluster-scoped, and a trigger watches only namespaced resources", resource.GroupResource())
	}
	return nil
}

func (s *triggerSet) isResyncPending() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.dueAt.IsZero()
}

// scheduleResync schedules a resync no earlier than interval after the previous one. It does not postpone a pending one.
func (s *triggerSet) scheduleResync() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dueAt.IsZero() {
		s.dueAt = time.Now().Add(max(triggerDebounceDelay, time.Until(s.lastResyncAt.Add(s.interval))))
		s.enqueueAt(s.dueAt)
	}
}

// consumeResync reports whether the pending resync is due, and then records it as started.
func (s *triggerSet) consumeResync() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.dueAt.IsZero():
		return false
	case time.Now().Before(s.dueAt):
		s.enqueueAt(s.dueAt) // The queue keeps only the earliest time of a request.
		return false
	}
	s.dueAt = time.Time{}
	s.lastResyncAt = time.Now()
	return true
}

func (s *triggerSet) enqueueAt(dueAt time.Time) {
	s.registry.enqueueAfter(s.id, time.Until(dueAt))
}
