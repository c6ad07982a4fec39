package soak

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/capstan-gitops/capstan/test/gitserver"
	"github.com/capstan-gitops/capstan/test/harness"
)

// gitSyncs runs the GitSync controller and one repository for each tenant.
type gitSyncs struct {
	t      *testing.T
	random *rand.Rand
	repos  map[string]*harness.Repo
	heads  map[string]head

	harness.GitSyncController
	// processes has every process of the controller, the current one last.
	processes []*harness.Process
}

// head is the last commit of a repository.
type head struct {
	revision string
	versions map[string]string // by the name of the ConfigMap
	invalid  bool
}

func installGitSync(t *testing.T, c *harness.Cluster, random *rand.Rand) *gitSyncs {
	g := &gitSyncs{t: t, random: random, repos: map[string]*harness.Repo{}, heads: map[string]head{}, GitSyncController: c.InstallGitSync(t)}
	for _, tenant := range tenants {
		g.repos[tenant] = harness.NewRepo(t)
		g.commit(tenant, "")
	}
	g.processes = append(g.processes, g.Start(t))
	return g
}

func (g *gitSyncs) process() *harness.Process { return g.processes[len(g.processes)-1] }

// ensureRunning restarts the controller if it has exited, as its Deployment would.
func (g *gitSyncs) ensureRunning() {
	if !g.process().IsRunning() {
		g.processes = append(g.processes, g.Start(g.t))
	}
}

func (g *gitSyncs) buildManifest(tenant string) string {
	url := gitserver.NewHTTP(g.t, g.repos[tenant].Dir).URL
	return fmt.Sprintf(`
apiVersion: capstan.dev/v1alpha1
kind: GitSync
metadata: {namespace: %s, name: apps}
spec: {repo: %q, serviceAccountName: deployer, prune: true, interval: 2s}`, getPrimaryNamespace(tenant), url)
}

// commitRandomChange commits with a probability of 1/3. Some commits do not parse, and some name another tenant's namespace.
func (g *gitSyncs) commitRandomChange() {
	if g.random.IntN(3) == 0 {
		tenant := pickRandom(g.random, tenants...)
		crossTenant := buildConfigMap(tenant, getPrimaryNamespace(pickOtherTenant(g.random, tenant)), "git-cross-tenant", "1")
		g.commit(tenant, pickRandom(g.random, "", "", "", "", "\tbroken", crossTenant))
	}
}

func (g *gitSyncs) repairRepositories() {
	for _, tenant := range tenants {
		if g.heads[tenant].invalid {
			g.commit(tenant, "")
		}
	}
}

// commit replaces the manifests of tenant's repository with two to four ConfigMaps, followed by invalidContent.
func (g *gitSyncs) commit(tenant, invalidContent string) {
	h := head{versions: map[string]string{}, invalid: invalidContent != ""}
	var documents strings.Builder
	for _, i := range g.random.Perm(4)[:2+g.random.IntN(3)] {
		name := fmt.Sprint("git-", i)
		h.versions[name] = fmt.Sprint(g.random.IntN(3))
		documents.WriteString(buildConfigMap(tenant, getPrimaryNamespace(tenant), name, h.versions[name]))
	}
	h.revision = g.repos[tenant].Commit(g.t, harness.Files{"all.yaml": documents.String() + invalidContent})
	g.heads[tenant] = h
}

func buildConfigMap(tenant, namespace, name, value string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {namespace: %s, name: %s, annotations: {%s: %s}}\n"+
		"data: {edition: %q}\n",
		namespace, name, annotationAuthor, tenant, value)
}
