package syncer

import (
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
)

var dryRunAll = []string{metav1.DryRunAll}

func (it *item) newResourceClient() dynamic.ResourceInterface {
	return it.watcher.kind.newResourceClient(it.watcher.cluster.client, it.key.Namespace)
}

// replaceItem updates the live object with the manifest, which discards the fields of other managers.
func (c *cluster) replaceItem(ctx context.Context, it *item) (*unstructured.Unstructured, error) {
	live := it.getLive()
	if !live.exists() || !live.tracked {
		return c.applyItem(ctx, it, nil)
	}
	// Adding a missing declared-fields annotation must not reset the fields of other managers.
	if it.isApplied(live) && getAnnotation(live.Unstructured, v1beta2.AnnotationDeclaredFields) == "" {
		return c.applyItem(ctx, it, nil)
	}
	object := syncorder.CopyForApply(it.getDesiredObject(live.Unstructured))
	object.SetResourceVersion(live.version)
	object.SetFinalizers(live.GetFinalizers())
	options := metav1.UpdateOptions{FieldManager: c.owner.manager, FieldValidation: metav1.FieldValidationStrict}
	return it.newResourceClient().Update(ctx, object, options)
}

// patchMetadata sends metadata as a merge patch of the object name, under the sync's field manager.
func (c *cluster) patchMetadata(
	ctx context.Context, client dynamic.ResourceInterface, name string, metadata any, dryRun []string,
) (*unstructured.Unstructured, error) {
	patch, err := json.Marshal(map[string]any{"metadata": metadata})
	if err != nil {
		return nil, err
	}
	return client.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: c.owner.manager, DryRun: dryRun})
}

// deleteForRecreate deletes an object whose update failed as invalid with updateErr, if creating it would be valid.
// Otherwise it returns updateErr.
func (c *cluster) deleteForRecreate(ctx context.Context, it *item, updateErr error) error {
	live := it.getLive()
	if !apierrors.IsInvalid(updateErr) || !live.exists() || !live.tracked {
		return updateErr
	}
	// The API server validates an object before it checks whether the name exists.
	_, err := it.newResourceClient().Create(ctx, it.object, metav1.CreateOptions{DryRun: dryRunAll})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return updateErr
	}
	if err := c.deleteObject(ctx, it, live.Unstructured); err != nil {
		return err
	}
	return waitError("it is being deleted, to be created again")
}

// deleteObject deletes an object on the condition that it still has the UID and resourceVersion of evaluated.
func (c *cluster) deleteObject(ctx context.Context, it *item, evaluated *unstructured.Unstructured) error {
	// Foreground deletion waits for the garbage collector, so it is used only for the kinds that own Pods.
	propagation := metav1.DeletePropagationBackground
	if it.key.Group == "apps" || it.key.Group == "batch" {
		propagation = metav1.DeletePropagationForeground
	}
	err := it.newResourceClient().Delete(ctx, it.key.Name, metav1.DeleteOptions{
		PropagationPolicy: &propagation,
		Preconditions:     &metav1.Preconditions{UID: new(evaluated.GetUID()), ResourceVersion: new(evaluated.GetResourceVersion())},
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// recordWrite stores the response to a write in the watch cache, and returns what the write did.
func (it *item) recordWrite(stored *unstructured.Unstructured) Action {
	action := Updated
	before := it.comparedLive
	entries, _, _ := unstructured.NestedFieldNoCopy(stored.Object, "metadata", "managedFields")
	managers, _ := entries.([]any)
	if before.exists() && before.version == stored.GetResourceVersion() {
		action = Unchanged
	} else if !before.exists() && len(managers) <= 1 {
		action = Created
	}
	it.recordConverged(stored)
	it.watcher.Assume(stored)
	return action
}
