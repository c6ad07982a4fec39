package replication

import (
	"errors"
	"fmt"

	"github.com/capstan-gitops/capstan/internal/operator/condition"
)

// Severity determines how an error is reported in the Ready condition.
type Severity int

const (
	// Waiting is reported as Unknown. It is the severity of a condition.NewWaitingError.
	Waiting Severity = iota
	// Retryable is reported as Unknown during the controller's grace period, and then as False. An example is a denial in
	// a new namespace whose RoleBindings do not exist yet.
	Retryable
	// Failed is reported as False. It is the default.
	Failed
)

type retryableError struct{ error }

func (e retryableError) Unwrap() error { return e.error }

// NewRetryableError returns an error of severity Retryable.
func NewRetryableError(format string, args ...any) error {
	return retryableError{fmt.Errorf(format, args...)}
}

// GetSeverity returns the severity of err.
func GetSeverity(err error) Severity {
	if condition.IsWaiting(err) {
		return Waiting
	}
	if _, ok := errors.AsType[retryableError](err); ok {
		return Retryable
	}
	return Failed
}

// A PlanError is an error of one part of a Plan.
type PlanError struct {
	// Subject identifies the target, object or kind that failed. Unlike the message, it is the same on every retry.
	Subject string
	Err     error
}

func (e *PlanError) Error() string { return e.Err.Error() }

func (e *PlanError) Unwrap() error { return e.Err }

// newPlanError returns a PlanError whose message starts with subject.
func newPlanError(subject string, cause error) *PlanError {
	return &PlanError{Subject: subject, Err: fmt.Errorf("%s: %w", subject, cause)}
}
