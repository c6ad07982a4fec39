package plan

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
)

// Changes is the difference between the state after the sync and the state of the base or of the live cluster.
type Changes struct {
	Access     []AccessChange    `json:"access"`
	Namespaces []NamespaceChange `json:"namespaces"`
	Grants     []GrantChange     `json:"grants"`
	Pruned     []PrunedObject    `json:"pruned"`
	// Comparison is nil if the input has no valid Base.
	*Comparison
}

// An AccessChange is a role that a subject gains or loses. With no tenant and no namespaces, it is cluster-wide.
type AccessChange struct {
	Cluster string `json:"cluster,omitempty"`
	Gains   bool   `json:"gains"`
	role
	Namespaces []string `json:"namespaces,omitempty"`
}

// role pairs a subject with the name of a ClusterRole, "Role/NAME", or one of the pseudo-roles below.
type role struct {
	Subject v1beta2.Subject `json:"subject"`
	Role    string          `json:"role"`
	Tenant  string          `json:"tenant,omitempty"`
}

// Pseudo-roles for the privileges that the operator grants outside RBAC.
const (
	roleOwner         = "(owner)"
	roleUser          = "(Capsule user)"
	roleAdministrator = "(administrator)"
)

// A NamespaceChange is a namespace that is created, is deleted, or changes its tenant or its pools.
type NamespaceChange struct {
	Cluster string      `json:"cluster,omitempty"`
	Name    string      `json:"name"`
	Before  *Membership `json:"before"`
	After   *Membership `json:"after"`
}

// Membership is the tenant of a namespace and the pools that select it.
type Membership struct {
	Tenant string `json:"tenant,omitempty"`
	// Stranded is set if the Tenant does not exist.
	Stranded bool     `json:"stranded,omitempty"`
	Pools    []string `json:"pools,omitempty"`
}

// A GrantChange is a change in the resources that a pool grants to a claim.
type GrantChange struct {
	Cluster string `json:"cluster,omitempty"`
	grantKey
	Before corev1.ResourceList `json:"before"`
	After  corev1.ResourceList `json:"after"`
}

type grantKey struct {
	Pool      string `json:"pool"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// PrunedObject is an object that was removed from Git.
type PrunedObject struct {
	Cluster string `json:"cluster,omitempty"`
	objectkey.Key
	Action PruneAction `json:"fate"`
	Reason string      `json:"reason,omitempty"`
}

// PruneAction is the result of pruning an object.
type PruneAction string

// The prune actions.
const (
	Deleted           PruneAction = "Deleted"
	Kept              PruneAction = "Kept"
	NeedsConfirmation PruneAction = "NeedsConsent"
	Denied            PruneAction = "Refused"
)

func listUnionKeys[K comparable, V any](a, b map[K]V, compare func(K, K) int) []K {
	return slices.SortedFunc(maps.Keys(sets.KeySet(a).Union(sets.KeySet(b))), compare)
}

func diffSnapshots(cluster string, before, after *clusterSnapshot, pruned []PrunedObject) *Changes {
	return &Changes{
		Access:     diffAccess(cluster, before.access, after.access),
		Namespaces: diffNamespaces(cluster, before.namespaces, after.namespaces),
		Grants:     diffGrants(cluster, before.grants, after.grants),
		Pruned:     pruned,
	}
}

func diffAccess(cluster string, before, after map[role]sets.Set[string]) []AccessChange {
	compareRoles := func(a, b role) int {
		return cmp.Or(identity.CompareSubjects(a.Subject, b.Subject), cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.Role, b.Role))
	}
	changes := []AccessChange{}
	for _, r := range listUnionKeys(before, after, compareRoles) {
		if lost := before[r].Difference(after[r]); len(lost) > 0 {
			changes = append(changes, AccessChange{Cluster: cluster, role: r, Namespaces: sets.List(lost.Delete(""))})
		}
		if gained := after[r].Difference(before[r]); len(gained) > 0 {
			changes = append(changes, AccessChange{Cluster: cluster, Gains: true, role: r, Namespaces: sets.List(gained.Delete(""))})
		}
	}
	return changes
}

func diffNamespaces(cluster string, before, after map[string]*Membership) []NamespaceChange {
	changes := []NamespaceChange{}
	for _, name := range listUnionKeys(before, after, cmp.Compare[string]) {
		if !reflect.DeepEqual(before[name], after[name]) {
			changes = append(changes, NamespaceChange{Cluster: cluster, Name: name, Before: before[name], After: after[name]})
		}
	}
	return changes
}

func diffGrants(cluster string, before, after map[grantKey]corev1.ResourceList) []GrantChange {
	compareKeys := func(a, b grantKey) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Pool, b.Pool))
	}
	changes := []GrantChange{}
	for _, key := range listUnionKeys(before, after, compareKeys) {
		if !quotav1.Equals(before[key], after[key]) {
			changes = append(changes, GrantChange{Cluster: cluster, grantKey: key, Before: before[key], After: after[key]})
		}
	}
	return changes
}
