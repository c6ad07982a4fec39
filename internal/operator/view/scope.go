package view

import "k8s.io/apimachinery/pkg/runtime/schema"

// KindScope is the result of API discovery for a kind.
type KindScope int

// The values of KindScope.
const (
	// KindUnknown means that discovery failed or is not available.
	KindUnknown KindScope = iota
	KindNotServed
	KindNamespaced
	KindClusterScoped
)

// A KindResolver returns the scope of a kind. An empty version matches any version.
type KindResolver func(schema.GroupVersionKind) KindScope

// ResolveKind returns the scope of a kind, or KindUnknown if the View has no KindResolver. In the operator, a kind that is not
// cached causes a discovery request, so only rules for rarely written objects may call it.
func (v *View) ResolveKind(kind schema.GroupVersionKind) KindScope {
	if v.KindResolver == nil {
		return KindUnknown
	}
	return v.KindResolver(kind)
}
