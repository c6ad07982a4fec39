package replication_test

import (
	"testing"
	"time"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
)

func TestResyncPeriodIsBounded(t *testing.T) {
	for text, expected := range map[string]time.Duration{
		"":         time.Minute,
		"0s":       0,
		"-1h":      -time.Hour,
		"1ns":      time.Second,
		"90m":      90 * time.Minute,
		"2562047h": 365 * 24 * time.Hour,
	} {
		r := replication.FromObject(&v1beta2.TenantResource{})
		r.Spec.ResyncPeriod = text
		if actual, err := r.ResyncPeriod(); actual != expected || err != nil {
			t.Errorf("ResyncPeriod of %q is %s with the error %v, expected %s", text, actual, err, expected)
		}
	}
}
