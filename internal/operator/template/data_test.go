package template

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

// The first sync after an upgrade adds the annotation. If the data changed, replications would generate new passwords.
func TestDataOmitsDeclaredFieldsAnnotation(t *testing.T) {
	buildData := func(annotations map[string]string) map[string]any {
		data, err := BuildData(&v1beta2.Tenant{Annotations: annotations}, &corev1.Namespace{Annotations: annotations})
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	before := buildData(map[string]string{v1beta2.AnnotationDigest: "1"})
	after := buildData(map[string]string{v1beta2.AnnotationDigest: "1", v1beta2.AnnotationDeclaredFields: "{}"})
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("BuildData (-before +after):\n%s", diff)
	}
}
