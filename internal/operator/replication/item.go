package replication

import (
	"cmp"
	"hash/maphash"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/managedfields"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/condition"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A Verb is the type of a write request.
type Verb int

// The verbs of a Write.
const (
	// Apply is a server-side apply. An apply without fields removes the fields of its manager.
	Apply Verb = iota
	// Patch is a merge patch.
	Patch
	Delete
)

// A Write is one request. It is valid only for the Item's current Live, so it is sent with a precondition.
type Write struct {
	Verb Verb
	// Object is nil, until sync builds it, for an apply of the desired manifest.
	Object  *unstructured.Unstructured
	Manager string
	Force   bool
}

// An Item is the reconcile state of one object.
type Item struct {
	Key objectkey.Key
	// Live is the stored object, or nil if none is known.
	Live *Live
	Err  error

	plan *Plan
	// desired is nil for an object to prune or release.
	desired *desiredObject
	// statusEntry is the previous status of an object whose kind could not be listed, or that only Capsule has written.
	statusEntry *v1beta2.ProcessedItem
	// recordedDeletion is the result of findRecordedDeletion before the first write, which can remove the record.
	recordedDeletion v1beta2.DeletionPolicy
	// condition and health are nil until they are evaluated.
	condition *conditionResult
	health    *healthResult

	// renderID identifies the run of an impure template whose values the object is to have; see reuseRenderIDs.
	renderID string
	// skipped is the result of shouldSkip. attempted is true once a write has been sent or has failed.
	skipped, attempted bool
	// applied is true if Live is the response to an apply of the current manifest.
	applied bool
	// covered caches that the replication's managed fields in Live have all fields of the manifest.
	covered bool
	// needsBody is true if the object may need an apply, and its manifest has been released by the Cache or has expired.
	needsBody bool
	// deferred is true if the pass had no time for its writes.
	deferred bool
	// upToDate caches that nextWrite returned nil.
	upToDate bool
}

// IsDesired reports whether the object is to exist.
func (i *Item) IsDesired() bool { return i.desired != nil }

// setLive records the stored object. live is nil if it does not exist.
func (i *Item) setLive(live *Live) {
	i.Live = live
	i.applied = false
	i.covered = false
	i.upToDate = false
}

// recordWrite records live as the response to write.
func (i *Item) recordWrite(write *Write, live *Live) {
	applied := i.applied || write.Verb == Apply && write.Manager == i.plan.replication.ID.fieldManager()
	i.setLive(live)
	i.applied = applied && live != nil
	i.attempted = true
}

// RecordError records that a write failed.
func (i *Item) RecordError(err error) {
	i.Err = err
	i.attempted = true
}

// IsSensitive reports whether an error about the object may quote a Secret.
func (i *Item) IsSensitive() bool { return i.desired != nil && i.desired.sensitive }

// isReplaceable reports whether the object may be deleted and recreated to change an immutable field. The replication must
// be its creator and only owner, and its kind must have no state beyond the manifest.
func (i *Item) isReplaceable() bool {
	kind := i.Key.GroupKind()
	stateless := bindingKinds.Has(kind) || isolationKinds.Has(kind) || kind == secretKind || kind == schema.GroupKind{Kind: "ConfigMap"}
	if !stateless || i.desired == nil || i.Live == nil {
		return false
	}
	return i.Live.ownerAnnotations[i.plan.replication.ID].Created && len(i.listOtherOwners()) == 0
}

// isAbandoned reports whether the operator may remove the object if the ServiceAccount is forbidden to. The object must have
// an annotation of the replication, and the replication must be terminating or no longer select its namespace.
func (i *Item) isAbandoned() bool {
	if i.desired != nil || i.Live == nil {
		return false
	}
	isDeselected := i.Key.Namespace != "" && !i.plan.rendered.targetSet.Namespaces.Has(i.Key.Namespace)
	return i.Live.isAnnotatedBy(i.plan.replication.ID) && (i.plan.replication.IsTerminating() || isDeselected)
}

// nextWrite returns the next write, or nil if none is needed, Err is set or the condition has no result yet.
func (i *Item) nextWrite() *Write {
	if i.Err != nil || i.skipped || i.upToDate || i.needsBody || i.needsConditionResult() {
		return nil
	}

	var write *Write
	switch {
	case i.desired == nil:
		write = i.buildRemovalWrite()
	case i.isConditionUnmet():
		write = i.buildSkipWrite()
	default:
		i.Err = i.validateWritable()
		if i.Err != nil {
			return nil
		}
		write = i.buildApplyWrite()
	}
	if write == nil {
		i.upToDate = true
		return nil
	}

	i.Err = i.plan.checkCordon(i.Key.Namespace)
	i.needsBody = i.Err == nil && write.Object == nil && (i.desired.body == "" || slices.ContainsFunc(i.desired.outputs, i.isExpired))
	if i.Err != nil || i.needsBody {
		return nil
	}
	return write
}

func (i *Item) buildApplyWrite() *Write {
	r := i.plan.replication
	if i.Live == nil {
		return &Write{Verb: Apply, Manager: r.ID.fieldManager()}
	}
	// An apply would conflict with the manager of an earlier patch of the policy.
	if patch := i.buildPolicyPatch(); patch != nil {
		return patch
	}
	capsuleManager := i.Live.findCapsuleManager(r.ID)
	switch {
	case !i.matchesLive():
		return &Write{Verb: Apply, Manager: r.ID.fieldManager(), Force: i.shouldForce(capsuleManager)}
	case capsuleManager != "":
		return &Write{Verb: Apply, Object: i.buildEmptyManifest(), Manager: capsuleManager}
	}
	return i.buildMetadataPatch()
}

// buildSkipWrite updates the ownership metadata of a copy whose condition is false. It never writes to another object.
func (i *Item) buildSkipWrite() *Write {
	switch {
	case i.Live == nil || i.Live.terminating:
		return nil
	case i.Live.isOnlyCreatedFor(i.plan.replication.ID):
		return i.buildOwnershipPatch()
	case !i.isOwned():
		return nil
	}
	return cmp.Or(i.buildPolicyPatch(), i.buildMetadataPatch())
}

// matchesLive reports whether the desired manifest was applied, and no other manager has changed its fields since.
func (i *Item) matchesLive() bool {
	id := i.plan.replication.ID
	if i.applied || i.isGeneratedInEpoch() {
		return true
	}
	if i.Live.ownerAnnotations[id] != i.buildOwnerAnnotation() {
		return false
	}
	i.covered = i.covered || i.plan.rendered.cache.fingerprints[i.Key] == i.computeFingerprint()
	if !i.covered && i.desired.body != "" {
		i.covered = managedfields.GetAppliedFields(id.fieldManager(), i.Live.applied).CoversManifest(i.buildComparedManifest().Object, nil)
	}
	return i.covered
}

var fingerprintSeed = maphash.MakeSeed()

// computeFingerprint hashes what the comparison of Live with the manifest depends on. The owner annotation in Live must be that
// of the manifest.
func (i *Item) computeFingerprint() uint64 {
	r := i.plan.replication
	var hash maphash.Hash
	hash.SetSeed(fingerprintSeed)
	maphash.WriteComparable(&hash, i.Live.ownerAnnotations[r.ID])
	if i.needsOwnerReference() {
		maphash.WriteComparable(&hash, r.GetUID())
	}
	if entry := i.Live.findAppliedEntry(r.ID); entry != nil && entry.FieldsV1 != nil {
		maphash.WriteComparable(&hash, entry.FieldsV1.GetRawString())
	}
	return hash.Sum64()
}

// buildComparedManifest omits the fields that a patch maintains: the policy annotation, and the owner reference of an object with
// random values. A restore from a backup drops that reference, and adding it with an apply would replace the values.
func (i *Item) buildComparedManifest() *unstructured.Unstructured {
	manifest := i.buildManifest()
	unstructured.RemoveNestedField(manifest.Object, "metadata", "annotations", getPolicyAnnotationKey(i.plan.replication.ID, i.Key))
	if i.renderID != "" {
		manifest.SetOwnerReferences(nil)
	}
	return manifest
}

func (i *Item) buildRemovalWrite() *Write {
	r := i.plan.replication
	switch {
	case i.Live == nil || i.Live.terminating:
		return nil
	case !i.shouldPrune(), i.isSource():
	case i.Live.created && slices.Equal(i.Live.ListOwners(i.plan.view), []ID{r.ID}):
		return &Write{Verb: Delete, Object: i.buildEmptyManifest()}
	case !i.Live.hasManagedLabel:
	case i.buildPolicyPatch() != nil:
		// An empty apply would leave an annotation that a patch has set.
		return i.buildPolicyPatch()
	case i.Live.findCapsuleManager(r.ID) != "":
		return &Write{Verb: Apply, Object: i.buildEmptyManifest(), Manager: i.Live.findCapsuleManager(r.ID)}
	case i.Live.findAppliedEntry(r.ID) != nil:
		return &Write{Verb: Apply, Object: i.buildEmptyManifest(), Manager: r.ID.fieldManager()}
	}
	return i.buildMetadataPatch()
}

// checkCordon returns a waiting error if a cordon would deny the ServiceAccount's writes in namespace. Sending the write
// would only increase the count of denials.
func (p *Plan) checkCordon(namespace string) error {
	ns := view.Namespaces.Get(p.view, "", namespace)
	if !p.isCapsuleUser || p.replication.IsTerminating() || !p.rendered.targetSet.Namespaces.Has(namespace) || ns == nil {
		return nil
	}
	if t := view.Tenants.Get(p.view, "", ns.Labels[v1beta2.LabelTenant]); t != nil && t.Spec.Cordoned {
		return condition.NewWaitingError("waiting for tenant %q to be uncordoned", t.Name)
	}
	if ns.Labels[v1beta2.LabelCordoned] == "true" {
		return condition.NewWaitingError("waiting for namespace %q to be uncordoned", namespace)
	}
	return nil
}
