package e2e

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	clientscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/capstan-gitops/capstan/internal/gitops/plan/apischema"
	"github.com/capstan-gitops/capstan/test/harness"
)

func isKubernetesGroup(group string) bool {
	return !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
}

func TestBuiltInKindsMatchDiscovery(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	_, resourceLists, err := discovery.NewDiscoveryClientForConfigOrDie(c.Config).ServerGroupsAndResources()
	if !discovery.IsGroupDiscoveryFailedError(err) { // Another test may be deleting a CRD.
		harness.Must(t, err)
	}

	catalog := &apischema.Catalog{}
	served := sets.New[schema.GroupVersionKind]()
	for _, list := range resourceLists {
		for _, resource := range list.APIResources {
			gvk := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)
			isSubresource := strings.Contains(resource.Name, "/")
			if isSubresource || !isKubernetesGroup(gvk.Group) || !clientscheme.Scheme.Recognizes(gvk) || !slices.Contains(resource.Verbs, "get") {
				continue
			}
			served.Insert(gvk)
			kind, err := catalog.Find(gvk)
			if err != nil || kind.Resource != resource.Name || kind.Namespaced != resource.Namespaced || kind.DisabledByDefault {
				t.Errorf("Find(%s) returned %+v and %v, expected the resource %s, namespaced=%t", gvk, kind, err, resource.Name, resource.Namespaced)
			}
		}
	}

	for gvk := range clientscheme.Scheme.AllKnownTypes() {
		kind, err := catalog.Find(gvk)
		if isKubernetesGroup(gvk.Group) && err == nil && !kind.DisabledByDefault && !served.Has(gvk) {
			t.Errorf("the catalog has %s as enabled by default, but the API server does not serve it", gvk)
		}
	}
}

// The Deployment affects every plan of its cluster, so the test does not use the shared one.
func TestPlanReadsOperatorFlags(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{})
	const (
		tenant    = "{apiVersion: capsule.clastix.io/v1beta2, kind: Tenant, metadata: {name: solar}, spec: {}}"
		namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: dev, labels: {capsule.clastix.io/tenant: solar}}}"
	)
	c.MustApply(t, "---\n"+tenant)
	harness.WaitUntil(t, func() error { return c.ApplyYAML(t, "---\n"+namespace) })
	repo := harness.NewRepo(t)
	repo.Commit(t, harness.Files{"all.yaml": "---\n" + tenant + "\n---\n" + namespace})
	repo.Write(t, harness.Files{"all.yaml": "---\n" + namespace})
	args := []string{"plan", repo.Dir, "--base", "main", "--cluster"}
	c.RunCapstan(t, args...).AssertExit(t, 1, "The operator runs with its default flags: no Deployment")

	c.MustApply(t, `
apiVersion: apps/v1
kind: Deployment
metadata: {name: capstan, namespace: capstan-system, labels: {app.kubernetes.io/name: capstan}}
spec:
  replicas: 0
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec: {containers: [{name: operator, image: capstan, args: [operator, --delete-namespaces-with-tenant]}]}`)
	c.RunCapstan(t, args...).AssertExit(t, 1,
		"read from Deployment capstan-system/capstan: --delete-namespaces-with-tenant=true", "deletes 1 namespace (dev)")
}
