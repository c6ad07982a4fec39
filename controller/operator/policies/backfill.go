package policies

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/policy"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// +kubebuilder:rbac:groups="",resources=pods;services,verbs=list;patch

const pageSize = 500

// backfillNamespace replaces the previous managed metadata with the desired metadata, on ns and on the objects in it.
func (r *RuleReconciler) backfillNamespace(
	ctx context.Context, ns *corev1.Namespace, metadata policy.DesiredMetadata, previous []policy.ManagedMetadata,
) error {
	if len(previous) == 0 {
		return nil
	}
	// The webhook configuration is synced first, so that admission mutates the objects that are created after the list.
	err := errors.Join(r.webhookConfig.Sync(ctx), r.Patch(ctx, view.Namespaces, ns, metadata.Namespace))
	if err != nil {
		return err
	}

	visited := sets.New(view.Namespaces.GVK.GroupKind())
	for _, managed := range previous {
		if kind := managed.GVK(); !visited.Has(kind.GroupKind()) {
			visited.Insert(kind.GroupKind())
			err = errors.Join(err, r.backfillKind(ctx, ns.Name, kind, metadata, previous))
		}
	}
	return err
}

func (r *RuleReconciler) backfillKind(
	ctx context.Context, namespace string, kind schema.GroupVersionKind, metadata policy.DesiredMetadata, previous []policy.ManagedMetadata,
) error {
	mapping, err := r.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	switch {
	case meta.IsNoMatchError(err):
		return nil // A kind that is not served has no objects.
	case err != nil:
		return fmt.Errorf("look up %s: %w", kind.GroupKind(), err)
	case mapping.Scope.Name() == meta.RESTScopeNameRoot:
		return fmt.Errorf("%s is cluster-scoped, so rules cannot manage its metadata", kind.GroupKind())
	}

	for continueToken := ""; ; {
		page := &metav1.PartialObjectMetadataList{}
		page.SetGroupVersionKind(mapping.GroupVersionKind.GroupVersion().WithKind(kind.Kind + "List"))
		listErr := r.Client.List(ctx, page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(continueToken))
		err = errors.Join(err, client.IgnoreNotFound(listErr))
		for i := range page.Items {
			page.Items[i].SetGroupVersionKind(mapping.GroupVersionKind)
			// A failed patch does not stop the others. Only the first error is reported.
			err = cmp.Or(err, r.backfillObject(ctx, &page.Items[i], metadata, previous))
		}
		continueToken = page.Continue
		if continueToken == "" {
			break
		}
	}

	if apierrors.IsForbidden(err) {
		return fmt.Errorf("to give existing objects their managed metadata, the operator needs list and patch on %q in the API group %q: "+
			`add them to a ClusterRole labelled capstan.dev/aggregate-to-operator="true" (%w)`,
			mapping.Resource.Resource, mapping.Resource.Group, err)
	}
	return err
}

func (r *RuleReconciler) backfillObject(
	ctx context.Context, obj *metav1.PartialObjectMetadata, metadata policy.DesiredMetadata, previous []policy.ManagedMetadata,
) error {
	if obj.DeletionTimestamp != nil || obj.Labels[v1beta2.LabelManagedBy] == v1beta2.ManagedByController {
		return nil
	}
	updated := obj.DeepCopy()
	metadata.Backfill(&updated.ObjectMeta, obj.GroupVersionKind(), previous)
	if equality.Semantic.DeepEqual(obj, updated) {
		return nil
	}
	patch := client.MergeFromWithOptions(obj, client.MergeFromWithOptimisticLock{})
	if err := r.Client.Patch(ctx, updated, patch); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("patch %s %s: %w", obj.Kind, obj.Name, err)
	}
	return nil
}
