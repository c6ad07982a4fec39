package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gopkg.in/inf.v0"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/podtemplate"
)

// A resourceTarget is the resources of a container, or the pod-level resources.
type resourceTarget struct {
	*corev1.ResourceRequirements
	kind        string
	location    v1beta2.WorkloadTarget
	path        *field.Path
	description string
}

// listResourceTargets returns the pod-level target last. If pod.Spec.Resources is nil, that target is detached from pod.
func listResourceTargets(pod *podtemplate.Template) []resourceTarget {
	var targets []resourceTarget
	addContainers := func(location v1beta2.WorkloadTarget, path *field.Path, containers []corev1.Container) {
		for i := range containers {
			container := &containers[i]
			targets = append(targets, resourceTarget{&container.Resources, pod.Kind, location, path.Index(i), "container " + container.Name})
		}
	}
	path := pod.SpecPath()
	addContainers(v1beta2.TargetInitContainers, path.Child("initContainers"), pod.Spec.InitContainers)
	addContainers(v1beta2.TargetContainers, path.Child("containers"), pod.Spec.Containers)
	podResources := cmp.Or(pod.Spec.Resources, &corev1.ResourceRequirements{})
	return append(targets, resourceTarget{podResources, pod.Kind, v1beta2.TargetPod, path, "the Pod"})
}

// A resourceField is the request or the limit of one resource.
type resourceField struct {
	name    corev1.ResourceName
	isLimit bool
}

// listResourceFields returns the fields for which rules have a policy. Requests are first, because limits are derived from them.
func listResourceFields(rules []*rule) []resourceField {
	var requests, limits []corev1.ResourceName
	for _, r := range rules {
		if resources := r.Workloads.Resources; resources != nil {
			requests = slices.AppendSeq(requests, maps.Keys(resources.Requests))
			limits = slices.AppendSeq(limits, maps.Keys(resources.Limits))
		}
	}
	slices.Sort(requests)
	slices.Sort(limits)

	var fields []resourceField
	for _, name := range slices.Compact(requests) {
		fields = append(fields, resourceField{name: name})
	}
	for _, name := range slices.Compact(limits) {
		fields = append(fields, resourceField{name: name, isLimit: true})
	}
	return fields
}

// getPolicy returns the policy of r for f in target, as a list of at most one entry.
func (f resourceField) getPolicy(r *rule, target resourceTarget) []v1beta2.LimitRule {
	resources := r.Workloads.Resources
	// Without the target pod, a rule applies at pod level only to a resource that the Pod sets there.
	isInUse := target.location != v1beta2.TargetPod || hasKey(target.Requests, f.name) || hasKey(target.Limits, f.name)
	isTargeted := targetsLocation(&r.Workloads, target.kind, target.location) &&
		(isInUse || targetsPodLevelExplicitly(&r.Workloads, target.kind))
	switch {
	case resources == nil || !isTargeted:
		return nil
	case f.isLimit && hasKey(resources.Limits, f.name):
		return []v1beta2.LimitRule{resources.Limits[f.name]}
	case !f.isLimit && hasKey(resources.Requests, f.name):
		return []v1beta2.LimitRule{v1beta2.LimitRule(resources.Requests[f.name])}
	}
	return nil
}

// findLastPolicy returns the index and the policy of the last valid allow or deny rule whose policy satisfies predicate, or -1.
func (f resourceField) findLastPolicy(
	rules []*rule, target resourceTarget, predicate func(v1beta2.LimitRule) bool,
) (int, v1beta2.LimitRule) {
	for i, r := range slices.Backward(rules) {
		entries := f.getPolicy(r, target)
		if len(entries) > 0 && !r.isAudit() && r.err == nil && predicate(entries[0]) {
			return i, entries[0]
		}
	}
	return -1, v1beta2.LimitRule{}
}

// multiplyQuantity returns amount times factor, rounded down to a millicore or a byte.
func (f resourceField) multiplyQuantity(amount, factor resource.Quantity) resource.Quantity {
	var scale inf.Scale
	if f.name == corev1.ResourceCPU {
		scale = 3
	}
	product := new(inf.Dec).Mul(amount.AsDec(), factor.AsDec())
	return *resource.NewDecimalQuantity(*product.Round(product, scale, inf.RoundDown), amount.Format)
}

// resourceAmounts is the request and the limit of one resource. Each is nil if it is unset.
type resourceAmounts struct {
	Request, Limit *resource.Quantity
}

func (a resourceAmounts) String() string {
	format := func(amount *resource.Quantity) string {
		if amount == nil {
			return "none"
		}
		return amount.String()
	}
	return "request " + format(a.Request) + ", limit " + format(a.Limit)
}

func (f resourceField) getValue(target resourceTarget) fieldValue[resourceAmounts] {
	getAmount := func(list corev1.ResourceList) *resource.Quantity {
		if amount, found := list[f.name]; found {
			return &amount
		}
		return nil
	}
	noun := "request"
	if f.isLimit {
		noun = "limit"
	}
	return fieldValue[resourceAmounts]{
		path:        target.path.Child("resources", noun+"s").Key(string(f.name)),
		description: fmt.Sprintf("%s %s of %s", f.name, noun, target.description),
		value:       resourceAmounts{getAmount(target.Requests), getAmount(target.Limits)},
	}
}

func (f resourceField) isCompliant(amounts resourceAmounts, entry v1beta2.LimitRule) bool {
	amount := amounts.Request
	if f.isLimit {
		amount = amounts.Limit
	}
	hasBoth := amount != nil && amounts.Request != nil
	switch entry.Policy {
	case v1beta2.ResourceMatchRequest:
		return amount == nil && amounts.Request == nil || hasBoth && amount.Equal(*amounts.Request)
	case v1beta2.ResourceRatio:
		return hasBoth && amounts.Request.Sign() > 0 && new(f.multiplyQuantity(*amounts.Request, *entry.Value)).Cmp(*amount) >= 0
	default:
		return amount == nil
	}
}
