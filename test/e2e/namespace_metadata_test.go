package e2e

import (
	"maps"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

// getCustomLabels returns the labels of ns, except the two that every tenant's namespace has.
func getCustomLabels(ns *corev1.Namespace) map[string]string {
	labels := maps.Clone(ns.Labels)
	delete(labels, corev1.LabelMetadataName)
	delete(labels, v1beta2.LabelTenant)
	return labels
}

func TestNamespaceMetadataFollowsTheTenant(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 1, harness.WithSpec(t, `
nodeSelector: {zone: a, disk: ssd}
namespaceOptions:
  additionalMetadata: {labels: {team: "{{ tenant.name }}", stale: "yes"}}
  additionalMetadataList:
    - namespaceSelector: {matchLabels: {env: prod}}
      labels: {tier: gold, team: overridden}
      annotations: {home: "{{namespace}}"}`))
	ns := newNamespace(tenant.Namespaces[0], "")

	harness.Must(t, tenant.Owner.MergePatch(t, ns, `
metadata:
  labels: {env: prod, team: mine, stale: null}
  annotations: {scheduler.alpha.kubernetes.io/node-selector: null, capstan.dev/managed-keys: '{"labels":["env"]}'}`))
	harness.Must(t, checkEqual(map[string]string{"env": "prod", "team": tenant.Name, "stale": "yes", "tier": "gold"}, getCustomLabels(ns)))
	harness.Must(t, checkEqual([]string{"disk=ssd,zone=a", ns.Name},
		[]string{ns.Annotations[v1beta2.AnnotationNodeSelector], ns.Annotations["home"]}))

	harness.Must(t, c.MergePatch(t, tenant.Object, `
spec:
  nodeSelector: null
  namespaceOptions: {additionalMetadata: {labels: {stale: null}}, additionalMetadataList: null}`))
	c.WaitReady(t, tenant.Object)
	ns = getNamespace(t, c, ns.Name)
	harness.Must(t, checkEqual(map[string]string{"env": "prod", "team": tenant.Name}, getCustomLabels(ns)))
	harness.Must(t, checkEqual(map[string]string{v1beta2.AnnotationManagedKeys: `{"labels":["team"]}`}, ns.Annotations))
	harness.Must(t, checkEqual(map[string]string{"team": tenant.Name}, tenant.Object.Status.Spaces[0].Metadata.Labels))

	harness.Must(t, c.MergePatch(t, ns, `metadata: {annotations: {argocd.argoproj.io/tracking-id: app, note: unmanaged}}`))
	harness.Must(t, c.MergePatch(t, tenant.Object, `spec: {namespaceOptions: {managedMetadataOnly: true}}`))
	c.WaitReady(t, tenant.Object)
	ns = getNamespace(t, c, ns.Name)
	harness.Must(t, checkEqual(map[string]string{"team": tenant.Name}, getCustomLabels(ns)))
	harness.Must(t, checkEqual([]string{"app", ""}, []string{ns.Annotations["argocd.argoproj.io/tracking-id"], ns.Annotations["note"]}))
}

func TestForbiddenAndRequiredNamespaceMetadata(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 1)
	older := newNamespace(tenant.Namespaces[0], "")
	harness.Must(t, tenant.Owner.MergePatch(t, older, `metadata: {labels: {secure.example.com/level: low}}`))
	harness.Must(t, c.MergePatch(t, tenant.Object, `
spec:
  forceTenantPrefix: true
  namespaceOptions:
    additionalMetadata: {labels: {secure.example.com/audit: "on"}}
    forbiddenLabels: {deniedRegex: "^secure|capsule"}
    forbiddenAnnotations: {denied: [billing]}
    requiredMetadata: {labels: {env: "^(dev|prod)$"}}`))
	c.WaitReady(t, tenant.Object)
	create := func(caller *harness.Client, metadata string) error {
		ns := &corev1.Namespace{ObjectMeta: harness.DecodeYAML[metav1.ObjectMeta](t, metadata)}
		ns.Name = tenant.Name + "-" + harness.NewName(t)
		metav1.SetMetaDataLabel(&ns.ObjectMeta, v1beta2.LabelTenant, tenant.Name)
		return caller.Create(t.Context(), ns)
	}

	harness.AssertDenied(t, create(tenant.Owner, `{labels: {env: dev, secure.example.com/level: low}, annotations: {billing: free}}`),
		"metadata.labels[secure.example.com/level]", "^secure|capsule", "metadata.annotations[billing]")
	harness.AssertDenied(t, create(c.Client, `{}`), "metadata.labels[env]", "^(dev|prod)$")
	harness.AssertDenied(t, create(tenant.Owner, `labels: {env: test}`), "metadata.labels[env]")
	harness.Must(t, create(tenant.Owner, `labels: {env: dev}`))
	harness.Must(t, create(c.Client, `labels: {env: dev, secure.example.com/level: low}`))

	harness.Must(t, tenant.Owner.MergePatch(t, older, `metadata: {labels: {colour: blue}}`))
	harness.AssertDenied(t, tenant.Owner.MergePatch(t, older, `metadata: {labels: {secure.example.com/level: none}}`), "forbids")
	waitEvent(t, c, metav1.NamespaceDefault, older.Name, "ForbiddenLabel", "ValidationDenied")
	harness.Must(t, tenant.Owner.MergePatch(t, older, `metadata: {labels: {secure.example.com/level: null, env: prod}}`))
	harness.AssertDenied(t, newClusterAdmin(t, c).MergePatch(t, older, `metadata: {labels: {env: null}}`), "requires")
}

func TestInvalidNamespaceDoesNotBlockOthersOrRevocation(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 1)
	longNamespace := newNamespace(tenant.Name+strings.Repeat("x", 63-len(tenant.Name)), tenant.Name)
	c.MustCreate(t, longNamespace)
	waitWrite(t, tenant.Owner, longNamespace.Name)

	harness.Must(t, c.MergePatch(t, tenant.Object,
		`spec: {owners: null, namespaceOptions: {additionalMetadata: {labels: {id: "ns-{{ namespace }}"}}}}`))
	ready := c.WaitCondition(t, tenant.Object, v1beta2.ConditionReady, metav1.ConditionFalse)
	harness.Must(t, harness.CheckContains(ready.Message, longNamespace.Name, "additionalMetadata.labels[id]"))
	waitWriteDenied(t, tenant.Owner, longNamespace.Name, rbacDenialMessage)
	harness.WaitUntil(t, func() error {
		return checkEqual("ns-"+tenant.Namespaces[0], getNamespace(t, c, tenant.Namespaces[0]).Labels["id"])
	})
	harness.Must(t, c.MergePatch(t, longNamespace, `metadata: {labels: {still: editable}}`))
}
