package replication_test

import (
	"slices"
	"testing"

	"github.com/capstan-gitops/capstan/internal/operator/replication"
)

func TestRestorePreservesRandomValues(t *testing.T) {
	f := newFixture(t)
	r := f.applyReplication("r", buildGeneratorSpec(buildConfigMap("name: a", "x: {{ randAlpha 20 }} ")))
	f.converge()
	expected := f.listCopies()

	f.restart()
	r = replication.Get(f.view, r.ID)
	r.SetUID("new-uid")
	for _, object := range f.Objects {
		object.SetOwnerReferences(nil)
	}
	f.converge()

	if actual := f.listCopies(); len(actual) == 0 || !slices.Equal(actual, expected) {
		t.Errorf("copies are %q, expected %q", actual, expected)
	}
	for key, object := range f.Objects {
		if references := object.GetOwnerReferences(); len(references) != 1 || references[0].UID != "new-uid" {
			t.Errorf("%s has the owner references %v, expected one with the UID new-uid", key, references)
		}
	}
	if writeCount := f.converge(); writeCount > 0 {
		t.Errorf("a further pass made %d writes, expected 0", writeCount)
	}
}
