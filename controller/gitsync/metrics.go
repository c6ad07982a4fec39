package gitsync

import (
	"cmp"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/capstan-gitops/capstan/api/gitsync/v1alpha1"
	"github.com/capstan-gitops/capstan/api/v1beta2"
)

var (
	statusGauge = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "capstan_gitsync_status", Help: "Always 1. The labels describe the status of a GitSync.",
	}, []string{"namespace", "name", "ready", "reason", "sync", "health"})
	objectsGauge = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "capstan_gitsync_objects", Help: "Objects that a GitSync manages.",
	}, []string{"namespace", "name"})
	writesCounter = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "capstan_gitsync_writes_total", Help: "Objects that a GitSync has created, updated or pruned.",
	}, []string{"namespace", "name", "action"})
)

func exportStatus(name types.NamespacedName, status v1alpha1.GitSyncStatus) {
	ready := cmp.Or(meta.FindStatusCondition(status.Conditions, v1beta2.ConditionReady), &metav1.Condition{})
	statusGauge.DeletePartialMatch(buildMetricLabels(name))
	statusGauge.WithLabelValues(name.Namespace, name.Name, string(ready.Status), ready.Reason, status.Sync, status.Health).Set(1)
	objectsGauge.With(buildMetricLabels(name)).Set(float64(status.Objects))
}

func deleteMetrics(name types.NamespacedName) {
	statusGauge.DeletePartialMatch(buildMetricLabels(name))
	objectsGauge.DeletePartialMatch(buildMetricLabels(name))
	writesCounter.DeletePartialMatch(buildMetricLabels(name))
}

func buildMetricLabels(name types.NamespacedName) prometheus.Labels {
	return prometheus.Labels{"namespace": name.Namespace, "name": name.Name}
}
