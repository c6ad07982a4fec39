package e2e

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

// These tests modify cluster-wide state, so they use a dedicated sandbox.
func TestPoliciesOnClusterWideObjects(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{})
	for name, test := range map[string]func(*testing.T, *harness.Cluster){
		"classes":                     testClassDefaults,
		"API installed after startup": testLateGatewayAPI,
		"node metadata":               testNodeMetadata,
		"backfill without permission": testBackfillRequiresPermission,
	} {
		t.Run(name, func(t *testing.T) { test(t, c) })
	}
}

func testClassDefaults(t *testing.T, c *harness.Cluster) {
	c.MustCreate(t,
		newObject(t, "PriorityClass", "", "global", "value: 1, globalDefault: true"),
		newObject(t, "PriorityClass", "", "solar", "value: 5, preemptionPolicy: Never"),
		newObject(t, "RuntimeClass", "", "sandboxed", "handler: runsc, overhead: {podFixed: {cpu: 10m}}"),
		newObject(t, "RuntimeClass", "", "plain", "handler: runc"),
		newObject(t, "StorageClass", "", "standard",
			"provisioner: example.com/disk, metadata: {annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}"),
		newObject(t, "IngressClass", "", "shared",
			"spec: {controller: example.com/proxy}, metadata: {annotations: {ingressclass.kubernetes.io/is-default-class: 'true'}}"),
		newObject(t, "DeviceClass", "", "gpu", "spec: {}"),
		newObject(t, "DeviceClass", "", "tpu", "spec: {}"),
	)
	tn := c.NewTenant(t, 1, harness.WithSpec(t, `
priorityClasses: {default: solar}
runtimeClasses: {default: sandboxed}
storageClasses: {default: solar, matchLabels: {tier: ssd}}
deviceClasses: {allowed: [gpu]}
ingressOptions: {allowedClasses: {default: solar}}`))
	ns := tn.Namespaces[0]

	pod := harness.NewPod(ns, "web")
	waitCreate(t, tn.Owner, pod)
	spec := pod.Spec
	harness.Must(t, checkEqual([]any{"solar", int32(5), corev1.PreemptNever, "sandboxed", "10m"},
		[]any{spec.PriorityClassName, *spec.Priority, *spec.PreemptionPolicy, *spec.RuntimeClassName, spec.Overhead.Cpu().String()}))
	pod = harness.NewPod(ns, "other")
	pod.Spec.RuntimeClassName = new("plain")
	pod.Spec.PriorityClassName = "system-cluster-critical"
	waitCreateDenied(t, tn.Owner, pod, `RuntimeClass "plain"`, `PriorityClass "system-cluster-critical"`)

	for field, obj := range map[string]*unstructured.Unstructured{
		"storageClassName": newObject(t, "PersistentVolumeClaim", ns, "data",
			"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"),
		"ingressClassName": newIngress(t, ns, "web", "example.com"),
	} {
		tn.Owner.MustCreate(t, obj)
		harness.Must(t, checkEqual[any]("solar", obj.Object["spec"].(map[string]any)[field]))
	}
	harness.AssertDenied(t, tn.Owner.MergePatch(t, newIngress(t, ns, "web"),
		"metadata: {annotations: {kubernetes.io/ingress.class: other}}"), `IngressClass "other"`)

	const devices = "spec: {devices: {requests: [{name: a, exactly: {deviceClassName: gpu}}, " +
		"{name: b, firstAvailable: [{name: c, deviceClassName: %s}]}]}}"
	waitCreateDenied(t, c.Client, newObject(t, "ResourceClaim", ns, "devices", devices, "tpu"), `DeviceClass "tpu"`)
	c.MustCreate(t, newObject(t, "ResourceClaim", ns, "devices", devices, "gpu"))

	c.MustCreate(t, newObject(t, "StorageClass", "", "fast", "provisioner: example.com/disk, metadata: {labels: {tier: ssd}}"))
	harness.WaitUntil(t, func() error {
		c.WaitReady(t, tn.Object)
		tn.Object.Status.Classes.Gateway = nil // Another subtest may have created GatewayClasses.
		return checkEqual(v1beta2.Classes{
			Device:   []string{"gpu"},
			Priority: []string{"solar"},
			Runtime:  []string{"sandboxed"},
			Storage:  []string{"fast"},
		}, tn.Object.Status.Classes)
	})
}

func testLateGatewayAPI(t *testing.T, c *harness.Cluster) {
	tn := c.NewTenant(t, 1, harness.WithSpec(t, `
gatewayOptions: {allowedClasses: {default: solar, matchLabels: {for: tenants}}}
rules: [{enforce: {action: allow, ingress: {types: [Gateway, HTTPRoute], hostnames: [{exact: [solar.example.com]}]}}}]`))
	const group = "gateway.networking.k8s.io"
	const schema = "served: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}"
	for _, crd := range []struct{ kind, plural, scope string }{
		{"GatewayClass", "gatewayclasses", "Cluster"},
		{"Gateway", "gateways", "Namespaced"},
		{"HTTPRoute", "httproutes", "Namespaced"},
	} {
		c.MustCreate(t, newObject(t, "CustomResourceDefinition", "", crd.plural+"."+group, `
apiVersion: apiextensions.k8s.io/v1, metadata: {annotations: {api-approved.kubernetes.io: unapproved}},
spec: {group: %s, names: {kind: %s, plural: %s}, scope: %s,
  versions: [{name: v1, storage: true, %[5]s}, {name: v1beta1, storage: false, %[5]s}]}`,
			group, crd.kind, crd.plural, crd.scope, schema))
	}
	newGatewayObject := func(kind, version, namespace, name, fields string) *unstructured.Unstructured {
		return newObject(t, kind, namespace, name, "apiVersion: %s/%s, %s", group, version, fields)
	}
	waitCreate(t, c.Client, newGatewayObject("GatewayClass", "v1", "", "solar", ""))
	c.MustCreate(t, newGatewayObject("GatewayClass", "v1", "", "inner", "metadata: {labels: {for: tenants}}"),
		newGatewayObject("GatewayClass", "v1", "", "outer", ""))
	harness.WaitUntil(t, func() error {
		c.WaitReady(t, tn.Object)
		return checkEqual([]string{"inner", "solar"}, tn.Object.Status.Classes.Gateway)
	})

	ns := tn.Namespaces[0]
	for _, version := range []string{"v1", "v1beta1"} {
		waitCreateDenied(t, c.Client, newGatewayObject("Gateway", version, ns, "web",
			"spec: {gatewayClassName: outer, listeners: [{hostname: wind.example.com}]}"), `GatewayClass "outer"`, "wind.example.com")
		waitCreateDenied(t, c.Client, newGatewayObject("HTTPRoute", version, ns, "web", "spec: {}"), "requires the host")
		gateway := newGatewayObject("Gateway", version, ns, version, "spec: {listeners: [{hostname: solar.example.com}]}")
		c.MustCreate(t, gateway)
		harness.Must(t, checkEqual[any]("solar", gateway.Object["spec"].(map[string]any)["gatewayClassName"]))
	}
}

func testNodeMetadata(t *testing.T, c *harness.Cluster) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "worker", Labels: map[string]string{"pool": "solar"}}}
	c.MustCreate(t, node,
		newObject(t, "ClusterRole", "", "node-editor",
			`rules: [{apiGroups: [""], resources: [nodes, nodes/status], verbs: [get, patch, update]}]`),
		newObject(t, "ClusterRoleBinding", "", "node-editor",
			"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: node-editor}, subjects: [{kind: Group, name: %s}]",
			harness.UserGroup))
	harness.Must(t, c.MergePatch(t, &v1beta2.CapsuleConfiguration{ObjectMeta: harness.NewMeta("", "default")},
		`spec: {nodeMetadata: {forbiddenLabels: {denied: [pool]}, forbiddenAnnotations: {deniedRegex: '^secure\.'}}}`))

	user := c.As(t, "solar-owner", harness.UserGroup)
	harness.WaitUntil(t, func() error {
		return harness.CheckDenied(user.MergePatch(t, node, "metadata: {annotations: {secure.example.com/a: "+harness.NewName(t)+"}}"),
			"denied pattern")
	})
	harness.AssertDenied(t, user.MergePatch(t, node, "metadata: {labels: null}"), "denied: pool")
	harness.Must(t, user.MergePatch(t, node, "metadata: {labels: {colour: red}}"))
	node.Labels["pool"] = "wind"
	harness.AssertDenied(t, user.Status().Update(t.Context(), node), "denied: pool")
	harness.Must(t, c.MergePatch(t, node, "metadata: {labels: {pool: wind}}"))
}

func testBackfillRequiresPermission(t *testing.T, c *harness.Cluster) {
	tn := c.NewTenant(t, 1)
	template := newObject(t, "PodTemplate", tn.Namespaces[0], "older", "template: {spec: {containers: [{name: app, image: app}]}}")
	c.MustCreate(t, template)
	harness.Must(t, c.MergePatch(t, tn.Object,
		"spec: {rules: [{enforce: {metadata: [{kinds: [PodTemplate], labels: {team: {managed: solar}}}]}}]}"))
	failed := c.WaitCondition(t, tn.Object, v1beta2.ConditionReady, metav1.ConditionFalse)
	harness.Must(t, harness.CheckContains(strings.ReplaceAll(failed.Message, `"`, ""),
		"list and patch on podtemplates", "capstan.dev/aggregate-to-operator=true"))

	c.MustCreate(t, newObject(t, "ClusterRole", "", "back-fill",
		`metadata: {labels: {capstan.dev/aggregate-to-operator: "true"}}, `+
			`rules: [{apiGroups: [""], resources: [podtemplates], verbs: [list, patch]}]`))
	c.WaitReady(t, tn.Object)
	waitMetadata(t, c, template, map[string]string{"team": "solar"})
}
