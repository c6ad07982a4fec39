package policy

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

var gatewayClassFamily = &family{
	ruleFields:      []string{gatewayClassCheck.ruleField},
	tenantFields:    []string{"gatewayOptions.allowedClasses"},
	optionalSources: []view.Source{gatewayClasses},
	validateTenant:  gatewayClass.validatePolicy,
	validateRule:    gatewayClassCheck.validateRule,
	hooks:           []hook{gatewayMutation.newHook(setDefaultGatewayClass), routeValidation.newHook(validateGatewayClass)},
}

var gatewayClassCheck = newClassCheck(gatewayClasses, "enforce.ingress.classes.gateway",
	func(r *rule) []v1beta2.ClassMatcher { return r.Ingress.Classes.Gateway })

var gatewayMutation = newMutatingStage[unstructured.Unstructured]("gateway-defaults", newWriteMatch(gatewayGroup, "gateways"))

var gatewayClasses = newClassKind(schema.GroupVersionKind{Group: gatewayGroup, Version: "v1", Kind: "GatewayClass"})

var gatewayClass = classType{
	source:          gatewayClasses,
	path:            specPath.Child("gatewayOptions", "allowedClasses"),
	getPolicy:       func(spec *v1beta2.TenantSpec) *v1beta2.ClassPolicy { return spec.GatewayOptions.AllowedClasses },
	getMutation:     getGatewayClassMutation,
	reason:          "ForbiddenGatewayClass",
	reasonIfMissing: "ForbiddenGatewayClass",
	mustExist:       true,
}

func setDefaultGatewayClass(eval *evaluator, gateway, _ *unstructured.Unstructured) error {
	current, _, _ := unstructured.NestedString(gateway.Object, "spec", "gatewayClassName")
	if name := gatewayClass.getDefaultOverride(eval, nilIfEmpty(current), false); name != "" {
		setNestedField(gateway.Object, name, "spec", "gatewayClassName")
	}
	return nil
}

func validateGatewayClass(eval *evaluator, route *routeObject) error {
	if eval.Kind.Kind != "Gateway" {
		return nil
	}
	path := specPath.Child("gatewayClassName")
	gatewayClass.validateName(eval, path, nilIfEmpty(route.Spec.GatewayClassName))
	return gatewayClassCheck.evaluateRequired(eval, eval.rules, path, route.Spec.GatewayClassName)
}
