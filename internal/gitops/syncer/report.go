package syncer

import (
	"fmt"
	"strings"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"

	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

// Report is the state of a sync.
type Report struct {
	Name     string `json:"name"`
	Revision string `json:"revision,omitempty"`
	DryRun   bool   `json:"dryRun,omitempty"`
	// ReleasedTo is set in the report of a release: the field manager that takes over.
	ReleasedTo string `json:"releasedTo,omitempty"`
	State      State  `json:"state"`
	// Reason and Message say why the sync has not succeeded.
	Reason  Reason     `json:"reason,omitempty"`
	Message string     `json:"message,omitempty"`
	Sync    SyncStatus `json:"sync"`
	// Health is the worst health of the declared objects.
	Health   health.HealthStatusCode `json:"health,omitempty"`
	Objects  []Object                `json:"objects"`
	Warnings []string                `json:"warnings,omitempty"`
}

func (r *Report) setFailed(reason Reason, message string) {
	r.State = Failed
	r.Reason = reason
	r.Message = message
}

// Object is the state of one object in a sync.
type Object struct {
	objectkey.Key
	manifest.Position
	Wave  string `json:"wave,omitempty"`
	Hook  bool   `json:"hook,omitempty"`
	State State  `json:"state"`
	// Action is the last write to the object for this commit, or the write that a dry run predicts.
	Action  Action                  `json:"action,omitempty"`
	Health  health.HealthStatusCode `json:"health,omitempty"`
	Reason  Reason                  `json:"reason,omitempty"`
	Message string                  `json:"message,omitempty"`
	Diff    string                  `json:"diff,omitempty"`
	// Unchecked is set in a dry run if the API server could not validate the action. Message says why.
	Unchecked bool `json:"unchecked,omitempty"`

	trackingConflict syncorder.TrackingConflict
	changesSpec      bool // in a dry run
}

// String returns the key, the position in the source and the message of o.
func (o Object) String() string {
	text := o.Key.String()
	if o.File != "" {
		text += " (" + o.Position.String() + ")"
	}
	if o.Message != "" {
		text += ": " + o.Message
	}
	return text
}

func (o *Object) setFailed(reason Reason, message string) {
	o.State = Failed
	o.Reason = reason
	o.Message = message
}

func (o *Object) setUnchecked(cause string) {
	o.Unchecked = true
	o.Message = "unchecked: " + cause
}

// State is the progress of a sync or of an object.
type State string

// The states. Only an object can be Pending, while it waits for an earlier wave or a dependency.
const (
	Pending     State = "Pending"
	Progressing State = "Progressing"
	Succeeded   State = "Succeeded"
	Failed      State = "Failed"
)

// Action is what a sync does to an object.
type Action string

// The actions.
const (
	Unchanged Action = "Unchanged"
	Created   Action = "Created"
	Updated   Action = "Updated"
	Pruned    Action = "Pruned"
	Kept      Action = "Kept" // although it was removed from Git
	Released  Action = "Released"
)

// SyncStatus tells whether the tracked objects in the cluster are exactly those of the commit.
type SyncStatus string

// The statuses, as Argo CD names them.
const (
	Synced      SyncStatus = "Synced"
	OutOfSync   SyncStatus = "OutOfSync"
	SyncUnknown SyncStatus = "Unknown"
)

// Reason is why a sync or an object has failed.
type Reason string

// The reasons.
const (
	ReasonFetchFailed        Reason = "FetchFailed"
	ReasonInvalidSource      Reason = "InvalidSource"
	ReasonClusterUnavailable Reason = "ClusterUnavailable"
	ReasonApplyFailed        Reason = "ApplyFailed"
	ReasonPruneFailed        Reason = "PruneFailed"
	ReasonClash              Reason = "Clash"
	ReasonHookFailed         Reason = "HookFailed"
	ReasonUnhealthy          Reason = "Unhealthy"
	ReasonConsentNeeded      Reason = "ConsentNeeded"
	ReasonTimedOut           Reason = "TimedOut"
	ReasonInterrupted        Reason = "Interrupted"
	ReasonReleaseFailed      Reason = "ReleaseFailed"
)

// listTrackingWarnings returns the warnings about objects that Argo CD tracks too.
func (r Report) listTrackingWarnings() []string {
	conflicts := syncorder.TrackingConflicts{}
	for _, o := range r.Objects {
		conflicts.Add(o.Key, o.trackingConflict)
	}
	return conflicts.FormatWarnings()
}

// ListNotReady returns the Failed objects, followed by the Progressing ones.
func (r Report) ListNotReady() []Object {
	var objects []Object
	for _, state := range []State{Failed, Progressing} {
		for _, o := range r.Objects {
			if o.State == state {
				objects = append(objects, o)
			}
		}
	}
	return objects
}

// SummarizeObjects describes the first of objects and counts the rest.
func SummarizeObjects(objects []Object) string {
	switch len(objects) {
	case 0:
		return ""
	case 1:
		return objects[0].String()
	}
	return fmt.Sprintf("%s (and %d more)", objects[0], len(objects)-1)
}

// Summary is a report without its objects. Observers compare summaries to detect a change.
type Summary struct {
	Revision, Message string
	State             State
	Sync              SyncStatus
	Health            string
	Warnings          string
}

// Summary returns the comparable fields of r.
func (r Report) Summary() Summary {
	return Summary{
		Revision: r.Revision, Message: r.Message, State: r.State, Sync: r.Sync, Health: string(r.Health),
		Warnings: strings.Join(r.Warnings, "\n"),
	}
}
