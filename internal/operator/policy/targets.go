package policy

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/podtemplate"
)

const podKindName = "Pod"

// splitTarget returns the lowercase kind of target, and its part, which is empty for a whole kind.
func splitTarget(target v1beta2.WorkloadTarget) (kind, part string) {
	kind, part, _ = strings.Cut(string(target), "/")
	return kind, part
}

func namesKind(target v1beta2.WorkloadTarget, kind string) bool {
	targetKind, _ := splitTarget(target)
	return strings.EqualFold(targetKind, kind)
}

// targetsKind reports whether w applies to kind or to a part of it.
func targetsKind(w *v1beta2.WorkloadRule, kind string) bool {
	if len(w.Targets) == 0 {
		return kind == podKindName
	}
	return slices.ContainsFunc(w.Targets, func(target v1beta2.WorkloadTarget) bool { return namesKind(target, kind) })
}

// targetsLocation reports whether w applies to location in the pod template of kind. location is spelled as for a Pod, so
// TargetPod is the pod level. A whole controller includes its parts, and the target pod does not.
func targetsLocation(w *v1beta2.WorkloadRule, kind string, location v1beta2.WorkloadTarget) bool {
	if len(w.Targets) == 0 {
		return kind == podKindName
	}
	_, locationPart := splitTarget(location)
	return slices.ContainsFunc(w.Targets, func(target v1beta2.WorkloadTarget) bool {
		_, part := splitTarget(target)
		return namesKind(target, kind) && (part == locationPart || part == "" && kind != podKindName)
	})
}

// targetsPodLevelExplicitly reports whether w has the target pod and kind is Pod.
func targetsPodLevelExplicitly(w *v1beta2.WorkloadRule, kind string) bool {
	return kind == podKindName && slices.Contains(w.Targets, v1beta2.TargetPod)
}

// filterByLocation returns the rules that apply to location in pod.
func filterByLocation(rules []*rule, pod *podtemplate.Template, location v1beta2.WorkloadTarget) []*rule {
	return filterRules(rules, func(r *rule) bool { return targetsLocation(&r.Workloads, pod.Kind, location) })
}

func hasPlacementPolicy(w *v1beta2.WorkloadRule) bool {
	p := &w.Placement
	return len(p.NodeSelector)+len(p.Tolerations)+len(p.TopologySpreadConstraints)+len(p.Affinity) > 0
}

func hasSecurityPolicy(w *v1beta2.WorkloadRule) bool {
	return len(w.Security.SeccompProfiles)+len(w.Security.AppArmorProfiles) > 0
}

func hasClassPolicy(w *v1beta2.WorkloadRule) bool {
	return len(w.Classes.Priority)+len(w.Classes.Runtime) > 0
}

// hasPodSpecPolicy reports whether w has a policy other than classes and disruption budgets, which have stages of their own.
func hasPodSpecPolicy(w *v1beta2.WorkloadRule) bool {
	return len(w.Registries)+len(w.QOSClasses)+len(w.Schedulers)+len(w.Placement.Schedulers) > 0 ||
		w.Resources != nil || hasPlacementPolicy(w) || hasSecurityPolicy(w)
}

func hasWorkloadPolicy(w *v1beta2.WorkloadRule) bool {
	return hasPodSpecPolicy(w) || hasClassPolicy(w) || w.DisruptionBudgets != nil
}

// targetsController reports whether w applies to any kind but Pod.
func targetsController(w *v1beta2.WorkloadRule) bool {
	return slices.ContainsFunc(w.Targets, func(target v1beta2.WorkloadTarget) bool { return !namesKind(target, podKindName) })
}

// warnIneffectiveTargets warns of each policy of r that reads none of the targeted parts of a targeted kind.
func warnIneffectiveTargets(v *validator, r *rule) {
	w := &r.Workloads
	containers := []v1beta2.WorkloadTarget{v1beta2.TargetContainers, v1beta2.TargetInitContainers, v1beta2.TargetEphemeralContainers}
	podLevel := []v1beta2.WorkloadTarget{v1beta2.TargetPod}
	for _, policy := range []struct {
		name      string
		isSet     bool
		locations []v1beta2.WorkloadTarget
	}{
		{"registries", len(w.Registries) > 0, slices.Concat(containers, []v1beta2.WorkloadTarget{v1beta2.TargetVolumes})},
		{"security", hasSecurityPolicy(w), slices.Concat(containers, podLevel)},
		{"placement", hasPlacementPolicy(w), podLevel},
		{"classes", hasClassPolicy(w), podLevel},
		{"disruptionBudgets", w.DisruptionBudgets != nil, podLevel},
	} {
		for _, kind := range workloadKinds {
			isTargeted := func(location v1beta2.WorkloadTarget) bool { return targetsLocation(w, kind.name, location) }
			isIneffective := policy.isSet && targetsKind(w, kind.name) && !slices.ContainsFunc(policy.locations, isTargeted)
			_, part := splitTarget(policy.locations[0])
			v.warnIf(isIneffective, r.enforcePath("workloads", "targets"), "%s has no effect on a %s with these targets: add %s",
				policy.name, kind.name, strings.TrimSuffix(strings.ToLower(kind.name)+"/"+part, "/"))
		}
	}
}

// A podContainer is a regular, init or ephemeral container.
type podContainer struct {
	*corev1.Container
	location v1beta2.WorkloadTarget
	path     *field.Path
}

func listPodContainers(pod *podtemplate.Template) []podContainer {
	var containers []podContainer
	path := pod.SpecPath()
	for i := range pod.Spec.InitContainers {
		container := &pod.Spec.InitContainers[i]
		containers = append(containers, podContainer{container, v1beta2.TargetInitContainers, path.Child("initContainers").Index(i)})
	}
	for i := range pod.Spec.Containers {
		containers = append(containers, podContainer{&pod.Spec.Containers[i], v1beta2.TargetContainers, path.Child("containers").Index(i)})
	}
	for i := range pod.Spec.EphemeralContainers {
		container := (*corev1.Container)(&pod.Spec.EphemeralContainers[i].EphemeralContainerCommon)
		containers = append(containers, podContainer{container, v1beta2.TargetEphemeralContainers, path.Child("ephemeralContainers").Index(i)})
	}
	return containers
}

// listPodRules returns the uncompiled rules of spec that apply to location in a Pod.
func listPodRules(spec *v1beta2.TenantSpec, location v1beta2.WorkloadTarget) []*rule {
	return filterRules(listUncompiledRules(spec), func(r *rule) bool { return targetsLocation(&r.Workloads, podKindName, location) })
}
