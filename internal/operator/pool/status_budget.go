package pool

import (
	"fmt"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// maxStatusBytes bounds a pool's status. The rest of etcd's limit of 1.5 MiB per object is for the spec and metadata.
const maxStatusBytes = 1 << 20

// A statusBudget divides maxStatusBytes between claimants. Each may use half of what the others leave. Unlike equal
// shares, that suits one large tenant among many small ones, and leaves space for a tenant that joins later.
type statusBudget struct {
	poolName  string
	freeBytes int
	usedBytes map[claimant]int
}

// newStatusBudget returns the budget that the namespaces, grants and draining capacity in status leave.
func newStatusBudget(v *view.View, poolName string, status *v1beta2.ResourcePoolStatus) *statusBudget {
	b := &statusBudget{poolName: poolName, freeBytes: maxStatusBytes, usedBytes: map[claimant]int{}}
	for _, namespace := range status.Namespaces {
		// The name is both a list item and a map key.
		b.freeBytes -= 2 * (len(namespace) + len(`"":[],`))
	}
	for namespace, list := range status.Draining {
		b.charge(getClaimant(v, namespace), estimateGrantSize(namespace, "", list))
	}
	for namespace, grants := range status.Claims {
		c := getClaimant(v, namespace)
		for _, grant := range grants {
			b.charge(c, estimateGrantSize(grant.Namespace, grant.Name, grant.Claims))
		}
	}
	return b
}

func (b *statusBudget) charge(c claimant, size int) {
	b.usedBytes[c] += size
	b.freeBytes -= size
}

// chargeUngrantedClaims charges c for the claims that the status does not list, which bounds their number too.
func (b *statusBudget) chargeUngrantedClaims(v *view.View, c claimant) {
	claimedBytes := 0
	for _, claim := range c.listClaims(v) {
		if claim.Spec.Pool == b.poolName {
			claimedBytes += estimateGrantSize(claim.Namespace, claim.Name, claim.Spec.Claim)
		}
	}
	b.charge(c, max(claimedBytes-b.usedBytes[c], 0))
}

// reserve charges c for size more bytes, or returns an error that names the limit.
func (b *statusBudget) reserve(c claimant, size int) error {
	const remedy = "merge or delete claims, or spread them over more pools"
	switch {
	case size <= 0:
	case b.usedBytes[c] == 0 && 2*size > b.freeBytes:
		return fmt.Errorf("the status of pool %q has reached its size limit of 1 MiB: %s", b.poolName, remedy)
	case b.usedBytes[c]+size > b.freeBytes-size:
		return fmt.Errorf("the claims of %s exceed its share of the status of pool %q, which is half of what others leave of 1 MiB: %s",
			c, b.poolName, remedy)
	}
	b.charge(c, size)
	return nil
}

// isRespected reports whether no claimant uses more than stays free. If so, reserve has allowed each of the charges, in any order.
func (b *statusBudget) isRespected() bool {
	for _, usedBytes := range b.usedBytes {
		if usedBytes > b.freeBytes {
			return false
		}
	}
	return true
}

// estimateGrantSize returns a slight overestimate of the JSON size of a grant, in bytes.
func estimateGrantSize(namespace, name string, list amounts) int {
	const uidAndKeys, amountAndQuotes = 84, 16
	size := uidAndKeys + len(namespace) + len(name)
	for resourceName := range list {
		size += len(resourceName) + amountAndQuotes
	}
	return size
}
