package syncorder

import (
	"iter"
	"slices"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

// Progress is the state of a commit's applies, as far as it decides when to prune.
type Progress struct {
	// FullyApplied is set once every object before the PostSync phase is applied, healthy or not.
	FullyApplied bool
	// HasWaitingClaim is set if IsWaitingClaim holds for a declared object.
	HasWaitingClaim bool
}

// IsWaitingClaim reports whether a stored object is a claim that lacks capacity. An increase is denied, which updateDenied
// reports; a new claim is Suspended. status is nil for a kind without a health check.
func IsWaitingClaim(kind schema.GroupKind, updateDenied bool, status *health.HealthStatus) bool {
	isSuspended := status != nil && status.Status == health.HealthStatusSuspended
	return kind == groupkind.Claim && (updateDenied || isSuspended)
}

// SelectDeletions returns the keys of the removals to delete now, in order. Deletions wait until the commit is fully applied,
// so that a commit that cannot be applied removes nothing. Only claims are deleted earlier, while a declared claim waits:
// it may need their capacity, as after a rename.
func SelectDeletions(removals []Removal, progress Progress) []objectkey.Key {
	var keys []objectkey.Key
	for _, removal := range removals {
		isDue := progress.FullyApplied || progress.HasWaitingClaim && removal.Key.GroupKind() == groupkind.Claim
		if removal.Decision == Delete && isDue {
			keys = append(keys, removal.Key)
		}
	}
	return keys
}

// BatchByKind splits elements into runs of one kind, which are applied or deleted together.
func BatchByKind[T any](elements []T, getKind func(T) schema.GroupKind) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for remaining := elements; len(remaining) > 0; {
			kind := getKind(remaining[0])
			end := slices.IndexFunc(remaining, func(element T) bool { return getKind(element) != kind })
			if end < 0 {
				end = len(remaining)
			}
			if !yield(remaining[:end]) {
				return
			}
			remaining = remaining[end:]
		}
	}
}
