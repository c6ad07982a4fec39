package policy

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	podsecurity "k8s.io/pod-security-admission/api"
	"k8s.io/utils/ptr"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
)

// protectedKeyFamily guards the labels and annotations by which a namespace opts out of the cluster's security controls.
// It applies to every tenant.
var protectedKeyFamily = &family{
	admissionRules: admission.Table{admission.NewValidatingRule("protected-keys", validateProtectedKeys, namespaceWriteMatch)},
}

// protectedKeys has the protected keys of each metadataField. A trailing * matches any suffix.
var protectedKeys = map[*metadataField][]string{
	labelsField: {
		podsecurity.EnforceLevelLabel, podsecurity.EnforceVersionLabel, podsecurity.AuditLevelLabel, podsecurity.AuditVersionLabel,
		// Webhooks skip the namespaces that have these labels, on AKS also the operator's.
		"control-plane", "kubernetes.azure.com/managedby",
		"openshift.io/run-level", "openshift.io/cluster-monitoring", "security.openshift.io/*",
	},
	annotationsField: {
		"openshift.io/sa.scc.*", "openshift.io/node-selector", "security.openshift.io/*",
		v1beta2.AnnotationNodeSelector, "scheduler.alpha.kubernetes.io/tolerationsWhitelist",
	},
}

func isProtectedKey(f *metadataField, key string) bool {
	return slices.ContainsFunc(protectedKeys[f], func(pattern string) bool {
		prefix, isPrefix := strings.CutSuffix(pattern, "*")
		return key == pattern || isPrefix && strings.HasPrefix(key, prefix)
	})
}

// A keyChange is a change to one key of a namespace. A nil value means that the key is absent.
type keyChange struct {
	field           *metadataField
	key             string
	oldValue, value *string
}

func validateProtectedKeys(request *admission.Request, ns, old *corev1.Namespace) []admission.Finding {
	changes := listProtectedChanges(ns, cmp.Or(old, &corev1.Namespace{}))
	t := tenant.GetTenant(request.View, ns)
	// Package tenant denies the write to a stranded namespace.
	if len(changes) == 0 || t == nil || isForeignUser(request, t) {
		return nil
	}

	eval := newEvaluator(request, t, renderRuleset(request.View, t, ns))
	var denials []admission.Finding
	for _, change := range changes {
		if change.raisesPodSecurity() || change.isAllowedByTenant(eval, ns) {
			continue
		}
		denial := admission.Deny(change.field.path.Key(change.key), "tenant %q denies %s in %s: %s",
			t.Name, change.describe(), request.Describe(), change.formatRemedy())
		denials = append(denials, denial.WithEvent(change.field.reason))
	}
	return tenant.LimitToTenantCallers(request, denials...)
}

func listProtectedChanges(ns, old *corev1.Namespace) (changes []keyChange) {
	for _, f := range metadataFields {
		for _, key := range f.listChangedKeys(&ns.ObjectMeta, &old.ObjectMeta) {
			if isProtectedKey(f, key) {
				changes = append(changes, keyChange{field: f, key: key, oldValue: f.lookupValue(old, key), value: f.lookupValue(ns, key)})
			}
		}
	}
	return changes
}

func (f *metadataField) lookupValue(ns *corev1.Namespace, key string) *string {
	if value, found := (*f.objectMap(&ns.ObjectMeta))[key]; found {
		return &value
	}
	return nil
}

func (c keyChange) isPodSecurityLevel() bool {
	return c.key == podsecurity.EnforceLevelLabel || c.key == podsecurity.AuditLevelLabel
}

func (c keyChange) isPodSecurityVersion() bool {
	return c.key == podsecurity.EnforceVersionLabel || c.key == podsecurity.AuditVersionLabel
}

// raisesPodSecurity reports whether c makes Pod Security at least as strict. An absent label has Kubernetes' default.
// The parsers return the strictest value for an invalid old one, which is how Kubernetes enforces it.
func (c keyChange) raisesPodSecurity() bool {
	switch {
	case c.isPodSecurityLevel():
		oldLevel, _ := podsecurity.ParseLevel(ptr.Deref(c.oldValue, string(podsecurity.LevelPrivileged)))
		level, err := podsecurity.ParseLevel(ptr.Deref(c.value, ""))
		// An explicit privileged would override a stricter default of the cluster.
		return err == nil && level != podsecurity.LevelPrivileged && podsecurity.CompareLevels(level, oldLevel) >= 0
	case c.isPodSecurityVersion():
		oldVersion, _ := podsecurity.ParseVersion(ptr.Deref(c.oldValue, podsecurity.VersionLatest))
		version, err := podsecurity.ParseVersion(ptr.Deref(c.value, podsecurity.VersionLatest))
		return err == nil && !version.Older(oldVersion)
	}
	return false
}

// isAllowedByTenant reports whether the Tenant sets the new value itself, or names the key in a policy that decides the value.
// A key pattern does not name a key, and neither does a deny or an audit rule.
func (c keyChange) isAllowedByTenant(eval *evaluator, ns *corev1.Namespace) bool {
	// The absence of a level means privileged, and a list of allowed values does not cover it.
	if c.value == nil && c.isPodSecurityLevel() {
		return false
	}
	// The record of managed keys is not recomputed for a terminating namespace, so the caller may have forged it.
	managed := tenant.GetManagedMetadata(ns)
	if ns.DeletionTimestamp == nil && hasKey(*c.field.metadataMap(&managed), c.key) {
		return true
	}
	required := eval.tenant.Spec.NamespaceOptions.RequiredMetadata
	if hasKey(*c.field.metadataMap(&v1beta2.Metadata{Labels: required.Labels, Annotations: required.Annotations}), c.key) {
		return true
	}
	return slices.ContainsFunc(eval.rules, c.isAllowedByRule)
}

func (c keyChange) isAllowedByRule(r *rule) bool {
	return r.err == nil && slices.ContainsFunc(r.listClausesForKind(namespaceKind), func(entry clause) bool {
		if entry.field != c.field || entry.key != c.key {
			return false
		}
		setsValue := c.value != nil && (ptr.Equal(entry.Managed, c.value) || ptr.Equal(entry.Default, c.value))
		decidesValue := r.isAllow() && (len(entry.Values) > 0 || entry.Required)
		return setsValue || decidesValue
	})
}

func (c keyChange) describe() string {
	if c.value == nil {
		return "removing this protected " + c.field.singularName
	}
	return newFieldValue(nil, "protected "+c.field.singularName+" with the value", *c.value).String()
}

func (c keyChange) formatRemedy() string {
	const askAdministrator = "ask an administrator to change it, or to name the key in the Tenant"
	switch {
	case c.isPodSecurityLevel():
		return "the Pod Security level can only be raised, to baseline or restricted; or " + askAdministrator
	case c.isPodSecurityVersion():
		return "the Pod Security version can only be raised, and is latest if unset; or " + askAdministrator
	}
	return askAdministrator
}
