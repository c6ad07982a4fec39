package syncer

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// pathDigestLength is the number of hexadecimal digits that the record stores for a skipped file.
const pathDigestLength = 16

// skippedFiles is the state of the files of a commit that yielded no object.
type skippedFiles struct {
	digests     sets.Set[string] // of all their paths
	unconfirmed []string         // the paths that are neither in the record nor confirmed
	blocksPrune bool             // whether the unconfirmed files block the removal of an object
}

func digestPath(path string) string {
	return computeDigest(path)[:pathDigestLength]
}

// inspectSkippedFiles compares the skipped files of p with the record, and adds a warning for each.
func (s *Syncer) inspectSkippedFiles(p *plan) {
	p.skipped.digests = sets.New[string]()
	for _, file := range p.commit.Skipped {
		p.skipped.digests.Insert(digestPath(file.Path))
		p.manifestWarnings = append(p.manifestWarnings, file.Path+": "+file.Message())
	}
	wasSkipped := func(path string) bool { return s.record.skipped.Has(digestPath(path)) }
	contents := manifest.Contents{Objects: p.commit.Objects, Skipped: p.commit.Skipped}
	p.skipped.unconfirmed = syncorder.ListUnconfirmedFiles(contents, wasSkipped, s.ConfirmPrune)
}

// selectSkippedDigests returns the skipped files to record for a finished plan. New files are added only after a
// complete search has found no object that they may have declared.
func (s *Syncer) selectSkippedDigests() sets.Set[string] {
	p := s.plan
	isBlocked := len(p.candidates) > 0 && p.skipped.blocksPrune
	if len(p.skipped.unconfirmed) > 0 && (isBlocked || !p.searched || !p.isFullyApplied()) {
		return s.record.skipped
	}
	return p.skipped.digests
}

// formatPathDigests joins as many digests as fit in maxSize bytes. An omitted file counts as newly skipped.
func formatPathDigests(digests sets.Set[string], maxSize int) string {
	sorted := sets.List(digests)
	maxCount := max(maxSize, 0) / (pathDigestLength + len(" "))
	return strings.Join(sorted[:min(len(sorted), maxCount)], " ")
}
