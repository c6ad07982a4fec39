package admission

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
)

// GarbageCollector is the username of Kubernetes' garbage collector.
const GarbageCollector = "system:serviceaccount:kube-system:generic-garbage-collector"

// PropagationPolicy returns the policy of a delete, in the API server's order of precedence: orphanDependents,
// propagationPolicy, then the finalizers of the stored object. It is empty if none of them sets one.
func (r *Request) PropagationPolicy() (metav1.DeletionPropagation, error) {
	var options metav1.DeleteOptions
	if err := json.Unmarshal(r.Options.Raw, &options); err != nil {
		return "", fmt.Errorf("decode DeleteOptions: %w", err)
	}
	orphan := options.OrphanDependents //nolint:staticcheck // The field is deprecated, but the API server honours it.
	switch {
	case orphan != nil && *orphan:
		return metav1.DeletePropagationOrphan, nil
	case orphan != nil:
		return metav1.DeletePropagationBackground, nil
	case options.PropagationPolicy != nil:
		return *options.PropagationPolicy, nil
	}
	_, old, err := Decode[metav1.PartialObjectMetadata](r)
	if err != nil || old == nil {
		return "", err
	}
	for _, finalizer := range old.Finalizers {
		switch finalizer {
		case metav1.FinalizerOrphanDependents:
			return metav1.DeletePropagationOrphan, nil
		case metav1.FinalizerDeleteDependents:
			return metav1.DeletePropagationForeground, nil
		}
	}
	return "", nil
}

// IsOrphaning reports whether obj is terminating under the Orphan policy. The API server stores that policy as a finalizer,
// in the write that sets the deletion timestamp, so a denied or dry-run delete stores nothing. The garbage collector may
// remove the finalizer before a controller has seen it: a mutating rule has to record the policy in that update.
func IsOrphaning(obj metav1.Object) bool {
	return obj.GetDeletionTimestamp() != nil && slices.Contains(obj.GetFinalizers(), metav1.FinalizerOrphanDependents)
}
