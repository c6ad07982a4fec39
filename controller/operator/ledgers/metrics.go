package ledgers

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/capstan-gitops/capstan/controller/operator/cluster"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
)

var (
	holdsGauge = cluster.NewGauge("capstan_ledger_holds", "Admitted requests whose objects have not been counted yet.",
		"ledger", "kind", "target_namespace", "name")

	writesTotal = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
		Name: "capstan_ledger_writes_total",
		Help: "Attempts to write a ledger, one for each batch.",
	})
	conflictsTotal = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
		Name: "capstan_ledger_conflicts_total",
		Help: "Writes to a ledger that conflicted with another write, and were retried.",
	})
	expiredHoldsTotal = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
		Name: "capstan_ledger_expired_holds_total",
		Help: "Holds for requests that were admitted here and then failed elsewhere.",
	})
	denialsTotal = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "capstan_ledger_refusals_total",
		Help: "Requests that a limit denied, by the kind that declares it. Dry runs are not counted.",
	}, []string{"kind", "reason"})
)

func (c *Controller) collectMetrics(sink cluster.MetricSink) {
	for _, stored := range ledger.Ledgers.List(c.View) {
		owner := stored.Spec.DeclaredBy
		sink.Set(holdsGauge, float64(len(stored.Spec.Holds)), stored.Name, owner.Kind, owner.Namespace, owner.Name)
	}
}
