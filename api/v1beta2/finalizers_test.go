package v1beta2_test

import (
	"os"
	"regexp"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

func TestUninstallStepsRemoveOnlyOwnerAccessFinalizer(t *testing.T) {
	const (
		path     = "docs/reference/installation.md"
		stored   = `{"metadata":{"finalizers":["` + v1beta2.FinalizerOwnerAccess + `","example.com/backup"]}}`
		expected = `{"metadata":{"finalizers":["example.com/backup"]}}`
	)
	patchPattern := regexp.MustCompile(`patch rolebinding .*\n +'(.*)'`)
	text, err := os.ReadFile("../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	match := patchPattern.FindSubmatch(text)
	if match == nil {
		t.Fatalf("%s has no command that patches RoleBindings", path)
	}
	actual, err := strategicpatch.StrategicMergePatch([]byte(stored), match[1], metav1.PartialObjectMetadata{})
	if err != nil || string(actual) != expected {
		t.Errorf("the patch in %s yields %s, %v, expected %s", path, actual, err, expected)
	}
}
