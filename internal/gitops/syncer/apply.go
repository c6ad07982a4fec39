package syncer

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/managedfields"
	"github.com/capstan-gitops/capstan/internal/kube/mergepatch"
)

// createOnlyVersion is a resourceVersion that no object has. The API server ignores it
// when an apply creates the object, and returns a conflict when the object exists.
const createOnlyVersion = "1"

// applyItem sends an item by server-side apply, and returns the object as stored.
//
// An object that is not in the watch cache is assumed to be new, which costs one request.
// If it does exist, that request changes nothing, and the object is read and adopted.
func (c *cluster) applyItem(ctx context.Context, it *item, dryRun []string) (*unstructured.Unstructured, error) {
	var stored *unstructured.Unstructured
	var err error
	live := it.getLive()
	if live.exists() && live.tracked {
		stored, err = c.updateObject(ctx, it, live.Unstructured, live.managedFields, dryRun)
	} else {
		stored, err = c.sendApply(ctx, it, it.object, createOnlyVersion, dryRun)
	}
	if !apierrors.IsConflict(err) {
		return stored, err
	}
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		current, err := it.newResourceClient().Get(ctx, it.key.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			stored, err = c.sendApply(ctx, it, it.object, createOnlyVersion, dryRun)
			return err
		}
		if err != nil {
			return err
		}
		if err := c.owner.checkAdoptable(current); err != nil {
			return err
		}
		stored, err = c.updateObject(ctx, it, current, current.GetManagedFields(), dryRun)
		return err
	})
	return stored, err
}

// updateObject applies an item to live. It first takes sole ownership of the fields to remove,
// which changes no value, so the apply makes the whole change at once and a workload rolls out once.
func (c *cluster) updateObject(
	ctx context.Context, it *item, live *unstructured.Unstructured, managedFields []metav1.ManagedFieldsEntry, dryRun []string,
) (*unstructured.Unstructured, error) {
	previous := getAnnotation(live, v1beta2.AnnotationDeclaredFields)
	change := managedfields.Change{
		Manager: c.owner.manager, Desired: it.getDesiredObject(live), Live: live, ManagedFields: managedFields,
		Previous: managedfields.ParseDeclaration(previous), Adopting: getOwnerID(live) != c.owner.id,
	}
	if isCordonHeld(live) {
		change.Retained = []fieldpath.Path{fieldpath.MakePathOrDie("spec", "cordoned")}
	}
	removal, err := managedfields.PlanRemoval(change)
	if err != nil {
		return nil, err
	}

	version := live.GetResourceVersion()
	switch {
	case removal.ManagedFields == nil:
		// The precondition protects the previous declaration, which the apply overwrites.
		if !change.Adopting && previous == getAnnotation(it.object, v1beta2.AnnotationDeclaredFields) {
			version = ""
		}
	case dryRun != nil:
		return c.previewRemoval(ctx, it, change, removal.Paths)
	default:
		metadata := map[string]any{"managedFields": removal.ManagedFields, "resourceVersion": version}
		patched, err := c.patchMetadata(ctx, it.newResourceClient(), it.key.Name, metadata, nil)
		if apierrors.IsNotFound(err) {
			return c.sendApply(ctx, it, it.object, createOnlyVersion, nil)
		}
		if err != nil {
			return nil, err
		}
		version = patched.GetResourceVersion()
	}
	return c.sendApply(ctx, it, change.Desired, version, dryRun)
}

// sendApply applies object with resourceVersion as its precondition, unless that is empty.
func (c *cluster) sendApply(
	ctx context.Context, it *item, object *unstructured.Unstructured, resourceVersion string, dryRun []string,
) (*unstructured.Unstructured, error) {
	options := metav1.ApplyOptions{FieldManager: c.owner.manager, DryRun: dryRun, Force: resourceVersion != createOnlyVersion}
	object = syncorder.CopyForApply(object)
	object.SetResourceVersion(resourceVersion)
	stored, err := it.newResourceClient().Apply(ctx, it.key.Name, object, options)
	if err == nil || apierrors.IsConflict(err) {
		return stored, err
	}
	withoutNulls := syncorder.RemoveRejectedNulls(object, err)
	if withoutNulls != nil {
		return it.newResourceClient().Apply(ctx, it.key.Name, withoutNulls, options)
	}
	if !strings.Contains(err.Error(), "duplicate entries") {
		return nil, err
	}
	duplicates := syncorder.FindDuplicateKeys(object)
	if len(duplicates) > 0 {
		return nil, &terminalError{ReasonApplyFailed, strings.Join(duplicates, "; ")}
	}
	return nil, err
}

// previewRemoval is the dry run of an update that needs an ownership transfer. A dry run cannot store
// the transfer, so the result is computed here and sent as a merge patch, for defaulting and admission.
func (c *cluster) previewRemoval(
	ctx context.Context, it *item, change managedfields.Change, paths *fieldpath.Set,
) (*unstructured.Unstructured, error) {
	result, err := c.sendApply(ctx, it, change.Desired, change.Live.GetResourceVersion(), dryRunAll)
	if err == nil {
		result, err = c.previewContent(ctx, it, change.Live, managedfields.RemovePaths(extractContent(result), paths))
	}
	if !apierrors.IsInvalid(err) && !apierrors.IsForbidden(err) {
		return result, err
	}
	// The apply still had the fields at paths, which may be the cause. This merge is less exact: it replaces lists.
	remaining := &unstructured.Unstructured{Object: managedfields.RemovePaths(extractContent(change.Live), paths)}
	merged, err := mergepatch.Apply(remaining, change.Desired)
	if err != nil {
		return nil, err
	}
	return c.previewContent(ctx, it, change.Live, extractContent(merged))
}

// previewContent returns the result of a dry-run patch from live to expected.
func (c *cluster) previewContent(
	ctx context.Context, it *item, live *unstructured.Unstructured, expected map[string]any,
) (*unstructured.Unstructured, error) {
	patch, err := mergepatch.Create(extractContent(live), expected)
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{FieldManager: c.owner.manager, DryRun: dryRunAll}
	return it.newResourceClient().Patch(ctx, it.key.Name, types.MergePatchType, patch, options)
}
