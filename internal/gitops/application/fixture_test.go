package application

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
)

const testURL = "https://git.example.com/org/platform.git"

type files map[string]string

func (f files) toFS() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, content := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(content, "$URL", testURL))}
	}
	return fsys
}

// newInput returns the input for a checkout of main whose root is the directory "root".
func newInput(f files) Input {
	return Input{
		Repository: Repository{
			URLs: []string{"git@git.example.com:org/platform"}, Checkout: source.Checkout{FS: f.toFS()}, Branches: []string{"HEAD", "main"},
		},
		Paths: []string{"root"}, Renderer: source.NewRenderer(source.Options{}),
	}
}

func resolveGraph(t *testing.T, in Input) *Graph {
	t.Helper()
	graph, err := Resolve(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return graph
}

// buildApplication returns an Application with the fields spec, in YAML's flow style. The default destination is local.
func buildApplication(name, spec string) string {
	if !strings.Contains(spec, "destination:") {
		spec += ", destination: {name: in-cluster}"
	}
	return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s}, spec: {%s}}\n", name, spec)
}

func buildPathApplication(name, path string) string {
	return buildApplication(name, fmt.Sprintf("source: {repoURL: '$URL', path: %s}", path))
}

// buildApplicationSet returns an ApplicationSet whose Applications deploy path to the cluster clusterName.
func buildApplicationSet(name, generator, applicationName, path, clusterName string) string {
	return fmt.Sprintf(`---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: %s}
spec:
  generators: [%s]
  template:
    metadata: {name: %q}
    spec: {source: {repoURL: '$URL', path: %q}, destination: {name: %q}}
`, name, generator, applicationName, path, clusterName)
}

func buildConfigMap(name string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}\n", name)
}

func buildClusterSecret(name, server string) string {
	return fmt.Sprintf(`---
apiVersion: v1
kind: Secret
metadata: {name: %s, labels: {argocd.argoproj.io/secret-type: cluster, remote: "true"}}
stringData: {name: %[1]s, server: %q}
`, name, server)
}

// describeGraph returns a line for each Application, each thing that was not rendered and each error.
func describeGraph(graph *Graph) []string {
	var lines []string
	for _, app := range graph.Applications {
		line := fmt.Sprintf("%s on %s:", formatAncestry(app, nil), app.Cluster.ID())
		for _, object := range app.Objects {
			line += " " + object.GetName()
		}
		if app.Incomplete {
			line += " (incomplete)"
		}
		if app.Err != nil {
			line += " (invalid)"
		}
		lines = append(lines, line)
	}
	for _, entry := range graph.NotRendered {
		lines = append(lines, fmt.Sprintf("not rendered: %s: %s %s: %s", entry.File, entry.Kind, entry.Name, entry.Message))
	}
	for _, err := range graph.Errors {
		lines = append(lines, err.Error())
	}
	return lines
}

// assertGraph compares describeGraph with expected. An expected line that ends in "..." is a prefix.
func assertGraph(t *testing.T, graph *Graph, expected ...string) {
	t.Helper()
	actual := describeGraph(graph)
	for i := range min(len(actual), len(expected)) {
		if prefix, isPrefix := strings.CutSuffix(expected[i], "..."); isPrefix && strings.HasPrefix(actual[i], prefix) {
			actual[i] = expected[i]
		}
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("graph (-expected +actual):\n%s", diff)
	}
}
