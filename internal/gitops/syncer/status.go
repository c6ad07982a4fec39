package syncer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"

	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

func (it *item) newObjectStatus() Object {
	result := Object{Key: it.key, Position: it.position, Hook: it.hook, Action: it.action, State: Succeeded}
	if it.object != nil {
		result.Wave = it.step.String()
	}
	if it.getLive().exists() {
		result.trackingConflict = it.watcher.getTrackingConflict(it.key)
	}
	return result
}

// buildReport evaluates each object, and derives the state of the sync from the results.
func (s *Syncer) buildReport() Report {
	p := s.plan
	report := Report{
		Name: s.Name, Revision: p.commit.Commit, Sync: Synced, Health: health.HealthStatusHealthy,
		Objects: make([]Object, 0, len(p.desired)), Warnings: slices.Concat(p.manifestWarnings, p.warnings),
	}
	s.recordProgress()

	var watchErr error
	failed := newFailedDependencies()
	hasUnobserved := false
	for _, w := range slices.Concat(p.waves, p.syncFailWaves) {
		for it := range w.items {
			if it.hook && it.watcher == nil && it.err == nil {
				continue // It has not run.
			}
			result := s.evaluateItem(it, w.reached)
			if it.err != nil {
				if cause, found := failed.findCause(it); found {
					result.State = Pending
					result.Reason = ""
					result.Message = fmt.Sprintf("it depends on %s, which could not be applied", cause)
				} else if w.reached {
					failed.add(it)
				}
			}
			if err := it.getWatchError(); err != nil {
				result = it.newObjectStatus()
				result.State = Pending
				result.Health = health.HealthStatusUnknown
				watchErr = cmp.Or(watchErr, err)
			}
			report.Objects = append(report.Objects, result)
			if it.hook {
				continue
			}
			hasUnobserved = hasUnobserved || it.watcher == nil
			if !it.cachedInSync {
				report.Sync = OutOfSync
			}
			if health.IsWorse(report.Health, result.Health) && !it.ignoresHealth() {
				report.Health = result.Health
			}
		}
	}
	if hasUnobserved && report.Health == health.HealthStatusHealthy {
		report.Health = health.HealthStatusUnknown
	}

	s.reportPruneCandidates(&report)
	report.Warnings = append(report.Warnings, report.listTrackingWarnings()...)
	if report.Sync == Synced && !s.isPruneSearchComplete() {
		report.Sync = SyncUnknown
	}
	if watchErr != nil {
		report.Sync = SyncUnknown
		watchErr = fmt.Errorf("watch the cluster: %w", watchErr)
	}
	p.watchRetry.recordAttempt(s.Clock.Now(), watchErr)
	s.setSyncState(&report)
	return report
}

const annotationIgnoreHealth = "argocd.argoproj.io/ignore-healthcheck"

func (it *item) ignoresHealth() bool {
	return getAnnotation(it.object, annotationIgnoreHealth) == "true"
}

// recordProgress updates lastProgressTime while an object that this sync wrote is Progressing, because a denied write
// may depend on it.
func (s *Syncer) recordProgress() {
	p := s.plan
	if p.finished {
		return
	}
	for _, w := range p.waves {
		for it := range w.items {
			if it.action != "" && it.getLive().isProgressing() {
				p.lastProgressTime = s.Clock.Now()
				return
			}
		}
	}
}

func (s *Syncer) evaluateItem(it *item, reached bool) Object {
	result := it.newObjectStatus()
	live := it.getLive()
	inSync := it.isInSync(live)
	if live.exists() && live.health != nil {
		result.Health = live.health.Status
	} else if !live.exists() && it.watcher != nil && !it.hook {
		result.Health = health.HealthStatusMissing
	}
	if result.Health != health.HealthStatusDegraded {
		it.degradedSince = time.Time{}
	}
	switch {
	case it.hookState.done:
	case !reached || it.watcher == nil && it.err == nil:
		result.State = Pending
	case it.err != nil:
		s.evaluateRetryState(&result, &it.retryState, ReasonApplyFailed)
	case !inSync && it.action == "":
		result.State = Pending
	case !inSync:
		result.State = Progressing
		result.Message = "another writer keeps changing it"
	case live.health != nil && result.Health != health.HealthStatusHealthy:
		s.evaluateHealth(&result, it, live.health)
	}
	if result.Action == "" && inSync {
		result.Action = Unchanged
	}
	return result
}

func (s *Syncer) evaluateRetryState(result *Object, retry *retryState, reason Reason) {
	result.State = Progressing
	result.Message = retry.err.Error()
	s.isRetryDue(retry) // Only requests the reconcile for the retry.
	if retry.isPermanent(s.plan.lastProgressTime) {
		result.setFailed(reason, result.Message)
	}
	if terminalErr, ok := errors.AsType[*terminalError](retry.err); ok {
		result.Reason = terminalErr.reason
	}
}

func (s *Syncer) evaluateHealth(result *Object, it *item, status *health.HealthStatus) {
	result.Message = string(status.Status)
	if status.Message != "" {
		result.Message += ": " + status.Message
	}
	blocksLaterWaves := it.hook || syncorder.BlocksLaterWaves(it.key.GroupKind(), status.Status)
	isDegraded := status.Status == health.HealthStatusDegraded
	if s.plan.finished && it.ignoresHealth() || !blocksLaterWaves && !isDegraded {
		return
	}

	result.State = Progressing
	if !isDegraded {
		return
	}
	if it.degradedSince.IsZero() {
		it.degradedSince = s.Clock.Now()
	}
	since := it.degradedSince
	if !blocksLaterWaves {
		since = getLaterTime(since, s.plan.lastProgressTime) // A later wave may still resolve it.
	}
	if s.timer.checkDue(since.Add(failureGracePeriod)) {
		result.setFailed(ReasonUnhealthy, result.Message)
	}
}

func (s *Syncer) reportPruneCandidates(report *Report) {
	p := s.plan
	deleted := maps.Clone(p.candidatesByKey)
	// A missing confirmation fails the sync only after the rest of the commit is applied and pruned.
	isIncomplete := func(object Object) bool { return object.State == Pending || object.State == Progressing }
	hasRemainingWork := slices.ContainsFunc(report.Objects, isIncomplete) ||
		slices.ContainsFunc(p.candidates, func(c *pruneCandidate) bool { return c.removal.Decision == syncorder.Delete })
	for _, candidate := range p.candidates {
		delete(deleted, candidate.key)
		result := candidate.newObjectStatus()
		switch {
		case candidate.removal.Decision != syncorder.Delete:
			result.Action = Kept
			result.Message = candidate.removal.Reason
			if candidate.removal.Decision == syncorder.Unconfirmed {
				result.State = Pending
				if !hasRemainingWork {
					result.setFailed(ReasonConsentNeeded, result.Message)
				}
			}
		case candidate.isTerminating():
			result.State = Progressing
			result.Message = "it is being deleted"
			if finalizers := candidate.removal.Object.GetFinalizers(); len(finalizers) > 0 {
				result.Message += fmt.Sprintf(", and has the finalizers %v", finalizers)
			}
		case candidate.err != nil:
			s.evaluateRetryState(&result, &candidate.retryState, ReasonPruneFailed)
		default:
			result.State = Pending
		}
		report.Objects = append(report.Objects, result)
		report.Sync = OutOfSync
	}
	for _, key := range slices.SortedFunc(maps.Keys(deleted), objectkey.Key.Compare) {
		if deleted[key].action == Pruned {
			report.Objects = append(report.Objects, deleted[key].newObjectStatus())
		}
	}
}

// setSyncState sets the state, reason and message of report.
func (s *Syncer) setSyncState(report *Report) {
	p := s.plan
	notReady := report.ListNotReady()
	subject := SummarizeObjects(notReady)
	for _, retry := range []*retryState{&p.watchRetry, &p.searchRetry, &p.finalizeRetry} {
		if retry.err != nil && len(notReady) == 0 {
			var result Object
			s.evaluateRetryState(&result, retry, ReasonClusterUnavailable)
			notReady = append(notReady, result)
			subject = result.Message
		}
	}

	hasPending := slices.ContainsFunc(report.Objects, func(result Object) bool { return result.State == Pending })
	if len(notReady) == 0 && !hasPending && p.finished {
		report.State = Succeeded
		p.waitingSince = time.Time{}
		return
	}
	if p.waitingSince.IsZero() {
		p.waitingSince = s.Clock.Now()
	}
	subject = cmp.Or(subject, "the rest of the commit to be applied")
	switch {
	case len(notReady) > 0 && notReady[0].State == Failed:
		report.setFailed(notReady[0].Reason, subject)
	case s.timer.checkDue(p.waitingSince.Add(s.Timeout)):
		report.setFailed(ReasonTimedOut, fmt.Sprintf("timed out after %v waiting for %s", s.Timeout, subject))
	default:
		report.State = Progressing
		report.Message = "waiting for " + subject
	}
}
