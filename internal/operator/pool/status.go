package pool

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
)

const noClaimWaitingMessage = "no claim is waiting for capacity"

// A conditionWriter sets the conditions of one object.
type conditionWriter struct {
	status     *v1beta2.Observation
	generation int64
	now        time.Time
}

func (w conditionWriter) setCondition(conditionType string, status metav1.ConditionStatus, reason, message string) {
	w.status.Observe(w.generation, metav1.Condition{
		Type: conditionType, Status: status, Reason: reason, Message: message,
		LastTransitionTime: metav1.NewTime(w.now.Truncate(time.Second)),
	})
}

func (w conditionWriter) markReady(message string) {
	w.setCondition(v1beta2.ConditionReady, metav1.ConditionTrue, v1beta2.ReasonSucceeded, message)
}

func (w conditionWriter) markReconciling(message string) {
	w.setCondition(v1beta2.ConditionReady, metav1.ConditionUnknown, v1beta2.ReasonReconciling, message)
}

func (w conditionWriter) markFailed(message string) {
	w.setCondition(v1beta2.ConditionReady, metav1.ConditionFalse, v1beta2.ReasonFailed, message)
}

func (w conditionWriter) markNotExhausted(message string) {
	w.setCondition(v1beta2.ConditionExhausted, metav1.ConditionFalse, v1beta2.ReasonNoExhaustions, message)
}

func (w conditionWriter) readyStatus() metav1.ConditionStatus { return w.status.ReadyAt(w.generation) }

// MarkFailed sets Ready=False on p. The condition remains until every ResourceQuota is enforced or the spec changes.
func MarkFailed(p *v1beta2.ResourcePool, message string, now time.Time) {
	conditionWriter{&p.Status.Observation, p.Generation, now}.markFailed(message)
}

func (al *allocator) setPoolStatus(selected []string, q *queue, unenforced map[string]bool) {
	hard := al.pool.Spec.Quota.Hard
	status := v1beta2.ResourcePoolStatus{
		Observation:    v1beta2.Observation{ObservedGeneration: al.pool.Generation, Conditions: al.Pool.After.Status.Conditions},
		Namespaces:     selected,
		NamespaceCount: len(selected),
		Claims:         al.getGrantsByNamespace(),
		Draining:       al.getDrainingByNamespace(),
		Exhaustions:    map[corev1.ResourceName]v1beta2.Exhaustion{},
	}
	used := resourcequota.Normalize(hard, nil)
	for _, namespace := range slices.Sorted(maps.Keys(al.allocations)) {
		a := al.allocations[namespace]
		resourcequota.Accumulator(used).Add(a.granted, a.draining)
		status.ClaimCount += len(a.grants)
	}
	status.Allocation = buildAllocation(hard, used)
	available := resourcequota.FilterPositive(q.projected)
	for name, amount := range q.requesting {
		status.Exhaustions[name] = v1beta2.Exhaustion{Available: available[name], Requesting: amount}
	}

	w := conditionWriter{&status.Observation, al.pool.Generation, al.options.Now}
	if overcommit := resourcequota.ComputeExcess(used, hard); len(overcommit) > 0 {
		w.markFailed(fmt.Sprintf("overcommitted by %s: raise spec.quota.hard, or shrink or delete claims", formatAmounts(overcommit)))
	} else if len(unenforced) == 0 {
		w.markReady("every selected namespace has its quota" + al.describePlaceholders())
	} else if w.readyStatus() == "" {
		// Ready is Unknown only for a new generation. The webhook guards a namespace that joins later, and a later grant reports
		// the delay in its claim.
		w.markReconciling("waiting for Kubernetes to enforce the quotas")
	}
	if len(q.requesting) == 0 {
		w.markNotExhausted(noClaimWaitingMessage)
	} else {
		w.setCondition(v1beta2.ConditionExhausted, metav1.ConditionTrue, v1beta2.ReasonPoolExhausted,
			formatExhaustions(q, available))
	}
	al.Pool.After.Status = status
	al.setFinalizer(len(al.allocations) > 0)
}

func buildAllocation(hard, used amounts) v1beta2.Allocation {
	return v1beta2.Allocation{Hard: hard, Used: used, Available: resourcequota.ComputeAvailable(hard, used)}
}
