package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/argocd/health"
	"github.com/capstan-gitops/capstan/test/harness"
)

// createReplicationTenant creates a Tenant with the label replicated=<its name>, whose owner may write TenantResources.
func createReplicationTenant(t *testing.T, c *harness.Cluster, namespaces int) *harness.Tenant {
	t.Helper()
	return c.NewTenant(t, namespaces, func(tenant *v1beta2.Tenant) {
		tenant.Labels = map[string]string{"replicated": tenant.Name}
		tenant.Spec.AdditionalRoleBindings = []v1beta2.RoleBinding{
			{ClusterRoleName: "capstan-tenantresources", Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: tenant.Name + "-owner"}}},
			{
				ClusterRoleName: "admin",
				Subjects:        []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: tenant.Name + "-0", Name: "replicator"}},
			},
		}
	})
}

// newGlobalReplication returns a GlobalTenantResource that selects tenant. Resync is disabled, so only watches trigger it.
func newGlobalReplication(t *testing.T, tenant *harness.Tenant, spec string) *v1beta2.GlobalTenantResource {
	t.Helper()
	r := &v1beta2.GlobalTenantResource{
		ObjectMeta: harness.NewMeta("", harness.NewName(t)),
		Spec:       harness.DecodeYAML[v1beta2.GlobalTenantResourceSpec](t, spec),
	}
	r.Spec.TenantSelector.MatchLabels = map[string]string{"replicated": tenant.Name}
	r.Spec.ResyncPeriod = "0s"
	return r
}

// newTenantReplication returns a TenantResource. Unless spec names another, its ServiceAccount is an admin of the tenant's
// namespaces.
func newTenantReplication(t *testing.T, tenant *harness.Tenant, spec string) *v1beta2.TenantResource {
	t.Helper()
	r := &v1beta2.TenantResource{
		ObjectMeta: harness.NewMeta(tenant.Namespaces[0], harness.NewName(t)),
		Spec:       harness.DecodeYAML[v1beta2.TenantResourceSpec](t, spec),
	}
	r.Spec.ResyncPeriod = "0s"
	if r.Spec.ServiceAccount.Name == "" {
		r.Spec.ServiceAccount.Name = "replicator"
	}
	return r
}

// buildConfigMapSpec returns the spec of a replication of one ConfigMap.
func buildConfigMapSpec(name, data string) string {
	return fmt.Sprintf("resources: [{rawItems: [{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {%s}}]}]\n", name, data)
}

func newConfigMap(namespace, name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: harness.NewMeta(namespace, name)}
}

// waitReplica waits until the data of a ConfigMap equals pairs, which has alternating keys and values.
func waitReplica(t *testing.T, c *harness.Cluster, namespace, name string, pairs ...string) *corev1.ConfigMap {
	t.Helper()
	replica := newConfigMap(namespace, name)
	expected := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		expected[pairs[i]] = pairs[i+1]
	}
	harness.WaitUntil(t, func() error {
		if err := c.Refresh(t, replica); err != nil || maps.Equal(replica.Data, expected) {
			return err
		}
		return fmt.Errorf("ConfigMap %s/%s has %v, expected %v", namespace, name, replica.Data, expected)
	})
	return replica
}

// waitReplicationMessage waits until the Ready condition has status and its message contains parts.
func waitReplicationMessage(t *testing.T, c *harness.Cluster, r client.Object, status metav1.ConditionStatus, parts ...string) {
	t.Helper()
	harness.WaitUntil(t, func() error {
		return harness.CheckContains(c.WaitCondition(t, r, v1beta2.ConditionReady, status).Message, parts...)
	})
}

// waitReplicationGauge waits until the leader, whose cache may lag, reports a replication as Ready.
func waitReplicationGauge(t *testing.T, c *harness.Cluster, gauge string, labels ...string) {
	t.Helper()
	harness.WaitUntil(t, func() error {
		if actual := c.ScrapeMetrics(t).Sum(gauge, append(labels, "condition", v1beta2.ConditionReady)...); actual != 1 {
			return fmt.Errorf("%s is %v", gauge, actual)
		}
		return nil
	})
}

// waitReplicationHealth waits until the result of the bundled health check for r contains parts.
func waitReplicationHealth(t *testing.T, c *harness.Cluster, r client.Object, parts ...string) {
	t.Helper()
	kind, err := c.GroupVersionKindFor(r)
	harness.Must(t, err)
	checker := health.New(nil)
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(kind)
	harness.WaitUntil(t, func() error {
		if err := c.Get(t.Context(), client.ObjectKeyFromObject(r), live); err != nil {
			return err
		}
		result := checker.GetHealth(live)
		return harness.CheckContains(fmt.Sprintf("%s: %s", result.Status, result.Message), parts...)
	})
}

func TestReplicationTracksSourcesNamespacesAndDrift(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := createReplicationTenant(t, c, 2)
	sourceNamespace := c.NewNamespace(t, nil)
	first, second := tenant.Namespaces[0], tenant.Namespaces[1]
	source := &corev1.ConfigMap{ObjectMeta: harness.NewMeta(sourceNamespace, "settings"), Data: map[string]string{"a": "1", "b": "2"}}
	source.Labels = map[string]string{
		"share": "yes", "team": "platform", "app.kubernetes.io/instance": "platform", "capstan.dev/sync": "platform",
	}
	source.Annotations = map[string]string{
		"argocd.argoproj.io/tracking-id": "platform:/ConfigMap:x/settings", "capstan.dev/tracking-id": "x", "note": "kept",
	}
	r := newGlobalReplication(t, tenant, fmt.Sprintf(`
resources:
  - namespaceSelector: {matchExpressions: [{key: skip, operator: DoesNotExist}]}
    namespacedItems: [{kind: ConfigMap, namespace: %s, selector: {matchLabels: {share: "yes"}}}]
    additionalMetadata: {labels: {for: "{{ tenant.name }}"}}`, sourceNamespace))
	history := harness.Watch[*v1beta2.GlobalTenantResource](t, c.Client, &v1beta2.GlobalTenantResourceList{},
		client.MatchingFields{"metadata.name": r.Name})
	c.MustCreate(t, source, r)
	c.WaitReady(t, r)

	replica := waitReplica(t, c, first, "settings", "a", "1", "b", "2")
	expected := map[string]string{
		"team": "platform", "for": tenant.Name, v1beta2.LabelTenantOf: tenant.Name, v1beta2.LabelManagedByTenant: tenant.Name,
		v1beta2.LabelCreatedBy: "replications", v1beta2.LabelManagedBy: "replications",
	}
	if !maps.Equal(replica.Labels, expected) || replica.Annotations["note"] != "kept" ||
		len(replica.Annotations) != 2 || len(replica.OwnerReferences) != 1 {
		t.Errorf("the copy has the metadata %+v", replica.ObjectMeta)
	}
	if s := r.Status; s.Size != 2 || len(s.ProcessedItems) != 2 ||
		!s.ProcessedItems[0].Status.Created || s.ProcessedItems[0].Status.LastApply.IsZero() ||
		s.ServiceAccount.Name != "capstan" || fmt.Sprint(s.SelectedTenants) != "["+tenant.Name+"]" {
		t.Errorf("the status is %+v", s)
	}

	harness.Must(t, c.MergePatch(t, source, `data: {a: "3", b: null}`))
	replica = waitReplica(t, c, first, "settings", "a", "3")
	harness.Must(t, c.MergePatch(t, replica, `data: {a: damaged}`))
	replica = waitReplica(t, c, first, "settings", "a", "3")
	harness.Must(t, c.MergePatch(t, replica, `{data: null, metadata: {labels: {projectcapsule.dev/managed-by: null}}}`))
	replica = waitReplica(t, c, first, "settings", "a", "3")
	harness.Must(t, c.Delete(t.Context(), replica))
	waitReplica(t, c, first, "settings", "a", "3")

	c.AddNamespaces(t, tenant, 1)
	waitReplica(t, c, tenant.Namespaces[2], "settings", "a", "3")
	harness.Must(t, c.MergePatch(t, newNamespace(second, ""), `metadata: {labels: {skip: "yes"}}`))
	c.WaitDeleted(t, newConfigMap(second, "settings"))
	harness.Must(t, c.MergePatch(t, source, `metadata: {labels: {share: null}}`))
	c.WaitDeleted(t, newConfigMap(first, "settings"))

	history.AssertInvariant(t, func(all []*v1beta2.GlobalTenantResource) error {
		if len(all) > 0 && meta.IsStatusConditionFalse(all[0].Status.Conditions, v1beta2.ConditionReady) {
			return fmt.Errorf("Ready was False during the test: %v", all[0].Status.Conditions)
		}
		return nil
	})
	waitReplicationGauge(t, c, "capsule_global_resource_condition", "name", r.Name)
	harness.WaitUntil(t, func() error {
		var events eventsv1.EventList
		harness.Must(t, c.List(t.Context(), &events, client.MatchingFields{"regarding.name": r.Name}))
		return harness.CheckContains(fmt.Sprint(events.Items), "Replicated", "applied 2 object(s)")
	})
}

var replicatedManifests = []string{
	`{apiVersion: v1, kind: ConfigMap, metadata: {name: alerts}, data: {rule: "{{ $labels.pod }} in {{namespace}}"}}`,
	`{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {token: "of {{tenant.name}}"}}`,
	`{apiVersion: v1, kind: LimitRange, metadata: {name: limits}, spec: {limits: [{type: Container, default: {cpu: 2000m}}]}}`,
	`{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, spec: {hard: {pods: 10}}}`,
	`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny}, spec: {podSelector: {}, policyTypes: [Ingress]}}`,
	`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: auditors},
	  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}, subjects: [{kind: Group, name: auditors}]}`,
}

func buildRawItemsSpec(items ...string) string {
	return strings.ReplaceAll("resources: [{rawItems: ["+strings.Join(items, "]}, {rawItems: [")+"]}]", "\n\t", "")
}

func TestReplicationWritesOnlyChangedObjects(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := createReplicationTenant(t, c, 1)
	ns := tenant.Namespaces[0]
	r := newGlobalReplication(t, tenant, buildRawItemsSpec(replicatedManifests...))
	c.MustCreate(t, r)
	c.WaitReady(t, r)
	waitReplica(t, c, ns, "alerts", "rule", "{{ $labels.pod }} in "+ns)
	secret := &corev1.Secret{ObjectMeta: harness.NewMeta(ns, "token")}
	harness.Must(t, c.Refresh(t, secret))
	if string(secret.Data["token"]) != "of "+tenant.Name {
		t.Errorf("the Secret has %q", secret.Data)
	}

	audit := c.StartAudit(t)
	items := slices.Clone(replicatedManifests)
	slices.Reverse(items)
	items = slices.Insert(items, 0, `{apiVersion: v1, kind: ConfigMap, metadata: {name: new}}`)
	harness.Must(t, c.MergePatch(t, r, "spec: {"+buildRawItemsSpec(items...)+"}"))
	c.WaitReady(t, r)
	writes := audit.ReadRequests(t).Writes().Filter(func(r harness.Request) bool { return r.Namespace == ns && r.Resource != "namespaces" })
	if len(writes) != 1 || writes[0].Name != "new" {
		t.Errorf("reordering and one new item led to %v", writes)
	}

	// roleRef is immutable, so the RoleBinding is recreated.
	items[1] = strings.Replace(items[1], "name: edit", "name: view", 1)
	harness.Must(t, c.MergePatch(t, r, "spec: {"+buildRawItemsSpec(items...)+"}"))
	c.WaitReady(t, r)
	binding := &rbacv1.RoleBinding{ObjectMeta: harness.NewMeta(ns, "auditors")}
	harness.Must(t, c.Refresh(t, binding))
	if binding.RoleRef.Name != "view" {
		t.Errorf("the binding is to %s", binding.RoleRef.Name)
	}

	// A stranded namespace keeps its NetworkPolicy and loses only the RoleBinding.
	harness.Must(t, c.Delete(t.Context(), tenant.Object))
	c.WaitDeleted(t, binding)
	policy := &networkingv1.NetworkPolicy{ObjectMeta: harness.NewMeta(ns, "deny")}
	waitReplicationMessage(t, c, r, metav1.ConditionTrue, "6 object(s)")
	harness.Must(t, c.Refresh(t, policy))

	harness.Must(t, c.Delete(t.Context(), r))
	c.WaitDeleted(t, r)
	if c.Refresh(t, policy) == nil {
		t.Error("the replication was deleted before its copy")
	}
}

func TestReplicationAdoptsSharesAndReleases(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := createReplicationTenant(t, c, 2)
	occupiedNamespace, emptyNamespace := tenant.Namespaces[0], tenant.Namespaces[1]
	existing := &corev1.ConfigMap{ObjectMeta: harness.NewMeta(occupiedNamespace, "shared"), Data: map[string]string{"own": "0", "a": "theirs"}}
	first := newGlobalReplication(t, tenant, buildConfigMapSpec("shared", `a: "1"`))
	c.MustCreate(t, existing, first)

	waitReplicationMessage(t, c, first, metav1.ConditionFalse, "ConfigMap/"+occupiedNamespace+"/shared", "settings.adopt")
	waitReplicationHealth(t, c, first, "Degraded", occupiedNamespace+"/shared")
	waitReplica(t, c, emptyNamespace, "shared", "a", "1")
	version := existing.ResourceVersion
	if waitReplica(t, c, occupiedNamespace, "shared", "own", "0", "a", "theirs").ResourceVersion != version {
		t.Error("an object that was not to be adopted was written to")
	}
	harness.Must(t, c.MergePatch(t, first, `spec: {settings: {adopt: true}}`))
	waitReplicationMessage(t, c, first, metav1.ConditionFalse, "settings.force", ".data.a")
	harness.Must(t, c.MergePatch(t, first, `spec: {settings: {force: true}}`))
	waitReplica(t, c, occupiedNamespace, "shared", "own", "0", "a", "1")

	second := newGlobalReplication(t, tenant, buildConfigMapSpec("shared", `b: "2"`)+"settings: {adopt: true}")
	c.MustCreate(t, second)
	shared := waitReplica(t, c, emptyNamespace, "shared", "a", "1", "b", "2")
	harness.Must(t, c.Delete(t.Context(), first))
	c.WaitDeleted(t, first)
	if waitReplica(t, c, emptyNamespace, "shared", "b", "2").UID != shared.UID {
		t.Error("the shared object was recreated when one of its owners was deleted")
	}
	harness.Must(t, c.Delete(t.Context(), second))
	c.WaitDeleted(t, second)
	c.WaitDeleted(t, shared)
	adopted := waitReplica(t, c, occupiedNamespace, "shared", "own", "0")
	if adopted.Labels[v1beta2.LabelManagedBy] != "" || len(adopted.Annotations) > 0 {
		t.Errorf("the adopted object still has the metadata %+v", adopted.ObjectMeta)
	}

	for name, tc := range map[string]struct {
		spec   string
		policy metav1.DeletionPropagation
	}{
		"unpruned": {"pruningOnDelete: false", metav1.DeletePropagationForeground},
		"orphaned": {"", metav1.DeletePropagationOrphan},
	} {
		r := newGlobalReplication(t, tenant, buildConfigMapSpec(name, `a: "1"`)+tc.spec)
		c.MustCreate(t, r)
		c.WaitReady(t, r)
		harness.Must(t, c.Delete(t.Context(), r, client.PropagationPolicy(tc.policy)))
		c.WaitDeleted(t, r)
		released := waitReplica(t, c, emptyNamespace, name, "a", "1")
		if released.Labels[v1beta2.LabelManagedBy] != "" || len(released.OwnerReferences) > 0 {
			t.Errorf("the %s copy still has the metadata %+v", name, released.ObjectMeta)
		}
		c.MustCreate(t, newGlobalReplication(t, tenant, buildConfigMapSpec(name, `a: "2"`)))
		if waitReplica(t, c, emptyNamespace, name, "a", "2").UID != released.UID {
			t.Errorf("the %s copy was recreated instead of taken over", name)
		}
	}
}

func TestReplicationHealthAndActions(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := createReplicationTenant(t, c, 1)
	ns := tenant.Namespaces[0]
	for kind, build := range map[string]func(spec string) client.Object{
		"globaltenantresource": func(spec string) client.Object { return newGlobalReplication(t, tenant, spec) },
		"tenantresource":       func(spec string) client.Object { return newTenantReplication(t, tenant, spec) },
	} {
		base := build(buildConfigMapSpec(kind+"-base", `a: "1"`))
		r := build(buildConfigMapSpec(kind, `a: "1"`) + "dependsOn: [{name: " + base.GetName() + "}]")
		runAction := func(action string) {
			c.RunCapstan(t, "action", "run", action, kind+"/"+r.GetName(), "-n", ns).AssertExit(t, 0)
		}
		c.MustCreate(t, r)
		waitReplicationHealth(t, c, r, "Progressing", base.GetName(), "missing")
		c.MustCreate(t, base)
		waitReplicationHealth(t, c, r, "Healthy", "1 object")

		runAction("reconcile")
		harness.WaitUntil(t, func() error {
			if err := c.Refresh(t, r); err != nil || r.GetAnnotations()[v1beta2.AnnotationRequestedAt] == "" {
				return err
			}
			return fmt.Errorf("the annotation that requests a reconcile was not removed")
		})

		runAction("cordon")
		harness.Must(t, c.MergePatch(t, r, "spec: {cordoned: false, "+buildConfigMapSpec(kind, `a: "2"`)+"}"))
		c.WaitCondition(t, r, v1beta2.ConditionCordoned, metav1.ConditionTrue)
		waitReplicationHealth(t, c, r, "Suspended")
		harness.AssertDenied(t, tenant.Owner.Delete(t.Context(), waitReplica(t, c, ns, kind, "a", "1")), r.GetName())
		runAction("uncordon")
		waitReplica(t, c, ns, kind, "a", "2")

		harness.Must(t, c.MergePatch(t, base, "spec: {dependsOn: [{name: "+r.GetName()+"}]}"))
		waitReplicationHealth(t, c, r, "Degraded", fmt.Sprintf("%s -> %s -> %[1]s", r.GetName(), base.GetName()))
	}
}
