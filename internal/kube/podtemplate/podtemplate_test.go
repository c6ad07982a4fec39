package podtemplate

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestExtractPointsIntoObjectAtPath(t *testing.T) {
	for _, obj := range []runtime.Object{
		&corev1.Pod{}, &corev1.ReplicationController{Spec: corev1.ReplicationControllerSpec{Template: &corev1.PodTemplateSpec{}}},
		&appsv1.Deployment{}, &appsv1.StatefulSet{}, &appsv1.DaemonSet{}, &appsv1.ReplicaSet{}, &batchv1.Job{}, &batchv1.CronJob{},
	} {
		template := Extract(obj)
		template.Metadata.Name = "written"
		template.Spec.NodeName = "written"

		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range []string{template.Path.Child("metadata", "name").String(), template.SpecPath().Child("nodeName").String()} {
			if actual, _, _ := unstructured.NestedString(content, strings.Split(path, ".")...); actual != "written" {
				t.Errorf("%T: %s is %q, expected the value written through the template", obj, path, actual)
			}
		}
	}
}

func TestExtractReturnsNilWithoutTemplate(t *testing.T) {
	for _, obj := range []runtime.Object{nil, &corev1.Service{}, &corev1.ReplicationController{}} {
		if template := Extract(obj); template != nil {
			t.Errorf("%T: got %+v, expected nil", obj, template)
		}
	}
}
