package sandbox

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// AnnotationManualPod, if "true", makes the fake kubelet ignore a Pod, which stays Pending until a client updates its status.
const AnnotationManualPod = "sandbox.capstan.dev/manual"

const kubeletWorkerCount = 4

// runFakeKubelet updates the status of Pods as if their containers had started, until ctx is done.
func runFakeKubelet(ctx context.Context, client kubernetes.Interface) {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedItemBasedRateLimiter[string]())
	enqueue := func(pod any) { queue.Add(cache.MetaObjectToName(pod.(*corev1.Pod)).String()) }
	pods := coreinformers.NewPodInformer(client, metav1.NamespaceAll, 0, nil)
	_, _ = pods.AddEventHandler(cache.ResourceEventHandlerFuncs{ // Fails only on a stopped informer.
		AddFunc:    enqueue,
		UpdateFunc: func(_, pod any) { enqueue(pod) },
	})

	var workers sync.WaitGroup
	for range kubeletWorkerCount {
		workers.Go(func() {
			for key, done := queue.Get(); !done; key, done = queue.Get() {
				pod, exists, _ := pods.GetStore().GetByKey(key)
				if exists && syncPod(ctx, client, pod.(*corev1.Pod)) != nil {
					queue.AddRateLimited(key)
				} else {
					queue.Forget(key)
				}
				queue.Done(key)
			}
		})
	}
	pods.RunWithContext(ctx)
	queue.ShutDown()
	workers.Wait()
}

// syncPod starts a Pending pod, and completes the graceful deletion of a terminating one.
func syncPod(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod) error {
	pods := client.CoreV1().Pods(pod.Namespace)
	var err error
	switch {
	case pod.Annotations[AnnotationManualPod] == "true":
		return nil
	case pod.DeletionTimestamp != nil:
		if gracePeriod := pod.DeletionGracePeriodSeconds; gracePeriod != nil && *gracePeriod > 0 {
			err = pods.Delete(ctx, pod.Name, metav1.DeleteOptions{
				GracePeriodSeconds: new(int64(0)),
				Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
			})
		}
	case pod.Status.Phase == corev1.PodPending && len(pod.Spec.SchedulingGates) == 0:
		_, err = pods.UpdateStatus(ctx, buildStartedPod(pod, metav1.Now()), metav1.UpdateOptions{})
	}
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil // The cached pod is stale, and the informer will deliver the change.
	}
	return err
}

// buildStartedPod returns a copy of pod that is Succeeded if a Job controls it, and otherwise Running and Ready.
func buildStartedPod(pod *corev1.Pod, now metav1.Time) *corev1.Pod {
	phase := corev1.PodRunning
	ready := corev1.ConditionTrue
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}
	if owner := metav1.GetControllerOf(pod); owner != nil && owner.Kind == "Job" {
		phase = corev1.PodSucceeded
		ready = corev1.ConditionFalse
		state = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: now, FinishedAt: now}}
	}

	pod = pod.DeepCopy()
	pod.Status.Phase = phase
	pod.Status.StartTime = &now
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodInitialized, Status: corev1.ConditionTrue, LastTransitionTime: now},
		{Type: corev1.ContainersReady, Status: ready, LastTransitionTime: now},
		{Type: corev1.PodReady, Status: ready, LastTransitionTime: now},
	}
	pod.Status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses,
			corev1.ContainerStatus{Name: container.Name, Image: container.Image, State: state, Ready: ready == corev1.ConditionTrue})
	}
	return pod
}
