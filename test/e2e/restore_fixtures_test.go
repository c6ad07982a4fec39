package e2e

import (
	"cmp"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/test/harness"
)

// restorePriorities is Velero's default order, for the resources that a sandbox serves. All others follow alphabetically.
var restorePriorities = []string{
	"customresourcedefinitions.apiextensions.k8s.io", "namespaces", "storageclasses.storage.k8s.io",
	"persistentvolumes", "persistentvolumeclaims",
	"clusterroles.rbac.authorization.k8s.io", "roles.rbac.authorization.k8s.io", "serviceaccounts",
	"clusterrolebindings.rbac.authorization.k8s.io", "rolebindings.rbac.authorization.k8s.io",
	"secrets", "configmaps", "limitranges", "priorityclasses.scheduling.k8s.io", "pods", "replicasets.apps", "endpoints", "services",
}

// excludedResources has those that docs/guides/operate.md excludes, and those that Velero never restores.
var excludedResources = []string{
	"ledgers.capstan.dev", "limitreports.capstan.dev", "nodes", "events", "events.events.k8s.io", "csinodes.storage.k8s.io",
}

// backUpCluster returns the objects that the procedure in docs/guides/operate.md backs up, in Velero's restore order.
func backUpCluster(t *testing.T, c *harness.Cluster) []unstructured.Unstructured {
	t.Helper()
	discoveryClient, err := discovery.NewDiscoveryClientForConfig(c.Config)
	harness.Must(t, err)
	groups, err := discoveryClient.ServerPreferredResources()
	harness.Must(t, err)
	kinds := map[string]schema.GroupVersionKind{}
	var resources []string
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "create", "get", "delete"}}, groups) {
		for _, resource := range group.APIResources {
			kind := schema.FromAPIVersionAndKind(group.GroupVersion, resource.Kind)
			name := schema.GroupResource{Group: kind.Group, Resource: resource.Name}.String()
			if !slices.Contains(excludedResources, name) {
				kinds[name] = kind
				resources = append(resources, name)
			}
		}
	}
	getPriority := func(resource string) int {
		return cmp.Or(slices.Index(restorePriorities, resource)+1, len(restorePriorities)+1)
	}
	slices.SortFunc(resources, func(a, b string) int { return cmp.Or(cmp.Compare(getPriority(a), getPriority(b)), cmp.Compare(a, b)) })

	var objects []unstructured.Unstructured
	for _, resource := range resources {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kinds[resource].GroupVersion().WithKind(kinds[resource].Kind + "List"))
		harness.Must(t, c.List(t.Context(), list))
		objects = append(objects, list.Items...)
	}
	return slices.DeleteFunc(objects, func(object unstructured.Unstructured) bool { return object.GetNamespace() == "capstan-system" })
}

// restoreObject makes Velero's requests for one object, and skips it if it exists.
func restoreObject(t *testing.T, c *harness.Client, original unstructured.Unstructured) {
	t.Helper()
	err := c.Refresh(t, original.DeepCopy())
	if !apierrors.IsNotFound(err) {
		harness.Must(t, err)
		return
	}
	object := original.DeepCopy()
	delete(object.Object, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "ownerReferences"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	switch object.GetKind() {
	case "Pod":
		unstructured.RemoveNestedField(object.Object, "spec", "nodeName")
	case "PersistentVolume", "PersistentVolumeClaim":
		unstructured.RemoveNestedField(object.Object, "spec", "claimRef", "uid")
		unstructured.RemoveNestedField(object.Object, "spec", "claimRef", "resourceVersion")
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "pv.kubernetes.io/bind-completed")
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "pv.kubernetes.io/bound-by-controller")
	case "Namespace":
		object.SetManagedFields(nil)
	}
	err = c.Create(t.Context(), object)
	if apierrors.IsAlreadyExists(err) {
		return
	}
	if err != nil {
		t.Fatalf("restore %s %s: %v", object.GetKind(), client.ObjectKeyFromObject(object), err)
	}
	if object.GetKind() != "Namespace" {
		restoreManagedFields(t, c, object, original.GetManagedFields())
	}
}

func restoreManagedFields(t *testing.T, c *harness.Client, object *unstructured.Unstructured, managedFields []metav1.ManagedFieldsEntry) {
	t.Helper()
	patch := client.MergeFrom(object.DeepCopy())
	object.SetManagedFields(managedFields)
	harness.Must(t, client.IgnoreNotFound(c.Patch(t.Context(), object, patch)))
}
