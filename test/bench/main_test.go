// Package bench measures Capstan through the Kubernetes API alone, so that the
// same case can drive Project Capsule's operator. Run it with `make bench`.
//
//	CAPSTAN_BENCH_RUNS     runs of each case, each on a fresh sandbox (3)
//	CAPSTAN_BENCH_PODS     Pods in BenchmarkCountedPods (50000)
//	CAPSTAN_BENCH_TENANTS  tenants in BenchmarkReports (1000)
//	CAPSTAN_BENCH_PPROF    an address at which Capstan's operator serves /debug/pprof
//	CAPSTAN_CAPSULE        Capsule's operator, to measure it too
//	CAPSTAN_CAPSULE_CHART  its Helm chart; helm must be on PATH
//
// Capsule listens on every interface, so it runs only where loopback is the only one:
//
//	make build && unshare -rn sh -c 'ip link set lo up && make bench'
package bench

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/capstan-gitops/capstan/internal/sandbox"
	"github.com/capstan-gitops/capstan/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// implementation identifies the software that a benchmarkRun measures.
type implementation string

const (
	capstan    implementation = "capstan"
	capsule    implementation = "capsule"
	noOperator implementation = "none"
)

// capsuleAdministrators gives Capsule as many administrators as a sandbox has, since each gets a RoleBinding in every namespace.
const capsuleAdministrators = `manager.options.administrators=[{"kind":"User","name":"` + sandbox.Admin + `"},` +
	`{"kind":"User","name":"argocd-application-controller"},{"kind":"User","name":"argocd-server"}]`

// scenario is one benchmark case. It sets up a sandbox and takes one or more measurements on it.
type scenario struct {
	run func(*benchmarkRun)
	// baseline, if set, takes the same measurements with no operator at all.
	baseline func(*benchmarkRun)
	// capsuleValues are arguments for helm's --set-json that the case needs.
	capsuleValues []string
}

// getRunCount returns the number of runs of each case.
func getRunCount(b *testing.B) int {
	count, err := strconv.Atoi(cmp.Or(os.Getenv("CAPSTAN_BENCH_RUNS"), "3"))
	if err != nil || count < 1 {
		b.Fatal("CAPSTAN_BENCH_RUNS must be a positive integer")
	}
	return count
}

// compareImplementations runs s against each implementation and prints the medians. Runs are interleaved, so that a change
// in machine load affects all implementations equally.
func compareImplementations(b *testing.B, s scenario) {
	implementations := []implementation{capstan}
	if _, found := harness.FindCapsule(); found {
		harness.RequireLoopbackOnly(b)
		implementations = append(implementations, capsule)
	}
	if s.baseline != nil {
		implementations = append(implementations, noOperator)
	}
	s.runAll(b, implementations...)
}

func (s scenario) runAll(b *testing.B, implementations ...implementation) {
	var results results
	for run := range getRunCount(b) {
		for _, impl := range implementations {
			b.Run(fmt.Sprintf("%s/run=%d", impl, run+1), func(b *testing.B) { results = append(results, s.runOnce(b, impl)...) })
		}
	}
	results.print(os.Stdout, b.Name())
}

func (s scenario) runOnce(b *testing.B, impl implementation) results {
	options := harness.Options{NoOperator: impl != capstan, AuditUsers: []string{harness.CapsuleUser}}
	if address := os.Getenv("CAPSTAN_BENCH_PPROF"); address != "" {
		options.OperatorFlags = []string{"--pprof-address=" + address}
	}
	t := &benchmarkRun{B: b, cluster: harness.StartCluster(b, options), implementation: impl}
	run := s.run
	switch impl {
	case capstan:
		t.operatorPIDs = []int{t.cluster.GetPID(b, sandbox.GetOperatorName(0))}
	case capsule:
		peer, _ := harness.FindCapsule()
		peer.Flags = harness.CapsuleTuning
		peer.Values = append([]string{capsuleAdministrators}, s.capsuleValues...)
		for _, process := range peer.Start(b, t.cluster) {
			t.operatorPIDs = append(t.operatorPIDs, process.PID())
		}
	case noOperator:
		run = s.baseline
	}
	run(t)
	return t.results
}
