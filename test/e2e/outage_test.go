package e2e

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

// An outageFixture has one tenant for each reason to call the webhook, and one with none.
type outageFixture struct {
	plain, podPolicy, metadataRule, limited, cordoned *harness.Tenant
	// The namespaces of plain: one that a quota selects, and one with the cordon label.
	selectedNamespace, labelledNamespace string
	strandedNamespace                    string
}

func newOutageFixture(t *testing.T, c *harness.Cluster) outageFixture {
	const metadataRule = `rules: [{enforce: {metadata: [{kinds: [ConfigMap], labels: {a: {default: b}}}]}}]`
	f := outageFixture{
		plain:             c.NewTenant(t, 3),
		podPolicy:         c.NewTenant(t, 1, harness.WithSpec(t, `nodeSelector: {zone: a}`)),
		metadataRule:      c.NewTenant(t, 1, harness.WithSpec(t, metadataRule)),
		limited:           c.NewTenant(t, 1, harness.WithSpec(t, `resourceQuotas: {scope: Tenant, items: [{hard: {pods: "9"}}]}`)),
		cordoned:          c.NewTenant(t, 1),
		strandedNamespace: c.NewNamespace(t, map[string]string{v1beta2.LabelTenant: "missing"}),
	}
	f.selectedNamespace, f.labelledNamespace = f.plain.Namespaces[1], f.plain.Namespaces[2]
	c.MustCreate(t, &corev1.Node{Name: "worker"}, newLease(f.cordoned.Namespaces[0]), newLease(f.metadataRule.Namespaces[0]))
	for _, tenant := range []*harness.Tenant{f.podPolicy, f.limited, f.cordoned} {
		pod := harness.NewPod(tenant.Namespaces[0], "running")
		pod.Spec.NodeName = "worker"
		c.MustCreate(t, pod)
	}

	harness.Must(t, c.MergePatch(t, newNamespace(f.labelledNamespace, ""), `metadata: {labels: {projectcapsule.dev/cordoned: "true"}}`))
	harness.Must(t, c.MergePatch(t, f.cordoned.Object, `spec: {cordoned: true}`))
	c.WaitReady(t, f.cordoned.Object, c.MustApply(t, fmt.Sprintf(`
apiVersion: capsule.clastix.io/v1beta2
kind: GlobalResourceQuota
metadata: {name: with-kube-system}
spec:
  namespaceSelectors: [{matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [kube-system, %s]}]}]
  quota: {hard: {pods: "9"}}`, f.selectedNamespace))[0])
	waitRoutingNarrowed(t, c, f.cordoned.Name)
	return f
}

// waitRoutingNarrowed waits until both webhook configurations name the tenant, and so each tenant that was created before it.
func waitRoutingNarrowed(t *testing.T, c *harness.Cluster, tenant string) {
	harness.WaitUntil(t, func() error {
		validating := &registrationv1.ValidatingWebhookConfiguration{Name: "capstan"}
		mutating := &registrationv1.MutatingWebhookConfiguration{Name: "capstan"}
		return errors.Join(c.Refresh(t, validating), c.Refresh(t, mutating),
			harness.CheckContains(validating.String(), tenant), harness.CheckContains(mutating.String(), tenant))
	})
}

func newLease(namespace string) *coordinationv1.Lease {
	return &coordinationv1.Lease{Namespace: namespace, Name: "leader"}
}

// testOutage stops the operator, and sends a request on each side of every case in "During an outage" in docs/reference/operator.md.
func testOutage(t *testing.T, c *harness.Cluster) {
	f := newOutageFixture(t, c)
	c.Restart(t, harness.Options{NoOperator: true})

	ctx := t.Context()
	getOwner := func(tenant *harness.Tenant) *harness.Client { return c.As(t, tenant.Name+"-owner", harness.UserGroup) }
	owner := getOwner(f.plain)
	clusterAdmin := newClusterAdmin(t, c)
	node := c.As(t, "system:node:worker", "system:nodes", "system:masters")
	controller := c.As(t, "system:serviceaccount:kube-system:replicaset-controller", "system:serviceaccounts:kube-system", "system:masters")
	createPod := func(caller *harness.Client, namespace string) error {
		return caller.Create(ctx, harness.NewPod(namespace, "new"), client.DryRunAll)
	}
	getPod := func(tenant *harness.Tenant) *corev1.Pod { return harness.NewPod(tenant.Namespaces[0], "running") }
	evictPod := func(caller *harness.Client, tenant *harness.Tenant) error {
		return caller.SubResource("eviction").Create(ctx, getPod(tenant), &policyv1.Eviction{}, client.DryRunAll)
	}
	const (
		label   = `metadata: {labels: {colour: blue}}`
		renewal = `spec: {holderIdentity: a}`
	)
	plainNamespace := f.plain.Namespaces[0]
	cordonedNamespace := f.cordoned.Namespaces[0]
	ordinary := newNamespace("ordinary", "")
	statusPatch := client.RawPatch(types.MergePatchType, []byte(`{"status":{"message":"still reporting"}}`))
	criticalPod := harness.NewPod(plainNamespace, "critical")
	criticalPod.Spec.PriorityClassName = "system-node-critical"
	generated := &corev1.LimitRange{Namespace: plainNamespace, Name: "forged"}
	generated.Labels = map[string]string{v1beta2.LabelManagedBy: v1beta2.ManagedByController}

	for name, err := range map[string]error{
		"a Pod with no policy and no limit":         createPod(owner, plainNamespace),
		"a controller's Pod with neither":           createPod(controller, plainNamespace),
		"a controller's Pod in a cordoned tenant":   createPod(controller, cordonedNamespace),
		"a controller's Pod under the cordon label": createPod(controller, f.labelledNamespace),
		"a Pod under a rule for another kind":       createPod(getOwner(f.metadataRule), f.metadataRule.Namespaces[0]),
		"a kind that another tenant's rule names":   tryWrite(t, owner, plainNamespace),
		"another kind under a Pod policy":           tryWrite(t, getOwner(f.podPolicy), f.podPolicy.Namespaces[0]),
		"another kind under a limit":                tryWrite(t, getOwner(f.limited), f.limited.Namespaces[0]),
		"a deletion under a limit":                  getOwner(f.limited).Delete(ctx, getPod(f.limited), client.DryRunAll),
		"an administrator's write under a cordon":   tryWrite(t, c.Client, cordonedNamespace),
		"a Lease renewal under a cordon":            getOwner(f.cordoned).MergePatch(t, newLease(cordonedNamespace), renewal),
		"a Lease renewal under a metadata rule":     getOwner(f.metadataRule).MergePatch(t, newLease(f.metadataRule.Namespaces[0]), renewal),
		"an owner's eviction":                       evictPod(getOwner(f.podPolicy), f.podPolicy),
		"a drain":                                   evictPod(clusterAdmin, f.limited),
		"a drain under a cordon":                    evictPod(clusterAdmin, f.cordoned),
		"a node's status write":                     node.Status().Patch(ctx, getPod(f.podPolicy), statusPatch),
		"a node's deletion under a cordon":          node.Delete(ctx, getPod(f.cordoned), client.DryRunAll),
		"a Pod in kube-system under a quota":        createPod(controller, "kube-system"),
		"the operator's Pod":                        c.Create(ctx, newOperatorPod(t)),
		"a Node update":                             c.MergePatch(t, &corev1.Node{Name: "worker"}, label),
		"an ordinary namespace": errors.Join(
			c.Create(ctx, ordinary), c.MergePatch(t, ordinary, label), tryWrite(t, c.Client, ordinary.Name), c.Delete(ctx, ordinary)),
	} {
		if err != nil {
			t.Errorf("%s must not depend on the operator: %v", name, err)
		}
	}

	for name, err := range map[string]error{
		"a Pod under a policy":                 createPod(controller, f.podPolicy.Namespaces[0]),
		"a Pod under a tenant's limit":         createPod(controller, f.limited.Namespaces[0]),
		"a Pod in a namespace under a quota":   createPod(controller, f.selectedNamespace),
		"a kind that a metadata rule names":    tryWrite(t, getOwner(f.metadataRule), f.metadataRule.Namespaces[0]),
		"a write in a cordoned tenant":         tryWrite(t, getOwner(f.cordoned), cordonedNamespace),
		"a write under the cordon label":       tryWrite(t, owner, f.labelledNamespace),
		"a write in a stranded namespace":      tryWrite(t, clusterAdmin, f.strandedNamespace),
		"an owner's eviction under a cordon":   evictPod(getOwner(f.cordoned), f.cordoned),
		"a Lease's label under a cordon":       getOwner(f.cordoned).MergePatch(t, newLease(cordonedNamespace), label),
		"the label of generated objects":       clusterAdmin.Create(ctx, generated),
		"a system priority class":              owner.Create(ctx, criticalPod),
		"a new namespace":                      owner.Create(ctx, newNamespace("new", "")),
		"a patch to kube-system":               owner.MergePatch(t, newNamespace("kube-system", ""), label),
		"the deletion of a tenant's namespace": owner.Delete(ctx, newNamespace(plainNamespace, "")),
		"a namespace with the tenant label":    clusterAdmin.Create(ctx, newNamespace("guest", f.plain.Name)),
		"a Tenant update":                      c.MergePatch(t, f.cordoned.Object, `spec: {cordoned: false}`),
	} {
		if err == nil || !strings.Contains(err.Error(), "failed calling webhook") {
			t.Errorf("%s must fail closed, got %v", name, err)
		}
	}
}

// newOperatorPod returns a Pod of the shipped Deployment.
func newOperatorPod(t *testing.T) *corev1.Pod {
	manifest, err := os.ReadFile(harness.GetRepoPath("kustomize", "operator", "deployment.yaml"))
	harness.Must(t, err)
	var deployment appsv1.Deployment
	harness.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(harness.ParseObjects(t, string(manifest))[0].Object, &deployment))
	return &corev1.Pod{ObjectMeta: harness.NewMeta(deployment.Namespace, deployment.Name), Spec: deployment.Spec.Template.Spec}
}
