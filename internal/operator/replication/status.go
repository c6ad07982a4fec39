package replication

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/message"
	"github.com/capstan-gitops/capstan/internal/operator/condition"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// Limits on the size of the status.
const (
	maxProcessedItems = 100
	maxMessageLength  = 512
)

// A SeverityFunc returns the current severity of an error, which can depend on how long it has persisted.
type SeverityFunc func(*PlanError) Severity

// GetInitialSeverity is the SeverityFunc that applies no grace period.
func GetInitialSeverity(err *PlanError) Severity { return GetSeverity(err) }

// WithBlockedStatus returns a copy of r with the status of a reconcile that cause prevented. A cordoned replication keeps
// its Ready condition.
func WithBlockedStatus(v *view.View, r *Replication, cause error) *Replication {
	updated := r.Clone()
	if !r.IsPaused() {
		updated.Status.Observe(r.GetGeneration(), newNotReadyCondition(cause, GetSeverity(cause)))
	}
	updated.setCommonStatus(v)
	return updated
}

// WithInitialStatus returns a copy of r with the status to store before the first write.
func (p *Plan) WithInitialStatus(r *Replication) *Replication {
	updated := r.Clone()
	for _, kind := range p.Kinds() {
		if !slices.Contains(updated.Status.Kinds, kind) {
			updated.Status.Kinds = append(updated.Status.Kinds, kind)
		}
	}
	if r.Status.ObservedGeneration != r.GetGeneration() {
		updated.Status.Observe(r.GetGeneration(), newNotReadyCondition(errors.New("the copies are being written"), Waiting))
		updated.setCommonStatus(p.view)
	}
	return updated
}

// WithFinalStatus returns a copy of r with the status that results from the plan's writes.
func (p *Plan) WithFinalStatus(r *Replication, getSeverity SeverityFunc) *Replication {
	updated := r.Clone()
	status := updated.Status
	var failed, succeeded []*Item
	skippedCount := 0
	for _, item := range p.Items {
		if item.isConditionUnmet() {
			skippedCount++
		}
		if item.Err != nil {
			failed = append(failed, item)
		} else if item.isCopy() {
			succeeded = append(succeeded, item)
		}
	}

	status.Size = len(failed) + len(succeeded)
	status.Kinds = p.Kinds()
	status.ProcessedItems = nil
	for i, item := range slices.Concat(failed, succeeded) {
		if i < maxProcessedItems || item.findInheritedPolicy() != nil {
			status.ProcessedItems = append(status.ProcessedItems, item.buildProcessedItem(getSeverity))
		}
	}
	if global, ok := updated.Object.(*v1beta2.GlobalTenantResource); ok {
		global.Status.SelectedTenants = p.rendered.targetSet.Tenants
	}

	successMessage := fmt.Sprintf("%d object(s) replicated", status.Size-skippedCount)
	if skippedCount > 0 {
		successMessage += fmt.Sprintf(", and %d skipped by a condition", skippedCount)
	}
	if len(p.polled) > 0 {
		successMessage += fmt.Sprintf("; the operator may not watch %s, so changes to them wait for the next resync",
			strings.Join(sets.List(p.polled), ", "))
	}
	ready := buildReadyCondition(p.Errors(), getSeverity, successMessage)
	if r.HasHealthChecks() {
		healthy := p.buildHealthyCondition()
		updated.setHealthyCondition(healthy)
		ready = combineReadyCondition(ready, healthy)
	}
	status.Observe(r.GetGeneration(), ready)
	updated.setCommonStatus(p.view)
	return updated
}

// setCommonStatus sets status.serviceAccount and the Cordoned condition, and removes an obsolete Healthy condition.
func (r *Replication) setCommonStatus(v *view.View) {
	if !r.HasHealthChecks() {
		meta.RemoveStatusCondition(&r.Status.Conditions, v1beta2.ConditionHealthy)
	}
	r.Status.ServiceAccount, _ = r.ResolveServiceAccount(v) // The Ready condition reports the error.
	r.Status.Observe(r.GetGeneration(), condition.NewCordoned(r.Spec.Cordoned, "nothing is applied or pruned"))
}

// buildReadyCondition reports the first error of the highest severity, and the number of other errors.
func buildReadyCondition(errs []*PlanError, getSeverity SeverityFunc, successMessage string) metav1.Condition {
	if len(errs) == 0 {
		return condition.NewReady(nil, successMessage)
	}
	mostSevere := slices.MaxFunc(errs, func(a, b *PlanError) int { return cmp.Compare(getSeverity(a), getSeverity(b)) })
	ready := newNotReadyCondition(mostSevere, getSeverity(mostSevere))
	ready.Message += formatRemainder(len(errs))
	return ready
}

// formatRemainder returns the suffix of a message that names the first of count problems.
func formatRemainder(count int) string {
	if count <= 1 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", count-1)
}

// newNotReadyCondition passes on only the text of err, so that severity alone determines the status.
func newNotReadyCondition(err error, severity Severity) metav1.Condition {
	if severity == Waiting {
		return condition.NewReady(condition.NewWaitingError("%s", formatErrorMessage(err)), "")
	}
	return condition.NewReady(errors.New(formatErrorMessage(err)), "")
}

func formatErrorMessage(err error) string {
	return message.Truncate(strings.Join(strings.Fields(err.Error()), " "), maxMessageLength)
}

// isCopy reports whether the object is one of the replication's copies.
func (i *Item) isCopy() bool {
	return i.desired != nil || i.Live != nil && !i.Live.terminating && i.isOwned()
}

func (i *Item) wrapError() *PlanError {
	if i.desired == nil {
		return newPlanError("prune "+i.Key.String(), i.Err)
	}
	return newPlanError("apply "+i.Key.String(), i.Err)
}

func (i *Item) buildProcessedItem(getSeverity SeverityFunc) v1beta2.ProcessedItem {
	entry := v1beta2.ProcessedItem{
		Group: i.Key.Group, Version: i.getVersion(), Kind: i.Key.Kind,
		Namespace: i.Key.Namespace, Name: i.Key.Name,
	}
	id := i.plan.replication.ID
	if i.statusEntry != nil {
		entry = *i.statusEntry
		entry.Namespace = i.Key.Namespace
	}
	if i.Live != nil && i.Live.isAnnotatedBy(id) {
		entry.Tenant = i.Live.ownerAnnotations[id].Tenant
		entry.Status.Created = i.Live.created
		entry.Status.LastApply = i.Live.getLastApply(id)
	}
	entry.Status.Policy = i.findInheritedPolicy()
	if i.desired != nil {
		entry.Tenant = i.desired.tenant
		entry.Origin = i.desired.origin
		entry.Status.Policy = cmp.Or(entry.Status.Policy, i.desired.policy.toStatus())
	}
	entry.Status.Type = v1beta2.ConditionReady
	entry.Status.ClusterScoped = i.Key.Namespace == ""
	entry.Status.Status, entry.Status.Message = metav1.ConditionTrue, ""
	if i.isConditionUnmet() {
		entry.Status.Message = conditionNotMetMessage
	}
	if i.Err != nil {
		ready := newNotReadyCondition(i.Err, getSeverity(i.wrapError()))
		entry.Status.Status, entry.Status.Message = ready.Status, ready.Message
	}
	return entry
}
