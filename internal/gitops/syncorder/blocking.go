package syncorder

import (
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
)

// BlocksLaterWaves reports whether later waves must wait for an object of kind with the given status. It differs from
// Argo CD where waiting would block the change that ends the wait:
//
//   - A Suspended object, such as a cordoned Tenant, was paused on purpose. Only a claim is Suspended because it lacks
//     something that later waves need.
//   - A pool is Degraded by claims that exceed it, which a later wave corrects. Those claims block their own wave.
func BlocksLaterWaves(kind schema.GroupKind, status health.HealthStatusCode) bool {
	switch status {
	case health.HealthStatusHealthy:
		return false
	case health.HealthStatusSuspended:
		return kind == groupkind.Claim
	case health.HealthStatusDegraded:
		return kind != groupkind.Pool
	}
	return true
}
