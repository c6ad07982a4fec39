package policy

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capstan-gitops/capstan/internal/kube/podtemplate"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
)

// The stages that several families share. A family for another kind declares its stage in its own file.
var (
	podMutation = &stage[mutateFunc[podtemplate.Template]]{func(functions []mutateFunc[podtemplate.Template]) admission.Rule {
		return podWorkload.newMutatingRule("pod-defaults", allRules, functions, newWriteMatch(corev1.GroupName, "pods"))
	}}
	podValidation = &stage[validateFunc[podtemplate.Template]]{func(functions []validateFunc[podtemplate.Template]) admission.Rule {
		targetsPods := func(r *rule) bool { return targetsKind(&r.Workloads, podKindName) }
		return admission.NewValidatingRule("pod", func(request *admission.Request, pod, old *corev1.Pod) []admission.Finding {
			return runScopedValidations(request, targetsPods, extractTemplate(pod), extractTemplate(old), functions...)
		}, newWriteMatch(corev1.GroupName, "pods", "pods/ephemeralcontainers", "pods/resize"))
	}}

	serviceMatch      = newWriteMatch(corev1.GroupName, "services")
	serviceMutation   = newMutatingStage[corev1.Service]("service-defaults", serviceMatch)
	serviceValidation = newValidatingStage[corev1.Service]("service", serviceMatch)

	ingressMatch      = newWriteMatch(networkingv1.GroupName, "ingresses")
	ingressMutation   = newMutatingStage[networkingv1.Ingress]("ingress-defaults", ingressMatch)
	ingressValidation = newValidatingStage[networkingv1.Ingress]("ingress", ingressMatch)

	routeValidation = newValidatingStage[routeObject]("route",
		newWriteMatch(gatewayGroup, "gateways", "listenersets", "httproutes", "grpcroutes", "tlsroutes"),
		newWriteMatch(openShiftGroup, "routes"))

	claimMatch      = newWriteMatch(corev1.GroupName, "persistentvolumeclaims")
	claimMutation   = newMutatingStage[corev1.PersistentVolumeClaim]("claim-defaults", claimMatch)
	claimValidation = newValidatingStage[corev1.PersistentVolumeClaim]("claim", claimMatch, claimBindingMatch)
)

const (
	gatewayGroup   = "gateway.networking.k8s.io"
	openShiftGroup = "route.openshift.io"
	createOrUpdate = admission.Create | admission.Update
)

// routeObject decodes any version of the Gateway API and OpenShift kinds that have hostnames.
type routeObject struct {
	Spec struct {
		GatewayClassName string   `json:"gatewayClassName"`
		Host             string   `json:"host"`
		Hostnames        []string `json:"hostnames"`
		Listeners        []struct {
			Hostname string `json:"hostname"`
		} `json:"listeners"`
	} `json:"spec"`
}

// newWriteMatch matches creates and updates in tenant namespaces. It excludes updates by the control plane,
// which set no value that a tenant chose and must not depend on the operator's availability.
func newWriteMatch(group string, resources ...string) admission.Match {
	return admission.Match{
		Group:              group,
		Resources:          resources,
		Operations:         createOrUpdate,
		Callers:            admission.AllCallers,
		ExceptControlPlane: admission.In("request.operation", "UPDATE"),
	}
}

type (
	// A validateFunc records the violations of obj in eval. On an update it may run again on the stored object,
	// to find the exempt violations. An error denies the request, with no exemption.
	validateFunc[T any] = func(eval *evaluator, obj *T) error
	// A mutateFunc modifies obj. old is nil on a create. An error denies the request.
	mutateFunc[T any] = func(eval *evaluator, obj, old *T) error
)

// A stage is one admission rule that runs the hooks of all families for one kind and phase,
// so that the object is copied and the rules are selected once. F is a validateFunc or a mutateFunc.
type stage[F any] struct {
	newRule func(functions []F) admission.Rule
}

// ruleBuilder is a stage of any function type.
type ruleBuilder interface {
	buildRule() admission.Rule
}

// A hook is a function that a family adds to a stage.
type hook struct {
	stage    ruleBuilder
	function any
	// guard, if set, selects the requests on which the hook acts in every tenant.
	guard admission.Expr
}

func (s *stage[F]) newHook(function F) hook { return hook{stage: s, function: function} }

func (s *stage[F]) buildRule() admission.Rule { return s.newRule(s.listFunctions()) }

func (s *stage[F]) listFunctions() []F {
	var functions []F
	for _, f := range families {
		for _, h := range f.hooks {
			if h.stage == ruleBuilder(s) {
				functions = append(functions, h.function.(F))
			}
		}
	}
	return functions
}

type objectPointer[T any] interface {
	*T
	runtime.Object
}

func newValidatingStage[T any](name string, matches ...admission.Match) *stage[validateFunc[T]] {
	return &stage[validateFunc[T]]{func(functions []validateFunc[T]) admission.Rule {
		return admission.NewValidatingRule(name, func(request *admission.Request, obj, old *T) []admission.Finding {
			return runValidations(request, obj, old, functions...)
		}, matches...)
	}}
}

func newMutatingStage[T any, P objectPointer[T]](name string, matches ...admission.Match) *stage[mutateFunc[T]] {
	return &stage[mutateFunc[T]]{func(functions []mutateFunc[T]) admission.Rule {
		return admission.NewMutatingRule[T, P](name, func(request *admission.Request, obj, old P) []admission.Finding {
			return runMutations[T](request, obj, old, functions...)
		}, matches...)
	}}
}
