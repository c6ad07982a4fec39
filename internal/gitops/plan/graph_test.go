package plan_test

import (
	"slices"
	"testing"

	"github.com/capstan-gitops/capstan/internal/gitops/plan"
)

func TestApplicationsSyncIndependently(t *testing.T) {
	// The Application "platform" creates the namespace in its second wave, and "team" needs it in its first.
	buildRepository := func(teamSpec string, extraRoots ...string) repository {
		return repository{
			"root/apps.yaml":    append(extraRoots, buildApplication("platform", automatedSync), buildApplication("team", teamSpec)),
			"platform/all.yaml": {buildTenant("solar", ""), withWave(1, buildNamespace("dev", "solar"))},
			"team/all.yaml":     {buildConfigMap("settings", "")},
		}
	}
	const retryForever = "syncPolicy: {automated: {}, retry: {limit: -1}}"
	healthCheck := buildConfigMap("argocd/argocd-cm", "resource.customizations.health.argoproj.io_Application: script")
	teamFirst := []string{buildApplication("team", retryForever), withWave(1, buildApplication("platform", automatedSync))}
	teamLast := []string{buildApplication("platform", automatedSync), withWave(1, buildApplication("team", automatedSync))}
	runScenarios(t, map[string]graphScenario{
		"unlimited retries outlast another Application": {
			head:           buildRepository(retryForever),
			expectedOutput: []string{"team +Healthy +1 "},
		},
		"the default retries are bounded": {
			head:             buildRepository(automatedSync),
			expectedFindings: []string{"team/all.yaml:2: warning: ConfigMap/dev/settings: .*after 5 attempts.*Namespace/dev does not exist"},
		},
		"a sync without retries fails": {
			head:             buildRepository("syncPolicy: {automated: {}, retry: {limit: 0}}"),
			expectedFindings: []string{"error: ConfigMap/dev/settings: .*does not retry it"},
		},
		"a parent does not wait for its children by default": {head: buildRepository("").with(repository{"root/apps.yaml": teamFirst})},
		"a parent that waits for a child deadlocks on a later sibling": {
			head:             buildRepository("").with(repository{"root/apps.yaml": append(teamFirst, healthCheck)}),
			expectedFindings: []string{"error: ConfigMap/dev/settings: wave 0 cannot finish"},
		},
		"a parent that waits orders its children": {
			head: buildRepository("").with(repository{"root/apps.yaml": append(teamLast, healthCheck)}),
		},
		"an error in one Application is not repeated for those that wait for it": {
			head: buildRepository(retryForever).with(repository{"platform/claim.yaml": {
				buildCapsuleManifest("ResourcePool", "invalid", "quota: {hard: {requests.cpu: '-1'}}"),
			}}),
			expectedFindings: []string{"error: ResourcePool/invalid"},
		},
		"two Applications declare one object": {
			head: buildRepository(retryForever).with(repository{
				"platform/settings.yaml": {withWave(2, buildConfigMap("settings", ""))},
			}),
			expectedFindings: []string{"team/all.yaml:2: error: ConfigMap/dev/settings: Application platform declares it too, at platform/settings"},
		},
		"an Application manages itself": {head: repository{
			"root/apps.yaml":    {buildApplication("root", automatedSync), buildApplication("platform", automatedSync)},
			"platform/all.yaml": buildSolarTenant(""),
		}},
		"one invalid source does not hide the others": {
			head: buildRepository(retryForever).with(repository{
				"team/all.yaml":      {"apiVersion: v1\nkind: ConfigMap\nmetadata: ["},
				"platform/wind.yaml": {buildTenant("wind", "cordonned: true")},
			}),
			expectedFindings: []string{`error: Tenant/wind: unknown field "spec.cordonned"`, `team/all.yaml.*error.*\(Application team`},
			expectedOutput:   []string{"team +Unknown"},
		},
	})
}

func TestClustersArePlannedApart(t *testing.T) {
	inCluster := func(name string) string {
		renamed := replaceOnce("name: platform", "name: "+name, buildApplication("platform", automatedSync))
		return replaceOnce("name: in-cluster", "name: "+name, renamed)
	}
	runScenarios(t, map[string]graphScenario{
		"each has its own objects and pools": {
			head: repository{
				"root/apps.yaml": {
					inCluster("east"), inCluster("west"), withWave(1, replaceOnce("in-cluster", "west", buildApplication("team", automatedSync))),
				},
				"platform/all.yaml": buildPooledTenant(buildClaim("dev/a", "shared", "3")),
				"team/all.yaml":     {buildClaim("dev/b", "shared", "3")},
			},
			expectedFindings: []string{`error: ResourcePoolClaim/dev/b: Suspended.*\(Application team, cluster west\)`},
			expectedOutput:   []string{"Tenant/solar .* east, west\n", "shared +Healthy .* east\n", "shared +Degraded .* west\n"},
		},
	})
}

func TestCreateNamespace(t *testing.T) {
	buildRepository := func(policy string, platform ...string) repository {
		return repository{
			"root/apps.yaml": append(platform,
				withWave(1, buildApplication("team", "syncPolicy: {syncOptions: [CreateNamespace=true], "+policy+"}"))),
			"team/all.yaml": {buildDeployment("web", 1, "1")},
		}
	}
	const metadata = "managedNamespaceMetadata: {labels: {capsule.clastix.io/tenant: solar}}"
	runScenarios(t, map[string]graphScenario{
		"creates the namespace": {head: buildRepository(""), expectedOutput: []string{"Deployment/dev/web +0 +Healthy"}},
		"the metadata puts it in a tenant and its pool": {
			head:             buildRepository(metadata, buildTenant("solar", ""), buildCPUPool("shared", "4")),
			expectedFindings: []string{"error: Deployment/dev/web: its pod would be denied: exceeded quota"},
		},
		"an earlier wave may find that the namespace exists": {
			head:             buildRepository("", buildConfigMap("dev/early", "")),
			expectedFindings: []string{"warning: ConfigMap/dev/early: on a new cluster, wave 0 cannot finish"},
		},
		"leaves a declared namespace in its tenant": {
			head:           buildRepository("", buildSolarTenant("")...),
			expectedOutput: []string{"solar +Healthy +1 +dev"},
		},
	})
}

func TestAppProjects(t *testing.T) {
	const permissions = "sourceRepos: ['*'], destinations: [{server: '*', namespace: dev}], "
	const account = "destinationServiceAccounts: [{server: '*', namespace: dev, defaultServiceAccount: deployer}]"
	const username = "system:serviceaccount:dev:deployer"
	buildRepository := func(projectSpec string, extraRoots ...string) repository {
		tenant := buildCapsuleManifest("Tenant", "solar", "cordoned: true, owners: [{kind: ServiceAccount, name: '"+username+"'}]")
		return repository{
			"root/apps.yaml": slices.Concat(extraRoots, []string{
				tenant, buildNamespace("dev", "solar"), buildProject("team", projectSpec), withProject("team", buildApplication("team", "")),
			}),
			"team/all.yaml": {buildConfigMap("settings", "")},
		}
	}
	buildSettings := func(enabled string) string {
		return buildConfigMap("argocd/argocd-cm", "application.sync.impersonation.enabled: '"+enabled+"'")
	}
	runScenarios(t, map[string]graphScenario{
		"permits the Application": {head: buildRepository(permissions)},
		"denies its source and destination": {
			head:             buildRepository("destinations: [{name: in-cluster, namespace: other}]"),
			expectedFindings: []string{"error: Application/argocd/team: .*spec.sourceRepos", `error: Application/argocd/team: .*namespace "dev"`},
			expectedOutput:   []string{"team +Unknown"},
		},
		"permits a project-scoped repository": {head: buildRepository("destinations: [{server: '*', namespace: dev}]",
			replaceOnce("metadata: {", "metadata: {labels: {argocd.argoproj.io/secret-type: repository}, ",
				buildManifest("v1", "Secret", "argocd/repository", "", "stringData: {project: team, url: '"+repositoryURL+"'}")))},
		"denies an object": {
			head:             buildRepository(permissions + "namespaceResourceBlacklist: [{group: '', kind: ConfigMap}]"),
			expectedFindings: []string{"error: ConfigMap/dev/settings: .*spec.namespaceResourceBlacklist at root/apps.yaml"},
		},
		"a cordon denies the impersonated account": {
			head:             buildRepository(permissions+account, buildSettings("true")),
			expectedFindings: []string{"error: ConfigMap/dev/settings: .*cordoned"},
			expectedOutput:   []string{"team +Missing +1 +" + username},
		},
		"impersonation is disabled": {head: buildRepository(permissions+account, buildSettings("false"))},
		"impersonation lacks an account": {
			head:             buildRepository(permissions, buildSettings("true")),
			expectedFindings: []string{"error: Application/argocd/team: impersonation is enabled"},
		},
		"an undeclared project is unknown": {
			head: repository{
				"root/apps.yaml": {withProject("other", buildApplication("team", ""))},
				"team/all.yaml":  {buildConfigMap("default/settings", "")},
			},
			expectedFindings: []string{"unknown: what these AppProjects permit.*: other$"},
		},
	})
}

func TestUnrenderedSources(t *testing.T) {
	remote := replaceOnce(repositoryURL, "https://git.example.com/other.git", buildApplication("team", automatedSync))
	local := repository{
		"root/apps.yaml": buildPooledTenant(buildApplication("team", automatedSync), withWave(2, buildDeployment("dev/web", 1, "1"))),
		"team/all.yaml":  {buildClaim("dev/a", "shared", "1")},
	}
	unrendered := local.with(repository{"root/apps.yaml": buildPooledTenant(remote, withWave(2, buildDeployment("dev/web", 1, "1")))})
	runScenarios(t, map[string]graphScenario{
		"a denial that it may prevent is unknown": {
			head:             unrendered,
			expectedFindings: []string{"unknown: Deployment/dev/web: whether a source that was not rendered claims capacity"},
			expectedOutput:   []string{"not rendered: Application/team: .*other.git", "team +Unknown", "1 unknown, 1 source not rendered\n$"},
		},
		"a plan that checks nothing fails": {
			head:             repository{"root/apps.yaml": {remote}},
			expectedFindings: []string{"error: nothing that the Applications deploy was rendered"},
		},
		"its objects in the base are not pruned": {base: local, head: unrendered, expectedOutput: []string{"shared .* 1 of 4"}},
	})
}

func TestUndeclaredObjects(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"one warning names all objects of a kind": {
			head: []string{
				buildManifest("example.com/v1", "Widget", "a/x", "", ""), buildManifest("example.com/v1", "Gadget", "b/x", "", ""),
			},
			expectedFindings: []string{"warning.*no CRD for Gadget.example.com, Widget.example.com", "warning.*Namespace/a, Namespace/b: each"},
		},
		"an undeclared Tenant may override the prefix rule": {
			head: []string{
				buildCapsuleManifest("CapsuleConfiguration", "default", "forceTenantPrefix: true, "+
					"administrators: [{kind: ServiceAccount, name: 'system:serviceaccount:argocd:argocd-application-controller'}]"),
				buildNamespace("dev", "solar"),
			},
			expectedFindings: []string{"warning.*does not declare Tenant/solar"},
		},
	})
}

func TestHooksWithOneGenerateNameAreEachValidated(t *testing.T) {
	buildHook := func(phase, data string) string {
		return withAnnotation("argocd.argoproj.io/hook", phase, replaceOnce("name: hook", "generateName: hook-", buildConfigMap("hook", data)))
	}
	report := graphScenario{head: repository{
		"root/a.yaml": {buildApplication("web", "")},
		"web/a.yaml":  {buildHook("PreSync", "'a b': c"), buildHook("PostSync", "'d e': f")},
	}}.runPlan(t)
	report.Findings = report.ListFindings(plan.Error)
	assertReport(t, report, []string{`ConfigMap/dev/hook-: data\[a b\]`, `ConfigMap/dev/hook-2-: data\[d e\]`}, nil)
}
