package syncer

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/mergepatch"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

// DryRun reports what syncing commit would change, and writes nothing. The API server and its webhooks validate each
// object against the current state of the cluster.
func (s *Syncer) DryRun(ctx context.Context, commit source.Snapshot) (Report, error) {
	defer s.watches.stopAll()
	p, err := s.buildPlan(ctx, commit)
	if err != nil {
		return s.reportRejection(commit, err)
	}
	s.plan = p
	report := Report{Name: s.Name, Revision: commit.Commit, DryRun: true, State: Succeeded, Sync: Synced}
	runner := dryRunner{Syncer: s, salt: rand.Text(), created: objectIndex{}, redefinedKinds: map[schema.GroupKind]objectkey.Key{}}
	declared := objectIndex{}
	for _, object := range p.desired {
		declared.add(objectkey.FromObject(object.Unstructured))
	}
	s.cluster.warnings.declared.Store(&declared)

	for _, w := range p.waves {
		for _, batch := range w.batches {
			report.Objects = append(report.Objects, runner.previewBatch(ctx, batch)...)
		}
	}
	s.findPruneCandidates(ctx)
	for _, candidate := range p.candidates {
		report.Objects = append(report.Objects, runner.previewPrune(ctx, candidate))
	}
	if err := errors.Join(ctx.Err(), p.searchRetry.err); err != nil {
		return report, err
	}

	report.Warnings = slices.Concat(p.manifestWarnings, p.warnings, report.listTrackingWarnings())
	if slices.ContainsFunc(report.Objects, func(object Object) bool { return object.Action != Unchanged }) {
		report.Sync = OutOfSync
	} else if !s.isPruneSearchComplete() {
		report.Sync = SyncUnknown
	}
	if failed := report.ListNotReady(); len(failed) > 0 {
		report.setFailed(failed[0].Reason, SummarizeObjects(failed))
	}
	s.Observer.OnReport(report)
	return report, nil
}

type dryRunner struct {
	*Syncer
	salt string // is hashed with each masked value, so that a reader of the diff cannot test a guess
	// The changes that the previous batches would have made.
	created              objectIndex
	redefinedKinds       map[schema.GroupKind]objectkey.Key // the CRD of each kind whose schema is new or changed
	hasEarlierChanges    bool
	prerequisitesChanged bool
}

func (r *dryRunner) previewBatch(ctx context.Context, batch []*item) []Object {
	if batch[0].hookState.done {
		return nil
	}
	r.selectReadyItems(ctx, batch)
	objects := make([]Object, len(batch))
	workqueue.ParallelizeUntil(ctx, parallelism, len(batch), func(i int) { objects[i] = r.previewItem(ctx, batch[i]) })
	for i, result := range objects {
		if result.Action == Unchanged {
			continue
		}
		r.hasEarlierChanges = true
		r.prerequisitesChanged = r.prerequisitesChanged || syncorder.IsPrerequisite(result.GroupKind())
		if result.Action == Created {
			r.created.add(result.Key)
		}
		if kind, _, isDefinition := syncorder.GetDefinedKind(batch[i].object); isDefinition && result.changesSpec {
			r.redefinedKinds[kind] = result.Key
		}
	}
	return objects
}

func (r *dryRunner) previewItem(ctx context.Context, it *item) Object {
	result := it.newObjectStatus()
	before, after, err := r.sendDryRun(ctx, it)
	if err == nil && !it.hook && !it.getLive().exists() {
		result.trackingConflict = syncorder.FindTrackingConflict(after)
	}
	result.Action = Updated
	switch {
	case before == nil:
		result.Action = Created
	case err == nil && computeDigest(extractContent(before)) == computeDigest(extractContent(after)):
		result.Action = Unchanged
		return result
	}
	// The diff of an apply whose dry run failed is approximated from the manifest.
	if err != nil && before == nil {
		after = it.object
	} else if err != nil {
		var mergeErr error
		after, mergeErr = mergepatch.Apply(before, it.object)
		if mergeErr != nil {
			result.setFailed(ReasonApplyFailed, errors.Join(err, mergeErr).Error())
			return result
		}
	}
	result.Diff = r.formatDiff(it.key, before, after)
	result.changesSpec = before == nil || computeDigest(before.Object["spec"]) != computeDigest(after.Object["spec"])

	cause := r.explainUnchecked(it, err)
	switch {
	case cause != "":
		result.setUnchecked(cause)
	case err == nil:
	case apierrors.IsInvalid(err) && getWriteOptions(it.object, before).force && getOwnerID(before) == r.owner.id:
		result.Message = "it would be deleted and created again"
	default:
		result.setFailed(ReasonApplyFailed, err.Error())
		if terminalErr, ok := errors.AsType[*terminalError](err); ok {
			result.Reason = terminalErr.reason
		}
	}
	return result
}

// explainUnchecked returns why err, the result of an item's dry run, does not predict the real sync, or "" if it does.
func (r *dryRunner) explainUnchecked(it *item, err error) string {
	definition, isRedefined := r.redefinedKinds[it.key.GroupKind()]
	if isRedefined && (err == nil || isSchemaError(err) || errors.Is(err, errUnknownKind)) {
		return fmt.Sprintf("this commit creates or changes %s", definition)
	}
	if err == nil {
		if it.hook {
			return "a dry run does not send hooks"
		}
		return ""
	}
	if errors.Is(err, errUnknownKind) && syncorder.HasOption(it.object, common.SyncOptionSkipDryRunOnMissingResource) {
		return err.Error()
	}
	isDenied := apierrors.IsForbidden(err)
	if isDenied || apierrors.IsNotFound(err) {
		dependency, found := r.created.findNamespace(it.key.Namespace)
		if !found {
			dependency, found = r.created.findMissingObject(err.Error(), it.key.Namespace)
		}
		if found {
			return fmt.Sprintf("it depends on %s, which this commit creates", dependency)
		}
	}
	if r.prerequisitesChanged && (isDenied || apierrors.IsBadRequest(err)) {
		return formatPrematureDenial(err)
	}
	return ""
}

func formatPrematureDenial(err error) string {
	return fmt.Sprintf("denied in the current state of the cluster, but earlier changes of this commit may allow it: %v", err)
}

// isSchemaError reports whether err can result from the schema of the object's kind.
// Server-side apply reports an undeclared field or a wrong type with status 500.
func isSchemaError(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) ||
		apierrors.IsInternalError(err) && strings.Contains(err.Error(), "failed to create typed")
}

// sendDryRun returns the live object, or nil if there is none, and the object that the API server would store.
func (r *dryRunner) sendDryRun(ctx context.Context, it *item) (before, after *unstructured.Unstructured, err error) {
	if it.err != nil || it.hook {
		return nil, it.object, it.err
	}
	if live := it.getLive(); it.isInSync(live) {
		return live.Unstructured, live.Unstructured, nil
	}
	before, err = it.newResourceClient().Get(ctx, it.key.Name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, nil, err
	}
	after, err = r.cluster.applyItem(ctx, it, dryRunAll)
	return before, after, err
}

func (r *dryRunner) previewPrune(ctx context.Context, candidate *pruneCandidate) Object {
	result := candidate.newObjectStatus()
	result.Action = Kept
	result.Message = candidate.removal.Reason
	switch candidate.removal.Decision {
	case syncorder.Delete:
		result.Action = Pruned
		result.Diff = r.formatDiff(candidate.key, candidate.removal.Object, nil)
		err := candidate.newResourceClient().Delete(ctx, candidate.key.Name, metav1.DeleteOptions{DryRun: dryRunAll})
		switch {
		case err == nil, apierrors.IsNotFound(err), candidate.isTerminating():
		case r.hasEarlierChanges:
			result.setUnchecked(formatPrematureDenial(err))
		default:
			result.setFailed(ReasonPruneFailed, err.Error())
		}
		r.hasEarlierChanges = r.hasEarlierChanges || err == nil
	case syncorder.Unconfirmed:
		result.setFailed(ReasonConsentNeeded, candidate.removal.Reason)
	}
	return result
}
