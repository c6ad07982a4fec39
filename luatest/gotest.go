package luatest

import (
	"testing"

	"github.com/capstan-gitops/capstan/internal/cli/terminal"
)

// Test is [Run] for `go test`. Each case is a subtest.
//
//	func TestCustomizations(t *testing.T) {
//		luatest.Test(t, luatest.Options{MinCoverage: 100}, "resource_customizations")
//	}
func Test(t *testing.T, options Options, paths ...string) {
	t.Helper()
	report, err := Run(t.Context(), options, paths...)
	if err != nil {
		t.Fatal(terminal.FormatError(err))
	}
	for _, result := range report.Results {
		t.Run(terminal.Escape(result.Name), func(t *testing.T) {
			if result.Failed() {
				t.Error(result)
			} else if len(result.Warnings) > 0 {
				t.Log(result)
			}
		})
	}
}
