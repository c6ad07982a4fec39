package syncer

import (
	"context"
	"time"

	"k8s.io/utils/clock"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
)

// LoadFunc fetches and renders the current commit of a source.
type LoadFunc func(context.Context) (source.Snapshot, error)

// loadResult is the result of one call of a LoadFunc.
type loadResult struct {
	source.Snapshot
	err error
}

// Watch calls load at each interval and keeps its latest commit applied, until ctx ends. While load fails or the commit
// cannot be started, Watch writes nothing and only reports the health of the previous commit.
func (s *Syncer) Watch(ctx context.Context, load LoadFunc, interval time.Duration) {
	defer s.watches.stopAll()
	loads := make(chan loadResult)
	go pollSource(ctx, s.Clock, load, interval, loads)

	var (
		latest     loadResult
		startRetry retryState
	)
	for ctx.Err() == nil {
		if next := s.waitForEvent(ctx, loads); next != nil {
			if !next.IsSameRendering(latest.Snapshot) {
				startRetry = retryState{}
			}
			latest = *next
		}

		isNewCommit := latest.err == nil && (s.plan == nil || !s.plan.commit.IsSameRendering(latest.Snapshot))
		if isNewCommit && ctx.Err() == nil && !s.Clock.Now().Before(startRetry.getRetryTime(time.Time{})) {
			err := s.startPlan(ctx, latest.Snapshot)
			startRetry.recordAttempt(s.Clock.Now(), err)
		}

		var report Report
		switch {
		case ctx.Err() != nil:
		case latest.err != nil:
			report = s.buildStalledReport(latest.Snapshot, latest.err)
		case startRetry.err != nil:
			report = s.buildStalledReport(latest.Snapshot, startRetry.err)
			s.timer.requeueAt(startRetry.getRetryTime(time.Time{}))
		default:
			report = s.reconcile(ctx, ctx)
		}
		if ctx.Err() == nil {
			s.Observer.OnReport(report)
		}
	}
}

// pollSource sends the result of load to results at each interval, and sooner after a failed fetch.
func pollSource(ctx context.Context, clock clock.Clock, load LoadFunc, interval time.Duration, results chan<- loadResult) {
	failureCount := 0
	for {
		commit, err := load(ctx)
		select {
		case results <- loadResult{commit, err}:
		case <-ctx.Done():
			return
		}

		// Quick retries after 401, 403 or 429 can lock the account or extend the rate limit.
		retriesEarly := err != nil && commit.Commit == "" && !source.IsAccessDenied(err)
		delay := interval
		if retriesEarly {
			failureCount++
			delay = getDelay(newBackoff(time.Second, interval), failureCount)
		} else {
			failureCount = 0
		}
		select {
		case <-clock.After(delay):
		case <-ctx.Done():
			return
		}
	}
}
