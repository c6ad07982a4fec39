// Package quota builds the limits that package ledger enforces from Tenants, GlobalResourceQuotas and custom quotas:
// the scope of each limit, and the usage of an object under it. It also validates the quotas, and computes
// their status and the objects that they generate. No function requires a Ledger to exist.
package quota

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
	"github.com/capstan-gitops/capstan/internal/operator/selection"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// The kinds of this package.
var (
	GlobalQuotas = view.NewKind(&v1beta2.GlobalResourceQuota{},
		view.Description{GVK: v1beta2.GroupVersion.WithKind("GlobalResourceQuota")})
	CustomQuotas       = view.NewKind(&v1beta2.CustomQuota{}, view.Description{GVK: v1beta2.GroupVersion.WithKind("CustomQuota")})
	GlobalCustomQuotas = view.NewKind(&v1beta2.GlobalCustomQuota{}, view.Description{GVK: v1beta2.GroupVersion.WithKind("GlobalCustomQuota")})

	// CRDs holds the CustomResourceDefinitions, without their schemas.
	CRDs = view.NewKind(&apiextensionsv1.CustomResourceDefinition{}, view.Description{
		GVK:       apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"),
		Transform: trimCRD,
	})

	// Sources lists the kinds that this package reads from a View, in addition to view.CommonSources.
	Sources = []view.Source{GlobalQuotas, CustomQuotas, GlobalCustomQuotas, CRDs, ledger.Ledgers}
)

var (
	globalQuotasBySelector = selection.NewIndex(GlobalQuotas, func(q *v1beta2.GlobalResourceQuota) []metav1.LabelSelector {
		return filterValidSelectors(q.Spec.NamespaceSelectors)
	})
	globalCustomQuotasBySelector = selection.NewIndex(GlobalCustomQuotas, func(q *v1beta2.GlobalCustomQuota) []metav1.LabelSelector {
		return AsCustom(q).selectors()
	})
)

// NewLimitProviders returns a provider for each kind that defines quota limits.
func NewLimitProviders() []ledger.LimitProvider {
	listCustomLimits := func(v *view.View, q view.Object) []*ledger.Limit {
		return omitIfTerminating(q, AsCustom(q).BuildLimit(v))
	}
	return []ledger.LimitProvider{{
		Kind: view.Tenants,
		ListLimits: func(v *view.View, t view.Object) []*ledger.Limit {
			return BuildTenantLimits(v, t.(*v1beta2.Tenant)).All()
		},
		ListOwners: func(r *admission.Request) []view.Object {
			if t := view.Tenants.Get(r.View, "", getNamespaceLabels(r)[v1beta2.LabelTenant]); t != nil {
				return []view.Object{t}
			}
			return nil
		},
	}, {
		Kind: GlobalQuotas,
		ListLimits: func(v *view.View, q view.Object) []*ledger.Limit {
			return omitIfTerminating(q, BuildGlobalLimit(v, q.(*v1beta2.GlobalResourceQuota)))
		},
		ListOwners: func(r *admission.Request) []view.Object {
			return toObjects(globalQuotasBySelector.ListSelecting(r.View, getNamespaceLabels(r)))
		},
	}, {
		Kind:       GlobalCustomQuotas,
		ListLimits: listCustomLimits,
		ListOwners: func(r *admission.Request) []view.Object {
			return toObjects(globalCustomQuotasBySelector.ListSelecting(r.View, getNamespaceLabels(r)))
		},
	}, {
		Kind:       CustomQuotas,
		ListLimits: listCustomLimits,
		ListOwners: func(r *admission.Request) []view.Object {
			return toObjects(CustomQuotas.ListInNamespace(r.View, r.Namespace))
		},
	}}
}

// omitIfTerminating returns limit as a list, or nil if q is terminating.
func omitIfTerminating(q view.Object, limit *ledger.Limit) []*ledger.Limit {
	if q.GetDeletionTimestamp() != nil {
		return nil
	}
	return []*ledger.Limit{limit}
}

func toObjects[P view.Object](typed []P) []view.Object {
	objects := make([]view.Object, len(typed))
	for i, obj := range typed {
		objects[i] = obj
	}
	return objects
}

// getNamespaceLabels returns the labels of the request's namespace, or of its object if that is a Namespace.
func getNamespaceLabels(r *admission.Request) labels.Set {
	if r.NamespaceObject != nil {
		return r.NamespaceObject.Labels
	}
	if r.Resource.Group == ledger.NamespacesResource.Group && r.Resource.Resource == ledger.NamespacesResource.Resource {
		if ns, _, _ := admission.Decode[metav1.PartialObjectMetadata](r); ns != nil {
			return ns.Labels
		}
	}
	return nil
}

// ListSelecting returns the global quotas of both kinds that select a namespace with the labels in set.
func ListSelecting(v *view.View, set labels.Set) ([]*v1beta2.GlobalResourceQuota, []*v1beta2.GlobalCustomQuota) {
	return globalQuotasBySelector.ListSelecting(v, set), globalCustomQuotasBySelector.ListSelecting(v, set)
}

// ListSelectorKeys returns the namespace labels that quotas select on, sorted.
func ListSelectorKeys(v *view.View) []string {
	keys := sets.New(globalQuotasBySelector.ListSelectorKeys(v)...)
	return sets.List(keys.Insert(globalCustomQuotasBySelector.ListSelectorKeys(v)...))
}

// filterValidSelectors omits the entries that are invalid or {}. They select nothing in Capsule,
// and treating them as "all" would limit every namespace of the cluster.
func filterValidSelectors(entries []v1beta2.NamespaceSelector) []metav1.LabelSelector {
	var selectors []metav1.LabelSelector
	for _, entry := range entries {
		if selector := metav1.LabelSelector(entry); !entry.IsBare() && len(admission.ValidateSelector(nil, &selector)) == 0 {
			selectors = append(selectors, selector)
		}
	}
	return selectors
}

// buildScope returns the scope of selectors without the operator's namespace, whose Pods must not depend on the webhook.
func buildScope(v *view.View, selectors []metav1.LabelSelector) ledger.Scope {
	var scope ledger.Scope
	for _, selector := range selectors {
		scope.Namespaces = append(scope.Namespaces, selection.ExcludeNamespaces(selector, v.Settings.Namespace))
	}
	return scope
}

// filterInRange returns hard without the limits that satisfy resourcequota.IsOutOfRange, which no usage can reach.
func filterInRange(hard ledger.Amounts) ledger.Amounts {
	hard = maps.Clone(hard)
	maps.DeleteFunc(hard, func(_ corev1.ResourceName, limit quantity) bool { return resourcequota.IsOutOfRange(limit) })
	return hard
}

// GetObservedUsage returns spec.observed of the Ledger of limit, or nil if that Ledger does not exist.
func GetObservedUsage(v *view.View, limit *ledger.Limit) ledger.Amounts {
	if stored := ledger.Ledgers.Get(v, "", limit.LedgerName()); stored != nil {
		return stored.Spec.Observed
	}
	return nil
}

// buildAllocation returns the used and the available amount of each resource of hard. The latter excludes what is held,
// and is never negative.
func buildAllocation(hard ledger.Amounts, tracker *ledger.UsageTracker) v1beta2.Allocation {
	return v1beta2.Allocation{
		Hard:      hard,
		Used:      resourcequota.Normalize(hard, tracker.Total()),
		Available: resourcequota.ComputeAvailable(hard, tracker.Committed()),
	}
}

type quantity = resource.Quantity

func newQuantity(n int64) quantity { return *resource.NewQuantity(n, resource.DecimalSI) }

func isTerminatingWithoutFinalizers(obj view.Object) bool {
	return obj.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) == 0
}
