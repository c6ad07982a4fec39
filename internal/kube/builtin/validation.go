package builtin

import (
	"context"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/api/validate"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	podapi "k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/apis/apps"
	appsvalidation "k8s.io/kubernetes/pkg/apis/apps/validation"
	"k8s.io/kubernetes/pkg/apis/batch"
	batchvalidation "k8s.io/kubernetes/pkg/apis/batch/validation"
	"k8s.io/kubernetes/pkg/apis/core"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"
	"k8s.io/kubernetes/pkg/apis/networking"
	networkingvalidation "k8s.io/kubernetes/pkg/apis/networking/validation"
	"k8s.io/kubernetes/pkg/apis/rbac"
	rbacvalidation "k8s.io/kubernetes/pkg/apis/rbac/validation"
	"k8s.io/kubernetes/pkg/capabilities"
	_ "k8s.io/kubernetes/pkg/features" // Registers the feature gates.
)

// Object is an object of a versioned Go type of k8s.io/api.
type Object interface {
	metav1.Object
	runtime.Object
}

var metadataPath = field.NewPath("metadata")

// getValidationOptions returns the default state of every feature gate.
// Declarative validation fails with an internal error if it reads a gate that is not in its options.
var getValidationOptions = sync.OnceValue(func() map[string]bool {
	options := map[string]bool{}
	for gate := range utilfeature.DefaultMutableFeatureGate.GetAll() {
		options[string(gate)] = utilfeature.DefaultFeatureGate.Enabled(gate)
	}
	return options
})

// ValidateCreate validates a defaulted object as the API server does on creation. For a kind that is rare in a tenant's
// repository, it validates only the metadata and the declarative constraints.
func ValidateCreate(obj Object, namespaced bool) field.ErrorList {
	// Without this, privileged containers are invalid. Every distribution allows them. Only the first call has an effect.
	capabilities.Setup(true, 0)

	ctx := context.Background()
	declarativeErrs := validate.FilterEnforcedDeclarativeErrors(ctx, legacyscheme.Scheme.Validate(ctx, getValidationOptions(), obj), true)
	imperativeErrs := validate.FilterCoveredHandwrittenErrors(ctx, validateImperatively(obj, namespaced), declarativeErrs, true)
	return append(imperativeErrs, declarativeErrs...)
}

func validateImperatively(obj Object, namespaced bool) field.ErrorList {
	// The result is nil for a kind of an API group that is not registered.
	internal, _ := legacyscheme.Scheme.UnsafeConvertToVersion(obj, runtime.InternalGroupVersioner)
	switch o := internal.(type) {
	case *core.Namespace:
		return corevalidation.ValidateNamespace(o)
	case *core.ConfigMap:
		return corevalidation.ValidateConfigMap(o)
	case *core.Secret:
		return corevalidation.ValidateSecret(o)
	case *core.ServiceAccount:
		return corevalidation.ValidateServiceAccount(o)
	case *core.LimitRange:
		return corevalidation.ValidateLimitRange(o)
	case *core.ResourceQuota:
		return corevalidation.ValidateResourceQuota(o)
	case *core.PersistentVolumeClaim:
		return corevalidation.ValidatePersistentVolumeClaim(o, corevalidation.ValidationOptionsForPersistentVolumeClaimCreate())
	case *core.Service:
		return validateService(o)
	case *core.Pod:
		return corevalidation.ValidatePodCreate(o, podapi.GetValidationOptionsFromPodSpecAndMeta(&o.Spec, nil, &o.ObjectMeta, nil))
	case *apps.Deployment:
		return appsvalidation.ValidateDeployment(o, getPodOptions(&o.Spec.Template))
	case *apps.ReplicaSet:
		return appsvalidation.ValidateReplicaSet(o, getPodOptions(&o.Spec.Template))
	case *apps.StatefulSet:
		return appsvalidation.ValidateStatefulSet(o, appsvalidation.StatefulSetValidationOptions{}, getPodOptions(&o.Spec.Template))
	case *apps.DaemonSet:
		return appsvalidation.ValidateDaemonSet(o, getPodOptions(&o.Spec.Template))
	case *batch.CronJob:
		return batchvalidation.ValidateCronJobCreate(o, getPodOptions(&o.Spec.JobTemplate.Spec.Template))
	case *batch.Job:
		return validateJob(o)
	case *networking.Ingress:
		return networkingvalidation.ValidateIngressCreate(o)
	case *networking.NetworkPolicy:
		return networkingvalidation.ValidateNetworkPolicy(o, networkingvalidation.NetworkPolicyValidationOptions{})
	case *rbac.Role:
		return rbacvalidation.ValidateRole(o)
	case *rbac.ClusterRole:
		return rbacvalidation.ValidateClusterRole(o, rbacvalidation.ClusterRoleValidationOptions{})
	case *rbac.RoleBinding:
		return rbacvalidation.ValidateRoleBinding(o)
	case *rbac.ClusterRoleBinding:
		return rbacvalidation.ValidateClusterRoleBinding(o)
	default:
		return apivalidation.ValidateObjectMetaAccessor(obj, namespaced, validatePathSegment, metadataPath)
	}
}

// validatePathSegment is the weakest rule for a name. The API server applies it to every kind.
func validatePathSegment(name string, isPrefix bool) []string {
	if isPrefix {
		return content.IsPathSegmentPrefix(name)
	}
	return content.IsPathSegmentName(name)
}

func getPodOptions(template *core.PodTemplateSpec) corevalidation.PodValidationOptions {
	return podapi.GetValidationOptionsFromPodTemplate(template, nil)
}

// validateJob validates job as a Job template, because the API server generates a Job's selector before it validates.
func validateJob(job *batch.Job) field.ErrorList {
	template := batch.JobTemplateSpec{Spec: job.Spec}
	template.Spec.Selector = nil
	template.Spec.ManualSelector = nil
	errs := apivalidation.ValidateObjectMetaAccessor(job, true, apivalidation.NameIsDNSSubdomain, metadataPath)
	return append(errs, batchvalidation.ValidateJobTemplateSpec(&template, nil, nil, getPodOptions(&job.Spec.Template))...)
}

// validateService allows for the fields that the API server allocates before it validates.
func validateService(service *core.Service) field.ErrorList {
	spec := &service.Spec
	if spec.ClusterIP != "" && len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	return corevalidation.ValidateServiceCreate(service).Filter(func(err error) bool {
		fieldErr, ok := errors.AsType[*field.Error](err)
		return ok && fieldErr.Type == field.ErrorTypeRequired && fieldErr.Field == "spec.healthCheckNodePort"
	})
}
