package pool

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/managedfields"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// assignPool defaults spec.pool. It keeps an earlier assignment, so that reapplying a manifest does not move the claim.
func assignPool(r *admission.Request, claim, old *v1beta2.ResourcePoolClaim) []admission.Finding {
	switch {
	case claim.Spec.Pool != Unassigned:
		return nil
	case old != nil && getStoredAllocation(r.View, old) != nil:
		claim.Spec.Pool = old.Spec.Pool
	default:
		claim.Spec.Pool = selectPool(r.View, r.Namespace, claim.Spec.Claim)
	}
	removePoolFieldOwnership(claim)
	return nil
}

// removePoolFieldOwnership removes spec.pool from managedFields, so that an empty value equals an omitted one.
// Otherwise the manager that applied "" would own the assigned name, and always report it as drift.
func removePoolFieldOwnership(claim *v1beta2.ResourcePoolClaim) {
	poolField := fieldpath.MakePathOrDie("spec", "pool")
	for i, entry := range claim.ManagedFields {
		if fields, err := managedfields.ParseFieldSet(entry); err == nil && fields.Has(poolField) {
			remaining := fields.Difference(fieldpath.NewSet(poolField))
			_ = managedfields.SetFieldSet(&claim.ManagedFields[i], remaining) // A set that was decoded can be encoded.
		}
	}
}

// getStoredAllocation returns the allocation of claim's namespace in claim's pool, or nil if the pool does not serve it.
func getStoredAllocation(v *view.View, claim *v1beta2.ResourcePoolClaim) *namespaceAllocation {
	p := Pools.Get(v, "", claim.Spec.Pool)
	if p == nil || p.DeletionTimestamp != nil || !slices.Contains(p.Status.Namespaces, claim.Namespace) {
		return nil
	}
	return newNamespaceAllocation(v, p, claim.Namespace)
}

// validateClaim gives early feedback from caches, which may be stale.
// ComputeDesiredState prevents an overcommit even if a race admits an invalid change.
func validateClaim(r *admission.Request, claim, old *v1beta2.ResourcePoolClaim) []admission.Finding {
	if claim != nil && (old == nil || old.DeletionTimestamp == nil) {
		if errs := resourcequota.ValidateResourceList(claim.Spec.Claim, claimPath); len(errs) > 0 {
			return admission.DenyFieldErrors(errs...)
		}
	}
	if old == nil {
		return validateStatusShare(r, claim)
	}
	a := getStoredAllocation(r.View, old)
	switch {
	case a == nil, old.DeletionTimestamp != nil, r.NamespaceObject == nil, r.NamespaceObject.DeletionTimestamp != nil:
		return nil
	case claim == nil:
		return validateGrantUnused(a, old, nil, "be deleted")
	case claim.Spec.Pool != old.Spec.Pool:
		return validateGrantUnused(a, old, specPath.Child("pool"), "move to another pool")
	default:
		return validateResize(a, claim, old)
	}
}

// validateStatusShare denies a new claim if the claims of its tenant, granted or not, would exceed its share of the pool's status.
func validateStatusShare(r *admission.Request, claim *v1beta2.ResourcePoolClaim) []admission.Finding {
	p := Pools.Get(r.View, "", claim.Spec.Pool)
	if p == nil || hasRestoredGrant(p, r.Namespace, claim.Name) {
		return nil
	}
	c := getClaimant(r.View, r.Namespace)
	budget := newStatusBudget(r.View, p.Name, &p.Status)
	budget.chargeUngrantedClaims(r.View, c)
	if err := budget.reserve(c, estimateGrantSize(r.Namespace, claim.Name, claim.Spec.Claim)); err != nil {
		return []admission.Finding{admission.Deny(nil, "%v", err)}
	}
	return nil
}

func validateGrantUnused(a *namespaceAllocation, claim *v1beta2.ResourcePoolClaim, path *field.Path, verb string) []admission.Finding {
	inUse := a.getRequiredAmounts(a.getGrant(claim.UID))
	if len(inUse) == 0 {
		return nil
	}
	// In a rename, the cache may not have the grant of the new claim yet.
	return []admission.Finding{admission.Deny(path,
		"%s cannot %s while workloads use %s of its grant from pool %q: remove them or scale them down first, or cover them with another claim",
		describeClaim(claim), verb, formatAmounts(inUse), a.pool.Name).WithRetry()}
}

// validateResize allows a granted claim to grow by what the pool can give its tenant, and to shrink to its namespace's usage.
// A claim without a grant may change freely.
func validateResize(a *namespaceAllocation, claim, old *v1beta2.ResourcePoolClaim) []admission.Finding {
	var findings []admission.Finding
	grant := a.getGrant(old.UID)
	desired := claim.Spec.Claim
	if len(grant) == 0 && old.Status.Pool.UID == a.pool.UID {
		// old comes from the API server, so its status can be newer than the cached pool's.
		grant = resourcequota.FilterPositive(old.Status.Allocation.Hard)
	}
	if len(grant) == 0 {
		return nil
	}

	// Only the resources that this request changes are validated, so that an increase admitted in a race can be reverted in steps.
	increased := resourcequota.ComputeExcess(desired, old.Spec.Claim)
	ungranted := resourcequota.ComputeExcess(desired, grant)
	required := resourcequota.Mask(resourcequota.ComputeExcess(ungranted, a.draining), increased)
	if shortage := describeShortage(a, claim, required); shortage != "" {
		findings = append(findings, admission.Deny(claimPath, "%s", shortage).WithRetry())
	}

	minimum := a.getRequiredAmounts(grant)
	decreased := resourcequota.ComputeExcess(old.Spec.Claim, desired)
	if deficit := resourcequota.Mask(resourcequota.ComputeExcess(minimum, desired), decreased); len(deficit) > 0 {
		findings = append(findings, admission.Deny(claimPath,
			"%s cannot shrink below %s, which workloads use of its grant from pool %q: scale them down first",
			describeClaim(claim), formatAmounts(resourcequota.Mask(minimum, deficit)), a.pool.Name))
	}
	return findings
}

// describeShortage returns why the pool cannot add required to the grant of claim, or "" if it can.
func describeShortage(a *namespaceAllocation, claim *v1beta2.ResourcePoolClaim, required amounts) string {
	if unoffered := listUnofferedResources(a.pool, required); len(unoffered) > 0 {
		return formatUnoffered(a.pool, unoffered)
	}
	c := getClaimant(a.view, a.namespace)
	share := c.computeShare(a.view, a.pool)
	remaining := resourcequota.ComputeAvailable(share.Limit, share.Allocated)
	switch {
	case resourcequota.Exceeds(resourcequota.Mask(required, share.Limit), remaining):
		return formatShareShortage(claim, c, required, remaining, share.Limit)
	case resourcequota.Exceeds(required, getAvailable(a.pool)):
		return formatShortage(claim, a.pool, required, getAvailable(a.pool))
	}
	return ""
}
