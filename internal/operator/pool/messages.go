package pool

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/message"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// formatAmounts formats list as "pods=3, requests.cpu=500m", or as "nothing" if it is empty.
func formatAmounts(list amounts) string {
	if len(list) == 0 {
		return "nothing"
	}
	return resourcequota.FormatResourceList(list)
}

func formatResourceNames(resources []corev1.ResourceName) string {
	return joinResources(resources, ", ", func(r corev1.ResourceName) string { return string(r) })
}

func joinResources(resources []corev1.ResourceName, separator string, describe func(corev1.ResourceName) string) string {
	parts := make([]string, len(resources))
	for i, name := range resources {
		parts[i] = describe(name)
	}
	return strings.Join(parts, separator)
}

func formatQuantity(q resource.Quantity) string { return q.String() }

func describeClaim(claim *v1beta2.ResourcePoolClaim) string {
	return "claim " + claim.Namespace + "/" + claim.Name
}

// formatShortage describes by how much required exceeds available. For a claim with a grant, required is the increase.
func formatShortage(claim *v1beta2.ResourcePoolClaim, p *v1beta2.ResourcePool, required, available amounts) string {
	deficit := resourcequota.ComputeExcess(required, available)
	shortages := joinResources(resourcequota.ListNames(deficit), ", and ", func(name corev1.ResourceName) string {
		return fmt.Sprintf("%s but pool %q has %s of %s free",
			formatRequirement(claim, required, name), p.Name, formatQuantity(available[name]), formatQuantity(p.Spec.Quota.Hard[name]))
	})
	alternative := "release another claim"
	if isOversized(claim, p, required) {
		alternative = "have an administrator enlarge the pool"
	}
	return fmt.Sprintf("%s needs %s: lower the claim by %s or %s", describeClaim(claim), shortages, formatAmounts(deficit), alternative)
}

// formatShareShortage describes by how much required exceeds remaining, which is what c has left of limit.
func formatShareShortage(claim *v1beta2.ResourcePoolClaim, c claimant, required, remaining, limit amounts) string {
	deficit := resourcequota.ComputeExcess(resourcequota.Mask(required, limit), remaining)
	shortages := joinResources(resourcequota.ListNames(deficit), ", and ", func(name corev1.ResourceName) string {
		return fmt.Sprintf("%s but %s has %s left of its share of %s",
			formatRequirement(claim, required, name), c, formatQuantity(remaining[name]), formatQuantity(limit[name]))
	})
	return fmt.Sprintf("%s needs %s in pool %q: lower the claim by %s, shrink another claim, or have an administrator raise the share",
		describeClaim(claim), shortages, claim.Spec.Pool, formatAmounts(deficit))
}

func formatOverShare(r *request, q *queue) string {
	share := q.shares[r.claim.Namespace]
	if r.behindOwnClaims {
		return fmt.Sprintf("%s needs %s but older claims of %s are waiting for the rest of its share of pool %q (%s): shrink or delete one",
			describeClaim(r.claim), formatAmounts(r.required), share.claimant, q.pool.Name, formatAmounts(share.limit))
	}
	return formatShareShortage(r.claim, share.claimant, r.required, resourcequota.FilterPositive(share.projected), share.limit)
}

func formatRequirement(claim *v1beta2.ResourcePoolClaim, required amounts, name corev1.ResourceName) string {
	requested := claim.Spec.Claim[name]
	text := fmt.Sprintf("%s=%s", name, formatQuantity(requested))
	if !requested.Equal(required[name]) {
		text += fmt.Sprintf(" (%s more than it has)", formatQuantity(required[name]))
	}
	return text
}

func formatBlocked(r *request, q *queue) string {
	return fmt.Sprintf("%s needs %s but older claims on pool %q are waiting for %s: it is served after them",
		describeClaim(r.claim), formatAmounts(quotav1.Mask(r.required, r.shortResources)),
		q.pool.Name, formatAmounts(quotav1.Mask(q.blocking, r.shortResources)))
}

func formatStranded(v *view.View, claim *v1beta2.ResourcePoolClaim) string {
	return fmt.Sprintf("%s is not queued while Tenant %q is missing or being deleted: restore the Tenant, or relabel the namespace",
		describeClaim(claim), v.TenantName(claim.Namespace))
}

// formatExhaustions names the first claims that do not fit. The health check shows the message because it begins with "claim".
func formatExhaustions(q *queue, available amounts) string {
	const maxNames = 3
	shortages := joinResources(resourcequota.ListNames(q.requesting), ", ", func(name corev1.ResourceName) string {
		return fmt.Sprintf("%s (%s requested, %s available)", name, formatQuantity(q.requesting[name]), formatQuantity(available[name]))
	})
	if len(q.exhausted) == 1 {
		return fmt.Sprintf("%s does not fit in %s", describeClaim(q.exhausted[0]), shortages)
	}
	names := make([]string, len(q.exhausted))
	for i, claim := range q.exhausted {
		names[i] = claim.Namespace + "/" + claim.Name
	}
	return fmt.Sprintf("claims %s do not fit in %s", message.Join(names, ", ", maxNames), shortages)
}

func formatUnoffered(p *v1beta2.ResourcePool, unoffered []corev1.ResourceName) string {
	return fmt.Sprintf("pool %q does not offer %s: claim only from %s, or choose another pool", p.Name, formatResourceNames(unoffered),
		formatAmounts(p.Spec.Quota.Hard))
}
