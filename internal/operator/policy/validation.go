package policy

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/template"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

var (
	specPath  = field.NewPath("spec")
	rulesPath = specPath.Child("rules")
)

// A validator collects the errors and warnings for the policies of a Tenant.
type validator struct {
	findings []admission.Finding
	// reportsWarnings enables findings for values that are valid but probably unintended.
	reportsWarnings bool
	// isRendered is set if the templates of the validated rule have been rendered.
	isRendered bool
}

func (v *validator) add(findings ...admission.Finding) {
	v.findings = append(v.findings, findings...)
}

func (v *validator) denyIf(condition bool, path *field.Path, format string, args ...any) {
	if condition {
		v.add(admission.Deny(path, format, args...))
	}
}

func (v *validator) warnIf(condition bool, path *field.Path, format string, args ...any) {
	if condition && v.reportsWarnings {
		v.add(admission.Warn(path, format, args...))
	}
}

func (v *validator) validateEnum[S ~string](path *field.Path, value S, supported ...S) {
	if !slices.Contains(supported, value) {
		v.add(admission.DenyFieldErrors(field.NotSupported(path, value, supported))...)
	}
}

// isFinal reports whether text, from a templated field, can be validated now. A template is validated after rendering.
func (v *validator) isFinal(text string) bool {
	return v.isRendered || !template.HasActions(text)
}

// Validate returns the errors in the policies of t. The webhook denies such a Tenant; a stored one reports them in its status.
func Validate(t *v1beta2.Tenant) []admission.Finding {
	var v validator
	v.validateTenant(t)
	return v.findings
}

// validateWithWarnings is Validate plus the warnings.
func validateWithWarnings(clusterView *view.View, t *v1beta2.Tenant) []admission.Finding {
	v := validator{reportsWarnings: true}
	v.validateTenant(t)
	for i := range t.Spec.Rules {
		path := rulesPath.Index(i).Child("namespaceSelector")
		v.add(tenant.WarnEditableSelector(clusterView, t, path, t.Spec.Rules[i].NamespaceSelector)...)
	}
	return v.findings
}

func validateTenantWrite(request *admission.Request, t, old *v1beta2.Tenant) []admission.Finding {
	return admission.ValidateRatcheted(t, old, func(t *v1beta2.Tenant) []admission.Finding { return validateWithWarnings(request.View, t) })
}

func (v *validator) validateTenant(t *v1beta2.Tenant) {
	for _, f := range families {
		if f.validateTenant != nil {
			f.validateTenant(v, &t.Spec)
		}
	}
	for _, r := range listUncompiledRules(&t.Spec) {
		v.validateRule(r)
	}
}

// validateRule validates the templates, regular expressions and audience of r, then calls every family.
func (v *validator) validateRule(r *rule) {
	if !v.isRendered {
		_, findings := parseTemplates(r)
		v.add(findings...)
	}
	walker{
		visitString: func(path *field.Path, mode templateMode, text string) string {
			if mode == modeRegex && text != "" && v.isFinal(text) {
				v.add(admission.ValidateRegex(path, text)...)
			}
			return text
		},
		visitMatcher: func(path *field.Path, matcher v1beta2.Matcher) {
			v.denyIf(matcher.Exp == "" && len(matcher.Exact) == 0, path.Child("exp"), "must not be empty if exact is empty")
		},
	}.walkBody(r.path, &r.body)

	v.validateAudience(r)
	v.validateConditions(r.enforcePath("conditions"), r.Conditions)
	for _, f := range families {
		if f.validateRule != nil {
			f.validateRule(v, r)
		}
	}
}
