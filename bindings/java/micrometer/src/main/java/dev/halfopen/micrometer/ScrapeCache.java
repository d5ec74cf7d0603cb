package dev.halfopen.micrometer;

import dev.halfopen.MetricFamily;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Shares one read of the metrics among all meters of a scrape. Micrometer does not signal the start
 * of a scrape, so a second request for the same series is taken as one.
 */
final class ScrapeCache {
  /** The identity of one meter. */
  record Series(String name, Map<String, String> labels, MetricFamily.Kind kind, String help) {}

  private static final long MAX_IDLE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Supplier<List<MetricFamily>> source;
  private final Runnable onSeriesChange;
  private final Set<Series> servedSeries = new HashSet<>();
  private Map<Series, Double> values = Map.of();
  private long lastAccessNanos;

  /** {@code onSeriesChange} runs when a scrape finds that series were added or removed. */
  ScrapeCache(Supplier<List<MetricFamily>> source, Runnable onSeriesChange) {
    this.source = source;
    this.onSeriesChange = onSeriesChange;
  }

  /** Returns the value, or {@code defaultValue} if the series no longer exists. */
  synchronized double getValue(Series series, double defaultValue) {
    if (servedSeries.contains(series) || System.nanoTime() - lastAccessNanos > MAX_IDLE_NANOS) {
      Set<Series> previousSeries = values.keySet();
      if (!refreshValues().equals(previousSeries)) {
        onSeriesChange.run();
      }
    }
    servedSeries.add(series);
    lastAccessNanos = System.nanoTime();
    return values.getOrDefault(series, defaultValue);
  }

  /** Returns the current series, and expires the cache so that the next scrape reads again. */
  synchronized Set<Series> listSeries() {
    Set<Series> currentSeries = refreshValues();
    lastAccessNanos = System.nanoTime() - 2 * MAX_IDLE_NANOS;
    return currentSeries;
  }

  private Set<Series> refreshValues() {
    var newValues = new HashMap<Series, Double>();
    for (MetricFamily metric : source.get()) {
      for (MetricFamily.Row row : metric.rows()) {
        String name = metric.name() + row.suffix();
        newValues.put(new Series(name, row.labels(), metric.kind(), metric.help()), row.value());
      }
    }
    values = newValues;
    servedSeries.clear();
    return newValues.keySet();
  }
}
