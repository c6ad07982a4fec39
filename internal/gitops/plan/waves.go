package plan

import (
	"slices"
	"strings"

	enginehealth "github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/internal/gitops/application"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
)

// blocker is the reason why a wave cannot complete.
type blocker struct {
	message string
	// denied is set if the write was denied, which also defers pruning.
	denied bool
	// argoOnly is set if it blocks Argo CD but not capstan sync.
	argoOnly bool
	// failsSync is set if Argo CD fails the sync instead of waiting.
	failsSync bool
	// isResolved is set if the wave completed after all, because other syncs made progress.
	isResolved bool
}

// runSyncs runs the syncs concurrently, in rounds. In each round, every sync applies its next wave or repeats a blocked one.
// Unlike a real sync, one that no other sync can unblock continues with its next wave, so that one run finds every error.
func (r *revision) runSyncs() {
	for pending := filter(r.syncs, hasWavesLeft); len(pending) > 0; pending = filter(pending, hasWavesLeft) {
		active := filter(pending, hasStarted)
		syncsByPlanner := map[*planner][]*appSync{}
		for _, s := range active {
			syncsByPlanner[s.planner] = append(syncsByPlanner[s.planner], s)
		}
		hasAppliedNewWave := slices.ContainsFunc(active, func(s *appSync) bool { return !s.isWaiting })
		var blocked []*appSync
		for _, p := range r.planners {
			blocked = append(blocked, p.applyRound(syncsByPlanner[p])...)
		}

		waiting := sets.New(blocked...)
		for _, s := range pending {
			if s.isAwaited && hasStarted(s) {
				waiting.Insert(s.parent)
			}
		}
		completed := filter(active, func(s *appSync) bool { return !waiting.Has(s) })
		if len(completed) == 0 && !hasAppliedNewWave {
			completed = selectSyncsToForce(blocked, active)
		}
		for _, s := range completed {
			s.waveIndex++
			s.isWaiting = false
		}
	}
}

func hasWavesLeft(s *appSync) bool { return s.waveIndex < len(s.waves) }

// hasStarted reports whether the Application exists, which it does once the wave of its parent that declares it is applied.
func hasStarted(s *appSync) bool { return !s.isCreatedByParent() || s.declaration.isScheduled }

// selectSyncsToForce returns the syncs that advance to their next wave when no sync can make progress. It prefers those whose later
// waves may unblock other syncs, which would otherwise each report the same cause.
func selectSyncsToForce(blocked, active []*appSync) []*appSync {
	mayUnblockOthers := func(s *appSync) bool {
		return slices.ContainsFunc(s.items, func(it *item) bool {
			return !it.isScheduled && (it.key.Namespace != s.namespace || it.key.Group == application.GroupVersion.Group)
		})
	}
	hasLaterWaves := func(s *appSync) bool { return s.waveIndex < len(s.waves)-1 }
	for _, candidates := range [][]*appSync{filter(blocked, mayUnblockOthers), filter(blocked, hasLaterWaves), blocked} {
		if len(candidates) > 0 {
			return candidates
		}
	}
	return active
}

// applyRound applies the current waves of syncs together, so that each pool is decided once, and returns the blocked syncs.
func (p *planner) applyRound(syncs []*appSync) []*appSync {
	var waveItems, newItems []*item
	for _, s := range syncs {
		items := s.waves[s.waveIndex].items
		waveItems = append(waveItems, items...)
		if !s.isWaiting {
			newItems = append(newItems, items...)
		}
		s.isWaiting = true
	}
	if len(waveItems) == 0 {
		return nil
	}
	for _, it := range newItems {
		it.isScheduled = true
	}
	waveItems = sortItems(waveItems)
	p.applyItems(sortItems(newItems))
	p.retryDeniedItems(waveItems)
	p.pruneEarly(waveItems)

	p.updateHealth(filter(waveItems, func(it *item) bool { return it.sync.waitsForHealth() }))
	return filter(syncs, (*appSync).recordBlockers)
}

// sortItems sorts items into apply order. It removes repetitions, since Applications can share a destination namespace.
func sortItems(items []*item) []*item {
	slices.SortStableFunc(items, func(a, b *item) int { return a.key.Compare(b.key) })
	return slices.Compact(items)
}

func (p *planner) applyItems(items []*item) {
	items = filter(items, func(it *item) bool { return it.decoded != nil })
	for batch := range syncorder.BatchByKind(items, func(it *item) schema.GroupKind { return it.key.GroupKind() }) {
		requests := make([]simulator.ApplyRequest, len(batch))
		for i, it := range batch {
			requests[i] = simulator.ApplyRequest{Object: it.decoded, Author: it.sync.author, CreateOnly: it.isCreateOnly()}
		}
		for i, result := range p.cluster.Apply(requests) {
			it := batch[i]
			if result.Workload != nil {
				p.downgradeDenials(it.key.Namespace, &result.Workload.Decision)
			}
			if it.isSent && !result.Changed && !it.IsDenied() {
				it.Workload = result.Workload
			} else {
				it.Result = result
				it.isSent = true
			}
		}
	}
}

// retryDeniedItems reconciles the cluster and reapplies the denied items, until their number stops decreasing.
func (p *planner) retryDeniedItems(items []*item) {
	for previousCount := -1; ; previousCount = len(items) {
		p.cluster.Reconcile()
		items = filter(items, func(it *item) bool { return len(it.listDenials()) > 0 })
		if len(items) == 0 || len(items) == previousCount {
			return
		}
		p.applyItems(items)
	}
}

// listDenials returns the denials of the pods of an admitted workload, and otherwise those of the object.
func (it *item) listDenials() []string {
	if it.Workload != nil {
		return it.Workload.Denials
	}
	return it.Denials
}

// waitsForHealth reports whether anything waits until the current wave is healthy.
func (s *appSync) waitsForHealth() bool {
	return s.isAwaited || s.waveIndex < len(s.waves)-1
}

// recordBlockers updates the blockers of the items in the current wave, and reports whether any still blocks it.
func (s *appSync) recordBlockers() bool {
	isBlocked := false
	for _, it := range s.waves[s.waveIndex].items {
		if it.sync != s {
			continue // It is the destination namespace, which another sync declares.
		}
		current := it.findBlocker()
		switch {
		case current != nil:
			current.failsSync = current.failsSync || it.blocker != nil && it.blocker.failsSync
			it.blocker = current
			isBlocked = true
		case it.blocker != nil && it.step == s.waves[s.waveIndex].Step:
			it.blocker.isResolved = true
		}
	}
	return isBlocked
}

func (it *item) findBlocker() *blocker {
	switch {
	case it.decoded == nil:
	case it.IsDenied():
		return &blocker{message: strings.Join(it.Denials, "; "), denied: true, failsSync: true}
	case !it.sync.waitsForHealth(), it.health == nil, it.health.Status == enginehealth.HealthStatusUnknown:
	case syncorder.BlocksLaterWaves(it.key.GroupKind(), it.health.Status):
		return &blocker{message: it.health.Message, failsSync: it.health.Status == enginehealth.HealthStatusDegraded}
	case it.health.Status == enginehealth.HealthStatusSuspended:
		return &blocker{message: it.health.Message, argoOnly: true}
	}
	return nil
}
