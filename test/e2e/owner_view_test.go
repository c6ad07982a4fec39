package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	reportv1alpha1 "github.com/capstan-gitops/capstan/api/report/v1alpha1"
	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/cli/snapshot"
	"github.com/capstan-gitops/capstan/internal/cli/status"
	"github.com/capstan-gitops/capstan/test/harness"
)

func newOwnerCommand(c *harness.Cluster, tenant *harness.Tenant, args ...string) harness.Command {
	return c.NewCommand(append(args, "--as", tenant.Name+"-owner", "--as-group", harness.UserGroup)...)
}

// waitOutputLines waits until command exits with 0 and prints a line that starts with each of patterns, and returns its output.
func waitOutputLines(t *testing.T, command harness.Command, patterns ...string) string {
	t.Helper()
	var result harness.Result
	harness.WaitUntil(t, func() error {
		result = command.Run(t)
		for _, pattern := range patterns {
			if result.ExitStatus != 0 || !regexp.MustCompile("(?m)^"+pattern).MatchString(result.Stdout) {
				return fmt.Errorf("expected exit status 0 and a line matching %q, got %v", pattern, result)
			}
		}
		return nil
	})
	return result.Stdout + result.Stderr
}

// sharedLimits has a pool and two quotas named %[1]s for the tenants %[2]s and %[3]s, and a CustomQuota in namespace %[4]s.
const sharedLimits = `
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePool
metadata:
  name: %[1]s
  annotations: {capstan.dev/tenant-limit: requests.cpu=4, tenant-limit.capstan.dev/%[3]s: requests.cpu=20}
spec:
  selectors: [{matchExpressions: [{key: capsule.clastix.io/tenant, operator: In, values: [%[2]s, %[3]s]}]}]
  quota: {hard: {requests.cpu: "10"}}
---
apiVersion: capsule.clastix.io/v1beta2
kind: GlobalResourceQuota
metadata: {name: %[1]s}
spec:
  namespaceSelectors: [{matchExpressions: [{key: capsule.clastix.io/tenant, operator: In, values: [%[2]s, %[3]s]}]}]
  quota: {hard: {pods: "7"}}
---
apiVersion: capsule.clastix.io/v1beta2
kind: GlobalCustomQuota
metadata: {name: %[1]s}
spec:
  namespaceSelectors: [{matchExpressions: [{key: capsule.clastix.io/tenant, operator: In, values: [%[2]s, %[3]s]}]}]
  limit: "9"
  sources: [{apiVersion: v1, kind: Pod, op: count}]
---
apiVersion: capsule.clastix.io/v1beta2
kind: CustomQuota
metadata: {name: own, namespace: %[4]s}
spec:
  limit: "8"
  sources: [{apiVersion: v1, kind: Pod, op: count}]
`

func TestOwnerView(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	solar := c.NewTenant(t, 2, harness.WithSpec(t, `
resourceQuotas: {items: [{hard: {pods: "3"}}]}
rules: [{enforce: {action: audit, services: {types: [NodePort]}}}]`))
	wind := c.NewTenant(t, 1)
	p := newCPUPool(t, c, "10")
	for _, object := range c.MustApply(t, fmt.Sprintf(sharedLimits, p.Name, solar.Name, wind.Name, solar.Namespaces[0])) {
		c.WaitReady(t, object)
	}
	p.createClaim(solar.Namespaces[0], "web", "2", v1beta2.ReasonUnused)
	p.createClaim(solar.Namespaces[1], "jobs", "1", v1beta2.ReasonUnused)
	p.createClaim(wind.Namespaces[0], "turbine", "5", v1beta2.ReasonUnused)
	c.MustCreate(t, p.newClaim(wind.Namespaces[0], "turbine-waiting", "6")) // It degrades the pool, whose message names it.
	p.runCountedPod(solar.Namespaces[0], "500m")
	p.runCountedPod(solar.Namespaces[1], "1")
	p.runCountedPod(wind.Namespaces[0], "1")

	assertNoDisclosure := func(t *testing.T, output string) {
		t.Helper()
		if strings.Contains(output, wind.Name) || strings.Contains(output, "turbine") {
			t.Errorf("the output discloses tenant %s:\n%s", wind.Name, output)
		}
	}
	t.Run("status", func(t *testing.T) {
		output := waitOutputLines(t, newOwnerCommand(c, solar, "status"),
			solar.Name+" +Healthy +2",
			solar.Namespaces[1]+" +"+solar.Name+" +active",
			p.Name+" +Healthy +requests.cpu +[█░]+ 8 of 10 +2$",
			p.Name+" +"+solar.Name+" +requests.cpu +[█░]+ 3 of 4 +1$",
			solar.Namespaces[0]+"/web +Healthy +"+p.Name+" +requests.cpu=2 +requests.cpu=1 +Granted .* in use: requests.cpu=500m$",
			"Tenant "+solar.Name+` resourceQuotas\[0\] +Healthy +pods +[█░]+ 2 of 3 +1$`,
			"GlobalResourceQuota "+p.Name+" +Healthy +pods +[█░]+ 3 of 7 +4$",
			"GlobalCustomQuota "+p.Name+" +Healthy +Pod +[█░]+ 3 of 9 +6$",
			"CustomQuota "+solar.Namespaces[0]+"/own +Healthy +Pod +[█░]+ 1 of 8 +7",
			"ResourceQuota "+solar.Namespaces[0]+"/capsule-pool-"+p.Name+" +Healthy +requests.cpu +[█░]+ 500m of 2 +1500m$",
			solar.Name+` rules\[0\] +all +\{enforce: \{action: audit, services: \{types: \[NodePort\]\}\}\}$`,
		)
		assertNoDisclosure(t, output)
		if strings.Contains(output, "Not shown") || regexp.MustCompile(`(?m)^ResourceQuota .* pods`).MatchString(output) {
			t.Errorf("the output omits something, or shows one namespace's part of a wider limit:\n%s", output)
		}
		newOwnerCommand(c, solar, "status", wind.Name).Run(t).AssertExit(t, 2, "owns no tenant named")
	})
	t.Run("usage", func(t *testing.T) {
		assertNoDisclosure(t, waitOutputLines(t, newOwnerCommand(c, solar, "usage", "-o", "csv"),
			solar.Name+",pods,,3,2,1,,$", solar.Name+",requests.cpu,,3,1.5,1.5,4,$"))
		for _, tenant := range []*harness.Tenant{solar, wind} {
			harness.Must(t, c.MergePatch(t, tenant.Object, fmt.Sprintf(`metadata: {labels: {%s: energy}}`, p.Name)))
		}
		waitOutputLines(t, c.NewCommand("usage", "--by", p.Name), "energy +pods", " +requests.cpu +[█░]+ 2500m of 8 +5500m +24$")
		c.RunCapstan(t, "usage", "-o", "yaml").AssertExit(t, 2, "text, json or csv")
	})
	t.Run("metrics", func(t *testing.T) {
		metrics := c.ScrapeMetrics(t)
		harness.Must(t, checkEqual([]float64{3, 1.5, 0.5}, []float64{
			metrics.Sum("capstan_tenant_resource_granted", "tenant", solar.Name, "resource", "requests.cpu"),
			metrics.Sum("capstan_tenant_resource_used", "tenant", solar.Name, "resource", "requests.cpu"),
			metrics.Sum("capstan_claim_resource_used", "target_namespace", solar.Namespaces[0]),
		}))
	})
	t.Run("the requests and the responses concern one tenant", func(t *testing.T) {
		paths, objects := readOwnerSnapshot(t, solar.Owner.Config)
		assertNoDisclosure(t, fmt.Sprint(paths))
		for _, ofKind := range objects {
			for _, object := range ofKind {
				assertNoDisclosure(t, fmt.Sprint(object.Object))
			}
		}
		// Another test's GlobalCustomQuota may select every namespace.
		paths = slices.DeleteFunc(paths, func(path string) bool {
			return strings.Contains(path, "/limitreports/") && !strings.Contains(path, p.Name)
		})
		const reviewCount, requestsPerTenant, requestsPerNamespace, reportCount = 2, 2, 5, 4
		if expected := reviewCount + requestsPerTenant + 2*requestsPerNamespace + reportCount; len(paths) != expected {
			t.Errorf("status made %d requests, expected %d: %q", len(paths), expected, paths)
		}
	})
	t.Run("a watch shows a cordon", func(t *testing.T) {
		watch := newOwnerCommand(c, solar, "status", "--watch").Start(t)
		watch.WaitOutput(t, "active")
		harness.Must(t, c.MergePatch(t, solar.Object,
			fmt.Sprintf(`{metadata: {annotations: {%s: incident 42}}, spec: {cordoned: true}}`, v1beta2.AnnotationCordonReason)))
		watch.WaitOutput(t, "cordoned (set by ", `reason: "incident 42")`)
		watch.Stop(t, syscall.SIGINT).AssertExit(t, 0)
		newOwnerCommand(c, solar, "usage").Run(t).AssertExit(t, 0, `reason: "incident 42"`)
	})
	t.Run("an administrator sees what a stranded namespace holds", func(t *testing.T) {
		harness.Must(t, c.Delete(t.Context(), &v1beta2.ResourcePoolClaim{Namespace: wind.Namespaces[0], Name: "turbine-waiting"}))
		harness.Must(t, c.Delete(t.Context(), wind.Object))
		waitStatusOutput(t, c, wind.Name, 0,
			wind.Namespaces[0]+" +"+wind.Name+" +1 Pod, 0 PersistentVolumeClaims .*kubectl delete namespace "+wind.Namespaces[0],
			" +requests.cpu=5 of pool "+p.Name)
	})
}

type roundTripperFunc func(*http.Request) (*http.Response, error)

func (f roundTripperFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// readOwnerSnapshot reads as `capstan status` does, and returns the path of each request with the result.
func readOwnerSnapshot(t *testing.T, config *rest.Config) ([]string, snapshot.Objects) {
	t.Helper()
	var mu sync.Mutex
	var paths []string
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripperFunc(func(request *http.Request) (*http.Response, error) {
			mu.Lock()
			paths = append(paths, request.URL.Path)
			mu.Unlock()
			return next.RoundTrip(request)
		})
	})
	reader, err := snapshot.NewReader(config, status.NewSources(""))
	harness.Must(t, err)
	result, err := reader.Read(t.Context())
	harness.Must(t, err)
	return paths, result.Objects
}

func TestOwnerWithoutReadRolesIsTold(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenant := c.NewTenant(t, 1, harness.WithSpec(t, `owners: [{kind: User, name: restricted-owner, clusterRoles: []}]`))
	waitOutputLines(t, c.NewCommand("status", tenant.Name, "--as", "restricted-owner"),
		tenant.Namespaces[0]+" +"+tenant.Name, "Not shown, .*resourcequotas in "+tenant.Namespaces[0])
	c.RunCapstan(t, "usage", "--as", "restricted-owner").AssertExit(t, 2, "would be incomplete")
}

func TestOnlyChangedReportsAreWritten(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	tenants := []*harness.Tenant{c.NewTenant(t, 1), c.NewTenant(t, 1), c.NewTenant(t, 1)}
	p := newCPUPool(t, c, "10")
	p.selectTenants(tenants...)
	p.Annotations = map[string]string{v1beta2.AnnotationTenantLimit: "requests.cpu=4"}
	p.create()
	waitReported := func(tenant *harness.Tenant, poolUsage, shareUsage string) {
		waitOutputLines(t, newOwnerCommand(c, tenant, "status"),
			p.Name+" +Healthy .* "+poolUsage+" of 10", p.Name+" +"+tenant.Name+" .* "+shareUsage+" of 4")
	}
	for _, tenant := range tenants {
		waitReported(tenant, "0", "0")
	}

	audit := c.StartAudit(t)
	harness.Must(t, c.MergePatch(t, tenants[2].Object, `metadata: {labels: {colour: blue}}`)) // This reconciles its RBAC.
	p.createClaim(tenants[0].Namespaces[0], "web", "3", v1beta2.ReasonUnused)
	waitReported(tenants[0], "3", "3")
	waitReported(tenants[1], "3", "0")
	harness.WaitUntil(t, func() error {
		writes := audit.ReadRequests(t).Writes().Filter(func(r harness.Request) bool {
			isReport := r.Resource == "limitreports" && strings.Contains(r.Name, p.Name)
			// The role is not checked, because it changes if another test's quota selects every namespace.
			isBinding := r.Resource == "clusterrolebindings" && r.Name == reportv1alpha1.GetOwnerRoleName(tenants[2].Name)
			return r.Verb == "update" && (isReport || isBinding)
		})
		names := sets.New[string]()
		for _, write := range writes {
			names.Insert(write.Name)
		}
		return checkEqual(2, names.Len()) // The pool's totals, and the share of the first tenant.
	})
}
