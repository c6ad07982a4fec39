package tenant

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// cordonExemptSubresources do not change a workload, so a cordon does not apply to them.
var cordonExemptSubresources = []string{"status", "token"}

// isDrain is true for an eviction by a caller who may evict Pods in every namespace.
var isDrain = admission.And(
	admission.IsSubresource("eviction"),
	`authorizer.group(request.resource.group).resource(request.resource.resource).subresource("eviction").check("create").allowed()`,
)

// listCordonMatches matches the tenants that are cordoned, terminating or missing, and the namespaces with the cordon label.
func listCordonMatches() []admission.Match {
	isExempt := admission.Or(admission.IsEventOrReview, admission.In(admission.Subresource, cordonExemptSubresources...), isDrain)
	byTenant := admission.Match{
		Group:      "*",
		Resources:  []string{"*/*"},
		Operations: admission.Create | admission.Update | admission.Delete,
		Callers:    admission.UnprivilegedCallers,
		When:       admission.Not(isExempt),
	}
	byLabel := byTenant
	byTenant.ForTenant = func(t *v1beta2.Tenant) bool { return t.Spec.Cordoned || t.DeletionTimestamp != nil }
	byLabel.Scope = admission.InSelected
	byLabel.Selectors = []metav1.LabelSelector{{
		MatchLabels:      map[string]string{v1beta2.LabelCordoned: "true"},
		MatchExpressions: []metav1.LabelSelectorRequirement{{Key: v1beta2.LabelTenant, Operator: metav1.LabelSelectorOpExists}},
	}}
	return []admission.Match{byLabel, byTenant}
}

// validateCordon denies the writes of Capsule users, and of every other caller whose permission is not cluster-wide: an owner
// can bind any user in a namespace. It reads spec.cordoned of the Tenant, so it does not wait for the namespaces to be labelled.
func validateCordon(r *admission.Request) ([]admission.Finding, error) {
	isExemptCaller := r.Caller.Class == identity.Administrator || r.IsFromControlPlane()
	if r.TenantName() == "" || isExemptCaller || r.IsEventOrReview() || slices.Contains(cordonExemptSubresources, r.SubResource) {
		return nil, nil
	}
	cause := getTenantCordonReason(r.View, r.NamespaceObject)
	if cause == "" && hasOwnCordon(r.NamespaceObject) {
		cause = fmt.Sprintf("namespace %q is cordoned: remove its label %s%s", r.Namespace, v1beta2.LabelCordoned,
			formatCordonSuffix(r.NamespaceObject.Annotations))
	}
	if cause == "" {
		return nil, nil
	}

	denial := denyOperation(r, cause)
	if r.Caller.Class != identity.CapsuleUser || r.SubResource == "eviction" {
		denial = denial.UnlessAuthorizedClusterWide(r)
	}
	return []admission.Finding{denial}, nil
}

// getTenantCordonReason returns why the tenant of ns is cordoned, or "" if it is not.
func getTenantCordonReason(v *view.View, ns *corev1.Namespace) string {
	name := ns.Labels[v1beta2.LabelTenant]
	switch t := GetTenant(v, ns); {
	case name == "":
		return ""
	case t == nil:
		return fmt.Sprintf("tenant %q is missing, so its namespaces are cordoned: "+
			"ask an administrator to restore it or to move the namespace", name)
	case t.Spec.Cordoned:
		return fmt.Sprintf("tenant %q is cordoned: ask an administrator to uncordon it%s", name, formatCordonSuffix(t.Annotations))
	}
	return ""
}

func hasCordonLabel(ns *corev1.Namespace) bool { return ns.Labels[v1beta2.LabelCordoned] == "true" }

// hasOwnCordon reports whether ns belongs to a tenant and is cordoned regardless of it.
func hasOwnCordon(ns *corev1.Namespace) bool {
	return ns.Labels[v1beta2.LabelTenant] != "" && hasCordonLabel(ns) && !isCordonedByTenant(ns)
}

func isCordonedByTenant(ns *corev1.Namespace) bool {
	return ns.Annotations[v1beta2.AnnotationCordonedBy] == v1beta2.CordonedByTenant
}

// syncCordonLabel sets or removes the cordon label for a tenant's cordon. It does not modify a label that was set on the
// namespace directly, which therefore remains after the tenant is uncordoned.
func syncCordonLabel(ns *corev1.Namespace, cordoned bool) {
	switch {
	case cordoned && !hasCordonLabel(ns):
		metav1.SetMetaDataLabel(&ns.ObjectMeta, v1beta2.LabelCordoned, "true")
		metav1.SetMetaDataAnnotation(&ns.ObjectMeta, v1beta2.AnnotationCordonedBy, v1beta2.CordonedByTenant)
	case !cordoned && isCordonedByTenant(ns):
		delete(ns.Labels, v1beta2.LabelCordoned)
		delete(ns.Annotations, v1beta2.AnnotationCordonedBy)
	}
}

// preserveCordon keeps a cordon that the cordon action set until the uncordon action lifts it. Otherwise self-heal would
// revert it whenever Git has cordoned: false. oldAnnotations are those of the stored object, or nil on a create.
func preserveCordon(r *admission.Request, obj *metav1.ObjectMeta, cordoned *bool, oldAnnotations map[string]string) []admission.Finding {
	state := obj.Annotations[v1beta2.AnnotationCordon]
	wasHeld := oldAnnotations[v1beta2.AnnotationCordon] == v1beta2.CordonHeld
	isHeld := state == v1beta2.CordonHeld || wasHeld && state != v1beta2.CordonLifted
	isUpToDate := *cordoned && state == v1beta2.CordonHeld
	if !isHeld || isUpToDate {
		return nil
	}
	*cordoned = true
	metav1.SetMetaDataAnnotation(obj, v1beta2.AnnotationCordon, v1beta2.CordonHeld)
	return []admission.Finding{admission.Warn(field.NewPath("spec", "cordoned"),
		"%s stays cordoned until the uncordon action runs, or the annotation %s is set to %q", r.Describe(), v1beta2.AnnotationCordon,
		v1beta2.CordonLifted)}
}
