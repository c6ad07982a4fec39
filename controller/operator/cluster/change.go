package cluster

import (
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capstan-gitops/capstan/internal/operator/desired"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// EnqueueAffected returns an event handler for kind that enqueues the cluster-scoped objects named by listAffected, which is
// usually a method expression of desired.Change.
func (c *Cluster) EnqueueAffected(kind view.Source, listAffected func(desired.Change, *view.View) []string) handler.EventHandler {
	return MapChange(func(old, obj view.Object) []reconcile.Request {
		return RequestsForNames(listAffected(desired.Change{Kind: kind, Old: old, New: obj}, c.View)...)
	})
}
