// Package harness lets end-to-end tests and benchmarks use Capstan as users do:
// through the programs in bin/ and the Kubernetes API of a sandbox.
//
// Tests run in parallel on the sandbox from GetSharedCluster and avoid collisions with NewName. They need not delete what
// they create. A test that kills, stops or reconfigures anything uses a dedicated sandbox from StartCluster.
//
// A method that returns an error leaves the assertion to the caller. Any other method fails the test itself, so call it
// only from the test's goroutine.
//
// Two variables help in development. CAPSTAN_SANDBOX names the directory of a
// running sandbox to use as the shared one, and CAPSTAN_REPLICAS changes the
// number of operators that the shared one starts.
package harness

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strconv"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capstan-gitops/capstan/internal/sandbox"
)

// parallelTests exceeds the core count because tests mostly wait.
const parallelTests = 8

var shared struct {
	once    sync.Once
	cluster *Cluster
	err     error
}

// Main runs a package's tests, and then stops the shared sandbox. Call it from TestMain.
func Main(m *testing.M) {
	log.SetLogger(logr.Discard())
	if err := flag.Set("test.parallel", strconv.Itoa(parallelTests)); err != nil { // The command line still overrides this.
		panic(err)
	}
	code := m.Run()
	if c := shared.cluster; c != nil && c.process != nil {
		c.stop()
		c.cleanUpDir(code != 0, func(format string, args ...any) { fmt.Printf(format+"\n", args...) })
	}
	os.Exit(code)
}

// GetSharedCluster returns the package's sandbox of three replicas, which starts on first use.
func GetSharedCluster(t testing.TB) *Cluster {
	t.Helper()
	shared.once.Do(func() { shared.cluster, shared.err = startShared() })
	if shared.err != nil {
		t.Fatalf("start the shared sandbox: %v", shared.err)
	}
	return shared.cluster
}

func startShared() (*Cluster, error) {
	if dir := os.Getenv("CAPSTAN_SANDBOX"); dir != "" {
		c := &Cluster{Dir: sandbox.Dir(dir)}
		return c, c.connect()
	}
	replicas, err := strconv.Atoi(cmp.Or(os.Getenv("CAPSTAN_REPLICAS"), "3"))
	if err != nil {
		return nil, fmt.Errorf("CAPSTAN_REPLICAS: %w", err)
	}
	return newCluster(Options{Replicas: replicas})
}

// StartCluster starts a dedicated sandbox, which stops when the test ends. It costs several seconds of CPU, so put related
// checks in one test.
func StartCluster(t testing.TB, options Options) *Cluster {
	t.Helper()
	c, err := newCluster(options)
	if err != nil {
		t.Fatalf("start a sandbox: %v", err)
	}
	t.Cleanup(func() {
		c.stop()
		c.cleanUpDir(t.Failed(), t.Logf)
	})
	return c
}
