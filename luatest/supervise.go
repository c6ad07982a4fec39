package luatest

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/capstan-gitops/capstan/internal/argocd/lua"
)

const (
	// parallelRunTimeout is about 1,000 times the run time of most scripts, but too short to exhaust memory.
	parallelRunTimeout = 50 * time.Millisecond
	// hardTimeout ends the wait for a library call, such as a pattern match, which
	// the script's own deadline cannot interrupt. It allows for the two runs of a strict case.
	hardTimeout = 3 * lua.Timeout
	maxMemory   = 128 << 20
)

// A supervisor runs an attempt, and abandons it if it exceeds a limit.
type supervisor func(context.Context, func(context.Context) scriptResult) (actual scriptResult, finished bool)

// A goroutinePool reuses goroutines, because growing the stack of a new one takes as long as running most scripts.
// Closing it ends them.
type goroutinePool chan func()

func (p goroutinePool) startAttempt(ctx context.Context, attempt func(context.Context) scriptResult) <-chan scriptResult {
	done := make(chan scriptResult, 1)
	run := func() { done <- attempt(ctx) }
	select {
	case p <- run:
	default:
		go func() {
			run()
			for next := range p {
				next()
			}
		}()
	}
	return done
}

// runWithShortTimeout abandons an attempt after parallelRunTimeout.
func (p goroutinePool) runWithShortTimeout(ctx context.Context, attempt func(context.Context) scriptResult) (scriptResult, bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	select {
	case actual := <-p.startAttempt(ctx, attempt):
		return actual, true
	case <-time.After(parallelRunTimeout):
		return scriptResult{}, false
	}
}

// runWithResourceLimits fails an attempt that exceeds hardTimeout or maxMemory. Heap size is measured for the process, so
// no other attempt may run concurrently.
func runWithResourceLimits(ctx context.Context, attempt func(context.Context) scriptResult) (scriptResult, bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	runtime.GC()
	baseline, _ := readHeapSize()
	memoryLimit := baseline + maxMemory
	var collecting sync.Mutex
	done := make(chan scriptResult, 1)
	go func() { done <- attempt(ctx) }()
	timeout := time.After(hardTimeout)
	tick := time.Tick(time.Millisecond)
	for {
		select {
		case actual := <-done:
			return actual, true
		case <-timeout:
			return scriptResult{err: fmt.Errorf("the script did not finish within Argo CD's %s", lua.Timeout)}, true
		case <-tick:
			// Only live memory counts, but the script keeps allocating during a collection, so the heap is capped at twice maxMemory.
			size, live := readHeapSize()
			switch {
			case live > memoryLimit || size > memoryLimit+maxMemory:
				return scriptResult{err: fmt.Errorf("the script used more than %d MiB of memory", maxMemory>>20)}, true
			case size > memoryLimit && collecting.TryLock():
				go func() {
					defer collecting.Unlock()
					runtime.GC()
				}()
			}
		}
	}
}

// readHeapSize returns the current heap size, and the live heap size at the last collection, in bytes.
func readHeapSize() (size, live uint64) {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64()
}
