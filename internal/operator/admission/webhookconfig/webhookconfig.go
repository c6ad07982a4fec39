// Package webhookconfig converts the matches of admission rules to the entries of a webhook configuration. The entries are
// disjoint, so the API server calls the webhook at most once for a request. They select only the requests that a rule matches,
// so an outage of the operator blocks as few requests as possible.
package webhookconfig

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// TenantEntryName names the entry for the requests that are sent from every tenant's namespaces.
const TenantEntryName = "tenants"

// An Entry is one webhook of a configuration.
type Entry struct {
	Name              string
	Rules             []registrationv1.RuleWithOperations
	NamespaceSelector metav1.LabelSelector
	ObjectSelector    metav1.LabelSelector
	Conditions        []registrationv1.MatchCondition
	// InTenant is set if NamespaceSelector requires the tenant label.
	InTenant bool
	// FailOpen admits the entry's requests while the webhook is down.
	FailOpen bool
}

// BuildEntries returns the entries that select the requests in matches.
//
// Only knownTenants are exempt from a match that they do not need, so a Tenant that is created later is routed from its first
// request. List them before computing matches, so that matches reflects each of them.
func BuildEntries(v *view.View, matches []admission.Match, knownTenants []*v1beta2.Tenant) []Entry {
	byScope := map[admission.Scope][]admission.Match{}
	var partitioned []admission.Match
	for _, m := range matches {
		if m.Scope == admission.InSelected || m.ForTenant != nil || m.FailOpen {
			partitioned = append(partitioned, m)
		} else {
			byScope[m.Scope] = append(byScope[m.Scope], m)
		}
	}

	// Each entry excludes the requests that an earlier entry selects.
	b := entryBuilder{conditionBuilder: newConditionBuilder(v)}
	b.addManagedEntries(byScope[admission.Managed])
	b.addEntry(Entry{Name: "cluster"}, registrationv1.ClusterScope, byScope[admission.ClusterScoped], nil)
	anywhere := byScope[admission.InAnyNamespace]
	b.addEntry(Entry{Name: "namespaced"}, registrationv1.NamespacedScope, anywhere, nil)

	allTenants := newRegion(newExistsTerm(v1beta2.LabelTenant), newNotInTerm(corev1.LabelMetadataName, v.Settings.SystemNamespaces()...))
	tenantEntry := Entry{Name: TenantEntryName, NamespaceSelector: allTenants.buildSelector(), InTenant: true}
	b.addEntry(tenantEntry, registrationv1.NamespacedScope, byScope[admission.InTenants], anywhere)

	for _, d := range listDomains(v, knownTenants) {
		earlier := anywhere
		if d.inTenant {
			earlier = slices.Concat(anywhere, byScope[admission.InTenants])
		}
		b.addDomainEntries(d, partitioned, earlier)
	}
	return b.entries
}

// BuildProbeEntry returns an entry that selects only the operator's own create of the CapsuleConfiguration called name.
func BuildProbeEntry(v *view.View, name string) Entry {
	match := admission.Match{Group: v1beta2.GroupVersion.Group, Resources: []string{"capsuleconfigurations"}, Operations: admission.Create}
	return Entry{
		Name:  "probe",
		Rules: buildRules([]admission.Match{match}, registrationv1.ClusterScope),
		Conditions: []registrationv1.MatchCondition{{
			Name:       "is-the-probe",
			Expression: admission.And(buildOperatorCondition(v), admission.In(`request.?name.orValue("")`, name)),
		}},
	}
}

type entryBuilder struct {
	conditionBuilder
	// managed are the matches of the entries that select objects by a label, each with that label as a condition.
	managed []admission.Match
	entries []Entry
}

// addManagedEntries adds one entry for each label. Its object selector spares every other request the evaluation of a condition.
func (b *entryBuilder) addManagedEntries(matches []admission.Match) {
	byLabel := groupBy(matches, func(m admission.Match) string { return cmp.Or(m.Label, v1beta2.LabelManagedBy) })
	for i, label := range slices.Sorted(maps.Keys(byLabel)) {
		entry := Entry{Name: fmt.Sprintf("labelled-%d", i), ObjectSelector: newRegion(newExistsTerm(label)).buildSelector()}
		if label == v1beta2.LabelManagedBy {
			entry.Name = "managed"
		}
		b.addEntry(entry, registrationv1.AllScopes, byLabel[label], nil)
		for _, m := range byLabel[label] {
			m.ObjectCondition = admission.And(cmp.Or(m.ObjectCondition, admission.Always), admission.HasLabel(label))
			b.managed = append(b.managed, m)
		}
	}
}

// addDomainEntries adds up to two entries for each partition of d: one that fails closed, and one that fails open.
func (b *entryBuilder) addDomainEntries(d domain, matches, earlier []admission.Match) {
	for i, p := range d.listPartitions(matches) {
		var required, optional []admission.Match
		for _, m := range p.matches {
			if m.FailOpen || d.failOpen {
				optional = append(optional, m)
			} else {
				required = append(required, m)
			}
		}

		entry := Entry{Name: fmt.Sprintf("%s-%d", d.name, i), NamespaceSelector: p.region.buildSelector(), InTenant: d.inTenant}
		b.addEntry(entry, registrationv1.NamespacedScope, required, earlier)
		entry.Name += "-optional"
		entry.FailOpen = true
		b.addEntry(entry, registrationv1.NamespacedScope, optional, slices.Concat(earlier, required))
	}
}

// addEntry adds entry for the requests that satisfy one of matches and none of earlier.
func (b *entryBuilder) addEntry(entry Entry, scope registrationv1.ScopeType, matches, earlier []admission.Match) {
	if len(matches) == 0 {
		return
	}
	entry.Rules = buildRules(matches, scope)
	possible := listEndpoints(matches...)
	isAlreadyMatched := b.buildCondition(slices.Concat(b.managed, earlier), possible)
	// The API server evaluates every condition of an entry, even after one is false, so they are combined into one.
	condition := admission.And(b.buildCondition(matches, possible), admission.Not(isAlreadyMatched))
	if condition != admission.Always {
		entry.Conditions = []registrationv1.MatchCondition{{Name: "first-entry-that-matches", Expression: condition}}
	}
	b.entries = append(b.entries, entry)
}

// buildRules returns one rule for each resource, because a rule that mixes wildcards and names is invalid.
func buildRules(matches []admission.Match, scope registrationv1.ScopeType) (rules []registrationv1.RuleWithOperations) {
	operations := map[string]admission.Operations{}
	for _, m := range matches {
		for _, resource := range m.Resources {
			operations[m.Group+" "+resource] |= m.Operations
		}
	}
	for _, key := range slices.Sorted(maps.Keys(operations)) {
		group, resource, _ := strings.Cut(key, " ")
		rule := registrationv1.RuleWithOperations{Rule: registrationv1.Rule{
			APIGroups: []string{group}, APIVersions: []string{"*"}, Resources: []string{resource}, Scope: &scope,
		}}
		for _, name := range operations[key].Names() {
			rule.Operations = append(rule.Operations, registrationv1.OperationType(name))
		}
		rules = append(rules, rule)
	}
	return rules
}
