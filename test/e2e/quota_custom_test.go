package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

func newCustomQuota(t *testing.T, namespace, spec string) *v1beta2.CustomQuota {
	return &v1beta2.CustomQuota{
		ObjectMeta: harness.NewMeta(namespace, harness.NewName(t)),
		Spec:       harness.DecodeYAML[v1beta2.CustomQuotaSpec](t, spec),
	}
}

func TestCustomQuotaCoversUpdateAndScale(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	namespace := c.NewNamespace(t, nil)
	invalid := newCustomQuota(t, namespace, `{limit: 1, sources: [{kind: Pod, cel: "object.spec.size"}]}`)
	harness.AssertDenied(t, c.Create(t.Context(), invalid), "spec.sources[0].cel")
	q := newCustomQuota(t, namespace, `{limit: 9, sources: [{apiVersion: apps/v1, kind: Deployment, path: .spec.replicas}],
	  options: {emitMetricPerClaimUsage: true}}`)
	c.MustCreate(t, q)
	c.WaitReady(t, q)

	newDeployment := func(i int) *appsv1.Deployment {
		spec := harness.DecodeYAML[appsv1.DeploymentSpec](t, `{paused: true, replicas: 1, selector: {matchLabels: {app: web}},
		  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}`)
		return &appsv1.Deployment{Namespace: namespace, Name: fmt.Sprintf("web-%deployment", i), Spec: spec}
	}
	for i := range 6 {
		c.MustCreate(t, newDeployment(i))
	}
	// The API server retries a patch that races with the controller's first status update, which briefly creates a second hold.
	for i := range 6 {
		harness.WaitUntil(t, func() error {
			deployment := newDeployment(i)
			return errors.Join(c.Refresh(t, deployment), checkEqual(1, deployment.Status.ObservedGeneration))
		})
	}
	assertAdmittedCount(t, 3, sendConcurrently(6, func(i int) error {
		patch := client.RawPatch("application/merge-patch+json", []byte(`{"spec": {"replicas": 2}}`))
		if i%2 == 0 {
			return c.Patch(t.Context(), newDeployment(i), patch)
		}
		return c.SubResource("scale").Patch(t.Context(), newDeployment(i), patch, client.WithSubResourceBody(&autoscalingv1.Scale{}))
	}), "CustomQuota", "makes 10 of 9")
	scaleToFive := client.RawPatch("application/merge-patch+json", []byte(`{"spec": {"replicas": 5}}`))
	err := c.SubResource("scale").Patch(t.Context(), newDeployment(0), scaleToFive, client.WithSubResourceBody(&autoscalingv1.Scale{}))
	harness.AssertDenied(t, err, "deployments/scale")

	harness.Must(t, c.MergePatch(t, q, fmt.Sprintf(`metadata: {annotations: {%s: now}}`, v1beta2.AnnotationRequestedAt)))
	harness.WaitUntil(t, func() error {
		return errors.Join(c.Refresh(t, q), checkEqual(0, len(q.Annotations)), checkEqual("9", q.Status.Usage.Used.String()),
			checkEqual(6, len(q.Status.Claims)),
			checkEqual(9.0, c.ScrapeMetrics(t).Sum("capsule_custom_quota_resource_item_usage", "custom_quota", q.Name)))
	})
}

func TestCustomQuotaOnKindInstalledLater(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	namespace := c.NewNamespace(t, nil)
	group := harness.NewName(t) + ".example.com"
	expandPlaceholders := strings.NewReplacer("GROUP", group, "NAMESPACE", namespace).Replace
	q := newCustomQuota(t, namespace,
		expandPlaceholders(`{limit: 10Gi, sources: [{apiVersion: GROUP/v1, kind: Cactus, cel: quantity(object.spec.size)}]}`))
	c.MustCreate(t, q)
	waitNotReady := func(parts ...string) {
		t.Helper()
		harness.WaitUntil(t, func() error {
			return harness.CheckContains(c.WaitCondition(t, q, v1beta2.ConditionReady, metav1.ConditionFalse).Message, parts...)
		})
	}
	waitNotReady("kind Cactus", "unknown")

	c.MustApply(t, expandPlaceholders(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: cacti.GROUP}
spec:
  group: GROUP
  names: {kind: Cactus, plural: cacti}
  scope: Namespaced
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`))
	waitNotReady("list and watch", `"cacti"`, "capstan.dev/aggregate-to-operator")
	applyCactus := func(version, name, spec string) error {
		const manifest = `{apiVersion: GROUP/%s, kind: Cactus, metadata: {namespace: NAMESPACE, name: %s}, spec: {%s}}`
		return c.ApplyYAML(t, expandPlaceholders(fmt.Sprintf(manifest, version, name, spec)))
	}
	harness.WaitUntil(t, func() error {
		first := expandPlaceholders(`{apiVersion: GROUP/v1, kind: Cactus, metadata: {namespace: NAMESPACE, name: first}, spec: {size: 1Gi}}`)
		return harness.CheckDenied(c.CreateYAML(t, first, client.DryRunAll), "usage", "unknown")
	})

	// Store an unmeasurable object while scopeSelectors excludes it.
	harness.Must(t, c.MergePatch(t, q, `spec: {scopeSelectors: [{matchLabels: {counted: "true"}}]}`))
	harness.WaitUntil(t, func() error { return applyCactus("v1", "unmeasurable", "spines: 3") })
	harness.Must(t, c.MergePatch(t, q, `spec: {scopeSelectors: null}`))
	c.MustApply(t, expandPlaceholders(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole,
	  metadata: {name: GROUP, labels: {capstan.dev/aggregate-to-operator: "true"}},
  rules: [{apiGroups: [GROUP], resources: [cacti], verbs: [list, watch]}]}`))
	c.WaitReady(t, q)
	if len(q.Status.Unmeasured) != 1 || q.Status.Unmeasured[0].Name != "unmeasurable" {
		t.Fatalf("status.unmeasured is %v", q.Status.Unmeasured)
	}

	harness.Must(t, applyCactus("v1", "unmeasurable", "spines: 4"))
	harness.AssertDenied(t, applyCactus("v1", "also-unmeasurable", "spines: 4"), "cannot be measured")
	harness.Must(t, applyCactus("v1", "unmeasurable", "size: 1Gi"))
	waitLedger(t, c, q.Name, "usage=1Gi", 0)
	harness.Must(t, applyCactus("v2", "big", "size: 9Gi"))
	harness.AssertDenied(t, applyCactus("v2", "small", "size: 1Mi"), "usage=1Mi", "of 10Gi")
}
