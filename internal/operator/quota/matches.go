package quota

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/builtin"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// Match conditions for the updates that can increase usage. Other updates do not reach the webhook.
const (
	labelsChangedCondition   = "object.metadata.?labels != oldObject.metadata.?labels"
	specChangedCondition     = "object.?spec != oldObject.?spec"
	deadlineChangedCondition = "has(object.spec.activeDeadlineSeconds) != has(oldObject.spec.activeDeadlineSeconds)"
	podClaimCondition        = "[object, oldObject].exists(o, '" + resourcev1.ExtendedResourceClaimAnnotation +
		"' in o.metadata.?annotations.orValue({}))"
)

// A usageWrite is a type of request that can increase the usage of a kind.
type usageWrite struct {
	kind        schema.GroupResource
	subresource string
	operation   admission.Operations
	when        admission.Expr
}

func listUsageWrites(settings view.Settings, evaluator *ledger.UsageEvaluator) []usageWrite {
	writes := []usageWrite{{evaluator.Resource, "", admission.Create, admission.Always}}
	addUpdate := func(subresource string, when admission.Expr) {
		writes = append(writes, usageWrite{evaluator.Resource, subresource, admission.Update, when})
	}
	isCustom := evaluator.Kind != ""
	switch {
	case evaluator.ObjectType == ledger.UnstructuredType:
		addUpdate("", admission.Or(admission.Not(admission.IsControlPlane(settings)), specChangedCondition, labelsChangedCondition))
	case evaluator.Resource == ledger.NamespacesResource, isCustom:
		addUpdate("", labelsChangedCondition)
	case evaluator.Resource == resourcequota.Pods:
		addUpdate("", deadlineChangedCondition)
	case evaluator.Resource == resourcequota.ResourceClaims && evaluator.ObjectType != ledger.MetadataType:
		addUpdate("", admission.And(admission.Not(admission.IsControlPlane(settings)), podClaimCondition)) // The spec is immutable.
	case evaluator.ObjectType != ledger.MetadataType:
		addUpdate("", specChangedCondition)
	}
	switch {
	case evaluator.Resource == ledger.NamespacesResource:
		addUpdate("status", labelsChangedCondition)
		addUpdate("finalize", labelsChangedCondition)
	case evaluator.Resource == resourcequota.Pods && evaluator.ObjectType != ledger.MetadataType:
		addUpdate("resize", admission.Always)
		if isCustom {
			addUpdate("ephemeralcontainers", admission.Always)
		}
	case evaluator.ReplicasPath != nil:
		addUpdate("scale", specChangedCondition)
	}
	return writes
}

// A route is a type of request within one scope.
type route struct {
	usageWrite
	scope admission.Scope
}

// routeTargets are the namespaces of a route: the tenants for admission.InTenants, or the selectors for admission.InSelected.
type routeTargets struct {
	tenants   sets.Set[string]
	selectors []metav1.LabelSelector
}

type routeTable map[route]*routeTargets

// buildQuotaMatches matches the requests that can increase usage under a limit, within its scope.
func buildQuotaMatches(v *view.View) []admission.Match {
	routes := routeTable{}
	namedKinds := sets.New[schema.GroupResource]()
	for _, limit := range listRepresentativeLimits(v) {
		for _, evaluator := range limit.Evaluators {
			// One invalid resource name, stored under Capsule, would make the whole webhook configuration invalid.
			if len(limit.Scope.Namespaces) == 0 || len(validation.IsDNS1123Subdomain(evaluator.Resource.String())) > 0 {
				continue
			}
			if limit.Kind == CustomQuotas {
				evaluator = selectRoutedKind(evaluator, namedKinds)
			}
			routes.addEvaluator(v, limit.Scope, evaluator)
		}
	}

	sortedRoutes := slices.SortedFunc(maps.Keys(routes), func(a, b route) int {
		return cmp.Or(cmp.Compare(a.kind.String(), b.kind.String()), cmp.Compare(a.subresource, b.subresource),
			cmp.Compare(a.operation, b.operation), cmp.Compare(a.when, b.when), cmp.Compare(a.scope, b.scope))
	})
	var matches []admission.Match
	for _, r := range sortedRoutes {
		targets := routes[r]
		match := admission.Match{
			Group:      r.kind.Group,
			Resources:  []string{path.Join(r.kind.Resource, r.subresource)},
			Operations: r.operation,
			Scope:      r.scope,
			Selectors:  targets.selectors,
			Callers:    admission.AllCallers,
			When:       r.when,
		}
		if r.scope == admission.InTenants {
			match.ForTenant = func(t *v1beta2.Tenant) bool { return targets.tenants.Has(t.Name) }
		}
		matches = append(matches, match)
	}
	return matches
}

// maxNamedKinds bounds the custom kinds that the webhook configuration names for all CustomQuotas together.
const maxNamedKinds = 16

// anyKindEvaluator routes every request that can increase the usage of any custom kind.
var anyKindEvaluator = &ledger.UsageEvaluator{
	Resource: schema.GroupResource{Group: "*", Resource: "*"}, Kind: "*", ObjectType: ledger.UnstructuredType, ReplicasPath: []string{},
}

// selectRoutedKind returns evaluator, or anyKindEvaluator if its kind is unknown or namedKinds is full. A tenant may write
// CustomQuotas, and must not be able to grow the webhook configuration until it cannot be stored.
func selectRoutedKind(evaluator *ledger.UsageEvaluator, namedKinds sets.Set[schema.GroupResource]) *ledger.UsageEvaluator {
	switch {
	case builtin.IsKind(schema.GroupVersionKind{Group: evaluator.Resource.Group, Version: evaluator.Version, Kind: evaluator.Kind}):
		return evaluator
	case namedKinds.Has(evaluator.Resource), evaluator.HasCRD && len(namedKinds) < maxNamedKinds:
		namedKinds.Insert(evaluator.Resource)
		return evaluator
	}
	return anyKindEvaluator
}

func (routes routeTable) addEvaluator(v *view.View, scope ledger.Scope, evaluator *ledger.UsageEvaluator) {
	inTenant := selectsOnlyTenants(scope.Namespaces)
	var tenants []string
	if inTenant {
		tenants = listLimitedTenants(v, scope, evaluator)
	}
	for _, write := range listUsageWrites(v.Settings, evaluator) {
		switch {
		case evaluator.Resource == ledger.NamespacesResource && inTenant:
			write.when = admission.And(write.when, admission.HasLabel(v1beta2.LabelTenant))
			routes.ensureRoute(write, admission.ClusterScoped)
		case evaluator.Resource == ledger.NamespacesResource:
			write.when = admission.And(write.when, admission.MatchesAnySelector(scope.Namespaces...))
			routes.ensureRoute(write, admission.ClusterScoped)
		case inTenant:
			routes.ensureRoute(write, admission.InTenants).tenants.Insert(tenants...)
		default:
			targets := routes.ensureRoute(write, admission.InSelected)
			targets.selectors = append(targets.selectors, scope.Namespaces...)
			if scope.Cluster {
				routes.ensureRoute(write, admission.ClusterScoped)
			}
		}
	}
}

func (routes routeTable) ensureRoute(write usageWrite, scope admission.Scope) *routeTargets {
	key := route{write, scope}
	if routes[key] == nil {
		routes[key] = &routeTargets{tenants: sets.New[string]()}
	}
	return routes[key]
}

// listLimitedTenants returns the tenants that scope selects, and those of every other limit that has the key of evaluator.
func listLimitedTenants(v *view.View, scope ledger.Scope, evaluator *ledger.UsageEvaluator) []string {
	var names []string
	selectors := slices.Clone(scope.Namespaces)
	if isCustom := evaluator.Kind != ""; !isCustom {
		key := formatEvaluatorKey(evaluator)
		for _, t := range tenantsByMatchKey.Find(v, key) {
			names = append(names, t.Name)
		}
		for _, q := range globalQuotasByMatchKey.Find(v, key) {
			selectors = append(selectors, filterValidSelectors(q.Spec.NamespaceSelectors)...)
		}
	}
	for _, selector := range selectors {
		names = append(names, selector.MatchLabels[v1beta2.LabelTenant])
	}
	return names
}

// For a limit that selects only tenant namespaces, the matches depend only on the Resource and ObjectType of its
// evaluators. These indexes group owners by both, so that one owner per key is enough to build the matches.
var (
	tenantsByMatchKey = view.Tenants.NewIndex("route", func(t *v1beta2.Tenant) []string {
		var keys []string
		for _, limit := range BuildTenantLimits(nil, t).All() {
			keys = append(keys, listEvaluatorKeys(limit.Evaluators)...)
		}
		return keys
	})
	globalQuotasByMatchKey = GlobalQuotas.NewIndex("route", func(q *v1beta2.GlobalResourceQuota) []string {
		if s := filterValidSelectors(q.Spec.NamespaceSelectors); len(s) == 0 || !selectsOnlyTenants(s) || q.DeletionTimestamp != nil {
			return []string{q.Name}
		}
		return listEvaluatorKeys(ledger.NewResourceEvaluators(nil, corev1.ResourceQuotaSpec{Hard: filterInRange(q.Spec.Quota.Hard)}))
	})
)

func listEvaluatorKeys(evaluators []*ledger.UsageEvaluator) []string {
	var keys []string
	for _, evaluator := range evaluators {
		keys = append(keys, formatEvaluatorKey(evaluator))
	}
	return keys
}

func formatEvaluatorKey(evaluator *ledger.UsageEvaluator) string {
	return fmt.Sprintf("%s %T", evaluator.Resource, evaluator.ObjectType)
}

func selectsOnlyTenants(selectors []metav1.LabelSelector) bool {
	return !slices.ContainsFunc(selectors, func(s metav1.LabelSelector) bool { return s.MatchLabels[v1beta2.LabelTenant] == "" })
}

// listRepresentativeLimits returns the limits of one Tenant and one GlobalResourceQuota for each key, and those of all custom quotas.
func listRepresentativeLimits(v *view.View) []*ledger.Limit {
	var limits []*ledger.Limit
	representatives := map[view.Source][]view.Object{
		view.Tenants: toObjects(tenantsByMatchKey.ListOnePerKey(v)),
		GlobalQuotas: toObjects(globalQuotasByMatchKey.ListOnePerKey(v)),
	}
	for _, provider := range NewLimitProviders() {
		owners, isIndexed := representatives[provider.Kind]
		if !isIndexed {
			owners = v.List(provider.Kind)
		}
		for _, owner := range owners {
			limits = append(limits, provider.ListLimits(v, owner)...)
		}
	}
	return limits
}
