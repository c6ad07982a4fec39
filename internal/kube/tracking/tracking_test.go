package tracking

import "testing"

func TestKeyPredicates(t *testing.T) {
	type classes struct{ sync, injected, ownership, thirdParty, toolPrefix bool }
	syncKey := classes{sync: true, injected: true, ownership: true, toolPrefix: true}
	for key, expected := range map[string]classes{
		"capstan.dev/sync":                   syncKey,
		"capstan.dev/tracking-id":            syncKey,
		"capstan.dev/digest":                 syncKey,
		"capstan.dev/declared-fields":        syncKey,
		"capstan.dev/confirm-prune":          {toolPrefix: true},
		"app.kubernetes.io/instance":         {injected: true, thirdParty: true, toolPrefix: true},
		"app.kubernetes.io/managed-by":       {thirdParty: true, toolPrefix: true},
		"app.kubernetes.io/name":             {},
		"applyset.kubernetes.io/part-of":     {ownership: true, toolPrefix: true},
		"argocd.argoproj.io/installation-id": {ownership: true, thirdParty: true, toolPrefix: true},
		"argocd.argoproj.io/instance":        {ownership: true, thirdParty: true, toolPrefix: true},
		"argocd.argoproj.io/sync-wave":       {toolPrefix: true},
		"argocd.argoproj.io/tracking-id":     {injected: true, ownership: true, thirdParty: true, toolPrefix: true},
		"helm.sh/resource-policy":            {thirdParty: true},
		"helm.toolkit.fluxcd.io/name":        {thirdParty: true, toolPrefix: true},
		"kustomize.toolkit.fluxcd.io/name":   {thirdParty: true, toolPrefix: true},
		"meta.helm.sh/release-name":          {thirdParty: true, toolPrefix: true},

		"kubectl.kubernetes.io/last-applied-configuration": {injected: true, ownership: true, thirdParty: true, toolPrefix: true},
	} {
		actual := classes{IsSyncKey(key), IsInjectedKey(key), IsOwnershipKey(key), IsThirdPartyKey(key), HasToolPrefix(key)}
		if actual != expected {
			t.Errorf("key %q is classified as %+v, expected %+v", key, actual, expected)
		}
	}
}
