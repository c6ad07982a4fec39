// Package memorylimit derives the Go runtime's soft memory limit from the container's memory limit.
package memorylimit

import (
	"io/fs"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
)

// limitFiles are the paths of the limit in a container's cgroup v2 and cgroup v1 mounts.
var limitFiles = []string{"memory.max", "memory/memory.limit_in_bytes"}

// Apply sets the runtime's memory limit to 90% of the container's, so that the garbage collector runs before the kernel kills the
// process. The rest is for memory that the runtime does not count. It does nothing if GOMEMLIMIT is set or there is no limit.
func Apply() {
	limit, found := computeLimit(os.DirFS("/sys/fs/cgroup"), os.Getenv("GOMEMLIMIT"))
	if found {
		debug.SetMemoryLimit(limit)
	}
}

// ApplyWithGCPercent is Apply for a process that trades memory for time: its heap grows by percent between garbage collections,
// unless GOGC is set.
func ApplyWithGCPercent(percent int) {
	Apply()
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

func computeLimit(cgroup fs.FS, goMemLimit string) (limit int64, found bool) {
	if goMemLimit != "" {
		return 0, false
	}
	for _, name := range limitFiles {
		content, err := fs.ReadFile(cgroup, name)
		if err != nil {
			continue
		}
		// Without a limit, cgroup v2 has "max". cgroup v1 has a number near math.MaxInt64, which has no effect.
		containerLimit, err := strconv.ParseInt(strings.TrimSpace(string(content)), 10, 64)
		return containerLimit / 10 * 9, err == nil
	}
	return 0, false
}
