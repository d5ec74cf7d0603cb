package dev.halfopen.micrometer;

import dev.halfopen.EventSubscription;
import dev.halfopen.MetricFamily;
import dev.halfopen.Registry;
import dev.halfopen.micrometer.ScrapeCache.Series;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/**
 * Exposes a registry's metrics as Micrometer meters, with dots instead of underscores in names.
 *
 * {@snippet :
 * new HalfopenMetrics(registry).bindTo(meterRegistry);
 * }
 *
 * <p>A daemon thread adds and removes meters to match the current series: shortly after an event, a
 * load or a scrape that detects a change, and every 15 s. {@link #close} removes all meters and
 * unsubscribes from the registry.
 */
public final class HalfopenMetrics implements MeterBinder, AutoCloseable {
  /** All events within this interval cause one update. */
  private static final long DEBOUNCE_MILLIS = 250;

  private static final long UPDATE_INTERVAL_MILLIS = 15_000;

  private final Supplier<List<MetricFamily>> source;
  private final List<Binding> bindings = new ArrayList<>();
  private final List<EventSubscription> subscriptions = new ArrayList<>();
  private final AtomicBoolean isUpdateScheduled = new AtomicBoolean();
  private final ScheduledThreadPoolExecutor updater =
      new ScheduledThreadPoolExecutor(
          1,
          Thread.ofPlatform().name("halfopen-micrometer").daemon().factory(),
          new ThreadPoolExecutor.DiscardPolicy());

  /** Subscribes to {@code registry}, which must not be closed. */
  public HalfopenMetrics(Registry registry) {
    this(registry::metrics);
    subscriptions.add(registry.onEvent(_ -> scheduleUpdate()));
    subscriptions.add(registry.onLoad(_ -> scheduleUpdate()));
  }

  HalfopenMetrics(Supplier<List<MetricFamily>> source) {
    this.source = source;
  }

  @Override
  public synchronized void bindTo(MeterRegistry meters) {
    if (updater.isShutdown()) {
      throw new IllegalStateException("this HalfopenMetrics is closed");
    }
    if (bindings.isEmpty()) {
      updater.scheduleWithFixedDelay(
          this::scheduleUpdate,
          UPDATE_INTERVAL_MILLIS,
          UPDATE_INTERVAL_MILLIS,
          TimeUnit.MILLISECONDS);
    }
    var binding =
        new Binding(meters, new ScrapeCache(source, this::scheduleUpdate), new HashMap<>());
    bindings.add(binding);
    binding.updateMeters();
  }

  @Override
  public synchronized void close() {
    subscriptions.forEach(EventSubscription::close);
    updater.shutdownNow();
    bindings.forEach(binding -> binding.retainMeters(Set.of()));
    bindings.clear();
  }

  private void scheduleUpdate() {
    if (isUpdateScheduled.compareAndSet(false, true)) {
      updater.schedule(this::updateBindings, DEBOUNCE_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  private synchronized void updateBindings() {
    isUpdateScheduled.set(false);
    bindings.forEach(Binding::updateMeters);
  }

  /**
   * The meters in one Micrometer registry. They reference {@code cache} weakly, so this retains it.
   */
  private record Binding(
      MeterRegistry meters, ScrapeCache cache, Map<Series, Meter> metersBySeries) {
    void updateMeters() {
      Set<Series> currentSeries = cache.listSeries();
      retainMeters(currentSeries);
      currentSeries.forEach(series -> metersBySeries.computeIfAbsent(series, this::registerMeter));
    }

    void retainMeters(Set<Series> currentSeries) {
      for (Series series : List.copyOf(metersBySeries.keySet())) {
        if (!currentSeries.contains(series)) {
          meters.remove(metersBySeries.remove(series));
        }
      }
    }

    /**
     * Micrometer cannot import a histogram, so each of its series is a gauge. Buckets use the
     * suffix of Micrometer's own such gauges, because its Prometheus registry reserves "_bucket".
     */
    private Meter registerMeter(Series series) {
      String name =
          series
              .name()
              .replaceFirst("_total$", "")
              .replaceFirst("_bucket$", "_histogram")
              .replace('_', '.');
      List<Tag> tags =
          series.labels().entrySet().stream()
              .map(label -> Tag.of(label.getKey(), label.getValue()))
              .toList();
      return series.kind() == MetricFamily.Kind.COUNTER
          ? FunctionCounter.builder(name, cache, values -> values.getValue(series, 0))
              .description(series.help())
              .tags(tags)
              .register(meters)
          : Gauge.builder(name, cache, values -> values.getValue(series, Double.NaN))
              .description(series.help())
              .tags(tags)
              .register(meters);
    }
  }
}
