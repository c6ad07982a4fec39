package tenant

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// ApplyMetadata sets the managed metadata, the cordon label and the owner reference of ns in place, according to its tenant
// label. The webhook and the controller both call it. A key or value that is invalid for ns is omitted and returned as an
// error, so that it cannot block other writes.
func ApplyMetadata(v *view.View, ns *corev1.Namespace, listSelectorKeys SelectorKeysFunc) error {
	t := GetTenant(v, ns)
	migrateCapsuleMetadata(t, ns)
	// An existing reference is kept: without it, Argo CD might prune the namespace.
	setTenantReference(ns, t, v.Settings.NamespaceOwnerReferences || len(listTenantReferences(ns)) > 0)
	syncCordonLabel(ns, getTenantCordonReason(v, ns) != "")
	switch {
	case ns.Labels[v1beta2.LabelTenant] == "":
		removeManagedMetadata(ns)
		return nil
	case t == nil:
		return nil // A stranded namespace keeps its managed metadata.
	}
	// Selectors must not see managed labels from an earlier iteration, or an entry that sets a label only if it is absent
	// would oscillate. The loop terminates because each iteration can only remove more of the user's labels.
	for {
		oldLabels := maps.Clone(ns.Labels)
		record := ns.Annotations[v1beta2.AnnotationManagedKeys]
		removeManagedMetadata(ns)
		managed, invalid := buildManagedMetadata(t, ns)
		if t.Spec.NamespaceOptions.ManagedMetadataOnly {
			removeUnmanagedMetadata(v, t, ns, listSelectorKeys)
		}
		applyManagedMetadata(ns, managed)
		if maps.Equal(oldLabels, ns.Labels) && record == ns.Annotations[v1beta2.AnnotationManagedKeys] {
			return invalid.ToAggregate()
		}
	}
}

// managedKeys is the value of the managed-keys annotation: the keys that the tenant set on the namespace.
type managedKeys struct {
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
}

func parseManagedKeys(ns *corev1.Namespace) (keys managedKeys) {
	_ = json.Unmarshal([]byte(ns.Annotations[v1beta2.AnnotationManagedKeys]), &keys) // A malformed value lists no keys.
	return keys
}

// GetManagedMetadata returns the labels and annotations that a namespace has from its tenant.
func GetManagedMetadata(ns *corev1.Namespace) v1beta2.Metadata {
	keys := parseManagedKeys(ns)
	if isCordonedByTenant(ns) {
		keys.Labels = append(keys.Labels, v1beta2.LabelCordoned)
	}
	filterKeys := func(from map[string]string, keys []string) map[string]string {
		filtered := maps.Clone(from)
		maps.DeleteFunc(filtered, func(key, _ string) bool { return !slices.Contains(keys, key) })
		return filtered
	}
	return v1beta2.Metadata{Labels: filterKeys(ns.Labels, keys.Labels), Annotations: filterKeys(ns.Annotations, keys.Annotations)}
}

func removeManagedMetadata(ns *corev1.Namespace) {
	keys := parseManagedKeys(ns)
	for _, key := range keys.Labels {
		if !slices.Contains(reservedLabels, key) {
			delete(ns.Labels, key)
		}
	}
	for _, key := range append(keys.Annotations, v1beta2.AnnotationManagedKeys) {
		delete(ns.Annotations, key)
	}
}

func applyManagedMetadata(ns *corev1.Namespace, managed v1beta2.Metadata) {
	if len(managed.Labels)+len(managed.Annotations) == 0 {
		return
	}
	record, _ := json.Marshal(managedKeys{slices.Sorted(maps.Keys(managed.Labels)), slices.Sorted(maps.Keys(managed.Annotations))})
	ns.Labels = mergeMaps(ns.Labels, managed.Labels)
	ns.Annotations = mergeMaps(ns.Annotations, managed.Annotations, map[string]string{v1beta2.AnnotationManagedKeys: string(record)})
}

// The keys that the operator reserves. A Tenant can neither set nor forbid them.
var (
	reservedLabels      = []string{v1beta2.LabelTenant, corev1.LabelMetadataName}
	reservedAnnotations = []string{
		v1beta2.AnnotationManagedKeys, v1beta2.AnnotationCordonedBy,
		v1beta2.AnnotationCordonReason, v1beta2.AnnotationCordonAuthor, v1beta2.AnnotationCordonTime,
	}
)

// buildManagedMetadata merges the tenant's metadata sources in order. The first source that sets a key takes precedence.
func buildManagedMetadata(t *v1beta2.Tenant, ns *corev1.Namespace) (managed v1beta2.Metadata, invalid field.ErrorList) {
	managed = buildPolicyMetadata(t)
	ruleManaged := listRuleKeys(t, ns, func(rule *v1beta2.Rule, key v1beta2.KeyRule) bool {
		return key.Managed != nil && len(rule.Audience) == 0
	})
	name := cmp.Or(ns.Name, strings.TrimRight(ns.GenerateName, "-")) // The controller corrects a generated name.
	addSource := func(path *field.Path, source v1beta2.Metadata, selectedBy []string) {
		source, errs := expandMetadata(path, source, t.Name, name)
		invalid = append(invalid, errs...)
		for key, value := range source.Labels {
			// An entry must not change a label that its own selector reads, or it would stop matching.
			isSelectorKey := slices.Contains(selectedBy, key) && metav1.HasLabel(ns.ObjectMeta, key)
			isReserved := slices.Contains(reservedLabels, key) || key == v1beta2.LabelCordoned
			_, isAlreadySet := managed.Labels[key]
			if !isAlreadySet && !isSelectorKey && !isReserved && !slices.Contains(ruleManaged.Labels, key) {
				managed.Labels[key] = value
			}
		}
		for key, value := range source.Annotations {
			_, isAlreadySet := managed.Annotations[key]
			if !isAlreadySet && !slices.Contains(reservedAnnotations, key) && !slices.Contains(ruleManaged.Annotations, key) {
				managed.Annotations[key] = value
			}
		}
	}
	options := &t.Spec.NamespaceOptions
	addSource(namespaceOptionsPath.Child("additionalMetadata"), options.AdditionalMetadata, nil)
	for i, entry := range options.AdditionalMetadataList {
		if view.MatchesSelector(entry.NamespaceSelector, mergeMaps(ns.Labels, managed.Labels)) {
			path := namespaceOptionsPath.Child("additionalMetadataList").Index(i)
			addSource(path, entry.Metadata, view.ListSelectorKeys(entry.NamespaceSelector))
		}
	}
	return managed, invalid
}

// buildPolicyMetadata returns the metadata that publishes a tenant's policies to its users and to other tools.
func buildPolicyMetadata(t *v1beta2.Tenant) v1beta2.Metadata {
	ingress := ptr.Deref(t.Spec.IngressOptions.AllowedClasses, v1beta2.ClassPolicy{})
	storage := ptr.Deref(t.Spec.StorageClasses, v1beta2.ClassPolicy{})
	registries := ptr.Deref(t.Spec.ContainerRegistries, v1beta2.AllowList{})
	metadata := v1beta2.Metadata{Labels: map[string]string{}, Annotations: map[string]string{
		v1beta2.AnnotationNodeSelector:            labels.Set(t.Spec.NodeSelector).String(),
		v1beta2.AnnotationIngressClasses:          strings.Join(ingress.Allowed, ","),
		v1beta2.AnnotationIngressClassesRegexp:    ingress.AllowedRegex,
		v1beta2.AnnotationStorageClasses:          strings.Join(storage.Allowed, ","),
		v1beta2.AnnotationStorageClassesRegexp:    storage.AllowedRegex,
		v1beta2.AnnotationAllowedRegistries:       strings.Join(registries.Allowed, ","),
		v1beta2.AnnotationAllowedRegistriesRegexp: registries.AllowedRegex,
	}}
	for key, value := range t.Annotations {
		switch key {
		case v1beta2.AnnotationForbiddenLabels, v1beta2.AnnotationForbiddenLabelsRegexp,
			v1beta2.AnnotationForbiddenAnnotations, v1beta2.AnnotationForbiddenAnnotationsRegexp:
			metadata.Annotations[key] = value
		}
		if strings.HasPrefix(key, v1beta2.AnnotationPrefixCountLimit) {
			metadata.Labels[v1beta2.LabelCustomResources] = "true"
		}
	}
	maps.DeleteFunc(metadata.Annotations, func(_, value string) bool { return value == "" })
	return metadata
}

// listRuleKeys returns the label and annotation keys of ns for which a rule of t has a KeyRule that satisfies predicate.
func listRuleKeys(t *v1beta2.Tenant, ns *corev1.Namespace, predicate func(*v1beta2.Rule, v1beta2.KeyRule) bool) (keys managedKeys) {
	for i := range t.Spec.Rules {
		rule := &t.Spec.Rules[i]
		if rule.Enforce == nil || !view.MatchesSelector(rule.NamespaceSelector, ns.Labels) {
			continue
		}
		listMatchingKeys := func(keyRules map[string]v1beta2.KeyRule) []string {
			return slices.DeleteFunc(slices.Collect(maps.Keys(keyRules)), func(key string) bool { return !predicate(rule, keyRules[key]) })
		}
		for _, section := range rule.Enforce.Metadata {
			if slices.Contains(section.Kinds, view.Namespaces.GVK.Kind) {
				keys.Labels = append(keys.Labels, listMatchingKeys(section.Labels)...)
				keys.Annotations = append(keys.Annotations, listMatchingKeys(section.Annotations)...)
			}
		}
	}
	return keys
}

// mergeMaps returns a new map with the pairs of all layers, or nil if there are none. Later layers take precedence.
func mergeMaps(layers ...map[string]string) map[string]string {
	var merged map[string]string
	for _, layer := range layers {
		if merged == nil && len(layer) > 0 {
			merged = map[string]string{}
		}
		maps.Copy(merged, layer)
	}
	return merged
}
