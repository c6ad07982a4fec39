package policy

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A classType implements one of the Tenant's class policies. Its family passes it the class name of each object.
type classType struct {
	source    view.Source
	path      *field.Path
	getPolicy func(*v1beta2.TenantSpec) *v1beta2.ClassPolicy
	// getMutation returns the class that a mutate entry sets. It is nil for a type without a default.
	getMutation func(*v1beta2.Mutation) *string
	reason      string
	// reasonIfMissing is set if an object must name a class.
	reasonIfMissing string
	// mustExist denies an allowed name for which no class exists.
	mustExist bool
	// isClusterDefault is set if Kubernetes applies a default class before it calls any webhook.
	isClusterDefault func(view.Object) bool
}

// newClassKind declares a class kind of which only the metadata is cached.
func newClassKind(gvk schema.GroupVersionKind) *view.Kind[*metav1.PartialObjectMetadata] {
	return view.NewKind(&metav1.PartialObjectMetadata{}, view.Description{GVK: gvk})
}

func (c classType) kind() string { return c.source.Describe().GVK.Kind }

func (c classType) validatePolicy(v *validator, spec *v1beta2.TenantSpec) {
	policy := c.getPolicy(spec)
	if policy == nil {
		return
	}
	v.add(admission.ValidateRegex(c.path.Child("allowedRegex"), policy.AllowedRegex)...)
	v.add(admission.ValidateSelector(c.path, &policy.LabelSelector)...)
	v.warnLiteralGlobs(c.path.Child("allowed"), policy.Allowed)
	v.warnIf(policy.Default == "" && policy.AllowedRegex == "" && len(policy.Allowed) == 0 && !hasSelector(policy), c.path,
		"an empty block denies every %s: remove it to allow all", c.kind())
}

func hasSelector(policy *v1beta2.ClassPolicy) bool {
	return len(policy.MatchLabels)+len(policy.MatchExpressions) > 0
}

// isClassAllowed reports whether policy allows name. class is nil if no class has that name.
func isClassAllowed(v *view.View, policy *v1beta2.ClassPolicy, name string, class view.Object) bool {
	if name == "" {
		// The empty name opts out of classes. Only an explicit entry allows it.
		return slices.Contains(policy.Allowed, "")
	}
	if name == policy.Default || isInAllowList(v, policy.AllowList, name) {
		return true
	}
	return class != nil && hasSelector(policy) && view.MatchesSelector(&policy.LabelSelector, class.GetLabels())
}

// validateName validates the class name at path. name is nil if the object names no class.
func (c classType) validateName(eval *evaluator, path *field.Path, name *string) {
	policy := c.getPolicy(&eval.tenant.Spec)
	if policy == nil {
		return
	}
	if name == nil {
		if c.reasonIfMissing != "" {
			eval.denyMissing(c.reasonIfMissing, path, c.kind(), "%s", formatAllowedClasses(policy))
		}
		return
	}

	value := newFieldValue(path, c.kind(), *name)
	class, exists := eval.View.Lookup(c.source, "", *name)
	switch {
	case !isClassAllowed(eval.View, policy, *name, class):
		eval.denyValue(c.reason, value, "%s", formatAllowedClasses(policy)).Retryable = !exists && hasSelector(policy)
	case !exists && c.mustExist:
		eval.denyValue(c.reason, value, "it does not exist").Retryable = true
	}
}

func formatAllowedClasses(policy *v1beta2.ClassPolicy) string {
	var choices []string
	if policy.Default != "" {
		choices = append(choices, policy.Default)
	}
	if hasSelector(policy) {
		choices = append(choices, "classes matching the selector "+metav1.FormatLabelSelector(&policy.LabelSelector))
	}
	return formatAllowed(append(choices, describeMatcher(toMatcher(policy.AllowList))...))
}

// getDefaultOverride returns the Tenant's default class if name is nil or the cluster's default, and otherwise "".
// unchanged is set for an update that keeps its class, which is never overridden.
func (c classType) getDefaultOverride(eval *evaluator, name *string, unchanged bool) string {
	policy := c.getPolicy(&eval.tenant.Spec)
	if policy == nil || policy.Default == "" || unchanged || c.isMutatedByRule(eval) {
		return ""
	}
	if name == nil {
		return policy.Default
	}
	class, exists := eval.View.Lookup(c.source, "", *name)
	if exists && c.isClusterDefault != nil && c.isClusterDefault(class) {
		return policy.Default
	}
	return ""
}

// ListAllowedClasses returns the existing classes that t allows.
func ListAllowedClasses(v *view.View, t *v1beta2.Tenant) v1beta2.Classes {
	return v1beta2.Classes{
		Device:   deviceClass.listAllowedNames(v, t),
		Gateway:  gatewayClass.listAllowedNames(v, t),
		Priority: priorityClass.listAllowedNames(v, t),
		Runtime:  runtimeClass.listAllowedNames(v, t),
		Storage:  storageClass.listAllowedNames(v, t),
	}
}

func (c classType) listAllowedNames(v *view.View, t *v1beta2.Tenant) []string {
	policy := c.getPolicy(&t.Spec)
	var names []string
	for _, class := range v.List(c.source) {
		if policy == nil || isClassAllowed(v, policy, class.GetName(), class) {
			names = append(names, class.GetName())
		}
	}
	return names
}
