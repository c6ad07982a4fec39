package syncer

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	"github.com/google/go-cmp/cmp"
)

const (
	healthy     = health.HealthStatusHealthy
	progressing = health.HealthStatusProgressing
	degraded    = health.HealthStatusDegraded
)

func (f *fixture) assertApplyTimes(name string, expectedMilliseconds ...int64) {
	f.t.Helper()
	var actual []int64
	for _, elapsed := range f.applyTimes[name] {
		actual = append(actual, elapsed.Milliseconds())
	}
	if diff := cmp.Diff(expectedMilliseconds, actual); diff != "" {
		f.t.Errorf("applies of %s, in milliseconds (-expected +actual):\n%s", name, diff)
	}
}

func TestServerErrorIsRetriedUntilGracePeriodEnds(t *testing.T) {
	f := newFixture(t, buildConfigMap("a", 0, healthy))
	f.failures["a"] = http.StatusInternalServerError
	f.assertResult(Failed, ReasonApplyFailed, 5*time.Second)
	f.assertApplyTimes("a", 0, 25, 75, 175, 375, 775, 1575, 3175, 5000)
}

func TestRetryWaitsForItsBackoff(t *testing.T) {
	f := newFixture(t, buildConfigMap("a", 0, healthy))
	f.failures["a"] = http.StatusInternalServerError
	f.reconcile()
	clear(f.failures)
	f.clock.Step(24 * time.Millisecond)
	f.assertResult(Succeeded, "", 25*time.Millisecond)
	f.assertApplyTimes("a", 0, 25)
}

func TestDenialFailsSoonWithoutRecentProgress(t *testing.T) {
	f := newFixture(t, buildConfigMap("a", 0, healthy))
	f.failures["a"] = http.StatusForbidden
	f.assertResult(Failed, ReasonApplyFailed, 500*time.Millisecond)
}

func TestDenialAfterWriteGetsFullGracePeriod(t *testing.T) {
	f := newFixture(t, buildConfigMap("a", 0, healthy), buildConfigMap("b", 1, healthy))
	f.failures["b"] = http.StatusForbidden
	f.assertResult(Failed, ReasonApplyFailed, 5*time.Second)
}

func TestDegradedFailsAfterGracePeriod(t *testing.T) {
	f := newFixture(t, buildConfigMap("a", 0, degraded))
	f.assertResult(Failed, ReasonUnhealthy, 5*time.Second)
}

func TestDegradedGracePeriodRestartsAfterRecovery(t *testing.T) {
	f := newFixture(t, buildConfigMap("a", 0, degraded))
	f.reconcile()
	f.clock.Step(4 * time.Second)
	f.setHealth("a", progressing)
	f.reconcile()
	f.setHealth("a", degraded)
	f.assertResult(Failed, ReasonUnhealthy, 9*time.Second)
}

func TestProgressingObjectTimesOut(t *testing.T) {
	f := newFixture(t, buildConfigMap("a", 0, progressing))
	f.assertResult(Failed, ReasonTimedOut, testTimeout)
}

func TestWaveWaitsForHealthOfPreviousWave(t *testing.T) {
	f := newFixture(t, buildConfigMap("a", 0, progressing), buildConfigMap("b", 0, healthy), buildConfigMap("c", 1, healthy))
	f.reconcile()
	f.clock.Step(time.Minute)
	f.reconcile()
	f.assertApplyTimes("b", 0)
	f.assertApplyTimes("c")

	f.setHealth("a", healthy)
	f.assertResult(Succeeded, "", time.Minute)
	f.assertApplyTimes("c", 60_000)
}

func TestRepeatedDriftIsRepairedWithBackoff(t *testing.T) {
	f := newFixture(t, buildConfigMap("a", 0, healthy))
	f.assertResult(Succeeded, "", 0)
	for range 4 {
		f.setField("a", "drifted", "data", "value")
		f.reconcileUntilDone()
	}
	f.assertApplyTimes("a", 0, 0, 1000, 3000, 7000)

	// After backoffResetPeriod, the sequence starts again.
	f.clock.SetTime(f.start.Add(200 * time.Second))
	for range 3 {
		f.setField("a", "drifted", "data", "value")
		f.reconcileUntilDone()
	}
	f.assertApplyTimes("a", 0, 0, 1000, 3000, 7000, 200_000, 200_000, 201_000)
}

func TestCanceledContextStartsNoWrite(t *testing.T) {
	f := newFixture(t, buildConfigMap("a", 0, healthy))
	batch := f.syncer.selectReadyItems(t.Context(), f.syncer.plan.waves[0].batches[0])
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	f.syncer.executeTasks(ctx, []*task{{item: batch[0]}})
	f.assertApplyTimes("a")
}
