package dev.halfopen.bench;

import java.time.Duration;
import java.util.function.Supplier;
import org.openjdk.jmh.infra.Blackhole;

/** One library's breaker. Each JVM loads one implementation, so the JIT inlines these calls. */
interface BreakerAdapter {
  Duration OPEN_DURATION = Duration.ofHours(1);
  Duration SLOW_AFTER = Duration.ofSeconds(10);
  Object RESULT = "result";
  Supplier<Object> OPERATION = () -> RESULT;

  /** A window of {@code size} calls, or of {@code size} one-second buckets. It trips at 50%. */
  enum Window {
    COUNT(false, 100),
    TIME(true, 10),
    HUGE_COUNT(false, 1_000_000),
    HUGE_TIME(true, 3600);

    final boolean isTimeBased;
    final int size;

    Window(boolean isTimeBased, int size) {
      this.isTimeBased = isTimeBased;
      this.size = size;
    }

    Duration getDuration() {
      return Duration.ofSeconds(size);
    }
  }

  /** Each library evaluates from 100 calls, and admits one probe. {@code listener} may be null. */
  record Settings(Window window, boolean timesCalls, Duration openFor, Runnable listener) {
    static final int MIN_CALLS = 100;
  }

  /** Acquires a permit and, if admitted, records the outcome. Returns whether it was admitted. */
  boolean acquireAndRecord(boolean isFailure);

  Object callWrapped();

  void openBreaker();

  void closeBreaker();

  /** Reads the state, and the window's calls, failures and failure rate. */
  void readMetrics(Blackhole blackhole);

  /** Prepares the configuration once, and returns a factory of breakers that use it. */
  static Supplier<BreakerAdapter> createFactory(String library, Settings settings) {
    return switch (library) {
      case "halfopen" -> HalfopenAdapter.createFactory(settings);
      case "resilience4j" -> Resilience4jAdapter.createFactory(settings, false);
      case "resilience4j-lock-free" -> Resilience4jAdapter.createFactory(settings, true);
      case "failsafe" -> FailsafeAdapter.createFactory(settings);
      default -> throw new IllegalArgumentException("unknown library: " + library);
    };
  }
}
