package gitsync

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/gitsync/v1alpha1"
	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/syncer"
	"github.com/capstan-gitops/capstan/internal/kube/message"
)

// These limits bound the size of a status, whose content comes from the repository.
const (
	maxListLength  = 20
	maxMessageSize = 1000 // bytes; the note of an Event is limited to 1 KiB
)

// computeStatus returns the status of object for report, which is nil until the first reconcile of the sync.
func computeStatus(object *v1alpha1.GitSync, report *syncer.Report) v1alpha1.GitSyncStatus {
	status := *object.Status.DeepCopy()
	ready := metav1.Condition{
		Type: v1beta2.ConditionReady, ObservedGeneration: object.Generation,
		Status: metav1.ConditionUnknown, Reason: v1beta2.ReasonReconciling, Message: "Fetching the repository",
	}
	switch {
	case object.Spec.Suspend:
		ready.Reason = v1alpha1.ReasonSuspended
		ready.Message = "Nothing is fetched, applied or healed"
		status.Sync = string(syncer.SyncUnknown)
		status.Health = ""
		status.Faults = nil
	case report == nil && status.ObservedGeneration == object.Generation:
		return status // A restart of the controller does not reset the status.
	case report != nil:
		copyReportToStatus(&status, report)
		ready.Message = truncateMessage(report.Message)
		switch report.State {
		case syncer.Succeeded:
			status.SyncedRevision = report.Revision
			ready.Status = metav1.ConditionTrue
			ready.Reason = v1beta2.ReasonSucceeded
			ready.Message = formatSuccess(report)
		case syncer.Failed:
			ready.Status = metav1.ConditionFalse
			ready.Reason = string(report.Reason)
		}
	}
	status.ObservedGeneration = object.Generation
	meta.SetStatusCondition(&status.Conditions, ready)
	return status
}

// formatSuccess says "Synced" only if the sync status is, which it is not while an object removed from Git is kept.
func formatSuccess(report *syncer.Report) string {
	if report.Sync == syncer.Synced {
		return fmt.Sprintf("Synced %.7s", report.Revision)
	}
	return fmt.Sprintf("Applied %.7s (sync status %s)", report.Revision, report.Sync)
}

func copyReportToStatus(status *v1alpha1.GitSyncStatus, report *syncer.Report) {
	status.Revision = report.Revision
	status.Sync = string(report.Sync)
	status.Health = string(report.Health)
	status.Objects = 0
	status.Faults = nil
	status.Warnings = nil

	for _, object := range report.Objects {
		if !object.Hook && object.Action != syncer.Pruned {
			status.Objects++
		}
	}
	notReady := report.ListNotReady()
	for _, object := range notReady[:min(len(notReady), maxListLength)] {
		status.Faults = append(status.Faults, v1alpha1.Fault{
			Group:     truncateMessage(object.Group),
			Kind:      truncateMessage(object.Kind),
			Namespace: truncateMessage(object.Namespace),
			Name:      truncateMessage(object.Name),
			Source:    truncateMessage(object.Position.String()),
			Reason:    string(object.Reason),
			Message:   truncateMessage(object.Message),
		})
	}
	for _, warning := range report.Warnings[:min(len(report.Warnings), maxListLength)] {
		status.Warnings = append(status.Warnings, truncateMessage(warning))
	}
}

func truncateMessage(text string) string {
	return strings.ToValidUTF8(message.Truncate(text, maxMessageSize), "")
}
