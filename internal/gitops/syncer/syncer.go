// Package syncer applies a commit to a cluster and keeps it applied.
//
// It is level-triggered. Each reconcile compares the commit with the watch cache, makes the writes that are possible at
// that moment, and reports. It waits only between reconciles, so a newer commit can replace the current one at any time,
// drift is repaired while a wave is blocked, and a killed sync resumes from the cluster's state. Package syncorder
// decides order and pruning. gitops-engine provides the health types and reads hooks, waves and sync options.
package syncer

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
)

// Options configure a Syncer.
type Options struct {
	// Name and Namespace identify the sync, which prunes only objects that it tracks under both.
	// Namespace also contains its record, and is the default namespace of its objects.
	Name, Namespace string
	Prune           bool
	// ConfirmPrune lists the objects whose deletion is confirmed, such as Namespace/solar-dev.
	ConfirmPrune []string
	// Timeout is how long the sync may wait before it has failed.
	Timeout   time.Duration
	GetHealth HealthFunc
	Observer  Observer
	// FormatError returns the Report.Message for a commit that cannot be synced. It defaults to error.Error.
	FormatError func(error) string
	// Clock is the real clock if it is nil.
	Clock clock.Clock
}

// HealthFunc returns the health of an object, or nil if its kind has no check.
type HealthFunc func(*unstructured.Unstructured) *health.HealthStatus

// Observer receives the writes and reports of a sync. It is called from one goroutine.
type Observer interface {
	// OnWrite is called for each object that was created, updated or pruned.
	OnWrite(Object)
	// OnReport is called after each reconcile, even if nothing changed.
	OnReport(Report)
}

// Syncer is the state of one sync. Use it for one call of Run, DryRun, Watch or Release.
type Syncer struct {
	Options
	owner   owner
	cluster *cluster
	watches *watchManager

	plan   *plan
	record record
	timer  requeueTimer

	diagnosis diagnosis
}

// debouncePerObject is the delay between a watch event and the next reconcile, for each object of the plan.
const debouncePerObject = 10 * time.Microsecond

var errInterrupted = errors.New("interrupted before any object was written")

// New returns a syncer that acts as the user of config.
func New(config *rest.Config, options Options) (*Syncer, error) {
	if violations := validation.IsDNS1123Subdomain(recordPrefix + options.Name); len(violations) > 0 {
		return nil, fmt.Errorf("invalid sync name %q: %s", options.Name, strings.Join(violations, "; "))
	}
	if options.FormatError == nil {
		options.FormatError = error.Error
	}
	if options.Clock == nil {
		options.Clock = clock.RealClock{}
	}

	s := &Syncer{Options: options, owner: newOwner(options.Namespace, options.Name), timer: requeueTimer{clock: options.Clock}}
	var err error
	s.cluster, err = newCluster(config, s.owner)
	if err != nil {
		return nil, err
	}
	s.watches = newWatchManager(s.cluster, withStatusCause(options.GetHealth))
	return s, nil
}

// Run syncs commit until it has succeeded or failed. An error means that no object was written: the sync could not
// start, or ctx ended first.
func (s *Syncer) Run(ctx context.Context, commit source.Snapshot) (Report, error) {
	defer s.watches.stopAll()
	if err := s.startPlan(ctx, commit); err != nil {
		return s.reportRejection(commit, err)
	}
	s.cluster.mayHaveWritten.Store(false) // The record is not one of the commit's objects.
	// The timeout also cancels a reconcile in progress.
	writeCtx, stop := context.WithTimeout(ctx, s.Timeout-s.Clock.Since(s.plan.waitingSince))
	defer stop()
	for {
		report := s.reconcile(ctx, writeCtx)
		if ctx.Err() != nil && report.State == Progressing {
			if !s.cluster.mayHaveWritten.Load() {
				return report, errInterrupted
			}
			report.setFailed(ReasonInterrupted, "interrupted after objects were written; run the sync again to resume: "+report.Message)
		}
		s.Observer.OnReport(report)
		if report.State != Progressing {
			return report, nil
		}
		s.waitForEvent(ctx, nil)
	}
}

// waitForEvent blocks until a reconcile is due. It returns the result from loads if that was the cause.
func (s *Syncer) waitForEvent(ctx context.Context, loads <-chan loadResult) *loadResult {
	select {
	case <-ctx.Done():
	case next := <-loads:
		return &next
	case <-s.timer.newChannel():
	case <-s.watches.changed:
		// Debounce in proportion to the cost of a reconcile, because events arrive in bursts.
		if s.plan != nil {
			s.Clock.Sleep(time.Duration(len(s.plan.desired)) * debouncePerObject)
		}
	}
	return nil
}

// reportRejection handles an error from starting commit. A rejection by the cluster becomes a failed report;
// any other error is returned.
func (s *Syncer) reportRejection(commit source.Snapshot, err error) (Report, error) {
	report := s.buildStalledReport(commit, err)
	if report.Reason != ReasonApplyFailed {
		return report, err
	}
	s.Observer.OnReport(report)
	return report, nil
}

// buildStalledReport returns the report for a commit that cannot be synced, with the health of the previous commit.
func (s *Syncer) buildStalledReport(commit source.Snapshot, err error) Report {
	s.timer.reset()
	report := Report{Name: s.Name, Health: health.HealthStatusUnknown}
	if s.plan != nil {
		report = s.buildReport()
	}
	report.Revision = commit.Commit
	report.Sync = SyncUnknown
	report.setFailed(classifyStartError(err), s.FormatError(err))
	return report
}

// classifyStartError returns the reason for an error from loading a commit or from startPlan.
func classifyStartError(err error) Reason {
	_, isFetchError := errors.AsType[*source.FetchError](err)
	_, isClusterError := errors.AsType[clusterError](err)
	switch {
	case isFetchError:
		return ReasonFetchFailed
	case apierrors.IsForbidden(err), errors.Is(err, errUnknownKind):
		return ReasonApplyFailed
	case isClusterError:
		return ReasonClusterUnavailable
	}
	return ReasonInvalidSource
}
