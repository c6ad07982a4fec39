package replicationsim

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/capstan-gitops/capstan/internal/kube/mergepatch"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
)

// applyWrite returns the object after write, or nil after a delete. current is nil if the object does not exist.
func applyWrite(current *unstructured.Unstructured, write *replication.Write) (*unstructured.Unstructured, error) {
	switch write.Verb {
	case replication.Delete:
		return nil, nil
	case replication.Patch:
		return mergepatch.Apply(current, write.Object)
	}

	kind := write.Object.GroupVersionKind()
	obj := cmp.Or(current.DeepCopy(), &unstructured.Unstructured{})
	obj.SetGroupVersionKind(kind)
	var scheme schemalessScheme
	converter := managedfields.NewDeducedTypeConverter()
	manager, err := managedfields.NewDefaultCRDFieldManager(converter, scheme, scheme, scheme, kind, kind.GroupVersion(), "", nil)
	if err != nil {
		return nil, err
	}
	applied, err := manager.Apply(obj, write.Object.DeepCopy(), write.Manager, write.Force)
	if err != nil {
		return nil, err
	}
	return applied.(*unstructured.Unstructured), nil
}

// schemalessScheme is a scheme in which all versions of a kind are equal and no field has a default.
type schemalessScheme struct{ runtime.ObjectConvertor }

func (schemalessScheme) ConvertToVersion(obj runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return obj, nil
}

func (schemalessScheme) Default(runtime.Object) {}

func (schemalessScheme) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	return obj, nil
}
