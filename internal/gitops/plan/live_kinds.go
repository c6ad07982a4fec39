package plan

import (
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/restmapper"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/audit"
	"github.com/capstan-gitops/capstan/internal/operator/policy"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// enqueueAuditedKinds queues the workloads, and the other kinds to which the rules of r.tenants apply.
func (r *clusterReader) enqueueAuditedKinds(served []*restmapper.APIGroupResources) {
	filter := audit.NewKindFilter(r.tenants)
	for gvk, resource := range iteratePreferredResources(served) {
		if resource.Namespaced && audit.IsAdmitted(resource) && filter.Includes(gvk, resource.Name) {
			r.enqueueKind(gvk)
		}
	}
}

// iteratePreferredResources yields the API resources of each group's preferred version, without subresources.
func iteratePreferredResources(served []*restmapper.APIGroupResources) iter.Seq2[schema.GroupVersionKind, metav1.APIResource] {
	return func(yield func(schema.GroupVersionKind, metav1.APIResource) bool) {
		for _, group := range served {
			version := group.Group.PreferredVersion.Version
			for _, resource := range group.VersionedResources[version] {
				gvk := schema.GroupVersionKind{Group: group.Group.Name, Version: version, Kind: resource.Kind}
				if !strings.Contains(resource.Name, "/") && !yield(gvk, resource) {
					return
				}
			}
		}
	}
}

// enqueueKind queues gvk once, in the preferred version if the cluster does not serve gvk.Version. It ignores an unserved kind.
func (r *clusterReader) enqueueKind(gvk schema.GroupVersionKind) {
	if r.seen.Has(gvk.GroupKind()) {
		return
	}
	r.seen.Insert(gvk.GroupKind())
	for _, version := range []string{gvk.Version, ""} {
		if mapping, err := r.mapper.RESTMapping(gvk.GroupKind(), version); err == nil {
			r.queue = append(r.queue, mapping)
			return
		}
	}
}

func (r *clusterReader) enqueueResource(resource schema.GroupResource) {
	if gvk, err := r.mapper.KindFor(resource.WithVersion("")); err == nil {
		r.enqueueKind(gvk)
	}
}

// enqueueReferencedKinds queues the kinds that object counts or copies, if object is a ResourceQuota or in Capsule's API group.
func (r *clusterReader) enqueueReferencedKinds(object *unstructured.Unstructured) {
	if kind := object.GroupVersionKind(); kind.Group != v1beta2.GroupVersion.Group && kind != view.ResourceQuotas.GVK {
		return
	}
	if object.GetKind() == view.Tenants.GVK.Kind {
		r.addTenant(object)
	}
	if slices.ContainsFunc(replication.Sources, func(source view.Source) bool { return source.Describe().GVK == object.GroupVersionKind() }) {
		for _, kind := range simulator.RBACKinds {
			r.enqueueKind(kind.WithVersion(""))
		}
	}
	for key := range object.GetAnnotations() {
		if counted, found := strings.CutPrefix(key, v1beta2.AnnotationPrefixCountLimit+"/"); found {
			resource, _, _ := strings.Cut(counted, "_")
			r.enqueueResource(schema.ParseGroupResource(resource))
		}
	}

	r.enqueueKindsInField("spec", object.Object["spec"])

	// Only a replication's status lists the kinds that its templates generate.
	statusFields, _ := object.Object["status"].(map[string]any)
	if statusFields["kinds"] == nil {
		return
	}
	var status v1beta2.ReplicationStatus
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(statusFields, &status); err == nil {
		for _, kind := range status.Kinds {
			r.enqueueKind(schema.GroupVersionKind{Group: kind.Group, Kind: kind.Kind})
		}
	}
}

// enqueueKindsInField queues the kinds of the objects and references below the field name, and those that its resource lists count.
func (r *clusterReader) enqueueKindsInField(name string, value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			r.enqueueKindsInField(name, element)
		}
	case map[string]any:
		if kind := (&unstructured.Unstructured{Object: value}).GroupVersionKind(); kind.Kind != "" {
			r.enqueueKind(kind)
		}
		for key, member := range value {
			if name == "hard" || name == "defaults" {
				r.enqueueResource(resourcequota.GetGroupResource(corev1.ResourceName(key)))
			}
			r.enqueueKindsInField(key, member)
		}
	}
}

// addTenant adds object to r.tenants, and queues the kinds that the operator caches because of its rules.
func (r *clusterReader) addTenant(object *unstructured.Unstructured) {
	var t v1beta2.Tenant
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &t); err != nil {
		return // Schema validation reports it.
	}
	r.tenants = append(r.tenants, &t)
	for _, source := range policy.ListOnDemandSources(&t) {
		r.enqueueKind(source.Describe().GVK)
	}
}
