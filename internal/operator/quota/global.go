package quota

import (
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/builtin"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
	"github.com/capstan-gitops/capstan/internal/operator/selection"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// Maximum lengths of the namespace lists in a global quota's status.
const (
	maxListedNamespaces = 2000
	maxNamespaceUsages  = 500
)

// BuildGlobalLimit returns the limit of a GlobalResourceQuota.
func BuildGlobalLimit(v *view.View, q *v1beta2.GlobalResourceQuota) *ledger.Limit {
	spec := q.Spec.Quota
	spec.Hard = filterInRange(spec.Hard)
	return &ledger.Limit{
		Kind: GlobalQuotas, Owner: q, DisplayName: formatDisplayName(GlobalQuotas, q),
		Hard: spec.Hard, Scope: buildScope(v, filterValidSelectors(q.Spec.NamespaceSelectors)),
		Evaluators: ledger.NewResourceEvaluators(v, spec),
	}
}

func formatDisplayName(kind view.Source, q view.Object) string {
	return fmt.Sprintf("%s %q", kind.Describe().GVK.Kind, q.GetName())
}

// ResourceQuotaName returns the name of the ResourceQuota that a global quota manages in each of its namespaces.
func ResourceQuotaName(quota string) string {
	return fmt.Sprintf("capsule-global-quota-%.10x", sha256.Sum256([]byte(quota)))
}

// BuildResourceQuota returns the ResourceQuota of q for namespace, with the API server's defaults. It has the whole limit,
// because the ledger enforces the sum, and a lower limit would deny requests for which the ledger has a hold.
func BuildResourceQuota(q *v1beta2.GlobalResourceQuota, namespace string) *corev1.ResourceQuota {
	label := q.Name
	if len(label) > validation.LabelValueMaxLength {
		label = fmt.Sprintf("%s-%.5x", strings.TrimRight(label[:52], ".-"), sha256.Sum256([]byte(label)))
	}
	quota := &corev1.ResourceQuota{
		Namespace: namespace,
		Name:      ResourceQuotaName(q.Name),
		Labels:    map[string]string{v1beta2.LabelGlobalResourceQuota: label, v1beta2.LabelManagedBy: v1beta2.ManagedByController},
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: v1beta2.GroupVersion.String(), Kind: GlobalQuotas.GVK.Kind, Name: q.Name, UID: q.UID, Controller: new(true),
		}},
		Spec: *q.Spec.Quota.DeepCopy(),
	}
	builtin.SetDefaults(quota)
	return quota
}

// BuildGlobalStatus returns the status of a GlobalResourceQuota, with its conditions unchanged.
func BuildGlobalStatus(v *view.View, q *v1beta2.GlobalResourceQuota, tracker *ledger.UsageTracker) v1beta2.GlobalResourceQuotaStatus {
	limit := BuildGlobalLimit(v, q)
	namespaces := selection.ListActiveNames(v, limit.Scope.Namespaces)
	status := v1beta2.GlobalResourceQuotaStatus{
		Observation:    *q.Status.Observation.DeepCopy(),
		Namespaces:     truncateList(maxListedNamespaces, namespaces),
		NamespaceCount: len(namespaces),
		Total:          buildAllocation(limit.Hard, tracker),
		NamespaceUsage: map[string]v1beta2.NamespaceUsage{},
	}
	for _, name := range namespaces {
		used := tracker.NamespaceUsage(name)
		// Namespaces without usage are listed only if all namespaces fit.
		isListed := len(used) > 0 || len(namespaces) <= maxNamespaceUsages
		if isListed && len(status.NamespaceUsage) < maxNamespaceUsages {
			status.NamespaceUsage[name] = v1beta2.NamespaceUsage{Used: resourcequota.Normalize(limit.Hard, used)}
		}
	}
	return status
}

func truncateList[T any](maxLength int, list []T) []T { return list[:min(maxLength, len(list))] }
