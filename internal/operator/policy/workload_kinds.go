package policy

import (
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/podtemplate"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A workloadKind is a kind that workloads.targets can name.
type workloadKind struct {
	name, group, resource string
	source                view.Source
	// isScalable is set if the kind has spec.replicas and the subresource scale.
	isScalable bool

	decode          func(*admission.Request) (obj, old *podtemplate.Template, err error)
	newMutatingRule func(name string, scope ruleScope, functions []mutateFunc[podtemplate.Template], match admission.Match) admission.Rule
}

var (
	podWorkload     = newPodWorkloadKind()
	controllerKinds = []*workloadKind{
		newWorkloadKind[appsv1.Deployment](appsv1.SchemeGroupVersion, true),
		newWorkloadKind[appsv1.StatefulSet](appsv1.SchemeGroupVersion, true),
		newWorkloadKind[appsv1.ReplicaSet](appsv1.SchemeGroupVersion, true),
		newWorkloadKind[corev1.ReplicationController](corev1.SchemeGroupVersion, true),
		newWorkloadKind[appsv1.DaemonSet](appsv1.SchemeGroupVersion, false),
		newWorkloadKind[batchv1.Job](batchv1.SchemeGroupVersion, false),
		newWorkloadKind[batchv1.CronJob](batchv1.SchemeGroupVersion, false),
	}
	workloadKinds = slices.Concat([]*workloadKind{podWorkload}, controllerKinds)
)

func newWorkloadKind[T any, P interface {
	*T
	view.Object
}](groupVersion schema.GroupVersion, isScalable bool) *workloadKind {
	name := reflect.TypeFor[T]().Name()
	return &workloadKind{
		name:       name,
		group:      groupVersion.Group,
		resource:   strings.ToLower(name) + "s",
		source:     view.NewKind(P(new(T)), view.Description{GVK: groupVersion.WithKind(name), IsOnDemand: true, Transform: dropLastApplied}),
		isScalable: isScalable,
		decode: func(request *admission.Request) (*podtemplate.Template, *podtemplate.Template, error) {
			obj, old, err := admission.Decode[T](request)
			return extractTemplate[T, P](obj), extractTemplate[T, P](old), err
		},
		newMutatingRule: func(name string, scope ruleScope, functions []mutateFunc[podtemplate.Template], match admission.Match) admission.Rule {
			return admission.NewMutatingRule[T, P](name, func(request *admission.Request, obj, old P) []admission.Finding {
				return runScopedMutations(request, scope, extractTemplate[T, P](obj), extractTemplate[T, P](old), functions...)
			}, match)
		},
	}
}

// newPodWorkloadKind caches only the names and labels of Pods, which is all that a disruption budget reads.
func newPodWorkloadKind() *workloadKind {
	kind := newWorkloadKind[corev1.Pod](corev1.SchemeGroupVersion, false)
	kind.source = view.NewKind(&metav1.PartialObjectMetadata{}, view.Description{
		GVK:        kind.source.Describe().GVK,
		IsOnDemand: true,
		Transform: func(pod view.Object) {
			pod.SetAnnotations(nil)
			pod.SetOwnerReferences(nil)
		},
	})
	return kind
}

// listTemplates returns the cached workloads in namespace, sorted by name. The template of a Pod has only metadata.
func (k *workloadKind) listTemplates(v *view.View, namespace string) []*podtemplate.Template {
	var templates []*podtemplate.Template
	for _, obj := range v.ListInNamespace(k.source, namespace) {
		if pod, isPod := obj.(*metav1.PartialObjectMetadata); isPod {
			templates = append(templates, &podtemplate.Template{Kind: k.name, Object: &pod.ObjectMeta, Metadata: &pod.ObjectMeta})
		} else if template := podtemplate.Extract(obj); template != nil {
			templates = append(templates, template)
		}
	}
	return templates
}

// dropLastApplied removes the copy of obj that client-side apply keeps in an annotation.
func dropLastApplied(obj view.Object) {
	delete(obj.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
}

func listWorkloadSources() []view.Source {
	var sources []view.Source
	for _, kind := range workloadKinds {
		sources = append(sources, kind.source)
	}
	return sources
}

// ListOnDemandSources returns the on-demand kinds that the rules of t read.
func ListOnDemandSources(t *v1beta2.Tenant) []view.Source {
	var sources []view.Source
	for _, kind := range workloadKinds {
		if hasEnforcement(t, kind, appliesBudgets) {
			sources = appendUnique(sources, view.Source(disruptionBudgets), kind.source)
		}
		if kind.isScalable && (hasEnforcement(t, kind, appliesClasses) || hasEnforcement(t, kind, appliesClaimClasses)) {
			sources = appendUnique(sources, kind.source)
		}
	}
	return sources
}

// requireSources reports whether the View holds sources. If not, it denies the request, unless all of eval.rules only audit.
func (eval *evaluator) requireSources(sources ...view.Source) bool {
	index := slices.IndexFunc(sources, func(source view.Source) bool { return !eval.View.Has(source) })
	if index >= 0 {
		eval.denyUncached("the operator has not listed the kind " + sources[index].Describe().GVK.Kind + " yet")
	}
	return index < 0
}

// denyUncached denies a request that cannot be evaluated until the cache catches up, unless all of eval.rules only audit.
func (eval *evaluator) denyUncached(cause string) {
	if slices.ContainsFunc(eval.rules, func(r *rule) bool { return !r.isAudit() }) {
		denial := admission.Deny(nil, "the rules of tenant %q cannot evaluate %s, because %s: retry the request",
			eval.tenant.Name, eval.Describe(), cause)
		eval.findings = append(eval.findings, keyedFinding{Finding: denial.WithRetry(), isError: true})
	}
}

func extractTemplate[T any, P objectPointer[T]](obj P) *podtemplate.Template {
	if obj == nil {
		return nil
	}
	return podtemplate.Extract(obj)
}
