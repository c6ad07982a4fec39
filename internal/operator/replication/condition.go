package replication

import (
	"errors"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/internal/operator/celenv"
)

// The variables of policy.condition.
const (
	variableObject = "object"
	variableNow    = "now"
)

// conditionNotMetMessage has the prefix by which the health scripts count skipped objects.
const conditionNotMetMessage = "ConditionNotMet: the block's policy.condition is false, so the object is not written"

var (
	conditionCompiler = celenv.NewCompiler(cel.Variable(variableNow, cel.TimestampType))

	errConditionFailed = errors.New("ConditionEvaluationFailed: the block's policy.condition failed to evaluate, and " +
		redactedMessage + ": test for null and use has() before reading a field")
)

// toObjectVariable returns null if obj is nil.
func toObjectVariable(obj *unstructured.Unstructured) any {
	if obj == nil {
		return types.NullValue
	}
	return obj.Object
}

// A conditionResult is the result of policy.condition for one version of an object.
type conditionResult struct {
	isMet bool
	// resourceVersion is empty unless the replication owned the object.
	resourceVersion string
	epoch           string
}

func (i *Item) hasCondition() bool { return i.desired != nil && i.desired.policy.condition != "" }

func (i *Item) needsConditionResult() bool {
	return i.hasCondition() && i.condition == nil && i.Err == nil && !i.skipped
}

func (i *Item) isConditionUnmet() bool { return i.condition != nil && !i.condition.isMet }

// evaluateCondition reads the object and sets Live to it, so that a write is conditional on the version that was evaluated.
func (i *Item) evaluateCondition(store ObjectStore) error {
	obj, err := store.GetContent()
	if err != nil {
		return err
	}
	result := &conditionResult{epoch: i.plan.rendered.cache.epoch}
	i.setLive(nil)
	if obj != nil {
		i.setLive(NewLive(i.Kind(), obj))
	}
	if obj != nil && i.isOwned() {
		result.resourceVersion = obj.GetResourceVersion()
	}
	variables := map[string]any{variableObject: toObjectVariable(obj), variableNow: i.plan.rendered.startTime.UTC()}
	result.isMet, err = conditionCompiler.Compile(i.desired.policy.condition).Evaluate(variables)
	if err != nil {
		return errConditionFailed
	}
	i.condition = result
	return nil
}

// findCachedCondition returns the result of an earlier pass that still holds, or nil. Changes to an object that the replication
// does not own are not watched, so its result holds until the next resync, and only if it causes no write.
func (i *Item) findCachedCondition() *conditionResult {
	cache := i.plan.rendered.cache
	cached := cache.conditions[i.Key]
	switch {
	case cached == nil || !i.hasCondition():
		return nil
	case cached.epoch != cache.epoch && (i.Live == nil || conditionCompiler.Compile(i.desired.policy.condition).Reads(variableNow)):
		return nil
	case i.Live == nil && cached.resourceVersion == "" && !cached.isMet, i.Live.hasVersion(cached.resourceVersion):
		return cached
	}
	return nil
}

// While its condition is true, an impure template is rendered and applied once in each epoch. The output of an earlier epoch would
// have an outdated time, and without the limit a template that reads its own object would run continuously.

// isGeneratedInEpoch reports whether the stored object is from a run of the current epoch. Live must not be nil.
func (i *Item) isGeneratedInEpoch() bool {
	renderID := i.Live.ownerAnnotations[i.plan.replication.ID].RenderID
	return i.hasCondition() && strings.HasPrefix(renderID, i.plan.rendered.cache.epoch)
}

// isExpired reports whether o, an output of the item, must be rendered again before it is applied.
func (i *Item) isExpired(o *output) bool {
	return i.hasCondition() && o.renderID != "" && !strings.HasPrefix(o.renderID, i.plan.rendered.cache.epoch)
}
