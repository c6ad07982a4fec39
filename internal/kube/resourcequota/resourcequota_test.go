package resourcequota

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestGetGroupResourceMatchesEvaluator(t *testing.T) {
	for name, expected := range map[corev1.ResourceName]string{
		"pods":                    "pods",
		"count/pods":              "pods",
		"limits.memory":           "pods",
		"requests.nvidia.com/gpu": "pods",
		"hugepages-2Mi":           "pods",
		"services.nodeports":      "services",
		"requests.storage":        "persistentvolumeclaims",
		"secrets":                 "secrets",
		"count/deployments.apps":  "deployments.apps",

		"gold.storageclass.storage.k8s.io/requests.storage": "persistentvolumeclaims",
		"gpu.deviceclass.resource.k8s.io/devices":           "resourceclaims.resource.k8s.io",
	} {
		kind := GetGroupResource(name)
		if kind.String() != expected {
			t.Errorf("GetGroupResource(%s) = %s, expected %s", name, kind, expected)
		}
		if evaluator, _ := NewEvaluator(kind, time.Time{}); len(evaluator.MatchingResources([]corev1.ResourceName{name})) != 1 {
			t.Errorf("the evaluator of %s does not measure %s", kind, name)
		}
	}
}

func TestResourceClaimUsageByDeviceClass(t *testing.T) {
	const devices = "gpu.deviceclass.resource.k8s.io/devices"
	hard := corev1.ResourceList{devices: resource.MustParse("8"), "requests.example.com/gpu": resource.MustParse("8")}
	request := &resourcev1.ExactDeviceRequest{DeviceClassName: "gpu", AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: 3}
	claim := &resourcev1.ResourceClaim{}
	claim.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Name: "gpus", Exactly: request}}
	quota := &corev1.ResourceQuota{Status: corev1.ResourceQuotaStatus{Hard: hard}}

	usage, err := SumUsage(quota, ResourceClaims, []runtime.Object{claim}, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	const expected = devices + "=3"
	if actual := FormatResourceList(usage); actual != expected {
		t.Errorf("usage = %s, expected %s", actual, expected)
	}
}
