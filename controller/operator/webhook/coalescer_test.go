package webhook

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// startSlowRun returns a coalescer with a run in progress that takes one minute.
func startSlowRun(t *testing.T, group *sync.WaitGroup) *coalescer {
	c := newCoalescer()
	group.Go(func() {
		_ = c.run(t.Context(), func() error {
			time.Sleep(time.Minute)
			return nil
		})
	})
	synctest.Wait()
	return c
}

func TestCoalescerSharesOnlySuccessfulRuns(t *testing.T) {
	for name, tc := range map[string]struct {
		err              error
		expectedRunCount int
	}{
		"success": {nil, 1},
		"failure": {errors.New("conflict"), 3},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var group sync.WaitGroup
				c := startSlowRun(t, &group)
				runCount := 0
				operation := func() error {
					runCount++
					return tc.err
				}
				for range 3 {
					group.Go(func() {
						if err := c.run(t.Context(), operation); !errors.Is(err, tc.err) {
							t.Errorf("run() = %v, expected %v", err, tc.err)
						}
					})
				}
				group.Wait()
				if runCount != tc.expectedRunCount {
					t.Errorf("3 waiting callers caused %d runs, expected %d", runCount, tc.expectedRunCount)
				}
			})
		})
	}
}

func TestCoalescerWaitIsCancellable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var group sync.WaitGroup
		defer group.Wait()
		c := startSlowRun(t, &group)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()

		start := time.Now()
		err := c.run(ctx, func() error { return nil })
		if elapsed := time.Since(start); !errors.Is(err, context.DeadlineExceeded) || elapsed != time.Second {
			t.Errorf("run() = %v after %s, expected a timeout after 1s", err, elapsed)
		}
	})
}
