package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/capstan-gitops/capstan/test/harness"
)

const planSeeds = 8

// A planRepository is a random set of tenants that share a pool, sized so that about half of their requests fit. Its result does
// not depend on timing: a tenant has at most one workload, and the claims sort by name in the order in which a sync applies them.
type planRepository struct {
	*rand.Rand
	// policyRandom draws the policy fields, so that adding one does not change the sizes that a seed produces.
	policyRandom *rand.Rand

	name       string
	milliCPU   int
	tenants    []string
	namespaces []string
	claims     []*planRequest
	workloads  []*planRequest
}

type planRequest struct {
	namespace, name, pool, registry string
	milliCPU, replicas              int
}

func pickRandom[T any](r *planRepository, choices ...T) T { return choices[r.IntN(len(choices))] }

func newPlanRepository(name string, seed uint64) *planRepository {
	r := &planRepository{Rand: rand.New(rand.NewPCG(seed, 0)), policyRandom: rand.New(rand.NewPCG(seed, 1)), name: name}
	r.milliCPU = pickRandom(r, 3000, 5000, 9000)
	for i := range 2 {
		tenant := fmt.Sprintf("%s%d", name, i)
		r.tenants = append(r.tenants, r.generateTenant(tenant))
		for j := range 1 + r.IntN(3) {
			namespace := fmt.Sprintf("%s%s%d", tenant, pickRandom(r, "-", "-", "-", "-", "x"), j)
			r.namespaces = append(r.namespaces, fmt.Sprintf(
				"{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {capsule.clastix.io/tenant: %s, pool: %s}}}",
				namespace, tenant, name))
			for range 1 + r.IntN(2) {
				r.claims = append(r.claims, &planRequest{
					namespace: namespace,
					pool:      pickRandom(r, name, name, ""),
					milliCPU:  pickRandom(r, 500, 1000, 2000),
				})
			}
			if j == 0 {
				r.workloads = append(r.workloads, &planRequest{
					namespace: namespace,
					registry:  pickRandom(r, "inside", "inside", "outside"),
					milliCPU:  pickRandom(r, 0, 250, 250, 500),
					replicas:  1 + r.IntN(3),
				})
			}
		}
	}
	slices.SortStableFunc(r.claims, func(a, b *planRequest) int { return strings.Compare(a.namespace, b.namespace) })
	for i, claim := range r.claims {
		claim.name = fmt.Sprintf("claim%02d", i)
	}
	return r
}

// Tenant fields and rules that are independent of each other.
var (
	planPolicyFields = []string{
		"additionalRoleBindings: [{clusterRoleName: view, subjects: [{kind: Group, name: auditors}]}]",
		"networkPolicies: {items: [{podSelector: {}, policyTypes: [Ingress]}]}",
		"nodeSelector: {disk: ssd}",
		"imagePullPolicies: [IfNotPresent]",
		"containerRegistries: {allowed: [inside.example.com]}",
		"podOptions: {additionalMetadata: {labels: {billing: shared}}}",
	}
	planPolicyRules = []string{
		"{enforce: {action: allow, metadata: [{apiGroups: [v1], kinds: [Namespace], labels: {tier: {managed: gold}}}]}}",
		"{namespaceSelector: {matchLabels: {tier: gold}}, " +
			"permissions: {bindings: [{clusterRoleName: edit, subjects: [{kind: User, name: ci}]}]}}",
		"{quota: [{name: pods, hard: {pods: 2}}]}",
	}
)

// sampleStrings returns each of choices with a probability of 1 in 3.
func sampleStrings(random *rand.Rand, choices ...string) []string {
	return slices.DeleteFunc(slices.Clone(choices), func(string) bool { return random.IntN(3) != 0 })
}

func (r *planRepository) generateTenant(name string) string {
	fields := sampleStrings(r.Rand,
		"forceTenantPrefix: true",
		"limitRanges: {items: [{limits: [{type: Container, defaultRequest: {cpu: 400m}}]}]}",
		"resourceQuotas: {scope: "+pickRandom(r, "Namespace", "Tenant")+", items: [{hard: {pods: 2}}]}",
		"namespaceOptions: {quota: 2}",
	)
	rules := sampleStrings(r.Rand, "{enforce: {action: allow, workloads: {registries: [{exp: ^inside}]}}}")
	rules = append(rules, sampleStrings(r.policyRandom, planPolicyRules...)...)
	fields = slices.Concat(fields, sampleStrings(r.Rand, "cordoned: true"), sampleStrings(r.policyRandom, planPolicyFields...))
	fields = append(fields, "owners: [{kind: User, name: "+name+"-owner}]")
	if len(rules) > 0 {
		fields = append(fields, "rules: ["+strings.Join(rules, ", ")+"]")
	}
	return fmt.Sprintf("{apiVersion: capsule.clastix.io/v1beta2, kind: Tenant, metadata: {name: %s}, spec: {%s}}",
		name, strings.Join(fields, ", "))
}

// applyRandomEdit changes the pool, a workload or a claim for the next commit.
func (r *planRepository) applyRandomEdit(mayRemove bool) {
	switch choice := r.IntN(5); {
	case choice == 0:
		r.milliCPU = pickRandom(r, 1000, 2500, 12000)
	case choice == 1:
		pickRandom(r, r.workloads...).replicas += pickRandom(r, -1, 1, 4)
	case choice <= 3 && mayRemove:
		r.claims = r.claims[1:]
	default:
		r.claims[0].milliCPU = pickRandom(r, 100, 1500, 9000)
	}
}

func (r *planRepository) renderFiles() harness.Files {
	documents := slices.Concat(r.tenants, r.namespaces)
	documents = append(documents, fmt.Sprintf(`{apiVersion: capsule.clastix.io/v1beta2, kind: ResourcePool, metadata: {name: %s},
  spec: {selectors: [{matchLabels: {pool: %[1]s}}], quota: {hard: {requests.cpu: %dm}}}}`, r.name, r.milliCPU))
	for _, c := range r.claims {
		documents = append(documents, buildPlanClaim(c.namespace, c.name, c.pool, c.milliCPU))
	}
	documents = append(documents, fmt.Sprintf(`{apiVersion: capsule.clastix.io/v1beta2, kind: CustomQuota,
  metadata: {name: replicas, namespace: %s},
  spec: {limit: 2, sources: [{apiVersion: apps/v1, kind: Deployment, op: add, path: .spec.replicas}]}}`, r.workloads[1].namespace))
	for _, w := range r.workloads {
		requests := ""
		if w.milliCPU > 0 {
			requests = fmt.Sprintf("cpu: %dm", w.milliCPU)
		}
		documents = append(documents, fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: %s},
  spec: {replicas: %d, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}},
  spec: {containers: [{name: web, image: %s.example.com/web, resources: {requests: {%s}}}]}}}}`,
			w.namespace, w.replicas, w.registry, requests))
	}
	return harness.Files{"all.yaml": "---\n" + strings.Join(documents, "\n---\n") + "\n"}
}

func buildPlanClaim(namespace, name, pool string, milliCPU int) string {
	if pool != "" {
		pool = ", pool: " + pool
	}
	return fmt.Sprintf(`apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePoolClaim
metadata: {namespace: %s, name: %s}
spec: {claim: {requests.cpu: %dm}%s}`, namespace, name, milliCPU, pool)
}
