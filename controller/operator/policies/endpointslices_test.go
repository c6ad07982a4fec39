package policies

import (
	"errors"
	"testing"
)

func TestLazyWatchRetriesUntilStarted(t *testing.T) {
	startErr := errors.New("start failed")
	callCount := 0
	watch := lazyWatch{start: func() error {
		callCount++
		if callCount == 1 {
			return startErr
		}
		return nil
	}}
	for i, expected := range []error{startErr, nil, nil} {
		if err := watch.ensureStarted(); !errors.Is(err, expected) {
			t.Errorf("call %d of ensureStarted() = %v, expected %v", i, err, expected)
		}
	}
	if callCount != 2 {
		t.Errorf("start was called %d times, expected 2", callCount)
	}
}
