package plan_test

import "testing"

func TestApplicationPruning(t *testing.T) {
	volume := buildManifest("v1", "PersistentVolumeClaim", "data", "",
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
	withRoots := func(applications ...string) repository {
		return repository{
			"root/apps.yaml": buildSolarTenant("", applications...),
			"team/a.yaml":    {buildConfigMap("a", "")},
			"team/b.yaml":    {buildConfigMap("b", ""), volume},
		}
	}
	removeObject := func(spec string, expectedOutput string) graphScenario {
		base := withRoots(buildApplication("team", spec))
		return graphScenario{base: base, head: base.with(repository{"team/b.yaml": {volume}}), expectedOutput: []string{expectedOutput}}
	}
	team := buildApplication("team", automatedSync)
	renamed := replaceOnce("name: team", "name: renamed", team)
	protected := withFinalizer(buildApplication("team", "syncPolicy: {syncOptions: [Delete=false]}"))
	buildSet := func(element, policy string) string {
		return buildManifest("argoproj.io/v1alpha1", "ApplicationSet", "argocd/teams", "", "spec: {syncPolicy: {"+policy+"}, "+
			"generators: [{list: {elements: ["+element+"]}}], template: {metadata: {name: '{{name}}'}, spec: {project: default, "+
			"source: {repoURL: "+repositoryURL+", path: team}, destination: {name: in-cluster, namespace: dev}}}}")
	}
	const deletesVolume = "error: PersistentVolumeClaim/dev/data: .*before it is created again"
	withRemoteSource := func(manifest string) string {
		multiSource := replaceOnce("source: {", "sources: [{repoURL: https://git.example.com/other.git, path: other}, {", manifest)
		return replaceOnce("path: team}", "path: team}]", multiSource)
	}
	withRemoteGenerator := func(set string) string {
		return replaceOnce("generators: [", "generators: [{scmProvider: {github: {organization: example}}}, ", set)
	}
	moveVolume := func(volume string) graphScenario {
		base := withRoots(team, buildApplication("other", automatedSync)).with(repository{
			"team/b.yaml": {volume}, "other/a.yaml": {buildConfigMap("other", "")},
		})
		head := base.with(repository{"other/b.yaml": {volume}})
		delete(head, "team/b.yaml")
		return graphScenario{base: base, head: head}
	}
	unprotectedMove := moveVolume(volume)
	unprotectedMove.expectedFindings = []string{"error: PersistentVolumeClaim/dev/data: it moves from Application team to other"}
	withParent := func(name string) repository {
		parent := replaceOnce("name: parent", "name: "+name, withFinalizer(buildApplication("parent", automatedSync)))
		return withRoots(parent).with(repository{"parent/team.yaml": {withFinalizer(team)}})
	}
	withSelfManagedRoot := func(name string) repository {
		root := replaceOnce("name: root", "name: "+name, withFinalizer(buildApplication("root", automatedSync)))
		return repository{"root/apps.yaml": {root, replaceOnce("namespace: ''", "namespace: default", volume)}}
	}
	keptVolume := repository{"team/b.yaml": {replaceOnce("annotations: {}", "annotations: {helm.sh/resource-policy: keep}", volume)}}
	project := buildProject("team", "sourceRepos: ['*'], destinations: [{server: '*', namespace: '*'}]")
	runScenarios(t, map[string]graphScenario{
		"prunes automatically":            removeObject(automatedSync, "ConfigMap/dev/b +Deleted"),
		"does not prune by default":       removeObject("syncPolicy: {automated: {}}", "ConfigMap/dev/b +Kept +Application team does not prune"),
		"the Application forbids pruning": removeObject("syncPolicy: {automated: {prune: true}, syncOptions: [Prune=false]}", "dev/b +Kept"),
		"prunes a volume without asking": {
			base:             withRoots(team),
			head:             withRoots(team).with(repository{"team/b.yaml": {buildConfigMap("b", "")}}),
			expectedFindings: []string{"error: PersistentVolumeClaim/dev/data: it was removed from Git, which destroys"},
			expectedOutput:   []string{"dev/data +Deleted"},
		},
		"a removed Application without the finalizer leaves its objects": {
			base: withRoots(team), head: withRoots(),
			expectedOutput: []string{"Application/argocd/team +Deleted", "ConfigMap/dev/a +Kept .*has no finalizer"},
		},
		"a removed Application with the finalizer deletes its objects": {
			base: withRoots(withFinalizer(team)), head: withRoots(),
			expectedFindings: []string{"error: PersistentVolumeClaim/dev/data: the finalizer of the removed Application team deletes it"},
			expectedOutput:   []string{"ConfigMap/dev/a +Deleted +the finalizer"},
		},
		"Delete=false keeps them": {base: withRoots(protected), head: withRoots(), expectedOutput: []string{"dev/data +Kept .*Delete=false"}},
		"a renamed Application without the finalizer keeps its objects": {
			base: withRoots(team), head: withRoots(renamed),
			expectedOutput: []string{"ACTION +NOTE\nApplication/argocd/team +Deleted\n\n"},
		},
		"a renamed Application with the finalizer deletes them first": {
			base: withRoots(withFinalizer(team)), head: withRoots(withFinalizer(renamed)),
			expectedFindings: []string{"error: PersistentVolumeClaim/dev/data: .*before it is created again"},
		},
		"a changed destination leaves the objects": {
			base: withRoots(team), head: withRoots(replaceOnce("in-cluster", "east", team)),
			expectedFindings: []string{"warning.*does not declare Namespace/dev"},
			expectedOutput:   []string{"ConfigMap/dev/a +Kept +Application team now deploys to east.* in-cluster\n"},
		},
		"an ApplicationSet deletes what it no longer generates": {
			base: withRoots(buildSet("{name: team}", "")), head: withRoots(buildSet("", "")),
			expectedFindings: []string{"error: PersistentVolumeClaim/dev/data: the finalizer"},
		},
		"a renamed ApplicationSet deletes its Applications first": {
			base:             withRoots(buildSet("{name: team}", "")),
			head:             withRoots(replaceOnce("name: teams", "name: renamed", buildSet("{name: team}", ""))),
			expectedFindings: []string{deletesVolume},
		},
		"an ApplicationSet deletes an Application that a manifest now declares": {
			base: withRoots(buildSet("{name: team}", "")), head: withRoots(buildSet("", ""), team),
			expectedFindings: []string{deletesVolume},
		},
		"a renamed parent deletes the objects of its children": {
			base: withParent("parent"), head: withParent("renamed"), expectedFindings: []string{deletesVolume},
		},
		"a renamed Application that manages itself prunes itself": {
			base: withSelfManagedRoot("root"), head: withSelfManagedRoot("renamed"),
			expectedFindings: []string{"error: PersistentVolumeClaim/default/data: the finalizer of the removed Application root"},
		},
		"a moved object may be pruned before it is taken over": unprotectedMove,
		"Prune=false protects a moved object": moveVolume(
			replaceOnce("annotations: {}", "annotations: {argocd.argoproj.io/sync-options: Prune=false}", volume)),
		"Helm's resource policy keeps an object": {
			base: withRoots(withFinalizer(team)).with(keptVolume), head: withRoots(),
			expectedOutput: []string{"dev/data +Kept .*resource-policy"},
		},
		"a source that is never rendered does not hide the prunes of another": {
			base:             withRoots(withRemoteSource(team)),
			head:             withRoots(withRemoteSource(team)).with(repository{"team/b.yaml": {buildConfigMap("b", "")}}),
			expectedFindings: []string{"error: PersistentVolumeClaim/dev/data: it was removed from Git"},
		},
		"a generator that is never run does not hide the deletions of another": {
			base: withRoots(withRemoteGenerator(buildSet("{name: team}", ""))), head: withRoots(withRemoteGenerator(buildSet("", ""))),
			expectedFindings: []string{"error: PersistentVolumeClaim/dev/data: the finalizer"},
		},
		"a new generator that is not run may generate the Application": {
			base: withRoots(buildSet("{name: team}", "")), head: withRoots(withRemoteGenerator(buildSet("", ""))),
		},
		"a removed Application was not rendered": {
			base: withRoots(withFinalizer(replaceOnce(repositoryURL, "https://git.example.com/other.git", team))), head: withRoots(),
			expectedFindings: []string{"warning: the finalizer of the removed Application team deletes objects that the plan cannot list"},
		},
		"a removed ApplicationSet was not expanded": {
			base: withRoots(withRemoteGenerator(buildSet("", ""))), head: withRoots(),
			expectedFindings: []string{"warning: deleting ApplicationSet/argocd/teams may delete objects"},
		},
		"a removed source was not rendered": {
			base: withRoots(withRemoteSource(team)), head: withRoots(team),
			expectedFindings: []string{"unknown: Application/argocd/team: what it prunes"},
		},
		"a removed AppProject is in use": {
			base: withRoots(project, withProject("team", team)), head: withRoots(withProject("team", team)),
			expectedFindings: []string{`error: Application/argocd/team: .*deletes its AppProject "team"`, "unknown: what these AppProjects"},
		},
		"an ApplicationSet preserves the objects": {
			base:           withRoots(buildSet("{name: team}", "preserveResourcesOnDeletion: true")),
			head:           withRoots(buildSet("", "preserveResourcesOnDeletion: true")),
			expectedOutput: []string{"dev/data +Kept"},
		},
	})
}
