package simulator

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// getEvaluatorObject returns r in the Go type that the quota evaluator of its kind requires.
func (r *record) getEvaluatorObject() runtime.Object {
	_, empty := resourcequota.NewEvaluator(r.kind.GroupResource(), time.Time{})
	return r.getTyped(empty.(view.Object))
}

// listLimitedResources returns the sorted resource names of quota that objects of kind consume.
func listLimitedResources(quota *corev1.ResourceQuota, kind schema.GroupResource) []corev1.ResourceName {
	var names []corev1.ResourceName
	for name := range quota.Status.Hard {
		if resourcequota.GetGroupResource(name) == kind {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// computeRecordUsage returns the usage of copies instances of r under quota, or nil if quota does not count the kind.
func (c *Cluster) computeRecordUsage(quota *corev1.ResourceQuota, r *record, copies int64) corev1.ResourceList {
	kind := r.kind.GroupResource()
	if len(listLimitedResources(quota, kind)) == 0 {
		return nil
	}
	// An evaluator fails only on an invalid scope, which validation has denied.
	usage, _ := resourcequota.SumUsage(quota, kind, []runtime.Object{r.getEvaluatorObject()}, c.now)
	return multiplyAmounts(usage, copies)
}

// listNamespaceQuotas yields the ResourceQuotas of a namespace, each with the View that holds it.
func (c *Cluster) listNamespaceQuotas(namespace string) iter.Seq2[*view.View, *corev1.ResourceQuota] {
	return func(yield func(*view.View, *corev1.ResourceQuota) bool) {
		for _, quotaView := range []*view.View{c.View, c.unmanagedView} {
			for _, quota := range view.ResourceQuotas.ListInNamespace(quotaView, namespace) {
				if !yield(quotaView, quota) {
					return
				}
			}
		}
	}
}

// ListResourceQuotas returns the generated ResourceQuotas and then the others. It omits those that duplicate a limit from ListLimits.
func (c *Cluster) ListResourceQuotas() []*corev1.ResourceQuota {
	generated := slices.DeleteFunc(view.ResourceQuotas.List(c.View), func(quota *corev1.ResourceQuota) bool {
		t := view.Tenants.Get(c.View, "", c.View.TenantName(quota.Namespace))
		return quota.Labels[v1beta2.LabelResourceQuota] != "" && t != nil && t.Spec.ResourceQuotas.Scope != v1beta2.ResourceQuotaScopeNamespace
	})
	return append(generated, view.ResourceQuotas.List(c.unmanagedView)...)
}

// addQuotaUsage adds the usage of copies instances of r to the ResourceQuotas of its namespace. copies may be negative.
func (c *Cluster) addQuotaUsage(r *record, copies int64) {
	if r.key.Namespace == "" {
		return
	}
	for quotaView, quota := range c.listNamespaceQuotas(r.key.Namespace) {
		if usage := c.computeRecordUsage(quota, r, copies); len(usage) > 0 {
			counted := *quota
			counted.Status.Used = quotav1.Add(quota.Status.Used, usage)
			quotaView.Put(view.ResourceQuotas, &counted)
			if name, pooled := quota.Labels[v1beta2.LabelPool]; pooled {
				c.dirty.markPool(name, quota.Namespace)
			}
		}
	}
}

// computeQuotaUsage sums the usage of every record in quota's namespace.
func (c *Cluster) computeQuotaUsage(quota *corev1.ResourceQuota) corev1.ResourceList {
	used := make(corev1.ResourceList, len(quota.Status.Hard))
	for name, limit := range quota.Status.Hard {
		used[name] = resource.Quantity{Format: limit.Format}
	}
	for r := range c.recordsByNamespace[quota.Namespace] {
		if usage := c.computeRecordUsage(quota, r, r.count); len(usage) > 0 {
			used = quotav1.Add(used, usage)
		}
	}
	return used
}

// setQuotaStatus sets the status of quota, as Kubernetes' quota controller does.
func (c *Cluster) setQuotaStatus(quota *corev1.ResourceQuota) {
	quota.Status.Hard = quota.Spec.Hard
	quota.Status.Used = c.computeQuotaUsage(quota)
}

// checkQuotas denies w if it exceeds a ledger or a ResourceQuota, not counting the usage of the replaced records.
// An update is charged only for its increase.
func (c *Cluster) checkQuotas(w *write, replaced []*record) {
	c.checkLedgers(w, replaced)
	if w.IsDenied() {
		return
	}
	r := w.record
	for _, quota := range c.listNamespaceQuotas(r.key.Namespace) {
		usage := c.computeRecordUsage(quota, r, r.count)
		if usage == nil {
			continue
		}
		evaluator, _ := resourcequota.NewEvaluator(r.kind.GroupResource(), c.now)
		if inScope, _ := evaluator.Matches(quota, r.getEvaluatorObject()); inScope && w.old == nil {
			if err := evaluator.Constraints(listLimitedResources(quota, r.kind.GroupResource()), r.getEvaluatorObject()); err != nil {
				w.deny("failed quota %s: %v", quota.Name, err)
				continue
			}
		}
		var freed corev1.ResourceList
		for _, old := range replaced {
			freed = quotav1.Add(freed, c.computeRecordUsage(quota, old, old.count))
		}
		if w.old != nil {
			usage = quotav1.SubtractWithNonNegativeResult(usage, c.computeRecordUsage(quota, w.old, 1))
		}
		if deficit := formatDeficit(quota, usage, freed); deficit != "" {
			w.deny("exceeded quota %s: %s: %s", quota.Name, deficit, formatRemedy(quota))
		}
	}
}

func formatDeficit(quota *corev1.ResourceQuota, usage, freed corev1.ResourceList) string {
	var parts []string
	free := quotav1.SubtractWithNonNegativeResult(quotav1.Add(quota.Status.Hard, freed), quota.Status.Used)
	for _, name := range slices.Sorted(maps.Keys(usage)) {
		needed := usage[name]
		available := free[name]
		limit := quota.Status.Hard[name]
		if needed.Cmp(available) > 0 {
			parts = append(parts, fmt.Sprintf("%s=%s is needed and %s of %s is free", name, &needed, &available, &limit))
		}
	}
	return strings.Join(parts, "; ")
}

// PoolRemedy is part of each denial by the ResourceQuota of a pool.
const PoolRemedy = "lower the request, or claim more from pool"

func formatRemedy(quota *corev1.ResourceQuota) string {
	if name, pooled := quota.Labels[v1beta2.LabelPool]; pooled {
		return fmt.Sprintf("%s %q", PoolRemedy, name)
	}
	return "lower the request, or raise the quota"
}
