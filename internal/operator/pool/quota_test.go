package pool

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestLimits(t *testing.T) {
	const unlimited, scoped = "config: {defaultsZero: false}", "quota: {scopes: [NotBestEffort]}"
	runScenarios(t, map[string]func(f *fixture){
		"defaults are added to grants and use no pool capacity": func(f *fixture) {
			f.withGrantedClaim("defaults: {cpu: 1, secrets: 0}")
			f.assertQuota("a", "p", "cpu=6, secrets=0")
			f.assertQuota("b", "p", "cpu=1, secrets=0")
			f.assertAvailable("p", "cpu=5")
		},
		"a namespace without a grant has a zero limit": func(f *fixture) {
			f.withGrantedClaim().assertQuota("b", "p", "cpu=0")
		},
		"without defaultsZero a namespace is unlimited until it claims": func(f *fixture) {
			f.withGrantedClaim(unlimited).addClaim("b/large", "p", "cpu=55")
			f.converge()
			f.assertQuota("b", "p", "cpu=0")
			f.assertQuota("c", "p", "nothing")
		},
		"a system namespace has no zero limit": func(f *fixture) {
			f.addNamespace("kube-system", "solar")
			f.withGrantedClaim("defaults: {pods: 0}").assertQuota("kube-system", "p", "nothing")
		},
		"a selector with no terms selects nothing": func(f *fixture) {
			f.withGrantedClaim("selectors: [{}, {matchLabels: {}}]").assertQuota("a", "p", "absent")
		},
		"a zero limit is removed while another pool has a grant": func(f *fixture) {
			f.withGrantedClaim().addPool("q", "cpu=10", "defaults: {cpu: 0}")
			f.converge()
			f.assertQuota("a", "q", "nothing")
			f.assertQuota("b", "q", "cpu=0")
			f.deleteClaim("a/first")
			f.converge()
			f.assertQuota("a", "p", "cpu=0")
			f.assertQuota("a", "q", "cpu=0")
		},
		"a zero limit remains until the other pool's quota is enforced": func(f *fixture) {
			f.addPool("p", "cpu=10")
			f.addPool("q", "cpu=10")
			f.addClaim("a/first", "p", "cpu=5")
			f.reconcileOnce("p")
			f.reconcileOnce("q")
			f.assertQuota("a", "q", "cpu=0")
		},
		"a zero limit is raised to another pool's scoped grant": func(f *fixture) {
			f.withGrantedClaim(scoped).addPool("q", "cpu=10")
			f.converge()
			f.assertQuota("a", "q", "cpu=5")
			f.assertAvailable("q", "cpu=10")
		},
		"a zero limit remains if another pool's grant has different scopes": func(f *fixture) {
			f.withGrantedClaim(scoped).addPool("q", "cpu=10", "quota: {scopes: [Terminating]}")
			f.converge()
			f.assertQuota("a", "q", "cpu=0")
		},
		"a smaller grant from another pool does not release capacity in use": func(f *fixture) {
			f.withGrantedClaim().addPool("q", "cpu=10")
			f.addClaim("a/small", "q", "cpu=1")
			f.converge()
			f.setUsage("a", "cpu=5")
			f.deleteClaim("a/first")
			f.converge()
			f.assertAvailable("p", "cpu=5")
		},
		"a change of scopes is applied to the quota": func(f *fixture) {
			p := f.withGrantedClaim().getPool("p")
			p.Spec.Quota.Scopes = []corev1.ResourceQuotaScope{corev1.ResourceQuotaScopeTerminating}
			f.Put(Pools, p)
			f.converge()
			f.assertQuota("a", "p", "cpu=5")
			f.assertEqual("scopes", fmt.Sprint(f.getQuota("a", "p").Spec.Scopes), "[Terminating]")
		},
	})
}
