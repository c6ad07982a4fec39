// Package e2e tests Capstan's binaries against a real API server.
// Run `make build` first. Package harness documents the test conventions.
package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/capstan-gitops/capstan/test/harness"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == kubectlName {
		runKubectl()
		return
	}
	harness.Main(m)
}
