package plan

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// reportSkippedFiles adds one warning for each file that yielded no object.
func (r *revision) reportSkippedFiles() {
	report := &r.planners[0].report
	for _, file := range r.graph.ListSkippedFiles() {
		report.Findings = append(report.Findings, Finding{Severity: Warning, File: file.Path, Message: file.Message()})
	}
}

// listUnconfirmedFiles returns the skipped files of head that block pruning: those that base did not skip.
func listUnconfirmedFiles(base, head manifest.Contents) []string {
	basePaths := sets.New[string]()
	for _, file := range base.Skipped {
		basePaths.Insert(file.Path)
	}
	return syncorder.ListUnconfirmedFiles(head, basePaths.Has, nil)
}
