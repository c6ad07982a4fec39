package policy

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/builtin"
	"github.com/capstan-gitops/capstan/internal/kube/podtemplate"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// The stages for the pod templates of controllers that several families share.
var (
	templateValidation = workloadStage{name: "pod-template", kinds: controllerKinds, applies: appliesPodSpec, setsPodDefaults: true}.build()
	classValidation    = workloadStage{
		name: "pod-template-classes", kinds: controllerKinds, applies: appliesClasses, appliesToScale: appliesClasses, checksLaunch: true,
	}.build()
)

// An appliesFunc reports whether e has a check for kind. It selects both the rules of a request and the Tenants that are routed.
type appliesFunc = func(e *v1beta2.Enforcement, kind *workloadKind) bool

func appliesPodSpec(e *v1beta2.Enforcement, kind *workloadKind) bool {
	return hasPodSpecPolicy(&e.Workloads) && targetsKind(&e.Workloads, kind.name)
}

func appliesClasses(e *v1beta2.Enforcement, kind *workloadKind) bool {
	return hasClassPolicy(&e.Workloads) && targetsLocation(&e.Workloads, kind.name, v1beta2.TargetPod)
}

func hasEnforcement(t *v1beta2.Tenant, kind *workloadKind, applies appliesFunc) bool {
	for i := range t.Spec.Rules {
		if e := t.Spec.Rules[i].Enforce; e != nil && applies(e, kind) {
			return true
		}
	}
	return false
}

// newMatch matches the writes of resource, which belongs to k, for the Tenants that have a rule that applies.
func (k *workloadKind) newMatch(resource string, applies appliesFunc) admission.Match {
	match := newWriteMatch(k.group, resource)
	match.ForTenant = func(t *v1beta2.Tenant) bool { return hasEnforcement(t, k, applies) }
	return match
}

func (k *workloadKind) newScope(applies appliesFunc) ruleScope {
	return func(r *rule) bool { return applies(r.Enforcement, k) }
}

// A workloadStage describes a validating stage for several workload kinds. Only rules are enforced in it.
type workloadStage struct {
	name    string
	kinds   []*workloadKind
	applies appliesFunc
	// appliesToScale, if set, selects the rules that also evaluate the subresource scale, on the cached parent.
	appliesToScale appliesFunc
	// buildCondition, if set, narrows the routing of the writes of a kind.
	buildCondition func(*workloadKind) admission.Expr
	extraMatches   []admission.Match

	// setsPodDefaults evaluates a template with the defaults that its Pods get.
	setsPodDefaults bool
	// checksLaunch exempts no stored violation from a request that can make a controller create Pods. The controller creates them
	// under its own identity, which a rule's audience may not include. Such a stage ignores a scale-down.
	checksLaunch bool
	// checksEveryUpdate exempts no stored violation, unless the object is terminating.
	checksEveryUpdate bool
}

func (s workloadStage) build() *stage[validateFunc[podtemplate.Template]] {
	return &stage[validateFunc[podtemplate.Template]]{func(functions []validateFunc[podtemplate.Template]) admission.Rule {
		return admission.NewRequestRule(s.name, func(request *admission.Request) ([]admission.Finding, error) {
			index := slices.IndexFunc(s.kinds, func(kind *workloadKind) bool { return kind.resource == request.Resource.Resource })
			if request.SubResource == "scale" {
				return s.validateScale(request, s.kinds[index], functions)
			}
			return s.validateWrite(request, s.kinds[index], functions)
		}, s.listMatches()...)
	}}
}

func (s workloadStage) listMatches() []admission.Match {
	matches := slices.Clone(s.extraMatches)
	for _, kind := range s.kinds {
		match := kind.newMatch(kind.resource, s.applies)
		if s.buildCondition != nil {
			match.When = s.buildCondition(kind)
		}
		matches = append(matches, match)
		if s.appliesToScale == nil || !kind.isScalable {
			continue
		}
		// The control plane is included, because it scales for the autoscalers that a tenant configures.
		scale := kind.newMatch(kind.resource+"/scale", s.appliesToScale)
		scale.Operations = admission.Update
		scale.ExceptControlPlane = ""
		if s.checksLaunch {
			scale.When = "object.?spec.?replicas.orValue(0) > oldObject.?spec.?replicas.orValue(0)"
		}
		matches = append(matches, scale)
	}
	return matches
}

func (s workloadStage) validateWrite(
	request *admission.Request, kind *workloadKind, functions []validateFunc[podtemplate.Template],
) ([]admission.Finding, error) {
	if request.Tenant == nil || !hasEnforcement(request.Tenant, kind, s.applies) {
		return nil, nil
	}
	checksLaunch := s.checksLaunch && kind != podWorkload
	obj, old, err := kind.decode(request)
	switch {
	case err != nil || obj == nil || old != nil && request.IsFromControlPlane():
		return nil, err
	case old == nil || old.Object.DeletionTimestamp != nil:
	case s.checksEveryUpdate, checksLaunch && isLaunch(request):
		old = nil
	case checksLaunch && isStopped(request):
		// The ratchet does not suffice, since it exempts nothing from a rule whose conditions read the request.
		return nil, nil
	}
	if s.setsPodDefaults {
		obj = withPodDefaults(obj)
		old = withPodDefaults(old)
	}
	return runScopedValidations(request, kind.newScope(s.applies), obj, old, functions...), nil
}

func withPodDefaults(template *podtemplate.Template) *podtemplate.Template {
	if template == nil {
		return nil
	}
	defaulted := *template
	defaulted.Spec = builtin.ApplyPodDefaults(template.Spec)
	return &defaulted
}

// A controllerObject decodes any kind of controller.
type controllerObject struct {
	Spec map[string]any `json:"spec"`
}

// isStopped reports whether the controller in request has no replicas or is suspended.
func isStopped(request *admission.Request) bool {
	obj, _, err := admission.Decode[controllerObject](request)
	return err == nil && (obj.Spec["replicas"] == int64(0) || obj.Spec["suspend"] == true)
}

// isLaunch reports whether an update changes the spec of a controller, other than by lowering its replicas or by suspending it.
func isLaunch(request *admission.Request) bool {
	obj, old, err := admission.Decode[controllerObject](request)
	if err != nil {
		return true
	}
	replicas, _ := obj.Spec["replicas"].(int64)
	oldReplicas, _ := old.Spec["replicas"].(int64)
	omitScaleDown := func(spec map[string]any) map[string]any {
		spec = maps.Clone(spec)
		maps.DeleteFunc(spec, func(key string, _ any) bool {
			return key == "replicas" && replicas < oldReplicas || key == "suspend" && obj.Spec[key] == true
		})
		return spec
	}
	return !reflect.DeepEqual(omitScaleDown(obj.Spec), omitScaleDown(old.Spec))
}

func (s workloadStage) validateScale(
	request *admission.Request, kind *workloadKind, functions []validateFunc[podtemplate.Template],
) ([]admission.Finding, error) {
	if request.Tenant == nil || !hasEnforcement(request.Tenant, kind, s.appliesToScale) {
		return nil, nil
	}
	scale, oldScale, err := admission.Decode[autoscalingv1.Scale](request)
	if err != nil || scale.Spec.Replicas == oldScale.Spec.Replicas || s.checksLaunch && scale.Spec.Replicas < oldScale.Spec.Replicas {
		return nil, err
	}
	scope := kind.newScope(s.appliesToScale)
	var parent view.Object
	if request.View.Has(kind.source) {
		parent, _ = request.View.Lookup(kind.source, request.Namespace, request.Name)
	}
	if parent == nil || parent.GetUID() != oldScale.UID {
		eval := newScopedEvaluator(request, scope)
		eval.denyUncached("its " + kind.name + " is not in the operator's cache yet")
		return ratchetFindings(eval.takeFindings(), nil), nil
	}

	scaled := kind.copyWithReplicas(parent, scale.Spec.Replicas)
	if !s.checksLaunch {
		old := kind.copyWithReplicas(parent, oldScale.Spec.Replicas)
		return runScopedValidations(request, scope, podtemplate.Extract(scaled), podtemplate.Extract(old), functions...), nil
	}
	// The conditions of these rules are written for the parent, so it replaces the Scale as the object.
	raw := request.AdmissionRequest
	raw.Object.Raw, err = json.Marshal(scaled)
	if err != nil {
		return nil, err
	}
	return runScopedValidations(admission.NewRequest(request.View, raw), scope, podtemplate.Extract(scaled), nil, functions...), nil
}

func (k *workloadKind) copyWithReplicas(obj view.Object, replicas int32) view.Object {
	scaled := obj.DeepCopyObject().(view.Object)
	scaled.GetObjectKind().SetGroupVersionKind(k.source.Describe().GVK)
	*podtemplate.Extract(scaled).Replicas = replicas // The API server stores no scalable object without replicas or a template.
	return scaled
}

// newTemplateMutationHooks returns a hook for each controller kind, on a stage that runs mutate with the rules that apply.
func newTemplateMutationHooks(applies appliesFunc, mutate mutateFunc[podtemplate.Template]) []hook {
	var hooks []hook
	for _, kind := range controllerKinds {
		kindStage := &stage[mutateFunc[podtemplate.Template]]{func(functions []mutateFunc[podtemplate.Template]) admission.Rule {
			return kind.newMutatingRule(kind.resource+"-defaults", kind.newScope(applies), functions, kind.newMatch(kind.resource, applies))
		}}
		hooks = append(hooks, kindStage.newHook(mutate))
	}
	return hooks
}
