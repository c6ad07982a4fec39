package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/internal/sandbox"
	"github.com/capstan-gitops/capstan/test/harness"
)

const (
	// waitTimeout is the timeout of each wait, sized for the slowest implementation.
	waitTimeout = 15 * time.Minute
	// The operator is idle once it makes no request and uses less than idleCPUSeconds during idlePeriod.
	idlePeriod     = time.Second
	idleCPUSeconds = 0.1
	idleTimeout    = 30 * time.Second
)

// benchmarkRun is one run of a scenario against one implementation, on a dedicated sandbox.
type benchmarkRun struct {
	*testing.B
	cluster        *harness.Cluster
	implementation implementation
	operatorPIDs   []int
	results        results

	errors     atomic.Int64
	firstError sync.Once
}

// measure times work, which returns the number of items processed. The operator's CPU time and requests are counted from
// one idle state to the next, so that they include deferred work.
func (t *benchmarkRun) measure(name string, work func() (items int)) {
	t.Helper()
	t.waitUntilIdle()
	t.errors.Store(0)
	audit := t.cluster.StartAudit(t)
	pidsBefore := t.operatorPIDs
	cpuBefore := t.readUsage(pidsBefore...).cpuSeconds
	serverCPUBefore := t.readServerCPUSeconds()

	startTime := time.Now()
	items := work()
	r := result{
		name:           name,
		implementation: t.implementation,
		seconds:        time.Since(startTime).Seconds(),
		items:          items,
		errors:         int(t.errors.Load()),
	}

	t.waitUntilIdle()
	requests := audit.ReadRequests(t)
	r.reads = len(requests.Reads())
	r.writes = len(requests.Writes())
	r.serverCPUSeconds = t.readServerCPUSeconds() - serverCPUBefore
	r.usage = t.readUsage(t.operatorPIDs...)
	if slices.Equal(t.operatorPIDs, pidsBefore) {
		r.cpuSeconds -= cpuBefore
	}
	t.record(r)
}

func (t *benchmarkRun) record(r result) {
	t.results = append(t.results, r)
	t.ReportMetric(0, "ns/op") // It would include the start of the sandbox.
	t.ReportMetric(r.seconds, strings.ReplaceAll(r.name, " ", "-")+"-sec")
}

// measureIdle measures what the operator does when nothing changes.
func (t *benchmarkRun) measureIdle() {
	t.measure("at rest", func() int {
		time.Sleep(10 * time.Second)
		return 0
	})
}

func (t *benchmarkRun) waitUntilIdle() {
	for startTime := time.Now(); len(t.operatorPIDs) > 0 && time.Since(startTime) < idleTimeout; {
		audit := t.cluster.StartAudit(t)
		cpuBefore := t.readUsage(t.operatorPIDs...).cpuSeconds
		time.Sleep(idlePeriod)
		cpu := t.readUsage(t.operatorPIDs...).cpuSeconds
		if requests := audit.ReadRequests(t); len(requests.Reads())+len(requests.Writes()) == 0 && cpu-cpuBefore < idleCPUSeconds {
			return
		}
	}
}

// usage is the resource usage of processes since they started.
type usage struct {
	cpuSeconds, peakMiB float64
	// anonymousMiB is the current RssAnon. It excludes the executable's pages, which the kernel can evict and replicas share.
	anonymousMiB float64
}

// readUsage returns the sum over the processes.
func (t *benchmarkRun) readUsage(pids ...int) usage {
	t.Helper()
	var total usage
	for _, pid := range pids {
		process, err := procfs.NewProc(pid)
		if err != nil {
			t.Fatalf("process %d has exited, or this system has no /proc: %v", pid, err)
		}
		stat, err := process.Stat()
		harness.Must(t, err)
		status, err := process.NewStatus()
		harness.Must(t, err)
		total.cpuSeconds += stat.CPUTime()
		total.peakMiB += float64(status.VmHWM) / (1 << 20)
		total.anonymousMiB += float64(status.RssAnon) / (1 << 20)
	}
	return total
}

// readServerCPUSeconds returns the CPU time of the API server and etcd.
func (t *benchmarkRun) readServerCPUSeconds() float64 {
	return t.readUsage(t.cluster.GetPID(t, sandbox.APIServer), t.cluster.GetPID(t, sandbox.Etcd)).cpuSeconds
}

// recordAttempt increments the error count if err is not nil, and reports whether the request succeeded.
func (t *benchmarkRun) recordAttempt(err error) bool {
	if err != nil {
		t.errors.Add(1)
		t.firstError.Do(func() { t.Logf("first error: %.300s", err) })
	}
	return err == nil
}

// runRequests makes count requests, eight at a time. It retries a failed request, as a GitOps tool would.
func (t *benchmarkRun) runRequests(count int, request func(i int) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), waitTimeout)
	defer cancel()
	workqueue.ParallelizeUntil(ctx, 8, count, func(i int) {
		for !t.recordAttempt(request(i)) && ctx.Err() == nil {
			time.Sleep(50 * time.Millisecond)
		}
	})
	harness.Must(t, ctx.Err())
}

// waitForCount waits until at least expected objects in history satisfy predicate. Polling the API server instead would
// take CPU from the processes being measured.
func waitForCount[T client.Object](t *benchmarkRun, history *harness.History[T], expected int, predicate func(T) bool) {
	t.Helper()
	// Count is linear in the number of objects, so the interval grows with expected.
	interval := 5*time.Millisecond + time.Duration(expected)*10*time.Microsecond
	for startTime := time.Now(); history.Count(predicate) < expected; time.Sleep(interval) {
		if time.Since(startTime) > waitTimeout {
			t.Fatalf("timed out with %d of %d matching objects of type %T", history.Count(predicate), expected, *new(T))
		}
	}
}

// matchAny is a predicate for waitForCount that matches every object.
func matchAny[T any](T) bool { return true }

// generateNames returns <prefix>-0, <prefix>-1 and so on.
func generateNames(prefix string, count int) []string {
	var names []string
	for i := range count {
		names = append(names, fmt.Sprintf("%s-%d", prefix, i))
	}
	return names
}
