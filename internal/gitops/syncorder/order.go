package syncorder

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/hook"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/resource"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/syncwaves"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

var phases = []common.SyncPhase{common.SyncPhasePreSync, common.SyncPhaseSync, common.SyncPhasePostSync, common.SyncPhaseSyncFail}

// Step is the position of a wave in a sync.
type Step struct {
	Phase  common.SyncPhase
	Number int
}

// Compare orders steps as they run. Those of the phase SyncFail, which run only after a failure, come last.
func (s Step) Compare(other Step) int {
	return cmp.Or(cmp.Compare(slices.Index(phases, s.Phase), slices.Index(phases, other.Phase)), cmp.Compare(s.Number, other.Number))
}

func (s Step) String() string {
	if s.Phase == common.SyncPhaseSync {
		return fmt.Sprintf("wave %d", s.Number)
	}
	return fmt.Sprintf("%s wave %d", s.Phase, s.Number)
}

// Wave is the objects that are applied, in this order, once those of the previous wave are healthy.
type Wave struct {
	Step
	Objects []manifest.Object
}

// SortIntoWaves sorts the result of PrepareManifests into waves. A hook is in one wave for each of its phases, and an
// object that Argo CD would skip is in none. The error joins all validation errors.
func SortIntoWaves(objects []manifest.Object) ([]Wave, error) {
	if err := validateObjects(objects); err != nil {
		return nil, err
	}
	var scheduled []*scheduledObject
	for _, object := range objects {
		for _, phase := range listPhases(object) {
			step := Step{phase, syncwaves.Wave(object.Unstructured)}
			scheduled = append(scheduled, &scheduledObject{object, objectkey.FromObject(object.Unstructured), step})
		}
	}
	hoistPrerequisites(scheduled)
	slices.SortFunc(scheduled, func(a, b *scheduledObject) int { return cmp.Or(a.step.Compare(b.step), a.key.Compare(b.key)) })

	var waves []Wave
	for _, entry := range scheduled {
		if len(waves) == 0 || waves[len(waves)-1].Step != entry.step {
			waves = append(waves, Wave{Step: entry.step})
		}
		last := &waves[len(waves)-1]
		last.Objects = append(last.Objects, entry.object)
	}
	return waves, nil
}

type scheduledObject struct {
	object manifest.Object
	key    objectkey.Key
	step   Step
}

func validateObjects(objects []manifest.Object) error {
	var errs []error
	seen := make(map[objectkey.Key]manifest.Position, len(objects))
	for _, object := range objects {
		key := objectkey.FromObject(object.Unstructured)
		if object.GetName() == "" && (key.Name == "" || !hook.IsHook(object.Unstructured)) {
			errs = append(errs, object.Errorf("the %s has no metadata.name; only a hook can have generateName instead", key.Kind))
		} else if first, found := seen[key]; found {
			errs = append(errs, object.Errorf("%s is declared twice: it is also at %s", key, first))
		}
		seen[key] = object.Position
		if wave, found := object.GetAnnotations()[common.AnnotationSyncWave]; found {
			if _, err := strconv.Atoi(wave); err != nil {
				errs = append(errs, object.Errorf("%s: the wave %q is not an integer", key, wave))
			}
		}
		for _, name := range resource.GetAnnotationCSVs(object, common.AnnotationKeyHook) {
			if _, known := common.NewHookType(name); !known && name != "PreDelete" && name != "PostDelete" {
				errs = append(errs, object.Errorf("%s: the hook %q is not one of PreSync, Sync, PostSync, SyncFail and Skip", key, name))
			}
		}
	}
	return errors.Join(errs...)
}

func listPhases(object manifest.Object) []common.SyncPhase {
	switch {
	case hook.Skip(object.Unstructured):
		return nil
	case !hook.IsHook(object.Unstructured):
		return []common.SyncPhase{common.SyncPhaseSync}
	}
	types := hook.Types(object.Unstructured)
	return slices.DeleteFunc(slices.Clone(phases), func(phase common.SyncPhase) bool {
		return !slices.Contains(types, common.HookType(phase))
	})
}

// hoistPrerequisites moves a Namespace or a CRD to the first wave that needs it, as Argo CD does.
// The Tenant of a moved Namespace moves with it.
func hoistPrerequisites(scheduled []*scheduledObject) {
	byKey := map[objectkey.Key]*scheduledObject{}
	definitions := map[schema.GroupKind]*scheduledObject{}
	for _, entry := range scheduled {
		if !IsPrerequisite(entry.key.GroupKind()) || hook.IsHook(entry.object.Unstructured) {
			continue
		}
		byKey[entry.key] = entry
		if kind, _, ok := GetDefinedKind(entry.object.Unstructured); ok {
			definitions[kind] = entry
		}
	}

	moved := map[*scheduledObject]bool{}
	hoist := func(prerequisite, dependent *scheduledObject) {
		if prerequisite != nil && dependent.step.Compare(prerequisite.step) < 0 {
			prerequisite.step = dependent.step
			moved[prerequisite] = true
		}
	}
	for _, entry := range scheduled {
		hoist(byKey[objectkey.New(groupkind.Namespace, "", entry.key.Namespace)], entry)
	}
	for _, namespace := range slices.Collect(maps.Keys(moved)) {
		hoist(byKey[objectkey.New(groupkind.Tenant, "", namespace.object.GetLabels()[v1beta2.LabelTenant])], namespace)
	}
	for _, entry := range scheduled {
		hoist(definitions[entry.key.GroupKind()], entry)
	}
}
