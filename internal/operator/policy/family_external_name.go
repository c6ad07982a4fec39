package policy

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

var externalNameFamily = &family{
	ruleFields:   []string{"enforce.services.externalNames.hostnames"},
	validateRule: validateExternalNameRule,
	hooks:        []hook{serviceValidation.newHook(validateExternalName)},
}

const reasonExternalName = "ForbiddenExternalName"

var externalNameCheck = newMatcherCheck(reasonExternalName, func(r *rule) []v1beta2.Matcher { return r.Services.ExternalNames.Hostnames })

func validateExternalNameRule(v *validator, r *rule) {
	for i, matcher := range r.Services.ExternalNames.Hostnames {
		v.warnHostMatcher(r.enforcePath("services", "externalNames", "hostnames").Index(i), r, matcher, anchorBothEnds)
	}
}

func validateExternalName(eval *evaluator, service *corev1.Service) error {
	if service.Spec.Type != corev1.ServiceTypeExternalName {
		return nil
	}
	// DNS ignores a trailing dot, so the dot must not bypass a rule.
	name := strings.TrimSuffix(service.Spec.ExternalName, ".")
	_, err := evaluateRequired(eval, externalNameCheck, newFieldValue(specPath.Child("externalName"), "external name", name))
	return err
}
