package pool

import (
	"testing"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
)

func FuzzParseLimit(f *testing.F) {
	for _, seed := range []string{"cpu=500m, memory=16Gi", "cpu=1e999999999", "pods=1,", "=", "memory=-0"} {
		f.Add(seed)
	}
	hard := parseAmounts("cpu=1 memory=1 pods=1")
	f.Fuzz(func(t *testing.T, text string) {
		limit, err := parseLimit(text, hard)
		if err != nil {
			return
		}
		reparsed, err := parseLimit(formatAmounts(limit), hard)
		if err != nil || len(reparsed) != len(limit) {
			t.Errorf("%q was parsed as %s, which is parsed as %s with the error %v", text, formatAmounts(limit), formatAmounts(reparsed), err)
		}
	})
}

// FuzzRestore checks that a pool that is created with any value of the annotation grants no more than its capacity.
func FuzzRestore(f *testing.F) {
	f.Add(`{"poolUID":"old","grants":{"a":{"x":{"cpu":"3"}},"b":{"y":{"cpu":"3"}}},"draining":{"c":{"cpu":"2"}},"tenants":{"d":"wind"}}`)
	f.Add(`{"poolUID":"old","queue":[{"namespace":"d","name":"x","claim":{"cpu":"-1","pods":null},"restored":true}]}`)
	f.Add(`{"poolUID":"old","grants":{"a":{"x":{"cpu":"1e-999999999"}}}}`)
	f.Add(`{"poolUID":"old","draining":{"a":{"cpu":1e-999999999}}}`)
	f.Add(`H4sIAAAAAAAA/6quBQQAAP//Q7+mowIAAAA=`)
	f.Fuzz(func(t *testing.T, annotation string) {
		cluster := newFixture(t)
		cluster.addPool("p", "cpu=4").Annotations = map[string]string{v1beta2.AnnotationGrants: annotation}
		cluster.addClaim("a/x", "p", "cpu=2")
		cluster.converge()
		p := cluster.getPool("p")
		if resourcequota.Exceeds(p.Status.Allocation.Used, p.Spec.Quota.Hard) {
			t.Errorf("the pool has allocated %s of %s", formatAmounts(p.Status.Allocation.Used), formatAmounts(p.Spec.Quota.Hard))
		}
	})
}
