package selection

import (
	"maps"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A Group is the set of namespaces that one pool or quota selects.
type Group struct {
	// DisplayName identifies the group, in comparisons and in messages.
	DisplayName string
	Selectors   []metav1.LabelSelector
}

// NewGuardRule returns a rule that denies label changes by which a tenant would move a namespace out of a group,
// which removes its limits, or into a group of other tenants. listGroups returns the groups that select a label set.
func NewGuardRule(name string, listGroups func(*view.View, labels.Set) []Group) admission.Rule {
	return admission.NewValidatingRule(name, groupLister(listGroups).validateLabelChange,
		admission.Match{
			Resources: admission.NamespaceAPIResources, Operations: admission.Create | admission.Update, Scope: admission.ClusterScoped,
			Callers: admission.ProvisionerCallers,
		},
		admission.Match{
			Resources: admission.NamespaceAPIResources, Operations: admission.Update, Scope: admission.ClusterScoped,
			Callers: admission.UnprivilegedCallers, When: admission.HasLabel(v1beta2.LabelTenant),
		},
	)
}

type groupLister func(*view.View, labels.Set) []Group

func (listGroups groupLister) validateLabelChange(r *admission.Request, ns, old *metav1.PartialObjectMetadata) []admission.Finding {
	isNonCapsuleUserInTenant := r.Caller.Class == identity.NonCapsuleUser && old != nil && old.Labels[v1beta2.LabelTenant] != ""
	// An unlisted ServiceAccount can write a namespace outside tenants only through an administrator's binding.
	isRestricted := r.Caller.Class == identity.CapsuleUser && (ns.Labels[v1beta2.LabelTenant] != "" || r.Caller.IsProvisioner(r.View))
	if !isRestricted && !isNonCapsuleUserInTenant {
		return nil
	}
	var oldLabels labels.Set
	if old != nil {
		oldLabels = old.Labels
	} else {
		oldLabels = getGovernedLabels(view.Tenants.Get(r.View, "", ns.Labels[v1beta2.LabelTenant]), ns)
	}
	if maps.Equal(oldLabels, ns.Labels) {
		return nil
	}
	oldGroups := listGroups(r.View, oldLabels)
	newGroups := listGroups(r.View, ns.Labels)

	var findings []admission.Finding
	deny := func(direction string, group Group) {
		denial := admission.Deny(field.NewPath("metadata", "labels"),
			"these labels would move namespace %q %s %s, which only an administrator may do", ns.Name, direction, group.DisplayName)
		if isNonCapsuleUserInTenant {
			// Require a cluster-wide permission, because a tenant owner can grant any permission inside the namespace.
			denial = denial.UnlessAuthorized(authorizationv1.ResourceAttributes{Verb: "update", Resource: "namespaces", Name: ns.Name})
		}
		findings = append(findings, denial)
	}
	for _, group := range subtractGroups(oldGroups, newGroups) {
		deny("out of", group)
	}
	for _, group := range subtractGroups(newGroups, oldGroups) {
		// A new namespace may join any group that selects it by its tenant label.
		selectsByTenant := func(s metav1.LabelSelector) bool {
			return requiresTenantLabel(s) && view.MatchesSelector(&s, ns.Labels)
		}
		if old != nil || !slices.ContainsFunc(group.Selectors, selectsByTenant) {
			deny("into", group)
		}
	}
	return findings
}

func subtractGroups(groups, others []Group) []Group {
	return slices.DeleteFunc(slices.Clone(groups), func(group Group) bool {
		return slices.ContainsFunc(others, func(other Group) bool { return other.DisplayName == group.DisplayName })
	})
}

func requiresTenantLabel(s metav1.LabelSelector) bool {
	return s.MatchLabels[v1beta2.LabelTenant] != "" || slices.ContainsFunc(s.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
		return e.Key == v1beta2.LabelTenant && e.Operator == metav1.LabelSelectorOpIn
	})
}

// getGovernedLabels returns the labels of a new namespace that the Tenant t sets or restricts. Its creator chooses the others.
func getGovernedLabels(t *v1beta2.Tenant, ns *metav1.PartialObjectMetadata) labels.Set {
	governed := map[string]bool{v1beta2.LabelTenant: true, corev1.LabelMetadataName: true}
	if t != nil {
		options := &t.Spec.NamespaceOptions
		labelMaps := []map[string]string{options.AdditionalMetadata.Labels, options.RequiredMetadata.Labels}
		for _, entry := range options.AdditionalMetadataList {
			if view.MatchesSelector(entry.NamespaceSelector, ns.Labels) {
				labelMaps = append(labelMaps, entry.Labels)
			}
		}
		for key := range ns.Labels {
			hasKey := func(set map[string]string) bool { return labels.Set(set).Has(key) }
			governsKey := func(rule v1beta2.Rule) bool { return governsLabel(rule, ns, key) }
			governed[key] = governed[key] || slices.ContainsFunc(labelMaps, hasKey) || slices.ContainsFunc(t.Spec.Rules, governsKey)
		}
	}
	filtered := maps.Clone(ns.Labels)
	maps.DeleteFunc(filtered, func(key, _ string) bool { return !governed[key] })
	return filtered
}

// governsLabel reports whether rule has no conditions, and sets the value of label on ns or restricts it to a list.
func governsLabel(rule v1beta2.Rule, ns *metav1.PartialObjectMetadata, label string) bool {
	if rule.Enforce == nil || len(rule.Enforce.Conditions) > 0 || !view.MatchesSelector(rule.NamespaceSelector, ns.Labels) {
		return false
	}
	return slices.ContainsFunc(rule.Enforce.Metadata, func(m v1beta2.MetadataRule) bool {
		policy, found := m.Labels[label]
		if !found || !slices.Contains(m.Kinds, "Namespace") {
			return false
		}
		hasDefaultValue := policy.Default != nil && *policy.Default == ns.Labels[label]
		hasAllowList := rule.Enforce.Action == v1beta2.ActionAllow && len(policy.Values) > 0
		return policy.Managed != nil || hasDefaultValue || hasAllowList
	})
}
