package simulator

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/internal/kube/builtin"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/policy"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

var (
	podKind           = schema.GroupKind{Kind: "Pod"}
	volumeClaimKind   = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	configMapKind     = schema.GroupKind{Kind: "ConfigMap"}
	priorityClassKind = schema.GroupKind{Group: schedulingv1.GroupName, Kind: "PriorityClass"}
	runtimeClassKind  = schema.GroupKind{Group: nodev1.GroupName, Kind: "RuntimeClass"}
	storageClassKind  = schema.GroupKind{Group: storagev1.GroupName, Kind: "StorageClass"}
	ingressClassKind  = schema.GroupKind{Group: networkingv1.GroupName, Kind: "IngressClass"}
)

// populateNamespace adds the objects that Kubernetes' controllers create in every namespace.
func (c *Cluster) populateNamespace(namespace string) {
	c.addIfAbsent(&corev1.ServiceAccount{Namespace: namespace, Name: builtin.DefaultServiceAccount}, view.ServiceAccounts.GVK.GroupKind())
	c.addIfAbsent(&corev1.ConfigMap{Namespace: namespace, Name: "kube-root-ca.crt"}, configMapKind)
}

// recordDefaultClass updates defaultClasses if r is a StorageClass or an IngressClass.
func (c *Cluster) recordDefaultClass(r *record) {
	kind := r.key.GroupKind()
	if kind != storageClassKind && kind != ingressClassKind {
		return
	}
	annotations := parseUnstructured(r.json).GetAnnotations()
	if annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true" || builtin.IsDefaultStorageClass(annotations) {
		c.defaultClasses[kind] = r.key.Name
	} else if c.defaultClasses[kind] == r.key.Name {
		delete(c.defaultClasses, kind)
	}
}

// runBuiltInMutators applies the API server's mutating admission plugins, which run before any webhook, to a new object.
func (c *Cluster) runBuiltInMutators(w *write) {
	var mutated view.Object
	switch obj := w.object.Value.(type) {
	case *corev1.Pod:
		mutated = c.mutatePod(w, obj)
	case *corev1.PersistentVolumeClaim:
		hasClass := obj.Spec.StorageClassName != nil || obj.Annotations[corev1.BetaStorageClassAnnotation] != ""
		if class := c.defaultClasses[storageClassKind]; class != "" && !hasClass {
			claim := *obj
			claim.Spec.StorageClassName = &class
			mutated = &claim
		}
	case *networkingv1.Ingress:
		hasClass := obj.Spec.IngressClassName != nil || obj.Annotations["kubernetes.io/ingress.class"] != ""
		if class := c.defaultClasses[ingressClassKind]; class != "" && !hasClass {
			ingress := *obj
			ingress.Spec.IngressClassName = &class
			mutated = &ingress
		}
	}
	if mutated != nil {
		w.record.setObject(mutated)
	}
}

func (c *Cluster) mutatePod(w *write, original *corev1.Pod) *corev1.Pod {
	limits := c.listLimitRanges(original.Namespace)
	pod := builtin.MutatePod(original, policy.ResolvePriorityClass(c.View, original.Spec.PriorityClassName), limits)
	if pod.Spec.ServiceAccountName != builtin.DefaultServiceAccount {
		c.requireObject(&w.Decision, NewKey(view.ServiceAccounts, pod.Namespace, pod.Spec.ServiceAccountName))
	}
	if name := pod.Spec.PriorityClassName; name != "" {
		c.requireObject(&w.Decision, objectkey.New(priorityClassKind, "", name))
	}
	if name := pod.Spec.RuntimeClassName; name != nil {
		c.requireObject(&w.Decision, objectkey.New(runtimeClassKind, "", *name))
	}
	if len(limits) > 0 {
		// A LimitRange's default limit may be less than the container's request.
		w.Denials = append(w.Denials, w.record.kind.Validate(pod)...)
	}
	return pod
}

// checkPodSecurity validates a new Pod against the labels that its namespace has after the Tenant's metadata is applied.
func (c *Cluster) checkPodSecurity(w *write) {
	namespace := w.request.NamespaceObject
	if w.record.key.GroupKind() != podKind || w.old != nil || namespace == nil {
		return
	}
	if denial, _ := builtin.CheckPodSecurity(w.record.getEvaluatorObject().(*corev1.Pod), namespace.Labels); denial != "" {
		w.deny("the Pod %s", denial)
	}
}

func (c *Cluster) listLimitRanges(namespace string) []*corev1.LimitRange {
	return slices.Concat(tenant.LimitRanges.ListInNamespace(c.View, namespace), tenant.LimitRanges.ListInNamespace(c.unmanagedView, namespace))
}

// checkLimitRanges validates a new Pod, or any PersistentVolumeClaim, against the LimitRanges of its namespace.
func (c *Cluster) checkLimitRanges(w *write) {
	kind := w.record.key.GroupKind()
	if kind != volumeClaimKind && (kind != podKind || w.old != nil) {
		return
	}
	for _, limit := range c.listLimitRanges(w.record.key.Namespace) {
		if err := builtin.CheckLimitRange(w.record.getEvaluatorObject(), limit); err != nil {
			w.deny("LimitRange %s: %v", limit.Name, err)
		}
	}
}
