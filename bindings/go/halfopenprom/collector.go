// Package halfopenprom exports the metrics of a [halfopen.Registry] through the Prometheus client library.
//
//	prometheus.MustRegister(halfopenprom.NewCollector(registry))
package halfopenprom

import (
	"math"
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	halfopen "halfopen.dev/go"
)

// NewCollector creates a collector that reads registry on each scrape. It is an unchecked collector,
// because a reload can change the set of metrics. It therefore cannot be unregistered, and the
// collectors of two registries need a distinguishing label: see [prometheus.WrapRegistererWith].
func NewCollector(registry *halfopen.Registry) prometheus.Collector { return collector{registry} }

type collector struct{ registry *halfopen.Registry }

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	for _, family := range c.registry.Metrics() {
		converter := familyConverter{MetricFamily: family, buckets: map[float64]uint64{}}
		for _, row := range family.Rows {
			if metric, err := converter.convertRow(row); err != nil {
				metrics <- prometheus.NewInvalidMetric(converter.getDesc(nil), err)
			} else if metric != nil {
				metrics <- metric
			}
		}
	}
}

// A familyConverter converts the rows of one metric family to Prometheus metrics.
type familyConverter struct {
	halfopen.MetricFamily
	desc       *prometheus.Desc
	labelNames []string
	buckets    map[float64]uint64
	sum        float64
}

// convertRow returns the metric for row. For a histogram it returns nil until the last row.
func (c *familyConverter) convertRow(row halfopen.Row) (prometheus.Metric, error) {
	switch {
	case c.Kind == halfopen.MetricKindCounter:
		return prometheus.NewConstMetric(c.getDesc(row.LabelNames), prometheus.CounterValue, row.Value, row.LabelValues...)
	case c.Kind != halfopen.MetricKindHistogram:
		return prometheus.NewConstMetric(c.getDesc(row.LabelNames), prometheus.GaugeValue, row.Value, row.LabelValues...)
	case row.Suffix == "_bucket":
		upperBound, err := strconv.ParseFloat(row.LabelValues[slices.Index(row.LabelNames, "le")], 64)
		if !math.IsInf(upperBound, 1) {
			c.buckets[upperBound] = uint64(row.Value)
		}
		return nil, err
	case row.Suffix == "_sum":
		c.sum = row.Value
		return nil, nil
	default:
		buckets := c.buckets
		c.buckets = map[float64]uint64{}
		return prometheus.NewConstHistogram(c.getDesc(row.LabelNames), uint64(row.Value), c.sum, buckets, row.LabelValues...)
	}
}

func (c *familyConverter) getDesc(labelNames []string) *prometheus.Desc {
	if c.desc == nil || !slices.Equal(labelNames, c.labelNames) {
		c.desc, c.labelNames = prometheus.NewDesc(c.Name, c.Help, labelNames, nil), labelNames
	}
	return c.desc
}
