package tenant

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// Limits on the size of AnnotationRemovedOwners. A RoleBinding that exceeds them is listed once a listed one is deleted.
const (
	maxRemovedOwners    = 20
	maxBindingsPerOwner = 5
)

// A RemovedOwner is a former owner of a tenant, and an element of AnnotationRemovedOwners. An owner can create RoleBindings,
// which outlast the generated ones.
type RemovedOwner struct {
	v1beta2.Subject `json:",inline"`

	// RoleBindings has namespace/name of the bindings that name the subject and that the operator did not generate, sorted.
	RoleBindings []string `json:"roleBindings"`
}

// ListRemovedOwners returns the subjects that the status or AnnotationRemovedOwners of t lists, and that no longer own t.
// RoleBindings is empty for an owner that was removed since the status was written.
func ListRemovedOwners(v *view.View, t *v1beta2.Tenant) (removed []RemovedOwner) {
	candidates := parseRemovedOwners(t)
	for _, owner := range t.Status.Owners {
		candidates = append(candidates, RemovedOwner{Subject: owner.Subject})
	}
	skippedKeys := sets.New[string]()
	for _, owner := range ListOwners(v, t) {
		skippedKeys.Insert(identity.SubjectKey(owner.Subject))
	}
	for _, candidate := range candidates {
		if key := identity.SubjectKey(candidate.Subject); !skippedKeys.Has(key) {
			skippedKeys.Insert(key)
			removed = append(removed, candidate)
		}
	}
	return removed
}

func parseRemovedOwners(t *v1beta2.Tenant) (owners []RemovedOwner) {
	_ = json.Unmarshal([]byte(t.Annotations[v1beta2.AnnotationRemovedOwners]), &owners) // A malformed value lists no owners.
	return owners
}

// IsNamedBy reports whether o is a subject of binding.
func (o RemovedOwner) IsNamedBy(binding *rbacv1.RoleBinding) bool {
	return slices.ContainsFunc(binding.Subjects, func(subject rbacv1.Subject) bool {
		subject.Namespace = cmp.Or(subject.Namespace, binding.Namespace)
		return identity.SubjectKey(identity.FromRBAC(subject)) == identity.SubjectKey(o.Subject)
	})
}

// AddBinding adds binding to o.RoleBindings if it names o. The result does not depend on the order of the calls.
func (o *RemovedOwner) AddBinding(binding *rbacv1.RoleBinding) {
	if o.IsNamedBy(binding) {
		o.RoleBindings = append(o.RoleBindings, binding.Namespace+"/"+binding.Name)
		slices.Sort(o.RoleBindings)
		o.RoleBindings = o.RoleBindings[:min(len(o.RoleBindings), maxBindingsPerOwner)]
	}
}

// RecordRemovedOwners sets AnnotationRemovedOwners of t to those of owners that have RoleBindings.
func RecordRemovedOwners(t *v1beta2.Tenant, owners []RemovedOwner) {
	bound := slices.DeleteFunc(slices.Clone(owners), func(o RemovedOwner) bool { return len(o.RoleBindings) == 0 })
	if len(bound) == 0 {
		delete(t.Annotations, v1beta2.AnnotationRemovedOwners)
		return
	}
	record, _ := json.Marshal(bound[:min(len(bound), maxRemovedOwners)])
	metav1.SetMetaDataAnnotation(&t.ObjectMeta, v1beta2.AnnotationRemovedOwners, string(record))
}

// SetResidualAccessCondition sets or removes the ResidualAccess condition of t, according to its AnnotationRemovedOwners.
func SetResidualAccessCondition(t *v1beta2.Tenant) {
	var descriptions []string
	for _, owner := range parseRemovedOwners(t) {
		descriptions = append(descriptions, fmt.Sprintf("%s %q in %s", owner.Kind, owner.Name, strings.Join(owner.RoleBindings, ", ")))
	}
	if len(descriptions) == 0 {
		meta.RemoveStatusCondition(&t.Status.Conditions, v1beta2.ConditionResidualAccess)
		return
	}
	t.Status.Observe(t.Generation, metav1.Condition{
		Type:   v1beta2.ConditionResidualAccess,
		Status: metav1.ConditionTrue,
		Reason: v1beta2.ReasonRemovedOwnerBound,
		Message: fmt.Sprintf("RoleBindings still name a removed owner: %s: delete them, or accept them by removing the annotation %s",
			strings.Join(descriptions, "; "), v1beta2.AnnotationRemovedOwners),
	})
}
