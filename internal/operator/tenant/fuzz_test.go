package tenant

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

// FuzzApplyMetadata checks that any placeholders and any record of managed keys result in valid, stable metadata of the same tenant.
func FuzzApplyMetadata(f *testing.F) {
	f.Add("{{ tenant.name }}.example.com/{{namespace}}", "{{namespace}}", `{"labels":["a"],"annotations":["b"]}`)
	f.Add(v1beta2.LabelTenant, "{{ {{tenant.name}} }}", `{"labels":["`+v1beta2.LabelTenant+`"]}`)
	f.Add(v1beta2.AnnotationManagedKeys, "wind", `{"labels":1`)
	f.Fuzz(func(t *testing.T, key, value, record string) {
		pairs := map[string]string{key: value}
		tenant := &v1beta2.Tenant{Name: "solar"}
		tenant.Spec.NamespaceOptions.AdditionalMetadata = v1beta2.Metadata{Labels: pairs, Annotations: pairs}
		v := newView(tenant)
		ns := newNamespace("solar-dev", map[string]string{"a": "1"})
		ns.Annotations = map[string]string{v1beta2.AnnotationManagedKeys: record}
		_ = ApplyMetadata(v, ns, listPoolSelectorKeys)

		errs := append(metavalidation.ValidateLabels(ns.Labels, nil), validation.ValidateAnnotations(ns.Annotations, nil)...)
		if len(errs) > 0 || ns.Labels[v1beta2.LabelTenant] != "solar" {
			t.Errorf("the labels are %v and the annotations %v, with the errors %v", ns.Labels, ns.Annotations, errs)
		}
		again := ns.DeepCopy()
		_ = ApplyMetadata(v, again, listPoolSelectorKeys)
		if diff := cmp.Diff(ns, again, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("a second call changed:\n%s", diff)
		}
	})
}

// FuzzCordonRecord checks that any annotations are printed as one line of valid UTF-8.
func FuzzCordonRecord(f *testing.F) {
	f.Add("incident 42", "alice", "2026-03-02T10:00:00Z")
	f.Add("a\u202e\xff", "a\x1b[2J\nb", "yesterday")
	f.Fuzz(func(t *testing.T, reason, author, timestamp string) {
		text := GetCordonRecord(map[string]string{
			v1beta2.AnnotationCordonReason: reason, v1beta2.AnnotationCordonAuthor: author, v1beta2.AnnotationCordonTime: timestamp,
		}).String()
		if !utf8.ValidString(text) || strings.ContainsFunc(text, isControlCharacter) {
			t.Errorf("the record is printed as %q", text)
		}
	})
}
