package plan_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capstan-gitops/capstan/internal/argocd/health"
	"github.com/capstan-gitops/capstan/internal/cli/planreport"
	"github.com/capstan-gitops/capstan/internal/gitops/application"
	"github.com/capstan-gitops/capstan/internal/gitops/plan"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// The builders return one manifest each, in YAML's flow style.

func buildManifest(apiVersion, kind, id, metadata, body string) string {
	namespace, name, namespaced := strings.Cut(id, "/")
	if !namespaced {
		namespace = ""
		name = id
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: '%s', annotations: {}, %s}, %s}",
		apiVersion, kind, name, namespace, metadata, body)
}

func buildCapsuleManifest(kind, id, spec string) string {
	return buildManifest("capsule.clastix.io/v1beta2", kind, id, "", "spec: {"+spec+"}")
}

func withAnnotation(key, value, manifest string) string {
	return strings.Replace(manifest, "annotations: {", fmt.Sprintf("annotations: {%s: '%s', ", key, value), 1)
}

func withWave(wave int, manifest string) string {
	return withAnnotation("argocd.argoproj.io/sync-wave", fmt.Sprint(wave), manifest)
}

func withConfirmPrune(target, manifest string) string {
	return withAnnotation("capstan.dev/confirm-prune", target, manifest)
}

func buildTenant(name, spec string) string {
	return buildCapsuleManifest("Tenant", name, "owners: [{kind: Group, name: projectcapsule.dev}], "+spec)
}

func buildNamespace(name, tenantName string) string {
	return buildManifest("v1", "Namespace", name, "labels: {capsule.clastix.io/tenant: "+tenantName+"}", "")
}

func buildCPUPool(name, cpu string) string {
	return buildCapsuleManifest(
		"ResourcePool", name, "selectors: [{matchLabels: {capsule.clastix.io/tenant: solar}}], quota: {hard: {requests.cpu: "+cpu+"}}",
	)
}

func buildClaim(id, pool, cpu string) string {
	return buildCapsuleManifest("ResourcePoolClaim", id, "pool: '"+pool+"', claim: {requests.cpu: "+cpu+"}")
}

func buildPodSpec(cpu, extraFields string) string {
	resources := ""
	if cpu != "" {
		resources = "resources: {requests: {cpu: " + cpu + "}}"
	}
	return "{containers: [{name: main, image: registry.example.com/app:1, " + resources + "}], " + extraFields + "}"
}

func buildWorkload(kind, id string, replicas int, podSpec, extraFields string) string {
	return buildManifest("apps/v1", kind, id, "", fmt.Sprintf(
		"spec: {replicas: %d, selector: {matchLabels: {app: x}}, template: {metadata: {labels: {app: x}}, spec: %s}, %s}",
		replicas, podSpec, extraFields))
}

func buildDeployment(id string, replicas int, cpu string) string {
	return buildWorkload("Deployment", id, replicas, buildPodSpec(cpu, ""), "")
}

// buildSolarTenant returns the Tenant solar, its namespace dev, and extraManifests.
func buildSolarTenant(spec string, extraManifests ...string) []string {
	return append([]string{buildTenant("solar", spec), buildNamespace("dev", "solar")}, extraManifests...)
}

// buildPooledTenant is buildSolarTenant with the pool shared, which has 4 CPUs.
func buildPooledTenant(extraManifests ...string) []string {
	return buildSolarTenant("", append([]string{buildCPUPool("shared", "4")}, extraManifests...)...)
}

func parseManifests(t *testing.T, manifests []string) []manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("all.yaml", []byte("---\n"+strings.Join(manifests, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func buildRootGraph(t *testing.T, manifests []string) *application.Graph {
	t.Helper()
	return &application.Graph{Roots: manifest.Contents{Objects: parseManifests(t, manifests)}}
}

// A scenario is a commit and all its expected findings.
type scenario struct {
	base, head []string
	// live, if set, has the objects of the cluster.
	live     []string
	username string
	// expectedFindings has one regular expression for each finding, in order.
	expectedFindings []string
	// expectedOutput has regular expressions that the text must match.
	expectedOutput []string
}

func (s scenario) runPlan(t *testing.T) *plan.Report {
	t.Helper()
	input := newInput(buildRootGraph(t, s.head))
	if s.username != "" {
		input.Author = plan.NewUserInfo(s.username)
	}
	if s.base != nil {
		input.Base = &plan.Base{Revision: "main", Graph: buildRootGraph(t, s.base)}
	}
	if s.live != nil {
		input.Live = plan.NewLive(t, parseManifests(t, s.live))
	}
	return mustRunPlan(t, input)
}

func (s scenario) assertPlan(t *testing.T) {
	assertReport(t, s.runPlan(t), s.expectedFindings, s.expectedOutput)
}

func newInput(graph *application.Graph) plan.Input {
	return plan.Input{Graph: graph, Author: plan.NewUserInfo(plan.DefaultUser), Namespace: "default", HealthChecker: health.New(nil)}
}

func mustRunPlan(t *testing.T, input plan.Input) *plan.Report {
	t.Helper()
	report, err := plan.Run(input)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func runScenarios[S interface{ assertPlan(*testing.T) }](t *testing.T, scenarios map[string]S) {
	t.Parallel()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s.assertPlan(t)
		})
	}
}

func assertReport(t *testing.T, report *plan.Report, expectedFindings, expectedOutput []string) {
	t.Helper()
	text := planreport.FormatText(report)
	matches := func(finding plan.Finding, pattern string) bool {
		return regexp.MustCompile(pattern).MatchString(planreport.FormatFinding(finding))
	}
	if !slices.EqualFunc(report.Findings, expectedFindings, matches) {
		t.Errorf("expected the findings %q, got:\n%s", expectedFindings, text)
	}
	for _, pattern := range expectedOutput {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("nothing matches %q in:\n%s", pattern, text)
		}
	}
}
