// Package objectkey identifies Kubernetes objects across kinds.
package objectkey

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
)

// Key identifies an object, whichever version of its kind it is written in.
type Key struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// FromObject returns the key of an object. It uses generateName if the object has no name.
func FromObject(o *unstructured.Unstructured) Key {
	kind := o.GroupVersionKind()
	return Key{Group: kind.Group, Kind: kind.Kind, Namespace: o.GetNamespace(), Name: cmp.Or(o.GetName(), o.GetGenerateName())}
}

// New returns the key of an object of kind. namespace is empty if the kind is cluster-scoped.
func New(kind schema.GroupKind, namespace, name string) Key {
	return Key{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}

// GroupKind returns the kind of the object.
func (k Key) GroupKind() schema.GroupKind { return schema.GroupKind{Group: k.Group, Kind: k.Kind} }

// String returns Kind/name or Kind/namespace/name.
func (k Key) String() string {
	if k.Namespace == "" {
		return k.Kind + "/" + k.Name
	}
	return k.Kind + "/" + k.Namespace + "/" + k.Name
}

// Compare orders keys by the apply order of their kinds, then by namespace and name.
func (k Key) Compare(other Key) int {
	if k.GroupKind() != other.GroupKind() {
		return groupkind.Compare(k.GroupKind(), other.GroupKind())
	}
	return cmp.Or(cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.Name, other.Name))
}
