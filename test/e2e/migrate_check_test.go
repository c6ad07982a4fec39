package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

// applyPatchedCRD applies the shipped CRD of a resource, after modify has changed the properties of its spec.
func applyPatchedCRD(t *testing.T, c *harness.Cluster, resource string, modify func(map[string]apiextensionsv1.JSONSchemaProps)) {
	t.Helper()
	content, err := os.ReadFile(harness.GetRepoPath("kustomize", "operator", "crds", "capsule.clastix.io_"+resource+".yaml"))
	harness.Must(t, err)
	crd := harness.DecodeYAML[apiextensionsv1.CustomResourceDefinition](t, string(content))
	modify(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties)
	content, err = yaml.Marshal(crd)
	harness.Must(t, err)
	c.MustApply(t, "---\n"+string(content))
}

func createWhenServed(t *testing.T, c *harness.Cluster, manifest string) *unstructured.Unstructured {
	t.Helper()
	object := harness.ParseObjects(t, manifest)[0]
	harness.WaitUntil(t, func() error { return c.Create(t.Context(), object, client.FieldValidation("Strict")) })
	return object
}

func TestMigrateCRDsChecksStoredObjects(t *testing.T) {
	t.Parallel()
	const reader = "migration-reader"
	type properties = map[string]apiextensionsv1.JSONSchemaProps
	c := harness.StartCluster(t, harness.Options{NoOperator: true})
	c.RunCapstan(t, "migrate-crds", "--check").AssertExit(t, 0, "none would be replaced")

	applyPatchedCRD(t, c, "tenants", func(spec properties) {
		spec["tier"] = harness.DecodeYAML[apiextensionsv1.JSONSchemaProps](t, "{type: string, default: standard}")
		spec["region"] = apiextensionsv1.JSONSchemaProps{Type: "string"}
		spec["imagePullPolicies"] = harness.DecodeYAML[apiextensionsv1.JSONSchemaProps](t, "{type: array, items: {type: string}}")
	})
	const tenant = `{apiVersion: capsule.clastix.io/v1beta2, kind: Tenant, metadata: {name: %s}, spec: {%s}}`
	createWhenServed(t, c, fmt.Sprintf(tenant, "defaulted", ""))

	t.Run("needs read access and no more", func(t *testing.T) {
		c.RunCapstan(t, "migrate-crds", "--check", "--as", reader).AssertExit(t, 2, "forbidden")
		c.MustApply(t, `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reader}
rules: [{apiGroups: [apiextensions.k8s.io, capsule.clastix.io], resources: ["*"], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader}
subjects: [{kind: User, name: `+reader+`}]`)
		harness.WaitUntil(t, func() error {
			return harness.CheckContains(c.RunCapstan(t, "migrate-crds", "--check", "--as", reader).Stdout, "no stored value would be lost")
		})
	})

	t.Run("reports each incompatible object and changes nothing", func(t *testing.T) {
		for index := range 100 { // The incompatible Tenants are on the second page.
			harness.Must(t, c.CreateYAML(t, fmt.Sprintf(tenant, fmt.Sprint("filler-", index), "")))
		}
		c.MustApply(t, buildTwoVersionCRD("TenantBudget", "tenantbudgets", false))
		c.MustApply(t, buildTwoVersionCRD("QuantityLedger", "quantityledgers", false))
		createWhenServed(t, c, `{apiVersion: capsule.clastix.io/v1beta2, kind: QuantityLedger, metadata: {name: ignored}}`)
		// Only the schema of v1beta1, the former storage version, has spec.legacy.
		c.MustApply(t, buildTwoVersionCRD("TenantOwner", "tenantowners", true))
		owner := createWhenServed(t, c,
			`{apiVersion: capsule.clastix.io/v1beta1, kind: TenantOwner, metadata: {name: old},
  spec: {kind: User, name: old, aggregate: true, clusterRoles: [view], legacy: 1}}`)
		crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: harness.NewMeta("", "tenantowners.capsule.clastix.io")}
		harness.Must(t, c.MergePatch(t, crd, `
spec:
  versions:
    - {name: v1beta1, served: true, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - name: v1beta2
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {kind: {type: string}, name: {type: string}}}}}`))
		incompatible := []*unstructured.Unstructured{
			owner,
			createWhenServed(t, c, fmt.Sprintf(tenant, "solar", "tier: gold, region: north")),
			createWhenServed(t, c, fmt.Sprintf(tenant, "wind", "imagePullPolicies: [Sometimes]")),
			createWhenServed(t, c, `{apiVersion: capsule.clastix.io/v1beta2, kind: TenantBudget, metadata: {name: annual}}`),
		}

		for _, args := range [][]string{{"migrate-crds", "--check"}, {"migrate-crds"}} {
			result := c.RunCapstan(t, args...).AssertExit(t, 1, "5 finding(s)",
				"Tenant solar: spec.region would be pruned",
				"Tenant solar: spec.tier would be pruned",
				`Tenant wind: would be invalid: spec.imagePullPolicies[0]: Unsupported value: "Sometimes"`,
				"TenantOwner old: spec.legacy would be pruned",
				"TenantBudget annual: would have no effect")
			if strings.Contains(result.Stdout, "north") {
				t.Errorf("%v printed a pruned value: %s", args, result.Stdout)
			}
		}
		harness.Must(t, c.Refresh(t, crd))
		if len(crd.Spec.Versions) != 2 || crd.Annotations[v1beta2.AnnotationReplaceableBy] != "" {
			t.Errorf("a failed check modified the CRD: %+v", crd)
		}
		for _, object := range incompatible {
			unmodified := client.Preconditions{ResourceVersion: new(object.GetResourceVersion())}
			harness.Must(t, c.Delete(t.Context(), object, unmodified))
		}
		harness.Must(t, c.DeleteAllOf(t.Context(), &v1beta2.Tenant{}))
	})

	t.Run("persists an installed default that differs from the shipped one", func(t *testing.T) {
		setDefault := func(value *apiextensionsv1.JSON) {
			applyPatchedCRD(t, c, "resourcepools", func(spec properties) {
				spec["config"].Properties["defaultsZero"] = apiextensionsv1.JSONSchemaProps{Type: "boolean", Default: value}
			})
		}
		setDefault(nil)
		pool := createWhenServed(t, c,
			`{apiVersion: capsule.clastix.io/v1beta2, kind: ResourcePool, metadata: {name: shared}, spec: {quota: {hard: {pods: "1"}}}}`)
		c.RunCapstan(t, "migrate-crds").AssertExit(t, 1, "ResourcePool shared: spec.config.defaultsZero is unset and would default to true")

		checkDefaultsZeroIsFalse := func() error {
			harness.Must(t, c.Refresh(t, pool))
			value, found, err := unstructured.NestedBool(pool.Object, "spec", "config", "defaultsZero")
			if value || !found {
				return fmt.Errorf("spec is %v, expected defaultsZero to be false", pool.Object["spec"])
			}
			return err
		}
		setDefault(&apiextensionsv1.JSON{Raw: []byte("false")})
		harness.WaitUntil(t, checkDefaultsZeroIsFalse)
		c.RunCapstan(t, "migrate-crds").AssertExit(t, 0)
		applyPatchedCRD(t, c, "resourcepools", func(properties) {})
		c.Restart(t, harness.Options{NoOperator: true}) // Discards the watch cache, which holds defaulted objects.
		harness.Must(t, checkDefaultsZeroIsFalse())
	})
}
