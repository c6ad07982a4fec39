package syncer

import (
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
)

const (
	// failureGracePeriod is how long an error or a Degraded status must last before it fails the sync. Controllers pass
	// through Degraded, and a webhook can deny an object that depends on one that was just written.
	failureGracePeriod = 5 * time.Second
	// denialGracePeriod replaces failureGracePeriod for a denial that no recent progress of this sync can explain.
	denialGracePeriod = 500 * time.Millisecond
	// prerequisiteTimeout is how long the rest of a wave waits for a Progressing prerequisite.
	// The wait must be bounded, because the prerequisite's controller can be later in the same wave.
	prerequisiteTimeout = 10 * time.Second
	// backoffResetPeriod is the time after an apply from which the next one no longer indicates a competing writer.
	backoffResetPeriod = 2 * time.Minute
)

var (
	transientBackoff = newBackoff(25*time.Millisecond, time.Minute)
	deletionBackoff  = newBackoff(25*time.Millisecond, time.Second)
	terminalBackoff  = newBackoff(failureGracePeriod, time.Minute)
	hookBackoff      = newBackoff(failureGracePeriod, 10*time.Minute)
	selfHealBackoff  = newBackoff(time.Second, time.Minute)
)

// maxDoublings is enough for each backoff to reach its cap.
const maxDoublings = 16

func newBackoff(initialDelay, maxDelay time.Duration) wait.Backoff {
	return wait.Backoff{Duration: min(initialDelay, maxDelay), Factor: 2, Steps: maxDoublings, Cap: maxDelay}
}

// getDelay returns the delay of backoff after attemptCount consecutive attempts.
func getDelay(backoff wait.Backoff, attemptCount int) time.Duration {
	for range min(attemptCount-1, maxDoublings) {
		backoff.Step()
	}
	return backoff.Step()
}

// requeueTimer collects the deadlines that one reconcile finds in the future, and fires at the earliest.
type requeueTimer struct {
	clock clock.Clock
	next  time.Time
}

func (t *requeueTimer) reset() {
	t.next = time.Time{}
}

// checkDue reports whether deadline has passed. If it has not, checkDue requests a reconcile at deadline.
func (t *requeueTimer) checkDue(deadline time.Time) bool {
	if !deadline.After(t.clock.Now()) {
		return true
	}
	t.requeueAt(deadline)
	return false
}

func (t *requeueTimer) requeueAt(deadline time.Time) {
	if t.next.IsZero() || deadline.Before(t.next) {
		t.next = deadline
	}
}

// newChannel returns a channel that receives at the earliest deadline, or nil if there is none.
func (t *requeueTimer) newChannel() <-chan time.Time {
	if t.next.IsZero() {
		return nil
	}
	return t.clock.After(t.next.Sub(t.clock.Now()))
}

// waitError means that a write must wait for a deletion to complete. It never fails the sync.
type waitError string

func (e waitError) Error() string { return string(e) }

// terminalError is an error that a prompt retry cannot resolve. It has no grace period.
type terminalError struct {
	reason  Reason
	message string
}

func (e *terminalError) Error() string { return e.message }

// retryState tracks the consecutive failures of one operation. The zero value means that there are none.
type retryState struct {
	err              error
	failureCount     int
	firstFailureTime time.Time
	lastFailureTime  time.Time
}

// recordAttempt records the result of an attempt at now. A nil err resets the state.
func (r *retryState) recordAttempt(now time.Time, err error) {
	if err == nil {
		*r = retryState{}
		return
	}
	if r.err == nil {
		r.firstFailureTime = now
	}
	r.err = err
	r.lastFailureTime = now
	r.failureCount++
}

// getGraceDeadline returns the time from which a failed attempt makes the error permanent.
func (r *retryState) getGraceDeadline(lastProgressTime time.Time) time.Time {
	gracePeriod := failureGracePeriod
	if apierrors.IsForbidden(r.err) || apierrors.IsInvalid(r.err) || apierrors.IsBadRequest(r.err) || apierrors.IsNotFound(r.err) {
		gracePeriod = denialGracePeriod
	}
	return getLaterTime(r.firstFailureTime.Add(gracePeriod), lastProgressTime.Add(failureGracePeriod))
}

// isPermanent reports whether r.err fails the sync. The operation is still retried.
func (r *retryState) isPermanent(lastProgressTime time.Time) bool {
	if _, isWaiting := errors.AsType[waitError](r.err); isWaiting {
		return false
	}
	_, isTerminal := errors.AsType[*terminalError](r.err)
	return isTerminal || !r.lastFailureTime.Before(r.getGraceDeadline(lastProgressTime))
}

// getRetryTime returns the time of the next attempt, or the zero time if the last one succeeded.
func (r *retryState) getRetryTime(lastProgressTime time.Time) time.Time {
	if r.err == nil {
		return time.Time{}
	}
	retryTime := r.lastFailureTime.Add(getDelay(selectBackoff(r.err), r.failureCount))

	// One attempt falls on the grace deadline, so that a failure is not reported later than that.
	_, isWaiting := errors.AsType[waitError](r.err)
	deadline := r.getGraceDeadline(lastProgressTime)
	if !isWaiting && !r.isPermanent(lastProgressTime) && deadline.Before(retryTime) {
		return deadline
	}
	return retryTime
}

func selectBackoff(err error) wait.Backoff {
	if _, isWaiting := errors.AsType[waitError](err); isWaiting {
		return deletionBackoff
	}
	terminalErr, isTerminal := errors.AsType[*terminalError](err)
	switch {
	case !isTerminal:
		return transientBackoff
	case terminalErr.reason == ReasonHookFailed:
		return hookBackoff
	}
	return terminalBackoff
}

// isRetryDue reports whether the operation that retry tracks may be attempted now. If not, it requests a reconcile for then.
func (s *Syncer) isRetryDue(retry *retryState) bool {
	return s.timer.checkDue(retry.getRetryTime(s.plan.lastProgressTime))
}

// recordAndRequeue records an attempt in retry and, if it failed, requests a reconcile for the next one.
func (s *Syncer) recordAndRequeue(retry *retryState, err error) {
	retry.recordAttempt(s.Clock.Now(), err)
	if err != nil {
		s.timer.requeueAt(retry.getRetryTime(s.plan.lastProgressTime))
	}
}

func getLaterTime(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
