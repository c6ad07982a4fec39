package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/test/harness"
)

// The sync benchmarks time a first sync, until every object is applied and healthy, on a
// sandbox with Capstan's operator. They take Argo CD from the environment:
//
//	CAPSTAN_ARGOCD         the argocd program; redis-server must be on PATH
//	CAPSTAN_ARGOCD_SOURCE  the checkout that it was built from
//
// Argo CD's cache is warm when timing starts, and argocd-server is not started, because a sync does not need it. Capstan's
// time includes process startup.
const (
	argoCD implementation = "argocd"
	// argoCDNoWaveDelay is Argo CD without its pause of two seconds between waves.
	argoCDNoWaveDelay implementation = "argocd-no-pause"
)

func BenchmarkSyncSmall(b *testing.B) {
	compareSync(b, buildPlatformManifests(2, 0), listSyncImplementations()...)
}

func BenchmarkSyncMedium(b *testing.B) {
	compareSync(b, buildPlatformManifests(20, 200), listSyncImplementations()...)
}

func BenchmarkSyncGrowth(b *testing.B) {
	for _, objects := range []int{500, 1500, 5000} {
		b.Run(fmt.Sprint("objects=", objects), func(b *testing.B) {
			compareSync(b, buildPlatformManifests(20, objects-len(buildPlatformManifests(20, 0))), listSyncImplementations()...)
		})
	}
}

// buildPlatformManifests returns tenants, a namespace for each, a pool and a claim for each
// in four waves, and then ConfigMaps spread over the namespaces in a fifth.
func buildPlatformManifests(tenants, configMaps int) []string {
	var documents []string
	add := func(wave int, apiVersion, kind, metadata, body string) {
		const format = "apiVersion: %s\nkind: %s\nmetadata: {%s, annotations: {argocd.argoproj.io/sync-wave: '%d'}}\n%s\n"
		documents = append(documents, fmt.Sprintf(format, apiVersion, kind, metadata, wave, body))
	}
	const capsule = "capsule.clastix.io/v1beta2"
	add(2, capsule, "ResourcePool", "name: shared",
		`spec: {selectors: [{matchLabels: {pool: shared}}], quota: {hard: {requests.cpu: "1000"}}}`)
	names := generateNames("team", tenants)
	for _, name := range names {
		add(0, capsule, "Tenant", "name: "+name, "spec: {owners: [{kind: User, name: "+name+"-owner}]}")
		add(1, "v1", "Namespace", "name: "+name+", labels: {pool: shared, capsule.clastix.io/tenant: "+name+"}", "")
		add(3, capsule, "ResourcePoolClaim", "name: compute, namespace: "+name, `spec: {pool: shared, claim: {requests.cpu: "2"}}`)
	}
	for i, name := range generateNames("settings", configMaps) {
		add(4, "v1", "ConfigMap", "name: "+name+", namespace: "+names[i%tenants], "data: {level: info, name: "+name+"}")
	}
	return documents
}

func listSyncImplementations() []implementation {
	if _, found := harness.FindArgoCD(); found {
		return []implementation{capstan, argoCD, argoCDNoWaveDelay}
	}
	return []implementation{capstan}
}

func compareSync(b *testing.B, documents []string, implementations ...implementation) {
	repo := harness.NewRepo(b)
	repo.Commit(b, harness.Files{"platform.yaml": strings.Join(documents, "---\n")})

	var all results
	for run := range getRunCount(b) {
		for _, impl := range implementations {
			b.Run(fmt.Sprintf("%s/run=%d", impl, run+1), func(b *testing.B) {
				t := &benchmarkRun{B: b, cluster: harness.StartCluster(b, harness.Options{}), implementation: impl}
				all = append(all, t.measureFirstSync(repo))
			})
		}
	}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\tobjects\truns\tseconds\tms/object\tCPU s\tpeak MiB\ttimes capstan's time\tand memory\n", b.Name())
	getSeconds := func(r result) float64 { return r.seconds }
	getPeakMiB := func(r result) float64 { return r.peakMiB }
	for _, impl := range implementations {
		runs := all.filter("sync", impl)
		capstanRuns := all.filter("sync", capstan)
		if len(runs) == 0 {
			continue
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%.2f\t%.1f\t%.2f\t%.0f", impl, len(documents), len(runs), runs.median(getSeconds),
			1000*runs.median(getSeconds)/float64(len(documents)), runs.median(func(r result) float64 {
				return r.cpuSeconds
			}), runs.median(getPeakMiB))
		if len(capstanRuns) > 0 {
			fmt.Fprintf(table, "\t%.1f\t%.1f", runs.median(getSeconds)/capstanRuns.median(getSeconds),
				runs.median(getPeakMiB)/capstanRuns.median(getPeakMiB))
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintln(table)
	table.Flush()
}

// newKindThrottlePeriod is how long the API server slows down the creation of objects of a new kind.
const newKindThrottlePeriod = 5 * time.Second

func (t *benchmarkRun) measureFirstSync(repo *harness.Repo) result {
	var (
		processes []*harness.Process
		startTime time.Time
		idleCPU   float64
	)
	if t.implementation == capstan {
		time.Sleep(newKindThrottlePeriod)
		startTime = time.Now()
		// --watch keeps the process and its watches running, like Argo CD's, so that its usage can be read afterwards.
		sync := t.cluster.NewCommand("sync", "--name", "platform", "--repo", repo.URL(), "--prune",
			"--watch", "--timeout", waitTimeout.String()).Start(t)
		processes = append(processes, sync)
		for !strings.Contains(sync.Output(), "succeeded: Synced, Healthy") {
			if time.Since(startTime) > waitTimeout || strings.Contains(sync.Output(), "failed") {
				t.Fatal(sync.Output())
			}
			time.Sleep(10 * time.Millisecond)
		}
	} else {
		argo, _ := harness.FindArgoCD()
		if t.implementation == argoCDNoWaveDelay {
			argo.Env = []string{"ARGOCD_SYNC_WAVE_DELAY=0"}
		}
		processes = argo.Start(t, t.cluster)
		// The first Application populates Argo CD's cluster cache, which is excluded from the measurement.
		warmUp := harness.NewRepo(t)
		warmUp.Commit(t, harness.Files{"a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: warm-up}}"})
		t.syncApplication("warm-up", warmUp)
		time.Sleep(newKindThrottlePeriod)
		idleCPU, _ = t.sumUsage(processes)
		startTime = time.Now()
		t.syncApplication("platform", repo)
	}
	r := result{name: "sync", implementation: t.implementation, seconds: time.Since(startTime).Seconds()}
	r.cpuSeconds, r.peakMiB = t.sumUsage(processes)
	r.cpuSeconds -= idleCPU
	t.record(r)
	return r
}

func (t *benchmarkRun) syncApplication(name string, repo *harness.Repo) {
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationList"}}
	applications := harness.Watch[*unstructured.Unstructured](t, t.cluster.Client, list, client.MatchingFields{"metadata.name": name})
	t.cluster.MustApply(t, harness.BuildApplication(name, repo, "."))
	waitForCount(t, applications, 1, func(app *unstructured.Unstructured) bool {
		getStatusField := func(section, field string) string {
			value, _, _ := unstructured.NestedString(app.Object, "status", section, field)
			return value
		}
		return getStatusField("operationState", "phase") == "Succeeded" && getStatusField("sync", "status") == "Synced" &&
			getStatusField("health", "status") == "Healthy"
	})
}

// sumUsage adds up the CPU time and the peak memory of processes.
func (t *benchmarkRun) sumUsage(processes []*harness.Process) (cpuSeconds, peakMiB float64) {
	for _, process := range processes {
		used := t.readUsage(process.PID())
		cpuSeconds = cpuSeconds + used.cpuSeconds
		peakMiB = peakMiB + used.peakMiB
	}
	return cpuSeconds, peakMiB
}
