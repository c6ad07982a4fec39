package replication

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A SourceReader provides the state that rendering needs and that the View does not have.
type SourceReader interface {
	// IsNamespaced reports whether a kind is namespaced. It returns an error for an unknown kind.
	IsNamespaced(schema.GroupVersionKind) (bool, error)
	// Read returns the matching objects, read as the replication's ServiceAccount and sorted by SortObjects. A missing object is
	// not an error. The caller does not modify the objects. It omits those that Query.MayRead excludes.
	Read(Query) ([]*unstructured.Unstructured, error)
}

// SortObjects sorts objects in the order that SourceReader.Read requires.
func SortObjects(objects []*unstructured.Unstructured) {
	slices.SortFunc(objects, func(a, b *unstructured.Unstructured) int {
		return objectkey.FromObject(a).Compare(objectkey.FromObject(b))
	})
}

// ErrSourceMissing is wrapped by the error for a required source that does not exist.
var ErrSourceMissing = errors.New("does not exist, and is not optional")

// NewUnknownKindError is the error for a kind that the cluster does not serve.
func NewUnknownKindError(kind schema.GroupVersionKind) error {
	return NewRetryableError("the cluster has no kind %s in %s", kind.Kind, kind.GroupVersion())
}

// A Query selects one object by Name or, if Name is empty, the objects that match Selector.
type Query struct {
	Kind schema.GroupVersionKind
	// Namespace is empty for a cluster-scoped kind, and for all namespaces that have no tenant.
	Namespace string
	Name      string
	Selector  string
}

// Matches reports whether the query selects obj, which must be of the query's kind.
func (q Query) Matches(obj metav1.Object) bool {
	if q.Namespace != "" && q.Namespace != obj.GetNamespace() {
		return false
	}
	if q.Name != "" {
		return q.Name == obj.GetName()
	}
	selector, err := labels.Parse(q.Selector)
	return err == nil && selector.Matches(labels.Set(obj.GetLabels()))
}

// MayRead reports whether the query may return an object in namespace. A tenant's namespace is read only if it is named, or one
// tenant's objects would be copied to another. A namespace that is not cached yet can be a tenant's.
func (q Query) MayRead(v *view.View, namespace string) bool {
	if namespace == q.Namespace {
		return true
	}
	ns := view.Namespaces.Get(v, "", namespace)
	return q.Namespace == "" && ns != nil && ns.Labels[v1beta2.LabelTenant] == ""
}

func (q Query) String() string {
	if q.Name != "" {
		return objectkey.Key{Kind: q.Kind.Kind, Namespace: q.Namespace, Name: q.Name}.String()
	}
	return fmt.Sprintf("%s objects in %s", q.Kind.Kind, cmp.Or(q.Namespace, "the cluster"))
}

// dottedNamespacePattern matches {{ .namespace }} in a reference's namespace, which Capsule accepts for {{namespace}}.
var dottedNamespacePattern = regexp.MustCompile(`^\{\{\s*\.namespace\s*\}\}$`)

// buildQuery resolves ref for target, and reports whether its kind is namespaced.
func (r *renderer) buildQuery(target Target, ref v1beta2.SourceReference, defaultNamespace string) (Query, bool, error) {
	query, err := target.resolveReference(ref, defaultNamespace)
	if err != nil {
		return query, false, err
	}
	if namespaced, err := r.isNamespaced(query.Kind); err != nil || !namespaced {
		query.Namespace = ""
		return query, false, err
	}
	if !r.ID.IsGlobal() && !r.targetSet.Namespaces.Has(query.Namespace) {
		return query, true, NewRetryableError("namespace %q is not in tenant %q, so it cannot be read",
			query.Namespace, target.Tenant.Name)
	}
	return query, true, cmp.Or(validateQuery(query, ref), target.validateNamespace(r.view, query, ref))
}

// validateNamespace rejects a namespace of another tenant that only a placeholder names. Any tenant can create the namespace that
// "{{tenant.name}}-shared" yields for another.
func (t Target) validateNamespace(v *view.View, query Query, ref v1beta2.SourceReference) error {
	tenantName := v.TenantName(query.Namespace)
	if strings.Contains(ref.Namespace, "{{") && tenantName != "" && tenantName != t.Tenant.Name {
		return fmt.Errorf("%q yields namespace %q, which belongs to tenant %q and not to %q: name it literally to read it",
			ref.Namespace, query.Namespace, tenantName, t.Tenant.Name)
	}
	return nil
}

// resolveReference expands the placeholders of ref, as a reference to a namespaced kind.
func (t Target) resolveReference(ref v1beta2.SourceReference, defaultNamespace string) (Query, error) {
	version, err := schema.ParseGroupVersion(cmp.Or(ref.APIVersion, "v1"))
	if err != nil {
		return Query{}, err
	}
	query := Query{Kind: version.WithKind(ref.Kind), Name: t.expandPlaceholders(ref.Name)}
	if ref.Name == "" {
		selector, err := metav1.LabelSelectorAsSelector(t.expandSelector(ref.Selector))
		if err != nil {
			return query, err
		}
		query.Selector = selector.String()
	}
	namespace := dottedNamespacePattern.ReplaceAllString(cmp.Or(ref.Namespace, defaultNamespace), "{{namespace}}")
	query.Namespace = t.expandPlaceholders(namespace)
	return query, nil
}

// validateQuery rejects a query for a namespaced kind that is wider than ref, from which it was resolved.
func validateQuery(query Query, ref v1beta2.SourceReference) error {
	switch {
	case query.Namespace == "" && (ref.Name != "" || ref.Namespace != ""):
		return fmt.Errorf("the reference does not specify in which namespace to read %s", query)
	case query.Name == "" && ref.Name != "":
		return fmt.Errorf("the name %q is empty in this scope", ref.Name)
	}
	return nil
}

// isNamespaced returns an error if a TenantResource uses a cluster-scoped kind.
func (r *renderer) isNamespaced(kind schema.GroupVersionKind) (bool, error) {
	if err := r.recordKind(kind.GroupKind()); err != nil {
		return false, err
	}
	namespaced, err := r.sourceReader.IsNamespaced(kind)
	if err == nil && !namespaced && !r.ID.IsGlobal() {
		err = fmt.Errorf("%s is cluster-scoped, so a TenantResource cannot read or write it", kind.Kind)
	}
	return namespaced, err
}

func (r *renderer) readSources(query Query, ref v1beta2.SourceReference) ([]*unstructured.Unstructured, error) {
	if err := r.checkLimits(); err != nil {
		return nil, err
	}
	objects, err := r.readWithinLimit(query)
	if err == nil && len(objects) == 0 && query.Name != "" && !ptr.Deref(ref.Optional, true) {
		err = NewRetryableError("%s %w", query, ErrSourceMissing)
	}
	return objects, err
}

// readWithinLimit counts each query once toward MaxSourceBytes, for the tenant whose namespace it reads.
func (r *renderer) readWithinLimit(query Query) ([]*unstructured.Unstructured, error) {
	if r.readQueries.Has(query) {
		return r.sourceReader.Read(query)
	}
	tenantName := r.view.TenantName(query.Namespace)
	isExceeded := func() bool { return r.TenantUsage.sourceBytes+r.sourceBytes[tenantName] > MaxSourceBytes }
	if isExceeded() {
		return nil, ErrSourceLimitExceeded
	}

	objects, err := r.sourceReader.Read(query)
	size := querySize
	for _, obj := range objects {
		size += EstimateSize(obj.Object)
	}
	if errors.Is(err, ErrSourceLimitExceeded) {
		r.sourceBytes[tenantName] += MaxSourceBytes
	}
	r.sourceBytes[tenantName] += size
	if isExceeded() {
		return nil, ErrSourceLimitExceeded
	}
	r.usage.sourceBytes += size
	r.readQueries.Insert(query)
	return objects, err
}

// Queries returns the queries whose results were within the limits, and so may stay cached.
func (result *RenderResult) Queries() sets.Set[Query] { return result.readQueries }
