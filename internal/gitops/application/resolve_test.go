package application

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
)

func TestResolve(t *testing.T) {
	const remoteClusters = `{clusters: {selector: {matchLabels: {remote: "true"}}}}`
	for name, tc := range map[string]struct {
		files    files
		expected []string
	}{
		"follows Applications recursively": {
			files{"root/a.yaml": buildPathApplication("a", "a"), "a/b.yaml": buildPathApplication("b", "b"), "b/x.yaml": buildConfigMap("x")},
			[]string{"a on in-cluster: b", "a -> b on in-cluster: x"},
		},
		"accepts an Application that manages itself, and makes it the parent of its siblings": {
			files{"root/a.yaml": buildPathApplication("a", "a") + buildPathApplication("self", "root"), "a/x.yaml": buildConfigMap("x")},
			[]string{"self on in-cluster: a self", "self -> a on in-cluster: x"},
		},
		"uses the spec with which an Application overwrites a root": {
			files{
				"root/a.yaml": buildPathApplication("a", "apps") + buildPathApplication("b", "old"),
				"apps/b.yaml": buildPathApplication("b", "new"), "old/x.yaml": buildConfigMap("old"), "new/x.yaml": buildConfigMap("new"),
			},
			[]string{"a on in-cluster: b", "a -> b on in-cluster: new"},
		},
		"accepts an ApplicationSet that one of its Applications manages": {
			files{"root/set.yaml": buildApplicationSet("set", "{list: {elements: [{}]}}", "self", "root", "in-cluster")},
			[]string{"self on in-cluster: set"},
		},
		"names a cycle": {
			files{
				"root/a.yaml": buildPathApplication("a", "a"),
				"a/b.yaml":    buildPathApplication("b", "b"), "b/c.yaml": buildPathApplication("c", "root"),
			},
			[]string{
				"a on in-cluster: b", "a -> b on in-cluster: c", "a -> b -> c on in-cluster: a",
				"root/a.yaml:2: Application a: the Applications form a cycle, so each waits for the other's deletion: a -> b -> c -> a",
			},
		},
		"keeps the last of the objects that several sources declare": {
			files{
				"root/a.yaml": buildApplication("a",
					"sources: [{repoURL: '$URL', path: one}, {repoURL: 'https://unused.example.com', ref: r}, {repoURL: '$URL', path: two}]"),
				"one/x.yaml": buildConfigMap("x") + buildConfigMap("one"), "two/x.yaml": buildConfigMap("x"),
			},
			[]string{"a on in-cluster: x one"},
		},
		"gives an Application with an invalid source no objects": {
			files{
				"root/a.yaml": buildApplication("a", "sources: [{repoURL: '$URL', path: one}, {repoURL: '$URL', path: missing}]"),
				"one/x.yaml":  buildConfigMap("x"),
			},
			[]string{"a on in-cluster: (invalid)"},
		},
		"reports what it cannot render": {
			files{
				"root/a.yaml": buildApplication("plugin", "source: {repoURL: '$URL', path: one, plugin: {name: cue}}") +
					buildApplication("chart", "source: {repoURL: 'https://charts.example.com', chart: web}") +
					buildApplication("other", "sources: [{repoURL: 'https://git.example.com/org/other', path: one}, {repoURL: '$URL', path: one}]") +
					buildApplication("pinned", "source: {repoURL: '$URL', path: one, targetRevision: v1.0.0}") +
					buildApplication("values", "sources: [{repoURL: '$URL', path: one, helm: {valueFiles: [$r/v.yaml]}},"+
						"{repoURL: 'https://git.example.com/org/other', ref: r}]"),
				"root/b.yaml": buildApplicationSet("requests", "{pullRequest: {}}", "a", "one", "in-cluster") +
					buildApplicationSet("fleet", remoteClusters, "a", "one", "{{name}}") +
					"---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: release}}",
				"one/x.yaml": buildConfigMap("x"),
			},
			[]string{
				"plugin on in-cluster: (incomplete)", "chart on in-cluster: (incomplete)", "other on in-cluster: x (incomplete)",
				"pinned on in-cluster: (incomplete)", "values on in-cluster: (incomplete)",
				"not rendered: root/b.yaml: ApplicationSet requests: spec.generators[0]: pullRequest: this generator reads a service...",
				"not rendered: root/b.yaml: ApplicationSet fleet: the cluster generator knows no registered cluster...",
				"not rendered: root/b.yaml: HelmRelease release: Flux's sources are not followed...",
				"not rendered: root/a.yaml: Application plugin: cue is a plugin...",
				"not rendered: root/a.yaml: Application chart: https://charts.example.com/web is remote...",
				"not rendered: root/a.yaml: Application other: the repository https://git.example.com/org/other is not a remote...",
				`not rendered: root/a.yaml: Application pinned: the revision "v1.0.0" of...`,
				"not rendered: root/a.yaml: Application values: the values files in $r: the repository...",
			},
		},
		"expands a cluster generator with the Secrets that a deeper Application deploys": {
			files{
				"root/a.yaml": buildApplicationSet("set", remoteClusters, "web-{{name}}", "web", "{{name}}") +
					buildPathApplication("clusters", "clusters"),
				"clusters/secrets.yaml": buildClusterSecret("prod", "https://prod") + buildClusterSecret("dev", "https://dev"),
				"web/x.yaml":            buildConfigMap("x"),
			},
			[]string{"web-dev on dev: x", "web-prod on prod: x", "clusters on in-cluster: prod dev"},
		},
		"resolves a destination by name and by server to one cluster": {
			files{
				"root/a.yaml": buildClusterSecret("prod", "https://prod") + buildClusterSecret("hub", LocalClusterServer) +
					buildApplication("a", "source: {repoURL: '$URL', path: web}, destination: {server: 'https://prod/'}") +
					buildApplication("b", "source: {repoURL: '$URL', path: web}, destination: {server: 'https://unknown'}") +
					buildPathApplication("c", "web"),
				"web/x.yaml": buildConfigMap("x"),
			},
			[]string{"a on prod: x", "b on https://unknown: x", "c on hub: x"},
		},
		"takes in-cluster to be the cluster that an Application is applied to": {
			files{
				"root/a.yaml": buildApplication("a", "source: {repoURL: '$URL', path: spoke}, destination: {name: spoke}") +
					buildPathApplication("web", "web"),
				"spoke/a.yaml": buildPathApplication("web", "web"), "web/x.yaml": buildConfigMap("x"),
			},
			[]string{"a on spoke: web", "web on in-cluster: x", "a -> web on spoke: x"},
		},
		"rejects two generated Applications with one name": {
			files{
				"root/a.yaml": buildApplicationSet("set", "{git: {repoURL: '$URL', files: [{path: 'teams/*'}]}}", "{{team}}", "web", "in-cluster"),
				"teams/a":     "team: red", "teams/b": "team: red", "web/x.yaml": buildConfigMap("x"),
			},
			[]string{"red on in-cluster: x", `root/a.yaml:2: ApplicationSet set: the Application "red" of teams/b: it has the same name as ` +
				`the Application "red" of teams/a, which the ApplicationSet set generates: make the names distinct`},
		},
		"rejects invalid Applications": {
			files{"root/a.yaml": buildApplication("a", "source: {repoURL: '$URL', path: web, targetRevision: 1.2}") +
				buildApplication("b", "source: {repoURL: '$URL', path: web}, destination: {name: a, server: b}") +
				buildApplication("c", "project: default") + buildPathApplication("D", "web")},
			[]string{
				"root/a.yaml:2: Application a: spec: source.targetRevision has the type number, expected string",
				"root/a.yaml:4: Application b: spec.destination has both server and name: remove one",
				"root/a.yaml:6: Application c: spec needs source or sources",
				`root/a.yaml:8: Application D: the name "D" is invalid: use lowercase letters, digits, "-" and "."`,
			},
		},
	} {
		t.Run(name, func(t *testing.T) { assertGraph(t, resolveGraph(t, newInput(tc.files)), tc.expected...) })
	}
}

func TestResolveLimitsDepth(t *testing.T) {
	f := files{"root/a.yaml": buildPathApplication("a0", "a0")}
	for depth := range maxDepth + 2 {
		name := fmt.Sprint("a", depth+1)
		f[fmt.Sprintf("a%d/a.yaml", depth)] = buildPathApplication(name, name)
	}
	graph := resolveGraph(t, newInput(f))
	if len(graph.Applications) != maxDepth || len(graph.Errors) != 1 || !strings.Contains(graph.Errors[0].Error(), "a0 -> a1 -> a2") {
		t.Errorf("expected %d Applications and an error with their names, got %q", maxDepth, describeGraph(graph))
	}
}

func TestResolveLimitsCount(t *testing.T) {
	generator := "{git: {repoURL: '$URL', files: [{path: elements.json}]}}"
	var elements []string
	for index := range maxApplications/2 + 1 {
		elements = append(elements, fmt.Sprintf(`{"id": %d}`, index))
	}
	graph := resolveGraph(t, newInput(files{
		"root/a.yaml":   buildApplicationSet("a", generator, "a{{id}}", "", "c") + buildApplicationSet("b", generator, "b{{id}}", "", "c"),
		"elements.json": "[" + strings.Join(elements, ",") + "]",
	}.replace(`source: {repoURL: '$URL', path: ""}`, `sources: [{repoURL: '$URL', ref: r}]`)))
	if len(graph.Applications) != maxApplications || len(graph.Errors) != 1 || !errors.Is(graph.Errors[0], errTooManyApplications) {
		t.Errorf("expected %d Applications and one error, got %d and %d", maxApplications, len(graph.Applications), len(graph.Errors))
	}
}

func (f files) replace(old, replacement string) files {
	for name, content := range f {
		f[name] = strings.ReplaceAll(content, old, replacement)
	}
	return f
}

func TestResolveReadsMappedRepositoriesAndFlags(t *testing.T) {
	in := newInput(files{
		"root/a.yaml": strings.ReplaceAll(buildApplicationSet("set", "{clusters: {}}", "{{name}}", "web", "{{name}}"), "$URL", "https://other/r"),
	})
	in.Mapped = []Repository{{
		URLs: []string{"ssh://git@other/r.git"}, Checkout: source.Checkout{FS: files{"web/x.yaml": buildConfigMap("x")}.toFS(), Prefix: "../r/"},
	}}
	cluster, err := ParseCluster("prod,region=east")
	if err != nil {
		t.Fatal(err)
	}
	in.Clusters = []Cluster{cluster}
	assertGraph(t, resolveGraph(t, in), "prod on prod: x", "in-cluster on in-cluster: x")
}

func TestResolveReadsOverlappingRootsOnce(t *testing.T) {
	in := newInput(files{"root/a.yaml": buildConfigMap("a"), "root/b.yaml": buildConfigMap("b")})
	in.Paths = []string{"root/b.yaml", "root", "added"}
	if _, err := Resolve(t.Context(), in); err == nil {
		t.Error("expected an error for a missing path")
	}
	in.IgnoreMissingPaths = true
	if objects := resolveGraph(t, in).Roots.Objects; len(objects) != 2 {
		t.Errorf("expected 2 objects, got %v", objects)
	}
}

func TestResolveWarnsOfAnObjectRepeatedInOneSource(t *testing.T) {
	graph := resolveGraph(t, newInput(files{
		"root/a.yaml": buildPathApplication("a", "web"), "web/1.yaml": buildConfigMap("x"), "web/2.yaml": buildConfigMap("x"),
	}))
	objects := graph.Applications[0].Objects
	if len(objects) != 1 || objects[0].File != "web/2.yaml" || !strings.Contains(fmt.Sprint(objects[0].Warnings), "web/1.yaml:2") {
		t.Errorf("expected the object of web/2.yaml with a warning, got %+v", objects)
	}
}

func TestResolveWarnsOfAKustomizationThatNeedsABuildOption(t *testing.T) {
	for settings, expectedCount := range map[string]int{"--enable-helm": 1, "--load-restrictor LoadRestrictionsNone": 0} {
		graph := resolveGraph(t, newInput(files{
			"root/a.yaml": buildPathApplication("a", "web") +
				"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {kustomize.buildOptions: " + settings + "}}",
			"web/kustomization.yaml": "resources: [../x.yaml]", "x.yaml": buildConfigMap("x"),
		}))
		assertGraph(t, graph, "a on in-cluster: x")
		if warnings := graph.Applications[0].Objects[0].Warnings; len(warnings) != expectedCount {
			t.Errorf("%s: expected %d warnings, got %q", settings, expectedCount, warnings)
		}
	}
}

func TestResolveRecordsTheFilesOfAnInstance(t *testing.T) {
	graph := resolveGraph(t, newInput(files{
		"root/a.yaml":    buildApplicationSet("set", "{git: {repoURL: '$URL', files: [{path: 'teams/*'}]}}", "{{team}}", "", "in-cluster"),
		"teams/red.yaml": "team: red", "common.yaml": "size: 1",
		"chart/Chart.yaml":       "{apiVersion: v2, name: chart, version: 1.0.0}",
		"chart/templates/a.yaml": buildConfigMap(`"{{ .Values.team }}-{{ .Values.size }}"`),
	}.replace(`source: {repoURL: '$URL', path: ""}`, `sources: [{repoURL: '$URL', ref: r}, {repoURL: '$URL', path: chart, `+
		`helm: {ignoreMissingValueFiles: true, valueFiles: [../common.yaml, missing.yaml, "$r/teams/{{path.filename}}"]}}]`)))
	assertGraph(t, graph, "red on in-cluster: red-1")
	app := graph.Applications[0]
	expected := [][]string{{"teams/red.yaml"}, {"common.yaml", "teams/red.yaml"}}
	if diff := cmp.Diff(expected, [][]string{app.Generator.Files, app.ValuesFiles}); diff != "" {
		t.Errorf("generator files and values files (-expected +actual):\n%s", diff)
	}
}

func TestResolveReturnsTheErrorOfTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Resolve(ctx, newInput(files{"root/a.yaml": buildPathApplication("a", "root")})); !errors.Is(err, context.Canceled) {
		t.Errorf("expected context.Canceled, got %v", err)
	}
}

// Each Application renders a directory with arbitrary others, so the graphs have cycles and shared children.
func TestResolveVisitsEachReachableApplicationOnce(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		const count = 6
		drawIndexes := rapid.SliceOfDistinct(rapid.IntRange(0, count-1), rapid.ID)
		children := map[string][]string{}
		f := files{}
		for _, directory := range []string{"root", "a0", "a1", "a2", "a3", "a4", "a5"} {
			f[directory+"/a.yaml"] = buildConfigMap(directory)
			for _, index := range drawIndexes.Draw(rt, directory) {
				name := fmt.Sprint("a", index)
				children[directory] = append(children[directory], name)
				f[directory+"/a.yaml"] += buildPathApplication(name, name)
			}
		}
		reachable := slices.Clone(children["root"])
		for index := 0; index < len(reachable); index++ {
			for _, child := range children[reachable[index]] {
				if !slices.Contains(reachable, child) {
					reachable = append(reachable, child)
				}
			}
		}

		graph := resolveGraph(t, newInput(f))
		var names []string
		for _, app := range graph.Applications {
			if app.Parent != nil && !slices.Contains(names, app.Parent.Name) {
				rt.Fatalf("%s is listed before its parent %s", app.Name, app.Parent.Name)
			}
			names = append(names, app.Name)
		}
		if !slices.Equal(slices.Sorted(slices.Values(reachable)), slices.Sorted(slices.Values(names))) {
			rt.Fatalf("expected the Applications %v, got %v", reachable, names)
		}
		if diff := cmp.Diff(describeGraph(graph), describeGraph(resolveGraph(t, newInput(f)))); diff != "" {
			rt.Fatalf("two runs differ:\n%s", diff)
		}
	})
}
