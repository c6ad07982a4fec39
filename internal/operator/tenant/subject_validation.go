package tenant

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/builtin"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
)

func validateAccess(t *v1beta2.Tenant) (findings []admission.Finding) {
	for i, owner := range t.Spec.Owners {
		path := specPath.Child("owners").Index(i)
		findings = slices.Concat(findings, validateSubject(path, owner.Subject),
			validateRoleNames(path.Child("clusterRoles"), owner.ClusterRoles),
			validateLabels(path.Child("labels"), owner.Labels), validateAnnotations(path.Child("annotations"), owner.Annotations))
	}
	for i, selector := range getOwnerSelectors(t) {
		findings = append(findings, admission.ValidateSelector(specPath.Child("permissions", "matchOwners").Index(i), &selector)...)
	}
	findings = append(findings, validateBindings(specPath.Child("additionalRoleBindings"), t.Spec.AdditionalRoleBindings)...)
	for i, rule := range t.Spec.Rules {
		path := specPath.Child("rules").Index(i)
		findings = slices.Concat(findings, admission.ValidateSelector(path.Child("namespaceSelector"), rule.NamespaceSelector),
			validateBindings(path.Child("permissions", "bindings"), rule.Permissions.Bindings))
		for j, promotion := range rule.Permissions.Promotions {
			path := path.Child("permissions", "promotions").Index(j)
			findings = slices.Concat(findings, admission.ValidateSelector(path.Child("selector"), promotion.Selector),
				validateRoleNames(path.Child("clusterRoles"), promotion.ClusterRoles))
		}
	}
	return findings
}

func validateSubject(path *field.Path, s v1beta2.Subject) []admission.Finding {
	if s.Name == "" {
		return []admission.Finding{admission.Deny(path.Child("name"), "must not be empty")}
	}
	if _, err := identity.ToRBAC(s); err != nil {
		return []admission.Finding{admission.Deny(path.Child("name"), "%q is not of the form system:serviceaccount:<namespace>:<name>", s.Name)}
	}
	return admission.WarnOfTemplate(path.Child("name"), s.Name)
}

func validateRoleNames(path *field.Path, roles []string) (findings []admission.Finding) {
	for i, role := range roles {
		findings = append(findings, validateRoleName(path.Index(i), role)...)
	}
	return findings
}

func validateRoleName(path *field.Path, role string) []admission.Finding {
	if !builtin.IsValidRoleName(role) {
		return []admission.Finding{admission.Deny(path, "%q cannot be the name of a ClusterRole", role)}
	}
	return admission.WarnOfTemplate(path, role)
}

func validateBindings(listPath *field.Path, bindings []v1beta2.RoleBinding) (findings []admission.Finding) {
	for i, binding := range bindings {
		path := listPath.Index(i)
		findings = slices.Concat(findings, validateRoleName(path.Child("clusterRoleName"), binding.ClusterRoleName),
			validateLabels(path.Child("labels"), binding.Labels), validateAnnotations(path.Child("annotations"), binding.Annotations))
		for j, subject := range binding.Subjects {
			findings = append(findings, validateRBACSubject(path.Child("subjects").Index(j), subject)...)
		}
	}
	return findings
}

func validateRBACSubject(path *field.Path, subject rbacv1.Subject) []admission.Finding {
	return slices.Concat(admission.DenyFieldErrors(builtin.ValidateSubject(subject, path)...),
		admission.WarnOfTemplate(path.Child("name"), subject.Name), admission.WarnOfTemplate(path.Child("namespace"), subject.Namespace))
}

func validateLabels(path *field.Path, labels map[string]string) []admission.Finding {
	return admission.DenyFieldErrors(metavalidation.ValidateLabels(labels, path)...)
}

func validateAnnotations(path *field.Path, annotations map[string]string) []admission.Finding {
	return admission.DenyFieldErrors(validation.ValidateAnnotations(annotations, path)...)
}

// ValidateOwner returns the validation errors of a TenantOwner.
func ValidateOwner(o *v1beta2.TenantOwner) []admission.Finding {
	return slices.Concat(validateSubject(specPath, o.Spec.Subject), validateRoleNames(specPath.Child("clusterRoles"), o.Spec.ClusterRoles))
}

func validateOwnerWrite(_ *admission.Request, o, old *v1beta2.TenantOwner) []admission.Finding {
	return admission.ValidateRatcheted(o, old, ValidateOwner)
}
