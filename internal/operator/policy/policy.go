// Package policy enforces a Tenant's spec.rules and its older policy fields, such as spec.containerRegistries.
// Decisions are computed from the Tenant and the Namespace, never from a RuleStatus.
//
// Each topic is a family, declared in one family_*.go file and listed in this file. A family reports every violation.
// On an update, violations that the stored object already has are exempt, so a stricter policy never blocks edits
// of an existing object. An invalid policy denies the values that it would have evaluated.
package policy

import (
	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A family is the implementation of one policy topic. Every field is optional.
// The struct tags of the API types declare which strings are templates; see walker.
type family struct {
	// ruleFields lists the JSON paths in a rule that the family implements. A test requires a family for every path.
	ruleFields []string
	// tenantFields lists its JSON paths in the rest of the spec. The requests of the family's hooks are sent only for the
	// tenants that set one of ruleFields or tenantFields, unless a hook is a guard.
	tenantFields []string
	// sources are the kinds that the family reads from the View. optionalSources are those that a cluster may not serve.
	sources, optionalSources []view.Source

	// validateTenant reports errors and warnings for the family's fields outside spec.rules.
	validateTenant func(v *validator, spec *v1beta2.TenantSpec)
	// validateRule reports errors and warnings for a rule. It runs again after the rule's templates are rendered.
	validateRule func(v *validator, r *rule)

	// hooks mutate and validate objects in tenant namespaces. The stage of each hook determines its routing.
	hooks []hook
	// admissionRules handle the requests that a stage cannot, such as those for cluster-scoped objects.
	admissionRules admission.Table
}

// families is in evaluation order.
var families []*family

var (
	// Sources lists the kinds that the policies read from the View.
	Sources []view.Source
	// OptionalSources lists additional kinds that a cluster may not serve. The View is empty for an unserved kind.
	OptionalSources []view.Source
)

// Families compile rules, and compilation calls every family, so a variable initializer would be an initialization cycle.
func init() {
	families = []*family{
		// First, so that the conditions of mutate entries see default and managed metadata.
		metadataMutationFamily,

		workloadKindFamily,
		disruptionBudgetFamily,
		securityProfileFamily,
		placementFamily,
		affinityFamily,
		resourcesFamily,
		schedulerFamily,
		qosFamily,
		imageFamily,
		priorityClassFamily,
		runtimeClassFamily,
		nodeSelectorFamily,

		serviceTypeFamily,
		loadBalancerFamily,
		externalNameFamily,
		nodePortFamily,
		serviceMetadataFamily,
		externalIPFamily,
		networkPolicyFamily,

		ingressClassFamily,
		gatewayClassFamily,
		hostnameFamily,
		hostnameCollisionFamily,

		storageClassFamily,
		attributesClassFamily,
		snapshotClassFamily,
		volumeFamily,
		volumeGrantFamily,
		deviceClassFamily,

		// After the defaults of the families above, which the conditions of an entry see.
		mutateFamily,
		podEntryFamily,
		claimEntryFamily,
		snapshotEntryFamily,
		ingressEntryFamily,
		gatewayEntryFamily,
		listenerSetEntryFamily,
		deviceEntryFamily,

		nodeMetadataFamily,
		protectedKeyFamily,
		metadataFamily,
	}

	Sources = []view.Source{RuleStatuses}
	for _, f := range families {
		Sources = appendUnique(Sources, f.sources...)
		OptionalSources = appendUnique(OptionalSources, f.optionalSources...)
	}
}

// NewAdmissionRules returns the admission rules of all families, and those that validate Tenants and RuleStatuses.
func NewAdmissionRules() admission.Table {
	tenantMatch := admission.NewCapsuleMatch("tenants", createOrUpdate, admission.ClusterScoped)
	ruleStatusMatch := admission.NewCapsuleMatch("rulestatuses", createOrUpdate, admission.InAnyNamespace)
	table := admission.Table{
		admission.NewValidatingRule("tenant-policies", validateTenantWrite, tenantMatch),
		admission.NewValidatingRule("tenant-rule-kinds", validateTenantKinds, tenantMatch),
		admission.NewValidatingRule("rule-status", validateRuleStatus, ruleStatusMatch),
	}

	built := map[ruleBuilder]bool{}
	for _, f := range families {
		for _, h := range f.hooks {
			if !built[h.stage] {
				built[h.stage] = true
				table = append(table, buildRoutedRule(h.stage))
			}
		}
		table = append(table, f.admissionRules...)
	}
	return table
}
