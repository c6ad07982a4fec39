package auditreport

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/cli/listing"
	"github.com/capstan-gitops/capstan/internal/operator/audit"
	"github.com/capstan-gitops/capstan/internal/operator/policy"
	"github.com/capstan-gitops/capstan/internal/operator/registry"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// maxConcurrentRequests is the number of list requests in flight.
const maxConcurrentRequests = 8

var secretKind = schema.GroupKind{Kind: "Secret"}

// A reader fills a Snapshot from a cluster.
type reader struct {
	*clusterClient
	scope listing.Scope
	// tenantName is empty for all tenants.
	tenantName string
	// sources are the kinds that are read into the View.
	sources map[schema.GroupKind]view.Source

	// mu guards listErrors and Snapshot while the lists run.
	mu         sync.Mutex
	listErrors map[schema.GroupKind]error
	Snapshot
}

// A listRequest is one list of one kind.
type listRequest struct {
	apiResource
	// namespace is empty for all namespaces.
	namespace string
	// isEvaluated is false for a kind that only the evaluation of other kinds reads.
	isEvaluated bool
}

func newReader(client *clusterClient, scope listing.Scope, tenantName string) *reader {
	r := &reader{
		clusterClient: client,
		scope:         scope,
		tenantName:    tenantName,
		sources:       map[schema.GroupKind]view.Source{},
		listErrors:    map[schema.GroupKind]error{},
		Snapshot:      Snapshot{input: audit.Input{UnreadKinds: sets.New[schema.GroupKind]()}, unchecked: map[string]string{}},
	}
	r.input.View = view.New(view.DefaultSettings(), slices.DeleteFunc(registry.Sources(), isOnDemand)...)
	for _, source := range slices.Concat(policy.Sources, policy.OptionalSources, []view.Source{view.ServiceAccounts, view.Configurations}) {
		// The audit ignores the binding of volumes, and no decision reads a RuleStatus.
		if !isOnDemand(source) && source != policy.Volumes && source != policy.RuleStatuses {
			r.sources[source.Describe().GVK.GroupKind()] = source
		}
	}
	return r
}

func isOnDemand(source view.Source) bool { return source.Describe().IsOnDemand }

// readTenants adds the Tenants and the Namespaces that the caller may read to the View, and selects those to evaluate.
func (r *reader) readTenants(ctx context.Context) error {
	read := r.getOwnedTenants
	if r.scope.IsClusterWide {
		read = r.listAllTenants
	}
	if err := read(ctx); err != nil {
		return err
	}
	isSelected := func(name string) bool { return name != "" && (r.tenantName == "" || name == r.tenantName) }
	r.tenants = view.Tenants.Filter(r.input.View, func(t *v1beta2.Tenant) bool { return isSelected(t.Name) })
	r.input.Namespaces = view.Namespaces.Filter(r.input.View, func(ns *corev1.Namespace) bool {
		return isSelected(ns.Labels[v1beta2.LabelTenant]) && ns.DeletionTimestamp == nil
	})
	switch {
	case len(r.tenants)+len(r.input.Namespaces) > 0:
		return nil
	case r.scope.IsClusterWide && r.tenantName != "":
		return fmt.Errorf("there is no tenant %q, and no namespace is labelled for it", r.tenantName)
	case r.scope.IsClusterWide:
		return nil
	case len(r.scope.Tenants) > 0:
		// The message does not depend on whether the tenant exists.
		return fmt.Errorf("you own no tenant %q: name one of %s", r.tenantName, strings.Join(r.scope.Tenants, ", "))
	}
	return errors.New("you own no tenant and may not list tenants: check the kubeconfig's context, or ask an administrator")
}

func (r *reader) listAllTenants(ctx context.Context) error {
	for _, source := range []view.Source{view.Tenants, view.Namespaces} {
		objects, err := r.listObjects(ctx, r.resources[source.Describe().GVK.GroupKind()], source.New(), "")
		if err != nil {
			return err
		}
		for _, obj := range objects {
			r.input.View.Put(source, obj)
		}
	}
	return nil
}

func (r *reader) getOwnedTenants(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentRequests)
	for _, name := range r.scope.Tenants {
		if r.tenantName != "" && name != r.tenantName {
			continue
		}
		if err := r.getObject(ctx, r.input.View, view.Tenants, name); err != nil {
			return errors.Join(group.Wait(), err)
		}
		if t := view.Tenants.Get(r.input.View, "", name); t != nil {
			for _, namespace := range t.Status.Namespaces {
				group.Go(func() error { return r.getObject(ctx, r.input.View, view.Namespaces, namespace) })
			}
		}
	}
	return group.Wait()
}

// readObjects lists the kinds that the rules of the selected tenants evaluate or read.
func (r *reader) readObjects(ctx context.Context) error {
	for _, t := range r.tenants {
		for _, source := range policy.ListOnDemandSources(t) {
			r.sources[source.Describe().GVK.GroupKind()] = source
		}
	}
	requests := r.buildListRequests()
	results := make([][]view.Object, len(requests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentRequests)
	for i, request := range requests {
		group.Go(func() (err error) {
			results[i], err = r.runListRequest(ctx, request)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	for kind, source := range r.sources {
		// Without an on-demand kind, the rules that need it report that they cannot evaluate an object.
		if isOnDemand(source) && r.input.UnreadKinds.Has(kind) {
			delete(r.sources, kind)
		} else if isOnDemand(source) {
			r.input.View.AttachIndexer(source, cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{}))
		}
	}
	for i, request := range requests {
		for _, obj := range results[i] {
			r.addObject(request, obj)
		}
	}
	return nil
}

func (r *reader) buildListRequests() []listRequest {
	filter := audit.NewKindFilter(r.tenants)
	var requests []listRequest
	for kind, resource := range r.resources {
		request := listRequest{apiResource: resource, isEvaluated: resource.isNamespaced && filter.Includes(resource.kind, resource.name)}
		isRead := r.sources[kind] != nil || resource.kind == tenant.LimitRanges.GVK || resource.kind == view.ResourceQuotas.GVK
		// Hostnames collide across tenants.
		isClusterWide := r.scope.IsClusterWide && (r.tenantName == "" || resource.kind == policy.Ingresses.GVK)
		switch {
		case !request.isEvaluated && !isRead:
		case kind == secretKind:
			r.unchecked[resource.name] = "audit does not read Secrets"
		case isClusterWide || !resource.isNamespaced:
			requests = append(requests, request)
		default:
			for _, ns := range r.input.Namespaces {
				request.namespace = ns.Name
				requests = append(requests, request)
			}
		}
	}
	return requests
}

// runListRequest returns the objects of request. If the kind is forbidden or unavailable, it records that and returns none, except
// for a workload kind: the exit status depends on those, so that is an error.
func (r *reader) runListRequest(ctx context.Context, request listRequest) ([]view.Object, error) {
	kind := request.kind.GroupKind()
	prototype := newObject(request.kind)
	if source := r.sources[kind]; source != nil && !request.isEvaluated {
		prototype = source.New()
	}
	objects, err := r.listObjects(ctx, request.apiResource, prototype, request.namespace)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil, nil // Its CRD was deleted after discovery.
	}
	isUnreadable := apierrors.IsForbidden(err) || apierrors.IsServiceUnavailable(err)
	if !isUnreadable || audit.WorkloadKinds.Has(kind) {
		return objects, err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.input.UnreadKinds.Insert(kind)
	r.listErrors[kind] = err
	return nil, nil
}

func (r *reader) addObject(request listRequest, obj view.Object) {
	if request.isEvaluated {
		r.input.Objects = append(r.input.Objects, audit.Object{Object: obj, Resource: request.name})
	}
	switch obj := obj.(type) {
	case *corev1.LimitRange:
		r.input.LimitRanges = append(r.input.LimitRanges, obj)
	case *corev1.ResourceQuota:
		r.input.ResourceQuotas = append(r.input.ResourceQuotas, obj)
	}
	source := r.sources[request.kind.GroupKind()]
	if source == nil {
		return
	}
	if _, isMetadataOnly := source.New().(*metav1.PartialObjectMetadata); isMetadataOnly {
		obj = meta.AsPartialObjectMetadata(obj)
	}
	r.input.View.Put(source, obj)
}
