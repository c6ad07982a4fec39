package policy

import (
	"errors"

	networkingv1 "k8s.io/api/networking/v1"
	networkingv1beta1 "k8s.io/api/networking/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

var ingressClassFamily = &family{
	ruleFields:     []string{ingressClassCheck.ruleField},
	tenantFields:   []string{"ingressOptions.allowedClasses"},
	sources:        []view.Source{ingressClasses},
	validateTenant: ingressClass.validatePolicy,
	validateRule:   ingressClassCheck.validateRule,
	hooks:          []hook{ingressMutation.newHook(setDefaultIngressClass), ingressValidation.newHook(validateIngressClass)},
}

var ingressClassCheck = newClassCheck(ingressClasses, "enforce.ingress.classes.ingress",
	func(r *rule) []v1beta2.ClassMatcher { return r.Ingress.Classes.Ingress })

var ingressClasses = newClassKind(networkingv1.SchemeGroupVersion.WithKind("IngressClass"))

var ingressClass = classType{
	source:          ingressClasses,
	path:            specPath.Child("ingressOptions", "allowedClasses"),
	getPolicy:       func(spec *v1beta2.TenantSpec) *v1beta2.ClassPolicy { return spec.IngressOptions.AllowedClasses },
	getMutation:     getIngressClassMutation,
	reason:          "ForbiddenIngressClass",
	reasonIfMissing: "MissingIngressClass",
	isClusterDefault: func(class view.Object) bool {
		return class.GetAnnotations()[networkingv1.AnnotationIsDefaultIngressClass] == "true"
	},
}

const ingressClassAnnotation = networkingv1beta1.AnnotationIngressClass

// getIngressClasses returns both class names of ingress, because ingress controllers differ in which one they read.
func getIngressClasses(ingress *networkingv1.Ingress) (byField, byAnnotation *string) {
	return ingress.Spec.IngressClassName, nilIfEmpty(ingress.Annotations[ingressClassAnnotation])
}

func setDefaultIngressClass(eval *evaluator, ingress, old *networkingv1.Ingress) error {
	byField, byAnnotation := getIngressClasses(ingress)
	unchanged := old != nil && ptr.Equal(byField, old.Spec.IngressClassName) &&
		ingress.Annotations[ingressClassAnnotation] == old.Annotations[ingressClassAnnotation]
	if name := ingressClass.getDefaultOverride(eval, byAnnotation, unchanged); name != "" && byAnnotation != nil {
		ingress.Annotations[ingressClassAnnotation] = name
	}
	if name := ingressClass.getDefaultOverride(eval, byField, unchanged); name != "" && (byField != nil || byAnnotation == nil) {
		ingress.Spec.IngressClassName = &name
	}
	return nil
}

func validateIngressClass(eval *evaluator, ingress *networkingv1.Ingress) error {
	byField, byAnnotation := getIngressClasses(ingress)
	validate := func(path *field.Path, name *string) error {
		ingressClass.validateName(eval, path, name)
		return ingressClassCheck.evaluateRequired(eval, eval.rules, path, ptr.Deref(name, ""))
	}
	var errs []error
	if byField != nil || byAnnotation == nil {
		errs = append(errs, validate(specPath.Child("ingressClassName"), byField))
	}
	if byAnnotation != nil {
		errs = append(errs, validate(annotationsField.path.Key(ingressClassAnnotation), byAnnotation))
	}
	return errors.Join(errs...)
}
