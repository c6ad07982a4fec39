package bench

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/internal/sandbox"
	"github.com/capstan-gitops/capstan/test/harness"
)

// burst limits a series of Pod creations by count and by duration, whichever is reached first. Quotas must allow podCount
// Pods.
type burst struct {
	podCount int
	duration time.Duration
}

// shortBurst suits implementations whose rates differ by a factor of 100.
var shortBurst = burst{2000, 10 * time.Second}

const burstClients = 32

// admitPods measures the rate at which user can create Pods, distributed over namespaces. Each Pod requests 10m of CPU and
// 16Mi of memory, unless mutators change it. A denied request counts as an error and is not retried.
func (t *benchmarkRun) admitPods(name string, limits burst, user *harness.Client, namespaces []string, mutators ...func(*corev1.Pod)) {
	t.Helper()
	newPod := func(i int) *corev1.Pod {
		pod := harness.NewPod(namespaces[i%len(namespaces)], "", "cpu", "10m", "memory", "16Mi")
		pod.GenerateName = "burst-"
		pod.Annotations = map[string]string{sandbox.AnnotationManualPod: "true"} // Only admission is measured.
		for _, mutate := range mutators {
			mutate(pod)
		}
		return pod
	}
	// Fail if the Pod is never allowed: that is an error in the scenario, not a slow implementation.
	harness.WaitUntil(t, func() error { return user.Create(t.Context(), newPod(len(namespaces)-1), client.DryRunAll) })

	t.measure(name, func() int {
		var admitted atomic.Int64
		ctx, cancel := context.WithTimeout(t.Context(), limits.duration)
		defer cancel()
		workqueue.ParallelizeUntil(ctx, burstClients, limits.podCount, func(i int) {
			if t.recordAttempt(user.Create(t.Context(), newPod(i))) {
				admitted.Add(1)
			}
		})
		return int(admitted.Load())
	})
}

func BenchmarkPodsOutsideTenants(b *testing.B) {
	run := func(t *benchmarkRun) {
		t.admitPods("pods", shortBurst, t.cluster.Client, t.createNamespaces("plain", 3, nil))
	}
	compareImplementations(b, scenario{run: run, baseline: run})
}

func BenchmarkPodsInTenant(b *testing.B) {
	compareImplementations(b, scenario{run: func(t *benchmarkRun) {
		tenant := t.createTenant("solar", 3, "")
		t.admitPods("pods", shortBurst, tenant.Owner, tenant.Namespaces)
	}})
}
