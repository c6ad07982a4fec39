package webhook

import (
	"context"
	"sync/atomic"
)

// A coalescer serializes runs of an idempotent operation, and lets the callers that wait for one run share the next.
type coalescer struct {
	semaphore chan struct{}
	// lastStarted and lastSucceeded are sequence numbers of runs. semaphore guards lastSucceeded.
	lastStarted   atomic.Uint64
	lastSucceeded uint64
}

func newCoalescer() *coalescer {
	return &coalescer{semaphore: make(chan struct{}, 1)}
}

// run calls operation, unless a run that started after this call has succeeded in the meantime. An earlier run does not
// count, since it may have read older state. run returns ctx.Err() if ctx is cancelled while it waits.
func (c *coalescer) run(ctx context.Context, operation func() error) error {
	startedBeforeCall := c.lastStarted.Load()
	select {
	case c.semaphore <- struct{}{}:
		defer func() { <-c.semaphore }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if c.lastSucceeded > startedBeforeCall {
		return nil
	}

	sequence := c.lastStarted.Add(1)
	if err := operation(); err != nil {
		return err
	}
	c.lastSucceeded = sequence
	return nil
}
