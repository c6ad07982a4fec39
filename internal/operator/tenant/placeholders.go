package tenant

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
)

var placeholderPattern = regexp.MustCompile(`\{\{\s*(tenant\.name|namespace)\s*\}\}`)

// ExpandPlaceholders replaces {{ tenant.name }} and {{ namespace }} in text.
func ExpandPlaceholders(text, tenant, namespace string) string {
	if !strings.Contains(text, "{{") {
		return text
	}
	return placeholderPattern.ReplaceAllStringFunc(text, func(match string) string {
		if strings.Contains(match, "namespace") {
			return namespace
		}
		return tenant
	})
}

// expandMetadata expands the placeholders in source. It returns the valid pairs, and an error for each invalid one.
func expandMetadata(path *field.Path, source v1beta2.Metadata, tenant, namespace string) (v1beta2.Metadata, field.ErrorList) {
	var valid v1beta2.Metadata
	var invalid field.ErrorList
	type validateFunc = func(map[string]string, *field.Path) field.ErrorList
	expand := func(path *field.Path, pairs map[string]string, validate validateFunc) map[string]string {
		expanded := map[string]string{}
		for _, keyTemplate := range slices.Sorted(maps.Keys(pairs)) {
			key := ExpandPlaceholders(keyTemplate, tenant, namespace)
			value := ExpandPlaceholders(pairs[keyTemplate], tenant, namespace)
			errs := validate(map[string]string{key: value}, path.Key(keyTemplate))
			invalid = append(invalid, errs...)
			if len(errs) == 0 {
				expanded[key] = value
			}
		}
		return expanded
	}
	valid.Labels = expand(path.Child("labels"), source.Labels, metavalidation.ValidateLabels)
	valid.Annotations = expand(path.Child("annotations"), source.Annotations, validation.ValidateAnnotations)
	return valid, invalid
}

// validateTemplatedMetadata validates a Tenant's namespace metadata by expanding it for a sample namespace name.
func validateTemplatedMetadata(path *field.Path, source v1beta2.Metadata, tenant string) (findings []admission.Finding) {
	for name, pairs := range map[string]map[string]string{"labels": source.Labels, "annotations": source.Annotations} {
		for key, value := range pairs {
			// Only "{{" is checked, because "}}" also occurs in JSON values.
			if strings.Contains(ExpandPlaceholders(key+" "+value, "", ""), "{{") {
				findings = append(findings,
					admission.Deny(path.Child(name).Key(key), "the only placeholders are {{ tenant.name }} and {{ namespace }}"))
			}
		}
	}
	if len(findings) > 0 {
		slices.SortFunc(findings, func(a, b admission.Finding) int { return strings.Compare(a.String(), b.String()) })
		return findings
	}
	_, invalid := expandMetadata(path, source, tenant, "x")
	return admission.DenyFieldErrors(invalid...)
}
