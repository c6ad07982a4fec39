package e2e

import (
	"fmt"
	"os"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

// buildTwoVersionCRD returns a CRD whose storage version is v1beta1 if storesOld is set, and otherwise v1beta2.
func buildTwoVersionCRD(kind, plural string, storesOld bool) string {
	const versionFields = "served: true, subresources: {status: {}}, " +
		"schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}"
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.capsule.clastix.io}
spec:
  group: capsule.clastix.io
  scope: Cluster
  names: {kind: %[1]s, plural: %[2]s}
  versions:
    - {name: v1beta1, storage: %[3]t, %[5]s}
    - {name: v1beta2, storage: %[4]t, %[5]s}`, kind, plural, storesOld, !storesOld, versionFields)
}

func TestMigrateCRDs(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{NoOperator: true})
	c.RunCapstan(t, "migrate-crds").AssertExit(t, 2, "nothing to take over")

	const tenant = `{apiVersion: capsule.clastix.io/%s, kind: Tenant, metadata: {name: solar},
  spec: {owners: [{kind: User, name: solar-owner, clusterRoles: [admin]}]}}`
	c.MustApply(t, buildTwoVersionCRD("GlobalProxySettings", "globalproxysettings", true))
	c.MustApply(t, buildTwoVersionCRD("Tenant", "tenants", true))
	harness.WaitUntil(t, func() error { return c.ApplyYAML(t, fmt.Sprintf(tenant, "v1beta1")) })
	c.RunCapstan(t, "migrate-crds").AssertExit(t, 2, "tenants.capsule.clastix.io does not store v1beta2")

	c.MustApply(t, buildTwoVersionCRD("Tenant", "tenants", false))
	c.RunCapstan(t, "migrate-crds").AssertExit(t, 0, "tenants.capsule.clastix.io: dropped", "objects kept: 1")
	if stdout := c.RunCapstan(t, "migrate-crds").AssertExit(t, 0).Stdout; stdout != "1 definition(s) store and serve only v1beta2.\n" {
		t.Errorf("a second run printed %q", stdout)
	}

	t.Log("The shipped CRD replaces it, and the Tenant can be read and applied.")
	shipped, err := os.ReadFile(harness.GetRepoPath("kustomize", "operator", "crds", "capsule.clastix.io_tenants.yaml"))
	harness.Must(t, err)
	c.MustApply(t, string(shipped))
	c.Restart(t, harness.Options{NoOperator: true}) // Discards the watch cache, so that objects are read from etcd.
	solar := &v1beta2.Tenant{ObjectMeta: harness.NewMeta("", "solar")}
	harness.Must(t, c.Refresh(t, solar))
	if len(solar.Spec.Owners) != 1 || solar.ManagedFields[0].APIVersion != v1beta2.GroupVersion.String() {
		t.Errorf("the Tenant is %+v", solar)
	}
	c.MustApply(t, fmt.Sprintf(tenant, "v1beta2"))

	proxy := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: harness.NewMeta("", "globalproxysettings.capsule.clastix.io")}
	harness.Must(t, c.Refresh(t, proxy))
	if !slices.Equal(proxy.Status.StoredVersions, []string{"v1beta1"}) || len(proxy.Spec.Versions) != 2 {
		t.Errorf("Capsule Proxy's CRD was modified: %+v", proxy)
	}
}
