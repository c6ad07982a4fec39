package policy

import (
	"cmp"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/builtin"
	"github.com/capstan-gitops/capstan/internal/kube/podtemplate"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

var placementFamily = &family{
	ruleFields: []string{
		"enforce.workloads.placement.nodeSelector",
		"enforce.workloads.placement.tolerations",
		"enforce.workloads.placement.topologySpreadConstraints",
	},
	validateTenant: warnDeniedDefaultTolerations,
	validateRule:   validatePlacementRule,
	hooks: slices.Concat(
		newPodLevelHooks(nodeSelectorCheck, listNodeSelectorPairs),
		newPodLevelHooks(tolerationCheck, listTolerations),
		newPodLevelHooks(topologySpreadCheck, listSpreadConstraints),
	),
}

var (
	nodeSelectorCheck = newRecordCheck("ForbiddenPodNodeSelector",
		func(r *rule) []v1beta2.PairMatcher { return r.Workloads.Placement.NodeSelector }, matchNodeSelectorPair)
	tolerationCheck = newRecordCheck("ForbiddenPodToleration",
		func(r *rule) []v1beta2.TolerationMatcher { return r.Workloads.Placement.Tolerations }, matchToleration)
	topologySpreadCheck = newRecordCheck("ForbiddenPodTopologySpread",
		func(r *rule) []v1beta2.TopologySpreadMatcher { return r.Workloads.Placement.TopologySpreadConstraints }, matchSpreadConstraint)
)

func validatePlacementRule(v *validator, r *rule) {
	path := r.enforcePath("workloads", "placement")
	for i, entry := range r.Workloads.Placement.Tolerations {
		if entry.TolerationSeconds != nil {
			v.validateRange(path.Child("tolerations").Index(i).Child("tolerationSeconds"), &entry.TolerationSeconds.Range, 0, math.MaxInt64)
		}
	}
	for i, entry := range r.Workloads.Placement.TopologySpreadConstraints {
		entryPath := path.Child("topologySpreadConstraints").Index(i)
		v.validateRange(entryPath.Child("maxSkew"), entry.MaxSkew, 1, math.MaxInt64)
		v.validateRange(entryPath.Child("minDomains"), entry.MinDomains, 1, math.MaxInt64)
		v.validateSelectorMatcher(entryPath.Child("labelSelector"), entry.LabelSelector)
	}
}

// warnDeniedDefaultTolerations evaluates the tolerations that Kubernetes adds to every Pod, as if all rules applied to it.
func warnDeniedDefaultTolerations(v *validator, spec *v1beta2.TenantSpec) {
	rules := listPodRules(spec, v1beta2.TargetPod)
	if !v.reportsWarnings || !tolerationCheck.hasEntries(rules) {
		return
	}
	regexCache := view.New(view.Settings{})
	for _, toleration := range builtin.AddDefaultTolerations(nil) {
		d, err := tolerationCheck.decide(regexCache, rules, toleration)
		v.warnIf(err == nil && d.isDenied(), rulesPath,
			"placement.tolerations denies %s, which Kubernetes adds to every Pod: allow it", formatJSON(toleration))
	}
}

type labelPair struct{ Key, Value string }

func (p labelPair) String() string { return p.Key + "=" + p.Value }

func listNodeSelectorPairs(pod *podtemplate.Template) []fieldValue[labelPair] {
	var values []fieldValue[labelPair]
	for _, key := range slices.Sorted(maps.Keys(pod.Spec.NodeSelector)) {
		path := pod.SpecPath().Child("nodeSelector").Key(key)
		values = append(values, newFieldValue(path, "node selector", labelPair{key, pod.Spec.NodeSelector[key]}))
	}
	return values
}

func matchNodeSelectorPair(m *fieldMatcher, entry v1beta2.PairMatcher, pair labelPair) bool {
	return m.matchText(entry.Key, pair.Key) && m.matchText(entry.Values, pair.Value)
}

func listTolerations(pod *podtemplate.Template) []fieldValue[corev1.Toleration] {
	var values []fieldValue[corev1.Toleration]
	for i, toleration := range pod.Spec.Tolerations {
		values = append(values, newFieldValue(pod.SpecPath().Child("tolerations").Index(i), "toleration", toleration))
	}
	return values
}

// matchToleration treats the wildcards of a toleration literally under allow. Otherwise they match whatever they tolerate.
func matchToleration(m *fieldMatcher, entry v1beta2.TolerationMatcher, toleration corev1.Toleration) bool {
	operator := cmp.Or(toleration.Operator, corev1.TolerationOpEqual)
	return matchEnum(entry.Operators, operator) &&
		(!m.isAllow && toleration.Key == "" || m.matchText(entry.Key, toleration.Key)) &&
		(!m.isAllow && operator == corev1.TolerationOpExists || m.matchText(entry.Values, toleration.Value)) &&
		(!m.isAllow && toleration.Effect == "" || matchEnum(entry.Effects, toleration.Effect)) &&
		matchTolerationSeconds(entry.TolerationSeconds, toleration.TolerationSeconds)
}

func matchTolerationSeconds(bounds *v1beta2.TolerationSeconds, seconds *int64) bool {
	switch {
	case bounds == nil:
		return true
	case seconds == nil:
		return ptr.Deref(bounds.AllowUnlimited, true)
	}
	return matchRange(&bounds.Range, *seconds)
}

// A spreadConstraint is a topology spread constraint whose selector and label keys are replaced by their requirements.
type spreadConstraint struct {
	corev1.TopologySpreadConstraint
	Requirements []requirement `json:"requirements,omitempty"`
}

func listSpreadConstraints(pod *podtemplate.Template) []fieldValue[spreadConstraint] {
	var values []fieldValue[spreadConstraint]
	for i, constraint := range pod.Spec.TopologySpreadConstraints {
		requirements := flattenSelector(constraint.LabelSelector, pod.Metadata.Labels, constraint.MatchLabelKeys, nil)
		constraint.LabelSelector = nil
		constraint.MatchLabelKeys = nil
		path := pod.SpecPath().Child("topologySpreadConstraints").Index(i)
		values = append(values, newFieldValue(path, "topology spread constraint", spreadConstraint{constraint, requirements}))
	}
	return values
}

func matchSpreadConstraint(m *fieldMatcher, entry v1beta2.TopologySpreadMatcher, constraint spreadConstraint) bool {
	return m.matchText(entry.TopologyKey, constraint.TopologyKey) &&
		matchEnum(entry.WhenUnsatisfiable, constraint.WhenUnsatisfiable) &&
		matchRange(entry.MaxSkew, constraint.MaxSkew) &&
		matchRange(entry.MinDomains, ptr.Deref(constraint.MinDomains, 1)) &&
		matchEnum(entry.NodeAffinityPolicy, ptr.Deref(constraint.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor)) &&
		matchEnum(entry.NodeTaintsPolicy, ptr.Deref(constraint.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore)) &&
		m.matchSelector(entry.LabelSelector, constraint.Requirements)
}
