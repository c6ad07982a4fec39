package desired

import (
	"encoding/json"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/condition"
	"github.com/capstan-gitops/capstan/internal/operator/policy"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A BackfillState records the managed metadata that the objects of a namespace may have. It is stored in the RuleStatus before
// any object is patched, and an entry is removed only after every object has been patched, so that a crash leaves no stale key.
type BackfillState struct {
	Managed []policy.ManagedMetadata `json:"imposed"`
	// Partial is set while some objects have not been patched.
	Partial bool `json:"partial,omitempty"`
}

func parseBackfillState(ruleStatus *v1beta2.RuleStatus) BackfillState {
	var state BackfillState
	if ruleStatus != nil && ruleStatus.Annotations[v1beta2.AnnotationImposed] != "" {
		// A malformed annotation is equivalent to an empty state.
		_ = json.Unmarshal([]byte(ruleStatus.Annotations[v1beta2.AnnotationImposed]), &state)
	}
	return state
}

// Rules is the result of a Tenant's rules for one namespace.
type Rules struct {
	// Metadata must not be applied if Err is set: the previous metadata is kept until the rules render again.
	Metadata policy.DesiredMetadata
	// Previous is the state recorded in the stored RuleStatus.
	Previous BackfillState
	// Err is set if a rule is invalid or failed to render.
	Err error

	ruleStatus *v1beta2.RuleStatus
}

// GetRuleStatus returns the generated RuleStatus of a namespace, or nil.
func GetRuleStatus(v *view.View, namespace string) *v1beta2.RuleStatus {
	return policy.RuleStatuses.Get(v, namespace, v1beta2.ManagedRuleStatus)
}

// ComputeRules renders the rules of t for ns. If t is nil, the result removes the previous metadata, and the RuleStatus must be
// deleted after that. It returns nil if t is nil and there is no RuleStatus.
func ComputeRules(v *view.View, t *v1beta2.Tenant, ns *corev1.Namespace) *Rules {
	stored := GetRuleStatus(v, ns.Name)
	if t == nil && stored == nil {
		return nil
	}
	rules := &Rules{Previous: parseBackfillState(stored)}
	rules.Metadata, rules.Err = policy.ComputeDesiredMetadata(v, t, ns, rules.Previous.Managed)
	if t != nil {
		rules.ruleStatus = rules.Metadata.Rules.BuildRuleStatus(t.Name, ns.Name)
	}
	return rules
}

// NeedsBackfill reports whether the existing objects of the namespace must be patched.
func (r *Rules) NeedsBackfill() bool {
	return r.Previous.Partial || !equality.Semantic.DeepEqual(r.Previous.Managed, r.Metadata.Managed)
}

// BuildPendingState returns the state to store during a backfill: the union of the previous and the desired metadata.
func (r *Rules) BuildPendingState() BackfillState {
	pending := BackfillState{Managed: slices.Clone(r.Previous.Managed), Partial: true}
	for _, managed := range r.Metadata.Managed {
		isEqual := func(previous policy.ManagedMetadata) bool { return equality.Semantic.DeepEqual(previous, managed) }
		if !slices.ContainsFunc(pending.Managed, isEqual) {
			pending.Managed = append(pending.Managed, managed)
		}
	}
	return pending
}

// BuildFinalState returns the state to store once no backfill is needed.
func (r *Rules) BuildFinalState() BackfillState {
	if r.Err != nil {
		return r.Previous
	}
	return BackfillState{Managed: r.Metadata.Managed}
}

// BuildRuleStatus returns the RuleStatus that records state, without its status. The namespace must have a Tenant.
func (r *Rules) BuildRuleStatus(state BackfillState) *v1beta2.RuleStatus {
	ruleStatus := &v1beta2.RuleStatus{ObjectMeta: *r.ruleStatus.ObjectMeta.DeepCopy(), Spec: r.ruleStatus.Spec}
	if len(state.Managed) > 0 {
		encoded, _ := json.Marshal(state) // It contains only strings and a bool.
		metav1.SetMetaDataAnnotation(&ruleStatus.ObjectMeta, v1beta2.AnnotationImposed, string(encoded))
	}
	return ruleStatus
}

// BuildReport returns the status of the generated RuleStatus. applyErr is the error from writing the desired state.
func (r *Rules) BuildReport(stored *v1beta2.RuleStatus, applyErr error) v1beta2.RuleReport {
	return buildRuleReport(stored, r.ruleStatus.Status.Rules, errors.Join(r.Err, applyErr))
}

// BuildUnmanagedRuleReport returns the status of a RuleStatus that a user created, which has no effect.
func BuildUnmanagedRuleReport(stored *v1beta2.RuleStatus) v1beta2.RuleReport {
	return buildRuleReport(stored, nil, errors.New(policy.NoEffectMessage))
}

func buildRuleReport(stored *v1beta2.RuleStatus, rules []v1beta2.RuleBody, err error) v1beta2.RuleReport {
	report := v1beta2.RuleReport{Observation: *stored.Status.Observation.DeepCopy(), Rules: rules}
	report.Observe(stored.Generation, condition.NewReady(err, readyMessage))
	return report
}
