package tenant

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
)

// keyPolicy is a tenant's policy for either the labels or the annotations of a namespace.
type keyPolicy struct {
	path              *field.Path
	current, previous map[string]string
	forbidden         v1beta2.DenyList
	event             string
	exempt            []string
	required          map[string]string
	// selectorKeys decide which metadata and rules the namespace gets, so a forbidden one cannot be removed either.
	selectorKeys []string
}

// NewNamespaceMetadataRule returns a rule that validates only the labels and annotations of a namespace, as if it were created.
// The audit of stored namespaces uses it.
func NewNamespaceMetadataRule() admission.Rule {
	return admission.NewValidatingRule("namespace", func(r *admission.Request, ns, _ *corev1.Namespace) []admission.Finding {
		t := GetTenant(r.View, ns)
		if t == nil {
			return nil
		}
		return namespaceWrite{Request: r, ns: ns, old: &corev1.Namespace{}, isCreate: true}.validateMetadata(t)
	}, namespaceWriteMatches...)
}

// validateMetadata validates only the keys that the request changes, so a namespace that predates a policy can still be updated.
func (w namespaceWrite) validateMetadata(t *v1beta2.Tenant) (findings []admission.Finding) {
	options := &t.Spec.NamespaceOptions
	managed := parseManagedKeys(w.ns)
	if w.old.DeletionTimestamp != nil {
		managed = managedKeys{} // assignNamespace skips a terminating namespace, so the annotation may be forged.
	}
	byRule := listRuleKeys(t, w.ns, func(_ *v1beta2.Rule, key v1beta2.KeyRule) bool { return key.Managed != nil })
	for _, p := range []keyPolicy{{
		path:         field.NewPath("metadata", "labels"),
		current:      w.ns.Labels,
		previous:     w.old.Labels,
		forbidden:    options.ForbiddenLabels,
		event:        eventForbiddenLabel,
		exempt:       slices.Concat(reservedLabels, managed.Labels, byRule.Labels),
		required:     options.RequiredMetadata.Labels,
		selectorKeys: listTenantSelectorKeys(t),
	}, {
		path:      field.NewPath("metadata", "annotations"),
		current:   w.ns.Annotations,
		previous:  w.old.Annotations,
		forbidden: options.ForbiddenAnnotations,
		event:     eventForbiddenAnnotation,
		exempt:    slices.Concat(reservedAnnotations, managed.Annotations, byRule.Annotations),
		required:  options.RequiredMetadata.Annotations,
	}} {
		findings = append(findings, LimitToTenantCallers(w.Request, w.validateForbiddenKeys(t, p)...)...)
		findings = append(findings, w.validateRequiredKeys(t, p)...)
	}
	return findings
}

func (p keyPolicy) isChanged(key string) bool {
	value, isPresent := p.current[key]
	oldValue, wasPresent := p.previous[key]
	return isPresent != wasPresent || value != oldValue
}

func (w namespaceWrite) validateForbiddenKeys(t *v1beta2.Tenant, p keyPolicy) (findings []admission.Finding) {
	for _, key := range slices.Sorted(maps.Keys(p.current)) {
		if p.isChanged(key) && !slices.Contains(p.exempt, key) && w.View.IsKeyDenied(p.forbidden, key) {
			findings = append(findings, admission.Deny(p.path.Key(key), "tenant %q forbids this key on %s (%s): remove it",
				t.Name, w.Describe(), FormatDenyList(p.forbidden)).WithEvent(p.event))
		}
	}
	wasManaged := GetManagedMetadata(w.old).Labels
	for _, key := range sets.List(sets.New(p.selectorKeys...)) {
		_, isPresent := p.current[key]
		_, isManaged := wasManaged[key]
		if !isPresent && !isManaged && p.isChanged(key) && w.View.IsKeyDenied(p.forbidden, key) {
			findings = append(findings, admission.Deny(p.path.Key(key),
				"tenant %q selects namespaces by this key and forbids changing it on %s: keep it", t.Name, w.Describe()).WithEvent(p.event))
		}
	}
	return findings
}

// FormatDenyList formats list for a message.
func FormatDenyList(list v1beta2.DenyList) string {
	var parts []string
	if len(list.Denied) > 0 {
		parts = append(parts, "denied: "+strings.Join(list.Denied, ", "))
	}
	if list.DeniedRegex != "" {
		parts = append(parts, fmt.Sprintf("denied pattern: %q", list.DeniedRegex))
	}
	return strings.Join(parts, "; ")
}

func (w namespaceWrite) validateRequiredKeys(t *v1beta2.Tenant, p keyPolicy) (findings []admission.Finding) {
	for _, key := range slices.Sorted(maps.Keys(p.required)) {
		if !w.isCreate && !p.isChanged(key) {
			continue
		}
		value, isPresent := p.current[key]
		if pattern, err := w.View.CompileRegex(p.required[key]); !isPresent || err != nil || !pattern.MatchString(value) {
			findings = append(findings, admission.Deny(p.path.Key(key), "tenant %q requires this key on %s, with a value that matches %q",
				t.Name, w.Describe(), p.required[key]))
		}
	}
	return findings
}
