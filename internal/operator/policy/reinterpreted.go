package policy

import (
	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
)

// ListReinterpretedFields returns a finding for each part of the rules of t that had no effect in the API of Capsule 0.14 and has
// one now. A stored Tenant does not record which meaning was intended, so an upgrade reports them.
func ListReinterpretedFields(t *v1beta2.Tenant) []admission.Finding {
	var findings []admission.Finding
	for _, r := range listUncompiledRules(&t.Spec) {
		if isKindRule(&r.Workloads) {
			findings = append(findings, admission.Warn(r.enforcePath("workloads", "targets"), "%s", describePodKindRule(r)))
		}
		for c := range r.iterateClauses() {
			if c.matchesAnyValue(r) {
				findings = append(findings, admission.Warn(c.path,
					`with no values, the rule matches every value of the key: remove the key, or confirm that with values: [{exp: ".*"}]`))
			}
		}
	}
	return findings
}
