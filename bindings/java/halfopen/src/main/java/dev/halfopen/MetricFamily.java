package dev.halfopen;

import dev.halfopen.Structs.MetricFamilyStruct;
import dev.halfopen.Structs.RowStruct;
import dev.halfopen.Structs.TextStruct;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The current value of one registry metric.
 *
 * @param name the metric's name, such as "halfopen_breaker_state"
 * @param help a description of the metric
 * @param kind the metric type
 * @param rows one row per series; the set of series can change between reads
 */
public record MetricFamily(String name, String help, Kind kind, List<Row> rows) {

  /** The metric type. */
  public enum Kind {
    /** A value that only increases. */
    COUNTER,
    /** A value that increases and decreases. */
    GAUGE,
    /** The Prometheus series {@code _bucket} (cumulative), {@code _sum} and {@code _count}. */
    HISTOGRAM
  }

  /**
   * The value of one series.
   *
   * @param suffix appended to the metric's name; empty except in a histogram
   * @param labels the values are user-supplied text, and are not escaped
   * @param value durations are in seconds, and rates are from 0 to 1
   */
  public record Row(String suffix, Map<String, String> labels, double value) {}

  /** Decodes a {@code halfopen_metrics}. */
  static List<MetricFamily> readAll(long metrics) {
    return Stream.iterate(0, index -> index + 1)
        .map(index ->
            NativeFunction.METRICS_FAMILY.callForStruct(
                MetricFamilyStruct.TYPE, family -> decode(family, metrics, index), metrics, index))
        .takeWhile(Optional::isPresent)
        .map(Optional::orElseThrow)
        .toList();
  }

  private static MetricFamily decode(MemorySegment family, long metrics, long familyIndex) {
    return new MetricFamily(
        TextStruct.decode(MetricFamilyStruct.NAME.get(family)),
        TextStruct.decode(MetricFamilyStruct.HELP.get(family)),
        Kind.values()[MetricFamilyStruct.KIND.get(family)],
        readRows(metrics, familyIndex, MetricFamilyStruct.ROWS.get(family)));
  }

  private static List<Row> readRows(long metrics, long familyIndex, long rowCount) {
    var rows = new ArrayList<Row>();
    try (var scratch = Scratch.open()) {
      MemorySegment row = RowStruct.TYPE.allocate(scratch);
      MemorySegment name = TextStruct.TYPE.allocate(scratch);
      MemorySegment value = TextStruct.TYPE.allocate(scratch);
      for (long rowIndex = 0; rowIndex < rowCount; rowIndex++) {
        NativeFunction.METRICS_ROW.call(metrics, familyIndex, rowIndex, row.address());
        var labels = new LinkedHashMap<String, String>();
        for (int labelIndex = 0; labelIndex < RowStruct.LABELS.get(row); labelIndex++) {
          NativeFunction.METRICS_GET_LABEL.call(
              metrics, familyIndex, rowIndex, labelIndex, name.address(), value.address());
          labels.put(TextStruct.decode(name), TextStruct.decode(value));
        }
        String suffix = TextStruct.decode(RowStruct.SUFFIX.get(row));
        rows.add(new Row(suffix, Collections.unmodifiableMap(labels), RowStruct.VALUE.get(row)));
      }
    }
    return Collections.unmodifiableList(rows);
  }
}
