// Package action runs Lua actions on the objects of a cluster, as Argo CD's
// server does: it reads the object, runs the script, and applies the result.
//
// It differs in two ways. A patch has a resourceVersion precondition, and the action
// is retried on a conflict. Values that the conversion to Lua loses, such as null,
// are not part of the patch.
package action

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/capstan-gitops/capstan/internal/argocd/lua"
)

// A Runner runs the actions of a library on one cluster.
type Runner struct {
	Client  dynamic.Interface
	Mapper  meta.RESTMapper
	Scripts *lua.Library
	// DryRun makes every write a server-side dry run.
	DryRun bool
}

// A Write is a change that an action made.
type Write struct {
	Operation lua.Operation
	Object    *unstructured.Unstructured
	// Patch is the JSON merge patch if Operation is lua.Patch. It is "{}" if nothing changed.
	Patch string
	// Warnings name the empty tables that were sent as lists.
	Warnings []string
}

// IsDenial reports whether err is a denial by the script or the API server, and not a transport error.
func IsDenial(err error) bool {
	_, raised := errors.AsType[*lua.Error](err)
	return raised || apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsAlreadyExists(err)
}

// List returns the actions that Argo CD would offer for an object.
func (r *Runner) List(ctx context.Context, obj *unstructured.Unstructured) ([]lua.Action, error) {
	return lua.Runtime{}.DiscoverActions(ctx, r.Scripts.FindDiscovery(lua.GetKind(obj.Object)), obj.Object)
}

// Run runs the named action on obj, which must be freshly read. As in Argo CD, nothing is
// rolled back: with an error it also returns the writes that succeeded.
func (r *Runner) Run(ctx context.Context, name string, obj *unstructured.Unstructured, params map[string]string) ([]Write, error) {
	script := r.Scripts.FindAction(lua.GetKind(obj.Object), name)
	if script == nil {
		return nil, r.newUnknownActionError(ctx, name, obj)
	}
	if len(params) > 0 {
		available, err := r.List(ctx, obj)
		if err != nil {
			return nil, fmt.Errorf("discover the parameters of action %q: %w", name, err)
		}
		if err := validateParams(name, script.Source, available, params); err != nil {
			return nil, err
		}
	}
	client, err := r.newResourceClient(obj)
	if err != nil {
		return nil, err
	}

	backoff := retry.DefaultRetry
	backoff.Steps = 20 // A controller that is reconciling obj can cause several consecutive conflicts.
	var writes []Write
	isRetryable := func(err error) bool { return apierrors.IsConflict(err) && writes == nil }
	isRetry := false
	err = retry.OnError(backoff, isRetryable, func() error {
		if isRetry {
			latest, err := client.Get(ctx, obj.GetName(), metav1.GetOptions{})
			if err != nil {
				return err
			}
			obj = latest
		}
		isRetry = true
		changes, err := lua.Runtime{}.RunAction(ctx, script, obj.Object, params)
		if err != nil {
			return err
		}
		writes, err = r.applyChanges(ctx, obj, changes)
		return err
	})
	return writes, err
}

func (r *Runner) newUnknownActionError(ctx context.Context, name string, obj *unstructured.Unstructured) error {
	available, err := r.List(ctx, obj)
	if len(available) == 0 {
		return errors.Join(fmt.Errorf("%s %s has no actions", obj.GetKind(), obj.GetName()), err)
	}
	names := make([]string, len(available))
	for i, action := range available {
		names[i] = action.Name
	}
	return fmt.Errorf("%s has no action %q: it has %s", obj.GetKind(), name, strings.Join(names, ", "))
}

func (r *Runner) newResourceClient(obj *unstructured.Unstructured) (dynamic.ResourceInterface, error) {
	kind := obj.GroupVersionKind()
	mapping, err := r.Mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return r.Client.Resource(mapping.Resource), nil
	}
	return r.Client.Resource(mapping.Resource).Namespace(obj.GetNamespace()), nil
}
