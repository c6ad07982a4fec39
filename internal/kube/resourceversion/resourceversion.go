// Package resourceversion orders the resource versions of one kind.
package resourceversion

import "k8s.io/apimachinery/pkg/util/resourceversion"

// IsOlder reports whether version a precedes version b. The empty version precedes all others.
func IsOlder(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	if err != nil {
		return a == "" && b != ""
	}
	return order < 0
}

// Max returns the newer of two versions.
func Max(a, b string) string {
	if IsOlder(a, b) {
		return b
	}
	return a
}
