package tenant

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/message"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
)

// IsTenantNamespace is true for a Namespace that belongs to a tenant, before or after the request.
var IsTenantNamespace = admission.Or(admission.HasLabel(v1beta2.LabelTenant), hasTenantReference("object"))

// RBAC lets provisioners patch any namespace, so all their writes are matched. Other callers' writes are matched only for a
// tenant's namespace.
var namespaceWriteMatches = []admission.Match{
	{
		Resources:  admission.NamespaceAPIResources,
		Operations: admission.Create | admission.Update,
		Scope:      admission.ClusterScoped,
		Callers:    admission.ProvisionerCallers,
	},
	{
		Resources:  admission.NamespaceAPIResources,
		Operations: admission.Create | admission.Update,
		Scope:      admission.ClusterScoped,
		When:       IsTenantNamespace,
	},
}

var (
	tenantLabelPath     = field.NewPath("metadata", "labels").Key(v1beta2.LabelTenant)
	ownerReferencesPath = field.NewPath("metadata", "ownerReferences")
)

// isConfinedToTenants reports whether the caller may write only the namespaces of its tenants. That excludes a tenant's
// ServiceAccount that is neither an owner nor a provisioner: only an administrator's binding lets it write another namespace.
func isConfinedToTenants(r *admission.Request) bool {
	return r.Caller.Class == identity.CapsuleUser && (r.Caller.IsProvisioner(r.View) || len(listOwnedTenantNames(r.View, r.Caller)) > 0)
}

// assignNamespace sets the tenant label of ns and applies the tenant's metadata. validateNamespace authorizes the result.
func assignNamespace(r *admission.Request, ns, old *corev1.Namespace, listSelectorKeys SelectorKeysFunc) []admission.Finding {
	if denials := denyForeignNamespace(r, ns, old); len(denials) > 0 {
		return denials
	}
	isCreate := old == nil
	old = cmp.Or(old, &corev1.Namespace{})
	if old.DeletionTimestamp != nil {
		return nil
	}
	findings := restoreMembership(r, ns, old)
	addedReferences := slices.DeleteFunc(listTenantReferences(ns), func(o metav1.OwnerReference) bool {
		return slices.ContainsFunc(listTenantReferences(old), func(previous metav1.OwnerReference) bool { return previous.Name == o.Name })
	})
	if ns.Labels[v1beta2.LabelTenant] == "" {
		switch {
		case len(addedReferences) > 0:
			// A manifest written for Capsule may name its tenant by reference alone.
			metav1.SetMetaDataLabel(&ns.ObjectMeta, v1beta2.LabelTenant, addedReferences[0].Name)
		case isCreate && isConfinedToTenants(r):
			name, denial := selectTenant(r, cmp.Or(ns.Name, ns.GenerateName))
			if name == "" {
				return []admission.Finding{denial.WithRetry()}
			}
			metav1.SetMetaDataLabel(&ns.ObjectMeta, v1beta2.LabelTenant, name)
		case old.Labels[v1beta2.LabelTenant] == "":
			return nil
		}
	}
	for _, reference := range addedReferences {
		if name := ns.Labels[v1beta2.LabelTenant]; reference.Name != name {
			return []admission.Finding{admission.Deny(ownerReferencesPath,
				"%s is labelled for tenant %q but has an owner reference to tenant %q: remove the owner reference",
				r.Describe(), name, reference.Name).WithEvent(eventNamespaceDenied)}
		}
	}
	restoreManagedKeys(r.Caller, ns, old)
	_ = ApplyMetadata(r.View, ns, listSelectorKeys) // The Tenant's status reports metadata that is invalid for ns.
	return findings
}

// restoreMembership reverts a Capsule user's change to the tenant label or the owner reference if the other one still names
// the tenant, and restores an omitted label if there is no reference. Any other change moves the namespace, which
// validateNamespace denies.
func restoreMembership(r *admission.Request, ns, old *corev1.Namespace) []admission.Finding {
	oldLabel := old.Labels[v1beta2.LabelTenant]
	label := ns.Labels[v1beta2.LabelTenant]
	oldReferences := listTenantReferences(old)
	references := listTenantReferences(ns)
	hasSameReferences := equality.Semantic.DeepEqual(oldReferences, references)
	isUnchanged := label == oldLabel && hasSameReferences
	if r.Caller.Class != identity.CapsuleUser || oldLabel == "" || isUnchanged {
		return nil
	}
	isStillReferenced := len(oldReferences) > 0 &&
		slices.ContainsFunc(references, func(o metav1.OwnerReference) bool { return o.Name == oldLabel })
	isLabelOmitted := label == "" && len(oldReferences)+len(references) == 0
	if label != oldLabel && !isStillReferenced && !isLabelOmitted {
		return nil
	}
	metav1.SetMetaDataLabel(&ns.ObjectMeta, v1beta2.LabelTenant, oldLabel)
	if !hasSameReferences {
		ns.OwnerReferences = append(slices.DeleteFunc(ns.OwnerReferences, isTenantReference), oldReferences...)
	}
	return []admission.Finding{admission.Warn(nil, "%s stays in tenant %q: only an administrator may change that", r.Describe(), oldLabel)}
}

// restoreManagedKeys reverts changes to the managed-keys annotation, unless an administrator supplies a value. With a forged
// value, a caller could make the operator remove labels that the caller may not remove.
func restoreManagedKeys(caller identity.Caller, ns, old *corev1.Namespace) {
	if _, supplied := ns.Annotations[v1beta2.AnnotationManagedKeys]; !supplied || caller.Class != identity.Administrator {
		delete(ns.Annotations, v1beta2.AnnotationManagedKeys)
		if record, recorded := old.Annotations[v1beta2.AnnotationManagedKeys]; recorded {
			metav1.SetMetaDataAnnotation(&ns.ObjectMeta, v1beta2.AnnotationManagedKeys, record)
		}
	}
}

const maxListedTenants = 5

// selectTenant returns the caller's only tenant, or the one whose name is the longest prefix of namespace. If name is empty,
// denial gives the cause.
func selectTenant(r *admission.Request, namespace string) (name string, denial admission.Finding) {
	owned := listOwnedTenantNames(r.View, r.Caller)
	switch len(owned) {
	case 0:
		return "", admission.Deny(nil,
			"cannot create %s: %s is a Capsule user and owns no tenant: ask an administrator to add an owner", r.Describe(), r.Caller.Username)
	case 1:
		return owned[0], denial
	}
	for _, candidate := range owned {
		if strings.HasPrefix(namespace, candidate+"-") && len(candidate) > len(name) {
			name = candidate
		}
	}
	return name, admission.Deny(tenantLabelPath,
		"%s owns several tenants (%s) and none is a prefix of %q: begin the name with <tenant>-, or set this label",
		r.Caller.Username, message.Join(owned, ", ", maxListedTenants), namespace)
}
