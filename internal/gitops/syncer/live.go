package syncer

import (
	"context"
	"fmt"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/hook"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/managedfields"
)

// liveObject is one state of an object in the cluster. It is never modified.
type liveObject struct {
	*unstructured.Unstructured // without its status and managed fields

	version     string
	tracked     bool
	digest      string
	ownedFields managedfields.Fields
	health      *health.HealthStatus
	terminating bool
	// managedFields decide which fields an update must take from other managers.
	managedFields []metav1.ManagedFieldsEntry
	// trackingConflict is set if Argo CD also tracks the object.
	trackingConflict syncorder.TrackingConflict
	// deleted marks the last state of a deleted object.
	deleted bool
}

func (o *liveObject) exists() bool {
	return o != nil && !o.deleted
}

func (o *liveObject) isProgressing() bool {
	return o.exists() && o.health != nil && o.health.Status == health.HealthStatusProgressing
}

// watchManager watches the objects with a sync's label, in the kinds that the sync uses.
type watchManager struct {
	cluster   *cluster
	getHealth HealthFunc
	changed   chan struct{}

	running map[watchScope]*watcher
	// perNamespaceKinds are the kinds for which a cluster-wide watch is forbidden.
	perNamespaceKinds map[apiKind]bool
}

type watchScope struct {
	kind      apiKind
	namespace string // empty for all namespaces
}

func newWatchManager(c *cluster, getHealth HealthFunc) *watchManager {
	return &watchManager{
		cluster:           c,
		getHealth:         getHealth,
		changed:           make(chan struct{}, 1),
		running:           map[watchScope]*watcher{},
		perNamespaceKinds: map[apiKind]bool{},
	}
}

// ensureWatcher returns a watcher that covers kind in namespace, and starts one if necessary.
func (m *watchManager) ensureWatcher(ctx context.Context, kind apiKind, namespace string) (*watcher, error) {
	scope := watchScope{kind: kind}
	if m.perNamespaceKinds[kind] {
		scope.namespace = namespace
	}
	if w := m.running[scope]; w != nil {
		return w, nil
	}
	w, err := m.startWatcher(ctx, scope)
	if apierrors.IsForbidden(err) && scope.namespace != namespace {
		m.perNamespaceKinds[kind] = true
		return m.ensureWatcher(ctx, kind, namespace)
	}
	if err != nil {
		return nil, err
	}
	m.running[scope] = w
	return w, nil
}

// retainWatchers stops the watchers that are not needed.
func (m *watchManager) retainWatchers(needed func(*watcher) bool) {
	for scope, w := range m.running {
		if !needed(w) {
			w.stop()
			delete(m.running, scope)
		}
	}
}

func (m *watchManager) stopAll() {
	m.retainWatchers(func(*watcher) bool { return false })
}

func (m *watchManager) notify() {
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

// newLiveObject converts an object from the API server. It modifies object and retains it.
func (m *watchManager) newLiveObject(object *unstructured.Unstructured) *liveObject {
	live := &liveObject{
		Unstructured: object, version: object.GetResourceVersion(), terminating: object.GetDeletionTimestamp() != nil,
		tracked: getOwnerID(object) == m.cluster.owner.id, digest: getAnnotation(object, v1beta2.AnnotationDigest),
		managedFields: object.GetManagedFields(), trackingConflict: syncorder.FindTrackingConflict(object),
	}
	live.ownedFields = managedfields.GetAppliedFields(m.cluster.owner.manager, live.managedFields)
	object.SetManagedFields(nil)
	if live.terminating && hook.IsHook(object) {
		object.SetDeletionTimestamp(nil) // Report the result of a hook that is deleted on completion, not its deletion.
	}
	live.health = m.getHealth(object)
	if live.health == nil && object.GroupVersionKind().GroupKind() == groupkind.CRD {
		live.health = getCRDHealth(object)
	}
	delete(object.Object, "status")
	return live
}

func getCRDHealth(crd *unstructured.Unstructured) *health.HealthStatus {
	conditions, _, _ := unstructured.NestedSlice(crd.Object, "status", "conditions")
	status := &health.HealthStatus{Status: health.HealthStatusProgressing, Message: "its kind is not served yet"}
	for _, entry := range conditions {
		condition, _ := entry.(map[string]any)
		switch {
		case condition["type"] == "NamesAccepted" && condition["status"] == "False":
			return &health.HealthStatus{Status: health.HealthStatusDegraded, Message: fmt.Sprint(condition["message"])}
		case condition["type"] == "Established" && condition["status"] == "True":
			status = &health.HealthStatus{Status: health.HealthStatusHealthy}
		}
	}
	return status
}
