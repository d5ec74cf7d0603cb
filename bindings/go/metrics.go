package halfopen

// #include <halfopen.h>
// #cgo noescape halfopen_metrics_row
// #cgo nocallback halfopen_metrics_row
import "C"

import "runtime"

// A MetricKind is a Prometheus metric type.
type MetricKind uint32

// The kinds of metric.
const (
	MetricKindCounter   MetricKind = C.HALFOPEN_METRIC_COUNTER   // The value never decreases.
	MetricKindGauge     MetricKind = C.HALFOPEN_METRIC_GAUGE     // The value may increase or decrease.
	MetricKindHistogram MetricKind = C.HALFOPEN_METRIC_HISTOGRAM // Each series has rows "_bucket" (cumulative, by "le"), "_sum" and then "_count".
)

// A MetricFamily is one metric, such as "halfopen_breaker_state", with all its series.
type MetricFamily struct {
	Name, Help string
	Kind       MetricKind
	Rows       []Row
}

// A Row is one sample of a metric.
type Row struct {
	// Suffix follows the metric's name. It is empty, except in a histogram.
	Suffix string
	// LabelValues correspond to LabelNames. They are unescaped user input.
	LabelNames, LabelValues []string
	// Value is in seconds for a duration, and from 0 to 1 for a rate.
	Value float64
}

// Metrics returns every metric as generic rows, for an exporter. It does not block calls.
func (r *Registry) Metrics() (families []MetricFamily) {
	metrics := r.collectMetrics()
	defer C.halfopen_metrics_free(metrics)
	family := C.halfopen_metric_family{size: C.sizeof_halfopen_metric_family}
	for i := C.size_t(0); C.halfopen_metrics_family(metrics, i, &family) == C.HALFOPEN_OK; i++ {
		metric := MetricFamily{copyText(family.name), copyText(family.help), MetricKind(family.kind), make([]Row, family.rows)}
		for j := range metric.Rows {
			metric.Rows[j] = readRow(metrics, i, C.size_t(j))
		}
		families = append(families, metric)
	}
	return families
}

func readRow(metrics *C.halfopen_metrics, family, rowIndex C.size_t) Row {
	native := C.halfopen_row{size: C.sizeof_halfopen_row}
	panicOnError(C.halfopen_metrics_row(metrics, family, rowIndex, &native))
	row := Row{copyText(native.suffix), make([]string, native.labels), make([]string, native.labels), float64(native.value)}
	for i := range row.LabelNames {
		row.LabelNames[i], row.LabelValues[i] = copyText(native.label_names[i]), copyText(native.label_values[i])
	}
	return row
}

// PrometheusText returns every metric in the Prometheus text format, version 0.0.4.
func (r *Registry) PrometheusText() string {
	metrics := r.collectMetrics()
	defer C.halfopen_metrics_free(metrics)
	var text C.halfopen_text
	panicOnError(C.halfopen_metrics_prometheus_text(metrics, &text))
	return copyText(text)
}

func (r *Registry) collectMetrics() (metrics *C.halfopen_metrics) {
	panicOnError(C.halfopen_registry_metrics(r.native, &metrics))
	runtime.KeepAlive(r)
	return metrics
}
