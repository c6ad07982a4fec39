package replication_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
)

// addCapsuleCopy adds a protected ConfigMap in wind-a, and its status entry, as Capsule 0.16 writes them for r.
func (f *fixture) addCapsuleCopy(r *replication.Replication, name string, deletion v1beta2.DeletionPolicy) {
	const format = `{apiVersion: v1, kind: ConfigMap, data: {x: stored}, metadata: {name: %s, namespace: wind-a,
  labels: {projectcapsule.dev/created-by: replications, projectcapsule.dev/managed-by: replications,
    projectcapsule.dev/protected-by: replications, protection.projectcapsule.dev/replications: "true"},
  ownerReferences: [{apiVersion: capsule.clastix.io/v1beta2, kind: GlobalTenantResource, name: %[2]s, uid: %[2]s}],
  managedFields: [
    {manager: %[3]s/wind-a/wind/0/generator-0-0/, operation: Apply, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {"f:data": {"f:x": {}},
      "f:metadata": {"f:labels": {"f:projectcapsule.dev/created-by": {}, "f:protection.projectcapsule.dev/replications": {}}}}},
    {manager: projectcapsule.dev/resource/controller, operation: Update, apiVersion: v1, fieldsType: FieldsV1,
      fieldsV1: {"f:metadata": {"f:ownerReferences": {}, "f:labels": {"f:projectcapsule.dev/managed-by": {}}}}}]}}`
	f.addObjects(fmt.Sprintf(format, name, r.ID.Name, r.ID.Tag()))
	status := v1beta2.ProcessedItemStatus{LastApply: metav1.Unix(1, 0), Created: true, Policy: &v1beta2.CopyPolicy{Deletion: deletion}}
	r.Status.ProcessedItems = append(r.Status.ProcessedItems,
		v1beta2.ProcessedItem{Version: "v1", Kind: "ConfigMap", Namespace: "wind-a", Name: name, Status: status})
}

func TestTakeoverKeepsGeneratedValue(t *testing.T) {
	f := newFixture(t)
	template := buildConfigMap("name: a", "x: {{ randAlpha 20 }} ")
	f.addCapsuleCopy(f.applyReplication("r", buildPolicySpec("{deletion: Orphan, condition: object == null}", template)), "a", "Orphan")
	f.converge()
	f.assertCopies("wind-a/a x=stored")
	if len(f.getConfigMap("a").GetOwnerReferences()) > 0 || !f.isProtected(f.getConfigMap("a")) {
		t.Errorf("the copy is %v, expected it protected and without an owner reference", f.getConfigMap("a"))
	}

	f.applyReplication("r", emptySpec).Status.ProcessedItems = nil
	f.restart()
	f.converge()
	f.assertConfigMap("a", "[x:stored]")
	f.assertReleased("a")
}

// Capsule 0.16.1 leaves a generated object in this state permanently if it impersonates a ServiceAccount.
func TestTakeoverOwnsObjectThatCapsuleOnlyCreated(t *testing.T) {
	const format = `{apiVersion: v1, kind: ConfigMap, data: {x: stored}, metadata: {name: a, namespace: wind-a,
  labels: {projectcapsule.dev/created-by: replications, protection.projectcapsule.dev/replications: "true"},
  managedFields: [{manager: %s/wind-a/wind/0/generator-0-0/, operation: Update, apiVersion: v1, fieldsType: FieldsV1,
    fieldsV1: {"f:data": {"f:x": {}}, "f:metadata": {"f:labels": {"f:projectcapsule.dev/created-by": {}}}}}]}}`
	for creator, expectedOwned := range map[string]bool{"r": true, "other": false} {
		f := newFixture(t)
		f.applyReplication("r", buildPolicySpec("{condition: object == null}", buildConfigMap("name: a", "x: {{ randAlpha 20 }} ")))
		f.addObjects(fmt.Sprintf(format, replication.ID{Name: creator}.Tag()))
		f.converge()
		f.assertConfigMap("a", "[x:stored]")
		if f.isProtected(f.getConfigMap("a")) != expectedOwned {
			t.Errorf("the object that %s created is %v, expected it protected: %t", creator, f.getConfigMap("a"), expectedOwned)
		}
	}
}

// The first writes fail, so the policies of more objects than the status usually lists must survive a status update.
func TestTakeoverFollowsPolicyInStatus(t *testing.T) {
	const orphanCount = 150
	f := newFixture(t)
	r := f.applyReplication("r", emptySpec)
	f.addCapsuleCopy(r, "removed", v1beta2.DeletionRemove)
	for i := range orphanCount {
		f.addCapsuleCopy(r, fmt.Sprint("orphan-", i), v1beta2.DeletionOrphan)
	}
	f.Admit = func(*replication.Replication, *replication.Write, *unstructured.Unstructured) error {
		return errors.New("denied")
	}
	f.converge()
	f.Admit = nil
	f.restart()
	f.converge()

	f.assertConfigMap("removed", "absent")
	if len(f.Objects) != orphanCount {
		t.Fatalf("%d objects remain, expected %d", len(f.Objects), orphanCount)
	}
	for _, key := range slices.Collect(maps.Keys(f.Objects)) {
		f.assertConfigMap(key.Name, "[x:stored]")
		f.assertReleased(key.Name)
	}
	if status := replication.Get(f.view, r.ID).Status; len(status.ProcessedItems)+len(status.Kinds) > 0 {
		t.Errorf("the status is %+v, expected no items and no kinds", status)
	}
}

func TestTakeoverKeepsEditOfUnprotectedCopy(t *testing.T) {
	for name, tc := range map[string]struct {
		policy   string
		isEdited bool
		expected string
	}{
		"Capsule's value is replaced": {"{protect: false}", false, "[x:desired]"},
		"a user's value is kept":      {"{protect: false}", true, "[x:stored]"},
		"force replaces it":           {"{protect: false, force: true}", true, "[x:desired]"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.addCapsuleCopy(f.applyReplication("r", buildPolicySpec(tc.policy, buildConfigMap("name: a", "x: desired"))), "a", "Remove")
			if tc.isEdited {
				entries := f.getConfigMap("a").GetManagedFields()
				edit := entries[0]
				edit.Manager = "kubectl"
				edit.FieldsV1 = metav1.NewFieldsV1(`{"f:data": {"f:x": {}}}`)
				entries[0].FieldsV1 = metav1.NewFieldsV1(`{"f:metadata": {"f:labels": {"f:projectcapsule.dev/created-by": {}}}}`)
				f.getConfigMap("a").SetManagedFields(append(entries, edit))
			}
			f.converge()
			f.assertConfigMap("a", tc.expected)
		})
	}
}
