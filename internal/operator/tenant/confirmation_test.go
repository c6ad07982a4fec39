package tenant

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

func TestNamespaceDeletionConfirmation(t *testing.T) {
	const (
		gitOps          = "system:serviceaccount:argocd:controller"
		unconfirmed     = "requires confirmation"
		terminating     = "deletionTimestamp: '2026-01-01T00:00:00Z'"
		tenantConfirmed = "annotations: {capstan.dev/delete-namespaces: 'true'}"
		reference       = "ownerReferences: [{apiVersion: capsule.clastix.io/v1beta2, kind: Tenant, name: solar, uid: '1'}]"
		confirmed       = "annotations: {capstan.dev/confirm-prune: 'true'}"
	)
	for name, tc := range map[string]struct {
		username, group string
		// namespace and tenant are metadata in YAML.
		namespace, tenant      string
		flag, isForReplication bool
		expectedDenial         string
	}{
		"no confirmation": {expectedDenial: unconfirmed},
		"Prune=confirm":   {namespace: "annotations: {argocd.argoproj.io/sync-options: 'Force=true, Prune=confirm'}"},
		"another sync option": {
			namespace: "annotations: {argocd.argoproj.io/sync-options: Prune=false}", expectedDenial: unconfirmed,
		},
		"confirm-prune is true":        {namespace: confirmed},
		"confirm-prune is false":       {namespace: "annotations: {capstan.dev/confirm-prune: 'false'}", expectedDenial: unconfirmed},
		"confirm-prune lists it":       {namespace: "annotations: {capstan.dev/confirm-prune: 'Tenant/a, Namespace/dev'}"},
		"confirm-prune lists another":  {namespace: "annotations: {capstan.dev/confirm-prune: Namespace/dev2}", expectedDenial: unconfirmed},
		"confirmed on the Tenant":      {tenant: tenantConfirmed},
		"the flag with a live Tenant":  {flag: true, expectedDenial: unconfirmed},
		"the flag, terminating Tenant": {flag: true, tenant: terminating},
		"an orphaning Tenant":          {tenant: tenantConfirmed + ", finalizers: [orphan], " + terminating, expectedDenial: unconfirmed},
		"stranded":                     {tenant: "name: other, " + tenantConfirmed, expectedDenial: unconfirmed},
		"stranded, confirmed":          {tenant: "name: other", namespace: confirmed},
		"terminating":                  {namespace: terminating},
		"no tenant":                    {namespace: "labels: {capsule.clastix.io/tenant: ''}"},
		"a user":                       {username: "alice"},
		"not an administrator":         {group: "others"},
		"a replication":                {isForReplication: true},
		"the operator":                 {username: view.DefaultSettings().Username()},
		"an account in kube-system": {
			username: "system:serviceaccount:kube-system:argocd-manager", namespace: reference + ", " + confirmed,
		},
		"the garbage collector": {
			username: admission.GarbageCollector, namespace: reference + ", " + confirmed, expectedDenial: "not collected",
		},
	} {
		t.Run(name, func(t *testing.T) {
			tenant := parseYAML[v1beta2.Tenant](t, "metadata: {"+tc.tenant+"}")
			if tenant.Name == "" {
				tenant.Name = "solar"
			}
			v := newView(tenant)
			v.Settings.DeleteNamespacesWithTenant = tc.flag
			configuration := v.Configuration().DeepCopy()
			configuration.Spec.Administrators = []v1beta2.Subject{{Kind: v1beta2.GroupKind, Name: "administrators"}}
			v.Put(view.Configurations, configuration)

			namespace := parseYAML[metav1.PartialObjectMetadata](t, "metadata: {name: dev, "+tc.namespace+"}")
			if namespace.Labels == nil {
				namespace.Labels = map[string]string{v1beta2.LabelTenant: "solar"}
			}
			user := authenticationv1.UserInfo{Username: cmp.Or(tc.username, gitOps), Groups: []string{cmp.Or(tc.group, "administrators")}}
			if strings.Contains(user.Username, ":kube-system:") {
				user.Groups = append(user.Groups, "system:serviceaccounts:kube-system")
			}
			if tc.isForReplication {
				user.Extra = map[string]authenticationv1.ExtraValue{v1beta2.ExtraReplication: {"namespaces"}}
			}
			request := admissionv1.AdmissionRequest{
				Resource:  metav1.GroupVersionResource{Version: "v1", Resource: "namespaces"},
				Operation: admissionv1.Delete, UserInfo: user,
			}
			var err error
			request.OldObject.Raw, err = json.Marshal(namespace)
			if err != nil {
				t.Fatal(err)
			}

			findings, err := NewAdmissionRules(listPoolSelectorKeys).Evaluate(admission.Validating, admission.NewRequest(v, request))
			denial := admission.Summarize(admission.FilterBySeverity(admission.Denial, findings))
			if err != nil || (denial == "") != (tc.expectedDenial == "") || !strings.Contains(denial, tc.expectedDenial) {
				t.Errorf("denial %q, error %v; expected the denial %q", denial, err, tc.expectedDenial)
			}
		})
	}
}
