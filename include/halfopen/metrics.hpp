// Metrics as generic rows, which an exporter can forward without knowing their names.

#ifndef HALFOPEN_METRICS_HPP
#define HALFOPEN_METRICS_HPP

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "abi.hpp"

namespace halfopen {

/// The type of a metric. A histogram's rows are named as in Prometheus.
enum class MetricKind : halfopen_metric_kind {
  counter = HALFOPEN_METRIC_COUNTER,
  gauge = HALFOPEN_METRIC_GAUGE,
  histogram = HALFOPEN_METRIC_HISTOGRAM,
};

/// One series of a metric.
struct Row {
  /// The suffix of the family's name. Empty, except in a histogram.
  std::string suffix;
  /// Label names and values. The values may contain user input, and are not escaped.
  std::vector<std::pair<std::string, std::string>> labels;
  /// Durations are in seconds, and rates are from 0 to 1.
  double value;
};

/// One metric, with a row for each series.
struct MetricFamily {
  std::string name, help;
  MetricKind kind;
  std::vector<Row> rows;
};

namespace detail {

inline std::vector<Row> read_rows(const halfopen_metrics *metrics, std::size_t family_index) {
  std::vector<Row> rows;
  while (auto raw =
             read_struct<halfopen_row>(halfopen_metrics_row, metrics, family_index, rows.size())) {
    Row row{to_string(raw->suffix), {}, raw->value};
    halfopen_text name, value;
    while (halfopen_metrics_get_label(metrics, family_index, rows.size(), row.labels.size(), &name,
                                      &value) == HALFOPEN_OK) {
      row.labels.emplace_back(to_string(name), to_string(value));
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

inline std::vector<MetricFamily> read_families(const halfopen_metrics *metrics) {
  std::vector<MetricFamily> families;
  while (auto raw = read_struct<halfopen_metric_family>(halfopen_metrics_family, metrics,
                                                        families.size())) {
    families.push_back({to_string(raw->name), to_string(raw->help), MetricKind{raw->kind},
                        read_rows(metrics, families.size())});
  }
  return families;
}

}  // namespace detail

}  // namespace halfopen

#endif  // HALFOPEN_METRICS_HPP
