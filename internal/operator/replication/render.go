package replication

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// errDeferred stops the rendering of a target that the pass has no budget for.
var errDeferred = errors.New("deferred to the next pass")

// A RenderResult has the desired objects of a replication.
type RenderResult struct {
	targetSet TargetSet
	desired   map[objectkey.Key]*desiredObject
	// errs has an error for each target that failed to render. desired is incomplete for failedNamespaces and failedTenants.
	errs                            []*PlanError
	failedNamespaces, failedTenants sets.Set[string]
	// deferredNamespaces and deferredTenants are the subsets that a later pass will render.
	deferredNamespaces, deferredTenants sets.Set[string]

	cache       *Cache
	startTime   time.Time
	readQueries sets.Set[Query]
	usage       Usage
	// renderer makes the reads that depend on the inventory, under the limits of the pass.
	renderer *renderer
}

type renderer struct {
	*Replication
	*RenderResult
	Pass
	view         *view.View
	sourceReader SourceReader
	asOperator   bool

	// limitErr is set once the output has exceeded a limit. It fails all later targets.
	limitErr error
	// isResumed is false for the targets before Cache.firstTarget, which may use only cached outputs.
	isResumed bool
	// spentTime and spentBytes are checked against renderTimeBudget and renderByteBudget.
	spentTime  time.Duration
	spentBytes int
	// sourceBytes is keyed by the tenant from whose namespaces readQueries have read.
	sourceBytes map[string]int

	// outputs becomes Cache.outputs.
	outputs map[string]*output
	// These maps cache the decoded form of each source, template and Tenant.
	copied     map[*unstructured.Unstructured]*content
	generators map[v1beta2.Generator]*generator
	tenantData map[*v1beta2.Tenant]map[string]any
}

// Render returns the desired objects of all targets. A target that fails or is deferred produces no objects, and does not affect
// the others.
func Render(v *view.View, replication *Replication, targetSet TargetSet, sources SourceReader, pass Pass) *RenderResult {
	account, _ := replication.ResolveServiceAccount(v) // CheckPreconditions reports the error.
	r := &renderer{
		Replication: replication,
		RenderResult: &RenderResult{
			targetSet:          targetSet,
			desired:            map[objectkey.Key]*desiredObject{},
			failedNamespaces:   sets.New[string](),
			failedTenants:      sets.New[string](),
			deferredNamespaces: sets.New[string](),
			deferredTenants:    sets.New[string](),
			cache:              pass.Cache,
			startTime:          pass.Now(),
			readQueries:        sets.New[Query](),
			usage:              Usage{kinds: sets.New[schema.GroupKind]()},
		},
		Pass:         pass,
		view:         v,
		sourceReader: sources,
		asOperator:   account == GetOperatorServiceAccount(v),
		sourceBytes:  map[string]int{},
		outputs:      map[string]*output{},
		copied:       map[*unstructured.Unstructured]*content{},
		generators:   map[v1beta2.Generator]*generator{},
		tenantData:   map[*v1beta2.Tenant]map[string]any{},
	}

	r.renderer = r
	pass.Cache.beginPass(replication)
	r.renderTargets()
	pass.Cache.outputs = r.outputs
	maps.DeleteFunc(r.desired, func(key objectkey.Key, _ *desiredObject) bool {
		return !isNamespaceActive(v, key.Namespace) && r.desired[objectkey.Key{Kind: groupkind.Namespace.Kind, Name: key.Namespace}] == nil
	})
	return r.RenderResult
}

// renderTargets resumes where the previous pass ran out of budget, so that targets whose inputs change in every pass cannot starve
// the later ones. It always visits the targets in order, on which the result of a merge depends.
func (r *renderer) renderTargets() {
	firstDeferred := -1
	for i, target := range r.targetSet.Targets {
		r.isResumed = i >= r.Cache.firstTarget
		objects, err := r.renderTarget(target)
		for _, desired := range objects {
			r.addObject(desired)
		}
		if err == nil {
			continue
		}
		r.failedNamespaces.Insert(target.namespace())
		r.failedTenants.Insert(target.Tenant.Name)
		if !errors.Is(err, errDeferred) {
			r.errs = append(r.errs, newPlanError(target.String(), err))
			continue
		}
		r.deferredNamespaces.Insert(target.namespace())
		r.deferredTenants.Insert(target.Tenant.Name)
		if r.isResumed && firstDeferred < 0 {
			firstDeferred = i
		}
	}
	r.Cache.firstTarget = max(firstDeferred, 0)
}

// isNamespaceActive reports whether namespace exists and is not terminating. It is true for the empty namespace.
func isNamespaceActive(v *view.View, namespace string) bool {
	ns := view.Namespaces.Get(v, "", namespace)
	return namespace == "" || ns != nil && ns.DeletionTimestamp == nil
}

// A renderFunc renders one list of a block for one target.
type renderFunc func(Target, *v1beta2.ReplicationBlock) ([]*desiredObject, error)

func (r *renderer) renderTarget(target Target) ([]*desiredObject, error) {
	var all []*desiredObject
	block := &r.Spec.Resources[target.Block]
	for _, render := range []renderFunc{r.renderNamespacedItems, r.renderRawItems, r.renderGenerators} {
		objects, err := render(target, block)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	for _, desired := range all {
		if err := r.setObjectMeta(target, block, desired); err != nil {
			return nil, fmt.Errorf("%s %s: %w", desired.kind.Kind, desired.name, err)
		}
	}
	return all, nil
}

// checkLimits returns an error if no further work may start in this pass.
func (r *renderer) checkLimits() error {
	if r.Now().Sub(r.startTime) > maxRenderDuration {
		return errRenderDurationExceeded
	}
	return r.limitErr
}

// findOutput returns the output of this or the previous pass, or nil.
func (r *renderer) findOutput(inputDigest string) *output {
	found := cmp.Or(r.outputs[inputDigest], r.Cache.outputs[inputDigest])
	if found != nil {
		r.outputs[inputDigest] = found
	}
	return found
}

// produceOutput calls produce and caches its result, if the pass has budget left and the result is within the limits.
func (r *renderer) produceOutput(inputDigest string, produce func() *output) *output {
	if !r.isResumed || r.spentTime >= renderTimeBudget || r.spentBytes >= renderByteBudget {
		return &output{err: errDeferred}
	}
	start := r.Now()
	produced := produce()
	produced.inputDigest = inputDigest
	r.spentTime += r.Now().Sub(start)
	r.spentBytes += produced.size
	if err := r.checkOutput(len(produced.objects), produced.size); err != nil {
		return &output{err: err}
	}
	r.outputs[inputDigest] = produced
	return produced
}
