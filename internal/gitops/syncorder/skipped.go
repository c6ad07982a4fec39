package syncorder

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/resource"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// ListUnconfirmedFiles returns the paths in contents.Skipped that may be damaged manifests: those that were not
// skipped before, and that neither confirmed nor AnnotationConfirmPrune on an object of contents names.
func ListUnconfirmedFiles(contents manifest.Contents, wasSkipped func(path string) bool, confirmed []string) []string {
	if len(contents.Skipped) == 0 {
		return nil
	}
	confirmed = slices.Clone(confirmed)
	for _, object := range contents.Objects {
		confirmed = append(confirmed, resource.GetAnnotationCSVs(object, AnnotationConfirmPrune)...)
	}
	var paths []string
	for _, file := range contents.Skipped {
		if !wasSkipped(file.Path) && !slices.Contains(confirmed, file.Path) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// BlockRemovals changes each Delete in removals to Unconfirmed if there are unconfirmedFiles. It blocks every
// deletion, because a file can be renamed and damaged in one commit, so any object may have been declared in it.
// It reports whether the files block any removal, including one that is also unconfirmed for another reason.
func BlockRemovals(removals []Removal, unconfirmedFiles []string) (blocked bool) {
	if len(unconfirmedFiles) == 0 {
		return false
	}
	const maxNamedFiles = 5
	named := unconfirmedFiles[:min(len(unconfirmedFiles), maxNamedFiles)]
	reason := fmt.Sprintf(
		"pruning it needs confirmation, because a newly skipped file may have declared it: repair or delete the file, "+
			"or give any object in Git the annotation %s: %s", AnnotationConfirmPrune, strings.Join(named, ","))
	if omittedCount := len(unconfirmedFiles) - len(named); omittedCount > 0 {
		reason += fmt.Sprintf(" (and %d more)", omittedCount)
	}
	for i, removal := range removals {
		if removal.Decision == Keep || removal.Object.GetDeletionTimestamp() != nil {
			continue
		}
		blocked = true
		if removal.Decision == Delete {
			removals[i].Decision = Unconfirmed
			removals[i].Reason = reason
		}
	}
	return blocked
}
