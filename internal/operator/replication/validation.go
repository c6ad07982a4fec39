package replication

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/celenv"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

var specPath = field.NewPath("spec")

// Validate returns the findings that do not depend on the state of the cluster.
func Validate(r *Replication) []admission.Finding {
	return append(r.validateContent(), r.validateTriggers()...)
}

// validateContent returns the findings for everything but the triggers. A denial among them stops a stored replication.
func (r *Replication) validateContent() []admission.Finding {
	findings := admission.ValidateSelector(specPath.Child("tenantSelector"), r.tenantSelector)
	findings = append(findings, r.validateHealthChecks()...)
	if _, err := r.ResyncPeriod(); err != nil {
		findings = append(findings, admission.Deny(specPath.Child("resyncPeriod"),
			"%q is not a duration such as 60s", r.Spec.ResyncPeriod))
	}
	for i := range r.Spec.Resources {
		findings = append(findings, r.validateBlock(specPath.Child("resources").Index(i), &r.Spec.Resources[i])...)
	}
	return findings
}

// sampleTarget expands placeholders to valid values, so that a selector can be validated without a real target.
var sampleTarget = Target{Tenant: &v1beta2.Tenant{Name: "tenant"}, Namespace: &corev1.Namespace{Name: "namespace"}}

func (r *Replication) validateBlock(path *field.Path, block *v1beta2.ReplicationBlock) []admission.Finding {
	findings := admission.ValidateSelector(path.Child("namespaceSelector"), &block.NamespaceSelector)
	findings = append(findings, r.validatePolicy(path.Child("policy"), block)...)
	if r.scope != v1beta2.ReplicatePerNamespace {
		if len(block.NamespacedItems) > 0 {
			findings = append(findings, admission.Warn(path.Child("namespacedItems"), "has no effect under scope %s", r.scope))
		}
		if len(view.ListSelectorKeys(&block.NamespaceSelector)) > 0 {
			findings = append(findings, admission.Warn(path.Child("namespaceSelector"), "has no effect under scope %s", r.scope))
		}
	}
	for i, ref := range block.NamespacedItems {
		findings = append(findings, validateReference(path.Child("namespacedItems").Index(i), ref)...)
	}
	for i, ref := range block.Context.Resources {
		findings = append(findings, validateReference(path.Child("context", "resources").Index(i), ref.SourceReference)...)
	}
	for i, item := range block.RawItems {
		if _, err := decodeRawItem(string(item.Raw)); err != nil {
			findings = append(findings, admission.Deny(path.Child("rawItems").Index(i), "%v", err))
		}
	}
	for i, generator := range block.Generators {
		if _, err := parseGenerator(generator); err != nil {
			findings = append(findings, admission.Deny(path.Child("generators").Index(i).Child("template"), "%v", err))
		}
	}
	return findings
}

func validateReference(path *field.Path, ref v1beta2.SourceReference) []admission.Finding {
	findings := admission.ValidateSelector(path.Child("selector"), sampleTarget.expandSelector(ref.Selector))
	return append(findings, validateAPIVersion(path.Child("apiVersion"), ref.APIVersion)...)
}

func validateAPIVersion(path *field.Path, apiVersion string) []admission.Finding {
	if _, err := schema.ParseGroupVersion(apiVersion); err != nil {
		return []admission.Finding{admission.Deny(path, "%q is not of the form v1 or apps/v1", apiVersion)}
	}
	return nil
}

// validateExpression accepts an empty expression.
func validateExpression(path *field.Path, compiler *celenv.Compiler, expression string) []admission.Finding {
	if expression == "" {
		return nil
	}
	if err := compiler.Compile(expression).Err; err != nil {
		return []admission.Finding{admission.Deny(path, "%v", err)}
	}
	return nil
}
