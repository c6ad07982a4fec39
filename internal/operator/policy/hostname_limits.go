package policy

import (
	"encoding/hex"
	"fmt"
	"iter"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A cache does not contain in-flight requests, so each pair of host and path is also a ledger resource with a limit of 1.
// Only requests within one ledger are serialized, so while any Tenant has scope Cluster, all Tenants share ledgers that the
// CapsuleConfiguration owns.

// clusterShardCount is the number of ledgers for scope Cluster. Sharding bounds the size of each.
const clusterShardCount = 8

var (
	ingressResource = networkingv1.SchemeGroupVersion.WithResource("ingresses")
	quantityOne     = resource.MustParse("1")

	tenantsByScope = view.Tenants.NewIndex("collision-scope", func(t *v1beta2.Tenant) []string {
		return []string{string(getCollisionScope(t))}
	})
)

func getCollisionScope(t *v1beta2.Tenant) v1beta2.HostnameCollisionScope {
	if t == nil {
		return ""
	}
	return t.Spec.IngressOptions.HostnameCollisionScope
}

// ListClusterScopeTenants returns the Tenants whose hostnameCollisionScope is Cluster.
func ListClusterScopeTenants(v *view.View) []*v1beta2.Tenant {
	return tenantsByScope.Find(v, string(v1beta2.CollisionScopeCluster))
}

func hasClusterScopeTenant(v *view.View) bool { return len(ListClusterScopeTenants(v)) > 0 }

// hasClusterScope reports whether the tenant of ingress has scope Cluster, so that no other tenant may use its addresses.
func hasClusterScope(v *view.View, ingress *networkingv1.Ingress) bool {
	return getCollisionScope(view.Tenants.Get(v, "", v.TenantName(ingress.Namespace))) == v1beta2.CollisionScopeCluster
}

// NewLimitProviders returns the limits that reserve hosts and paths.
func NewLimitProviders() []ledger.LimitProvider {
	isTenantIngress := func(r *admission.Request) bool {
		return r.Tenant != nil && r.Resource.Resource == ingressResource.Resource
	}
	return []ledger.LimitProvider{{
		Kind: view.Tenants,
		ListLimits: func(_ *view.View, t view.Object) []*ledger.Limit {
			return buildTenantHostnameLimits(t.(*v1beta2.Tenant))
		},
		ListOwners: func(r *admission.Request) []view.Object {
			if !isTenantIngress(r) {
				return nil
			}
			return []view.Object{r.Tenant}
		},
	}, {
		Kind: view.Configurations,
		ListLimits: func(v *view.View, config view.Object) []*ledger.Limit {
			if config.GetName() != v.Settings.Configuration || !hasClusterScopeTenant(v) {
				return nil
			}
			return buildClusterHostnameLimits(config)
		},
		ListOwners: func(r *admission.Request) []view.Object {
			if !isTenantIngress(r) {
				return nil
			}
			return []view.Object{r.View.Configuration()}
		},
	}}
}

// BuildHostnameLimits returns the limits that must be enforced before t is Ready.
func BuildHostnameLimits(v *view.View, t *v1beta2.Tenant) []*ledger.Limit {
	if getCollisionScope(t) == v1beta2.CollisionScopeCluster {
		return buildClusterHostnameLimits(v.Configuration())
	}
	return buildTenantHostnameLimits(t)
}

func buildTenantHostnameLimits(t *v1beta2.Tenant) []*ledger.Limit {
	scope := getCollisionScope(t)
	if scope != v1beta2.CollisionScopeTenant && scope != v1beta2.CollisionScopeNamespace {
		return nil
	}
	members := metav1.LabelSelector{MatchLabels: map[string]string{v1beta2.LabelTenant: t.Name}}
	return []*ledger.Limit{hostnameShard{Scope: scope, Shards: 1}.buildLimit(view.Tenants, t, members)}
}

func buildClusterHostnameLimits(config view.Object) []*ledger.Limit {
	var limits []*ledger.Limit
	for index := range byte(clusterShardCount) {
		shard := hostnameShard{Scope: v1beta2.CollisionScopeCluster, Shard: index, Shards: clusterShardCount}
		limits = append(limits, shard.buildLimit(view.Configurations, config, metav1.LabelSelector{}))
	}
	return limits
}

// A hostnameShard selects the addresses that one ledger tracks. Its fields are part of the ledger's stored configuration hash.
type hostnameShard struct {
	Scope         v1beta2.HostnameCollisionScope
	Shard, Shards byte
}

// listDigests yields the digests of the addresses of ingress that belong to the shard, each with its name in the ledger.
func (s hostnameShard) listDigests(ingress *networkingv1.Ingress) iter.Seq2[corev1.ResourceName, string] {
	set := addressDigests
	if s.Scope == v1beta2.CollisionScopeNamespace {
		set = namespacedAddressDigests
	}
	return func(yield func(corev1.ResourceName, string) bool) {
		for digest := range set.getDigests(ingress).all() {
			if digest[0]%s.Shards == s.Shard && !yield(formatLedgerKey(digest), digest) {
				return
			}
		}
	}
}

func formatLedgerKey(digest string) corev1.ResourceName {
	return corev1.ResourceName(hex.EncodeToString([]byte(digest[1:])))
}

// countSharingIngresses is the ledger.Limit.ExemptFunc of the shard. Tenants that do not have scope Cluster may share an address.
// The ledger does not record who uses an address, so such a request passes if the View accounts for each use.
func (s hostnameShard) countSharingIngresses(request *admission.Request) ledger.Amounts {
	if s.Scope != v1beta2.CollisionScopeCluster || getCollisionScope(request.Tenant) == v1beta2.CollisionScopeCluster {
		return nil
	}
	ingress, _, _ := admission.Decode[networkingv1.Ingress](request) // UsageFunc has already run on the decoded object.
	counts := ledger.Amounts{}
	for name, digest := range s.listDigests(ingress) {
		sharing := slices.DeleteFunc(addressDigests.findIngresses(request.View, digest), func(other *networkingv1.Ingress) bool {
			return hasClusterScope(request.View, other)
		})
		counts[name] = *resource.NewQuantity(int64(len(sharing)), resource.DecimalSI)
	}
	return counts
}

func (s hostnameShard) denyCollision(request *admission.Request, shortfalls []ledger.Shortfall) admission.Finding {
	ingress, _, _ := admission.Decode[networkingv1.Ingress](request) // UsageFunc has already run on the decoded object.
	var namespace string
	if s.Scope == v1beta2.CollisionScopeNamespace {
		namespace = ingress.Namespace
	}
	addresses := listAddresses(ingress)
	index := slices.IndexFunc(addresses, func(address fieldValue[string]) bool {
		return formatLedgerKey(computeDigest(formatAddressKey(namespace, address.value))) == shortfalls[0].Name
	})
	eval := evaluator{Request: request, tenant: request.Tenant}
	return eval.denyValue(reasonCollision, addresses[index],
		"another Ingress uses it or has a pending request for it, so choose another").Finding
}

func (s hostnameShard) buildLimit(kind view.Source, owner view.Object, namespaces metav1.LabelSelector) *ledger.Limit {
	return &ledger.Limit{
		Kind: kind, Owner: owner, ID: fmt.Sprintf("hostnames-%d", s.Shard),
		DisplayName: "the hostname collision check",
		DefaultHard: &quantityOne,
		Scope:       ledger.Scope{Namespaces: []metav1.LabelSelector{namespaces}},
		Evaluators: []*ledger.UsageEvaluator{{
			Resource: ingressResource.GroupResource(), Kind: Ingresses.GVK.Kind, Version: ingressResource.Version,
			ObjectType: ledger.NewObjectType[networkingv1.Ingress](), Config: s,
			UsageFunc: func(obj view.Object, _ time.Time) (ledger.Amounts, error) {
				amounts := ledger.Amounts{}
				for name := range s.listDigests(obj.(*networkingv1.Ingress)) {
					amounts[name] = quantityOne
				}
				return amounts, nil
			},
		}},
		ExemptFunc: s.countSharingIngresses,
		DenyFunc:   s.denyCollision,
	}
}
