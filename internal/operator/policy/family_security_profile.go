package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/podtemplate"
)

var securityProfileFamily = &family{
	ruleFields:     []string{"enforce.workloads.security.seccompProfiles", "enforce.workloads.security.appArmorProfiles"},
	validateTenant: warnUnsetSeccompProfile,
	validateRule:   validateProfileRules,
	hooks: []hook{
		podValidation.newHook(seccomp.validatePod),
		podValidation.newHook(appArmor.validatePod),
		templateValidation.newHook(seccomp.validatePod),
		templateValidation.newHook(appArmor.validatePod),
	},
}

// seccomp and AppArmor spell their profile types alike.
const (
	profileLocalhost  = string(corev1.SeccompProfileTypeLocalhost)
	profileUnconfined = string(corev1.SeccompProfileTypeUnconfined)
)

// A profile is a seccomp or AppArmor profile. The zero value is an unset one, which matches no entry.
type profile struct{ Type, Name string }

func (p profile) String() string {
	if p.Type == profileLocalhost {
		return p.Type + ":" + p.Name
	}
	return cmp.Or(p.Type, "unset")
}

// A profileKind is seccomp or AppArmor.
type profileKind struct {
	description, fieldName string
	check                  listCheck[v1beta2.ProfileMatcher, profile]
	getProfile             func(*corev1.SecurityContext) profile
	// annotationPrefix, if set, begins the key of the annotation that sets a container's profile.
	annotationPrefix string
}

var (
	seccomp = profileKind{
		description: "seccomp profile",
		fieldName:   "seccompProfile",
		check: newRecordCheck("ForbiddenSeccompProfile",
			func(r *rule) []v1beta2.ProfileMatcher { return r.Workloads.Security.SeccompProfiles }, matchProfile),
		getProfile: func(context *corev1.SecurityContext) profile {
			p := ptr.Deref(context.SeccompProfile, corev1.SeccompProfile{})
			return profile{string(p.Type), ptr.Deref(p.LocalhostProfile, "")}
		},
	}
	appArmor = profileKind{
		description: "AppArmor profile",
		fieldName:   "appArmorProfile",
		check: newRecordCheck("ForbiddenAppArmorProfile",
			func(r *rule) []v1beta2.ProfileMatcher { return r.Workloads.Security.AppArmorProfiles }, matchProfile),
		getProfile: func(context *corev1.SecurityContext) profile {
			p := ptr.Deref(context.AppArmorProfile, corev1.AppArmorProfile{})
			return profile{string(p.Type), ptr.Deref(p.LocalhostProfile, "")}
		},
		annotationPrefix: corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix,
	}
)

func matchProfile(m *fieldMatcher, entry v1beta2.ProfileMatcher, p profile) bool {
	matchesName := func(matcher v1beta2.ValueMatcher) bool { return m.matchText(&matcher, p.Name) }
	return slices.Contains(entry.Types, p.Type) &&
		(p.Type != profileLocalhost || len(entry.LocalhostProfiles) == 0 || slices.ContainsFunc(entry.LocalhostProfiles, matchesName))
}

func validateProfileRules(v *validator, r *rule) {
	isBlank := func(name string) bool { return strings.TrimSpace(name) == "" }
	for _, kind := range []profileKind{seccomp, appArmor} {
		for i, entry := range kind.check.entries(r) {
			path := r.enforcePath("workloads", "security", kind.fieldName+"s").Index(i).Child("localhostProfiles")
			v.denyIf(len(entry.LocalhostProfiles) > 0 && !slices.Contains(entry.Types, profileLocalhost), path, "needs Localhost in types")
			for j, matcher := range entry.LocalhostProfiles {
				v.denyIf(slices.ContainsFunc(matcher.Exact, isBlank), path.Index(j).Child("exact"), "must not have a blank name")
			}
		}
	}
}

// warnUnsetSeccompProfile warns of a rule that denies Unconfined while an unset profile, which has the same effect, passes.
func warnUnsetSeccompProfile(v *validator, spec *v1beta2.TenantSpec) {
	rules := listPodRules(spec, v1beta2.TargetContainers)
	setsProfile := func(entry v1beta2.Mutation) bool { return entry.Workloads.Security.SeccompProfile != nil }
	hasMutation := slices.ContainsFunc(spec.Rules, func(r v1beta2.Rule) bool { return slices.ContainsFunc(r.Mutate, setsProfile) })
	hasAllowList := slices.ContainsFunc(rules, func(r *rule) bool { return r.isAllow() && len(seccomp.check.entries(r)) > 0 })
	if hasMutation || hasAllowList {
		return
	}
	listsUnconfined := func(entry v1beta2.ProfileMatcher) bool { return slices.Contains(entry.Types, profileUnconfined) }
	for _, r := range rules {
		v.warnIf(!r.isAudit() && slices.ContainsFunc(seccomp.check.entries(r), listsUnconfined),
			r.enforcePath("workloads", "security", "seccompProfiles"),
			"a container with no profile passes, and runs unconfined unless the kubelet has a default: use an allow rule, or mutate the profile")
	}
}

func (k profileKind) validatePod(eval *evaluator, pod *podtemplate.Template) error {
	if !k.check.hasEntries(eval.rules) || runsOnWindows(pod.Spec) {
		return nil
	}
	podProfile := newFieldValue(pod.SpecPath().Child("securityContext", k.fieldName), "pod-level "+k.description, profile{})
	if context := pod.Spec.SecurityContext; context != nil {
		podProfile.value = k.getProfile(&corev1.SecurityContext{SeccompProfile: context.SeccompProfile, AppArmorProfile: context.AppArmorProfile})
	}
	podLevelRules := filterRules(eval.rules, func(r *rule) bool { return targetsPodLevelExplicitly(&r.Workloads, pod.Kind) })
	if _, err := k.check.evaluateRules(eval, podLevelRules, podProfile); err != nil {
		return err
	}

	for _, container := range listPodContainers(pod) {
		path, effective := k.getEffectiveProfile(pod, container, podProfile)
		value := newFieldValue(path, fmt.Sprintf("container %q with %s", container.Name, k.description), effective)
		if _, err := k.check.evaluateRules(eval, filterByLocation(eval.rules, pod, container.location), value); err != nil {
			return err
		}
	}
	return nil
}

// getEffectiveProfile returns the profile with which container runs, and the field that determines it.
func (k profileKind) getEffectiveProfile(
	pod *podtemplate.Template, container podContainer, podProfile fieldValue[profile],
) (*field.Path, profile) {
	path := container.path.Child("securityContext")
	if context := container.SecurityContext; context != nil {
		if ptr.Deref(context.Privileged, false) {
			return path.Child("privileged"), profile{Type: profileUnconfined}
		}
		if own := k.getProfile(context); own.Type != "" {
			return path.Child(k.fieldName), own
		}
	}
	if k.annotationPrefix != "" {
		key := k.annotationPrefix + container.Name
		if text, found := pod.Metadata.Annotations[key]; found {
			return pod.Path.Child("metadata", "annotations").Key(key), parseAppArmorAnnotation(text)
		}
	}
	if podProfile.value.Type != "" {
		return podProfile.path, podProfile.value
	}
	return path.Child(k.fieldName), profile{}
}

func parseAppArmorAnnotation(text string) profile {
	switch name, isLocalhost := strings.CutPrefix(text, corev1.DeprecatedAppArmorBetaProfileNamePrefix); {
	case isLocalhost:
		return profile{profileLocalhost, name}
	case text == corev1.DeprecatedAppArmorBetaProfileRuntimeDefault:
		return profile{Type: string(corev1.AppArmorProfileTypeRuntimeDefault)}
	case text == corev1.DeprecatedAppArmorBetaProfileNameUnconfined:
		return profile{Type: profileUnconfined}
	}
	return profile{}
}
