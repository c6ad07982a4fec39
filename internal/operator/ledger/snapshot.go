package ledger

import (
	"cmp"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/ledger/v1alpha1"
	"github.com/capstan-gitops/capstan/internal/kube/resourceversion"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A WatchPosition is the state of a watch at the time when its objects were counted.
type WatchPosition struct {
	// SyncedVersion is the resource version up to which the watch has delivered every event.
	SyncedVersion string
	// LastEventVersion is the resource version of the last event. Unlike SyncedVersion, every other watch of the resource reaches it.
	LastEventVersion string
	// ErrorMessage is the reason why the resource cannot be watched.
	ErrorMessage string
}

// A UsageSnapshot is the usage under one limit as the leader has observed it, with the positions of the watches.
type UsageSnapshot struct {
	Limit      *Limit
	Tracker    *UsageTracker
	Namespaces WatchPosition
	// Kinds has an entry for each evaluator whose resource the cluster serves.
	Kinds map[schema.GroupResource]WatchPosition
	// AbandonedHolds has the IDs of the holds for which IsAbandoned returned true.
	AbandonedHolds sets.Set[string]
}

// ErrStaleSnapshot is the error for a snapshot that is older than the ledger. It could lack objects whose holds were already removed.
var ErrStaleSnapshot = errors.New("the ledger was updated from a newer usage snapshot")

// ApplySnapshot sets the ledger's limit and observed usage from snapshot, and removes the holds that are observed or abandoned.
func (tx *Transaction) ApplySnapshot(snapshot UsageSnapshot) error {
	previous := &tx.ledger.Spec
	limit := snapshot.Limit
	isOwnerStale := resourceversion.IsOlder(limit.Owner.GetResourceVersion(), previous.DeclaredVersion)
	if isOwnerStale || resourceversion.IsOlder(snapshot.Namespaces.SyncedVersion, previous.NamespacesVersion) {
		return ErrStaleSnapshot
	}
	readings, err := snapshot.buildReadings(previous)
	if err != nil {
		return err
	}

	spec := v1alpha1.LedgerSpec{
		DeclaredBy:        limit.OwnerRef(),
		DeclaredVersion:   limit.Owner.GetResourceVersion(),
		Limit:             limit.Hard,
		Each:              limit.DefaultHard,
		Observed:          snapshot.Tracker.Total(),
		NamespacesVersion: resourceversion.Max(previous.NamespacesVersion, snapshot.Namespaces.LastEventVersion),
		Readings:          readings,
	}
	for _, hold := range previous.Holds {
		if snapshot.Tracker.HasObservedWrite(hold) || snapshot.AbandonedHolds.Has(hold.ID) {
			continue
		}
		hold.Namesake = nil
		if existing := snapshot.Tracker.itemsByKey[getObjectKey(hold)]; existing != nil && hold.From == "" {
			hold.Namesake = existing.Amounts
		}
		spec.Holds = append(spec.Holds, hold)
	}

	// A change of resource versions alone causes no write.
	if !equality.Semantic.DeepEqual(clearVersions(*previous), clearVersions(spec)) {
		tx.ledger.Name = limit.LedgerName()
		tx.ledger.Spec = spec
		tx.held = nil
		tx.changed = true
	}
	return nil
}

func (s UsageSnapshot) buildReadings(previous *v1alpha1.LedgerSpec) ([]v1alpha1.Reading, error) {
	var readings []v1alpha1.Reading
	var errorMessage string
	for _, evaluator := range s.Limit.Evaluators {
		position, served := s.Kinds[evaluator.Resource]
		if !served {
			continue
		}
		reading := v1alpha1.Reading{
			Resource: evaluator.Resource.String(),
			Method:   s.Limit.ConfigHash(evaluator),
			Version:  position.LastEventVersion,
			Problem:  position.ErrorMessage,
		}
		if last := findReading(previous, reading.Resource, reading.Method); last != nil {
			if position.ErrorMessage == "" && resourceversion.IsOlder(position.SyncedVersion, last.Version) {
				return nil, ErrStaleSnapshot
			}
			reading.Version = resourceversion.Max(last.Version, position.LastEventVersion)
		}
		readings = append(readings, reading)
		errorMessage = cmp.Or(errorMessage, position.ErrorMessage)
	}
	if s.Limit.SharesAmounts {
		for i := range readings {
			readings[i].Problem = errorMessage
		}
	}
	return readings, nil
}

func clearVersions(spec v1alpha1.LedgerSpec) v1alpha1.LedgerSpec {
	spec.DeclaredVersion = ""
	spec.NamespacesVersion = ""
	spec.Readings = slices.Clone(spec.Readings)
	for i := range spec.Readings {
		spec.Readings[i].Version = ""
	}
	return spec
}

// IsAbandoned reports whether the write for hold left no usage to count. live is the object with hold's name, or nil if none is
// in scope. It must be read from the API server after the request's deadline: until then the write can still be persisted,
// and a cache can be stale.
func IsAbandoned(hold v1alpha1.Hold, live view.Object) bool {
	if live == nil || live.GetUID() != hold.UID {
		return true
	}
	return hold.From != "" && live.GetResourceVersion() == hold.From
}
