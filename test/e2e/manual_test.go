package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

// TestFirstTenant starts at step 2, since the sandbox replaces the installation.
func TestFirstTenant(t *testing.T) {
	t.Parallel()
	namePattern := regexp.MustCompile(`\b(orion|general|alice)\b`)
	newClusterRunner(t, "first-tenant.md", "## 2. ", namePattern).runPage()
}

func TestGuideShareCapacity(t *testing.T) {
	t.Parallel()
	namePattern := regexp.MustCompile(`\b(lyra|vega|production)\b`)
	newClusterRunner(t, "guides/share-capacity.md", "## 1. ", namePattern).runPage()
}

func TestGuideEnforcePolicy(t *testing.T) {
	t.Parallel()
	namePattern := regexp.MustCompile(`\b(atlas)\b`)
	newClusterRunner(t, "guides/enforce-a-policy.md", "## 1. ", namePattern).runPage()
}

func TestGuideReplicateObjects(t *testing.T) {
	t.Parallel()
	namePattern := regexp.MustCompile(`\b(cygnus|standard|platform|baseline|alice)\b`)
	newClusterRunner(t, "guides/replicate-objects.md", "## 1. ", namePattern).runPage()
}

func TestGuideManageTeam(t *testing.T) {
	t.Parallel()
	namePattern := regexp.MustCompile(`\b(hydro|tidal|compute|teams)\b`)
	r := newClusterRunner(t, "guides/manage-a-team.md", "# Manage a team", namePattern)
	guide := teamGuide{
		pageRunner:  r,
		applyScript: r.takeBlock("sh"),
		member:      r.cluster.As(t, r.getName("member"), r.getName("hydro-team"), harness.UserGroup),
		namespace:   r.getName("hydro-prod"),
	}
	guide.onboardTeam()
	guide.renameTeam()
	guide.offboardTeam()
}

// A teamGuide runs docs/guides/manage-a-team.md, and checks the effects that the page describes but does not show.
type teamGuide struct {
	*pageRunner
	// applyScript commits and syncs a step.
	applyScript string
	member      *harness.Client
	namespace   string
}

// applyStep runs the next blockCount blocks, and then applyScript.
func (g teamGuide) applyStep(blockCount int) {
	g.t.Helper()
	g.runBlocks(blockCount)
	g.runScript(g.applyScript).AssertExit(g.t, 0, "Synced")
}

func (g teamGuide) onboardTeam() {
	t := g.t
	g.applyStep(2)
	harness.WaitUntil(t, func() error { return g.member.Create(t.Context(), harness.NewPod(g.namespace, "job", "cpu", "6")) })
	harness.WaitUntil(t, func() error { return g.member.Create(t.Context(), newNamespace(g.getName("hydro-dev"), "")) })
}

func (g teamGuide) renameTeam() {
	t := g.t
	quotas := harness.Watch[*corev1.ResourceQuota](t, g.cluster.Client, &corev1.ResourceQuotaList{}, client.InNamespace(g.namespace))
	g.applyStep(1)
	g.applyStep(2)
	g.runBlocks(1)
	g.applyStep(1)

	g.cluster.WaitDeleted(t, &v1beta2.Tenant{Name: g.getName("hydro")})
	for _, namespace := range []string{g.namespace, g.getName("hydro-dev")} {
		harness.Must(t, checkEqual(g.getName("tidal"), getNamespace(t, g.cluster, namespace).Labels[v1beta2.LabelTenant]))
		waitWrite(t, g.member, namespace)
	}
	harness.Must(t, g.cluster.Refresh(t, &corev1.Pod{Namespace: g.namespace, Name: "job"}))
	quotas.AssertInvariant(t, func(quotas []*corev1.ResourceQuota) error {
		if len(quotas) != 1 || getMilliCPU(quotas[0].Spec.Hard) != 6000 {
			return fmt.Errorf("the namespace has the quotas %v, expected one of 6 CPUs", quotas)
		}
		return nil
	})
}

func (g teamGuide) offboardTeam() {
	t := g.t
	// Kubernetes' namespace controller needs further passes for a Pod and for a second namespace, so delete these early.
	harness.Must(t, g.member.Delete(t.Context(), &corev1.Pod{Namespace: g.namespace, Name: "job"}))
	harness.Must(t, g.cluster.Delete(t.Context(), newNamespace(g.getName("hydro-dev"), "")))

	g.runBlocks(1)
	waitWriteDenied(t, g.member, g.namespace, "offboarding")
	g.applyStep(1)
	tidal := &v1beta2.Tenant{Name: g.getName("tidal")}
	harness.Must(t, g.cluster.Refresh(t, tidal))
	if !slices.Contains(tidal.Finalizers, v1beta2.Finalizer) {
		t.Errorf("the Tenant has the finalizers %v, expected the one that deletes its namespaces", tidal.Finalizers)
	}
	g.runBlocks(1)

	g.cluster.WaitDeleted(t, tidal)
	g.cluster.WaitDeleted(t, newNamespace(g.namespace, ""))
	pool := &cpuPool{t, g.cluster, &v1beta2.ResourcePool{Name: g.getName("compute")}}
	pool.waitAvailable("10")
}
