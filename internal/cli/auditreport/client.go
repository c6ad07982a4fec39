package auditreport

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/cli/listing"
	"github.com/capstan-gitops/capstan/internal/operator/audit"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// An apiResource is a kind that the cluster serves and can list, at its preferred version.
type apiResource struct {
	kind         schema.GroupVersionKind
	name         string
	isNamespaced bool
}

// A clusterClient reads objects of any kind. It uses Protobuf for the built-in ones, which decodes several times faster than JSON.
type clusterClient struct {
	client    client.Client
	resources map[schema.GroupKind]apiResource
	// failedGroups are the API groups whose resources are unknown.
	failedGroups []string
	progress     *listing.Progress
}

func newClusterClient(config *rest.Config, progress *listing.Progress) (*clusterClient, error) {
	resources, failedGroups, err := discoverResources(config)
	if err != nil {
		return nil, err
	}
	if _, found := resources[view.Tenants.GVK.GroupKind()]; !found {
		return nil, fmt.Errorf("this cluster does not serve %s: check the kubeconfig's context", v1beta2.GroupVersion)
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1beta2.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	c, err := client.New(config, client.Options{Scheme: scheme})
	return &clusterClient{client: c, resources: resources, failedGroups: failedGroups, progress: progress}, err
}

// discoverResources returns the kinds that can be audited, and the API groups whose discovery fails, such as that of an unavailable
// metrics server. It returns an error if a workload kind is in one of those groups.
func discoverResources(config *rest.Config) (_ map[schema.GroupKind]apiResource, failedGroups []string, _ error) {
	discoveryClient, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, nil, err
	}
	lists, err := discoveryClient.ServerPreferredResources()
	failures, isPartial := discovery.GroupDiscoveryFailedErrorGroups(err)
	for groupVersion := range failures {
		failedGroups = append(failedGroups, groupVersion.Group)
	}
	hasFailed := func(kind schema.GroupKind) bool { return slices.Contains(failedGroups, kind.Group) }
	if err != nil && (!isPartial || slices.ContainsFunc(audit.WorkloadKinds.UnsortedList(), hasFailed)) {
		return nil, nil, fmt.Errorf("discover the cluster's API resources: %w", err)
	}
	resources := map[schema.GroupKind]apiResource{}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if audit.IsAdmitted(resource) {
				kind := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)
				resources[kind.GroupKind()] = apiResource{kind: kind, name: resource.Name, isNamespaced: resource.Namespaced}
			}
		}
	}
	return resources, failedGroups, nil
}

// newObject returns an empty object of kind, with its Go type if it is built in.
func newObject(kind schema.GroupVersionKind) view.Object {
	typed, err := clientgoscheme.Scheme.New(kind)
	if err != nil {
		return &unstructured.Unstructured{}
	}
	return typed.(view.Object)
}

// listObjects returns the objects of resource in namespace, or in all if it is empty. They have the Go type of prototype.
func (c *clusterClient) listObjects(
	ctx context.Context, resource apiResource, prototype view.Object, namespace string,
) ([]view.Object, error) {
	listPage := func(ctx context.Context, options metav1.ListOptions) (client.ObjectList, error) {
		page, err := c.newList(resource.kind, prototype)
		if err != nil {
			return nil, err
		}
		return page, c.client.List(ctx, page, client.InNamespace(namespace), client.Limit(options.Limit), client.Continue(options.Continue))
	}
	objects, err := listing.List[view.Object](ctx, c.progress, resource.name, listPage, metav1.ListOptions{})
	for _, obj := range objects {
		obj.GetObjectKind().SetGroupVersionKind(resource.kind)
		obj.SetManagedFields(nil)
	}
	return objects, err
}

func (c *clusterClient) newList(kind schema.GroupVersionKind, prototype view.Object) (client.ObjectList, error) {
	kind.Kind += "List"
	var list client.ObjectList
	switch prototype.(type) {
	case *metav1.PartialObjectMetadata:
		list = &metav1.PartialObjectMetadataList{}
	case *unstructured.Unstructured:
		list = &unstructured.UnstructuredList{}
	default:
		typed, err := c.client.Scheme().New(kind)
		if err != nil {
			return nil, err
		}
		list = typed.(client.ObjectList)
	}
	list.GetObjectKind().SetGroupVersionKind(kind)
	return list, nil
}

// getObject adds a cluster-scoped object to v, unless it does not exist.
func (c *clusterClient) getObject(ctx context.Context, v *view.View, source view.Source, name string) error {
	kind := source.Describe().GVK
	obj := source.New()
	if err := c.client.Get(ctx, client.ObjectKey{Name: name}, obj); err != nil {
		return client.IgnoreNotFound(err)
	}
	obj.GetObjectKind().SetGroupVersionKind(kind)
	v.Put(source, obj)
	c.progress.Add(c.resources[kind.GroupKind()].name, 1)
	return nil
}
