package source

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/test/harness"
)

const batchedDeployment = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %s-%d}
spec:
  selector: {matchLabels: {app: web}}
  template:
    spec:
      containers: [{name: web, image: web, envFrom: [{configMapRef: {name: settings}}]}]
`

// buildBatchedFiles returns a build of more than one batch, in which a batch ends within a file of a base. It ends with last.yaml.
func buildBatchedFiles(overrides harness.Files) harness.Files {
	buildDeployments := func(prefix string) string {
		var text strings.Builder
		for i := range batchSize * 2 / 3 {
			fmt.Fprintf(&text, batchedDeployment, prefix, i)
		}
		return text.String()
	}
	files := harness.Files{
		"app/kustomization.yaml":  "labels: [{pairs: {tier: app}}]\nresources: [first.yaml, ../base, last.yaml]",
		"app/first.yaml":          buildDeployments("first"),
		"app/last.yaml":           "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}",
		"base/kustomization.yaml": "resources: [all.yaml]",
		"base/all.yaml":           buildDeployments("base"),
	}
	maps.Copy(files, overrides)
	return files
}

func TestLargeBuildEqualsKustomize(t *testing.T) {
	const resources = "\nresources: [first.yaml, ../base, last.yaml]"
	const renamed = `{apiVersion: v1, kind: ConfigMap, metadata: {name: renamed, annotations: {
  internal.config.kubernetes.io/previousNames: settings,
  internal.config.kubernetes.io/previousKinds: ConfigMap,
  internal.config.kubernetes.io/previousNamespaces: default}}}`
	for name, overrides := range map[string]harness.Files{
		"labels, annotations and images": {
			"app/kustomization.yaml":  "commonLabels: {tier: common}\nlabels: [{pairs: {tier: app, team: a}}]" + resources,
			"base/kustomization.yaml": "commonAnnotations: {owner: a}\nimages: [{name: web, newTag: v2}]\nresources: [all.yaml]",
		},
		"a local configuration": {
			"app/last.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {config.kubernetes.io/local-config: "true"}}}`,
		},
		"references to an object with a name prefix": {"app/kustomization.yaml": "namePrefix: app-" + resources},
		"references to an object that a base generates": {
			"base/kustomization.yaml": "configMapGenerator: [{name: settings}]\nresources: [all.yaml]",
			"app/last.yaml":           podManifest,
		},
		"references to an object with its previous name": {"app/last.yaml": renamed},
	} {
		t.Run(name, func(t *testing.T) {
			files := buildBatchedFiles(overrides)
			actual, err := renderFiles(t, files, Options{})
			harness.Must(t, err)
			getContent := cmp.Transformer("content", func(object manifest.Object) map[string]any { return object.Object })
			if diff := cmp.Diff(buildWithKustomize(t, files), actual, getContent); diff != "" {
				t.Errorf("Render (-expected +actual):\n%s", diff)
			}
		})
	}
}

func TestLargeBuildRejectsDistantDuplicates(t *testing.T) {
	files := buildBatchedFiles(harness.Files{
		"app/last.yaml": "{apiVersion: apps/v1, kind: Deployment, metadata: {name: first-0, namespace: default}}",
	})
	_, err := renderFiles(t, files, Options{})
	if err == nil || !strings.Contains(err.Error(), "already registered id") {
		t.Errorf("Render returned %v, expected an error for the duplicate", err)
	}
}
