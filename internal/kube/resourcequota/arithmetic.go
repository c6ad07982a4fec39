package resourcequota

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
)

// The functions in this file supplement k8s.io/apiserver/pkg/quota/v1. A missing resource counts as zero.
// They do not modify their arguments, which usually belong to cached objects, and may return one of them.

// Add is quotav1.Add, except that it returns a without copying it if b is empty.
func Add(a, b corev1.ResourceList) corev1.ResourceList {
	if len(b) == 0 {
		return a
	}
	return quotav1.Add(a, b)
}

// An Accumulator sums resource lists in place. It must not share memory with the lists that are added to it.
type Accumulator corev1.ResourceList

// Add adds each of lists to a.
func (a Accumulator) Add(lists ...corev1.ResourceList) {
	for _, list := range lists {
		for name, amount := range list {
			sum := a[name]
			sum.Add(amount)
			a[name] = sum
		}
	}
}

// Exceeds reports whether a is greater than b for any resource of a.
func Exceeds(a, b corev1.ResourceList) bool {
	for name, amount := range a {
		if amount.Cmp(b[name]) > 0 {
			return true
		}
	}
	return false
}

// ComputeExcess returns a - b for the resources of a that are greater than in b, or nil if there is none.
func ComputeExcess(a, b corev1.ResourceList) corev1.ResourceList {
	var excess corev1.ResourceList
	for name, amount := range a {
		if amount.Cmp(b[name]) <= 0 {
			continue
		}
		if excess == nil {
			excess = corev1.ResourceList{}
		}
		amount = amount.DeepCopy()
		amount.Sub(b[name])
		excess[name] = amount
	}
	return excess
}

// Min returns the minimum of a and b for each resource, and omits those whose minimum is not positive.
func Min(a, b corev1.ResourceList) corev1.ResourceList {
	return ComputeExcess(a, ComputeExcess(a, b))
}

// FilterPositive returns list without its zero and negative amounts.
func FilterPositive(list corev1.ResourceList) corev1.ResourceList {
	for _, amount := range list {
		if amount.Sign() <= 0 {
			return ComputeExcess(list, nil)
		}
	}
	return list
}

// Mask returns the entries of list whose resource is a key of mask.
func Mask(list, mask corev1.ResourceList) corev1.ResourceList {
	masked := corev1.ResourceList{}
	for name, amount := range list {
		if Has(mask, name) {
			masked[name] = amount.DeepCopy()
		}
	}
	return masked
}

// Normalize returns a new list with exactly the resources of hard. Each has its amount in list and its format in hard.
func Normalize(hard, list corev1.ResourceList) corev1.ResourceList {
	normalized := make(corev1.ResourceList, len(hard))
	for name, limit := range hard {
		normalized[name] = WithFormat(limit, list[name])
	}
	return normalized
}

// ComputeAvailable returns hard - used for each resource of hard, with a minimum of zero.
func ComputeAvailable(hard, used corev1.ResourceList) corev1.ResourceList {
	return Normalize(hard, ComputeExcess(hard, used))
}

// WithFormat returns a copy of amount in the format of reference.
func WithFormat(reference, amount resource.Quantity) resource.Quantity {
	formatted := resource.Quantity{}
	formatted.Add(amount)
	formatted.Format = reference.Format
	return formatted
}

// Has reports whether list has an entry for name, which may be zero.
func Has(list corev1.ResourceList, name corev1.ResourceName) bool {
	_, found := list[name]
	return found
}

// ListNames returns the resource names of list, sorted.
func ListNames(list corev1.ResourceList) []corev1.ResourceName {
	return slices.Sorted(maps.Keys(list))
}

// FormatResourceList formats list sorted by name, as in "pods=2, requests.cpu=500m".
func FormatResourceList(list corev1.ResourceList) string {
	var parts []string
	for _, name := range ListNames(list) {
		amount := list[name]
		parts = append(parts, string(name)+"="+amount.String())
	}
	return strings.Join(parts, ", ")
}
