package quota

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// NamespaceCount is the resource that a tenant's namespace quota limits.
const NamespaceCount corev1.ResourceName = "namespaces"

// eventOverprovisioned is spelled as Capsule spells it, since alerts match on it.
const eventOverprovisioned = "Overprovisioned"

// TenantLimits holds the limits that a Tenant owns. For the quotas in spec.rules, see BuildRuleQuotas.
type TenantLimits struct {
	// Shared has a limit for each item of spec.resourceQuotas, unless their scope is Namespace.
	Shared []*ledger.Limit
	// Namespaces is the limit of spec.namespaceOptions.quota, or nil.
	Namespaces *ledger.Limit
	// Counts is the limit of the object count annotations, or nil.
	Counts *ledger.Limit
}

// All returns the limits that are not nil.
func (limits TenantLimits) All() []*ledger.Limit {
	return slices.DeleteFunc(append([]*ledger.Limit{limits.Namespaces, limits.Counts}, limits.Shared...), func(l *ledger.Limit) bool {
		return l == nil
	})
}

// BuildTenantLimits returns the limits of a Tenant. v may be nil if only their resources are read.
func BuildTenantLimits(v *view.View, t *v1beta2.Tenant) TenantLimits {
	var limits TenantLimits
	newLimit := func(id, displayName string, hard ledger.Amounts, evaluators []*ledger.UsageEvaluator) *ledger.Limit {
		return &ledger.Limit{
			Kind: view.Tenants, Owner: t, ID: id, DisplayName: fmt.Sprintf("%s of tenant %q", displayName, t.Name), Hard: hard,
			Evaluators: evaluators,
			Scope:      ledger.Scope{Namespaces: []metav1.LabelSelector{{MatchLabels: map[string]string{v1beta2.LabelTenant: t.Name}}}},
		}
	}
	if t.Spec.ResourceQuotas.Scope != v1beta2.ResourceQuotaScopeNamespace {
		for i, spec := range t.Spec.ResourceQuotas.Items {
			spec.Hard = filterInRange(spec.Hard)
			id := fmt.Sprintf("resourceQuotas.items[%d]", i)
			limits.Shared = append(limits.Shared, newLimit(id, "quota "+id, spec.Hard, ledger.NewResourceEvaluators(v, spec)))
		}
	}
	if maxNamespaces := t.Spec.NamespaceOptions.Quota; maxNamespaces != nil {
		evaluator := &ledger.UsageEvaluator{
			Resource: ledger.NamespacesResource, ObjectType: ledger.MetadataType,
			UsageFunc: func(view.Object, time.Time) (ledger.Amounts, error) {
				return ledger.Amounts{NamespaceCount: newQuantity(1)}, nil
			},
		}
		hard := ledger.Amounts{NamespaceCount: newQuantity(int64(*maxNamespaces))}
		limit := newLimit("namespaceOptions.quota", "the namespace quota", hard, []*ledger.UsageEvaluator{evaluator})
		limit.DenyFunc = func(r *admission.Request, shortfalls []ledger.Shortfall) admission.Finding {
			return limit.DenyExceeded(r, shortfalls).WithEvent(eventOverprovisioned)
		}
		limits.Namespaces = limit
	}
	if hard, evaluators := buildCountLimits(t); len(hard) > 0 {
		limits.Counts = newLimit("annotations", "the object count quota", hard, evaluators)
	}
	return limits
}

// BuildUsageAnnotations returns the annotations that report the tenant-wide usage and limit on each ResourceQuota of l.
func BuildUsageAnnotations(l *ledger.Limit, observed ledger.Amounts) map[string]string {
	annotations := map[string]string{}
	for name, used := range resourcequota.Normalize(l.Hard, observed) {
		limit := l.Hard[name]
		annotations[v1beta2.QuotaAnnotation(v1beta2.AnnotationPrefixQuotaUsed, name)] = used.String()
		annotations[v1beta2.QuotaAnnotation(v1beta2.AnnotationPrefixQuotaHard, name)] = limit.String()
	}
	return annotations
}
