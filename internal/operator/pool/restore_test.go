package pool

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// reconcileWithBackup converges pool p and stores its annotation, as the controller does.
func (f *fixture) reconcileWithBackup() {
	f.converge()
	if backup := ComputeDesiredState(f.View, "p", Options{Now: f.now}).Backup; backup != nil {
		f.Put(Pools, backup.Annotate(f.getPool("p")))
	}
	f.converge()
}

// newRestoreTarget returns a cluster that has only the namespaces, a day after source.
func newRestoreTarget(source *fixture) *fixture {
	target := newFixture(source.t)
	target.uidCount = source.uidCount
	target.now = source.now.Add(24 * time.Hour)
	return target
}

// restorePool creates pool p of source with a new UID and no status.
func (f *fixture) restorePool(source *fixture) *v1beta2.ResourcePool {
	original := source.getPool("p")
	restored := &v1beta2.ResourcePool{ObjectMeta: f.newObjectMeta("", "p"), Spec: original.Spec}
	restored.Annotations = original.Annotations
	f.Put(Pools, restored)
	return restored
}

func (f *fixture) restoreClaim(source *fixture, key string) {
	original := source.getClaim(key)
	f.Put(Claims, &v1beta2.ResourcePoolClaim{ObjectMeta: f.newObjectMeta(original.Namespace, original.Name), Spec: original.Spec})
}

func (f *fixture) getGrants() map[string]string {
	grants := map[string]string{}
	for namespace, byName := range indexGrantsByName(&f.getPool("p").Status) {
		for name, grant := range byName {
			grants[namespace+"/"+name] = formatAmounts(grant)
		}
	}
	return grants
}

func (f *fixture) assertGrants(expected map[string]string) {
	f.t.Helper()
	if diff := cmp.Diff(expected, f.getGrants()); diff != "" {
		f.t.Fatalf("grants (-expected +actual):\n%s", diff)
	}
}

// newContendedPool returns a pool of 4 in which a/running holds 3 and b/waiting waits for 3.
func newContendedPool(t *testing.T) *fixture {
	f := newFixture(t)
	f.addPool("p", "cpu=4")
	f.addClaim("a/running", "p", "cpu=3")
	f.addClaim("b/waiting", "p", "cpu=3")
	f.reconcileWithBackup()
	return f
}

func TestRestoreInAnyOrderKeepsGrantsAndQueue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := newFixture(t)
		source.addPool("p", "cpu=10 pods=10", rapid.SampledFrom([]string{"", orderedQueueSpec}).Draw(t, "spec"))
		var keys []string
		drawAmounts := func() string {
			return fmt.Sprintf("cpu=%d pods=%d", rapid.IntRange(0, 7).Draw(t, "cpu"), rapid.IntRange(0, 4).Draw(t, "pods"))
		}
		for i := range rapid.IntRange(2, 7).Draw(t, "claimCount") {
			keys = append(keys, fmt.Sprintf("%s/c%d", rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "namespace"), i))
			source.addClaim(keys[i], "p", drawAmounts())
			source.reconcileWithBackup()
		}
		source.resizeClaim(rapid.SampledFrom(keys).Draw(t, "resized"), drawAmounts())
		source.reconcileWithBackup()

		target := newRestoreTarget(source)
		for _, key := range rapid.Permutation(append(slices.Clone(keys), "pool")).Draw(t, "order") {
			if key == "pool" {
				target.restorePool(source)
			} else {
				target.restoreClaim(source, key)
			}
			if rapid.Bool().Draw(t, "annotationStored") {
				target.reconcileWithBackup()
			} else {
				target.converge()
			}
			if target.getPool("p") != nil {
				target.assertGrants(source.getGrants())
				assertNotOvercommitted(t, target)
			}
		}
		assertConverged(t, target)

		// The queue order outlasts the timeout, and decides who gets released capacity.
		target.now = target.now.Add(2 * restoreTimeout)
		deleted := rapid.SampledFrom(keys).Draw(t, "deleted")
		for _, f := range []*fixture{source, target} {
			f.deleteClaim(deleted)
			f.reconcileWithBackup()
		}
		target.assertGrants(source.getGrants())
	})
}

func TestRestoredGrantExpiresExceptForUsage(t *testing.T) {
	source := newContendedPool(t)
	target := newRestoreTarget(source)
	target.restorePool(source)
	target.restoreClaim(source, "b/waiting")
	target.reconcileWithBackup()
	target.assertQuota("a", "p", "cpu=3")
	target.assertContains(target.getPoolReadyCondition("p").Message, "not restored yet", "claim a/running")
	if delay := target.reconcileOnce("p").RequeueAfter; delay <= 0 || delay > restoreTimeout {
		t.Errorf("RequeueAfter is %s, expected the time until restoreTimeout", delay)
	}

	target.setUsage("a", "cpu=2")
	target.now = target.now.Add(restoreTimeout)
	target.reconcileWithBackup()
	target.assertClaimStates("b/waiting", v1beta2.ReasonPoolExhausted)
	target.assertAvailable("p", "cpu=2")
	target.setUsage("a", "")
	target.reconcileWithBackup()
	target.assertGrants(map[string]string{"b/waiting": "cpu=3"})
}

func TestRestoreKeepsDrainingCapacity(t *testing.T) {
	source := newContendedPool(t)
	source.setUsage("a", "cpu=3")
	source.deleteClaim("a/running")
	source.reconcileWithBackup()

	target := newRestoreTarget(source)
	target.restoreClaim(source, "b/waiting")
	target.restorePool(source)
	target.reconcileOnce("p")
	target.setUsage("a", "cpu=3")
	target.reconcileWithBackup()
	target.assertClaimStates("b/waiting", v1beta2.ReasonPoolExhausted)
	target.assertAvailable("p", "cpu=1")
}

func TestRestoreBeforeTheNamespaceExists(t *testing.T) {
	source := newContendedPool(t)
	target := newRestoreTarget(source)
	target.Remove(view.Namespaces, view.Namespaces.Get(target.View, "", "a"))
	target.restorePool(source)
	target.restoreClaim(source, "b/waiting")
	target.reconcileWithBackup()
	target.addNamespace("a", "solar")
	target.restoreClaim(source, "a/running")
	target.reconcileWithBackup()
	target.assertClaimStates("a/running", v1beta2.ReasonUnused, "b/waiting", v1beta2.ReasonPoolExhausted)
}

func TestRestoreFromStatusWithoutAnnotation(t *testing.T) {
	source := newContendedPool(t)
	target := newRestoreTarget(source)
	restored := target.restorePool(source)
	restored.Annotations = nil
	restored.Status = source.getPool("p").Status
	target.Put(Pools, restored)
	for _, key := range []string{"b/waiting", "a/running"} {
		target.restoreClaim(source, key)
		target.reconcileWithBackup()
	}
	target.assertClaimStates("a/running", v1beta2.ReasonUnused, "b/waiting", v1beta2.ReasonPoolExhausted)
}

func TestRestoreNeverExceedsHard(t *testing.T) {
	f := newFixture(t)
	restored := f.addPool("p", "cpu=4")
	metav1.SetMetaDataAnnotation(&restored.ObjectMeta, v1beta2.AnnotationGrants, `{"poolUID": "previous", "draining": {"c": {"cpu": "9"}},
		"grants": {"a": {"negative": {"cpu": "-5"}, "x": {"cpu": "3"}}, "b": {"unknown": {"pods": "1"}, "y": {"cpu": "2"}}}}`)
	f.reconcileOnce("p")
	f.assertGrants(map[string]string{"a/x": "cpu=3"})
	f.assertEqual("used", formatAmounts(f.getPool("p").Status.Allocation.Used), "cpu=4")
}

func TestInvalidAnnotationFailsARestoredPool(t *testing.T) {
	f := newFixture(t)
	restored := f.addPool("p", "cpu=4")
	metav1.SetMetaDataAnnotation(&restored.ObjectMeta, v1beta2.AnnotationGrants, `{"grants":`)
	f.addClaim("b/waiting", "p", "cpu=3")
	f.reconcileWithBackup()
	f.assertContains(f.getPoolReadyCondition("p").Message, v1beta2.AnnotationGrants, "is invalid")
	f.assertGrants(map[string]string{})
}

func TestPoolIsRestoringUntilItsAnnotationIsReplaced(t *testing.T) {
	source := newContendedPool(t)
	target := newRestoreTarget(source)
	target.restorePool(source)
	isRestoring := func() bool { return ComputeDesiredState(target.View, "p", Options{Now: target.now}).IsRestoring }
	target.converge()
	if !isRestoring() {
		t.Error("IsRestoring is false with the annotation of the source, expected true")
	}
	target.reconcileWithBackup()
	if isRestoring() {
		t.Error("IsRestoring is true with the pool's own annotation, expected false")
	}
}

func TestRecreatedClaimDoesNotInheritAGrant(t *testing.T) {
	source := newContendedPool(t)
	target := newRestoreTarget(source)
	target.restorePool(source)
	target.restoreClaim(source, "a/running")
	target.restoreClaim(source, "b/waiting")
	target.reconcileWithBackup()
	for _, f := range []*fixture{source, target} {
		f.addClaim("a/running", "p", "cpu=3")
		f.reconcileWithBackup()
		f.assertGrants(map[string]string{"b/waiting": "cpu=3"})
	}
}

func TestLargeBackupFitsInAnAnnotation(t *testing.T) {
	for name, tc := range map[string]struct {
		claimCount, hashCount int
		expectedGrantCount    int
		expectedDraining      string
	}{
		"short names are all kept":            {claimCount: 6000, hashCount: 1, expectedGrantCount: 6000, expectedDraining: "nothing"},
		"long names are reduced to their sum": {claimCount: 3000, hashCount: 12, expectedDraining: "pods=3k"},
	} {
		t.Run(name, func(t *testing.T) {
			backup := Backup{PoolUID: "1", Grants: map[string]map[string]amounts{"a": {}, "b": {"web": parseAmounts("pods=1")}}}
			for i := range tc.claimCount {
				var claimName []byte
				for j := range tc.hashCount {
					claimName = fmt.Appendf(claimName, "%.10x", sha256.Sum256(fmt.Appendf(nil, "%d/%d", i, j)))
				}
				backup.Grants["a"][string(claimName)] = parseAmounts("pods=1")
			}
			annotated := backup.Annotate(&v1beta2.ResourcePool{})
			if size := len(annotated.Annotations[v1beta2.AnnotationGrants]); size > maxBackupBytes {
				t.Errorf("the annotation has %d bytes, expected at most %d", size, maxBackupBytes)
			}
			decoded, err := decodeBackup(annotated)
			if err != nil {
				t.Fatal(err)
			}
			if len(decoded.Grants["a"]) != tc.expectedGrantCount || len(decoded.Grants["b"]) != 1 {
				t.Errorf("a has %d grants and b has %d, expected %d and 1", len(decoded.Grants["a"]), len(decoded.Grants["b"]), tc.expectedGrantCount)
			}
			if actual := formatAmounts(decoded.Draining["a"]); actual != tc.expectedDraining {
				t.Errorf("draining is %s, expected %s", actual, tc.expectedDraining)
			}
		})
	}
}
