// Package selection indexes namespaces and the pools and quotas that select them by label,
// and denies label changes by which a tenant would change that selection.
package selection

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// wildcardKey is the index key of a selector that requires no particular label.
const wildcardKey = "*"

// Namespaces and selecting objects are both indexed by label, so that no lookup scans all of either.
var namespacesByLabel = view.Namespaces.NewIndex("labels", func(ns *corev1.Namespace) []string { return ListIndexKeys(ns.Labels) })

// ListIndexKeys returns a "key=value" index key for each label in set, sorted, followed by wildcardKey.
func ListIndexKeys(set map[string]string) []string {
	keys := make([]string, 0, len(set)+1)
	for _, key := range slices.Sorted(maps.Keys(set)) {
		keys = append(keys, key+"="+set[key])
	}
	return append(keys, wildcardKey)
}

// GetIndexKey returns a key that ListIndexKeys returns for every label set that selector matches.
func GetIndexKey(selector metav1.LabelSelector) string { return ListIndexKeys(selector.MatchLabels)[0] }

// ListNamespaces returns the namespaces that any of the selectors selects, sorted by name.
func ListNamespaces(v *view.View, selectors []metav1.LabelSelector) []*corev1.Namespace {
	var namespaces []*corev1.Namespace
	for _, selector := range selectors {
		for _, ns := range namespacesByLabel.Find(v, GetIndexKey(selector)) {
			if view.MatchesSelector(&selector, ns.Labels) {
				namespaces = append(namespaces, ns)
			}
		}
	}
	return SortUniqueByName(namespaces)
}

// ListActiveNames returns the names of the namespaces from ListNamespaces that are not terminating.
func ListActiveNames(v *view.View, selectors []metav1.LabelSelector) []string {
	var names []string
	for _, ns := range ListNamespaces(v, selectors) {
		if ns.DeletionTimestamp == nil {
			names = append(names, ns.Name)
		}
	}
	return names
}

// ExcludeNamespaces returns a copy of selector that does not match the namespaces with names.
func ExcludeNamespaces(selector metav1.LabelSelector, names ...string) metav1.LabelSelector {
	exclusion := metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: names}
	selector.MatchExpressions = append(slices.Clip(selector.MatchExpressions), exclusion)
	return selector
}

// MatchesAny reports whether at least one of selectors matches set.
func MatchesAny(selectors []metav1.LabelSelector, set labels.Set) bool {
	return slices.ContainsFunc(selectors, func(selector metav1.LabelSelector) bool { return view.MatchesSelector(&selector, set) })
}

// An Index finds the objects of a cluster-scoped kind by the namespaces that they select.
type Index[P view.Object] struct {
	kind            *view.Kind[P]
	selectors       func(P) []metav1.LabelSelector
	byRequiredLabel view.Index[P]
}

// NewIndex registers an Index on kind. selectors returns the namespace selectors of an object.
func NewIndex[P view.Object](kind *view.Kind[P], selectors func(P) []metav1.LabelSelector) Index[P] {
	return Index[P]{kind, selectors, kind.NewIndex("selected-label", func(obj P) []string {
		var keys []string
		for _, selector := range selectors(obj) {
			keys = append(keys, GetIndexKey(selector))
		}
		return keys
	})}
}

// ListSelecting returns the objects that select namespaceLabels, sorted by name. It omits terminating objects.
func (i Index[P]) ListSelecting(v *view.View, namespaceLabels labels.Set) []P {
	var objects []P
	for _, key := range ListIndexKeys(namespaceLabels) {
		for _, obj := range i.byRequiredLabel.Find(v, key) {
			if obj.GetDeletionTimestamp() == nil && MatchesAny(i.selectors(obj), namespaceLabels) {
				objects = append(objects, obj)
			}
		}
	}
	return SortUniqueByName(objects)
}

// ListSelectorKeys returns the namespace labels that the objects select on, sorted.
func (i Index[P]) ListSelectorKeys(v *view.View) []string {
	keys := sets.New[string]()
	for _, obj := range i.kind.ListUnsorted(v) {
		for _, selector := range i.selectors(obj) {
			keys.Insert(view.ListSelectorKeys(&selector)...)
		}
	}
	return sets.List(keys)
}

// SortUniqueByName sorts cluster-scoped objects in place and removes duplicates.
func SortUniqueByName[P view.Object](objects []P) []P {
	slices.SortFunc(objects, func(a, b P) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return slices.CompactFunc(objects, func(a, b P) bool { return a.GetName() == b.GetName() })
}
