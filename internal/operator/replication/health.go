package replication

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/condition"
)

// healthPollInterval applies while a copy is not healthy and the operator may not watch its kind.
const healthPollInterval = 5 * time.Second

// HasHealthChecks reports whether Ready depends on the health of the copies.
func (r *Replication) HasHealthChecks() bool { return r.Spec.HealthChecks.Wait && !r.IsTerminating() }

// listHealthChecks returns the applied items whose current version has no result yet. It must be called after the applies.
func (p *Plan) listHealthChecks() []*Item {
	if !p.replication.HasHealthChecks() || !p.IsComplete() {
		return nil
	}
	var items []*Item
	for _, item := range p.Items {
		if item.desired == nil || !item.upToDate || item.isConditionUnmet() {
			continue
		}
		if cached := p.rendered.cache.healthResults[item.Key]; cached != nil && item.Live.hasVersion(cached.resourceVersion) {
			item.health = cached
		} else {
			items = append(items, item)
		}
	}
	return items
}

// checkHealth is a SyncFunc that never writes.
func (i *Item) checkHealth(store ObjectStore) (bool, error) {
	obj, err := store.GetContent()
	if err != nil {
		return false, err
	}
	if obj == nil || obj.GetUID() != i.Live.UID {
		i.health = &healthResult{state: healthInProgress, cause: "it was deleted"}
		return false, nil
	}
	i.health = new(evaluateHealth(obj, i.plan.replication.Spec.HealthChecks.Expressions))
	i.health.resourceVersion = obj.GetResourceVersion()
	if i.health.quotesObject && i.IsSensitive() {
		i.health.cause = redactedMessage
	}
	return false, nil
}

// A healthSummary groups the copies that are not healthy.
type healthSummary struct {
	failed, timedOut, waiting []*Item
	// nextDeadline is the earliest time at which an item of waiting times out.
	nextDeadline time.Time
}

// summarizeHealth measures the timeout of each copy from its last apply or from the start of the wait, whichever is later. The API
// server stores both times, so the deadline survives a restart.
func (p *Plan) summarizeHealth() healthSummary {
	r := p.replication
	timeout, _ := r.getHealthTimeout() // CheckPreconditions reports the error.
	now := p.rendered.startTime
	waitStart := now
	switch previous := meta.FindStatusCondition(r.Status.Conditions, v1beta2.ConditionHealthy); {
	case previous == nil || previous.ObservedGeneration != r.GetGeneration():
	case previous.Reason == v1beta2.ReasonHealthChecking:
		waitStart = previous.LastTransitionTime.Time
	case previous.Reason == v1beta2.ReasonHealthCheckTimeout:
		waitStart = previous.LastTransitionTime.Add(-timeout)
	}

	var summary healthSummary
	for _, item := range p.Items {
		if item.health == nil || item.health.state == healthCurrent {
			continue
		}
		deadline := waitStart.Add(timeout)
		if lastApply := item.Live.getLastApply(r.ID); lastApply.After(waitStart) {
			deadline = lastApply.Add(timeout)
		}
		switch {
		case item.health.state == healthFailed:
			summary.failed = append(summary.failed, item)
		case !now.Before(deadline):
			summary.timedOut = append(summary.timedOut, item)
		default:
			summary.waiting = append(summary.waiting, item)
			if summary.nextDeadline.IsZero() || deadline.Before(summary.nextDeadline) {
				summary.nextDeadline = deadline
			}
		}
	}
	return summary
}

// GetHealthCheckDelay returns the time after which the Healthy condition can change without a watch event, or 0 if it cannot.
func (p *Plan) GetHealthCheckDelay() time.Duration {
	summary := p.summarizeHealth()
	var delay time.Duration
	if len(summary.waiting) > 0 {
		delay = summary.nextDeadline.Sub(p.rendered.startTime)
	}
	if len(p.polled) > 0 && len(summary.failed)+len(summary.timedOut)+len(summary.waiting) > 0 {
		delay = min(cmp.Or(delay, healthPollInterval), healthPollInterval)
	}
	return delay
}

// buildHealthyCondition names the first copy that has failed, else the first that has timed out, else the first in progress.
func (p *Plan) buildHealthyCondition() metav1.Condition {
	summary := p.summarizeHealth()
	newCondition := func(status metav1.ConditionStatus, reason, message string) metav1.Condition {
		transitionTime := metav1.NewTime(p.rendered.startTime)
		return metav1.Condition{
			Type: v1beta2.ConditionHealthy, Status: status, Reason: reason, Message: message, LastTransitionTime: transitionTime,
		}
	}
	formatMessage := func(item *Item, state string) string {
		message := formatErrorMessage(fmt.Errorf("%s %s: %s", item.Key, state, item.health.cause))
		return message + formatRemainder(len(summary.failed)+len(summary.timedOut)+len(summary.waiting))
	}
	switch {
	case len(summary.failed) > 0:
		return newCondition(metav1.ConditionFalse, v1beta2.ReasonHealthCheckFailed, formatMessage(summary.failed[0], "has failed"))
	case len(summary.timedOut) > 0:
		state := "is not healthy after " + cmp.Or(p.replication.Spec.HealthChecks.Timeout, defaultHealthTimeout)
		return newCondition(metav1.ConditionFalse, v1beta2.ReasonHealthCheckTimeout, formatMessage(summary.timedOut[0], state))
	case len(summary.waiting) > 0:
		return newCondition(metav1.ConditionUnknown, v1beta2.ReasonHealthChecking, formatMessage(summary.waiting[0], "is in progress"))
	case len(p.Errors()) > 0:
		return newCondition(metav1.ConditionUnknown, v1beta2.ReasonApplicationIncomplete, "not every object is applied")
	}
	return newCondition(metav1.ConditionTrue, v1beta2.ReasonSucceeded, "every applied object is healthy")
}

// setHealthyCondition also restarts the transition time for a new reason or generation, because the timeout counts from it.
func (r *Replication) setHealthyCondition(healthy metav1.Condition) {
	previous := meta.FindStatusCondition(r.Status.Conditions, v1beta2.ConditionHealthy)
	if previous != nil && (previous.Reason != healthy.Reason || previous.ObservedGeneration != r.GetGeneration()) {
		meta.RemoveStatusCondition(&r.Status.Conditions, v1beta2.ConditionHealthy)
	}
	r.Status.Observe(r.GetGeneration(), healthy)
}

// combineReadyCondition returns the worse of ready, which describes the writes, and the Ready condition that healthy implies.
func combineReadyCondition(ready, healthy metav1.Condition) metav1.Condition {
	switch {
	case healthy.Status == metav1.ConditionFalse && ready.Status != metav1.ConditionFalse:
		return condition.NewReady(errors.New(healthy.Message), "")
	case healthy.Status == metav1.ConditionUnknown && ready.Status == metav1.ConditionTrue:
		return condition.NewReady(condition.NewWaitingError("%s", healthy.Message), "")
	}
	return ready
}
