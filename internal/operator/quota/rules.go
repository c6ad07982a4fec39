package quota

import (
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
	"github.com/capstan-gitops/capstan/internal/operator/selection"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

var (
	specPath    = field.NewPath("spec")
	sourcesPath = specPath.Child("sources")
)

// NewAdmissionRules returns the rules that validate quotas. The objects that quotas limit are checked against
// a ledger after all rules; the rule "quota-charges" only routes those requests to the webhook.
func NewAdmissionRules() admission.Table {
	matchWrites := func(resource string, scope admission.Scope, when admission.Expr) admission.Match {
		return admission.NewCapsuleMatch(resource, admission.Create|admission.Update, scope).WithCondition(when)
	}
	hasNewSpec := admission.Or(admission.In("request.operation", "CREATE"), specChangedCondition)
	return admission.Table{
		admission.NewValidatingRule("tenant-quotas", validateTenantWrite, matchWrites("tenants", admission.ClusterScoped, admission.Always)),
		admission.NewValidatingRule("global-quota", validateGlobalWrite,
			matchWrites("globalresourcequotas", admission.ClusterScoped, hasNewSpec)),
		admission.NewValidatingRule("custom-quota", validateCustomWrite[v1beta2.CustomQuota],
			matchWrites("customquotas", admission.InAnyNamespace, hasNewSpec)),
		admission.NewValidatingRule("global-custom-quota", validateCustomWrite[v1beta2.GlobalCustomQuota],
			matchWrites("globalcustomquotas", admission.ClusterScoped, hasNewSpec)),
		selection.NewGuardRule("quota-membership", listGroups),
		admission.NewRequestRule("quota-charges", nil).WithDynamicMatches(buildQuotaMatches, GlobalQuotas, CustomQuotas,
			GlobalCustomQuotas, CRDs),
	}
}

func listGroups(v *view.View, set labels.Set) []selection.Group {
	var groups []selection.Group
	global, custom := ListSelecting(v, set)
	for _, q := range global {
		groups = append(groups, selection.Group{
			DisplayName: formatDisplayName(GlobalQuotas, q),
			Selectors:   filterValidSelectors(q.Spec.NamespaceSelectors),
		})
	}
	for _, q := range custom {
		groups = append(groups, selection.Group{DisplayName: formatDisplayName(GlobalCustomQuotas, q), Selectors: AsCustom(q).selectors()})
	}
	return groups
}

// ValidateGlobal validates q, for the webhook and for the status of a quota that was stored without admission.
func ValidateGlobal(q *v1beta2.GlobalResourceQuota) []admission.Finding {
	return append(validateSelectors(q.Spec.NamespaceSelectors), validateHard(q.Spec, specPath.Child("quota"))...)
}

func validateHard(spec v1beta2.GlobalResourceQuotaSpec, path *field.Path) []admission.Finding {
	if len(spec.Quota.Hard) == 0 {
		return []admission.Finding{admission.Deny(path.Child("hard"), "must limit at least one resource")}
	}
	return admission.DenyFieldErrors(resourcequota.ValidateSpec(spec.Quota, path)...)
}

func validateSelectors(entries []v1beta2.NamespaceSelector) []admission.Finding {
	var findings []admission.Finding
	for i, entry := range entries {
		path := specPath.Child("namespaceSelectors").Index(i)
		findings = append(findings, admission.ValidateSelector(path, new(metav1.LabelSelector(entry)))...)
		if entry.IsBare() {
			findings = append(findings, admission.Warn(path, "{} selects no namespace; to select all, write {matchLabels: {}}"))
		}
	}
	return findings
}

func validateGlobalWrite(r *admission.Request, q, old *v1beta2.GlobalResourceQuota) []admission.Finding {
	findings := admission.ValidateRatcheted(q, old, ValidateGlobal)
	if old == nil || admission.IsDenied(findings) {
		return findings
	}
	return append(findings, validateShrink(r.View, specPath.Child("quota", "hard"), q.Spec, old)...)
}

// validateShrink denies lowering a limit below its usage. The check is best-effort: if a decrease races with a request,
// usage exceeds the limit and further increases are denied. Removing a resource from spec.quota.hard is always allowed.
func validateShrink(v *view.View, path *field.Path, spec v1beta2.GlobalResourceQuotaSpec,
	old *v1beta2.GlobalResourceQuota) []admission.Finding {
	oldLimit := BuildGlobalLimit(v, old)
	used := resourcequota.Normalize(oldLimit.Hard, getCommittedUsage(v, oldLimit, old.Status.Total.Used))
	selectorsChanged := !equality.Semantic.DeepEqual(spec.NamespaceSelectors, old.Spec.NamespaceSelectors)

	var findings []admission.Finding
	for _, name := range resourcequota.ListNames(oldLimit.Hard) {
		hard, found := spec.Quota.Hard[name]
		if !found || hard.Cmp(oldLimit.Hard[name]) >= 0 {
			continue
		}
		inUse := used[name]
		switch {
		case selectorsChanged:
			findings = append(findings, admission.Deny(path.Key(string(name)),
				"%s cannot lower %s and select other namespaces at once, as their usage is not known yet: change the selectors first",
				oldLimit.DisplayName, name))
		case hard.Cmp(inUse) < 0:
			findings = append(findings, admission.Deny(path.Key(string(name)),
				"%s cannot shrink to %s=%s while %s is in use: reduce the usage first", oldLimit.DisplayName, name, &hard, &inUse))
		}
	}
	return findings
}

// getCommittedUsage returns the observed usage plus the holds in the Ledger of limit, or reported if there is no Ledger.
func getCommittedUsage(v *view.View, limit *ledger.Limit, reported ledger.Amounts) ledger.Amounts {
	stored := ledger.Ledgers.Get(v, "", limit.LedgerName())
	if stored == nil {
		return reported
	}
	return quotav1.Add(stored.Spec.Observed, ledger.NewTransaction(stored).Held())
}
