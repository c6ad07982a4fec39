package ledgers

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/capstan-gitops/capstan/api/ledger/v1alpha1"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
)

func addForeignHold(spec *v1alpha1.LedgerSpec) {
	spec.Holds = append(spec.Holds, v1alpha1.Hold{ID: "foreign", Resource: widgetResource.String(), Name: "foreign", Amounts: newCount(1)})
}

func TestQueuedRequestsShareOneWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 10)
		unblock := make(chan struct{})
		f.server.onUpdate = func(context.Context) error {
			<-unblock
			return nil
		}
		// The write for "a" is in flight while the other requests arrive.
		for _, name := range []string{"a", "b", "c", "d"} {
			go f.assertAdmitted(name)
			synctest.Wait()
		}
		close(unblock)
		synctest.Wait()

		f.assertLedger(f.limit, 0, "a", "b", "c", "d")
		f.assertCallCount("writes", f.server.writeCount, 2)
		f.assertCallCount("ledger reads", f.server.ledgerReadCount, 0)
	})
}

func TestConflictIsRetriedOnLiveLedger(t *testing.T) {
	f := newFixture(t, 2)
	f.editLedger(addForeignHold)
	f.assertAdmitted("a")
	f.assertLedger(f.limit, 0, "foreign", "a")
	f.assertCallCount("writes", f.server.writeCount, 2)
}

func TestRequestIsDeniedIfConflictingWriteTookCapacity(t *testing.T) {
	f := newFixture(t, 1)
	f.editLedger(addForeignHold)
	f.assertDenied("a")
	f.assertLedger(f.limit, 0, "foreign")
}

func TestStaleLedgerCausesNoDenial(t *testing.T) {
	f := newFixture(t, 1)
	f.assertAdmitted("a")
	f.editLedger(func(spec *v1alpha1.LedgerSpec) { spec.Holds = nil })
	f.assertAdmitted("b")
	f.assertLedger(f.limit, 0, "b")
}

func TestTimedOutWriteIsNotRepeatedIfStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 1)
		f.server.onUpdate = func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		}
		f.assertAdmitted("a")
		f.assertLedger(f.limit, 0, "a")
		f.assertCallCount("writes", f.server.writeCount, 1)
	})
}

func TestRequestFailsIfEveryWriteTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 1)
		f.server.updateErr = context.DeadlineExceeded
		if _, err := f.admitWidget(t.Context(), "a"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("admitRequest returned %v, expected %v", err, context.DeadlineExceeded)
		}
		synctest.Wait()
		f.assertCallCount("writes", f.server.writeCount, 1+maxFailures)
	})
}

// startUncountedRequest starts a request under a limit that has no ledger yet, and returns while the gate is in its backoff.
func startUncountedRequest(ctx context.Context, f *fixture) <-chan []admission.Finding {
	f.labelNamespace("dev", "wind", "3")
	f.limit = newWidgetLimit("wind", 1)
	result := make(chan []admission.Finding, 1)
	go func() {
		findings, err := f.admitWidget(ctx, "a")
		if err != nil {
			f.t.Errorf("admitRequest returned %v, expected no error", err)
		}
		result <- findings
	}()
	synctest.Wait()
	if len(result) > 0 {
		f.t.Fatalf("admitRequest returned %v, expected it to wait", <-result)
	}
	return result
}

func TestRequestWaitsForInitialCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 1)
		result := startUncountedRequest(t.Context(), f)
		f.mustSync(f.limit)
		f.fakeClock.Step(retryBackoff.Duration)
		if findings := <-result; len(findings) > 0 {
			t.Errorf("admitRequest = %v, expected no findings", findings)
		}
		f.assertLedger(f.limit, 0, "a")
	})
}

func TestWaitingRequestIsDenied(t *testing.T) {
	for name, endWait := range map[string]func(*fixture, context.CancelFunc){
		"after ledgerWaitTimeout":      func(f *fixture, _ context.CancelFunc) { f.fakeClock.Step(ledgerWaitTimeout) },
		"when its context is canceled": func(_ *fixture, cancel context.CancelFunc) { cancel() },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t, 1)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				result := startUncountedRequest(ctx, f)
				endWait(f, cancel)
				if findings := <-result; len(findings) != 1 || !findings[0].Retryable {
					t.Errorf("admitRequest = %v, expected one retryable denial", findings)
				}
			})
		})
	}
}
