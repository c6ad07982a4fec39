package quota

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
	"github.com/capstan-gitops/capstan/internal/operator/selection"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// UsageResource is the name of the single resource that a custom quota limits.
const UsageResource corev1.ResourceName = "usage"

// A Custom is a CustomQuota or a GlobalCustomQuota. Its fields point into the object.
type Custom struct {
	view.Object
	Spec   *v1beta2.CustomQuotaSpec
	Status *v1beta2.CustomQuotaStatus

	global *v1beta2.GlobalCustomQuota // nil for a CustomQuota
}

// AsCustom wraps obj, which must be a *CustomQuota or a *GlobalCustomQuota.
func AsCustom(obj view.Object) Custom {
	if q, global := obj.(*v1beta2.GlobalCustomQuota); global {
		return Custom{Object: q, Spec: &q.Spec.CustomQuotaSpec, Status: &q.Status.CustomQuotaStatus, global: q}
	}
	q := obj.(*v1beta2.CustomQuota)
	return Custom{Object: q, Spec: &q.Spec, Status: &q.Status}
}

func (q Custom) kind() view.Source {
	if q.global != nil {
		return GlobalCustomQuotas
	}
	return CustomQuotas
}

func (q Custom) isClusterWide() bool {
	return q.global != nil && len(q.global.Spec.NamespaceSelectors) == 0
}

func (q Custom) selectors() []metav1.LabelSelector {
	switch {
	case q.global == nil:
		return []metav1.LabelSelector{{MatchLabels: map[string]string{corev1.LabelMetadataName: q.GetNamespace()}}}
	case q.isClusterWide():
		return []metav1.LabelSelector{{}}
	}
	return filterValidSelectors(q.global.Spec.NamespaceSelectors)
}

// BuildLimit returns the quota's limit. A source whose kind is invalid is omitted.
func (q Custom) BuildLimit(v *view.View) *ledger.Limit {
	limit := &ledger.Limit{
		Kind: q.kind(), Owner: q.Object, DisplayName: formatDisplayName(q.kind(), q),
		Hard: filterInRange(ledger.Amounts{UsageResource: q.Spec.Limit}), Scope: buildScope(v, q.selectors()), SharesAmounts: true,
	}
	limit.Scope.Cluster = q.isClusterWide()
	var kinds []schema.GroupVersionKind
	measures := map[schema.GroupKind][]v1beta2.Measure{}
	for _, source := range q.Spec.Sources {
		if kind, err := parseSourceKind(source); err == nil {
			if measures[kind.GroupKind()] == nil {
				kinds = append(kinds, kind)
			}
			measures[kind.GroupKind()] = append(measures[kind.GroupKind()], source.Measure)
		}
	}
	for _, kind := range kinds {
		limit.Evaluators = append(limit.Evaluators, newCustomEvaluator(v, kind, usageConfig{q.Spec.ScopeSelectors, measures[kind.GroupKind()]}))
	}
	return limit
}

// A usageConfig is the part of a quota's spec that applies to one kind. Its JSON is hashed into the Ledger.
type usageConfig struct {
	Scope    []metav1.LabelSelector
	Measures []v1beta2.Measure
}

func (config usageConfig) readsOnlyLabels() bool {
	return !slices.ContainsFunc(config.Measures, func(measure v1beta2.Measure) bool {
		return measure.Op != v1beta2.QuotaCount || slices.ContainsFunc(measure.Selectors, func(selector v1beta2.SourceSelector) bool {
			return len(selector.FieldSelectors)+len(selector.CELExpressions) > 0
		})
	})
}

func newCustomEvaluator(v *view.View, kind schema.GroupVersionKind, config usageConfig) *ledger.UsageEvaluator {
	info := resolveKind(v, kind)
	evaluator := &ledger.UsageEvaluator{
		Resource:   info.resource,
		Kind:       kind.Kind,
		Version:    kind.Version,
		ObjectType: ledger.MetadataType,
		Config:     config,
		HasCRD:     info.isServedByCRD,
	}
	if !config.readsOnlyLabels() {
		evaluator.ObjectType = ledger.UnstructuredType
		evaluator.ReplicasPath = info.replicasPath
	}
	evaluator.UsageFunc = func(obj view.Object, _ time.Time) (ledger.Amounts, error) {
		isOutOfScope := len(config.Scope) > 0 && !selection.MatchesAny(config.Scope, obj.GetLabels())
		if isTerminatingWithoutFinalizers(obj) || isOutOfScope {
			return nil, nil
		}
		var fields map[string]any
		if content, ok := obj.(*unstructured.Unstructured); ok {
			fields = content.Object
			if !info.hasIdenticalVersions && content.GroupVersionKind().Version != kind.Version {
				return nil, fmt.Errorf("%w: write it as %s", ledger.ErrOtherVersion, kind.GroupVersion())
			}
		}
		net, err := config.computeNetUsage(v, obj.GetLabels(), fields)
		return ledger.Amounts{UsageResource: net}, err
	}
	return evaluator
}

// HasSourceKind reports whether one of the quota's sources has the given kind.
func (q Custom) HasSourceKind(kind schema.GroupKind) bool {
	return slices.ContainsFunc(q.Spec.Sources, func(source v1beta2.QuotaSource) bool {
		return schema.FromAPIVersionAndKind(source.APIVersion, source.Kind).GroupKind() == kind
	})
}
