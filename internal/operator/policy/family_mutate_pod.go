package policy

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/builtin"
)

// podEntryFamily applies mutate[].workloads. It never mutates a controller, which therefore stays equal to its manifest.
var podEntryFamily = &family{
	ruleFields: append(podTable.listRuleFields(), "mutate.workloads.targets"),
	hooks:      []hook{podEntryMutation.newHook(applyPodEntries)},
}

var podEntryMutation = newMutatingStage[corev1.Pod]("pod-mutations",
	newSpecWriteMatch(corev1.GroupName, "pods", "pods/ephemeralcontainers"))

var (
	podTable = mutationTable[corev1.Pod]{
		fields: slices.Concat(podLevelTable.fields,
			newContainerFields(v1beta2.TargetContainers, v1beta2.TargetInitContainers, v1beta2.TargetEphemeralContainers)),
		finish: applyClassSettings,
	}
	ephemeralContainerTable = newMutationTable(newContainerFields(v1beta2.TargetEphemeralContainers)...)
)

func applyPodEntries(eval *evaluator, pod, old *corev1.Pod) error {
	if eval.SubResource != "" {
		return ephemeralContainerTable.apply(eval, pod, old)
	}
	return podTable.newCreateFunc(func(pod, old *corev1.Pod) bool {
		return !equality.Semantic.DeepEqual(pod.Spec, old.Spec) && !builtin.IsValidPodSpecUpdate(pod, old)
	})(eval, pod, old)
}

var podLevelTable = newMutationTable(
	newFillField("workloads.placement.scheduler",
		func(m *v1beta2.Mutation) *string { return m.Workloads.Placement.Scheduler },
		func(pod *corev1.Pod) []fillTarget[string] { return locateString(&pod.Spec.SchedulerName) }),
	newUpsertField("workloads.placement.nodeSelector",
		func(m *v1beta2.Mutation) map[string]string { return m.Workloads.Placement.NodeSelector },
		func(pod *corev1.Pod) *map[string]string { return &pod.Spec.NodeSelector },
		func(existing, pairs map[string]string) map[string]string { return labels.Merge(existing, pairs) }),
	newUpsertField("workloads.placement.tolerations",
		func(m *v1beta2.Mutation) []corev1.Toleration { return m.Workloads.Placement.Tolerations },
		func(pod *corev1.Pod) *[]corev1.Toleration { return &pod.Spec.Tolerations },
		mergeTolerations),
	newUpsertField("workloads.placement.topologySpreadConstraints",
		func(m *v1beta2.Mutation) []corev1.TopologySpreadConstraint {
			return m.Workloads.Placement.TopologySpreadConstraints
		},
		func(pod *corev1.Pod) *[]corev1.TopologySpreadConstraint { return &pod.Spec.TopologySpreadConstraints },
		mergeSpreadConstraints),
	newField("workloads.placement.affinity",
		func(m *v1beta2.Mutation) *corev1.Affinity { return m.Workloads.Placement.Affinity },
		writeAffinity),
	newSetField("workloads.security.hostUsers",
		func(m *v1beta2.Mutation) *bool { return m.Workloads.Security.HostUsers },
		func(w fieldWrite[corev1.Pod], value *bool) { w.obj.Spec.HostUsers = value }),
	newProfileField("workloads.security.seccompProfile",
		func(m *v1beta2.Mutation) *corev1.SeccompProfile { return m.Workloads.Security.SeccompProfile },
		func(context *corev1.PodSecurityContext) **corev1.SeccompProfile { return &context.SeccompProfile }),
	newProfileField("workloads.security.appArmorProfile",
		func(m *v1beta2.Mutation) *corev1.AppArmorProfile { return m.Workloads.Security.AppArmorProfile },
		func(context *corev1.PodSecurityContext) **corev1.AppArmorProfile { return &context.AppArmorProfile }),
	newUpsertField("workloads.registries.imagePullSecrets",
		func(m *v1beta2.Mutation) []corev1.LocalObjectReference {
			return m.Workloads.Registries.ImagePullSecrets
		},
		func(pod *corev1.Pod) *[]corev1.LocalObjectReference { return &pod.Spec.ImagePullSecrets },
		mergePullSecrets),
	newFillField("workloads.classes.priority", getPriorityClassMutation,
		func(pod *corev1.Pod) []fillTarget[string] { return locateString(&pod.Spec.PriorityClassName) }),
	newFillField("workloads.classes.runtime", getRuntimeClassMutation,
		func(pod *corev1.Pod) []fillTarget[string] { return locateOptional(&pod.Spec.RuntimeClassName) }),
)

func mergeTolerations(existing, items []corev1.Toleration) []corev1.Toleration {
	for i := range items {
		items[i].Operator = cmp.Or(items[i].Operator, corev1.TolerationOpEqual)
	}
	return upsert(existing, items, func(toleration corev1.Toleration) corev1.Toleration {
		toleration.Operator = cmp.Or(toleration.Operator, corev1.TolerationOpEqual)
		toleration.TolerationSeconds = nil
		return toleration
	}, takeItem)
}

func mergeSpreadConstraints(existing, items []corev1.TopologySpreadConstraint) []corev1.TopologySpreadConstraint {
	return upsert(existing, items, func(constraint corev1.TopologySpreadConstraint) [2]string {
		return [2]string{constraint.TopologyKey, string(constraint.WhenUnsatisfiable)}
	}, takeItem)
}

// mergePullSecrets also removes the duplicates in existing.
func mergePullSecrets(existing, items []corev1.LocalObjectReference) []corev1.LocalObjectReference {
	return upsert(nil, slices.Concat(existing, items), func(secret corev1.LocalObjectReference) string { return secret.Name }, takeItem)
}

// runsOnWindows reports whether Kubernetes rejects Linux security options in spec.
func runsOnWindows(spec *corev1.PodSpec) bool {
	return spec.OS != nil && spec.OS.Name == corev1.Windows
}

func newProfileField[V any](
	path string, get func(*v1beta2.Mutation) *V, locate func(*corev1.PodSecurityContext) **V,
) mutableField[corev1.Pod] {
	return newFillField(path, get, func(pod *corev1.Pod) []fillTarget[V] {
		if runsOnWindows(&pod.Spec) {
			return nil
		}
		return locateOptional(locate(ensurePointer(&pod.Spec.SecurityContext)))
	})
}

// isMutationTarget reports whether entry selects target. Unlike under enforce, the target pod includes all containers.
func isMutationTarget(entry *v1beta2.Mutation, target v1beta2.WorkloadTarget) bool {
	targets := entry.Workloads.Targets
	return len(targets) == 0 || slices.Contains(targets, v1beta2.TargetPod) || slices.Contains(targets, target)
}

// newContainerFields returns the fields that are written to each selected container. They count as unset in an entry
// that selects none of groups.
func newContainerFields(groups ...v1beta2.WorkloadTarget) []mutableField[corev1.Pod] {
	fields := []mutableField[corev1.Pod]{
		newSetField("workloads.registries.imagePullPolicy",
			func(m *v1beta2.Mutation) corev1.PullPolicy { return m.Workloads.Registries.ImagePullPolicy },
			func(w fieldWrite[corev1.Pod], policy corev1.PullPolicy) {
				for _, container := range listMutatedContainers(w) {
					container.ImagePullPolicy = policy
				}
			}),
		newSetField("workloads.security.readOnlyRootFilesystem",
			func(m *v1beta2.Mutation) *bool { return m.Workloads.Security.ReadOnlyRootFilesystem },
			func(w fieldWrite[corev1.Pod], value *bool) {
				if runsOnWindows(&w.obj.Spec) {
					return
				}
				for _, container := range listMutatedContainers(w) {
					ensurePointer(&container.SecurityContext).ReadOnlyRootFilesystem = value
				}
			}),
	}
	for i, f := range fields {
		fields[i].isSet = func(entry *v1beta2.Mutation) bool {
			return f.isSet(entry) && slices.ContainsFunc(groups, func(group v1beta2.WorkloadTarget) bool { return isMutationTarget(entry, group) })
		}
	}
	return fields
}

// listMutatedContainers returns the containers that the entry selects and that the stored Pod does not have.
func listMutatedContainers(w fieldWrite[corev1.Pod]) []*corev1.Container {
	spec := &w.obj.Spec
	var containers []*corev1.Container
	addGroup := func(group v1beta2.WorkloadTarget, list []corev1.Container) {
		if w.old == nil && isMutationTarget(w.entry, group) {
			for i := range list {
				containers = append(containers, &list[i])
			}
		}
	}
	addGroup(v1beta2.TargetContainers, spec.Containers)
	addGroup(v1beta2.TargetInitContainers, spec.InitContainers)

	stored := sets.New[string]()
	if w.old != nil {
		for _, container := range w.old.Spec.EphemeralContainers {
			stored.Insert(container.Name)
		}
	}
	for i := range spec.EphemeralContainers {
		container := (*corev1.Container)(&spec.EphemeralContainers[i].EphemeralContainerCommon)
		if isMutationTarget(w.entry, v1beta2.TargetEphemeralContainers) && !stored.Has(container.Name) {
			containers = append(containers, container)
		}
	}
	return containers
}
