package policy

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// ManagedMetadata is the metadata that the operator sets on all objects of one kind in a namespace.
type ManagedMetadata struct {
	metav1.GroupKind `json:",inline"`
	v1beta2.Metadata `json:",inline"`

	// Version is empty for any version.
	Version string `json:"version,omitempty"`
}

// GVK returns the kind, with a version if the rule names one.
func (m ManagedMetadata) GVK() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: m.Group, Version: m.Version, Kind: m.Kind}
}

func newManagedMetadata(kind schema.GroupVersionKind, metadata v1beta2.Metadata) ManagedMetadata {
	return ManagedMetadata{GroupKind: metav1.GroupKind(kind.GroupKind()), Version: kind.Version, Metadata: metadata}
}

func isMetadataEmpty(metadata v1beta2.Metadata) bool {
	return len(metadata.Labels)+len(metadata.Annotations) == 0
}

// listAdditionalMetadata returns the non-empty additionalMetadata of podOptions and serviceOptions.
func listAdditionalMetadata(t *v1beta2.Tenant) []ManagedMetadata {
	return slices.DeleteFunc([]ManagedMetadata{
		newManagedMetadata(podKind, t.Spec.PodOptions.AdditionalMetadata),
		newManagedMetadata(serviceKind, t.Spec.ServiceOptions.AdditionalMetadata),
		newManagedMetadata(EndpointSliceKind, t.Spec.ServiceOptions.AdditionalMetadata),
	}, func(managed ManagedMetadata) bool { return isMetadataEmpty(managed.Metadata) })
}

func getDefaultMetadata(rules []*rule, kind schema.GroupVersionKind) v1beta2.Metadata {
	var metadata v1beta2.Metadata
	collectMetadata(&metadata, rules, kind, func(c clause) *string { return c.Default })
	return metadata
}

// getManagedMetadata returns the metadata that every object of kind must have. Rules override additionalMetadata.
func getManagedMetadata(t *v1beta2.Tenant, rules []*rule, kind schema.GroupVersionKind) v1beta2.Metadata {
	var metadata v1beta2.Metadata
	for _, managed := range listAdditionalMetadata(t) {
		if managed.GroupKind == metav1.GroupKind(kind.GroupKind()) {
			metadata = *managed.Metadata.DeepCopy()
		}
	}
	collectMetadata(&metadata, rules, kind, func(c clause) *string { return c.Managed })
	return metadata
}

// collectMetadata adds the non-nil result of getValue for each clause to metadata. Later rules override earlier ones.
func collectMetadata(metadata *v1beta2.Metadata, rules []*rule, kind schema.GroupVersionKind, getValue func(clause) *string) {
	for _, r := range rules {
		for _, c := range r.listClausesForKind(kind) {
			if value := getValue(c); value != nil && r.err == nil {
				setMapEntry(c.field.metadataMap(metadata), c.key, *value)
			}
		}
	}
}

// filterUnconditional returns the rules that have neither an audience nor conditions. Only they apply to an existing object,
// for which there is no request.
func (rules Ruleset) filterUnconditional() Ruleset {
	return filterRules(rules, func(r *rule) bool { return !r.dependsOnRequest() })
}

// listManagedMetadata returns, for each kind, the metadata to apply to existing objects.
func (rules Ruleset) listManagedMetadata(t *v1beta2.Tenant) []ManagedMetadata {
	rules = rules.filterUnconditional()
	var kinds []schema.GroupVersionKind
	for _, additional := range listAdditionalMetadata(t) {
		kinds = append(kinds, additional.GVK())
	}
	for _, r := range rules {
		for c := range r.iterateClauses() {
			if c.Managed != nil {
				kinds = append(kinds, listLiteralKinds(c.section)...)
			}
		}
	}

	// Versions sort in descending order, so a kind that is named both with and without a version keeps the version.
	slices.SortFunc(kinds, func(a, b schema.GroupVersionKind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind), cmp.Compare(b.Version, a.Version))
	})
	kinds = slices.CompactFunc(kinds, func(a, b schema.GroupVersionKind) bool { return a.GroupKind() == b.GroupKind() })

	var managed []ManagedMetadata
	for _, kind := range kinds {
		if metadata := getManagedMetadata(t, rules, kind); !isMetadataEmpty(metadata) {
			managed = append(managed, newManagedMetadata(kind, metadata))
		}
	}
	return managed
}

// Backfill replaces the managed metadata in previous with d.Managed on obj, an existing object of kind.
// A key that is no longer managed and still has its previous value is reset to its default, or removed if it has none.
func (d DesiredMetadata) Backfill(obj *metav1.ObjectMeta, kind schema.GroupVersionKind, previous []ManagedMetadata) {
	defaults := getDefaultMetadata(d.Rules.filterUnconditional(), kind)
	for _, f := range metadataFields {
		pairs := f.objectMap(obj)
		for key, previousValue := range iterateManagedPairs(previous, kind, f) {
			if value, found := (*pairs)[key]; !found || value != previousValue {
				continue
			}
			delete(*pairs, key)
			if value, found := (*f.metadataMap(&defaults))[key]; found {
				setMapEntry(pairs, key, value)
			}
		}
		for key, value := range iterateManagedPairs(d.Managed, kind, f) {
			setMapEntry(pairs, key, value)
		}
	}
}

func iterateManagedPairs(list []ManagedMetadata, kind schema.GroupVersionKind, f *metadataField) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for _, managed := range list {
			if managed.GVK().GroupKind() != kind.GroupKind() {
				continue
			}
			for key, value := range *f.metadataMap(&managed.Metadata) {
				if !yield(key, value) {
					return
				}
			}
		}
	}
}

// DesiredMetadata is the fixed point of applying a Tenant's rules to a namespace.
type DesiredMetadata struct {
	// Namespace is a copy with the managed metadata applied.
	Namespace *corev1.Namespace
	Rules     Ruleset
	Managed   []ManagedMetadata
}

// ComputeDesiredMetadata returns the DesiredMetadata of ns. previous is the managed metadata that was last applied.
// t is nil for a namespace that has left its Tenant.
func ComputeDesiredMetadata(v *view.View, t *v1beta2.Tenant, ns *corev1.Namespace, previous []ManagedMetadata) (DesiredMetadata, error) {
	t = cmp.Or(t, &v1beta2.Tenant{})
	desired := DesiredMetadata{Namespace: ns.DeepCopy(), Rules: GetRuleset(v, t, ns)}
	// Managed metadata can change which rules select the namespace, and their rendered values.
	for range len(t.Spec.Rules) + 2 {
		if err := desired.Rules.Err(); err != nil {
			return desired, err
		}
		before := desired.Namespace.ObjectMeta.DeepCopy()
		desired.Managed = desired.Rules.listManagedMetadata(t)
		desired.Backfill(&desired.Namespace.ObjectMeta, namespaceKind, previous)
		if isMetadataEqual(before, &desired.Namespace.ObjectMeta) {
			return desired, nil
		}
		previous = desired.Managed
		desired.Rules = renderRuleset(v, t, desired.Namespace)
	}
	return desired, fmt.Errorf("the managed metadata of namespace %q does not converge: "+
		"a rule sets a key that its namespaceSelector or its template reads", ns.Name)
}
