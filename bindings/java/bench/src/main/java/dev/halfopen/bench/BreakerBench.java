package dev.halfopen.bench;

import dev.halfopen.bench.BreakerAdapter.Settings;
import dev.halfopen.bench.BreakerAdapter.Window;
import java.time.Duration;
import java.util.Set;
import java.util.function.Supplier;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.Blackhole;

/** One breaker that all threads share. */
@State(Scope.Benchmark)
public class BreakerBench {
  private static final Set<String> WORKLOADS_WITH_LISTENER =
      Set.of("listened", "flapping", "transition");

  /** One thread's index in its repeating sequence of outcomes. */
  @State(Scope.Thread)
  public static class Cursor {
    int index;

    int advance(int period) {
      index = index == period - 1 ? 0 : index + 1;
      return index;
    }
  }

  @Param({"halfopen", "resilience4j", "resilience4j-lock-free", "failsafe"})
  public String library;

  @Param("COUNT")
  public String window;

  private String workload;
  private Supplier<BreakerAdapter> factory;
  private BreakerAdapter breaker;
  private BackgroundThread backgroundThread;

  /** Not atomic: it only needs to show that transitions kept occurring. */
  private long eventCount;

  @Setup
  public void setUp(BenchmarkParams params, Blackhole blackhole) {
    workload = params.getBenchmark().replaceAll(".*\\.", "");
    Duration openFor =
        workload.equals("flapping") ? Duration.ofMillis(1) : BreakerAdapter.OPEN_DURATION;
    Runnable listener = WORKLOADS_WITH_LISTENER.contains(workload) ? () -> eventCount++ : null;
    var settings =
        new Settings(Window.valueOf(window), workload.equals("slowAfter"), openFor, listener);
    factory = BreakerAdapter.createFactory(library, settings);
    breaker = factory.get();
    switch (workload) {
      case "open" -> breaker.openBreaker();
      case "snapshot" -> backgroundThread = new BackgroundThread(this::healthy);
      case "watched" -> backgroundThread = new BackgroundThread(() -> snapshot(blackhole));
      default -> {}
    }
  }

  @TearDown
  public void checkState() {
    if (backgroundThread != null) {
      backgroundThread.stop();
    }
    boolean isExpectedState =
        switch (workload) {
          case "open" -> !healthy();
          case "flapping", "transition" -> eventCount > 100;
          default -> healthy() && eventCount == 0;
        };
    if (!isExpectedState) {
      throw new IllegalStateException(
          library + " ended in the wrong state for workload " + workload);
    }
  }

  @Benchmark
  public boolean healthy() {
    return breaker.acquireAndRecord(false);
  }

  @Benchmark
  public Object wrapped() {
    return breaker.callWrapped();
  }

  @Benchmark
  public boolean fail10(Cursor cursor) {
    return breaker.acquireAndRecord(cursor.advance(10) == 0);
  }

  @Benchmark
  public boolean open() {
    return breaker.acquireAndRecord(false);
  }

  @Benchmark
  public boolean slowAfter() {
    return breaker.acquireAndRecord(false);
  }

  @Benchmark
  public boolean listened() {
    return breaker.acquireAndRecord(false);
  }

  @Benchmark
  public boolean watched() {
    return breaker.acquireAndRecord(false);
  }

  /** Three in five admitted calls fail. */
  @Benchmark
  public void flapping(Cursor cursor) {
    if (breaker.acquireAndRecord(cursor.index % 2 == 0)) {
      cursor.advance(5);
    }
  }

  @Benchmark
  public void transition(Cursor cursor) {
    if (cursor.advance(2) == 1) {
      breaker.openBreaker();
    } else {
      breaker.closeBreaker();
    }
  }

  @Benchmark
  public void snapshot(Blackhole blackhole) {
    breaker.readMetrics(blackhole);
  }

  @Benchmark
  public Object build() {
    return factory.get();
  }
}
