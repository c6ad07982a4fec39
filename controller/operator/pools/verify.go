package pools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/controller/operator/cluster"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// +kubebuilder:rbac:groups="",resources=pods;services;persistentvolumeclaims,verbs=list
// +kubebuilder:rbac:groups="",resources=resourcequotas/status,verbs=update

// recountedKinds are the kinds whose usage verifyQuotaUsage recomputes: those that consume compute, storage or addresses.
var recountedKinds = map[schema.GroupResource]client.ObjectList{
	resourcequota.Pods:         &corev1.PodList{},
	resourcequota.Services:     &corev1.ServiceList{},
	resourcequota.VolumeClaims: &corev1.PersistentVolumeClaimList{},
}

// verifyQuotaUsage returns a conflict unless the cached quota is current and its status.used covers the live objects.
// Kubernetes computes usage from a cache, so status.used can omit for minutes a Pod that was admitted just as the
// quota shrank. In that case verifyQuotaUsage also corrects status.used.
func (c *controller) verifyQuotaUsage(ctx context.Context, key client.ObjectKey, quota *corev1.ResourceQuota) error {
	if err := verifyCached(ctx, c.Cluster, view.ResourceQuotas, key, quota); err != nil || quota == nil {
		return err
	}
	corrected := quota.DeepCopy()
	for kind, empty := range recountedKinds {
		isConsumedByKind := func(name corev1.ResourceName) bool { return resourcequota.GetGroupResource(name) == kind }
		if !slices.ContainsFunc(quotav1.ResourceNames(quota.Status.Hard), isConsumedByKind) {
			continue
		}
		used, err := c.computeUsage(ctx, quota, kind, empty.DeepCopyObject().(client.ObjectList))
		if err != nil {
			return fmt.Errorf("count the %s in namespace %s: %w", kind, quota.Namespace, err)
		}
		corrected.Status.Used = quotav1.Max(corrected.Status.Used, quotav1.RemoveZeros(used))
	}
	if quotav1.Equals(corrected.Status.Used, quota.Status.Used) {
		return nil
	}
	return errors.Join(c.UpdateStatus(ctx, view.ResourceQuotas, quota, corrected), newConflictError(view.ResourceQuotas, key))
}

func (c *controller) computeUsage(ctx context.Context, quota *corev1.ResourceQuota, kind schema.GroupResource,
	list client.ObjectList) (corev1.ResourceList, error) {
	if err := c.Client.List(ctx, list, client.InNamespace(quota.Namespace)); err != nil {
		return nil, err
	}
	objects, err := meta.ExtractList(list)
	if err != nil {
		return nil, err
	}
	return resourcequota.SumUsage(quota, kind, objects, time.Now())
}

// verifyCached returns a conflict if the object on the API server differs from cached, which is nil if the cache has none.
func verifyCached[T any, P interface {
	*T
	view.Object
}](ctx context.Context, c *cluster.Cluster, kind *view.Kind[P], key client.ObjectKey, cached P) error {
	live := &metav1.PartialObjectMetadata{}
	live.SetGroupVersionKind(kind.GVK)
	if err := c.Client.Get(ctx, key, live); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("read %s %s: %w", kind.GVK.Kind, key, err)
	}
	isAbsent := live.UID == "" || kind.Selector != nil && !kind.Selector.Matches(labels.Set(live.Labels))
	if cached == nil && isAbsent || cached != nil && cached.GetResourceVersion() == live.ResourceVersion {
		return nil
	}
	return newConflictError(kind, key)
}

// newConflictError returns a 409 Conflict, which makes the controller reconcile the pool again.
func newConflictError(kind view.Source, key client.ObjectKey) error {
	return apierrors.NewConflict(schema.GroupResource{Resource: kind.Describe().GVK.Kind}, key.Name,
		errors.New("the object changed while the pool was being reconciled"))
}
