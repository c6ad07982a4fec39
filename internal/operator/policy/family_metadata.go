package policy

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/template"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// metadataFamily enforces enforce.metadata and the additionalMetadata of podOptions and serviceOptions.
// It applies to any kind, to Namespaces (namespace.go) and to existing objects (backfill.go).
var metadataFamily = &family{
	ruleFields: []string{"enforce.metadata"},
	validateTenant: func(v *validator, spec *v1beta2.TenantSpec) {
		validateAdditionalMetadata(v, specPath.Child("serviceOptions", "additionalMetadata"), spec.ServiceOptions.AdditionalMetadata)
		validateAdditionalMetadata(v, specPath.Child("podOptions", "additionalMetadata"), spec.PodOptions.AdditionalMetadata)
	},
	validateRule: validateMetadataRule,
	admissionRules: admission.Table{
		admission.NewValidatingRule("namespace-rules", validateNamespace, namespaceWriteMatch),
		admission.NewValidatingRule("namespace-finalize", validateNamespaceFinalize, namespaceFinalizeMatch),
		admission.NewRequestRule("metadata", validateObjectMetadata, objectWriteMatches...).
			WithDynamicMatches(buildMetadataMatches, view.Tenants),
	},
}

// metadataMutationFamily sets the default and managed values of metadataFamily.
var metadataMutationFamily = &family{
	admissionRules: admission.Table{
		admission.NewMutatingRule("namespace-metadata", mutateNamespace, namespaceWriteMatch),
		admission.NewMutatingRule("metadata-defaults", mutateObjectMetadata, objectWriteMatches...).
			WithDynamicMatches(buildMetadataMatches, view.Tenants),
	},
}

const (
	reasonMetadata     = "ForbiddenMetadata"
	reservedKeyMessage = "this key is reserved by the operator, so a policy cannot set it"
)

var (
	namespaceKind = view.Namespaces.GVK
	podKind       = corev1.SchemeGroupVersion.WithKind("Pod")
	serviceKind   = corev1.SchemeGroupVersion.WithKind("Service")
	// EndpointSliceKind gets its metadata after creation, so that a Service's endpoints do not depend on the operator's availability.
	EndpointSliceKind = discoveryv1.SchemeGroupVersion.WithKind("EndpointSlice")
)

func validateAdditionalMetadata(v *validator, path *field.Path, metadata v1beta2.Metadata) {
	findings := admission.DenyFieldErrors(slices.Concat(
		metavalidation.ValidateLabels(metadata.Labels, path.Child("labels")),
		apivalidation.ValidateAnnotations(metadata.Annotations, path.Child("annotations")),
	)...)
	for _, f := range metadataFields {
		for key := range *f.metadataMap(&metadata) {
			if f.isReserved(key) {
				findings = append(findings, admission.Deny(path.Child(f.name).Key(key), reservedKeyMessage))
			}
		}
	}
	slices.SortFunc(findings, func(a, b admission.Finding) int { return cmp.Compare(a.String(), b.String()) })
	v.add(findings...)
}

func validateMetadataRule(v *validator, r *rule) {
	for i, section := range r.Metadata {
		for _, pattern := range slices.Concat(section.APIGroups, section.Kinds) {
			v.denyIf(!isValidGlob(pattern) || template.HasActions(pattern), r.enforcePath("metadata").Index(i),
				"%q is neither a name nor a glob", pattern)
		}
	}
	for c := range r.iterateClauses() {
		validateClause(v, c)
		matchesAnyValue := c.matchesAnyValue(r)
		v.warnIf(c.Required && matchesAnyValue, c.path.Child("required"),
			"requires the key only if the action is allow: this rule matches every object that has the key")
		v.warnIf(c.Required && !matchesAnyValue && !r.isAllow(), c.path.Child("required"), "has no effect unless the action is allow")
		v.warnIf(!c.Required && !c.setsValue() && len(c.listMatchers(r)) == 0, c.path,
			`has no effect: to allow any value, set values to [{exp: ".*"}]`)
	}
}

func validateClause(v *validator, c clause) {
	switch {
	case !v.isFinal(c.key):
	case isKeyPattern(c.key):
		v.add(admission.ValidateRegex(c.path, buildKeyRegex(c.key))...)
	default:
		v.add(admission.DenyFieldErrors(metavalidation.ValidateLabelName(c.key, c.path)...)...)
	}
	if c.field == labelsField {
		validateLabelValue(v, c.path.Child("default"), c.Default)
		validateLabelValue(v, c.path.Child("managed"), c.Managed)
	}

	v.denyIf(c.setsValue() && c.field.isReserved(c.key), c.path, reservedKeyMessage)
	v.denyIf(c.setsValue() && isKeyPattern(c.key), c.path, "default and managed need a plain key, not a pattern or a template")
	v.denyIf(c.Managed != nil && slices.ContainsFunc(slices.Concat(c.section.APIGroups, c.section.Kinds), isGlob), c.path.Child("managed"),
		"the value is also applied to existing objects, so name the groups and kinds without a glob")
}

func validateLabelValue(v *validator, path *field.Path, value *string) {
	if value == nil || !v.isFinal(*value) {
		return
	}
	for _, message := range validation.IsValidLabelValue(*value) {
		v.add(admission.Deny(path, "%q is not a valid label value: %s", *value, message))
	}
}

// hasMetadataPolicy reports whether the Tenant of request has additionalMetadata, or a metadata rule for its kind.
func hasMetadataPolicy(request *admission.Request) bool {
	t := request.Tenant
	return t != nil && (len(listAdditionalMetadata(t)) > 0 || HasMetadataRule(request.View, t, schema.GroupVersionKind(request.Kind)))
}

// HasMetadataRule reports whether t has a metadata rule for kind.
func HasMetadataRule(v *view.View, t *v1beta2.Tenant, kind schema.GroupVersionKind) bool {
	return slices.ContainsFunc(compileRules(v, t), func(r *rule) bool { return r.hasClausesForKind(kind) })
}

func mutateObjectMetadata(request *admission.Request, obj, old *metav1.PartialObjectMetadata) []admission.Finding {
	if !hasMetadataPolicy(request) || isExemptWrite(request, &obj.ObjectMeta) {
		return nil
	}
	var oldMetadata *metav1.ObjectMeta
	if old != nil {
		oldMetadata = &old.ObjectMeta
	}
	return runMutations(request, &obj.ObjectMeta, oldMetadata, mutateMetadata)
}

// mutateMetadata sets default and managed values. A terminating object keeps its stored values instead,
// so that a new value cannot block its deletion.
func mutateMetadata(eval *evaluator, obj, old *metav1.ObjectMeta) error {
	kind := schema.GroupVersionKind(eval.Kind)
	for _, r := range eval.rules {
		if r.hasConditionError() && slices.ContainsFunc(r.listClausesForKind(kind), clause.setsValue) && !isNamespaceDefault(eval.Request) {
			eval.denyMutationError(r)
		}
	}
	defaults := getDefaultMetadata(eval.rules, kind)
	managed := getManagedMetadata(eval.tenant, eval.rules, kind)
	for _, f := range metadataFields {
		pairs := f.objectMap(obj)
		setValue := func(key, value string) {
			if old == nil || old.DeletionTimestamp == nil {
				setMapEntry(pairs, key, value)
			} else if previous, found := (*f.objectMap(old))[key]; found {
				setMapEntry(pairs, key, previous)
			} else {
				delete(*pairs, key)
			}
		}
		for key, value := range *f.metadataMap(&defaults) {
			if !hasKey(*pairs, key) {
				setValue(key, value)
			}
		}
		for key, value := range *f.metadataMap(&managed) {
			setValue(key, value)
		}
	}
	return nil
}

// validateObjectMetadata decodes the object only if a policy may apply to its kind.
func validateObjectMetadata(request *admission.Request) ([]admission.Finding, error) {
	if !hasMetadataPolicy(request) || isNamespaceDefault(request) {
		return nil, nil
	}
	obj, old, err := admission.Decode[metav1.PartialObjectMetadata](request)
	if err != nil || isExemptWrite(request, &obj.ObjectMeta) {
		return nil, err
	}
	return runValidations(request, obj, old, func(eval *evaluator, obj *metav1.PartialObjectMetadata) error {
		return validateMetadata(eval, &obj.ObjectMeta)
	}), nil
}

func validateMetadata(eval *evaluator, obj *metav1.ObjectMeta) error {
	kind := schema.GroupVersionKind(eval.Kind)
	clausesByRule := map[*rule][]clause{}
	for _, r := range eval.rules {
		clauses := r.listClausesForKind(kind)
		switch {
		case len(clauses) == 0:
			continue
		case r.err == nil:
			if err := compileKeyPatterns(eval.View, clauses); err != nil {
				return err
			}
		case r.isAudit():
			eval.warnConditionError(r)
		default:
			value := newFieldValue(field.NewPath("metadata"), "metadata of the kind", eval.Kind.Kind)
			eval.denyValue(reasonMetadata, value, "%s", r.formatError())
		}
		clausesByRule[r] = clauses
	}
	if len(clausesByRule) == 0 {
		return nil
	}

	managed := getManagedMetadata(eval.tenant, eval.rules, kind)
	for _, f := range metadataFields {
		pairs := *f.objectMap(obj)
		keys := slices.Sorted(maps.Keys(pairs))
		for _, key := range keys {
			managedValue, isManaged := (*f.metadataMap(&managed))[key]
			if f.isReserved(key) || isManaged && managedValue == pairs[key] {
				continue
			}
			if err := newValueCheck(clausesByRule, f, key).evaluate(eval, f.newValue(key, pairs[key])); err != nil {
				return err
			}
		}
		validateRequiredKeys(eval, clausesByRule, f, keys)
	}
	return nil
}

func validateRequiredKeys(eval *evaluator, clausesByRule map[*rule][]clause, f *metadataField, keys []string) {
	for _, r := range eval.rules {
		if !r.isAllow() || r.err != nil {
			continue
		}
		for _, c := range clausesByRule[r] {
			isRequired := c.field == f && c.Required && !f.isReserved(c.key)
			if isRequired && !slices.ContainsFunc(keys, c.matchesKey) {
				eval.denyMissing(reasonMetadata, f.path.Key(c.key), f.singularName+" "+c.key, "%s requires it", r)
			}
		}
	}
}

// newValueCheck returns the check for the value of key in f.
func newValueCheck(clausesByRule map[*rule][]clause, f *metadataField, key string) listCheck[v1beta2.Matcher, string] {
	return newMatcherCheck(reasonMetadata, func(r *rule) []v1beta2.Matcher {
		var matchers []v1beta2.Matcher
		for _, c := range clausesByRule[r] {
			switch {
			case c.field != f:
			case r.err != nil && (isKeyPattern(c.key) || c.key == key):
				// The invalid rule may apply to key. A placeholder entry makes the check report r.err.
				return make([]v1beta2.Matcher, 1)
			case c.matchesKey(key):
				matchers = append(matchers, c.listMatchers(r)...)
			}
		}
		return matchers
	})
}
