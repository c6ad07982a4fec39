package migrate

import (
	"context"
	"fmt"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

// checkCluster prints every finding before it fails, so that one run shows all that must be corrected.
func (t *takeover) checkCluster(ctx context.Context, _ []object) error {
	if err := t.requireClusterAdmin(ctx); err != nil {
		return err
	}
	p, err := t.observePreflight(ctx)
	if err != nil {
		return err
	}
	for _, message := range p.listWarnings() {
		t.printLine("  warning: %s", message)
	}
	errorMessages := p.listErrors()
	for _, message := range errorMessages {
		t.printLine("  error: %s", message)
	}
	if err := checkDefinitions(ctx, t.client, t.definitions, indentedWriter{t.out}); err != nil {
		return err
	}
	if len(errorMessages) > 0 {
		return fmt.Errorf("%w: the check found %d error(s), so this run changed nothing", ErrBlocked, len(errorMessages))
	}
	t.printLine("  no stored value of %d CRD(s) would be lost", len(t.definitions))
	return nil
}

// requireClusterAdmin returns an error unless the caller has every permission. A missing one could otherwise stop the takeover
// after Capsule has been fenced.
func (t *takeover) requireClusterAdmin(ctx context.Context) error {
	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{Verb: "*", Group: "*", Resource: "*"}
	if err := t.client.Create(ctx, review); err != nil {
		return fmt.Errorf("review the caller's permissions: %w", err)
	}
	if !review.Status.Allowed && !t.DryRun {
		return fmt.Errorf("%w: the caller must be a cluster administrator", ErrBlocked)
	}
	return nil
}

func (t *takeover) observePreflight(ctx context.Context) (*preflight, error) {
	p := &preflight{state: t.state}
	for kind, objects := range map[schema.GroupKind]*[]object{
		{Group: currentGroupVersion.Group, Kind: "CapsuleConfiguration"}: &p.configurations,
		{Group: currentGroupVersion.Group, Kind: "GlobalTenantResource"}: &p.globalReplications,
		namespaceKind.GroupKind(): &p.namespaces,
	} {
		var err error
		*objects, err = t.listIfServed(ctx, kind)
		if err != nil {
			return nil, err
		}
	}
	for _, key := range listGitOpsOwnerKeys(t.workloads) {
		owners, err := t.listIfServed(ctx, key.GroupKind(), client.InNamespace(key.Namespace), client.MatchingFields{"metadata.name": key.Name})
		if err != nil {
			return nil, err
		}
		p.gitOpsOwners = append(p.gitOpsOwners, owners...)
	}
	_, err := t.client.RESTMapper().RESTMapping(schema.GroupKind{Group: currentGroupVersion.Group, Kind: "ProxySetting"})
	p.hasProxy = err == nil
	p.reserved, err = t.listManagedObjects(ctx, managedByResources)
	return p, err
}

func (t *takeover) listIfServed(ctx context.Context, kind schema.GroupKind, options ...client.ListOption) ([]object, error) {
	mapping, err := t.client.RESTMapper().RESTMapping(kind)
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return listObjects(ctx, t.client, []schema.GroupVersionKind{mapping.GroupVersionKind}, matchAll, options...)
}

// listManagedObjects returns the objects of every kind whose v1beta2.LabelManagedBy is value. It prints a warning for a kind that it
// cannot list, so that an unrelated API that is unavailable does not prevent a takeover.
func (t *takeover) listManagedObjects(ctx context.Context, value string) ([]object, error) {
	resourceLists, err := t.discovery.ServerPreferredResources()
	if discovery.IsGroupDiscoveryFailedError(err) {
		t.printLine("  warning: %v", err)
	} else if err != nil {
		return nil, err
	}
	selector := client.MatchingLabels{v1beta2.LabelManagedBy: value}
	var managed []object
	for _, resourceList := range resourceLists {
		for _, resource := range resourceList.APIResources {
			// Events are numerous, and only a stored kind can be watched.
			if !slices.Contains(resource.Verbs, "watch") || resource.Kind == "Event" {
				continue
			}
			kind := schema.FromAPIVersionAndKind(resourceList.GroupVersion, resource.Kind)
			objects, err := listObjects(ctx, t.client, []schema.GroupVersionKind{kind}, matchAll, selector)
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			if err != nil {
				t.printLine("  warning: %v", err)
			}
			managed = append(managed, objects...)
		}
	}
	return managed, nil
}
