package tenant

import (
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/builtin"
)

// NamespaceResources is the objects that isolate and limit one namespace. The Tenant
// does not own them, because they must outlive it.
type NamespaceResources struct {
	LimitRanges     []*corev1.LimitRange
	NetworkPolicies []*networkingv1.NetworkPolicy
	ResourceQuotas  []*corev1.ResourceQuota
}

// BuildNamespaceResources returns a namespace's objects as the API server would store them.
//
// With scope Tenant, each ResourceQuota has the tenant's whole limit. The ledger enforces the sum over namespaces, and a lower
// limit here would deny requests for which the ledger has reserved capacity.
func BuildNamespaceResources(t *v1beta2.Tenant, namespace string) NamespaceResources {
	var resources NamespaceResources
	newObjectMeta := func(label string, i int) metav1.ObjectMeta {
		return metav1.ObjectMeta{
			Namespace: namespace,
			Name:      fmt.Sprintf("capsule-%s-%d", t.Name, i),
			Labels:    mergeMaps(BuildGeneratedLabels(t.Name), map[string]string{label: strconv.Itoa(i)}),
		}
	}
	for i, item := range t.Spec.LimitRanges.Items {
		limits := &corev1.LimitRange{ObjectMeta: newObjectMeta(v1beta2.LabelLimitRange, i), Spec: *item.DeepCopy()}
		builtin.SetDefaults(limits)
		resources.LimitRanges = append(resources.LimitRanges, limits)
	}
	for i, item := range t.Spec.NetworkPolicies.Items {
		policy := &networkingv1.NetworkPolicy{ObjectMeta: newObjectMeta(v1beta2.LabelNetworkPolicy, i), Spec: *item.DeepCopy()}
		builtin.SetDefaults(policy)
		resources.NetworkPolicies = append(resources.NetworkPolicies, policy)
	}
	for i, item := range t.Spec.ResourceQuotas.Items {
		quota := &corev1.ResourceQuota{ObjectMeta: newObjectMeta(v1beta2.LabelResourceQuota, i), Spec: *item.DeepCopy()}
		builtin.SetDefaults(quota)
		resources.ResourceQuotas = append(resources.ResourceQuotas, quota)
	}
	return resources
}
