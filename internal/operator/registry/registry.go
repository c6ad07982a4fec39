// Package registry lists every admission rule, limit provider and cached kind, for the operator and the simulator.
// The webhook configurations are derived from the admission rules.
package registry

import (
	"slices"

	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
	"github.com/capstan-gitops/capstan/internal/operator/policy"
	"github.com/capstan-gitops/capstan/internal/operator/pool"
	"github.com/capstan-gitops/capstan/internal/operator/quota"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// NewAdmissionTable returns every admission rule. The tenant rules run first, because they assign a new Namespace to its
// tenant and the other rules read that label.
func NewAdmissionTable() admission.Table {
	return slices.Concat(
		tenant.NewAdmissionRules(ListSelectorKeys),
		policy.NewAdmissionRules(),
		pool.NewAdmissionRules(),
		quota.NewAdmissionRules(),
		replication.NewAdmissionRules(),
		admission.Table{tenant.NewObjectLabelRule()},
	)
}

// NewContentTable returns the rules of NewAdmissionTable that decide on the content of a tenant's object. It omits those that
// decide who may write, or when, such as the cordon.
func NewContentTable() admission.Table {
	return slices.Concat(policy.NewAdmissionRules(), admission.Table{tenant.NewNamespaceMetadataRule(), tenant.NewObjectLabelRule()})
}

// ListSelectorKeys returns the label keys by which pools and quotas select namespaces. It is the tenant.SelectorKeysFunc.
func ListSelectorKeys(v *view.View) []string {
	return slices.Concat(pool.ListSelectorKeys(v), quota.ListSelectorKeys(v))
}

// NewLimitProviders returns every provider of limits that a ledger enforces.
func NewLimitProviders() []ledger.LimitProvider {
	return slices.Concat(policy.NewLimitProviders(), quota.NewLimitProviders())
}

// Sources returns the kinds that the admission rules and the limit providers read from a View.
func Sources() []view.Source {
	return slices.Concat(
		view.CommonSources,
		tenant.Sources,
		policy.Sources,
		policy.OptionalSources,
		pool.Sources,
		quota.Sources,
		replication.Sources,
	)
}
