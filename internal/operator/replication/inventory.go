package replication

import (
	"cmp"
	"iter"
	"maps"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

// A KindNamespace identifies the objects of a kind in one namespace, or in all if Namespace is empty.
type KindNamespace struct {
	Kind      schema.GroupKind
	Namespace string
}

// GetKindNamespace returns the kind and the namespace of key.
func GetKindNamespace(key objectkey.Key) KindNamespace {
	return KindNamespace{Kind: key.GroupKind(), Namespace: key.Namespace}
}

// An Inventory has at least the stored objects that a replication owns. Any other object is detected by a write conflict.
type Inventory struct {
	Objects map[objectkey.Key]*Live
	// ListErrors has the errors of the list requests that failed.
	ListErrors map[KindNamespace]error
	// Polled has the resources that the operator may not watch. Their changes are detected at the next resync.
	Polled sets.Set[string]
}

func (i Inventory) getListError(key objectkey.Key) error {
	return cmp.Or(i.ListErrors[KindNamespace{Kind: key.GroupKind()}], i.ListErrors[GetKindNamespace(key)])
}

// Keys returns the keys of the desired objects.
func (result *RenderResult) Keys() iter.Seq[objectkey.Key] { return maps.Keys(result.desired) }

// ListInventoryNamespaces returns the kinds that can have copies, each with the namespaces to list if a cluster-wide list is
// forbidden.
func (result *RenderResult) ListInventoryNamespaces(r *Replication) map[schema.GroupKind]sets.Set[string] {
	namespacesByKind := map[schema.GroupKind]sets.Set[string]{}
	add := func(scope KindNamespace) {
		if namespacesByKind[scope.Kind] == nil {
			namespacesByKind[scope.Kind] = result.targetSet.Namespaces.Union(result.targetSet.stranded)
		}
		if scope.Namespace != "" {
			namespacesByKind[scope.Kind].Insert(scope.Namespace)
		}
	}
	for _, kind := range r.Status.Kinds {
		add(KindNamespace{Kind: schema.GroupKind(kind)})
	}
	for key := range r.listAppliedItems() {
		add(GetKindNamespace(key))
	}
	for key := range result.desired {
		add(GetKindNamespace(key))
	}
	return namespacesByKind
}

// listAppliedItems returns the entries of status.processedItems that have been applied. Capsule can write several entries for one
// object, and one with the policy Orphan takes precedence.
func (r *Replication) listAppliedItems() map[objectkey.Key]v1beta2.ProcessedItem {
	entries := map[objectkey.Key]v1beta2.ProcessedItem{}
	for _, entry := range r.Status.ProcessedItems {
		key := objectkey.Key{Group: entry.Group, Kind: entry.Kind, Namespace: entry.Namespace, Name: entry.Name}
		if entry.Status.ClusterScoped {
			key.Namespace = "" // Capsule records the target namespace for a cluster-scoped object.
		}
		earlier := entries[key].Status.Policy
		if !entry.Status.LastApply.IsZero() && (earlier == nil || earlier.Deletion != v1beta2.DeletionOrphan) {
			entries[key] = entry
		}
	}
	return entries
}
