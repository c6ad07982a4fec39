package syncer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	"k8s.io/client-go/util/workqueue"

	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
)

// reconcile makes the writes that are possible now, and returns a report. After writeCtx ends, only SyncFail hooks are written.
func (s *Syncer) reconcile(ctx, writeCtx context.Context) Report {
	s.timer.reset()
	if s.plan.scopeMismatch {
		if err := s.startPlan(ctx, s.plan.commit); err != nil {
			return s.buildStalledReport(s.plan.commit, err)
		}
		s.plan.replanned = true
	}

	p := s.plan
	unblocked := s.syncWaves(writeCtx, p.waves)
	s.pruneObjects(writeCtx)
	if unblocked && !p.finished {
		p.finished = s.deleteSucceededHooks(writeCtx, p.waves)
	}
	s.updateRecord(writeCtx)

	report := s.buildReport()
	if report.State == Failed && !p.finished && len(p.syncFailWaves) > 0 {
		if s.runFailureHooks(ctx) {
			report = s.buildReport()
		} else {
			report.State = Progressing
		}
	}
	s.addFailureCause(ctx, &report)
	return report
}

// syncWaves syncs waves in order until one blocks the rest, and reports whether none did.
func (s *Syncer) syncWaves(ctx context.Context, waves []*wave) bool {
	unblocked := true
	for i, w := range waves {
		w.reached = unblocked || s.plan.finished
		if !w.reached {
			continue
		}
		s.syncWave(ctx, w)
		for it := range w.items {
			unblocked = unblocked && it.isDone() && (i == len(waves)-1 || !it.blocksLaterWaves())
		}
	}
	return unblocked
}

func (s *Syncer) syncWave(ctx context.Context, w *wave) {
	for _, batch := range w.batches {
		if ctx.Err() != nil {
			return
		}
		ready := s.selectReadyItems(ctx, batch)
		if batch[0].hook {
			s.runHooks(ctx, ready)
			continue
		}
		s.applyItems(ctx, ready)
		if syncorder.IsPrerequisite(batch[0].key.GroupKind()) && slices.ContainsFunc(batch, s.isConverging) {
			return
		}
	}
}

// isConverging reports whether it was first written less than prerequisiteTimeout ago and is still Progressing.
func (s *Syncer) isConverging(it *item) bool {
	live := it.getLive()
	isFirstWrite := it.action != "" && it.reapplyCount == 0
	return isFirstWrite && live.isProgressing() && !s.timer.checkDue(it.lastWriteTime.Add(prerequisiteTimeout))
}

// selectReadyItems starts the watches for batch, and returns the items that are watched and not in a retry backoff.
func (s *Syncer) selectReadyItems(ctx context.Context, batch []*item) []*item {
	var (
		ready   []*item
		kind    apiKind
		kindErr error
		// The items of a batch share their kind, and most share a namespace.
		watchErrs = map[string]error{}
	)
	for _, it := range batch {
		if it.hookState.done {
			continue
		}
		if it.err != nil && !it.hook && it.isInSync(it.getLive()) {
			it.retryState = retryState{} // Another writer resolved the difference.
		}
		if !s.isRetryDue(&it.retryState) {
			continue
		}
		if it.watcher == nil {
			if kind.Empty() && kindErr == nil {
				kind, kindErr = s.cluster.findKind(ctx, it.object.GroupVersionKind())
			}
			if kindErr == nil && kind.namespaced != (it.key.Namespace != "") {
				kindErr = s.handleScopeMismatch(it)
			}
			err := cmp.Or(kindErr, watchErrs[it.key.Namespace])
			if err == nil {
				it.watcher, err = s.watches.ensureWatcher(ctx, kind, it.key.Namespace)
				watchErrs[it.key.Namespace] = err
			}
			s.recordResult(ctx, it, "", err)
			if err != nil {
				continue
			}
		}
		if it.getWatchError() == nil {
			ready = append(ready, it)
		}
	}
	return ready
}

// handleScopeMismatch returns the error for an item whose kind has another scope than the plan assumed.
// If the kind was unknown at that time, it also requests a new plan, once.
func (s *Syncer) handleScopeMismatch(it *item) error {
	if syncorder.HasOption(it.object, common.SyncOptionSkipDryRunOnMissingResource) && !s.plan.replanned {
		s.plan.scopeMismatch = true
		s.timer.requeueAt(s.Clock.Now())
	}
	return fmt.Errorf("the cluster serves %s in another scope than expected", it.key.Kind)
}

// applyItems writes the items that differ from the cluster.
func (s *Syncer) applyItems(ctx context.Context, items []*item) {
	items = slices.DeleteFunc(items, func(it *item) bool { return it.isInSync(it.getLive()) })
	// An applied object that has changed since gets a dry run first, which shows whether an apply would change it.
	toDryRun := slices.DeleteFunc(slices.Clone(items), func(it *item) bool {
		return !it.isApplied(it.comparedLive) || it.err != nil || it.dryRunLive == it.comparedLive
	})
	workqueue.ParallelizeUntil(ctx, parallelism, len(toDryRun), func(i int) {
		it := toDryRun[i]
		it.dryRunLive = it.comparedLive
		if result, err := s.cluster.applyItem(ctx, it, dryRunAll); err == nil {
			it.recordConverged(result)
		}
	})

	var tasks []*task
	for _, it := range items {
		if !it.isInSync(it.getLive()) && s.timer.checkDue(it.getSelfHealTime()) {
			tasks = append(tasks, &task{item: it})
		}
	}
	s.executeTasks(ctx, tasks)
}

// recordResult records an attempt to write it, and notifies the Observer if the object changed.
func (s *Syncer) recordResult(ctx context.Context, it *item, action Action, err error) {
	if err != nil && ctx.Err() != nil {
		return // A canceled request is not a failure of the item.
	}
	s.recordAndRequeue(&it.retryState, err)
	if err != nil || action == "" || action == Unchanged {
		return
	}

	now := s.Clock.Now()
	it.reapplyCount++
	if now.Sub(it.lastWriteTime) > backoffResetPeriod {
		it.reapplyCount = 0
	}
	it.action = action
	it.lastWriteTime = now
	it.degradedSince = time.Time{}
	s.plan.lastProgressTime = now
	s.Observer.OnWrite(it.newObjectStatus())
}

// isDone reports whether an object is in sync, healthy or not, or a hook has succeeded.
func (it *item) isDone() bool {
	if it.hook {
		return it.hookState.done
	}
	return it.err == nil && it.isInSync(it.getLive()) && it.getWatchError() == nil
}

// blocksLaterWaves reports whether later waves must wait for the health of an item that is done.
func (it *item) blocksLaterWaves() bool {
	live := it.comparedLive
	return !it.hook && live.health != nil && syncorder.BlocksLaterWaves(it.key.GroupKind(), live.health.Status)
}

// isFullyApplied reports whether every declared object is in the cluster, healthy or not.
func (p *plan) isFullyApplied() bool {
	for _, w := range p.waves {
		for it := range w.items {
			if w.Phase != common.SyncPhasePostSync && !it.isDone() {
				return false
			}
		}
	}
	return true
}

// updateRecord stores that the plan has finished, and removes the scopes and watches that have no objects left.
func (s *Syncer) updateRecord(ctx context.Context) {
	p := s.plan
	if !p.finished || !s.isRetryDue(&p.finalizeRetry) {
		return
	}
	next := record{scopes: p.scopes.union(p.getCandidateScopes()), syncedDigest: p.digest, runCount: s.record.runCount}
	next.skipped = s.selectSkippedDigests()
	if s.record.syncedDigest != p.digest {
		next.runCount++
	}
	err := s.saveRecord(ctx, next)
	s.recordAndRequeue(&p.finalizeRetry, err)
	if err != nil {
		return
	}
	s.watches.retainWatchers(func(w *watcher) bool {
		namespaces := next.scopes[w.kind.GroupKind()]
		return namespaces.Has(w.namespace) || w.namespace == "" && len(namespaces) > 0
	})
}
