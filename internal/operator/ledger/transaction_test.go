package ledger

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capstan-gitops/capstan/api/ledger/v1alpha1"
)

var testTime = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

func newSyncedTransaction(t *testing.T, from *v1alpha1.Ledger, limit *Limit, position WatchPosition, stored ...*testObject) *Transaction {
	t.Helper()
	tx := NewTransaction(from)
	tracker := NewUsageTracker()
	for _, obj := range stored {
		tracker.Put(limit.Evaluators[0], obj, testTime)
	}
	snapshot := UsageSnapshot{Limit: limit, Tracker: tracker, Kinds: map[schema.GroupResource]WatchPosition{testResource: position}}
	if err := tx.ApplySnapshot(snapshot); err != nil {
		t.Fatal(err)
	}
	return tx
}

func newDelta(limit *Limit, id, name, from string, amount int64) UsageDelta {
	hold := v1alpha1.Hold{ID: id, Resource: testResource.String(), Name: name, UID: types.UID(id), From: from, Amounts: newSizeAmounts(amount)}
	return UsageDelta{Limit: limit, ConfigHash: limit.ConfigHash(limit.Evaluators[0]), Hold: hold}
}

func TestHeld(t *testing.T) {
	limit := newSizeLimit(10)
	for name, tc := range map[string]struct {
		deltas   []UsageDelta
		release  string
		expected int64
	}{
		"creates of different names add up": {
			deltas: []UsageDelta{newDelta(limit, "1", "a", "", 2), newDelta(limit, "2", "b", "", 3)}, expected: 5,
		},
		"counts the larger of two creates of a name": {
			deltas: []UsageDelta{newDelta(limit, "1", "a", "", 7), newDelta(limit, "2", "a", "", 8)}, expected: 8,
		},
		"counts the larger of two updates of a version": {
			deltas: []UsageDelta{newDelta(limit, "1", "a", "5", 3), newDelta(limit, "2", "a", "5", 2)}, expected: 3,
		},
		"updates of successive versions add up": {
			deltas: []UsageDelta{newDelta(limit, "1", "a", "5", 3), newDelta(limit, "2", "a", "6", 2)}, expected: 5,
		},
		"counts a repeated hold once": {
			deltas: []UsageDelta{newDelta(limit, "1", "a", "", 10), newDelta(limit, "1", "a", "", 10)}, expected: 10,
		},
		"a release keeps the conflicting hold": {
			deltas: []UsageDelta{newDelta(limit, "1", "a", "5", 3), newDelta(limit, "2", "a", "5", 2)}, release: "1", expected: 2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			tx := newSyncedTransaction(t, nil, limit, WatchPosition{})
			for _, delta := range tc.deltas {
				if decision := tx.AcquireHold(delta); !decision.IsAllowed() {
					t.Fatalf("hold %s: %+v", delta.Hold.ID, decision)
				}
			}
			tx.ReleaseHold(tc.release)
			if held := NewTransaction(tx.ChangedLedger()).Held()["size"]; held.Value() != tc.expected {
				t.Errorf("Held = %s, expected %d", &held, tc.expected)
			}
		})
	}
}

func TestDecisions(t *testing.T) {
	limit := newSizeLimit(2 * maxHolds)
	other := newSizeLimit(2 * maxHolds)
	other.Evaluators[0].Config = "another"
	if !NewTransaction(nil).Check(newDelta(limit, "1", "a", "", 1)).Uncounted {
		t.Error("a missing ledger is not Uncounted")
	}
	if !newSyncedTransaction(t, nil, other, WatchPosition{}).Check(newDelta(limit, "1", "a", "", 1)).Uncounted {
		t.Error("usage with another ConfigHash is not Uncounted")
	}
	failed := newSyncedTransaction(t, nil, limit, WatchPosition{ErrorMessage: "forbidden"})
	if actual := failed.Check(newDelta(limit, "1", "a", "", 1)); actual.ErrorMessage != "forbidden" {
		t.Errorf("unknown usage: decision = %+v", actual)
	}
	tx := newSyncedTransaction(t, nil, limit, WatchPosition{})
	for i := range maxHolds + 1 {
		actual := tx.AcquireHold(newDelta(limit, strconv.Itoa(i), strconv.Itoa(i), "", 1))
		if actual.TooManyHolds != (i == maxHolds) {
			t.Fatalf("hold %d: decision = %+v", i, actual)
		}
	}
}

func TestLedgerSizeIsBounded(t *testing.T) {
	limit := newSizeLimit(1)
	newLargeDelta := func(id int) UsageDelta {
		delta := newDelta(limit, strconv.Itoa(id), strconv.Itoa(id), "", 0)
		for i := range 10_000 {
			delta.Hold.Amounts[corev1.ResourceName(fmt.Sprintf("%010d%010d", id, i))] = resource.MustParse("1")
		}
		return delta
	}
	tx := newSyncedTransaction(t, nil, limit, WatchPosition{})
	for id, expected := range []Decision{{}, {}, {TooManyHolds: true}} {
		if actual := tx.AcquireHold(newLargeDelta(id)); !reflect.DeepEqual(actual, expected) {
			t.Errorf("hold %d: decision = %+v, expected %+v", id, actual, expected)
		}
	}
	stored := tx.ChangedLedger()
	if text, err := json.Marshal(stored); err != nil || len(text) > maxLedgerBytes {
		t.Errorf("the ledger has %d bytes (%v)", len(text), err)
	}
	stored.Spec.Observed = tx.Held()
	stored.Spec.Holds = nil
	if actual := NewTransaction(stored).Check(newLargeDelta(2)); !actual.TooLarge || actual.TooManyHolds || actual.IsAllowed() {
		t.Errorf("third delta after two are observed: decision = %+v", actual)
	}
	if actual := NewTransaction(stored).Check(newDelta(limit, "small", "small", "", 1)); !actual.IsAllowed() {
		t.Errorf("small delta: decision = %+v", actual)
	}
}

func TestUnchangedSnapshotCausesNoWrite(t *testing.T) {
	limit := newSizeLimit(10)
	obj := &testObject{Name: "a", UID: "1", Generation: 2}
	stored := newSyncedTransaction(t, nil, limit, WatchPosition{SyncedVersion: "5", LastEventVersion: "5"}, obj).ChangedLedger()
	changed := newSyncedTransaction(t, stored, limit, WatchPosition{SyncedVersion: "9", LastEventVersion: "9"}, obj).ChangedLedger()
	if changed != nil {
		t.Errorf("an equal snapshot changed the ledger to %+v", changed.Spec)
	}
}
