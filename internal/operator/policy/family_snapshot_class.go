package policy

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

var snapshotClassFamily = &family{
	ruleFields:      []string{snapshotClassCheck.ruleField},
	optionalSources: []view.Source{volumeSnapshotClasses},
	validateRule:    snapshotClassCheck.validateRule,
	hooks:           []hook{snapshotValidation.newHook(validateSnapshotClass)},
}

const snapshotAPIGroup = "snapshot.storage.k8s.io"

var volumeSnapshotClasses = newClassKind(schema.GroupVersionKind{Group: snapshotAPIGroup, Version: "v1", Kind: "VolumeSnapshotClass"})

var snapshotClassCheck = newClassCheck(volumeSnapshotClasses, "enforce.storage.classes.snapshot",
	func(r *rule) []v1beta2.ClassMatcher { return r.Storage.Classes.Snapshot })

var snapshotValidation = &stage[validateFunc[volumeSnapshot]]{func(functions []validateFunc[volumeSnapshot]) admission.Rule {
	// The snapshot controller, which usually runs in kube-system, writes the default class in an update.
	classChange := admission.Match{
		Group:      snapshotAPIGroup,
		Resources:  []string{"volumesnapshots"},
		Operations: admission.Update,
		When:       buildChangedCondition("?spec.?volumeSnapshotClassName"),
	}
	return admission.NewValidatingRule("snapshot", func(request *admission.Request, obj, old *volumeSnapshot) []admission.Finding {
		if old == nil {
			return runValidations(request, obj, nil, functions...)
		}
		updated := *obj
		updated.hadNoClass = old.Spec.VolumeSnapshotClassName == ""
		// A snapshot that leaves its group gets a default class, so its missing class is evaluated again.
		changesOwners := !equality.Semantic.DeepEqual(obj.Metadata.OwnerReferences, old.Metadata.OwnerReferences)
		if changesOwners && obj.Spec.VolumeSnapshotClassName == "" && old.Metadata.DeletionTimestamp == nil && !request.IsFromControlPlane() {
			old = nil
		}
		return runValidations(request, &updated, old, functions...)
	}, newWriteMatch(snapshotAPIGroup, "volumesnapshots"), classChange)
}}

// volumeSnapshot decodes any version of a VolumeSnapshot.
type volumeSnapshot struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		VolumeSnapshotClassName string `json:"volumeSnapshotClassName"`
		Source                  struct {
			VolumeSnapshotContentName string `json:"volumeSnapshotContentName"`
		} `json:"source"`
	} `json:"spec"`

	// hadNoClass is set in an update of a snapshot that is stored without a class.
	hadNoClass bool
}

func isGroupSnapshotReference(owner metav1.OwnerReference) bool {
	return owner.Kind == "VolumeGroupSnapshot" && strings.HasPrefix(owner.APIVersion, "groupsnapshot.storage.k8s.io/")
}

func validateSnapshotClass(eval *evaluator, snapshot *volumeSnapshot) error {
	name := snapshot.Spec.VolumeSnapshotClassName
	rules := eval.rules
	switch {
	case name != "":
	case snapshot.Spec.Source.VolumeSnapshotContentName != "":
		return nil // A pre-provisioned snapshot uses no class.
	case snapshot.hadNoClass || slices.ContainsFunc(snapshot.Metadata.OwnerReferences, isGroupSnapshotReference):
		// A rule without an audience or conditions evaluates the default class later, when the snapshot controller writes it.
		rules = filterRules(rules, (*rule).dependsOnRequest)
	}
	return snapshotClassCheck.evaluateRequired(eval, rules, specPath.Child("volumeSnapshotClassName"), name)
}
