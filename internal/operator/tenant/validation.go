package tenant

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/builtin"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

var (
	specPath             = field.NewPath("spec")
	namespaceOptionsPath = specPath.Child("namespaceOptions")
)

func mutateTenant(r *admission.Request, t, old *v1beta2.Tenant) []admission.Finding {
	if t.Name != "" && len(t.Name) <= validation.LabelValueMaxLength {
		metav1.SetMetaDataLabel(&t.ObjectMeta, corev1.LabelMetadataName, t.Name)
	}
	// Add the finalizer at admission, in case the Tenant is deleted before the controller reconciles it.
	if t.DeletionTimestamp == nil && ShouldDeleteNamespaces(r.View.Settings, t) && !slices.Contains(t.Finalizers, v1beta2.Finalizer) {
		t.Finalizers = append(t.Finalizers, v1beta2.Finalizer)
	}
	old = cmp.Or(old, &v1beta2.Tenant{})
	return MutateCordon(r, &t.ObjectMeta, &t.Spec.Cordoned, old.Spec.Cordoned, old.Annotations)
}

func validateTenantWrite(r *admission.Request, t, old *v1beta2.Tenant) []admission.Finding {
	validate := func(t *v1beta2.Tenant) []admission.Finding {
		return slices.Concat(Validate(t), listWarnings(r.View, t), listDeprecationWarnings(t))
	}
	findings := admission.ValidateRatcheted(t, old, validate)
	if old == nil {
		return findings
	}
	switch {
	case t.Spec.Cordoned && !old.Spec.Cordoned:
		findings = append(findings, admission.NewEvent(eventCordoned, actionCordoned, "%s cordoned tenant %q%s",
			r.Caller.Username, t.Name, formatCordonSuffix(t.Annotations)))
	case old.Spec.Cordoned && !t.Spec.Cordoned:
		findings = append(findings, admission.NewEvent(eventCordoned, actionUncordoned, "%s uncordoned tenant %q", r.Caller.Username, t.Name))
	}
	return findings
}

// Validate returns the validation errors of the fields of t that this package implements. The webhook denies them, and the
// controller reports them in the status of a stored Tenant.
func Validate(t *v1beta2.Tenant) (findings []admission.Finding) {
	if len(t.Name) > validation.LabelValueMaxLength {
		findings = append(findings, admission.Deny(field.NewPath("metadata", "name"),
			"a tenant's name is a label value, so it may have %d characters at most", validation.LabelValueMaxLength))
	}
	confirmation, hasConfirmation := t.Annotations[v1beta2.AnnotationDeleteNamespaces]
	if hasConfirmation && confirmation != "true" && confirmation != "false" {
		path := field.NewPath("metadata", "annotations").Key(v1beta2.AnnotationDeleteNamespaces)
		findings = append(findings, admission.Deny(path, `must be "true" or "false"`))
	}
	return slices.Concat(findings, validateAccess(t), validateNamespaceOptions(t), validateNamespaceResources(t))
}

func validateNamespaceOptions(t *v1beta2.Tenant) []admission.Finding {
	options := &t.Spec.NamespaceOptions
	findings := slices.Concat(
		ValidateForbiddenMetadata(namespaceOptionsPath, options.ForbiddenMetadata),
		validateTemplatedMetadata(namespaceOptionsPath.Child("additionalMetadata"), options.AdditionalMetadata, t.Name),
		validateLabels(specPath.Child("nodeSelector"), t.Spec.NodeSelector),
	)
	for i, entry := range options.AdditionalMetadataList {
		path := namespaceOptionsPath.Child("additionalMetadataList").Index(i)
		findings = slices.Concat(findings, admission.ValidateSelector(path.Child("namespaceSelector"), entry.NamespaceSelector),
			validateTemplatedMetadata(path, entry.Metadata, t.Name))
	}
	validateRequired := func(name string, patterns map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(patterns)) {
			path := namespaceOptionsPath.Child("requiredMetadata", name).Key(key)
			findings = slices.Concat(findings, validateAnnotations(path, map[string]string{key: ""}),
				admission.ValidateRegex(path, patterns[key]))
		}
	}
	validateRequired("labels", options.RequiredMetadata.Labels)
	validateRequired("annotations", options.RequiredMetadata.Annotations)
	return findings
}

// ValidateForbiddenMetadata rejects deny lists whose expressions do not compile.
func ValidateForbiddenMetadata(path *field.Path, forbidden v1beta2.ForbiddenMetadata) []admission.Finding {
	return slices.Concat(
		admission.ValidateRegex(path.Child("forbiddenLabels", "deniedRegex"), forbidden.ForbiddenLabels.DeniedRegex),
		admission.ValidateRegex(path.Child("forbiddenAnnotations", "deniedRegex"), forbidden.ForbiddenAnnotations.DeniedRegex),
	)
}

// validateNamespaceResources runs Kubernetes' validators on the objects that t generates.
func validateNamespaceResources(t *v1beta2.Tenant) []admission.Finding {
	var errs field.ErrorList
	resources := BuildNamespaceResources(t, metav1.NamespaceDefault)
	for i, generated := range resources.LimitRanges {
		errs = append(errs, builtin.ValidateLimitRangeSpec(&generated.Spec, specPath.Child("limitRanges", "items").Index(i))...)
	}
	for i, generated := range resources.NetworkPolicies {
		errs = append(errs, builtin.ValidateNetworkPolicySpec(&generated.Spec, specPath.Child("networkPolicies", "items").Index(i))...)
	}
	for i, generated := range resources.ResourceQuotas {
		errs = append(errs, resourcequota.ValidateSpec(generated.Spec, specPath.Child("resourceQuotas", "items").Index(i))...)
	}
	return admission.DenyFieldErrors(errs...)
}

// listWarnings returns warnings about values that are valid but probably unintended.
func listWarnings(v *view.View, t *v1beta2.Tenant) (findings []admission.Finding) {
	if strings.Contains(t.Name, ".") {
		findings = append(findings, admission.Warn(field.NewPath("metadata", "name"),
			"a namespace's name cannot have a dot, so none can have the prefix %q", t.Name+"-"))
	}
	for i, entry := range t.Spec.NamespaceOptions.AdditionalMetadataList {
		path := namespaceOptionsPath.Child("additionalMetadataList").Index(i).Child("namespaceSelector")
		findings = append(findings, WarnEditableSelector(v, t, path, entry.NamespaceSelector)...)
	}
	return findings
}

// WarnEditableSelector warns about each label key in selector that the owners of t may edit on their namespaces.
func WarnEditableSelector(
	v *view.View, t *v1beta2.Tenant, path *field.Path, selector *metav1.LabelSelector,
) (findings []admission.Finding) {
	options := &t.Spec.NamespaceOptions
	for _, key := range view.ListSelectorKeys(selector) {
		_, isManaged := options.AdditionalMetadata.Labels[key]
		isLocked := isManaged || v.IsKeyDenied(options.ForbiddenLabels, key) || isLabelLockedByRules(t.Spec.Rules, key)
		if !isLocked && !slices.Contains(reservedLabels, key) {
			findings = append(findings, admission.Warn(path, "owners may edit the label %q, and so choose what is selected: "+
				"deny it in spec.rules[].enforce.metadata, for the kind Namespace and the audience %s", key, v1beta2.AudienceCapsuleUser))
		}
	}
	return findings
}

// isLabelLockedByRules reports whether rules keep owners from choosing the value of the label key on any namespace: one manages the
// label, or one denies every value and no later one allows some.
func isLabelLockedByRules(rules []v1beta2.Rule, key string) bool {
	isDenied := false
	for _, rule := range rules {
		if rule.Enforce == nil {
			continue
		}
		for _, section := range rule.Enforce.Metadata {
			keyRule, found := section.Labels[key]
			if !found || !slices.Contains(section.Kinds, view.Namespaces.GVK.Kind) {
				continue
			}
			action := cmp.Or(rule.Enforce.Action, v1beta2.ActionDeny)
			switch {
			case keyRule.Managed != nil && appliesToAllOwnerWrites(rule):
				return true
			case action == v1beta2.ActionAllow && len(keyRule.Values) > 0:
				isDenied = false
			case action == v1beta2.ActionDeny && len(keyRule.Values) == 0 && keyRule.Default == nil && appliesToAllOwnerWrites(rule):
				isDenied = true
			}
		}
	}
	return isDenied
}

func appliesToAllOwnerWrites(rule v1beta2.Rule) bool {
	coversOwners := len(rule.Audience) == 0 || slices.ContainsFunc(rule.Audience, func(a v1beta2.Audience) bool {
		return a.Kind == v1beta2.AudienceCustom && (a.Name == v1beta2.AudienceCapsuleUser || a.Name == v1beta2.AudienceTenantOwner)
	})
	return coversOwners && rule.NamespaceSelector == nil && len(rule.Enforce.Conditions) == 0
}
