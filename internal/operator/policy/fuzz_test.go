package policy

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
)

// FuzzCIDR checks that an ipBlock is evaluated in the interval of each end of its range, unless that address is excepted.
func FuzzCIDR(f *testing.F) {
	f.Add("10.0.0.0/8", "0.0.0.0/0", "10.1.0.0/16")
	f.Add("255.255.255.255", "::ffff:255.255.255.0/120", "255.255.255.0/25")
	f.Add("fe80::1%eth0", " ffff::/16", "::/0")
	f.Fuzz(func(t *testing.T, ruleRange, grantedRange, exceptedRange string) {
		granted, err := parseCIDR(grantedRange)
		if err != nil {
			return
		}
		check := newCIDRCheck("", func(*rule) []string { return []string{ruleRange} })
		boundaries := listBoundaries(check, []*rule{{}})
		indexes := listGrantedIntervals(networkingv1.IPBlock{CIDR: grantedRange, Except: []string{exceptedRange}}, boundaries)
		excepted, _ := netip.ParsePrefix(exceptedRange)
		for _, address := range []netip.Addr{granted.Masked().Addr(), getLastAddress(granted)} {
			isEquivalent := func(index int) bool {
				return containsCIDR(ruleRange, boundaries[index].String()) == containsCIDR(ruleRange, address.String())
			}
			if !excepted.Contains(address) && !address.Is4In6() && !slices.ContainsFunc(indexes, isEquivalent) {
				t.Errorf("%s is granted, and the intervals %v of %v do not represent it", address, indexes, boundaries)
			}
		}
	})
}

// FuzzMetadataRule checks that the patterns of a valid rule compile, and that each kind that they match is routed to the webhook.
func FuzzMetadataRule(f *testing.F) {
	f.Add("apps/v1", "Deployment", "example.com/*", "^a$")
	f.Add("*s", "D?ploy[a-z]*", `(a|b)\*`, "{{ .tenant.metadata.name }}")
	f.Add(`app\s`, "[", "a)(", "(")
	deployment := schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}
	f.Fuzz(func(t *testing.T, apiGroup, kind, key, expression string) {
		section := v1beta2.MetadataRule{
			APIGroups: []string{apiGroup},
			Kinds:     []string{kind},
			Labels:    map[string]v1beta2.KeyRule{key: {Values: []v1beta2.Matcher{{Exp: expression}}}},
		}
		v := newTestView(t, "rules: [{enforce: {}}]")
		tenant, ns := getSolarTenant(v)
		tenant.Spec.Rules[0].Enforce.Metadata = []v1beta2.MetadataRule{section}
		rules := GetRuleset(v, tenant, ns)
		if admission.IsDenied(validateWithWarnings(v, tenant)) || rules.Err() != nil {
			return
		}

		for c := range rules[0].iterateClauses() {
			assertNoError(t, compileKeyPatterns(v, []clause{c}))
			_, err := matchText(v, c.Values[0], "a")
			assertNoError(t, err)
		}
		isRouted := slices.ContainsFunc(listKindPatterns(tenant), func(p kindPattern) bool {
			return (p.group == "*" || p.group == deployment.Group) && strings.HasPrefix(deployment.Kind, getLiteralPrefix(p.kind))
		})
		if matchesKind(&section, deployment) && !isRouted {
			t.Errorf("the rule applies to Deployments, and only %v is routed", listKindPatterns(tenant))
		}
	})
}
