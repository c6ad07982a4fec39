package plan_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/capstan-gitops/capstan/internal/gitops/application"
	"github.com/capstan-gitops/capstan/internal/gitops/plan"
	"github.com/capstan-gitops/capstan/internal/gitops/source"
)

const (
	repositoryURL = "https://git.example.com/platform.git"
	automatedSync = "syncPolicy: {automated: {prune: true}}"
)

// A repository maps each path to its manifests. Its root is the directory "root".
type repository map[string][]string

// with returns a copy of r in which the files of changes replace those of r.
func (r repository) with(changes repository) repository {
	merged := maps.Clone(r)
	maps.Copy(merged, changes)
	return merged
}

func (r repository) resolveGraph(t *testing.T) *application.Graph {
	t.Helper()
	files := fstest.MapFS{}
	for path, manifests := range r {
		files[path] = &fstest.MapFile{Data: []byte("---\n" + strings.Join(manifests, "\n---\n"))}
	}
	graph, err := application.Resolve(t.Context(), application.Input{
		Checkout: source.Checkout{FS: &files},
		URLs:     []string{repositoryURL},
		Paths:    []string{"root"},
		Renderer: source.NewRenderer(source.Options{}),
	})
	if err != nil {
		t.Fatal(err)
	}
	return graph
}

// buildApplication returns an Application that deploys the directory name to the namespace dev of the local cluster.
func buildApplication(name, spec string) string {
	return buildManifest("argoproj.io/v1alpha1", "Application", "argocd/"+name, "", fmt.Sprintf(
		"spec: {project: default, source: {repoURL: %s, path: %s}, destination: {name: in-cluster, namespace: dev}, %s}",
		repositoryURL, name, spec))
}

// replaceOnce replaces the first occurrence of old, which manifest must contain.
func replaceOnce(old, replacement, manifest string) string {
	if !strings.Contains(manifest, old) {
		panic(fmt.Sprintf("%q is not in %s", old, manifest))
	}
	return strings.Replace(manifest, old, replacement, 1)
}

func withFinalizer(manifest string) string {
	return replaceOnce("metadata: {", "metadata: {finalizers: [resources-finalizer.argocd.argoproj.io], ", manifest)
}

func withProject(name, manifest string) string {
	return replaceOnce("project: default", "project: "+name, manifest)
}

func buildProject(name, spec string) string {
	return buildManifest("argoproj.io/v1alpha1", "AppProject", "argocd/"+name, "", "spec: {"+spec+"}")
}

func buildConfigMap(id, data string) string {
	return buildManifest("v1", "ConfigMap", id, "", "data: {"+data+"}")
}

// A graphScenario is a repository and all its expected findings. See scenario.
type graphScenario struct {
	base, head                       repository
	expectedFindings, expectedOutput []string
}

func (s graphScenario) runPlan(t *testing.T) *plan.Report {
	t.Helper()
	input := newInput(s.head.resolveGraph(t))
	if s.base != nil {
		input.Base = &plan.Base{Revision: "main", Graph: s.base.resolveGraph(t)}
	}
	return mustRunPlan(t, input)
}

func (s graphScenario) assertPlan(t *testing.T) {
	assertReport(t, s.runPlan(t), s.expectedFindings, s.expectedOutput)
}
