package quota

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// Validate validates q, for the webhook and for the status of a quota that was stored without admission.
func (q Custom) Validate() []admission.Finding {
	var findings []admission.Finding
	if resourcequota.IsOutOfRange(q.Spec.Limit) || q.Spec.Limit.Sign() <= 0 {
		findings = append(findings, admission.Deny(specPath.Child("limit"), "must be above 0 and at most 2^63"))
	}
	if q.global != nil {
		findings = append(findings, validateSelectors(q.global.Spec.NamespaceSelectors)...)
	}
	for i, s := range q.Spec.ScopeSelectors {
		findings = append(findings, admission.ValidateSelector(specPath.Child("scopeSelectors").Index(i), &s)...)
	}
	if len(q.Spec.Sources) == 0 {
		findings = append(findings, admission.Deny(sourcesPath, "must have at least one source"))
	}
	versions := map[schema.GroupKind]string{}
	for i, source := range q.Spec.Sources {
		kind, err := parseSourceKind(source)
		version, seen := versions[kind.GroupKind()]
		switch {
		case err != nil:
			findings = append(findings, admission.Deny(sourcesPath.Index(i), "%v", err))
		case seen && version != kind.Version:
			findings = append(findings, admission.Deny(sourcesPath.Index(i).Child("apiVersion"),
				"an earlier source reads %s as %s: use that version, since a source counts the objects of all versions", kind.Kind, version))
		default:
			versions[kind.GroupKind()] = kind.Version
		}
		findings = append(findings, validateMeasure(sourcesPath.Index(i), source.Measure)...)
	}
	return findings
}

func validateMeasure(path *field.Path, measure v1beta2.Measure) []admission.Finding {
	var findings []admission.Finding
	denyOnError := func(path *field.Path, err error) {
		if err != nil {
			findings = append(findings, admission.Deny(path, "%v", err))
		}
	}
	if measure.Path != "" {
		_, err := compilePath(measure.Path)
		denyOnError(path.Child("path"), err)
	}
	if measure.CEL != "" {
		_, err := expression{source: measure.CEL}.compile()
		denyOnError(path.Child("cel"), err)
	}
	for i, selector := range measure.Selectors {
		selectorPath := path.Child("selectors").Index(i)
		findings = append(findings, admission.ValidateSelector(selectorPath, &selector.LabelSelector)...)
		for j, term := range selector.FieldSelectors {
			fieldPath, _, _ := splitFieldSelector(term)
			_, err := compilePath(fieldPath)
			denyOnError(selectorPath.Child("fieldSelectors").Index(j), err)
		}
		for j, source := range selector.CELExpressions {
			_, err := expression{source: source, isCondition: true}.compile()
			denyOnError(selectorPath.Child("celExpressions").Index(j), err)
		}
	}
	return findings
}

func validateCustomWrite[T any, P interface {
	*T
	view.Object
}](r *admission.Request, obj, oldObj *T) []admission.Finding {
	findings := admission.ValidateRatcheted(obj, oldObj, func(obj *T) []admission.Finding { return AsCustom(P(obj)).Validate() })
	if q, isNamespaced := any(obj).(*v1beta2.CustomQuota); isNamespaced {
		old, _ := any(oldObj).(*v1beta2.CustomQuota)
		findings = append(findings, validateTenantTotals(r, q, old)...)
	}
	if oldObj == nil || admission.IsDenied(findings) {
		return findings
	}
	q := AsCustom(P(obj))
	old := AsCustom(P(oldObj))
	if resourcequota.IsOutOfRange(old.Spec.Limit) || q.Spec.Limit.Cmp(old.Spec.Limit) >= 0 {
		return findings
	}

	limit := old.BuildLimit(r.View)
	committed := getCommittedUsage(r.View, limit, ledger.Amounts{UsageResource: old.Status.Usage.Used})
	inUse := resourcequota.WithFormat(old.Spec.Limit, committed[UsageResource])
	// The current usage is irrelevant if the update changes how usage is measured.
	if slices.Equal(limit.ConfigHashes(), q.BuildLimit(r.View).ConfigHashes()) && q.Spec.Limit.Cmp(inUse) < 0 {
		findings = append(findings, admission.Deny(specPath.Child("limit"),
			"%s cannot shrink to %s while %s is in use: reduce the usage first", limit.DisplayName, &q.Spec.Limit, &inUse))
	}
	return findings
}

// Each CustomQuota costs memory for every object that it counts, and each counted kind costs a watch.
const (
	maxCustomQuotasPerNamespace = 50
	maxCountedKindsPerTenant    = 100
)

// validateTenantTotals denies a CustomQuota that takes its namespace or its tenant past a limit. old is nil for a create.
func validateTenantTotals(r *admission.Request, q, old *v1beta2.CustomQuota) []admission.Finding {
	if r.TenantName() == "" {
		return nil
	}
	if old == nil && len(CustomQuotas.ListInNamespace(r.View, r.Namespace)) >= maxCustomQuotasPerNamespace {
		return []admission.Finding{admission.Deny(nil, "%s would exceed the limit of %d CustomQuotas in one namespace: delete or merge some",
			r.Describe(), maxCustomQuotasPerNamespace)}
	}

	kinds := sets.New[schema.GroupVersionKind]()
	addKinds := func(q *v1beta2.CustomQuota) {
		for _, source := range q.Spec.Sources {
			kind, _ := parseSourceKind(source)
			kinds.Insert(kind)
		}
	}
	for _, ns := range view.NamespacesByTenant.Find(r.View, r.TenantName()) {
		for _, stored := range CustomQuotas.ListInNamespace(r.View, ns.Name) {
			addKinds(stored)
		}
	}
	storedCount := len(kinds)
	addKinds(q)
	if len(kinds) > max(storedCount, maxCountedKindsPerTenant) {
		return []admission.Finding{admission.Deny(sourcesPath,
			"%s would make the CustomQuotas of tenant %q count %d kinds, and the limit is %d: remove the sources of other kinds",
			r.Describe(), r.TenantName(), len(kinds), maxCountedKindsPerTenant)}
	}
	return nil
}
