package policy

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// validateTenantKinds denies a Tenant whose metadata rules name a cluster-scoped kind. It is separate from Validate, which every
// reconcile calls, because it needs API discovery.
func validateTenantKinds(r *admission.Request, t, old *v1beta2.Tenant) []admission.Finding {
	return admission.ValidateRatcheted(t, old, func(t *v1beta2.Tenant) []admission.Finding { return validateKindScopes(r.View, t) })
}

func validateKindScopes(v *view.View, t *v1beta2.Tenant) []admission.Finding {
	var findings []admission.Finding
	for _, r := range listUncompiledRules(&t.Spec) {
		for i := range r.Metadata {
			for _, kind := range listLiteralKinds(&r.Metadata[i]) {
				findings = append(findings, validateKindScope(v, r.enforcePath("metadata").Index(i).Child("kinds"), kind)...)
			}
		}
	}
	return findings
}

func validateKindScope(v *view.View, path *field.Path, kind schema.GroupVersionKind) []admission.Finding {
	if kind == namespaceKind {
		return nil
	}
	switch v.ResolveKind(kind) {
	case view.KindNotServed:
		// A later commit may add the CRD.
		return []admission.Finding{admission.Warn(path, "the cluster does not serve %s: the rule applies once it does", kind.GroupKind())}
	case view.KindClusterScoped:
		return []admission.Finding{
			admission.Deny(path, "%s is cluster-scoped: rules apply only to Namespace and to namespaced kinds", kind.GroupKind()),
		}
	}
	return nil
}
