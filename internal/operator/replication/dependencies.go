package replication

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/condition"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// Dependencies returns the replications in spec.dependsOn, in order.
func (r *Replication) Dependencies() []ID {
	var ids []ID
	for _, dependency := range r.Spec.DependsOn {
		ids = append(ids, ID{Namespace: r.ID.Namespace, Name: dependency.Name})
	}
	return ids
}

// ListDependents returns the replications that depend on id.
func ListDependents(v *view.View, id ID) []*Replication { return byDependency.find(v, id.String()) }

var byDependency = newIndex("dependency", func(r *Replication) []string {
	var keys []string
	for _, id := range r.Dependencies() {
		keys = append(keys, id.String())
	}
	return keys
})

// CheckPreconditions returns the error that prevents reconciling r. A terminating replication needs only a ServiceAccount.
func CheckPreconditions(v *view.View, r *Replication) error {
	if _, err := r.ResolveServiceAccount(v); err != nil || r.IsTerminating() {
		return err
	}
	if err := admission.ToError(r.validateContent()); err != nil {
		return err
	}
	if path := findCycle(v, r, []string{r.ID.Name}, sets.New[ID]()); path != nil {
		return fmt.Errorf("spec.dependsOn forms a cycle: %s", strings.Join(path, " -> "))
	}
	for _, id := range r.Dependencies() {
		switch dependency := Get(v, id); {
		case dependency == nil || dependency.IsTerminating():
			return condition.NewWaitingError("waiting for %s, which is missing", id.describe())
		case dependency.Spec.Cordoned:
			return condition.NewWaitingError("waiting for %s, which is cordoned", id.describe())
		case !dependency.HasReadyStatus(metav1.ConditionTrue):
			return condition.NewWaitingError("waiting for %s, which is not ready", id.describe())
		}
	}
	return nil
}

// HasReadyStatus reports whether the Ready condition has status at the current generation.
func (r *Replication) HasReadyStatus(status metav1.ConditionStatus) bool {
	return r.Status.ReadyAt(r.GetGeneration()) == status
}

// findCycle extends path, which ends at r, to a cycle through path[0]. It returns nil if there is none.
func findCycle(v *view.View, r *Replication, path []string, visited sets.Set[ID]) []string {
	for _, id := range r.Dependencies() {
		extended := append(slices.Clip(path), id.Name)
		if id.Name == path[0] {
			return extended
		}
		if next := Get(v, id); next != nil && !visited.Has(id) {
			if cycle := findCycle(v, next, extended, visited.Insert(id)); cycle != nil {
				return cycle
			}
		}
	}
	return nil
}
