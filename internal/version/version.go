// Package version reports the version of the running binary.
package version

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// override is set with the linker's -X flag by `make dist` and `make image`.
var override string

// String returns the version, the Go toolchain and the platform. The version is override or, if that is empty, the main
// module's version from the build information.
func String() string {
	version := override
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	return fmt.Sprintf("%s (%s %s/%s)", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
