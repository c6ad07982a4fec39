package builtin

import (
	"cmp"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"
	podsecurity "k8s.io/pod-security-admission/api"
	podsecuritypolicy "k8s.io/pod-security-admission/policy"
)

// DefaultServiceAccount is the ServiceAccount of a Pod that names none.
const DefaultServiceAccount = "default"

// MutatePod returns a copy of a new Pod after the API server's mutating admission plugins, which run before any webhook.
// priorityClass is the class that original names or the cluster's default, and nil if there is none. The result may share memory
// with original.
func MutatePod(original *corev1.Pod, priorityClass *schedulingv1.PriorityClass, limitRanges []*corev1.LimitRange) *corev1.Pod {
	pod := *original
	pod.Spec.ServiceAccountName = cmp.Or(pod.Spec.ServiceAccountName, DefaultServiceAccount)
	pod.Spec.DeprecatedServiceAccount = pod.Spec.ServiceAccountName // Pod validation requires the alias to be equal.
	pod.Spec.Tolerations = AddDefaultTolerations(pod.Spec.Tolerations)
	pod.Spec.Priority = cmp.Or(pod.Spec.Priority, new(int32(0)))
	if priorityClass != nil {
		pod.Spec.PriorityClassName = priorityClass.Name
		pod.Spec.Priority = new(priorityClass.Value)
		pod.Spec.PreemptionPolicy = priorityClass.PreemptionPolicy
	}
	pod.Spec.PreemptionPolicy = cmp.Or(pod.Spec.PreemptionPolicy, new(corev1.PreemptLowerPriority))
	if len(limitRanges) == 0 {
		return &pod
	}
	return applyLimitRanges(&pod, limitRanges)
}

// AssignDaemonPod adds to spec the tolerations and the node affinity that the DaemonSet controller gives a Pod for nodeName.
func AssignDaemonPod(spec *corev1.PodSpec, nodeName string) {
	daemonutil.AddOrUpdateDaemonPodTolerations(spec)
	spec.Affinity = daemonutil.ReplaceDaemonSetPodNodeNameNodeAffinity(spec.Affinity, nodeName)
}

var getPodSecurityEvaluator = sync.OnceValue(func() podsecuritypolicy.Evaluator {
	evaluator, _ := podsecuritypolicy.NewEvaluator(podsecuritypolicy.DefaultChecks(), nil) // The library's own checks are valid.
	return evaluator
})

// CheckPodSecurity evaluates pod against the Pod Security labels of its namespace. denial describes a violation of the level enforce.
// If there is none, warning describes one of the level warn or audit. A level without a label is privileged, as it is by default.
func CheckPodSecurity(pod *corev1.Pod, namespaceLabels map[string]string) (denial, warning string) {
	privileged := podsecurity.LevelVersion{Level: podsecurity.LevelPrivileged, Version: podsecurity.LatestVersion()}
	// The result for an invalid label is the one that the API server uses.
	levels, _ := podsecurity.PolicyToEvaluate(namespaceLabels, podsecurity.Policy{Enforce: privileged, Warn: privileged, Audit: privileged})
	check := func(level podsecurity.LevelVersion, label string) string {
		result := podsecuritypolicy.AggregateCheckResults(getPodSecurityEvaluator().EvaluatePod(level, &pod.ObjectMeta, &pod.Spec))
		if result.Allowed {
			return ""
		}
		return fmt.Sprintf("violates Pod Security %q, which the namespace's label %s sets: %s", level, label, result.ForbiddenDetail())
	}
	denial = check(levels.Enforce, podsecurity.EnforceLevelLabel)
	if denial == "" && levels.Warn != levels.Enforce {
		warning = check(levels.Warn, podsecurity.WarnLevelLabel)
	}
	if denial == "" && warning == "" && levels.Audit != levels.Enforce {
		warning = check(levels.Audit, podsecurity.AuditLevelLabel)
	}
	return denial, warning
}
