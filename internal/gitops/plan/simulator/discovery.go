package simulator

import (
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/internal/gitops/plan/apischema"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// resolveKind is the view.KindResolver of the simulated cluster.
func (c *Cluster) resolveKind(kind schema.GroupVersionKind) view.KindScope {
	namespaced, known := c.getScope(kind.GroupKind())
	switch {
	case !known:
		return view.KindNotServed
	case namespaced:
		return view.KindNamespaced
	default:
		return view.KindClusterScoped
	}
}

func (c *Cluster) getKind(kind schema.GroupKind) *apischema.Kind { return c.catalog.Versions(kind)[0] }

// getScope returns the scope of kind, and whether the cluster may serve it. A kind without a CRD is assumed to be namespaced.
func (c *Cluster) getScope(kind schema.GroupKind) (namespaced, known bool) {
	if versions := c.catalog.Versions(kind); len(versions) > 0 {
		return versions[0].Namespaced, true
	}
	_, err := c.catalog.Find(kind.WithVersion("v1"))
	return true, errors.Is(err, apischema.ErrUndefined) && c.mayExist(Key{Group: kind.Group, Kind: kind.Kind})
}

// getResource returns the API resource of kind. For a kind without a CRD, it is derived from the name.
func (c *Cluster) getResource(kind schema.GroupKind) schema.GroupResource {
	if versions := c.catalog.Versions(kind); len(versions) > 0 {
		return versions[0].GroupResource()
	}
	resource, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	return resource.GroupResource()
}
