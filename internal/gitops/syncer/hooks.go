package syncer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/hook"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
)

// hookState tracks one run of a hook. Hooks get no finalizer, so one that remains after a killed sync never blocks
// the deletion of its namespace.
type hookState struct {
	runningUID types.UID
	done       bool
}

// buildHookObject returns the object for one run of a hook. Its digest includes runID, so a restarted sync finds
// the run and does not repeat it.
func buildHookObject(desired *unstructured.Unstructured, owner owner, runID string, phase common.SyncPhase) *unstructured.Unstructured {
	object := syncorder.CopyForApply(desired)
	if object.GetName() == "" {
		object.SetName(fmt.Sprintf("%.45s%s-%.8s", object.GetGenerateName(), strings.ToLower(string(phase)), runID))
	}
	owner.setTrackingMetadata(object, runID)
	return object
}

func (s *Syncer) runHooks(ctx context.Context, hooks []*item) {
	for _, it := range hooks {
		if it.hookState.runningUID == "" {
			action, err := s.startHook(ctx, it)
			// A restart does not reset failureCount, so that the delay between failed runs grows.
			failureCount := it.failureCount
			s.recordResult(ctx, it, action, err)
			it.failureCount = max(it.failureCount, failureCount)
		}
		if it.hookState.runningUID != "" {
			s.updateHookState(ctx, it)
		}
	}
}

func (s *Syncer) startHook(ctx context.Context, it *item) (Action, error) {
	// Read from the API server: the watch does not cover a previous run by another tool.
	previous, err := it.newResourceClient().Get(ctx, it.key.Name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return "", err
	}
	if err == nil {
		if err := s.owner.checkAdoptable(previous); err != nil {
			return "", err
		}
		live := s.watches.newLiveObject(previous.DeepCopy())
		// A Job or Pod cannot be restarted, so it is recreated regardless of its delete policy.
		recreate := !syncorder.RequiresPruneConfirmation(it.key.GroupKind()) &&
			(hasPolicy(it, common.HookDeletePolicyBeforeHookCreation) || it.key.Kind == "Job" || it.key.Kind == "Pod")
		switch {
		case live.terminating:
			return "", errPreviousRun
		case it.isApplied(live) && !hasHookFailed(live):
			it.watcher.Assume(previous)
			it.hookState.runningUID = previous.GetUID()
			return "", nil
		case recreate:
			if err := s.cluster.deleteObject(ctx, it, previous); err != nil {
				return "", err
			}
			return "", errPreviousRun
		}
	}

	stored, err := s.cluster.applyItem(ctx, it, nil)
	if err != nil {
		return "", err
	}
	it.hookState.runningUID = stored.GetUID()
	it.watcher.Assume(stored)
	return Created, nil
}

const errPreviousRun = waitError("its previous run is being deleted")

func (s *Syncer) updateHookState(ctx context.Context, it *item) {
	live := it.getLive()
	message := "it was deleted before it finished"
	switch {
	case live == nil || live.GetUID() != it.hookState.runningUID:
	case live.health == nil || live.health.Status == health.HealthStatusHealthy:
		it.hookState.done = true
		it.retryState = retryState{}
		return
	case hasHookFailed(live):
		message = live.health.Message
		if hasPolicy(it, common.HookDeletePolicyHookFailed) {
			_ = s.deleteHook(ctx, it) // If this fails, the next run deletes it.
		}
	case live.exists():
		return
	}
	it.hookState = hookState{}
	s.recordResult(ctx, it, "", &terminalError{ReasonHookFailed, "the hook failed: " + message})
}

func hasHookFailed(live *liveObject) bool {
	return live.health != nil && (live.health.Status == health.HealthStatusDegraded || live.health.Status == health.HealthStatusUnknown)
}

func hasPolicy(it *item, policy common.HookDeletePolicy) bool {
	return slices.Contains(hook.DeletePolicies(it.object), policy)
}

func (s *Syncer) deleteHook(ctx context.Context, it *item) error {
	live := it.getLive()
	if it.isApplied(live) && !live.terminating && !syncorder.RequiresPruneConfirmation(it.key.GroupKind()) {
		return s.cluster.deleteObject(ctx, it, live.Unstructured)
	}
	return nil
}

// deleteSucceededHooks deletes the succeeded hooks with the policy HookSucceeded, and reports whether all deletions
// succeeded. It is called after the last wave, because one hook may depend on another.
func (s *Syncer) deleteSucceededHooks(ctx context.Context, waves []*wave) bool {
	p := s.plan
	if !s.isRetryDue(&p.finalizeRetry) {
		return false
	}
	for _, w := range waves {
		for it := range w.items {
			if !it.hook || !it.hookState.done || !hasPolicy(it, common.HookDeletePolicyHookSucceeded) {
				continue
			}
			if err := s.deleteHook(ctx, it); err != nil {
				s.recordAndRequeue(&p.finalizeRetry, fmt.Errorf("delete the hook %s: %w", it.key, err))
				return false
			}
		}
	}
	p.finalizeRetry = retryState{}
	return true
}

// runFailureHooks runs the SyncFail hooks, once for each plan, and reports whether they have ended.
func (s *Syncer) runFailureHooks(ctx context.Context) bool {
	p := s.plan
	if p.failedAt.IsZero() {
		p.failedAt = s.Clock.Now()
	}
	if p.failureHooksDone {
		return true
	}
	p.failureHooksDone = s.syncWaves(ctx, p.syncFailWaves) || s.timer.checkDue(p.failedAt.Add(s.Timeout))
	for _, w := range p.syncFailWaves {
		for it := range w.items {
			p.failureHooksDone = p.failureHooksDone || it.err != nil && it.isPermanent(p.lastProgressTime)
		}
	}
	if p.failureHooksDone {
		s.deleteSucceededHooks(ctx, p.syncFailWaves)
	}
	return p.failureHooksDone
}
