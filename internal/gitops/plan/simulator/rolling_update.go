package simulator

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/capstan-gitops/capstan/internal/kube/podcontroller"
)

// checkRollingUpdate adds a denial to result if the quotas, which admit the final pods of w, deny a step on the way to them.
// The controller then waits for a new pod before it deletes an old one, and the new pod waits for that deletion.
func (c *Cluster) checkRollingUpdate(w *workload, result *WorkloadResult) {
	old := c.podsByWorkload[w.key]
	current := c.currentTemplates[w.key]
	if w.Strategy == nil || w.IsPaused || len(old) == 0 || current == nil || equality.Semantic.DeepDerivative(w.Template, current) {
		return
	}
	running := c.countPods(w.key)
	subject, decision := c.findDeniedStep(w, running)
	switch {
	case !decision.IsDenied():
	case haveEqualRequests(old):
		result.addDecision(decision, subject)
		return
	default:
		result.Unknowns = appendWithPrefix(result.Unknowns, "whether its update completes, as its pods differ: "+subject, decision.Denials)
		return
	}

	// A controller applies a higher spec.replicas to the old template first, and those pods compete with the new ones.
	if running < w.Replicas {
		subject, decision = c.findDeniedStep(w, w.Replicas)
		result.Unknowns = appendWithPrefix(result.Unknowns,
			"whether its update completes, as the added replicas may start from the old template: "+subject, decision.Denials)
	}
}

// findDeniedStep returns the description and the decision of the first peak step from oldPods that the quotas deny, if any.
func (c *Cluster) findDeniedStep(w *workload, oldPods int64) (string, Decision) {
	for _, step := range w.Strategy.ListPeakSteps(w.Replicas, oldPods) {
		if decision := c.checkStep(w, step); decision.IsDenied() {
			const format = "its update cannot complete without %s: the step with %d new and %d old pods"
			return fmt.Sprintf(format, "more quota or "+w.Strategy.Remedy, step.NewPods, step.OldPods), decision
		}
	}
	return "", Decision{}
}

// checkStep returns the decision of the quotas on the new pods of step. It stores the old pods as a temporary record, since
// checkPodQuotas disregards all current pods of w.
func (c *Cluster) checkStep(w *workload, step podcontroller.Step) Decision {
	retained := *c.podsByWorkload[w.key][0]
	retained.key.Name = "retained/" + w.key.Name
	retained.count = step.OldPods
	c.storeRecord(&retained)
	defer c.removeRecord(&retained)
	return c.checkPodQuotas(w, step.NewPods)
}

// haveEqualRequests reports whether all pods have the same containers' resources. They may not while an earlier update is incomplete.
func haveEqualRequests(pods []*record) bool {
	getResources := func(r *record) []corev1.ResourceRequirements {
		var resources []corev1.ResourceRequirements
		for _, container := range r.getEvaluatorObject().(*corev1.Pod).Spec.Containers {
			resources = append(resources, container.Resources)
		}
		return resources
	}
	first := getResources(pods[0])
	return !slices.ContainsFunc(pods[1:], func(r *record) bool { return !equality.Semantic.DeepEqual(first, getResources(r)) })
}
