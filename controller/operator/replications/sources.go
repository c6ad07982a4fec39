package replications

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/metadata"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/watchcache"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A sourceCache caches each replication's query results until a watch event invalidates them. Replications do not share
// entries, because their ServiceAccounts have different permissions.
type sourceCache struct {
	watches *metadataWatches[sourceHandler]
	view    *view.View
	enqueue func(replication.ID)

	mu              sync.Mutex
	byReader        map[replication.ID]map[replication.Query]*cacheEntry
	byKindNamespace map[replication.KindNamespace]sets.Set[*cacheEntry]
}

type cacheEntry struct {
	reader   replication.ID
	query    replication.Query
	objects  []*unstructured.Unstructured
	complete bool
}

func (entry *cacheEntry) kindNamespace() replication.KindNamespace {
	return replication.KindNamespace{Kind: entry.query.Kind.GroupKind(), Namespace: entry.query.Namespace}
}

func newSourceCache(ctx context.Context, v *view.View, client metadata.Interface, enqueue func(replication.ID)) *sourceCache {
	s := &sourceCache{
		view:            v,
		enqueue:         enqueue,
		byReader:        map[replication.ID]map[replication.Query]*cacheEntry{},
		byKindNamespace: map[replication.KindNamespace]sets.Set[*cacheEntry]{},
	}
	newHandler := func(kind schema.GroupVersionKind) sourceHandler { return sourceHandler{s, kind} }
	s.watches = newMetadataWatches(ctx, client, watchcache.Options{SkipObjects: true}, newHandler)
	return s
}

// A sourceHandler invalidates the cached queries of one kind.
type sourceHandler struct {
	cache *sourceCache
	kind  schema.GroupVersionKind
}

func (h sourceHandler) OnEvent(obj watchcache.Object, _ bool) {
	h.cache.invalidateObject(h.kind, obj.(*objectMetadata))
}

// OnList invalidates every query, because events may have been missed.
func (h sourceHandler) OnList([]watchcache.Object, string) {
	h.Clear()
}

func (h sourceHandler) Clear() {
	h.cache.invalidateIf(func(scope replication.KindNamespace) bool { return scope.Kind == h.kind.GroupKind() })
}

// get returns the cached result of query, or else calls read. The query's kind must be watched.
func (s *sourceCache) get(
	id replication.ID, query replication.Query, read func() ([]*unstructured.Unstructured, error),
) ([]*unstructured.Unstructured, error) {
	entry := s.getOrCreateEntry(id, query)
	if entry.complete {
		return entry.objects, nil
	}
	objects, err := read()
	s.mu.Lock()
	defer s.mu.Unlock()
	entry.objects = objects
	entry.complete = err == nil
	return objects, err
}

// getOrCreateEntry is called before the read, so that an event during the read invalidates the entry.
func (s *sourceCache) getOrCreateEntry(id replication.ID, query replication.Query) *cacheEntry {
	s.mu.Lock()
	defer s.mu.Unlock()
	if entry := s.byReader[id][query]; entry != nil {
		return entry
	}
	entry := &cacheEntry{reader: id, query: query}
	if s.byReader[id] == nil {
		s.byReader[id] = map[replication.Query]*cacheEntry{}
	}
	if s.byKindNamespace[entry.kindNamespace()] == nil {
		s.byKindNamespace[entry.kindNamespace()] = sets.New[*cacheEntry]()
	}
	s.byReader[id][query] = entry
	s.byKindNamespace[entry.kindNamespace()].Insert(entry)
	return entry
}

// retainQueries removes the entries of replication id, except those for queries.
func (s *sourceCache) retainQueries(id replication.ID, queries sets.Set[replication.Query]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for query, entry := range s.byReader[id] {
		if !queries.Has(query) {
			s.removeEntry(entry)
		}
	}
}

func (s *sourceCache) invalidateObject(kind schema.GroupVersionKind, obj *objectMetadata) {
	hasSameUID := func(other *unstructured.Unstructured) bool { return other.GetUID() == obj.UID }
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, namespace := range []string{obj.Namespace, ""} {
		for entry := range s.byKindNamespace[replication.KindNamespace{Kind: kind.GroupKind(), Namespace: namespace}] {
			if !entry.query.MayRead(s.view, obj.Namespace) {
				continue
			}
			// A list in flight can contain an object that has just stopped matching the selector.
			if entry.query.Matches(obj) || slices.ContainsFunc(entry.objects, hasSameUID) || !entry.complete && entry.query.Name == "" {
				s.removeEntry(entry)
				s.enqueue(entry.reader)
			}
		}
	}
}

// onNamespaceChange invalidates the queries without a namespace if the set of namespaces that they read has changed. old is nil on
// creation, and ns on deletion.
func (s *sourceCache) onNamespaceChange(old, ns *corev1.Namespace) {
	hasNoTenant := func(ns *corev1.Namespace) bool { return ns != nil && ns.Labels[v1beta2.LabelTenant] == "" }
	if hasNoTenant(old) != hasNoTenant(ns) {
		s.invalidateIf(func(scope replication.KindNamespace) bool { return scope.Namespace == "" })
	}
}

func (s *sourceCache) invalidateIf(isStale func(replication.KindNamespace) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for scope, entries := range s.byKindNamespace {
		if !isStale(scope) {
			continue
		}
		for entry := range entries {
			s.removeEntry(entry)
			s.enqueue(entry.reader)
		}
	}
}

func (s *sourceCache) removeEntry(entry *cacheEntry) {
	delete(s.byReader[entry.reader], entry.query)
	if len(s.byReader[entry.reader]) == 0 {
		delete(s.byReader, entry.reader)
	}
	s.byKindNamespace[entry.kindNamespace()].Delete(entry)
	if s.byKindNamespace[entry.kindNamespace()].Len() == 0 {
		delete(s.byKindNamespace, entry.kindNamespace())
	}
}
