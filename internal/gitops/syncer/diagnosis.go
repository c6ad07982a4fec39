package syncer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

const (
	// diagnosisTimeout bounds the requests that look for the cause of a failure.
	diagnosisTimeout = 5 * time.Second
	// diagnosisTTL is how long Watch reuses their result.
	diagnosisTTL = time.Minute
	// diagnosisListLimit bounds the Pods and Events that are read.
	diagnosisListLimit = 100
)

// withStatusCause wraps a health check so that its message also has the cause that the object's status gives.
func withStatusCause(getHealth HealthFunc) HealthFunc {
	return func(object *unstructured.Unstructured) *health.HealthStatus {
		status := getHealth(object)
		if status == nil || status.Status == health.HealthStatusHealthy || object.GetDeletionTimestamp() != nil {
			return status
		}
		return &health.HealthStatus{Status: status.Status, Message: appendCause(status.Message, findStatusCause(object))}
	}
}

// appendCause adds cause to message, unless it is empty or message contains it.
func appendCause(message, cause string) string {
	switch {
	case strings.Contains(message, cause):
		return message
	case message == "":
		return cause
	}
	return message + "; " + cause
}

// findStatusCause returns why an object that is not Healthy is blocked, according to its status, or "".
func findStatusCause(object *unstructured.Unstructured) string {
	switch object.GroupVersionKind().GroupKind() {
	case schema.GroupKind{Group: "apps", Kind: "Deployment"}, schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}:
		return formatCondition(object, "ReplicaFailure", metav1.ConditionTrue)
	case schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}, schema.GroupKind{Kind: "Service"}:
		addresses, _, _ := unstructured.NestedSlice(object.Object, "status", "loadBalancer", "ingress")
		if len(addresses) == 0 {
			return "no controller has assigned an address in status.loadBalancer.ingress"
		}
	case schema.GroupKind{Kind: "PersistentVolumeClaim"}:
		phase, _, _ := unstructured.NestedString(object.Object, "status", "phase")
		if phase == string(corev1.ClaimPending) {
			return "it is not bound to a PersistentVolume"
		}
	case schema.GroupKind{Kind: "Pod"}:
		return findPodCause(object)
	}
	return ""
}

// formatCondition describes the condition of conditionType if it has the given status, and otherwise returns "".
func formatCondition(object *unstructured.Unstructured, conditionType string, status metav1.ConditionStatus) string {
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	for _, entry := range conditions {
		condition, _ := entry.(map[string]any)
		if condition["type"] == conditionType && condition["status"] == string(status) {
			message, _ := condition["message"].(string)
			return fmt.Sprintf("%s=%s: %s", conditionType, status, message)
		}
	}
	return ""
}

func findPodCause(object *unstructured.Unstructured) string {
	if cause := formatCondition(object, string(corev1.PodScheduled), metav1.ConditionFalse); cause != "" {
		return cause
	}
	var pod corev1.Pod
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod); err != nil {
		return ""
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := container.State.Waiting
		if waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing" {
			return strings.TrimSuffix(fmt.Sprintf("container %s is in %s: %s", container.Name, waiting.Reason, waiting.Message), ": ")
		}
	}
	return ""
}

// diagnosis caches the cause that was found for one object.
type diagnosis struct {
	key       objectkey.Key
	cause     string
	expiresAt time.Time
}

// addFailureCause extends the message of a sync that timed out or is unhealthy with the cause that the Pods or Events of
// the first blocking object give. Controllers such as the StatefulSet's report a denied Pod only in an Event.
func (s *Syncer) addFailureCause(ctx context.Context, report *Report) {
	if report.Reason != ReasonTimedOut && report.Reason != ReasonUnhealthy {
		return
	}
	notReady := report.ListNotReady()
	if len(notReady) == 0 {
		return
	}
	key := notReady[0].Key
	if s.diagnosis.key != key || s.Clock.Now().After(s.diagnosis.expiresAt) {
		s.diagnosis = diagnosis{key: key, cause: s.fetchCause(ctx, key), expiresAt: s.Clock.Now().Add(diagnosisTTL)}
	}
	report.Message = appendCause(report.Message, s.diagnosis.cause)
}

// fetchCause is best effort: it returns "" if the sync may not list Pods or Events.
func (s *Syncer) fetchCause(ctx context.Context, key objectkey.Key) string {
	ctx, cancel := context.WithTimeout(ctx, diagnosisTimeout)
	defer cancel()
	for _, w := range s.plan.waves {
		for it := range w.items {
			if it.key != key || it.err != nil || !it.getLive().exists() {
				continue
			}
			object := it.getLive().Unstructured
			if cause := s.fetchPodCause(ctx, object); cause != "" {
				return cause
			}
			return s.fetchEventCause(ctx, object)
		}
	}
	return ""
}

// fetchPodCause returns the cause from the first blocked Pod that the spec.selector of workload selects.
func (s *Syncer) fetchPodCause(ctx context.Context, workload *unstructured.Unstructured) string {
	fields, _, _ := unstructured.NestedMap(workload.Object, "spec", "selector")
	var labelSelector metav1.LabelSelector
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &labelSelector); err != nil {
		return ""
	}
	selector, err := metav1.LabelSelectorAsSelector(&labelSelector)
	if err != nil || selector.Empty() || workload.GetNamespace() == "" {
		return ""
	}
	pods, err := s.cluster.client.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(workload.GetNamespace()).
		List(ctx, metav1.ListOptions{LabelSelector: selector.String(), Limit: diagnosisListLimit})
	if err != nil {
		return ""
	}
	for _, pod := range pods.Items {
		if cause := findPodCause(&pod); cause != "" {
			return fmt.Sprintf("Pod %s: %s", pod.GetName(), cause)
		}
	}
	return ""
}

// fetchEventCause returns the latest Warning Event of object. Event names end in a timestamp, so the list is in order of creation.
func (s *Syncer) fetchEventCause(ctx context.Context, object *unstructured.Unstructured) string {
	selector := fmt.Sprintf("involvedObject.uid=%s,type=%s", object.GetUID(), corev1.EventTypeWarning)
	events, err := s.cluster.client.Resource(corev1.SchemeGroupVersion.WithResource("events")).Namespace(object.GetNamespace()).
		List(ctx, metav1.ListOptions{FieldSelector: selector, Limit: diagnosisListLimit})
	if err != nil || len(events.Items) == 0 {
		return ""
	}
	event := events.Items[len(events.Items)-1].Object
	return fmt.Sprintf("last warning event: %v: %v", event["reason"], event["message"])
}
