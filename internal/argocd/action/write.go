package action

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capstan-gitops/capstan/internal/argocd/lua"
	"github.com/capstan-gitops/capstan/internal/kube/mergepatch"
)

const fieldManager = "capstan-action"

// identityScript returns obj as the conversion to and from Lua changes it.
var identityScript = &lua.Script{Source: "return obj"}

// applyChanges validates all changes, then applies them in order. It returns the writes that succeeded.
func (r *Runner) applyChanges(ctx context.Context, live *unstructured.Unstructured, changes []lua.Change) ([]Write, error) {
	var err error
	planned := make([]Write, len(changes))
	for i, change := range changes {
		write := Write{Operation: change.Operation, Object: &unstructured.Unstructured{Object: change.Object}}
		if write.Operation == lua.Create {
			write.Warnings = lua.FindEmptyListWarnings(change.Object, nil)
			err = r.createObject(ctx, write.Object, true)
		} else {
			write.Patch, err = buildMergePatch(ctx, live, write.Object)
		}
		if err != nil {
			return nil, err
		}
		if write.Operation == lua.Patch {
			var patchedFields map[string]any
			if err := json.Unmarshal([]byte(write.Patch), &patchedFields); err != nil {
				return nil, err
			}
			write.Warnings = lua.FindEmptyListWarnings(patchedFields, live.Object)
		}
		planned[i] = write
	}

	// Only the first write has a resourceVersion precondition, because the action cannot be retried after it.
	var applied []Write
	version := live.GetResourceVersion()
	for _, write := range planned {
		if write.Operation == lua.Create {
			err = r.createObject(ctx, write.Object, r.DryRun)
		} else {
			err = r.patchObject(ctx, live, write.Patch, version)
		}
		if err != nil {
			return applied, err
		}
		applied = append(applied, write)
		version = ""
	}
	return applied, nil
}

func buildMergePatch(ctx context.Context, live, result *unstructured.Unstructured) (string, error) {
	isSameObject := result.GroupVersionKind() == live.GroupVersionKind() &&
		result.GetNamespace() == live.GetNamespace() && result.GetName() == live.GetName()
	if !isSameObject {
		return "", fmt.Errorf("an action can patch only its own object, not %s %s", result.GetKind(), result.GetName())
	}
	roundTripped, err := lua.Runtime{}.RunAction(ctx, identityScript, live.Object, nil)
	if err != nil {
		return "", err
	}
	patch, err := mergepatch.Create(roundTripped[0].Object, result.Object)
	return string(patch), err
}

func (r *Runner) createObject(ctx context.Context, obj *unstructured.Unstructured, dryRun bool) error {
	client, err := r.newResourceClient(obj)
	if err != nil {
		return err
	}
	created, err := client.Create(ctx, obj, metav1.CreateOptions{FieldManager: fieldManager, DryRun: buildDryRunOption(dryRun)})
	if err == nil && !dryRun {
		obj.SetName(created.GetName()) // The name may come from generateName.
	}
	return err
}

// patchObject sends the status of patch to the status subresource, if there is one, and the other fields to the object.
func (r *Runner) patchObject(ctx context.Context, live *unstructured.Unstructured, patch, version string) error {
	client, err := r.newResourceClient(live)
	if err != nil {
		return err
	}
	sendPatch := func(fields map[string]any, subresources ...string) error {
		body := (&unstructured.Unstructured{Object: fields}).DeepCopy()
		if version != "" {
			body.SetResourceVersion(version)
		}
		encoded, err := json.Marshal(body.Object)
		if err != nil {
			return err
		}
		options := metav1.PatchOptions{
			FieldManager: fieldManager,
			DryRun:       buildDryRunOption(r.DryRun),
			// Scripts add a placeholder field to empty list elements, which the API server must prune.
			FieldValidation: metav1.FieldValidationIgnore,
		}
		_, err = client.Patch(ctx, live.GetName(), types.MergePatchType, encoded, options, subresources...)
		return err
	}

	var fields map[string]any
	if err := json.Unmarshal([]byte(patch), &fields); err != nil {
		return err
	}
	if status, changed := fields["status"]; changed {
		err := sendPatch(map[string]any{"status": status}, "status")
		switch {
		case err == nil:
			delete(fields, "status")
			version = ""
		case !apierrors.IsNotFound(err):
			return err
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return sendPatch(fields)
}

func buildDryRunOption(dryRun bool) []string {
	if dryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}
