package builtin

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/apis/core"
	coreconversion "k8s.io/kubernetes/pkg/apis/core/v1"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"
	"k8s.io/kubernetes/pkg/apis/networking"
	networkingconversion "k8s.io/kubernetes/pkg/apis/networking/v1"
	networkingvalidation "k8s.io/kubernetes/pkg/apis/networking/validation"
	"k8s.io/kubernetes/pkg/apis/rbac"
	rbacdefaults "k8s.io/kubernetes/pkg/apis/rbac/v1"
	rbacvalidation "k8s.io/kubernetes/pkg/apis/rbac/validation"
)

// ValidateLimitRangeSpec validates a defaulted spec that is embedded in another object at path.
func ValidateLimitRangeSpec(spec *corev1.LimitRangeSpec, path *field.Path) field.ErrorList {
	// Kubernetes validates only a whole LimitRange.
	limitRange := core.LimitRange{Name: "limits", Namespace: metav1.NamespaceDefault}
	if err := coreconversion.Convert_v1_LimitRangeSpec_To_core_LimitRangeSpec(spec, &limitRange.Spec, nil); err != nil {
		return field.ErrorList{field.InternalError(path, err)}
	}
	errs := corevalidation.ValidateLimitRange(&limitRange)
	for _, err := range errs {
		err.Field = path.String() + strings.TrimPrefix(err.Field, "spec")
	}
	return errs
}

// ValidateNetworkPolicySpec validates a defaulted spec that is embedded in another object at path.
func ValidateNetworkPolicySpec(spec *networkingv1.NetworkPolicySpec, path *field.Path) field.ErrorList {
	var internal networking.NetworkPolicySpec
	if err := networkingconversion.Convert_v1_NetworkPolicySpec_To_networking_NetworkPolicySpec(spec, &internal, nil); err != nil {
		return field.ErrorList{field.InternalError(path, err)}
	}
	return networkingvalidation.ValidateNetworkPolicySpec(&internal, networkingvalidation.NetworkPolicyValidationOptions{}, path)
}

// ValidateContainerResourceName validates a key of a container's requests or limits.
func ValidateContainerResourceName(name corev1.ResourceName, path *field.Path) field.ErrorList {
	return corevalidation.ValidateContainerResourceName(core.ResourceName(name), path)
}

// ValidateSubject validates a subject of a RoleBinding, after defaulting it.
func ValidateSubject(subject rbacv1.Subject, path *field.Path) field.ErrorList {
	rbacdefaults.SetDefaults_Subject(&subject)
	return rbacvalidation.ValidateRoleBindingSubject(rbac.Subject(subject), true, path)
}

// IsValidRoleName reports whether a Role or a ClusterRole can have this name.
func IsValidRoleName(name string) bool {
	return name != "" && len(rbacvalidation.ValidateRBACName(name, false)) == 0
}
