package quota

import (
	"cmp"
	"errors"
	"fmt"

	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

const (
	// maxObjectCost bounds the cost of all sources of a quota for one object. It is Kubernetes' limit for one CEL expression.
	maxObjectCost = celconfig.PerCallLimit
	// termCost is charged for each path, field selector and expression, in addition to the cost that CEL reports.
	termCost = 2000
)

var errCostLimit = fmt.Errorf("the quota's sources exceed the cost limit of %d for one object: simplify them", maxObjectCost)

// A measurement is the evaluation of a quota's sources for one object.
type measurement struct {
	view   *view.View
	labels map[string]string
	fields map[string]any
	cost   uint64
}

// computeNetUsage returns the usage of one object. The ledger clamps it at zero, so that no object offsets another's usage.
func (config usageConfig) computeNetUsage(v *view.View, labels map[string]string, fields map[string]any) (quantity, error) {
	var net quantity
	var errs []error
	m := &measurement{view: v, labels: labels, fields: fields}
	for _, measure := range config.Measures {
		amount, err := m.evaluateMeasure(measure)
		if errors.Is(err, errCostLimit) {
			return net, err
		}
		errs = append(errs, err)
		if measure.Op == v1beta2.QuotaSub {
			net.Sub(amount)
		} else {
			net.Add(amount)
		}
	}
	return net, errors.Join(errs...)
}

// chargeTerm returns errCostLimit if no further path, field selector or expression may be evaluated.
func (m *measurement) chargeTerm() error {
	m.cost += termCost
	if m.cost > maxObjectCost {
		return errCostLimit
	}
	return nil
}

func (m *measurement) evaluateMeasure(measure v1beta2.Measure) (quantity, error) {
	selected := len(measure.Selectors) == 0
	var firstErr error
	for _, selector := range measure.Selectors {
		matched, err := m.matchesSourceSelector(selector)
		firstErr = cmp.Or(firstErr, err)
		if matched {
			selected = true
			break
		}
	}
	switch {
	case !selected:
		return quantity{}, firstErr
	case measure.Op == v1beta2.QuotaCount:
		return newQuantity(1), nil
	case measure.CEL != "":
		return m.sumExpression(measure.CEL)
	}
	if err := m.chargeTerm(); err != nil {
		return quantity{}, err
	}
	return sumPath(measure.Path, m.fields)
}

func (m *measurement) matchesSourceSelector(selector v1beta2.SourceSelector) (bool, error) {
	if !view.MatchesSelector(&selector.LabelSelector, m.labels) {
		return false, nil
	}
	for _, term := range selector.FieldSelectors {
		if err := m.chargeTerm(); err != nil {
			return false, err
		}
		if matched, err := matchesFieldSelector(term, m.fields); err != nil || !matched {
			return false, err
		}
	}
	for _, expression := range selector.CELExpressions {
		if matched, err := m.matchesExpression(expression); err != nil || !matched {
			return false, err
		}
	}
	return true, nil
}
