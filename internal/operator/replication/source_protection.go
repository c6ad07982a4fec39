package replication

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A sourceIndex finds the replications whose namespacedItems select an object. It is built from specs, not from what
// was read, so it also covers a replication that is terminating, has no targets or failed to render.
type sourceIndex struct {
	view *view.View
	// byName has the readers of each named source, whether or not it exists.
	byName map[objectkey.Key][]ID
	// bySelector has the list queries of each kind and namespace.
	bySelector map[KindNamespace][]sourceQuery
}

type sourceQuery struct {
	Query
	reader ID
}

var bySourceKind = newIndex("source-kind", func(r *Replication) []string {
	var kinds []string
	for _, block := range r.Spec.Resources {
		for _, ref := range block.NamespacedItems {
			kinds = append(kinds, getSourceKind(ref).String())
		}
	}
	return kinds
})

func getSourceKind(ref v1beta2.SourceReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
}

// newSourceIndex indexes the sources of one kind that writer must not modify: its own, those of GlobalTenantResources and,
// for a TenantResource, those of its tenant's others. A TenantResource does not restrict a GlobalTenantResource, or a
// tenant could keep a revoked RoleBinding or block the adoption of a NetworkPolicy by naming it as a source.
func newSourceIndex(v *view.View, writer *Replication, kind schema.GroupKind) *sourceIndex {
	var readers []*Replication
	if writer.ID.IsGlobal() {
		readers = bySourceKind.findGlobal(v, kind.String())
	} else {
		readers = bySourceKind.findForTenant(v, kind.String(), v.TenantName(writer.ID.Namespace))
	}
	readers = slices.DeleteFunc(readers, func(reader *Replication) bool { return reader.ID == writer.ID || reader.IsTerminating() })

	sources := &sourceIndex{view: v, byName: map[objectkey.Key][]ID{}, bySelector: map[KindNamespace][]sourceQuery{}}
	for _, reader := range append(readers, writer) {
		for query := range listSourceQueries(v, reader, kind) {
			kindNamespace := KindNamespace{Kind: kind, Namespace: query.Namespace}
			if query.Name == "" {
				sources.bySelector[kindNamespace] = append(sources.bySelector[kindNamespace], sourceQuery{Query: query, reader: reader.ID})
				continue
			}
			key := objectkey.New(kind, query.Namespace, query.Name)
			sources.byName[key] = append(sources.byName[key], reader.ID)
		}
	}
	return sources
}

// listSourceQueries resolves the namespacedItems of one kind. It omits those that rendering rejects.
func listSourceQueries(v *view.View, reader *Replication, kind schema.GroupKind) sets.Set[Query] {
	queries := sets.New[Query]()
	if reader.scope != v1beta2.ReplicatePerNamespace {
		return queries
	}
	tenantName := v.TenantName(reader.ID.Namespace)
	isReadable := func(namespace string) bool {
		return reader.ID.IsGlobal() || tenantName != "" && v.TenantName(namespace) == tenantName
	}
	for blockIndex, block := range reader.Spec.Resources {
		for _, ref := range block.NamespacedItems {
			if getSourceKind(ref) != kind {
				continue
			}
			for _, target := range listReferenceTargets(v, reader, blockIndex, ref) {
				query, err := reader.getSourceTarget(target).resolveReference(ref, reader.ID.Namespace)
				if err == nil && isReadable(query.Namespace) && validateQuery(query, ref) == nil {
					queries.Insert(query)
				}
			}
		}
	}
	return queries
}

// listReferenceTargets returns the targets for which ref must be resolved. One is enough if it has no placeholder.
func listReferenceTargets(v *view.View, reader *Replication, blockIndex int, ref v1beta2.SourceReference) []Target {
	if !strings.Contains(ref.Namespace+ref.Name+ref.Selector.String(), "{{") {
		return []Target{sampleTarget}
	}
	if reader.IsTerminating() {
		reader = reader.Clone()
		reader.SetDeletionTimestamp(nil) // ResolveTargets returns no targets otherwise.
	}
	return slices.DeleteFunc(ResolveTargets(v, reader).Targets, func(target Target) bool { return target.Block != blockIndex })
}

// findReaders returns the replications that have the object as a source. live is nil if the object does not exist.
func (s *sourceIndex) findReaders(key objectkey.Key, live *Live) []ID {
	readers := slices.Clone(s.byName[key])
	if live == nil || !live.listable || key.Namespace == "" {
		return readers
	}
	obj := &metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: live.labels}
	for _, query := range slices.Concat(s.bySelector[GetKindNamespace(key)], s.bySelector[KindNamespace{Kind: key.GroupKind()}]) {
		if query.Matches(obj) && query.MayRead(s.view, key.Namespace) {
			readers = append(readers, query.reader)
		}
	}
	return readers
}

// indexSources builds the sourceIndex of each kind among the plan's items.
func (p *Plan) indexSources() {
	p.sources = map[schema.GroupKind]*sourceIndex{}
	for _, item := range p.Items {
		kind := item.Key.GroupKind()
		if p.sources[kind] == nil {
			p.sources[kind] = newSourceIndex(p.view, p.replication, kind)
		}
	}
}

func (i *Item) findReaders() []ID {
	return i.plan.sources[i.Key.GroupKind()].findReaders(i.Key, i.Live)
}

func (i *Item) isSource() bool { return len(i.findReaders()) > 0 }

// validateNotSource returns an error if applying the item would overwrite a source. The exception is a chain, in which
// one replication creates and updates an object that another reads.
func (i *Item) validateNotSource() error {
	readers := i.findReaders()
	writer := i.plan.replication.ID
	switch {
	case len(readers) == 0:
		return nil
	case slices.Contains(readers, writer):
		return fmt.Errorf("it is a source of %s itself: exclude namespace %q from the targets, or choose another name",
			writer.describe(), i.Key.Namespace)
	case i.Live == nil, i.Live.created && i.isOwned():
		return nil
	}
	return fmt.Errorf("it is a source of %s: exclude namespace %q from the targets, or choose another name",
		readers[0].describe(), i.Key.Namespace)
}

var garbageCollectionMatch = admission.Match{
	Group:      "*",
	Resources:  []string{"*"},
	Operations: admission.Delete,
	Scope:      admission.Managed,
	Callers:    admission.ControlPlaneCallers,
	When: admission.And(
		admission.In("request.userInfo.username", admission.GarbageCollector),
		"oldObject != null",
		fmt.Sprintf("oldObject.metadata.?ownerReferences.orValue([]).exists(o, o.kind == %q)", GlobalTenantResources.GVK.Kind),
	),
}

// validateGarbageCollection denies the garbage collector's delete of a copy that has become a source. When a
// GlobalTenantResource is deleted in the foreground, that delete can precede the operator's removal of the owner reference.
func validateGarbageCollection(r *admission.Request) ([]admission.Finding, error) {
	if r.Caller.Username != admission.GarbageCollector {
		return nil, nil
	}
	_, old, err := admission.Decode[metav1.PartialObjectMetadata](r)
	if err != nil {
		return nil, err
	}
	live := NewLive(schema.GroupVersionKind(r.Kind), old)
	for _, id := range live.ListOwners(r.View) {
		owner := Get(r.View, id)
		if owner == nil || !slices.ContainsFunc(live.ownerReferences, owner.isReferencedBy) {
			continue
		}
		readers := newSourceIndex(r.View, owner, live.Key.GroupKind()).findReaders(live.Key, live)
		if len(readers) > 0 {
			return deny("%s is not collected with %s, because it is a source of %s", r.Describe(), id.describe(), readers[0].describe())
		}
	}
	return nil, nil
}
