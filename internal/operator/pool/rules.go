package pool

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/selection"
)

var (
	specPath  = field.NewPath("spec")
	claimPath = specPath.Child("claim")
	hardPath  = specPath.Child("quota", "hard")
)

// specChangedCondition skips the webhook for updates that change only metadata, such as the operator's backup of the grants.
const specChangedCondition = "request.operation != 'UPDATE' || object.spec != oldObject.spec"

// NewAdmissionRules returns the admission rules of pools, of claims and of the namespaces that pools select.
func NewAdmissionRules() admission.Table {
	matchPools := func(operations admission.Operations, when admission.Expr) admission.Match {
		return admission.NewCapsuleMatch("resourcepools", operations, admission.ClusterScoped).WithCondition(when)
	}
	matchClaims := func(operations admission.Operations, when admission.Expr) admission.Match {
		return admission.NewCapsuleMatch("resourcepoolclaims", operations, admission.InAnyNamespace).WithCondition(when)
	}
	const write = admission.Create | admission.Update
	return admission.Table{
		admission.NewValidatingRule("pool-spec", validateSpec, matchPools(write, specChangedCondition)),
		admission.NewValidatingRule("pool-tenant-limits", validateTenantLimits,
			matchPools(write, specChangedCondition), matchPools(admission.Update, tenantLimitChangedCondition)),
		admission.NewValidatingRule("pool-shrink", validateShrink, matchPools(admission.Update, specChangedCondition)),
		admission.NewValidatingRule("pool-cascade", validateForegroundDeletion, matchPools(admission.Delete, specChangedCondition)),
		admission.NewMutatingRule("claim-assignment", assignPool,
			matchClaims(write, "!has(object.spec) || !has(object.spec.pool) || object.spec.pool == ''")),
		admission.NewValidatingRule("claim", validateClaim, matchClaims(write|admission.Delete, specChangedCondition)),
		selection.NewGuardRule("pool-membership", listGroups),
		admission.NewRequestRule("pool-quota-enforced", validateQuotaEnforced, admission.Match{
			Group: "*", Resources: []string{"*"}, Operations: admission.Create, Scope: admission.InSelected,
		}).WithDynamicMatches(buildQuotaMatches, Pools),
	}
}

func validateSpec(_ *admission.Request, p, old *v1beta2.ResourcePool) []admission.Finding {
	var findings []admission.Finding
	if old != nil && old.DeletionTimestamp != nil {
		return nil
	}
	if len(p.Name) > validation.LabelValueMaxLength && old == nil {
		findings = append(findings, admission.Deny(field.NewPath("metadata", "name"),
			"must be at most %d characters, because it labels the pool's ResourceQuotas", validation.LabelValueMaxLength))
	}
	for i, selector := range p.Spec.Selectors {
		path := specPath.Child("selectors").Index(i)
		findings = append(findings, admission.ValidateSelector(path, &selector)...)
		if isEmptySelector(selector) {
			findings = append(findings, admission.Warn(path,
				"has no terms and selects no namespace; to select all, match the label %s with the operator Exists", corev1.LabelMetadataName))
		}
	}
	errs := resourcequota.ValidateResourceList(p.Spec.Quota.Hard, hardPath)
	errs = append(errs, resourcequota.ValidateResourceList(p.Spec.Defaults, specPath.Child("defaults"))...)
	if len(errs) == 0 {
		errs = validateScopes(p)
	}
	return append(findings, admission.DenyFieldErrors(errs...)...)
}

// validateScopes validates the scopes against every resource that a generated ResourceQuota can limit.
func validateScopes(p *v1beta2.ResourcePool) field.ErrorList {
	path := specPath.Child("quota")
	spec := p.Spec.Quota
	spec.Hard = quotav1.Add(spec.Hard, p.Spec.Defaults)
	return resourcequota.ValidateSpec(spec, path)
}

// validateShrink denies lowering spec.quota.hard below status.allocation.used. It cannot race with a grant:
// old is the stored object, and the API server repeats admission if that changes before the write.
func validateShrink(_ *admission.Request, p, old *v1beta2.ResourcePool) []admission.Finding {
	var findings []admission.Finding
	hard := p.Spec.Quota.Hard
	used := old.Status.Allocation.Used
	if len(resourcequota.ValidateResourceList(hard, hardPath)) > 0 {
		return nil
	}
	// A pool migrated from Capsule may already be overcommitted, so only the resources that the update lowers are checked.
	lowered := resourcequota.ComputeExcess(old.Spec.Quota.Hard, hard)
	for _, name := range resourcequota.ListNames(resourcequota.ComputeExcess(resourcequota.FilterPositive(used), hard)) {
		path := hardPath.Key(string(name))
		switch {
		case !resourcequota.Has(lowered, name):
		case resourcequota.Has(hard, name):
			findings = append(findings, admission.Deny(path,
				"pool %q cannot shrink to %s=%s while claims hold %s: shrink or delete claims first", p.Name, name, formatQuantity(hard[name]),
				formatQuantity(used[name])))
		default:
			findings = append(findings, admission.Deny(path,
				"pool %q cannot stop offering %s while claims hold %s: shrink or delete claims first", p.Name, name, formatQuantity(used[name])))
		}
	}
	return findings
}

// validateForegroundDeletion denies foreground deletion while a claim has an owner reference to the pool, as Capsule
// sets. The garbage collector would delete that claim before the operator removes the reference.
func validateForegroundDeletion(r *admission.Request, _, p *v1beta2.ResourcePool) []admission.Finding {
	if policy, err := r.PropagationPolicy(); err != nil || policy != metav1.DeletePropagationForeground || p.Spec.Config.DeleteBoundResources {
		return nil
	}
	for _, claim := range claimsByPool.Find(r.View, p.Name) {
		if slices.ContainsFunc(claim.OwnerReferences, isPoolReference) {
			return []admission.Finding{admission.Deny(nil,
				"deleting pool %q in the foreground would also delete %s, which has an owner reference to it: "+
					"delete in the background, or remove the reference", p.Name, describeClaim(claim))}
		}
	}
	return nil
}
