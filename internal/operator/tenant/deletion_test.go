package tenant

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

func TestDeletionWarningOmitsTerminatingNamespaces(t *testing.T) {
	tenant := newTenant(t, "{}")
	request := &admission.Request{View: newView(tenant)}
	terminating := newNamespace("solar-old", nil)
	terminating.DeletionTimestamp = new(metav1.Unix(1, 0))
	request.View.Put(view.Namespaces, terminating)
	if findings := validateTenantDeletion(request, nil, tenant); len(findings) > 0 {
		t.Errorf("got %v with only a terminating namespace, expected no warning", findings)
	}

	request.View.Put(view.Namespaces, newNamespace("solar-dev", nil))
	const expected = "leaves 1 namespace(s) behind"
	if actual := admission.Summarize(validateTenantDeletion(request, nil, tenant)); !strings.Contains(actual, expected) {
		t.Errorf("got %q, expected %q in it", actual, expected)
	}
}
