package syncer

import (
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

// item is an object to apply or to prune, and its state in this sync.
type item struct {
	key      objectkey.Key
	position manifest.Position
	step     syncorder.Step
	object   *unstructured.Unstructured
	digest   string
	watcher  *watcher // nil until its wave is reached and its kind can be watched

	hook      bool
	hookState hookState

	retryState
	action        Action
	lastWriteTime time.Time
	reapplyCount  int // consecutive applies, each within backoffResetPeriod of the previous one
	degradedSince time.Time

	// convergedDigest is the digest of a live content that an apply is known not to change.
	convergedDigest string
	// cachedInSync is the result of the comparison with comparedLive.
	comparedLive *liveObject
	cachedInSync bool
	dryRunLive   *liveObject // the last live state for which a dry run was sent
}

func (it *item) getLive() *liveObject {
	if it.watcher == nil {
		return nil
	}
	return it.watcher.get(it.key)
}

// getWatchError returns the reason why the live state of it may be stale.
func (it *item) getWatchError() error {
	if it.watcher == nil {
		return nil
	}
	return it.watcher.err()
}

// isApplied reports whether this manifest was applied to live, even if live has changed since.
func (it *item) isApplied(live *liveObject) bool {
	return live.exists() && live.tracked && live.digest == it.digest
}

// isInSync reports whether applying the item is known to change nothing.
func (it *item) isInSync(live *liveObject) bool {
	if live != it.comparedLive {
		it.comparedLive = live
		it.cachedInSync = it.isApplied(live) && it.matchesContent(live)
	}
	return it.cachedInSync
}

func (it *item) matchesContent(live *liveObject) bool {
	return live.ownedFields.CoversManifest(it.object.Object, live.Object) ||
		it.convergedDigest == computeDigest(extractContent(live.Unstructured))
}

// recordConverged records the content that an apply or its dry run returned.
func (it *item) recordConverged(result *unstructured.Unstructured) {
	it.convergedDigest = computeDigest(extractContent(result))
	it.comparedLive = nil
	it.cachedInSync = false
}

// getSelfHealTime returns when it may be applied again. The first repair is immediate. Repeated drift indicates a
// competing writer, so later repairs back off.
func (it *item) getSelfHealTime() time.Time {
	if it.reapplyCount == 0 {
		return time.Time{}
	}
	return it.lastWriteTime.Add(getDelay(selfHealBackoff, it.reapplyCount))
}

// getDesiredObject returns the manifest, with spec.cordoned set to true if the cordon action holds live cordoned.
func (it *item) getDesiredObject(live *unstructured.Unstructured) *unstructured.Unstructured {
	spec, _ := it.object.Object["spec"].(map[string]any)
	_, declaresCordoned := spec["cordoned"]
	if !declaresCordoned || it.key.Group != v1beta2.GroupVersion.Group || live == nil || !isCordonHeld(live) {
		return it.object
	}

	fields := maps.Clone(it.object.Object)
	spec = maps.Clone(spec)
	spec["cordoned"] = true
	fields["spec"] = spec
	return &unstructured.Unstructured{Object: fields}
}

func isCordonHeld(live *unstructured.Unstructured) bool {
	return getAnnotation(live, v1beta2.AnnotationCordon) == v1beta2.CordonHeld
}
