package v1beta2

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// maxMessageLength keeps a condition readable, and far below the schema's limit.
const maxMessageLength = 1024

// Observe sets conditions and the observed generation. A condition keeps its transition time until its status changes.
func (o *Observation) Observe(generation int64, conditions ...metav1.Condition) {
	o.ObservedGeneration = generation
	for _, condition := range conditions {
		condition.ObservedGeneration = generation
		if runes := []rune(condition.Message); len(runes) > maxMessageLength {
			condition.Message = string(runes[:maxMessageLength-1]) + "…"
		}
		meta.SetStatusCondition(&o.Conditions, condition)
	}
}

// ReadyAt returns the status of the Ready condition if it describes the given generation, and otherwise "".
func (o *Observation) ReadyAt(generation int64) metav1.ConditionStatus {
	if ready := meta.FindStatusCondition(o.Conditions, ConditionReady); ready != nil && ready.ObservedGeneration == generation {
		return ready.Status
	}
	return ""
}
