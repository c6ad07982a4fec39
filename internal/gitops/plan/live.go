package plan

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/apischema"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

// Live is the state of a cluster, limited to the kinds that affect a plan. Run modifies it, so it cannot be reused.
type Live struct {
	catalog  *apischema.Catalog
	objects  []*unstructured.Unstructured
	settings operatorSettings
	mapper   meta.RESTMapper
	// tenants are those of the cluster and of the manifests.
	tenants []*v1beta2.Tenant
	// forbiddenKinds maps each kind that the caller may not list to the API server's error.
	forbiddenKinds map[schema.GroupKind]error
}

func (l *Live) isServed(gvk schema.GroupVersionKind) bool {
	_, err := l.mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	return err == nil
}

// warnOfTrackingConflicts reports the declared objects that both a sync and Argo CD track.
// It must run before the live objects are loaded into the simulator, which removes their managedFields.
func (p *planner) warnOfTrackingConflicts() {
	conflicts := syncorder.TrackingConflicts{}
	for _, object := range p.Live.objects {
		if key := objectkey.FromObject(object); p.head.byKey[key] != nil {
			conflicts.Add(key, syncorder.FindTrackingConflict(object))
		}
	}
	p.addFindings(Warning, nil, conflicts.FormatWarnings())
}

// clone returns a copy of l that another simulator can load.
func (l *Live) clone() *Live {
	clone := *l
	clone.objects = make([]*unstructured.Unstructured, len(l.objects))
	for i, object := range l.objects {
		clone.objects[i] = object.DeepCopy()
	}
	return &clone
}
