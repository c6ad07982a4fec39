package e2e

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/internal/sandbox"
	"github.com/capstan-gitops/capstan/test/harness"
)

const capsuleAPIVersion = "capsule.clastix.io/v1beta2"

// buildPlatform declares a Tenant, its namespace and a pool of 4 CPUs, in waves 0 to 2 or in none.
func buildPlatform(waves bool, tenantSpec string) string {
	wave := func(n int) []string {
		if !waves {
			return nil
		}
		return []string{fmt.Sprint("sync-wave=", n)}
	}
	namespace := strings.Replace(buildManifest("v1", "Namespace", "$N-dev", "", wave(1)...), `"name"`,
		`"labels": {"capsule.clastix.io/tenant": "$N"}, "name"`, 1)
	return strings.Join([]string{
		buildManifest(capsuleAPIVersion, "ResourcePool", "$N",
			"spec: {selectors: [{matchLabels: {capsule.clastix.io/tenant: $N}}], quota: {hard: {requests.cpu: 4}}}", wave(2)...),
		namespace,
		buildManifest(capsuleAPIVersion, "Tenant", "$N", "spec: {owners: [{kind: User, name: $N-owner}], "+tenantSpec+"}", wave(0)...),
	}, "\n---\n")
}

func buildClaim(name, cpu string, annotations ...string) string {
	return buildManifest(capsuleAPIVersion, "ResourcePoolClaim", "$N-dev/"+name, "spec: {claim: {requests.cpu: "+cpu+"}}", annotations...)
}

// buildPendingPod is a Pod that stays Pending until the test gives it a phase.
func buildPendingPod(name string, annotations ...string) string {
	return buildManifest("v1", "Pod", name, "spec: {restartPolicy: Never, containers: [{name: c, image: c}]}",
		append(annotations, sandbox.AnnotationManualPod+"=true")...)
}

func (s *syncFixture) finishPod(document, phase string) {
	s.t.Helper()
	s.waitField(document, "status.phase", "Pending")
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status": {"phase": %q, "message": "it ended"}}`, phase))
	harness.Must(s.t, s.Status().Patch(s.t.Context(), s.parseObject(document), patch))
}

func TestSyncOrdersTenancyWithoutAnnotations(t *testing.T) {
	s := newSyncFixture(t)
	pod := buildManifest("v1", "Pod", "$N-dev/web", "spec: {containers: [{name: c, image: c, resources: {requests: {cpu: 1}}}]}")
	s.commit(pod, buildClaim("compute", "2000m"), buildPlatform(false, ""))
	s.runSync("--dry-run", 0, "5 to create")
	remaining := s.runSync("", 0, "Synced, Healthy").Stdout
	for _, next := range []string{"Tenant/", "Namespace/", "ResourcePool/", "ResourcePoolClaim/", "Pod/"} {
		_, after, found := strings.Cut(remaining, "created  "+next)
		if !found {
			t.Fatalf("%s is out of order", next)
		}
		remaining = after
	}
	s.runSync("", 0, "0 created, 0 updated, 0 pruned, 5 unchanged")
	s.commit(pod, buildClaim("compute", "2.5"), buildPlatform(false, ""))
	s.runSync("", 0, "1 updated", "warning: all.yaml:6: put 2.5 in quotes")

	s.commit(pod, buildClaim("compute", "55"), buildPlatform(false, ""))
	s.runSync("--dry-run", 1, "ResourcePoolClaim/$N-dev/compute (all.yaml:6)", "55")
	s.runSync("", 1, "ResourcePoolClaim/$N-dev/compute (all.yaml:6)", "denied the request")
}

func TestSyncRecoversFromPendingClaim(t *testing.T) {
	s := newSyncFixture(t)
	platform := buildPlatform(true, "")
	last := func(data string) string { return buildConfigMap("$N-dev/last", data, "sync-wave=4") }
	s.commit(platform, buildClaim("a", "55", "sync-wave=3"), last("commit: one"))
	run := s.startWatch("--prune")
	run.WaitOutput(t, "Degraded")
	s.assertAbsent(last(""))

	// The pool is Degraded in wave 2, and wave 3 corrects the claim that causes it.
	s.commit(platform, buildClaim("a", "3", "sync-wave=3"), last("commit: two"))
	s.waitField(last(""), "data.commit", "two")

	// The new claim needs the capacity of the one that is pruned.
	commit := s.commit(platform, buildClaim("b", "3", "sync-wave=3"), last("commit: three"))
	run.WaitOutput(t, commit[:7]+" succeeded: Synced, Healthy")

	// Another writer's claim changes the health without a commit.
	foreignClaim := s.MustApply(t, s.expandNamespace(buildClaim("theirs", "9")))[0]
	run.WaitOutput(t, commit[:7]+" failed: Synced, Degraded")
	harness.Must(t, s.Delete(t.Context(), foreignClaim))
	harness.WaitUntil(t, func() error {
		_, since, _ := strings.Cut(run.Output(), commit[:7]+" failed")
		return harness.CheckContains(since, "succeeded: Synced, Healthy")
	})
	run.Stop(t, syscall.SIGTERM).AssertExit(t, 0)
}

func TestSyncPreservesCordonAndContinues(t *testing.T) {
	s := newSyncFixture(t)
	tenant := buildManifest(capsuleAPIVersion, "Tenant", "$N", "")
	last := func(data string) string { return buildConfigMap("$N-dev/last", data, "sync-wave=4") }
	s.commit(buildPlatform(true, "cordoned: false"), last("commit: one"))
	run := s.startWatch()
	run.WaitOutput(t, "succeeded")
	harness.Must(t, s.MergePatch(t, s.parseObject(tenant), "{metadata: {annotations: {capstan.dev/cordon: held}}, spec: {cordoned: true}}"))
	run.WaitOutput(t, "succeeded: Synced, Suspended")

	commit := s.commit(buildPlatform(true, "cordoned: false, preventDeletion: true"), last("commit: two"))
	run.WaitOutput(t, commit[:7]+" succeeded: Synced, Suspended")
	s.waitField(tenant, "spec.preventDeletion", "true")
	s.waitField(tenant, "spec.cordoned", "true")
	if output := run.Stop(t, syscall.SIGTERM).Stdout; strings.Count(output, "updated  Tenant") != 1 {
		t.Errorf("expected one update of the Tenant, for the commit:\n%s", output)
	}
	s.runSync("", 0, "0 created, 0 updated")
}

func TestSyncTimesOutAndResumesAfterKill(t *testing.T) {
	s := newSyncFixture(t)
	first := buildConfigMap("first", "a: b")
	gate := buildPendingPod("gate", "sync-wave=1")
	last := buildConfigMap("last", "", "sync-wave=2")
	s.commit(first, gate, last)
	run := s.newSyncCommand().Start(t)
	run.WaitOutput(t, s.expandNamespace("wave 1\n  created  Pod/$N/gate"))
	// Drift in an earlier wave is repaired during the wait.
	harness.Must(t, s.MergePatch(t, s.parseObject(first), "data: {a: changed}"))
	s.waitField(first, "data.a", "b")
	run.Stop(t, syscall.SIGKILL)

	s.runSync("--timeout 2s", 1, "timed out after 2s waiting for Pod/$N/gate")
	s.assertAbsent(last)
	s.finishPod(gate, "Succeeded")
	s.runSync("", 0, "1 created, 0 updated, 0 pruned, 2 unchanged")
}

func TestSyncHooks(t *testing.T) {
	s := newSyncFixture(t)
	migrate := buildPendingPod("migrate", "hook=PreSync")
	smoke := strings.Replace(buildManifest("batch/v1", "Job", "smoke-",
		"spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: c}]}}}",
		"hook=PostSync", "hook-delete-policy=HookSucceeded"), `"name"`, `"generateName"`, 1)
	failureHook := buildConfigMap("alarm", "", "hook=SyncFail")
	s.commit(migrate, smoke, failureHook, buildConfigMap("app", "version: one"))

	killed := s.newSyncCommand().Start(t)
	s.waitField(migrate, "status.phase", "Pending")
	firstRun := s.getObject(migrate).GetUID()
	killed.Stop(t, syscall.SIGKILL)
	run := s.newSyncCommand().Start(t)
	run.WaitOutput(t, s.expandNamespace("waiting  Pod/$N/migrate"))
	s.assertAbsent(buildConfigMap("app", ""))
	s.finishPod(migrate, "Succeeded")
	run.Wait(t).AssertExit(t, 0, s.expandNamespace("PostSync wave 0\n  created  Job/$N/smoke-postsync-"))
	_, job, _ := strings.Cut(run.Output(), "created  Job/")
	s.WaitDeleted(t, s.parseObject(buildManifest("batch/v1", "Job", strings.Fields(job)[0], "")))
	s.runSync("--prune", 0, "0 created, 0 updated, 0 pruned")
	if s.getObject(migrate).GetUID() != firstRun {
		t.Error("the hook ran twice for one commit")
	}
	s.assertAbsent(failureHook)

	s.commit(migrate, smoke, failureHook, buildConfigMap("app", "version: two"))
	run = s.newSyncCommand().Start(t)
	s.finishPod(migrate, "Failed")
	run.Wait(t).AssertExit(t, 1, "the hook failed: it ended")
	s.getObject(failureHook)
	s.waitField(buildConfigMap("app", ""), "data.version", "one")
}

func TestSyncPrunesWithUnusedHook(t *testing.T) {
	s := newSyncFixture(t)
	account := buildManifest("v1", "ServiceAccount", "app", "")
	failureHook := buildConfigMap("alarm", "", "hook=SyncFail")
	old := buildConfigMap("old", "")
	s.commit(account, failureHook, old)
	s.runSync("", 0)
	s.commit(account, failureHook)
	s.runSync("--prune", 0, "pruned   ConfigMap/$N/old")
}

func TestSyncWaitsForTheHealthOfTheLastWave(t *testing.T) {
	s := newSyncFixture(t)
	s.commit(buildPendingPod("slow", "ignore-healthcheck=true"))
	s.runSync("", 0, "Synced, Healthy")
	s.commit(buildPendingPod("slow"))
	// On a busy machine the timeout can expire before the Pod is applied.
	harness.WaitUntil(t, func() error {
		result := s.runSync("--timeout 1s", 1)
		return harness.CheckContains(result.Stderr, s.expandNamespace("timed out after 1s waiting for Pod/$N/slow"))
	})
}

func TestSyncRecoversFromOutage(t *testing.T) {
	s := newSyncFixture(t)
	server, err := url.Parse(s.Config.Host)
	harness.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.Transport, err = rest.TransportFor(s.Config)
	harness.Must(t, err)
	proxy.FlushInterval = -1
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	var down atomic.Bool
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(gateway.Close)

	changed := buildConfigMap("changed", "a: b")
	deleted := buildConfigMap("deleted", "a: b")
	s.commit(changed, deleted)
	run := s.startWatch("--server", gateway.URL, "--output", "json")
	run.WaitOutput(t, `"state":"Succeeded","sync":"Synced"`)
	down.Store(true)
	gateway.CloseClientConnections()
	run.WaitOutput(t, `"sync":"Unknown","health":"Unknown"`)

	harness.Must(t, s.MergePatch(t, s.parseObject(changed), "data: {a: drifted}"))
	harness.Must(t, s.Delete(t.Context(), s.parseObject(deleted)))
	down.Store(false)
	s.waitField(changed, "data.a", "b")
	s.waitField(deleted, "data.a", "b")
}
