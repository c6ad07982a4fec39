package ledgers

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capstan-gitops/capstan/api/ledger/v1alpha1"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
)

func TestObservedWriteReplacesHold(t *testing.T) {
	f := newFixture(t, 1)
	f.assertAdmitted("a")
	f.deliverWidget(newWidget("a", "3"))
	f.mustSync(f.limit)
	f.assertLedger(f.limit, 1)
	f.assertCallCount("writes", f.server.writeCount, 2)
	f.assertDenied("b")
}

func TestHoldIsKeptForItsLifetime(t *testing.T) {
	f := newFixture(t, 1)
	f.assertAdmitted("a")
	f.fakeClock.Step(time.Hour) // The lifetime starts when the leader first sees the hold.
	f.mustSync(f.limit)

	f.fakeClock.Step(DefaultHoldLifetime - time.Second)
	f.mustSync(f.limit)
	f.assertLedger(f.limit, 0, "a")
	f.assertCallCount("live reads", f.server.objectReadCount, 0)
	if f.requeues.lastDelay != time.Second {
		t.Errorf("the owner is requeued after %v, expected 1s", f.requeues.lastDelay)
	}

	f.fakeClock.Step(time.Second)
	f.mustSync(f.limit)
	f.assertLedger(f.limit, 0)
	f.assertCallCount("live reads", f.server.objectReadCount, 1)
}

func TestExpiredHoldIsReleasedOnlyAfterLiveRead(t *testing.T) {
	for name, tc := range map[string]struct {
		prepare       func(*fakeServer)
		expectedHolds []string
	}{
		"kept if the object exists but is not watched yet": {
			prepare:       func(server *fakeServer) { server.objects["a"] = newWidget("a", "3") },
			expectedHolds: []string{"a"},
		},
		"kept if the read fails": {
			prepare:       func(server *fakeServer) { server.readErr = errors.New("unavailable") },
			expectedHolds: []string{"a"},
		},
		"released if the object has another UID": {
			prepare: func(server *fakeServer) { server.objects["a"] = newWidget("other", "3") },
		},
		"released if the namespace has left the scope": {
			prepare: func(server *fakeServer) {
				server.objects["a"] = newWidget("a", "3")
				server.objects["dev"] = &corev1.Namespace{Name: "dev"}
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 1)
			f.assertAdmitted("a")
			f.mustSync(f.limit)
			tc.prepare(f.server)
			f.fakeClock.Step(DefaultHoldLifetime)
			f.mustSync(f.limit)
			f.assertLedger(f.limit, 0, tc.expectedHolds...)

			f.mustSync(f.limit)
			f.assertCallCount("live reads", f.server.objectReadCount, 1)
		})
	}
}

func TestLedgerIsNotUpdatedFromOlderWatch(t *testing.T) {
	f := newFixture(t, 5)
	// Another leader has counted two widgets as of version 9. This one has seen only the first.
	f.editLedger(func(spec *v1alpha1.LedgerSpec) {
		spec.Observed = newCount(2)
		spec.Readings[0].Version = "9"
	})
	f.deliverWidget(newWidget("a", "8"))
	if _, err := f.Sync(t.Context(), f.limit); err == nil || !strings.Contains(err.Error(), ledger.ErrStaleSnapshot.Error()) {
		t.Errorf("Sync returned %v, expected %v", err, ledger.ErrStaleSnapshot)
	}
	f.assertLedger(f.limit, 2)
	if f.requeues.lastDelay != watchRetryDelay {
		t.Errorf("the owner is requeued after %v, expected %v", f.requeues.lastDelay, watchRetryDelay)
	}

	f.deliverWidget(newWidget("b", "9"))
	f.deliverWidget(newWidget("c", "10"))
	f.mustSync(f.limit)
	f.assertLedger(f.limit, 3)
}

func TestNewLimitWaitsForBaseline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 5)
		f.labelNamespace("dev", "wind", "3")
		wind := newWidgetLimit("wind", 5)
		f.server.objects["a"] = newWidget("a", "4")
		if _, err := f.Sync(t.Context(), wind); err == nil || f.server.ledgers[wind.LedgerName()] != nil {
			t.Fatalf("Sync returned %v before the watch had widget a, expected an error and no ledger", err)
		}

		f.deliverWidget(newWidget("a", "4"))
		f.mustSync(wind)
		f.assertLedger(wind, 1)
	})
}

func TestReadUsageDoesNotWaitForLedgerWrite(t *testing.T) {
	f := newFixture(t, 5)
	totals := make(chan ledger.Amounts, 1)
	f.server.onUpdate = func(ctx context.Context) error {
		go f.ReadUsage(f.limit, func(tracker *ledger.UsageTracker) { totals <- tracker.Total() })
		select {
		case total := <-totals:
			if count := total["count"]; count.Value() != 1 {
				t.Errorf("ReadUsage has the total %s, expected 1", &count)
			}
		case <-ctx.Done():
			t.Error("ReadUsage blocked while Sync was writing the ledger")
		}
		return nil
	}
	f.deliverWidget(newWidget("a", "3"))
	f.mustSync(f.limit)
	f.assertCallCount("writes", f.server.writeCount, 1)
}
