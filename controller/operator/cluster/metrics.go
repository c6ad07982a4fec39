package cluster

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// A Gauge is a metric family that is computed from the View on each scrape, so a series is never stale and disappears with its
// object.
type Gauge struct{ desc *prometheus.Desc }

// NewGauge declares a gauge.
func NewGauge(name, help string, labels ...string) Gauge {
	return Gauge{prometheus.NewDesc(name, help, labels, nil)}
}

// A MetricSink receives series.
type MetricSink chan<- prometheus.Metric

// Set reports one series.
func (s MetricSink) Set(g Gauge, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(g.desc, prometheus.GaugeValue, value, labels...)
}

// SetConditions reports, for each type, 1 if that condition is True and otherwise
// 0. The type is the gauge's last label.
func (s MetricSink) SetConditions(g Gauge, conditions []metav1.Condition, types []string, labels ...string) {
	for _, name := range types {
		value := 0.0
		if meta.IsStatusConditionTrue(conditions, name) {
			value = 1
		}
		s.Set(g, value, append(slices.Clip(labels), name)...)
	}
}

// RegisterCollector calls collect on each scrape of the leader. Other replicas report nothing, so that a sum over replicas
// counts each object once.
func (c *Cluster) RegisterCollector(collect func(MetricSink)) error {
	return metrics.Registry.Register(leaderCollector{c.Elected(), collect})
}

type leaderCollector struct {
	elected <-chan struct{}
	collect func(MetricSink)
}

func (leaderCollector) Describe(chan<- *prometheus.Desc) {}

func (c leaderCollector) Collect(series chan<- prometheus.Metric) {
	select {
	case <-c.elected:
		c.collect(series)
	default:
	}
}
