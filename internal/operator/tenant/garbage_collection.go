package tenant

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
)

var collectsOwnerlessObject = admission.And(
	admission.In("request.userInfo.username", admission.GarbageCollector),
	"oldObject != null",
	"!has(oldObject.metadata.ownerReferences)",
)

var ownerlessCollectionMatches = []admission.Match{
	{
		Resources: []string{"namespaces"}, Operations: admission.Delete, Scope: admission.ClusterScoped,
		Callers: admission.ControlPlaneCallers, When: admission.And(collectsOwnerlessObject, admission.HasLabel(v1beta2.LabelTenant)),
	},
	{
		Group: "*", Resources: []string{"*"}, Operations: admission.Delete, Scope: admission.InTenants,
		Callers: admission.ControlPlaneCallers, When: collectsOwnerlessObject,
	},
}

// validateCollectionHasOwner denies a delete that the garbage collector decided on before the operator removed the object's
// owner reference. The collector of Kubernetes 1.33.4 sends no resourceVersion precondition, so that delete would succeed.
func validateCollectionHasOwner(r *admission.Request) ([]admission.Finding, error) {
	if r.Caller.Username != admission.GarbageCollector {
		return nil, nil
	}
	_, old, err := admission.Decode[metav1.PartialObjectMetadata](r)
	if err != nil || old == nil || len(old.OwnerReferences) > 0 {
		return nil, err
	}
	return []admission.Finding{admission.Deny(nil, "%s is not collected, because it no longer has an owner reference", r.Describe())}, nil
}
