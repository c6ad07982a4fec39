package replication

import (
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/quota"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// NewAdmissionRules returns the admission rules for replications and their copies.
func NewAdmissionRules() admission.Table {
	return slices.Concat(
		newKindRules[v1beta2.TenantResource]("tenantresources", admission.InAnyNamespace),
		newKindRules[v1beta2.GlobalTenantResource]("globaltenantresources", admission.ClusterScoped),
		admission.Table{
			admission.NewRequestRule("replicated-object", validateCopyWrite, copyWriteMatch),
			// This rule only routes requests to the controller's gate.
			admission.NewRequestRule("replicated-scale", nil).
				WithDynamicMatches(buildScaleMatches, TenantResources, GlobalTenantResources, quota.CRDs),
			admission.NewRequestRule("replicated-source", validateGarbageCollection, garbageCollectionMatch),
			admission.NewValidatingRule("replicated-confinement", validateLabelsNotForged, forgedLabelMatches...),
		},
	)
}

func newKindRules[T any, P interface {
	*T
	view.Object
	metav1.ObjectMetaAccessor
}](resource string, scope admission.Scope) admission.Table {
	newMatch := func(operations admission.Operations) admission.Match {
		return admission.NewCapsuleMatch(resource, operations, scope)
	}
	mutateCordon := func(r *admission.Request, obj, old P) []admission.Finding {
		var oldAnnotations map[string]string
		if old != nil {
			oldAnnotations = old.GetAnnotations()
		}
		wasCordoned := old != nil && FromObject(old).Spec.Cordoned
		return tenant.MutateCordon(r, obj.GetObjectMeta().(*metav1.ObjectMeta), &FromObject(obj).Spec.Cordoned, wasCordoned, oldAnnotations)
	}
	// The update that removes the orphan finalizer turns pruning off. Only the annotation overrides a block's policy.
	recordOrphanPolicy := func(_ *admission.Request, obj, old P) []admission.Finding {
		if admission.IsOrphaning(old) && !admission.IsOrphaning(obj) {
			FromObject(obj).Spec.PruningOnDelete = new(false)
			metav1.SetMetaDataAnnotation(obj.GetObjectMeta().(*metav1.ObjectMeta), v1beta2.AnnotationOrphanCopies, "true")
		}
		return nil
	}
	validate := func(r *admission.Request, obj, old *T) []admission.Finding {
		if old == nil {
			return validateReplicationWrite(r, FromObject(P(obj)), nil)
		}
		return validateReplicationWrite(r, FromObject(P(obj)), FromObject(P(old)))
	}
	return admission.Table{
		admission.NewMutatingRule[T, P](resource+"-cordon", mutateCordon, newMatch(admission.Create|admission.Update)),
		admission.NewMutatingRule[T, P](resource+"-orphan-policy", recordOrphanPolicy, newMatch(admission.Update)),
		admission.NewValidatingRule(resource, validate, newMatch(admission.Create|admission.Update)),
	}
}

func validateReplicationWrite(r *admission.Request, obj, old *Replication) []admission.Finding {
	findings := validateTenantLimits(r, obj, old)
	if old != nil && hasEqualEffectiveSpec(obj, old) {
		return findings
	}
	findings = append(findings, admission.ValidateRatcheted(obj, old, Validate)...)
	if !obj.ID.IsGlobal() && r.TenantName() == "" {
		findings = append(findings, admission.Warn(nil,
			"namespace %q belongs to no tenant, so %s replicates nothing", r.Namespace, r.Describe()))
	}
	path := specPath.Child("serviceAccount")
	account, err := obj.ResolveServiceAccount(r.View)
	if err != nil {
		return append(findings, admission.Deny(path, "%v", err))
	}
	impersonate := authorizationv1.ResourceAttributes{
		Verb: "impersonate", Resource: "serviceaccounts", Namespace: account.Namespace, Name: account.Name,
	}
	denial := admission.Deny(path,
		"%s would run as ServiceAccount %s/%s, which %s may not impersonate: name an account that they may",
		r.Describe(), account.Namespace, account.Name, r.Caller.Username)
	return append(findings, denial.UnlessAuthorized(impersonate))
}

// hasEqualEffectiveSpec reports whether an update changes nothing that the ServiceAccount is used for. Such an update needs
// no permission to impersonate, which Argo CD's server lacks when it runs an action.
func hasEqualEffectiveSpec(obj, old *Replication) bool {
	spec := *obj.Spec
	oldSpec := *old.Spec
	spec.Cordoned = oldSpec.Cordoned
	// Compare effective values: the garbage collector's update moves the orphan policy from a finalizer into the spec.
	spec.PruningOnDelete = new(obj.ShouldPrune())
	oldSpec.PruningOnDelete = new(old.ShouldPrune())
	return obj.serviceAccount == old.serviceAccount && obj.scope == old.scope &&
		equality.Semantic.DeepEqual(spec, oldSpec) && equality.Semantic.DeepEqual(obj.tenantSelector, old.tenantSelector)
}
