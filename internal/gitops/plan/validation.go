package plan

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/internal/gitops/plan/apischema"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/podcontroller"
)

// validation is the result of validating a manifest against its schema.
type validation struct {
	// prepared and options are the inputs.
	prepared *unstructured.Unstructured
	options  validationOptions

	// decoded is nil if there are validationErrors.
	decoded          *apischema.Object
	validationErrors []string
	// hasUnknownSchema is set if the catalog lacks its kind, so that nothing was validated.
	hasUnknownSchema bool
}

type validationOptions struct {
	// kind is nil if the catalog does not have it.
	kind *apischema.Kind
	// allowsUndefinedKind is set if the cluster may serve a kind that the catalog does not have.
	allowsUndefinedKind bool
	isServerSideApply   bool
}

// kindLookup is the result of Catalog.Find.
type kindLookup struct {
	kind *apischema.Kind
	err  error
}

// validateItems validates each item, or reuses the result of the base if the manifest is unchanged.
func (p *planner) validateItems() {
	items := p.head.items
	lookups := map[schema.GroupVersionKind]kindLookup{}
	for _, it := range items {
		gvk := it.GroupVersionKind()
		if _, found := lookups[gvk]; !found {
			kind, err := p.catalog.Find(gvk)
			lookups[gvk] = kindLookup{kind, err}
			p.head.kinds.Insert(gvk.GroupKind())
		}
	}
	simulator.RunInParallel(len(items), func(i int) {
		it := items[i]
		lookup := lookups[it.GroupVersionKind()]
		it.prepared = it.Unstructured
		it.options = validationOptions{
			kind: lookup.kind,
			allowsUndefinedKind: lookup.kind == nil &&
				(p.Live == nil || p.head.isIncomplete || it.hasOption(common.SyncOptionSkipDryRunOnMissingResource)),
			isServerSideApply: isRoots(it.sync) || it.hasOption(common.SyncOptionServerSideApply),
		}
		old := p.base.byKey[it.key]
		if old != nil && old.options == it.options && reflect.DeepEqual(old.prepared.Object, it.prepared.Object) {
			it.Unstructured = old.Unstructured
			it.validation = old.validation
			return
		}
		it.Unstructured = syncorder.Normalize(it.Unstructured)
		it.decodeManifest(lookup)
	})
}

// hasOption reports whether the object or its Application has a sync option.
func (it *item) hasOption(option string) bool {
	return it.sync.hasOption(option) || syncorder.HasOption(it.Unstructured, option)
}

func (it *item) decodeManifest(lookup kindLookup) {
	kind := lookup.kind
	switch {
	case lookup.err == nil:
	case !errors.Is(lookup.err, apischema.ErrUndefined):
		it.validationErrors = []string{lookup.err.Error()}
		return
	case !it.options.allowsUndefinedKind:
		it.validationErrors = []string{"the cluster does not serve this kind: install its CRD, or add it to the repository"}
		return
	default:
		kind = apischema.GuessKind(it.GroupVersionKind(), it.key.Namespace != "")
		it.hasUnknownSchema = true
	}

	statusErrors := discardServerFields(it.Unstructured, kind)
	content := it.Unstructured
	if content.GetName() == "" {
		content = content.DeepCopy()
		content.SetName(podcontroller.GenerateName(content.GetGenerateName()))
	}
	decoded, schemaErrors := kind.Decode(content)
	it.validationErrors = slices.Concat(schemaErrors, statusErrors)
	if len(it.validationErrors) == 0 && it.options.isServerSideApply {
		it.validationErrors = syncorder.FindDuplicateKeys(content)
	}
	if len(it.validationErrors) == 0 {
		it.decoded = decoded
	}
}

// discardServerFields removes from object what the API server does not store from an apply: deletionTimestamp, and status
// unless kind stores it. It returns the errors for unknown fields in a removed status, which still fail the apply.
func discardServerFields(object *unstructured.Unstructured, kind *apischema.Kind) []string {
	unstructured.RemoveNestedField(object.Object, "metadata", "deletionTimestamp")
	if _, hasStatus := object.Object["status"]; !hasStatus || kind.StoresStatus {
		return nil
	}
	_, schemaErrors := kind.Decode(object)
	delete(object.Object, "status")
	return slices.DeleteFunc(schemaErrors, func(message string) bool {
		return !strings.HasPrefix(message, `unknown field "status.`) && message != `unknown field "status"`
	})
}
