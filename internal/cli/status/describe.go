package status

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/cli/snapshot"
	"github.com/capstan-gitops/capstan/internal/operator/quota"
	"github.com/capstan-gitops/capstan/internal/operator/report"
)

// describeTenant sets the fields of item, and adds tenant to s.tenants if it is in the report.
func (s *summarizer) describeTenant(tenant v1beta2.Tenant, item *Item) {
	if s.matchesTenant(*item) {
		s.tenants[tenant.Name] = &tenant
	}
	item.Namespaces = tenant.Status.Namespaces
	item.Cordon = snapshot.NewCordon(tenant.Spec.Cordoned, tenant.Annotations)
	if limit := tenant.Spec.NamespaceOptions.Quota; limit != nil {
		item.Usage = listUsages(
			corev1.ResourceList{quota.NamespaceCount: *resource.NewQuantity(int64(tenant.Status.Size), resource.DecimalSI)},
			corev1.ResourceList{quota.NamespaceCount: *resource.NewQuantity(int64(*limit), resource.DecimalSI)})
	}
}

func describePool(pool v1beta2.ResourcePool, item *Item) {
	item.Namespaces = pool.Status.Namespaces
	item.Usage = listUsages(pool.Status.Allocation.Used, pool.Spec.Quota.Hard)
}

func describeClaim(claim v1beta2.ResourcePoolClaim, item *Item) {
	item.Pool = cmp.Or(claim.Status.Pool.Name, claim.Spec.Pool)
	item.Claim = claim.Spec.Claim
	item.isAssigned = claim.Status.Pool.Name != ""
}

func describeGlobalQuota(q v1beta2.GlobalResourceQuota, item *Item) {
	item.Namespaces = q.Status.Namespaces
	item.Usage = listUsages(q.Status.Total.Used, q.Spec.Quota.Hard)
}

// describeCustomQuota serves both kinds of custom quota: the fields of CustomQuota are a subset of those of GlobalCustomQuota.
func describeCustomQuota(q v1beta2.GlobalCustomQuota, item *Item) {
	totals := report.DescribeCustomQuota(&q)
	item.Namespaces = q.Status.Namespaces
	item.Usage = listUsages(totals.Used, totals.Hard)
}

// replication has the fields of either replication kind that an Item needs.
type replication struct {
	Status struct {
		SelectedTenants []string `json:"selectedTenants"`
	} `json:"status"`
}

func describeReplication(r replication, item *Item) {
	item.Tenants = r.Status.SelectedTenants
}

// listTenantQuotas returns the tenant-wide limits of tenants. They are not separate objects, so each has the health of its Tenant.
func (s *summarizer) listTenantQuotas(tenants []Item) []Item {
	totals := s.findTenantWideTotals()

	var quotas []Item
	for _, tenantItem := range tenants {
		addQuota := func(field string, usage []Usage) {
			if len(usage) > 0 {
				quotas = append(quotas, Item{Kind: tenantItem.Kind, Name: tenantItem.Name, Status: tenantItem.Status, Field: field, Usage: usage})
			}
		}
		tenant := s.tenants[tenantItem.Name]
		if tenant.Spec.ResourceQuotas.Scope != v1beta2.ResourceQuotaScopeNamespace {
			for i, spec := range tenant.Spec.ResourceQuotas.Items {
				addQuota(fmt.Sprintf("resourceQuotas[%d]", i), parseTenantWideUsage(spec.Hard, totals[quotaItem{tenant.Name, strconv.Itoa(i)}]))
			}
		}
		addQuota("annotations", parseObjectCounts(tenant.Annotations))
	}
	return quotas
}

type quotaItem struct{ tenant, index string }

// findTenantWideTotals returns the usage annotations for each item of each tenant's spec.resourceQuotas.
// The ResourceQuota in every namespace has a copy, and the one with the highest resourceVersion is used.
func (s *summarizer) findTenantWideTotals() map[quotaItem]map[string]string {
	quotas := slices.SortedFunc(slices.Values(s.objects[snapshot.KindResourceQuota]), func(a, b *unstructured.Unstructured) int {
		order, _ := resourceversion.CompareResourceVersion(a.GetResourceVersion(), b.GetResourceVersion())
		return order
	})
	totals := map[quotaItem]map[string]string{}
	for _, q := range quotas {
		labels := q.GetLabels()
		annotations := q.GetAnnotations()
		if labels[v1beta2.LabelManagedBy] == v1beta2.ManagedByController && len(annotations) > 0 {
			totals[quotaItem{s.tenantByNamespace[q.GetNamespace()], labels[v1beta2.LabelResourceQuota]}] = annotations
		}
	}
	return totals
}

func parseTenantWideUsage(hard corev1.ResourceList, annotations map[string]string) []Usage {
	used := corev1.ResourceList{}
	for name := range hard {
		// A tenant without namespaces has no annotation, and its usage is zero.
		used[name], _ = resource.ParseQuantity(annotations[v1beta2.QuotaAnnotation(v1beta2.AnnotationPrefixQuotaUsed, name)])
	}
	return listUsages(used, hard)
}

func parseObjectCounts(annotations map[string]string) []Usage {
	used := corev1.ResourceList{}
	limits := corev1.ResourceList{}
	for key, value := range annotations {
		name, isLimit := strings.CutPrefix(key, v1beta2.AnnotationPrefixCountLimit+"/")
		if !isLimit {
			continue
		}
		if limit, err := resource.ParseQuantity(value); err == nil {
			limits[corev1.ResourceName(name)] = limit
			used[corev1.ResourceName(name)], _ = resource.ParseQuantity(annotations[v1beta2.AnnotationPrefixCountUsed+"/"+name])
		}
	}
	return listUsages(used, limits)
}
