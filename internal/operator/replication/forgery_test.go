package replication_test

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
)

const (
	capsuleTrackingManager = "projectcapsule.dev/resource/controller"
	tenantAccount          = "system:serviceaccount:wind-a:robot"
)

// buildLabelMetadata returns the metadata of an object on which manager set the label key.
func buildLabelMetadata(key, manager string) string {
	return fmt.Sprintf(`labels: {%[1]s: replications}, managedFields: [{manager: %q, operation: Update, apiVersion: v1, `+
		`fieldsType: FieldsV1, fieldsV1: {"f:metadata": {"f:labels": {"f:%[1]s": {}}}}}]`, key, manager)
}

func buildCreatedByMetadata(manager string) string {
	return buildLabelMetadata(v1beta2.LabelCreatedBy, manager)
}

func buildLegacyMetadata(manager string) string {
	return buildLabelMetadata(v1beta2.LegacyReplication, manager)
}

func TestLabelsCannotBeForged(t *testing.T) {
	const (
		dependent = "ownerReferences: [{apiVersion: v1, kind: Thing, name: a, uid: a, controller: true}], "
		released  = "annotations: {" + v1beta2.AnnotationReleasedBy + ": wind-a/r}, "
		legacy    = "labels: {" + v1beta2.LegacyReplication + ": a}"
	)
	labelled := buildCreatedByMetadata("kubectl")
	appliedByCapsule := strings.Replace(buildLabelMetadata(v1beta2.LabelManagedBy, "tag/wind-a/wind/replica/"), "Update", "Apply", 1)
	genuine := buildCreatedByMetadata(capsuleTrackingManager)
	for name, tc := range map[string]struct {
		metadata, oldMetadata string
		denied                bool
	}{
		"created-by":                             {metadata: labelled, denied: true},
		"managed-by":                             {metadata: "labels: {" + v1beta2.LabelManagedBy + ": replications}", denied: true},
		"the legacy label":                       {metadata: legacy, denied: true},
		"created-by with another value":          {metadata: "labels: {" + v1beta2.LabelCreatedBy + ": me}"},
		"added by an update":                     {metadata: labelled, oldMetadata: "labels: {}", denied: true},
		"propagated to a dependent":              {metadata: dependent + labelled},
		"the legacy label on a dependent":        {metadata: dependent + legacy},
		"an older Capsule's manager added later": {metadata: buildLegacyMetadata("capsule"), oldMetadata: legacy, denied: true},
		"a replication's manager on a dependent": {metadata: dependent + genuine, denied: true},
		"a replication's manager added later":    {metadata: genuine, oldMetadata: labelled, denied: true},
		"Capsule's apply on a dependent":         {metadata: dependent + appliedByCapsule, denied: true},
		"an update of a released copy":           {metadata: released + genuine, oldMetadata: released + genuine},
		"removing only released-by":              {metadata: genuine, oldMetadata: released + genuine, denied: true},
		"removing released-by with the label":    {metadata: "labels: {}", oldMetadata: released + genuine},
	} {
		t.Run(name, func(t *testing.T) {
			const format = "{apiVersion: example.com/v1, kind: Thing, metadata: {name: b, namespace: wind-a, %s}}"
			oldManifest := ""
			if tc.oldMetadata != "" {
				oldManifest = fmt.Sprintf(format, tc.oldMetadata)
			}
			f := newFixture(t)
			for _, username := range []string{tenantAccount, "bound-by-an-owner"} {
				findings := f.validateRequest(f.newRequest(username, fmt.Sprintf(format, tc.metadata), oldManifest))
				if denied := strings.Contains(admission.Summarize(findings), "not made by a replication"); denied != tc.denied {
					t.Fatalf("the findings for %s are %v, expected denied=%t", username, findings, tc.denied)
				}
				if tc.denied && (findings[0].AccessReview == nil) != (username == tenantAccount) {
					t.Errorf("the denial for %s has the access review %v", username, findings[0].AccessReview)
				}
			}
		})
	}
}

var unprotectedSpec = "resources: [{policy: {protect: false}, rawItems: [" + buildConfigMap("name: a", "x: b") + "]}]\n"

// A client that replaces all annotations of an unprotected copy removes the owner annotation with them.
func TestUnprotectedCopyMayLoseItsAnnotations(t *testing.T) {
	for name, spec := range map[string]string{"wind-a/r": unprotectedSpec, "r": windSelector + unprotectedSpec} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.applyReplication(name, spec)
			f.converge()
			removeAnnotations := func(obj *unstructured.Unstructured) { obj.SetAnnotations(nil) }
			if findings := f.validateUpdate(f.getConfigMap("a"), removeAnnotations); findings != "" {
				t.Fatalf("the findings are %q, expected none", findings)
			}

			removeAnnotations(f.getConfigMap("a"))
			f.restart()
			f.converge()
			f.assertReady(name, "True")
			if len(f.getConfigMap("a").GetAnnotations()) == 0 {
				t.Error("the owner annotation was not restored")
			}
		})
	}
}

func TestCopyWithoutAnnotationsKeepsItsOrigin(t *testing.T) {
	f := newFixture(t)
	f.applyReplication("wind-a/r", unprotectedSpec)
	f.converge()
	f.getConfigMap("a").SetAnnotations(nil)

	for name, entry := range map[string]metav1.ManagedFieldsEntry{
		"another replication's manager": {Manager: "capstan-replication/another", Operation: metav1.ManagedFieldsOperationApply},
		"Capsule's manager":             {Manager: "tag/wind-a/wind/replica/", Operation: metav1.ManagedFieldsOperationApply},
		"an update instead of an apply": {Manager: "capstan-replication/another", Operation: metav1.ManagedFieldsOperationUpdate},
	} {
		findings := f.validateUpdate(f.getConfigMap("a"), func(obj *unstructured.Unstructured) {
			entries := obj.GetManagedFields()
			entries[0].Manager = entry.Manager
			entries[0].Operation = entry.Operation
			obj.SetManagedFields(entries)
		})
		if findings == "" {
			t.Errorf("an update to %s has no findings, expected a denial", name)
		}
	}

	f.view.Remove(replication.TenantResources, replication.Get(f.view, replication.ParseID("wind-a/r")).Object)
	f.applyReplication("global", windSelector+unprotectedSpec)
	f.converge()
	f.assertReady("global", "False", "a TenantResource created it")
}

// A wildcard match in any other scope would make the API server evaluate a condition for every write, such as a Pod's creation.
func TestWildcardMatchesHaveAnObjectSelector(t *testing.T) {
	for _, match := range replication.NewAdmissionRules().ListMatches(admission.Validating, newFixture(t).view) {
		if match.Group == "*" && match.Scope != admission.Managed {
			t.Errorf("the match %+v does not have the scope Managed", match)
		}
	}
}

func TestLegacyLabelCountsOnlyFromCapsule(t *testing.T) {
	const dependent = "ownerReferences: [{apiVersion: v1, kind: Thing, name: a, uid: a, controller: true}], "
	throughStatus := strings.Replace(buildLegacyMetadata("capsule"), "operation:", "subresource: status, operation:", 1)
	for name, tc := range map[string]struct {
		metadata string
		isCopy   bool
	}{
		"manager":                       {buildLegacyMetadata("manager"), true},
		"capsule":                       {buildLegacyMetadata("capsule"), true},
		"cmd":                           {buildLegacyMetadata("cmd"), true},
		"a StatefulSet's claim":         {buildLegacyMetadata("kube-controller-manager"), false},
		"a Certificate's Secret":        {buildLegacyMetadata("cert-manager-certificates-issuing"), false},
		"another operator's dependent":  {dependent + buildLegacyMetadata("manager"), false},
		"a write through a subresource": {throughStatus, false},
		"no field manager":              {"labels: {" + v1beta2.LegacyReplication + ": a}", false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.addObjects(buildConfigMap("name: a, namespace: wind-a, "+tc.metadata, "x: old"))
			f.applyReplication("r", windSelector+buildRawItemsSpec(buildConfigMap("name: a", "")))
			f.converge()
			if tc.isCopy {
				f.assertReady("r", "True")
			} else {
				f.assertReady("r", "False", "adopt")
			}
		})
	}
}

func TestReleasedCopyIsResumed(t *testing.T) {
	for _, tc := range []struct{ first, second, ready string }{
		{"first", "second", "True"},
		{"wind-a/first", "wind-a/second", "True"},
		{"wind-a/first", "second", "a TenantResource created it"},
	} {
		f := newFixture(t)
		spec := buildRawItemsSpec(fmt.Sprintf(networkPolicyFormat, "deny"))
		f.applyReplication(tc.first, spec+"pruningOnDelete: false")
		f.converge()
		f.deleteReplication(tc.first)
		f.converge()
		if f.Objects[objectkey.Key{Group: "networking.k8s.io", Kind: "NetworkPolicy", Namespace: "wind-a", Name: "deny"}] == nil {
			t.Fatalf("%s deleted its copy", tc.first)
		}
		f.applyReplication(tc.second, spec)
		f.converge()
		f.assertReady(tc.second, tc.ready)
	}
}
