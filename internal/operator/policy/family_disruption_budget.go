package policy

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/podtemplate"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// disruptionBudgetFamily evaluates each pair of a budget and a workload that it selects, when either is written.
// The other is read from the cache, so simultaneous writes of both can pass.
var disruptionBudgetFamily = &family{
	ruleFields:   []string{"enforce.workloads.disruptionBudgets"},
	sources:      append(listWorkloadSources(), disruptionBudgets),
	validateRule: validateBudgetRule,
	hooks:        []hook{budgetedWorkloadValidation.newHook(validateBudgetedWorkload), budgetValidation.newHook(validateBudget)},
}

type budget = policyv1.PodDisruptionBudget

var disruptionBudgets = view.NewKind(&budget{}, view.Description{
	GVK:        policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"),
	IsOnDemand: true,
	Transform: func(obj view.Object) {
		obj.SetAnnotations(nil)
		obj.(*budget).Status = policyv1.PodDisruptionBudgetStatus{}
	},
})

var budgetedWorkloadValidation = workloadStage{
	name:    "workload-budgets",
	kinds:   workloadKinds,
	applies: appliesBudgets,
	appliesToScale: func(e *v1beta2.Enforcement, kind *workloadKind) bool {
		return appliesBudgets(e, kind) && len(listEvictableBounds(e)) > 0
	},
	extraMatches: []admission.Match{{
		Resources:  []string{"pods/status"},
		Operations: admission.Update,
		ForTenant:  func(t *v1beta2.Tenant) bool { return hasEnforcement(t, podWorkload, appliesBudgets) },
		When:       "object.?metadata.?labels != oldObject.?metadata.?labels",
	}},
}.build()

var budgetValidation = &stage[validateFunc[budget]]{func(functions []validateFunc[budget]) admission.Rule {
	return admission.NewValidatingRule("disruption-budget", func(request *admission.Request, obj, old *budget) []admission.Finding {
		switch {
		case old == nil:
		case equality.Semantic.DeepEqual(obj.Spec, old.Spec):
			return nil
		case !equality.Semantic.DeepEqual(obj.Spec.Selector, old.Spec.Selector):
			old = nil // The stored violations concern other workloads, so none is exempt.
		}
		return runScopedValidations(request, func(r *rule) bool { return r.Workloads.DisruptionBudgets != nil }, obj, old, functions...)
	}, newWriteMatch(policyv1.GroupName, "poddisruptionbudgets"))
}}

func appliesBudgets(e *v1beta2.Enforcement, kind *workloadKind) bool {
	return e.Workloads.DisruptionBudgets != nil && targetsLocation(&e.Workloads, kind.name, v1beta2.TargetPod)
}

const reasonBudget = "ForbiddenDisruptionBudget"

// These checks receive only rules that have disruptionBudgets.
var (
	overlapCheck = listCheck[bool, string]{
		reason: reasonBudget,
		entries: func(r *rule) []bool {
			if allowOverlap := r.Workloads.DisruptionBudgets.AllowOverlap; allowOverlap != nil {
				return []bool{*allowOverlap}
			}
			return nil
		},
		matches: func(_ *view.View, r *rule, allowOverlap bool, _ string) (bool, error) {
			return allowOverlap == r.isAllow(), nil
		},
		describe: func(r *rule, _ bool) []string { return describeCompliance(r, "one budget for each workload") },
	}
	evictableCheck = listCheck[v1beta2.Range, evictableReplicas]{
		reason:  reasonBudget,
		entries: func(r *rule) []v1beta2.Range { return listEvictableBounds(r.Enforcement) },
		matches: func(_ *view.View, r *rule, bounds v1beta2.Range, replicas evictableReplicas) (bool, error) {
			return matchRange(&bounds, replicas.Evictable) == r.isAllow(), nil
		},
		describe: func(r *rule, bounds v1beta2.Range) []string {
			return describeCompliance(r, "evictableReplicas "+formatJSON(bounds))
		},
	}
	evictionPolicyCheck = newNameCheck(reasonBudget, func(r *rule) []policyv1.UnhealthyPodEvictionPolicyType {
		return r.Workloads.DisruptionBudgets.UnhealthyPodEvictionPolicies
	})
)

func listEvictableBounds(e *v1beta2.Enforcement) []v1beta2.Range {
	bounds := e.Workloads.DisruptionBudgets.EvictableReplicas
	if bounds == nil || *bounds == (v1beta2.Range{}) {
		return nil
	}
	return []v1beta2.Range{*bounds}
}

func validateBudgetRule(v *validator, r *rule) {
	policy := r.Workloads.DisruptionBudgets
	if policy == nil || policy.EvictableReplicas == nil {
		return
	}
	path := r.enforcePath("workloads", "disruptionBudgets", "evictableReplicas")
	v.validateRange(path, policy.EvictableReplicas, 0, math.MaxInt32)
	hasScalableTarget := slices.ContainsFunc(workloadKinds, func(kind *workloadKind) bool {
		return kind.isScalable && appliesBudgets(r.Enforcement, kind)
	})
	v.denyIf(!hasScalableTarget && len(listEvictableBounds(r.Enforcement)) > 0, path,
		"needs the target deployment, statefulset, replicaset or replicationcontroller")
}

type evictableReplicas struct{ Evictable, Total int32 }

func (e evictableReplicas) String() string { return fmt.Sprintf("%d of %d", e.Evictable, e.Total) }

// countEvictable returns how many of total replicas b allows to be evicted while all are healthy.
func countEvictable(b *budget, total int32) evictableReplicas {
	scale := func(value *intstr.IntOrString) int {
		count, _ := intstr.GetScaledValueFromIntOrPercent(value, int(total), true) // The API server has validated it.
		return count
	}
	count := 0
	switch {
	case b.Spec.MaxUnavailable != nil:
		count = scale(b.Spec.MaxUnavailable)
	case b.Spec.MinAvailable != nil:
		count = int(total) - scale(b.Spec.MinAvailable)
	}
	return evictableReplicas{int32(min(max(count, 0), int(total))), total}
}

// A budgetedWorkload is a workload and the budgets that select it.
type budgetedWorkload struct {
	description string
	// replicas is 0 for a kind that is not scalable.
	replicas int32
	budgets  []*budget
}

func newBudgetedWorkload(pod *podtemplate.Template, budgets []*budget) budgetedWorkload {
	w := budgetedWorkload{description: pod.Kind + " " + pod.Object.Name, replicas: ptr.Deref(pod.Replicas, 0)}
	for _, b := range budgets {
		if b.Spec.Selector != nil && view.MatchesSelector(b.Spec.Selector, pod.Metadata.Labels) {
			w.budgets = append(w.budgets, b)
		}
	}
	return w
}

func (w budgetedWorkload) formatBudgetNames() string {
	var names []string
	for _, b := range w.budgets {
		names = append(names, b.Name)
	}
	return strings.Join(names, ", ")
}

// evaluate evaluates the overlap of w.budgets, and the fields of each of checked. path is the field that makes them select w.
func (w budgetedWorkload) evaluate(eval *evaluator, rules []*rule, path *field.Path, checked []*budget) error {
	var overlaps []fieldValue[string]
	var counts []fieldValue[evictableReplicas]
	var policies []fieldValue[policyv1.UnhealthyPodEvictionPolicyType]
	if len(w.budgets) > 1 {
		overlaps = append(overlaps, newFieldValue(path, w.description+" with the PodDisruptionBudgets", w.formatBudgetNames()))
	}
	for _, b := range checked {
		pair := "PodDisruptionBudget " + b.Name + " of " + w.description
		if w.replicas > 0 {
			counts = append(counts, newFieldValue(specPath, pair+" with evictable replicas", countEvictable(b, w.replicas)))
		}
		policy := ptr.Deref(b.Spec.UnhealthyPodEvictionPolicy, policyv1.IfHealthyBudget)
		policies = append(policies, newFieldValue(specPath, pair+" with unhealthyPodEvictionPolicy", policy))
	}
	return errors.Join(
		overlapCheck.evaluateEach(eval, rules, overlaps),
		evictableCheck.evaluateEach(eval, rules, counts),
		evictionPolicyCheck.evaluateEach(eval, rules, policies),
	)
}

func validateBudgetedWorkload(eval *evaluator, pod *podtemplate.Template) error {
	if len(eval.rules) == 0 || !eval.requireSources(disruptionBudgets) {
		return nil
	}
	w := newBudgetedWorkload(pod, disruptionBudgets.ListInNamespace(eval.View, eval.Namespace))
	return w.evaluate(eval, eval.rules, pod.Path.Child("metadata", "labels"), w.budgets)
}

func validateBudget(eval *evaluator, written *budget) error {
	var errs []error
	for _, kind := range workloadKinds {
		rules := filterRules(eval.rules, kind.newScope(appliesBudgets))
		if len(rules) == 0 || !eval.requireSources(disruptionBudgets, kind.source) {
			continue
		}
		others := disruptionBudgets.ListInNamespace(eval.View, eval.Namespace)
		others = slices.DeleteFunc(others, func(b *budget) bool { return b.Name == written.Name })
		budgets := append([]*budget{written}, others...)

		// Workloads with the same replicas and budgets have the same findings, so only the first is evaluated.
		isEvaluated := map[string]bool{}
		for _, pod := range kind.listTemplates(eval.View, eval.Namespace) {
			w := newBudgetedWorkload(pod, budgets)
			key := fmt.Sprint(w.replicas, w.formatBudgetNames())
			if slices.Contains(w.budgets, written) && !isEvaluated[key] {
				isEvaluated[key] = true
				errs = append(errs, w.evaluate(eval, rules, specPath.Child("selector"), budgets[:1]))
			}
		}
	}
	return errors.Join(errs...)
}
