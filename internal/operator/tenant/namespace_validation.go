package tenant

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/utils/ptr"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// namespaceWrite is a create or an update of a Namespace.
type namespaceWrite struct {
	*admission.Request
	ns, old                      *corev1.Namespace // old is empty on a create
	oldTenantName, newTenantName string
	isCreate                     bool
}

func validateNamespace(r *admission.Request, ns, old *corev1.Namespace) []admission.Finding {
	w := namespaceWrite{Request: r, ns: ns, old: cmp.Or(old, &corev1.Namespace{}), isCreate: old == nil}
	w.oldTenantName = w.old.Labels[v1beta2.LabelTenant]
	w.newTenantName = ns.Labels[v1beta2.LabelTenant]

	findings := denyForeignNamespace(r, ns, old)
	if len(findings) == 0 {
		findings = w.validateCaller()
	}
	if r.IsNoOpUpdate() {
		// The request only reads the namespace. Provisioners may patch every namespace, but not read it.
		for i := range findings {
			findings[i].AccessReview = new(w.buildResourceAttributes("get"))
			findings[i].AlternativeVerb = ""
		}
		return findings
	}
	// Return early for an unauthorized caller, so that the findings do not disclose the tenant's policies.
	if slices.ContainsFunc(findings, func(finding admission.Finding) bool { return finding.AccessReview == nil }) {
		return findings
	}
	findings = append(findings, w.validateFinalization()...)
	if w.oldTenantName != w.newTenantName {
		findings = append(findings, w.validateAssignment()...)
	}
	t := GetTenant(r.View, ns)
	if t != nil && w.isCreate {
		findings = append(findings, w.validateName(t)...)
	}
	if t != nil && (w.isCreate || w.oldTenantName == w.newTenantName) {
		findings = append(findings, w.validateMetadata(t)...)
	}
	return findings
}

func (w namespaceWrite) deny(path *field.Path, format string, args ...any) admission.Finding {
	finding := denyOperation(w.Request, fmt.Sprintf(format, args...)).WithEvent(eventNamespaceDenied)
	finding.Field = path
	return finding
}

func (w namespaceWrite) validateCaller() []admission.Finding {
	_, labelled := w.ns.Labels[v1beta2.LabelTenant]
	switch {
	case labelled && w.newTenantName == "" && (w.isCreate || w.oldTenantName != ""):
		return []admission.Finding{w.deny(tenantLabelPath, "the label is empty: name a tenant, or remove the label")}
	case w.old.DeletionTimestamp != nil && w.oldTenantName != w.newTenantName:
		return []admission.Finding{w.deny(tenantLabelPath, "it is being deleted, so its tenant cannot change")}
	case w.Caller.Class == identity.Administrator:
		return nil
	case w.Caller.Class == identity.CapsuleUser:
		return w.validateCapsuleUser()
	}
	return append(w.validateNonCapsuleUser(), w.validateDelegatedCaller()...)
}

func (w namespaceWrite) validateCapsuleUser() []admission.Finding {
	var denial admission.Finding
	cordonReason := getTenantCordonReason(w.View, w.ns)
	switch {
	case w.oldTenantName == "" && w.newTenantName == "" && !isConfinedToTenants(w.Request):
		return w.validateNonCapsuleUser()
	case w.oldTenantName == "" && (!w.isCreate || w.newTenantName == ""):
		denial = w.deny(nil, "it belongs to no tenant, and %s is a Capsule user, who may write only the namespaces of their tenants",
			w.Caller.Username).AsExclusive()
	case w.oldTenantName != w.newTenantName && !w.isCreate:
		denial = w.deny(tenantLabelPath, "only an administrator may move it out of tenant %q", w.oldTenantName).AsExclusive()
	case cordonReason != "":
		denial = denyOperation(w.Request, cordonReason).WithEvent(eventCordoned)
	case w.changesOwnerReferences():
		denial = w.denyOwnerReferenceChange()
	default:
		return nil
	}
	return []admission.Finding{denial}
}

// validateDelegatedCaller applies an owner's restrictions to a non-Capsule user, since an owner can grant any user the verb patch
// on the namespace.
func (w namespaceWrite) validateDelegatedCaller() []admission.Finding {
	if w.oldTenantName == "" || w.IsFromControlPlane() {
		return nil
	}
	var findings []admission.Finding
	if cordonReason := getTenantCordonReason(w.View, w.old); cordonReason != "" {
		findings = LimitToTenantCallers(w.Request, denyOperation(w.Request, cordonReason).WithEvent(eventCordoned))
	}
	if w.changesOwnerReferences() {
		findings = append(findings, w.denyOwnerReferenceChange())
	}
	return findings
}

// denyOwnerReferenceChange treats the change as a delete, since the garbage collector deletes an object whose owner does not exist.
func (w namespaceWrite) denyOwnerReferenceChange() admission.Finding {
	return w.deny(ownerReferencesPath, "changing its owner references requires permission to delete it").
		UnlessAuthorized(w.buildResourceAttributes("delete"))
}

// changesOwnerReferences reports whether an update changes the owner references and leaves one that is not to a Tenant.
func (w namespaceWrite) changesOwnerReferences() bool {
	return !w.isCreate && !equality.Semantic.DeepEqual(w.ns.OwnerReferences, w.old.OwnerReferences) &&
		len(w.ns.OwnerReferences) > len(listTenantReferences(w.ns))
}

func (w namespaceWrite) validateNonCapsuleUser() []admission.Finding {
	addsTenantReference := len(listTenantReferences(w.ns)) > len(listTenantReferences(w.old))
	switch {
	case w.oldTenantName != w.newTenantName, addsTenantReference && !w.View.Settings.NamespaceOwnerReferences:
		return []admission.Finding{w.deny(tenantLabelPath,
			"%s may not change which tenant a namespace belongs to: "+
				"list it under spec.administrators of CapsuleConfiguration %q, or under spec.users and as an owner",
			w.Caller.Username, w.View.Settings.Configuration).WithRetry()}
	case w.SubResource == "" && w.Caller.IsProvisioner(w.View):
		// The operator grants this caller create and patch, but it is in an ignored group or is an account in kube-system. The
		// operator never grants update, so that verb shows that the caller is authorized by another binding.
		return []admission.Finding{w.deny(nil, "%s is not treated as a Capsule user, and has no RBAC permission to update namespaces",
			w.Caller.Username).UnlessAuthorized(w.buildResourceAttributes("update"))}
	}
	return nil
}

func (w namespaceWrite) buildResourceAttributes(verb string) authorizationv1.ResourceAttributes {
	return authorizationv1.ResourceAttributes{Verb: verb, Resource: "namespaces", Name: w.ns.Name, Namespace: w.ns.Name}
}

func (w namespaceWrite) validateAssignment() []admission.Finding {
	if w.newTenantName == "" {
		return nil
	}
	if cause := GetReservedReason(w.View, w.ns.Name); cause != "" {
		return []admission.Finding{w.deny(tenantLabelPath, "it cannot belong to a tenant: %s", cause)}
	}
	switch t := view.Tenants.Get(w.View, "", w.newTenantName); {
	case t == nil:
		// A GitOps tool may apply the Namespace before its Tenant.
		return []admission.Finding{admission.Warn(tenantLabelPath,
			"tenant %q does not exist: %s is cordoned until it does", w.newTenantName, w.Describe())}
	case t.DeletionTimestamp != nil:
		return []admission.Finding{w.deny(tenantLabelPath, "tenant %q is terminating", w.newTenantName)}
	}
	return []admission.Finding{admission.NewEvent(eventAssigned, actionMutated, "%s joined tenant %q", w.Describe(), w.newTenantName)}
}

// GetReservedReason returns why namespace cannot belong to a tenant, or "" if it can. The owners of a namespace can act as any
// ServiceAccount in it.
func GetReservedReason(v *view.View, namespace string) string {
	if slices.Contains(v.Settings.SystemNamespaces(), namespace) {
		return "it is a system namespace"
	}
	for _, administrator := range v.Configuration().Spec.Administrators {
		if getSubjectNamespace(administrator) == namespace {
			return "it hosts the administrator " + administrator.Name
		}
	}
	return ""
}

// getSubjectNamespace returns the namespace of a ServiceAccount subject or of a system:serviceaccounts:<namespace> group.
func getSubjectNamespace(s v1beta2.Subject) string {
	if s.Kind == v1beta2.GroupKind {
		if namespace, found := strings.CutPrefix(s.Name, serviceaccount.ServiceAccountGroupPrefix); found {
			return namespace
		}
		return ""
	}
	namespace, _, _ := serviceaccount.SplitUsername(s.Name)
	return namespace
}

// validateName runs only on a create, so a namespace that predates a policy can still be updated.
func (w namespaceWrite) validateName(t *v1beta2.Tenant) (findings []admission.Finding) {
	config := &w.View.Configuration().Spec
	path := field.NewPath("metadata", "name")
	if ptr.Deref(t.Spec.ForceTenantPrefix, config.ForceTenantPrefix) && !strings.HasPrefix(w.ns.Name, t.Name+"-") {
		findings = append(findings, w.deny(path, "the namespaces of tenant %q must begin with %q", t.Name, t.Name+"-"))
	}
	if config.ProtectedNamespaceRegex == "" {
		return findings
	}
	if protected, err := w.View.CompileRegex(config.ProtectedNamespaceRegex); err != nil {
		findings = append(findings, w.deny(path, "an administrator must fix protectedNamespaceRegex: %v", err))
	} else if protected.MatchString(w.ns.Name) {
		findings = append(findings, w.deny(path, "names that match %q are protected: choose another", config.ProtectedNamespaceRegex))
	}
	return findings
}
