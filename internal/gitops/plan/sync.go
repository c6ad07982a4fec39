package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/capstan-gitops/capstan/internal/gitops/application"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

// appSync is the sync of one Application, or of the root manifests.
type appSync struct {
	// application, host and parent are nil for the roots.
	application *application.Application
	// planner is that of the destination, and host that of the cluster whose Argo CD runs the sync.
	planner, host *planner
	parent        *appSync
	contents      manifest.Contents
	// namespace is the default for namespaced objects.
	namespace string
	author    authenticationv1.UserInfo
	origin    Origin
	// isIncomplete is set if some of its objects are unknown, and hasFailed if that is because a source is invalid.
	isIncomplete, hasFailed bool
	// isDeniedByProject is set if Argo CD would not compare or sync the Application.
	isDeniedByProject bool

	items []*item // in apply order
	waves []wave
	// declaration is the Application or its ApplicationSet, among the items of host. It may be nil.
	declaration *item
	// isAwaited is set if the next wave of parent waits until the Application is Healthy.
	isAwaited bool

	// waveIndex is the wave that the sync is at, and isWaiting is set once that wave has been applied.
	waveIndex int
	isWaiting bool
}

type wave struct {
	syncorder.Step
	items []*item
}

func buildOrigin(s *appSync) Origin {
	origin := Origin{Cluster: s.planner.clusterName}
	app := s.application
	if app == nil {
		return origin
	}
	origin.Application = app.Name
	files := slices.Clone(app.ValuesFiles)
	if app.Generator != nil {
		files = append(files, app.Generator.Files...)
	}
	if len(files) == 0 && slices.ContainsFunc(app.Spec.ListSources(), hasInlineValues) {
		files = append(files, app.Object.File)
	}
	for _, file := range files {
		// A directory generator yields the directory of the values file.
		isListed := func(other string) bool { return other == file || strings.HasPrefix(other, file+"/") }
		if !slices.ContainsFunc(origin.ValuesFiles, isListed) {
			origin.ValuesFiles = append(origin.ValuesFiles, file)
		}
	}
	return origin
}

func hasInlineValues(source application.Source) bool {
	return source.Helm != nil && len(source.Helm.Values)+len(source.Helm.ValuesObject)+len(source.Helm.Parameters) > 0
}

// hasOption reports whether the Application has a sync option.
func (s *appSync) hasOption(option string) bool {
	return s.application != nil && s.application.Spec.SyncPolicy.HasOption(option)
}

// prepareWaves prepares and orders the objects as a sync does. An error means that the sync would apply nothing.
func (s *appSync) prepareWaves() error {
	manifests, err := syncorder.PrepareManifests(s.contents.Objects, s.namespace, s.isNamespaced)
	if err != nil {
		return err
	}
	if s.application != nil {
		// Manifests of a cluster-scoped object that differed in their namespace have the same key only now.
		manifests = application.RemoveRepeatedObjects(manifests, "")
		numberRepeatedHooks(manifests)
	}
	waves, err := syncorder.SortIntoWaves(manifests)
	if err != nil {
		return err
	}

	byKey := make(map[objectkey.Key]*item, len(manifests))
	for _, planned := range waves {
		w := wave{Step: planned.Step}
		for _, object := range planned.Objects {
			key := objectkey.FromObject(object.Unstructured)
			if byKey[key] == nil { // A hook may be in several waves.
				byKey[key] = &item{Object: object, sync: s, key: key, step: w.Step}
				s.items = append(s.items, byKey[key])
			}
			w.items = append(w.items, byKey[key])
		}
		if w.Phase != common.SyncPhaseSyncFail {
			s.waves = append(s.waves, w)
		}
	}
	return nil
}

// isNamespaced returns the scope of the kind of object. An unknown kind is namespaced if object has a namespace.
// The source of an Application often omits the namespace, so there an unknown kind is namespaced unless it starts with "Cluster".
func (s *appSync) isNamespaced(object manifest.Object) (bool, error) {
	if versions := s.planner.catalog.Versions(object.GroupVersionKind().GroupKind()); len(versions) > 0 {
		return versions[0].Namespaced, nil
	}
	return object.GetNamespace() != "" || s.application != nil && !strings.HasPrefix(object.GetKind(), "Cluster"), nil
}

// numberRepeatedHooks gives distinct keys to the manifests that have the same generateName, since Argo CD creates an object for each.
// The second "migrate-" becomes "migrate-2-".
func numberRepeatedHooks(manifests []manifest.Object) {
	counts := map[objectkey.Key]int{}
	for _, object := range manifests {
		if object.GetName() != "" || object.GetGenerateName() == "" {
			continue
		}
		key := objectkey.FromObject(object.Unstructured)
		counts[key]++
		if counts[key] > 1 {
			object.SetGenerateName(fmt.Sprintf("%s%d-", key.Name, counts[key]))
		}
	}
}

// getDeclarationKey returns the key of the manifest that the Application comes from.
func (s *appSync) getDeclarationKey() objectkey.Key {
	object := s.application.Object
	if s.application.Generator != nil {
		object = s.application.Generator.ApplicationSet
	}
	key := objectkey.FromObject(object.Unstructured)
	key.Namespace = cmp.Or(key.Namespace, s.parent.namespace)
	return key
}

func (s *appSync) findDeclaration() {
	key := s.getDeclarationKey()
	s.declaration = s.host.head.byKey[key]
	if s.parent.application == nil && !slices.Contains(s.host.head.argoCDNamespaces, key.Namespace) {
		s.host.head.argoCDNamespaces = append(s.host.head.argoCDNamespaces, key.Namespace)
	}
}

// isCreatedByParent reports whether a wave of the parent applies the Application. One that manages itself was applied manually.
func (s *appSync) isCreatedByParent() bool {
	return s.declaration != nil && s.declaration.sync == s.parent && s.declaration.step.Phase != common.SyncPhaseSyncFail
}

// blocksParent reports whether a later wave, of the parent or of an ancestor, waits for the wave that declares the Application.
func (s *appSync) blocksParent() bool {
	return s.isCreatedByParent() && (s.parent.isAwaited || s.declaration.step != s.parent.waves[len(s.parent.waves)-1].Step)
}
