package condition

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestReadyIsFalseOnlyForPermanentErrors(t *testing.T) {
	waiting := NewWaitingError("for a namespace")
	conflict := apierrors.NewConflict(schema.GroupResource{}, "x", errors.New("changed"))
	forbidden := apierrors.NewForbidden(schema.GroupResource{}, "x", errors.New("no"))
	for name, tc := range map[string]struct {
		err      error
		expected metav1.ConditionStatus
	}{
		"success":                         {nil, metav1.ConditionTrue},
		"waiting":                         {waiting, metav1.ConditionUnknown},
		"a wrapped conflict":              {fmt.Errorf("write: %w", conflict), metav1.ConditionUnknown},
		"an unavailable API server":       {apierrors.NewServiceUnavailable("busy"), metav1.ConditionUnknown},
		"only transient errors":           {errors.Join(waiting, conflict), metav1.ConditionUnknown},
		"a denial":                        {forbidden, metav1.ConditionFalse},
		"a denial among transient errors": {fmt.Errorf("namespace a: %w", errors.Join(waiting, forbidden)), metav1.ConditionFalse},
	} {
		if actual := NewReady(tc.err, "reconciled"); actual.Status != tc.expected {
			t.Errorf("%s: NewReady() = %+v, expected status %s", name, actual, tc.expected)
		}
	}
}
