package replication

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// maxWritesPerObject limits the retries for an object that another client modifies continuously.
const maxWritesPerObject = 10

// A Store performs the reads and writes of one reconcile of one replication. The controller implements it over the API
// server, and the simulator in memory.
type Store interface {
	SourceReader
	// ListCopies returns at least the stored objects that the replication owns.
	ListCopies(rendered *RenderResult) (Inventory, error)
	// Begin persists what a later reconcile needs to find the copies. It is called before the first write to a copy.
	Begin(plan *Plan, hasApplies bool) error
	// SyncItems calls sync for each item and records its error in the item, or calls Item.Defer once it is out of time.
	// It handles the batches in order, and the items of a batch in any order.
	SyncItems(batches [][]*Item, sync SyncFunc)
	// Finish removes the replication's finalizer if plan.CanFinalize, and updates its status if plan.IsComplete.
	Finish(plan *Plan) error
}

// A SyncFunc performs the requests for one item, and reports whether it wrote the object.
type SyncFunc func(*Item, ObjectStore) (bool, error)

// Reconcile renders r for targetSet, applies the desired objects one kind at a time, prunes the other copies, and checks health.
// The caller has run CheckPreconditions. Errors of single targets and objects are in the Plan that Finish receives.
func Reconcile(v *view.View, r *Replication, targetSet TargetSet, pass Pass, store Store) error {
	rendered := Render(v, r, targetSet, store, pass)
	inventory, err := store.ListCopies(rendered)
	if err != nil {
		return err
	}

	plan := NewPlan(v, r, rendered, inventory)
	rendered.renderer.retainPerTargetCopies(plan.Items)
	plan.targetErrors = append(plan.targetErrors, pass.TriggerErrors...)
	usage := rendered.usage
	usage.objectCount = max(usage.objectCount, len(plan.Items)) // A target that fails keeps its copies.
	pass.Cache.usage.Store(&usage)
	applies := plan.listApplies()
	if err := store.Begin(plan, len(applies) > 0 || !plan.IsComplete()); err != nil {
		return err
	}
	store.SyncItems(plan.groupIntoBatches(applies), (*Item).sync)
	store.SyncItems(plan.groupIntoBatches(plan.listRemovals()), (*Item).sync)
	if !pass.AssumeHealthy {
		store.SyncItems(plan.groupIntoBatches(plan.listHealthChecks()), (*Item).checkHealth)
	}
	pass.Cache.endPass(plan)
	return store.Finish(plan)
}

// An ObjectStore reads and writes the object of one Item. It returns the API server's status errors.
type ObjectStore interface {
	// Get returns the stored object, or nil if it does not exist.
	Get() (*Live, error)
	// GetContent returns the whole stored object, or nil if it does not exist. The caller does not modify it.
	GetContent() (*unstructured.Unstructured, error)
	// Write returns the object after write, or nil after a delete. It fails with a conflict unless the stored object is
	// still current. If current is nil, the object must not exist.
	Write(write *Write, current *Live) (*Live, error)
	// DryRunCreate returns the error of creating obj.
	DryRunCreate(obj *unstructured.Unstructured) error
	// UseOperatorAccount sends later requests as the operator. It returns false if they already are.
	UseOperatorAccount() bool
}

// sync is the SyncFunc that writes the object until nextWrite returns nil.
func (i *Item) sync(store ObjectStore) (bool, error) {
	written := false
	for range maxWritesPerObject {
		if i.needsConditionResult() {
			if err := i.evaluateCondition(store); err != nil {
				return written, err
			}
		}
		write := i.nextWrite()
		if write == nil {
			return written, nil
		}
		if write.Object == nil {
			write.Object = i.buildManifest()
		}
		if err := i.sendWrite(store, write); err == nil {
			written = true
		} else if err := i.handleWriteError(store, write, err); err != nil {
			return written, err
		}
	}
	resource := schema.GroupResource{Group: i.Key.Group, Resource: i.Key.Kind}
	return written, apierrors.NewConflict(resource, i.Key.Name, errors.New("another client modifies it continuously"))
}

// Refresh sets Live to the stored object, for which the condition has to be evaluated again.
func (i *Item) Refresh(store ObjectStore) error {
	live, err := store.Get()
	if err == nil {
		i.setLive(live)
		i.condition = nil
	}
	return err
}

func (i *Item) sendWrite(store ObjectStore, write *Write) error {
	live, err := store.Write(write, i.Live)
	if err == nil {
		i.recordWrite(write, live)
	}
	return err
}

// handleWriteError returns nil if it changed the item, the object or the account so that the next write can succeed.
func (i *Item) handleWriteError(store ObjectStore, write *Write, cause error) error {
	switch {
	case apierrors.IsNotFound(cause) && !i.IsDesired():
		i.setLive(nil)
		return nil
	case apierrors.IsConflict(cause), apierrors.IsAlreadyExists(cause):
		previous := i.Live
		if err := i.Refresh(store); err != nil {
			return err
		}
		if previous == nil || i.Live == nil || i.Live.ResourceVersion != previous.ResourceVersion {
			return nil
		}
	case apierrors.IsForbidden(cause) && i.isAbandoned():
		if store.UseOperatorAccount() {
			return nil
		}
	case apierrors.IsInvalid(cause) && write.Verb == Apply && i.isReplaceable():
		// AlreadyExists means that the manifest is valid for a create, so the apply changed an immutable field.
		if apierrors.IsAlreadyExists(store.DryRunCreate(write.Object)) {
			return i.sendWrite(store, &Write{Verb: Delete, Object: i.buildEmptyManifest()})
		}
	}
	return cause
}
