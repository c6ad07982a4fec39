package tenant

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
)

func TestOwnerCannotChangeMembership(t *testing.T) {
	newLabelledNamespace := func(label, references string) *corev1.Namespace {
		ns := newNamespace("solar-dev", nil)
		ns.Labels[v1beta2.LabelTenant] = label
		if label == "" {
			delete(ns.Labels, v1beta2.LabelTenant)
		}
		for name := range strings.FieldsSeq(references) {
			reference := metav1.OwnerReference{APIVersion: v1beta2.GroupVersion.String(), Kind: "Tenant", Name: name, UID: "1"}
			ns.OwnerReferences = append(ns.OwnerReferences, reference)
		}
		return ns
	}
	for name, tc := range map[string]struct {
		oldReferences, label, references string
		denied                           bool
	}{
		"the label is changed":               {oldReferences: "solar", label: "wind", references: "solar"},
		"the label is removed":               {oldReferences: "solar", references: "solar"},
		"the reference is changed":           {oldReferences: "solar", label: "solar", references: "wind"},
		"the reference is removed":           {oldReferences: "solar", label: "solar"},
		"a second reference, and a label":    {oldReferences: "solar", label: "wind", references: "wind solar"},
		"the only label is omitted":          {},
		"the only label gains a reference":   {label: "solar", references: "wind"},
		"both are changed":                   {oldReferences: "solar", label: "wind", references: "wind", denied: true},
		"both are removed":                   {oldReferences: "solar", denied: true},
		"one is changed, one removed":        {oldReferences: "solar", references: "wind", denied: true},
		"the only label is changed":          {label: "wind", denied: true},
		"the only label becomes a reference": {references: "wind", denied: true},
	} {
		t.Run(name, func(t *testing.T) {
			old := newLabelledNamespace("solar", tc.oldReferences)
			r := admission.NewRequest(newView(newTenant(t, `owners: [{kind: User, name: solar-owner}]`)), admissionv1.AdmissionRequest{
				Operation: admissionv1.Update,
				UserInfo:  authenticationv1.UserInfo{Username: "solar-owner", Groups: []string{"projectcapsule.dev"}},
			})
			ns := newLabelledNamespace(tc.label, tc.references)
			findings := assignNamespace(r, ns, old, listPoolSelectorKeys)
			findings = append(findings, validateNamespace(r, ns, old)...)
			if len(findings) != 1 || admission.IsDenied(findings) != tc.denied || !strings.Contains(findings[0].Message, "only an administrator") {
				t.Fatalf("expected one finding that mentions an administrator (denied: %t), got %v", tc.denied, findings)
			}
			if diff := cmp.Diff(old, ns, cmpopts.EquateEmpty()); !tc.denied && diff != "" {
				t.Errorf("the namespace changed (-stored +admitted):\n%s", diff)
			}
		})
	}
}
