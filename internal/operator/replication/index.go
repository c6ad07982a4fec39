package replication

import (
	"slices"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// An index finds the replications of both kinds by keys that are derived from them.
type index struct {
	global     view.Index[*v1beta2.GlobalTenantResource]
	namespaced view.Index[*v1beta2.TenantResource]
}

func newIndex(name string, listKeys func(*Replication) []string) index {
	return index{
		global:     GlobalTenantResources.NewIndex(name, func(obj *v1beta2.GlobalTenantResource) []string { return listKeys(FromObject(obj)) }),
		namespaced: TenantResources.NewIndex(name, func(obj *v1beta2.TenantResource) []string { return listKeys(FromObject(obj)) }),
	}
}

// find returns the replications that have key, the global ones first.
func (i index) find(v *view.View, key string) []*Replication {
	return append(i.findGlobal(v, key), fromObjects(i.namespaced.Find(v, key))...)
}

func (i index) findGlobal(v *view.View, key string) []*Replication {
	return fromObjects(i.global.Find(v, key))
}

// findForTenant is find without the TenantResources of other tenants.
func (i index) findForTenant(v *view.View, key, tenantName string) []*Replication {
	return slices.DeleteFunc(i.find(v, key), func(r *Replication) bool {
		return !r.ID.IsGlobal() && v.TenantName(r.ID.Namespace) != tenantName
	})
}

// listOnePerKey returns, for each key in use, at least one replication that has it.
func (i index) listOnePerKey(v *view.View) []*Replication {
	return append(fromObjects(i.global.ListOnePerKey(v)), fromObjects(i.namespaced.ListOnePerKey(v))...)
}
