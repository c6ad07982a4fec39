package ledgers

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/internal/kube/watchcache"
)

// assertEnqueued checks which owners were enqueued since the last call.
func (f *fixture) assertEnqueued(expected ...string) {
	f.t.Helper()
	if actual := sets.List(sets.New(f.requeues.ownerNames...)); !slices.Equal(actual, expected) {
		f.t.Errorf("enqueued owners = %v, expected %v", actual, expected)
	}
	f.requeues.ownerNames = nil
}

func TestRelabelledNamespaceMovesUsageBetweenLimits(t *testing.T) {
	f := newFixture(t, 5)
	wind := newWidgetLimit("wind", 5)
	f.mustSync(wind)
	f.mustSync(newWidgetLimit("hydro", 5))
	f.requeues.ownerNames = nil

	f.deliverWidget(newWidget("a", "3"))
	f.assertEnqueued("solar")
	f.mustSync(f.limit)
	f.assertLedger(f.limit, 1)

	f.labelNamespace("dev", "solar", "4")
	f.assertEnqueued()

	f.labelNamespace("dev", "wind", "5")
	f.assertEnqueued("solar", "wind")
	f.deliverWidget(newWidget("b", "6"))
	f.assertEnqueued("wind")
	f.mustSync(f.limit)
	f.mustSync(wind)
	f.assertLedger(f.limit, 0)
	f.assertLedger(wind, 2)
}

func TestRelistRemovesMissingObjects(t *testing.T) {
	f := newFixture(t, 5)
	f.deliverWidget(newWidget("a", "3"))
	f.deliverWidget(newWidget("b", "4"))
	f.mustSync(f.limit)
	f.assertLedger(f.limit, 2)

	f.watches.watchers[widgetWatchKey].OnList([]watchcache.Object{newWidget("b", "4")}, "5")
	f.mustSync(f.limit)
	f.assertLedger(f.limit, 1)
}

func TestRemovingLastLimitStopsWatches(t *testing.T) {
	f := newFixture(t, 5)
	f.watches.removeStatesExcept(f.limit.OwnerRef(), nil)
	m := f.watches
	if len(m.watchers)+len(m.states)+len(m.statesByNamespace)+len(m.statesBySelectorKey) > 0 {
		t.Errorf("watchManager = %+v, expected empty maps", m)
	}
}
