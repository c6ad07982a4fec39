package policy

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// maxNodeTerms limits the required node selector terms of an entry, and of its product with a Pod's.
const maxNodeTerms = 256

// writeAffinity merges affinity into the Pod's, or replaces that. Terms are compared in a canonical form, but a term of the Pod keeps
// the form in which it was written.
func writeAffinity(w fieldWrite[corev1.Pod], affinity *corev1.Affinity) error {
	spec := &w.obj.Spec
	if w.isReplace() {
		spec.Affinity = affinity
		return nil
	}
	if added := affinity.PodAffinity; added != nil {
		mergePodAffinity(ensurePointer(&ensurePointer(&spec.Affinity).PodAffinity), added)
	}
	if added := affinity.PodAntiAffinity; added != nil {
		existing := ensurePointer(&ensurePointer(&spec.Affinity).PodAntiAffinity)
		mergePodAffinity((*corev1.PodAffinity)(existing), (*corev1.PodAffinity)(added))
	}
	if added := affinity.NodeAffinity; added != nil {
		return mergeNodeAffinity(ensurePointer(&ensurePointer(&spec.Affinity).NodeAffinity), added)
	}
	return nil
}

func mergePodAffinity(existing, added *corev1.PodAffinity) {
	required := &existing.RequiredDuringSchedulingIgnoredDuringExecution
	*required = upsert(*required, added.RequiredDuringSchedulingIgnoredDuringExecution, encodePodTerm, keepElement)

	type weightedTerm = corev1.WeightedPodAffinityTerm
	preferred := &existing.PreferredDuringSchedulingIgnoredDuringExecution
	*preferred = upsert(*preferred, added.PreferredDuringSchedulingIgnoredDuringExecution,
		func(term weightedTerm) string { return encodePodTerm(term.PodAffinityTerm) },
		func(element, item weightedTerm) weightedTerm {
			return weightedTerm{Weight: item.Weight, PodAffinityTerm: element.PodAffinityTerm}
		})
}

func mergeNodeAffinity(existing, added *corev1.NodeAffinity) error {
	type weightedTerm = corev1.PreferredSchedulingTerm
	preferred := &existing.PreferredDuringSchedulingIgnoredDuringExecution
	*preferred = upsert(*preferred, added.PreferredDuringSchedulingIgnoredDuringExecution,
		func(term weightedTerm) string {
			return encodeSet(newNodeTerm(term.Preference).requirements.UnsortedList())
		},
		func(element, item weightedTerm) weightedTerm {
			return weightedTerm{Weight: item.Weight, Preference: element.Preference}
		})

	if added.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	var err error
	required := &existing.RequiredDuringSchedulingIgnoredDuringExecution
	*required, err = intersectNodeSelectors(*required, added.RequiredDuringSchedulingIgnoredDuringExecution)
	return err
}

// intersectNodeSelectors returns a selector for the nodes that both existing and added match. existing is nil if it matches all nodes.
func intersectNodeSelectors(existing, added *corev1.NodeSelector) (*corev1.NodeSelector, error) {
	addedTerms := dropRedundantTerms(listNodeTerms(added))
	if existing == nil {
		return buildNodeSelector(addedTerms), nil
	}
	terms := listNodeTerms(existing)
	if !slices.ContainsFunc(terms, func(term nodeTerm) bool { return !slices.ContainsFunc(addedTerms, term.implies) }) {
		return existing, nil
	}

	// dropRedundantTerms takes quadratic time, and a tenant chooses the number of terms.
	if len(terms) <= maxNodeTerms {
		terms = dropRedundantTerms(terms)
	}
	if len(terms)*len(addedTerms) > maxNodeTerms {
		return existing, fmt.Errorf("the Pod's %d required node selector terms and these %d combine to more than %d: remove some from the Pod",
			len(terms), len(addedTerms), maxNodeTerms)
	}
	var products []nodeTerm
	for _, term := range terms {
		for _, addedTerm := range addedTerms {
			products = append(products, term.intersect(addedTerm))
		}
	}
	return buildNodeSelector(dropRedundantTerms(products)), nil
}

// A nodeTerm is a node selector term with the set of its encoded requirements.
type nodeTerm struct {
	corev1.NodeSelectorTerm
	requirements sets.Set[string]
}

func newNodeTerm(term corev1.NodeSelectorTerm) nodeTerm {
	requirements := sets.New[string]()
	for _, requirement := range term.MatchExpressions {
		requirements.Insert("label " + encodeRequirement(requirement))
	}
	for _, requirement := range term.MatchFields {
		requirements.Insert("field " + encodeRequirement(requirement))
	}
	return nodeTerm{term, requirements}
}

// listNodeTerms returns the terms of selector that are not empty. An empty term matches no node.
func listNodeTerms(selector *corev1.NodeSelector) []nodeTerm {
	var terms []nodeTerm
	for _, term := range selector.NodeSelectorTerms {
		if len(term.MatchExpressions)+len(term.MatchFields) > 0 {
			terms = append(terms, newNodeTerm(term))
		}
	}
	return terms
}

// buildNodeSelector returns the disjunction of terms. Kubernetes requires a term, so without any it has an empty one.
func buildNodeSelector(terms []nodeTerm) *corev1.NodeSelector {
	selector := &corev1.NodeSelector{NodeSelectorTerms: make([]corev1.NodeSelectorTerm, max(1, len(terms)))}
	for i, term := range terms {
		selector.NodeSelectorTerms[i] = term.NodeSelectorTerm
	}
	return selector
}

// implies reports whether term has all requirements of other.
func (term nodeTerm) implies(other nodeTerm) bool {
	return term.requirements.IsSuperset(other.requirements)
}

func (term nodeTerm) intersect(other nodeTerm) nodeTerm {
	return newNodeTerm(corev1.NodeSelectorTerm{
		MatchExpressions: upsert(term.MatchExpressions, other.MatchExpressions, encodeRequirement, keepElement),
		MatchFields:      upsert(term.MatchFields, other.MatchFields, encodeRequirement, keepElement),
	})
}

// dropRedundantTerms returns terms without those that imply another. Of equal terms it keeps the first.
func dropRedundantTerms(terms []nodeTerm) []nodeTerm {
	var kept []nodeTerm
	for _, term := range terms {
		if !slices.ContainsFunc(kept, term.implies) {
			kept = append(slices.DeleteFunc(kept, func(earlier nodeTerm) bool { return earlier.implies(term) }), term)
		}
	}
	return kept
}

// encodeSet returns a string that does not depend on the order or the duplicates of items.
func encodeSet(items []string) string { return fmt.Sprintf("%q", sets.List(sets.New(items...))) }

func encodeRequirement(requirement corev1.NodeSelectorRequirement) string {
	return fmt.Sprintf("%q %q %s", requirement.Key, requirement.Operator, encodeSet(requirement.Values))
}

func encodePodTerm(term corev1.PodAffinityTerm) string {
	return fmt.Sprintf("%q", []string{
		term.TopologyKey, encodeSelector(term.LabelSelector), encodeSelector(term.NamespaceSelector),
		encodeSet(term.Namespaces), encodeSet(term.MatchLabelKeys), encodeSet(term.MismatchLabelKeys),
	})
}

// encodeSelector distinguishes a nil selector, which matches nothing, from an empty one.
func encodeSelector(selector *metav1.LabelSelector) string {
	if selector == nil {
		return ""
	}
	var requirements []string
	for _, term := range flattenSelector(selector, nil, nil, nil) {
		requirements = append(requirements, encodeRequirement(term))
	}
	return encodeSet(requirements)
}
