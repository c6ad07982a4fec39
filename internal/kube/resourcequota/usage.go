package resourcequota

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Usage is the used amount and the limit of one resource, as the reports of `status` and `plan` encode them.
type Usage struct {
	Resource string            `json:"resource"`
	Used     resource.Quantity `json:"used"`
	Limit    resource.Quantity `json:"limit"`
}

// ListUsages returns a Usage for each resource of limits, sorted by name.
func ListUsages(used, limits corev1.ResourceList) []Usage {
	var usages []Usage
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		usages = append(usages, Usage{Resource: string(name), Used: used[name], Limit: limits[name]})
	}
	return usages
}
