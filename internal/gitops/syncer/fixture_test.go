package syncer

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

const testTimeout = 5 * time.Minute

// fixture runs a Syncer on a fake clock against an in-process API server that serves ConfigMaps.
// The health of a ConfigMap is its status.health, which each apply sets to its data.health.
type fixture struct {
	t       *testing.T
	syncer  *Syncer
	watcher *watcher
	clock   *clocktesting.FakeClock
	start   time.Time

	mu              sync.Mutex
	objects         map[string]*unstructured.Unstructured
	resourceVersion int
	// failures has the HTTP status with which each apply of a name fails.
	failures map[string]int
	// applyTimes has the time since start of each apply of a name, dry runs excluded.
	applyTimes map[string][]time.Duration
}

// newFixture starts the plan of a commit that has manifests.
func newFixture(t *testing.T, manifests ...string) *fixture {
	t.Helper()
	f := &fixture{
		t:          t,
		start:      time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		objects:    map[string]*unstructured.Unstructured{},
		failures:   map[string]int{},
		applyTimes: map[string][]time.Duration{},
	}
	f.clock = clocktesting.NewFakeClock(f.start)

	var err error
	options := Options{Name: "test", Namespace: "default", Timeout: testTimeout, GetHealth: getTestHealth, Observer: f, Clock: f.clock}
	f.syncer, err = New(&rest.Config{Host: "http://cluster.invalid", Transport: f}, options)
	if err != nil {
		t.Fatal(err)
	}
	scope := watchScope{kind: configMapKind}
	f.watcher = f.syncer.watches.newWatcher(scope)
	f.watcher.stop = func() {}
	f.resourceVersion = 1
	f.watcher.OnList(nil, "1")
	f.syncer.watches.running[scope] = f.watcher

	objects, err := manifest.Parse("all.yaml", []byte("---\n"+strings.Join(manifests, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	if err := f.syncer.startPlan(t.Context(), source.Snapshot{Commit: "1", Objects: objects}); err != nil {
		t.Fatal(err)
	}
	return f
}

func buildConfigMap(name string, wave int, initialHealth health.HealthStatusCode) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", annotations: {argocd.argoproj.io/sync-wave: '" +
		strconv.Itoa(wave) + "'}}, data: {value: desired, health: " + string(initialHealth) + "}}"
}

func getTestHealth(object *unstructured.Unstructured) *health.HealthStatus {
	status, _, _ := unstructured.NestedString(object.Object, "status", "health")
	return &health.HealthStatus{Status: health.HealthStatusCode(status)}
}

// OnWrite implements Observer.
func (f *fixture) OnWrite(Object) {}

// OnReport implements Observer.
func (f *fixture) OnReport(Report) {}

// RoundTrip implements http.RoundTripper.
func (f *fixture) RoundTrip(request *http.Request) (*http.Response, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var body any
	code := http.StatusOK
	switch {
	case request.URL.Path == "/api/v1":
		body = metav1.APIResourceList{APIResources: []metav1.APIResource{{Name: "configmaps", Kind: "ConfigMap", Namespaced: true}}}
	case request.Method == http.MethodPatch:
		body, code = f.serveApply(request)
	default:
		code = http.StatusNotFound
	}

	recorder := httptest.NewRecorder()
	recorder.Header().Set("Content-Type", "application/json")
	recorder.WriteHeader(code)
	if code != http.StatusOK {
		body = metav1.Status{APIVersion: "v1", Kind: "Status", Status: metav1.StatusFailure, Code: int32(code), Message: http.StatusText(code)}
	}
	err := json.NewEncoder(recorder).Encode(body)
	return recorder.Result(), err
}

func (f *fixture) serveApply(request *http.Request) (*unstructured.Unstructured, int) {
	name := path.Base(request.URL.Path)
	isDryRun := request.URL.Query().Has("dryRun")
	if !isDryRun {
		f.applyTimes[name] = append(f.applyTimes[name], f.getElapsed())
	}
	if code := f.failures[name]; code != 0 {
		return nil, code
	}

	object := &unstructured.Unstructured{}
	if err := json.NewDecoder(request.Body).Decode(object); err != nil {
		return nil, http.StatusBadRequest
	}
	initialHealth, _, _ := unstructured.NestedString(object.Object, "data", "health")
	object.Object["status"] = map[string]any{"health": initialHealth}
	if !isDryRun {
		f.storeObject(object)
	}
	return object, http.StatusOK
}

func (f *fixture) storeObject(object *unstructured.Unstructured) {
	f.resourceVersion++
	object.SetResourceVersion(strconv.Itoa(f.resourceVersion))
	f.objects[object.GetName()] = object
}

// setField changes a stored object as another writer would, and delivers the watch event.
func (f *fixture) setField(name, value string, fieldPath ...string) {
	f.t.Helper()
	object := f.objects[name]
	if err := unstructured.SetNestedField(object.Object, value, fieldPath...); err != nil {
		f.t.Fatal(err)
	}
	f.storeObject(object)
	f.watcher.OnEvent(object.DeepCopy(), false)
}

func (f *fixture) setHealth(name string, status health.HealthStatusCode) {
	f.t.Helper()
	f.setField(name, string(status), "status", "health")
}

func (f *fixture) getElapsed() time.Duration {
	return f.clock.Since(f.start)
}

func (f *fixture) reconcile() Report {
	return f.syncer.reconcile(f.t.Context(), f.t.Context())
}

// advanceToRequeue sets the clock to the time for which the last reconcile requested the next one.
func (f *fixture) advanceToRequeue() {
	f.t.Helper()
	next := f.syncer.timer.next
	if !next.After(f.clock.Now()) {
		f.t.Fatalf("after %v, the requeue time %v is not in the future", f.getElapsed(), next)
	}
	f.clock.SetTime(next)
}

// reconcileUntilDone reconciles at each requested time, and returns the first report that is not Progressing.
func (f *fixture) reconcileUntilDone() Report {
	f.t.Helper()
	for f.getElapsed() <= testTimeout {
		if report := f.reconcile(); report.State != Progressing {
			return report
		}
		f.advanceToRequeue()
	}
	f.t.Fatalf("the sync is still Progressing after %v", f.getElapsed())
	return Report{}
}

// assertResult checks the state, reason and time with which the sync ends.
func (f *fixture) assertResult(state State, reason Reason, elapsed time.Duration) {
	f.t.Helper()
	report := f.reconcileUntilDone()
	if report.State != state || report.Reason != reason || f.getElapsed() != elapsed {
		f.t.Errorf("the sync is %s (%s: %s) after %v, expected %s (%s) after %v",
			report.State, report.Reason, report.Message, f.getElapsed(), state, reason, elapsed)
	}
}
