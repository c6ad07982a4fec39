// Package condition builds the conditions that several kinds have, and classifies the errors of a reconcile for them.
package condition

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

type waitingError struct{ error }

// NewWaitingError returns an error that names what a reconcile is waiting for. Controllers neither log nor retry it.
func NewWaitingError(format string, args ...any) error {
	return waitingError{fmt.Errorf(format, args...)}
}

// NewReady returns the Ready condition for the result of a reconcile: True with successMessage if err is nil, Unknown if err is
// transient, and otherwise False. A transient error must not be False, because Argo CD fails a sync as soon as it observes False.
func NewReady(err error, successMessage string) metav1.Condition {
	ready := metav1.Condition{Type: v1beta2.ConditionReady}
	if err == nil {
		ready.Status, ready.Reason = metav1.ConditionTrue, v1beta2.ReasonSucceeded
		ready.Message = successMessage
		return ready
	}

	ready.Status, ready.Reason = metav1.ConditionFalse, v1beta2.ReasonFailed
	if IsTransient(err) {
		ready.Status, ready.Reason = metav1.ConditionUnknown, v1beta2.ReasonReconciling
	}
	ready.Message = strings.ReplaceAll(err.Error(), "\n", "; ")
	return ready
}

// NewCordoned returns the Cordoned condition. effect is its message if isCordoned is true.
func NewCordoned(isCordoned bool, effect string) metav1.Condition {
	if isCordoned {
		return metav1.Condition{Type: v1beta2.ConditionCordoned, Status: metav1.ConditionTrue, Reason: v1beta2.ReasonCordoned, Message: effect}
	}
	return metav1.Condition{
		Type: v1beta2.ConditionCordoned, Status: metav1.ConditionFalse, Reason: v1beta2.ReasonActive, Message: "not cordoned",
	}
}

// IsTransient reports whether every error joined in err is a waiting error, a write conflict or a failure to reach the API server.
func IsTransient(err error) bool {
	return AllErrorsMatch(err, IsWaiting, IsWriteConflict, isUnavailable)
}

// AllErrorsMatch reports whether every error joined in err satisfies at least one of predicates.
func AllErrorsMatch(err error, predicates ...func(error) bool) bool {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if joined, ok := cause.(interface{ Unwrap() []error }); ok {
			return !slices.ContainsFunc(joined.Unwrap(), func(part error) bool { return !AllErrorsMatch(part, predicates...) })
		}
	}
	return slices.ContainsFunc(predicates, func(matches func(error) bool) bool { return matches(err) })
}

// IsWaiting reports whether err wraps an error from NewWaitingError.
func IsWaiting(err error) bool {
	_, found := errors.AsType[waitingError](err)
	return found
}

// IsWriteConflict reports whether a write failed because it was computed from a stale cache.
func IsWriteConflict(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}

func isUnavailable(err error) bool {
	_, isNetworkError := errors.AsType[net.Error](err)
	return isNetworkError || errors.Is(err, context.Canceled) ||
		apierrors.IsInternalError(err) || apierrors.IsServiceUnavailable(err) ||
		apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err) || apierrors.IsTooManyRequests(err)
}
