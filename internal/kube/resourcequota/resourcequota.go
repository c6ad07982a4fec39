// Package resourcequota provides arithmetic on resource lists, validation of ResourceQuota specs, and the quota usage
// of objects. Usage is computed by Kubernetes' own evaluators, so that it equals what the API server computes.
package resourcequota

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/dynamic-resource-allocation/deviceclass/extendedresourcecache"
	"k8s.io/klog/v2"
	evaluators "k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	"k8s.io/utils/clock"
)

// The kinds whose usage is more than an object count.
var (
	Pods           = corev1.Resource("pods")
	Services       = corev1.Resource("services")
	VolumeClaims   = corev1.Resource("persistentvolumeclaims")
	ResourceClaims = resourcev1.Resource("resourceclaims")
)

// legacyCountResources are the kinds that a quota may count by their bare name as well as by count/<name>.
var legacyCountResources = map[corev1.ResourceName]bool{
	corev1.ResourceConfigMaps:             true,
	corev1.ResourceSecrets:                true,
	corev1.ResourceQuotas:                 true,
	corev1.ResourceReplicationControllers: true,
}

// noExtendedResources maps no DeviceClass to an extended resource. The ResourceClaim evaluator dereferences it for every claim.
var noExtendedResources = extendedresourcecache.NewExtendedResourceCache(klog.Logger{})

// GetGroupResource returns the kind of object that consumes resourceName.
func GetGroupResource(resourceName corev1.ResourceName) schema.GroupResource {
	name := string(resourceName)
	if counted, found := strings.CutPrefix(name, "count/"); found {
		return schema.ParseGroupResource(counted)
	}
	switch {
	case legacyCountResources[resourceName]:
		return corev1.Resource(name)
	case resourceName == corev1.ResourceServices, resourceName == corev1.ResourceServicesNodePorts,
		resourceName == corev1.ResourceServicesLoadBalancers:
		return Services
	case resourceName == corev1.ResourcePersistentVolumeClaims, resourceName == corev1.ResourceRequestsStorage,
		strings.Contains(name, ".storageclass.storage.k8s.io/"):
		return VolumeClaims
	case strings.HasSuffix(name, corev1.ResourceClaimsPerClass):
		return ResourceClaims
	default:
		return Pods
	}
}

// NewEvaluator returns the quota evaluator for kind, and an empty object of the type that it accepts.
// A terminating Pod has no usage once now is past its deletion grace period.
// The evaluator has no lister, so its UsageStats must not be called.
func NewEvaluator(kind schema.GroupResource, now time.Time) (quotav1.Evaluator, runtime.Object) {
	switch kind {
	case Pods:
		return evaluators.NewPodEvaluator(nil, fixedClock{now: now}), &corev1.Pod{}
	case Services:
		return evaluators.NewServiceEvaluator(nil), &corev1.Service{}
	case VolumeClaims:
		return evaluators.NewPersistentVolumeClaimEvaluator(nil), &corev1.PersistentVolumeClaim{}
	case ResourceClaims:
		return evaluators.NewResourceClaimEvaluator(nil, noExtendedResources, nil, nil), &resourcev1.ResourceClaim{}
	}
	var alias corev1.ResourceName
	if name := corev1.ResourceName(kind.Resource); kind.Group == "" && legacyCountResources[name] {
		alias = name
	}
	return generic.NewObjectCountEvaluator(kind, nil, alias), &metav1.PartialObjectMetadata{}
}

// SumUsage returns the total usage of the objects in the scopes of quota, for the resources in its status.hard.
func SumUsage(quota *corev1.ResourceQuota, kind schema.GroupResource, objects []runtime.Object,
	now time.Time) (corev1.ResourceList, error) {
	var sum corev1.ResourceList
	evaluator, _ := NewEvaluator(kind, now)
	for _, obj := range objects {
		inScope, err := evaluator.Matches(quota, obj)
		if err != nil {
			return nil, err
		}
		if !inScope {
			continue
		}
		usage, err := evaluator.Usage(obj)
		if err != nil {
			return nil, err
		}
		sum = quotav1.Add(sum, usage)
	}
	return Mask(sum, quota.Status.Hard), nil
}

// fixedClock is a clock whose Now is constant.
type fixedClock struct {
	clock.RealClock
	now time.Time
}

func (c fixedClock) Now() time.Time { return c.now }
