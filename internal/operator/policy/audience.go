package policy

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

func (v *validator) validateAudience(r *rule) {
	if len(r.body.Audience) == 0 {
		return
	}
	path := r.path.Child("audience")
	includesControllers := false
	for i, audience := range r.body.Audience {
		includesControllers = includesControllers || strings.Contains(audience.Name, ":kube-system")
		if v.isFinal(audience.Name) {
			v.validateAudienceName(path.Index(i).Child("name"), audience)
		}
	}

	mutatesPods := slices.ContainsFunc(r.body.Mutate, func(entry v1beta2.Mutation) bool { return len(podTable.listSetFields(&entry)) > 0 })
	v.warnIf(mutatesPods && !includesControllers, path,
		"the Pods of a Deployment or a Job are created by Kubernetes' controllers, so this rule does not mutate them: remove the audience")
	v.warnIf(!hasPolicy(r.body), path, "has no effect: it applies only to enforce and mutate, which this rule does not set")
	hasPodPolicy := hasWorkloadPolicy(&r.Workloads) && !targetsController(&r.Workloads)
	v.warnIf(hasPodPolicy && !includesControllers, path, "the Pods of a Deployment or a Job are created by Kubernetes' controllers, "+
		"so this rule does not apply to them: remove the audience, or add those kinds to workloads.targets")
}

func (v *validator) validateAudienceName(path *field.Path, audience v1beta2.Audience) {
	if audience.Kind == v1beta2.AudienceCustom {
		v.validateEnum(path, audience.Name,
			v1beta2.AudienceCapsuleUser, v1beta2.AudienceAdministrator, v1beta2.AudienceTenantOwner, v1beta2.AudienceController)
		return
	}
	v.denyIf(audience.Name == "", path, "must not be empty")
	if audience.Kind == v1beta2.AudienceServiceAccount {
		_, _, err := serviceaccount.SplitUsername(audience.Name)
		v.warnIf(err != nil, path, "%q matches no ServiceAccount: write system:serviceaccount:<namespace>:<name>", audience.Name)
	}
}

// filterByAudience returns the rules whose audience includes the caller. An invalid rule applies to every caller.
func (rules Ruleset) filterByAudience(request *admission.Request, t *v1beta2.Tenant) []*rule {
	includesCaller := func(audience v1beta2.Audience) bool { return isInAudience(request.View, request.Caller, t, audience) }
	return filterRules(rules, func(r *rule) bool {
		return r.err != nil || len(r.body.Audience) == 0 || slices.ContainsFunc(r.body.Audience, includesCaller)
	})
}

func isInAudience(v *view.View, caller identity.Caller, t *v1beta2.Tenant, audience v1beta2.Audience) bool {
	if audience.Kind != v1beta2.AudienceCustom {
		return caller.MatchesSubject(v1beta2.Subject{Kind: v1beta2.SubjectKind(audience.Kind), Name: audience.Name})
	}
	switch audience.Name {
	case v1beta2.AudienceCapsuleUser:
		return caller.Class == identity.CapsuleUser
	case v1beta2.AudienceAdministrator:
		return slices.ContainsFunc(v.Configuration().Spec.Administrators, caller.MatchesSubject)
	case v1beta2.AudienceTenantOwner:
		return tenant.IsOwner(v, caller, t)
	default:
		return caller.Username == v.Settings.Username()
	}
}
