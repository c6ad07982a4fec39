// Package shortlived makes a process trade memory for time from its start. At the default GOGC, garbage is collected three times
// while Kubernetes' packages are initialized, and takes a quarter of a report's time. A blank import suffices: this package has few
// dependencies and its path sorts before theirs, so it is initialized first.
package shortlived

import "github.com/capstan-gitops/capstan/internal/kube/memorylimit"

const (
	shortLivedGCPercent = 400
	defaultGCPercent    = 100
)

func init() { memorylimit.ApplyWithGCPercent(shortLivedGCPercent) }

// Revert restores the default GOGC, for a process that keeps running.
func Revert() { memorylimit.ApplyWithGCPercent(defaultGCPercent) }
