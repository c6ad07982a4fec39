package plan

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/pager"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/apischema"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
	"github.com/capstan-gitops/capstan/internal/operator/registry"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// clusterReader fills a Live. Reading the objects of one kind can queue further kinds, which they refer to.
type clusterReader struct {
	Live
	dynamicClient  dynamic.Interface
	metadataClient metadata.Interface
	seen           sets.Set[schema.GroupKind]
	queue          []*meta.RESTMapping
}

// ReadCluster lists the kinds that the operator reads, the kinds of manifests, and the kinds that a rule evaluates, a quota counts or
// a replication copies. It sends only get and list requests, and reads only the metadata of Secrets.
func ReadCluster(ctx context.Context, config *rest.Config, manifests []manifest.Object) (*Live, error) {
	config = rest.CopyConfig(config)
	config.WarningHandler = rest.NoWarnings{}
	discoveryClient, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	served, err := restmapper.GetAPIGroupResources(discoveryClient)
	if err != nil {
		return nil, fmt.Errorf("discover the cluster's API resources: %w", err)
	}
	r := &clusterReader{
		catalog:        &apischema.Catalog{},
		forbiddenKinds: map[schema.GroupKind]error{},
		mapper:         restmapper.NewDiscoveryRESTMapper(served),
		// These constructors cannot fail for a config that discoveryClient accepted.
		dynamicClient:  dynamic.NewForConfigOrDie(config),
		metadataClient: metadata.NewForConfigOrDie(config),
		seen:           sets.New[schema.GroupKind](),
	}

	r.enqueueKind(view.Tenants.GVK)
	if len(r.queue) == 0 {
		return nil, fmt.Errorf("this cluster does not serve %s: omit --cluster, or check the kubeconfig's context", v1beta2.GroupVersion)
	}
	for _, source := range registry.Sources() {
		if !source.Describe().IsOnDemand {
			r.enqueueKind(source.Describe().GVK)
		}
	}
	for _, kind := range []string{"Pod", "PersistentVolumeClaim"} {
		r.enqueueKind(corev1.SchemeGroupVersion.WithKind(kind))
	}
	for _, object := range manifests {
		r.enqueueKind(object.GroupVersionKind())
		r.enqueueReferencedKinds(object.Unstructured)
		if kind, _, defines := syncorder.GetDefinedKind(object.Unstructured); defines {
			r.enqueueKind(kind.WithVersion(""))
		}
	}

	if err := r.readQueuedKinds(ctx); err != nil {
		return nil, err
	}
	r.enqueueAuditedKinds(served)
	if err := r.readQueuedKinds(ctx); err != nil {
		return nil, err
	}
	r.defineRemainingKinds(served)
	if err := r.readOperatorSettings(ctx); err != nil {
		return nil, err
	}
	return &r.Live, nil
}

func (r *clusterReader) readQueuedKinds(ctx context.Context) error {
	for ; len(r.queue) > 0; r.queue = r.queue[1:] {
		if err := r.readKind(ctx, r.queue[0]); err != nil {
			return err
		}
	}
	return nil
}

func (r *clusterReader) readKind(ctx context.Context, mapping *meta.RESTMapping) error {
	gvk := mapping.GroupVersionKind
	if _, err := r.catalog.Find(gvk); err != nil {
		r.defineKind(ctx, mapping)
	}
	if kind := gvk.GroupKind(); kind == groupkind.CRD || kind == ledger.Ledgers.GVK.GroupKind() {
		return nil // defineKind gets the required CRDs individually, and the simulator recomputes the ledgers.
	}

	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if gvk == corev1.SchemeGroupVersion.WithKind("Secret") {
			return r.metadataClient.Resource(mapping.Resource).List(ctx, options)
		}
		return r.dynamicClient.Resource(mapping.Resource).List(ctx, options)
	}
	err := pager.New(list).EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(listed runtime.Object) error {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(listed)
		object := &unstructured.Unstructured{Object: content}
		object.SetGroupVersionKind(gvk)
		r.enqueueReferencedKinds(object)
		r.objects = append(r.objects, object)
		return err
	})

	isRequired := gvk.Group == v1beta2.GroupVersion.Group || gvk == view.Namespaces.GVK || gvk == view.ResourceQuotas.GVK
	if apierrors.IsForbidden(err) && !isRequired {
		r.forbiddenKinds[gvk.GroupKind()] = err
	} else if err != nil && (isRequired || !apierrors.IsNotFound(err)) { // A CRD may have been deleted since discovery.
		return fmt.Errorf("list %s: %w", mapping.Resource.GroupResource(), err)
	}
	return nil
}

// defineKind adds the kind of mapping to the catalog, with its schema if its CRD is readable.
func (r *clusterReader) defineKind(ctx context.Context, mapping *meta.RESTMapping) {
	crds := schema.GroupVersionResource{Group: groupkind.CRD.Group, Version: "v1", Resource: "customresourcedefinitions"}
	crd, err := r.dynamicClient.Resource(crds).Get(ctx, mapping.Resource.GroupResource().String(), metav1.GetOptions{})
	if err == nil {
		r.catalog.AddCRD(crd)
		r.objects = append(r.objects, crd)
		return
	}
	kind := &apischema.Kind{
		GroupVersionKind: mapping.GroupVersionKind,
		Resource:         mapping.Resource.Resource,
		Namespaced:       mapping.Scope.Name() == meta.RESTScopeNameNamespace,
	}
	r.catalog.Add(kind.GroupKind(), kind)
}

// defineRemainingKinds adds the other served kinds to the catalog, because a replication's template can generate any kind.
func (r *clusterReader) defineRemainingKinds(served []*restmapper.APIGroupResources) {
	for gvk, resource := range iteratePreferredResources(served) {
		if len(r.catalog.Versions(gvk.GroupKind())) == 0 {
			r.catalog.Add(gvk.GroupKind(), &apischema.Kind{GroupVersionKind: gvk, Resource: resource.Name, Namespaced: resource.Namespaced})
		}
	}
}
