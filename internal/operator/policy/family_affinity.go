package policy

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/podtemplate"
)

var affinityFamily = &family{
	ruleFields:   []string{"enforce.workloads.placement.affinity"},
	validateRule: validateAffinityRule,
	hooks:        newPodLevelHooks(affinityCheck, listAffinityTerms),
}

var affinityCheck = newRecordCheck("ForbiddenPodAffinity",
	func(r *rule) []v1beta2.AffinityMatcher { return r.Workloads.Placement.Affinity }, matchAffinityTerm)

func hasNodeTermFields(entry v1beta2.AffinityMatcher) bool {
	return len(entry.Requirements)+len(entry.FieldRequirements) > 0
}

func hasPodTermFields(entry v1beta2.AffinityMatcher) bool {
	return entry.TopologyKey != nil || entry.Namespaces != nil || entry.NamespaceScope != "" ||
		entry.LabelSelector != nil || entry.NamespaceSelector != nil
}

// fitsAffinityType reports whether entry has only fields that a term of affinityType has.
func fitsAffinityType(entry v1beta2.AffinityMatcher, affinityType v1beta2.AffinityType) bool {
	if affinityType == v1beta2.NodeAffinity {
		return !hasPodTermFields(entry)
	}
	return !hasNodeTermFields(entry)
}

func validateAffinityRule(v *validator, r *rule) {
	const maxWeight = 100
	for i, entry := range r.Workloads.Placement.Affinity {
		path := r.enforcePath("workloads", "placement", "affinity").Index(i)
		v.validateRange(path.Child("weight"), entry.Weight, 1, maxWeight)
		isPreferredOnly := len(entry.Modes) > 0 && !slices.Contains(entry.Modes, v1beta2.AffinityRequired)
		v.denyIf(entry.Weight != nil && !isPreferredOnly, path.Child("weight"), "only a preferred term has a weight: set modes to [preferred]")
		v.denyIf(hasNodeTermFields(entry) && hasPodTermFields(entry), path, "has fields of node terms and of Pod terms: use an entry for each")
		for j, affinityType := range entry.Types {
			v.denyIf(!fitsAffinityType(entry, affinityType), path.Child("types").Index(j), "the entry has fields that %s lacks", affinityType)
		}
		v.denyIf(entry.NamespaceScope == v1beta2.SameNamespace && entry.NamespaceSelector != nil, path.Child("namespaceSelector"),
			"SameNamespace matches no term that has a namespaceSelector: remove one of the two")
		v.validateSelectorMatcher(path.Child("labelSelector"), entry.LabelSelector)
		v.validateSelectorMatcher(path.Child("namespaceSelector"), entry.NamespaceSelector)
	}
}

// An affinityTerm is a node term or a Pod term, with its selectors flattened.
type affinityTerm struct {
	Type        v1beta2.AffinityType `json:"type"`
	Mode        v1beta2.AffinityMode `json:"mode"`
	Weight      int32                `json:"weight,omitempty"`
	TopologyKey string               `json:"topologyKey,omitempty"`
	// Requirements are the matchExpressions of a node term, or the labelSelector of a Pod term.
	Requirements      []requirement `json:"requirements,omitempty"`
	FieldRequirements []requirement `json:"fieldRequirements,omitempty"`

	Namespaces             []string      `json:"namespaces,omitempty"`
	NamespaceRequirements  []requirement `json:"namespaceRequirements,omitempty"`
	SelectsOtherNamespaces bool          `json:"selectsOtherNamespaces,omitempty"`
}

func listAffinityTerms(pod *podtemplate.Template) []fieldValue[affinityTerm] {
	affinity := pod.Spec.Affinity
	if affinity == nil {
		return nil
	}
	terms := listNodeAffinityTerms(pod, affinity.NodeAffinity)
	terms = append(terms, listPodAffinityTerms(pod, v1beta2.PodAffinity, affinity.PodAffinity)...)
	return append(terms, listPodAffinityTerms(pod, v1beta2.PodAntiAffinity, (*corev1.PodAffinity)(affinity.PodAntiAffinity))...)
}

func getAffinityPath(pod *podtemplate.Template, affinityType v1beta2.AffinityType, mode v1beta2.AffinityMode) *field.Path {
	return pod.SpecPath().Child("affinity", string(affinityType), string(mode)+"DuringSchedulingIgnoredDuringExecution")
}

func listNodeAffinityTerms(pod *podtemplate.Template, affinity *corev1.NodeAffinity) []fieldValue[affinityTerm] {
	if affinity == nil {
		return nil
	}
	var terms []fieldValue[affinityTerm]
	addTerm := func(path *field.Path, mode v1beta2.AffinityMode, weight int32, term corev1.NodeSelectorTerm) {
		terms = append(terms, newFieldValue(path, "affinity term", affinityTerm{
			Type: v1beta2.NodeAffinity, Mode: mode, Weight: weight, Requirements: term.MatchExpressions, FieldRequirements: term.MatchFields,
		}))
	}
	if required := affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		path := getAffinityPath(pod, v1beta2.NodeAffinity, v1beta2.AffinityRequired).Child("nodeSelectorTerms")
		for i, term := range required.NodeSelectorTerms {
			addTerm(path.Index(i), v1beta2.AffinityRequired, 0, term)
		}
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		path := getAffinityPath(pod, v1beta2.NodeAffinity, v1beta2.AffinityPreferred)
		addTerm(path.Index(i), v1beta2.AffinityPreferred, term.Weight, term.Preference)
	}
	return terms
}

func listPodAffinityTerms(
	pod *podtemplate.Template, affinityType v1beta2.AffinityType, affinity *corev1.PodAffinity,
) []fieldValue[affinityTerm] {
	if affinity == nil {
		return nil
	}
	var terms []fieldValue[affinityTerm]
	isOtherNamespace := func(name string) bool { return name != pod.Object.Namespace }
	addTerm := func(index int, mode v1beta2.AffinityMode, weight int32, term corev1.PodAffinityTerm) {
		terms = append(terms, newFieldValue(getAffinityPath(pod, affinityType, mode).Index(index), "affinity term", affinityTerm{
			Type:                   affinityType,
			Mode:                   mode,
			Weight:                 weight,
			TopologyKey:            term.TopologyKey,
			Requirements:           flattenSelector(term.LabelSelector, pod.Metadata.Labels, term.MatchLabelKeys, term.MismatchLabelKeys),
			Namespaces:             term.Namespaces,
			NamespaceRequirements:  flattenSelector(term.NamespaceSelector, nil, nil, nil),
			SelectsOtherNamespaces: term.NamespaceSelector != nil || slices.ContainsFunc(term.Namespaces, isOtherNamespace),
		}))
	}
	for i, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
		addTerm(i, v1beta2.AffinityRequired, 0, term)
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		addTerm(i, v1beta2.AffinityPreferred, term.Weight, term.PodAffinityTerm)
	}
	return terms
}

func matchAffinityTerm(m *fieldMatcher, entry v1beta2.AffinityMatcher, term affinityTerm) bool {
	isCandidate := matchEnum(entry.Types, term.Type) && matchEnum(entry.Modes, term.Mode) && matchRange(entry.Weight, term.Weight)
	if !isCandidate || !fitsAffinityType(entry, term.Type) {
		return false
	}
	if hasNodeTermFields(entry) {
		// An allow entry that lists only requirements does not allow fieldRequirements, and the reverse.
		usesUnlistedField := len(entry.Requirements) == 0 && len(term.Requirements) > 0 ||
			len(entry.FieldRequirements) == 0 && len(term.FieldRequirements) > 0
		return (!m.isAllow || !usesUnlistedField) &&
			m.matchRequirements(entry.Requirements, term.Requirements) &&
			m.matchRequirements(entry.FieldRequirements, term.FieldRequirements)
	}
	return m.matchText(entry.TopologyKey, term.TopologyKey) &&
		m.matchTexts(entry.Namespaces, term.Namespaces) &&
		(entry.NamespaceScope != v1beta2.SameNamespace || !term.SelectsOtherNamespaces) &&
		m.matchSelector(entry.LabelSelector, term.Requirements) &&
		m.matchSelector(entry.NamespaceSelector, term.NamespaceRequirements)
}
