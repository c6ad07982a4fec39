package tenant

import (
	"strings"

	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
)

// LimitToTenantCallers returns denials in the form that applies to the caller. They apply to Capsule users.
// An owner can pass its permissions on to any user with a RoleBinding, so they also apply to a non-Capsule user, unless
// RBAC grants that user the request cluster-wide.
func LimitToTenantCallers(r *admission.Request, denials ...admission.Finding) []admission.Finding {
	switch {
	case r.Caller.Class == identity.CapsuleUser:
		return denials
	case len(denials) == 0, r.Caller.Class == identity.Administrator, r.IsFromControlPlane():
		return nil
	}
	// Each denial would cost an access review, so only the first is returned.
	denial := denials[0].UnlessAuthorizedClusterWide(r)
	denial.Message += " (a non-Capsule user with cluster-wide permission is exempt)"
	return []admission.Finding{denial}
}

// denyOperation returns a denial of the form "cannot delete namespace solar-dev: <cause>".
func denyOperation(r *admission.Request, cause string) admission.Finding {
	return admission.Deny(nil, "cannot %s %s: %s", strings.ToLower(string(r.Operation)), r.Describe(), cause)
}
