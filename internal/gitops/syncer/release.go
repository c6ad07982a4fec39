package syncer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/retry"
	"k8s.io/client-go/util/workqueue"

	gitsync "github.com/capstan-gitops/capstan/api/gitsync/v1alpha1"
	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

// releaseBackoff paces the retries of a patch that conflicts with a controller's write to the same object.
var releaseBackoff = wait.Backoff{Steps: 10, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 0.5}

// ReleaseOptions configure Release.
type ReleaseOptions struct {
	// FieldManager becomes the owner of the fields that the sync applied.
	FieldManager string
	DryRun       bool
}

// release is the state of one call of Release.
type release struct {
	*Syncer
	successor string
	dryRun    []string
}

// releaseTarget is an object that the sync tracks.
type releaseTarget struct {
	key    objectkey.Key
	client dynamic.ResourceInterface
}

// Release transfers the fields that the sync applied to options.FieldManager, removes the tracking metadata from its
// objects, and deletes its record. An object loses its tracking label in its last write, and the record is deleted after
// all objects, so an interrupted call can be repeated. An error means that nothing was written.
func (s *Syncer) Release(ctx context.Context, options ReleaseOptions) (Report, error) {
	if options.FieldManager == "" || options.FieldManager == s.owner.manager {
		return Report{}, fmt.Errorf("cannot release to the field manager %q: name that of the tool which takes over",
			options.FieldManager)
	}
	r := &release{Syncer: s, successor: options.FieldManager}
	if options.DryRun {
		r.dryRun = dryRunAll
	}
	if err := r.checkGitSyncInactive(ctx); err != nil {
		return Report{}, err
	}
	if err := s.loadRecord(ctx); err != nil {
		return Report{}, err
	}
	hasRecord := s.record.scopes != nil
	searchScopes := s.record.scopes
	if !hasRecord {
		var err error
		searchScopes, err = r.discoverAllScopes(ctx)
		if err != nil {
			return Report{}, err
		}
	}
	targets, err := r.listTargets(ctx, searchScopes)
	if err != nil && !hasRecord {
		return Report{}, fmt.Errorf("the sync has no record (ConfigMap %s/%s), and the search of all kinds failed: %w",
			s.Namespace, recordPrefix+s.Name, err)
	}
	if err != nil {
		return Report{}, err
	}

	report := Report{Name: s.Name, DryRun: options.DryRun, ReleasedTo: r.successor, State: Succeeded, Sync: SyncUnknown}
	if !hasRecord && len(targets) == 0 {
		report.Warnings = []string{fmt.Sprintf(
			"the sync %s has no record and no objects: it was released already, or --name or --namespace is wrong", s.owner.id)}
		s.Observer.OnReport(report)
		return report, nil
	}
	report.Objects = make([]Object, len(targets))
	for i, target := range targets {
		report.Objects[i] = Object{Key: target.key, State: Pending}
	}
	workqueue.ParallelizeUntil(ctx, parallelism, len(targets), func(i int) { report.Objects[i] = r.releaseObject(ctx, targets[i]) })

	if failed := report.ListNotReady(); len(failed) > 0 {
		err = errors.New(SummarizeObjects(failed))
	} else {
		err = r.finalizeRelease(ctx, searchScopes, hasRecord)
	}
	switch {
	case ctx.Err() != nil && (options.DryRun || !s.cluster.mayHaveWritten.Load()):
		return report, errInterrupted
	case ctx.Err() != nil:
		report.setFailed(ReasonInterrupted, "interrupted: run the release again to complete it")
	case err != nil:
		report.setFailed(ReasonReleaseFailed, err.Error())
	}
	s.Observer.OnReport(report)
	return report, nil
}

// checkGitSyncInactive returns an error if a GitSync runs this sync, since it would adopt each object again at once.
// A caller who may not read GitSyncs relies on the check in finalizeRelease.
func (r *release) checkGitSyncInactive(ctx context.Context) error {
	gitSyncs := r.cluster.client.Resource(gitsync.GroupVersion.WithResource("gitsyncs")).Namespace(r.Namespace)
	object, err := gitSyncs.Get(ctx, r.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("get GitSync %s: %w", r.owner.id, err)
	}
	suspended, _, _ := unstructured.NestedBool(object.Object, "spec", "suspend")
	if !suspended {
		return fmt.Errorf("GitSync %s would adopt the objects again: delete or suspend it first", r.owner.id)
	}
	return nil
}

// discoverAllScopes returns every kind that a sync can have applied, in all namespaces.
func (r *release) discoverAllScopes(ctx context.Context) (scopes, error) {
	lists, err := discovery.NewDiscoveryClient(r.cluster.discovery).ServerPreferredResources()
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, fmt.Errorf("discover kinds: %w", err)
	}
	all := scopes{}
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "watch", "patch"}}, lists) {
		for _, resource := range list.APIResources {
			all[schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind).GroupKind()] = sets.New(metav1.NamespaceAll)
		}
	}
	return all, nil
}

// listTargets returns the objects that the sync tracks in searchScopes, sorted by key.
func (r *release) listTargets(ctx context.Context, searchScopes scopes) ([]releaseTarget, error) {
	var targets []releaseTarget
	for groupKind, namespaces := range searchScopes {
		kind, err := r.cluster.findAnyVersion(ctx, groupKind)
		if errors.Is(err, errUnknownKind) {
			continue // Its objects were deleted with its CRD.
		}
		if err != nil {
			return nil, err
		}
		found, err := r.listKind(ctx, kind, metav1.NamespaceAll)
		if apierrors.IsForbidden(err) {
			found, err = r.listKind(ctx, kind, slices.Sorted(maps.Keys(namespaces))...)
		}
		if err != nil {
			return nil, fmt.Errorf("list the objects of kind %s: %w", groupKind, err)
		}
		targets = append(targets, found...)
	}
	slices.SortFunc(targets, func(a, b releaseTarget) int { return a.key.Compare(b.key) })
	return targets, nil
}

func (r *release) listKind(ctx context.Context, kind apiKind, namespaces ...string) ([]releaseTarget, error) {
	var targets []releaseTarget
	options := metav1.ListOptions{LabelSelector: v1beta2.LabelSync + "=" + r.owner.label}
	for _, namespace := range namespaces {
		list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return kind.newResourceClient(r.cluster.client, namespace).List(ctx, options)
		}
		err := pager.New(list).EachListItem(ctx, options, func(listed runtime.Object) error {
			object := listed.(*unstructured.Unstructured)
			if r.owner.isReleasable(object) {
				client := kind.newResourceClient(r.cluster.client, object.GetNamespace())
				targets = append(targets, releaseTarget{objectkey.FromObject(object), client})
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return targets, nil
}

// releaseObject releases one object, and retries if it changes meanwhile.
func (r *release) releaseObject(ctx context.Context, target releaseTarget) Object {
	result := Object{Key: target.key, State: Succeeded, Action: Released}
	err := retry.RetryOnConflict(releaseBackoff, func() error {
		live, err := target.client.Get(ctx, target.key.Name, metav1.GetOptions{})
		if err != nil || !r.owner.isReleasable(live) {
			return err
		}
		annotated, err := r.writeLastApplied(ctx, target, live)
		switch {
		case err == nil:
			live = annotated
			result.Message = ""
		case apierrors.IsInvalid(err), apierrors.IsForbidden(err), apierrors.IsRequestEntityTooLargeError(err):
			// A client-side apply would fail for the same reason, and a server-side apply does not need the annotation.
			result.Message = fmt.Sprintf("only a server-side apply can remove its fields, since %s could not be set: %v",
				corev1.LastAppliedConfigAnnotation, err)
		default:
			return err
		}
		metadata, err := r.owner.buildReleaseMetadata(live, r.successor)
		if err != nil {
			return err
		}
		_, err = r.patchMetadata(ctx, target, live, metadata)
		return err
	})
	switch {
	case err == nil:
		return result
	case apierrors.IsNotFound(err):
		return Object{Key: target.key, State: Succeeded, Message: "it was deleted during the release"}
	case ctx.Err() != nil:
		return Object{Key: target.key, State: Pending}
	}
	return Object{Key: target.key, State: Failed, Reason: ReasonReleaseFailed, Message: err.Error()}
}

// writeLastApplied sets the annotation from which a client-side apply computes removals. It is a write of its own, under
// the sync's field manager, so that the annotation is transferred too and the successor's first server-side apply removes it.
func (r *release) writeLastApplied(ctx context.Context, target releaseTarget, live *unstructured.Unstructured) (
	*unstructured.Unstructured, error,
) {
	lastApplied, err := r.owner.buildLastApplied(live)
	if err != nil {
		return nil, err
	}
	annotations := map[string]any{corev1.LastAppliedConfigAnnotation: lastApplied}
	return r.patchMetadata(ctx, target, live, map[string]any{"annotations": annotations})
}

// patchMetadata merges metadata into the object, on the condition that it is still at the resourceVersion of live.
func (r *release) patchMetadata(ctx context.Context, target releaseTarget, live *unstructured.Unstructured, metadata map[string]any) (
	*unstructured.Unstructured, error,
) {
	metadata["resourceVersion"] = live.GetResourceVersion()
	return r.cluster.patchMetadata(ctx, target.client, target.key.Name, metadata, r.dryRun)
}

// finalizeRelease verifies that no object is tracked any more, and then deletes the record.
func (r *release) finalizeRelease(ctx context.Context, searchScopes scopes, hasRecord bool) error {
	if r.dryRun == nil {
		remaining, err := r.listTargets(ctx, searchScopes)
		if err != nil {
			return err
		}
		if len(remaining) > 0 {
			return fmt.Errorf("%s is tracked again: stop the GitSync or `capstan sync` that applies it, and run the release again",
				remaining[0].key)
		}
	}
	if !hasRecord {
		return nil
	}
	err := r.newRecordClient().Delete(ctx, recordPrefix+r.Name, metav1.DeleteOptions{DryRun: r.dryRun})
	if err != nil && !apierrors.IsNotFound(err) {
		return r.wrapRecordError("delete", err)
	}
	return nil
}
