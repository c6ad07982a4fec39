package harness

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/sandbox"
)

// WaitTimeout is the default timeout of a wait. It allows for a heavily loaded machine.
const WaitTimeout = time.Minute

// The poll interval increases, so that a long wait leaves the CPU to the processes under test.
const (
	minPollInterval = 20 * time.Millisecond
	maxPollInterval = 250 * time.Millisecond
)

// Must fails the test immediately if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WaitUntil polls check until it returns nil. After WaitTimeout, it fails the test with the last error.
func WaitUntil(t testing.TB, check func() error) {
	t.Helper()
	WaitUntilWithTimeout(t, WaitTimeout, check)
}

// WaitUntilWithTimeout is WaitUntil with an explicit timeout.
func WaitUntilWithTimeout(t testing.TB, timeout time.Duration, check func() error) {
	t.Helper()
	startTime := time.Now()
	for interval := minPollInterval; ; interval = min(interval*5/4, maxPollInterval) {
		err := check()
		if err == nil {
			return
		}
		if time.Since(startTime) > timeout {
			t.Fatalf("timed out after %v: %v", timeout, err)
		}
		time.Sleep(interval)
	}
}

// CheckDenied returns an error unless err is a 403 Forbidden whose message contains all substrings.
func CheckDenied(err error, substrings ...string) error {
	if err == nil {
		return errors.New("the request was allowed, expected a denial")
	}
	if !apierrors.IsForbidden(err) {
		return fmt.Errorf("expected 403 Forbidden, got: %w", err)
	}
	return CheckContains(err.Error(), substrings...)
}

// AssertDenied fails the test unless err is a 403 Forbidden whose message contains all substrings.
func AssertDenied(t testing.TB, err error, substrings ...string) {
	t.Helper()
	Must(t, CheckDenied(err, substrings...))
}

// CheckContains returns an error unless text contains all substrings.
func CheckContains(text string, substrings ...string) error {
	for _, substring := range substrings {
		if !strings.Contains(text, substring) {
			return fmt.Errorf("expected %q in: %s", substring, text)
		}
	}
	return nil
}

// WaitCondition refreshes object until conditionType has status at the current generation, and returns the condition.
func (c *Client) WaitCondition(t testing.TB, object client.Object, conditionType string, status metav1.ConditionStatus) metav1.Condition {
	t.Helper()
	var condition metav1.Condition
	WaitUntil(t, func() error {
		if err := c.Refresh(t, object); err != nil {
			return err
		}
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return err
		}
		condition, err = sandbox.CheckCondition(&unstructured.Unstructured{Object: fields}, conditionType, status)
		return err
	})
	return condition
}

// WaitReady waits for Ready=True on each object.
func (c *Client) WaitReady(t testing.TB, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		c.WaitCondition(t, object, v1beta2.ConditionReady, metav1.ConditionTrue)
	}
}

// WaitDeleted waits until an object no longer exists.
func (c *Client) WaitDeleted(t testing.TB, object client.Object) {
	t.Helper()
	WaitUntil(t, func() error {
		if err := c.Refresh(t, object); err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("%s still exists, with finalizers %v", client.ObjectKeyFromObject(object), object.GetFinalizers())
	})
}
