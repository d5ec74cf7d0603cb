package dev.halfopen.bench;

import dev.failsafe.CircuitBreaker;
import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeExecutor;
import dev.failsafe.function.CheckedSupplier;
import java.util.function.Supplier;
import org.openjdk.jmh.infra.Blackhole;

/**
 * Failsafe cannot time calls, always has ten buckets, and trips a count window on a failure count.
 */
final class FailsafeAdapter implements BreakerAdapter {
  private static final CheckedSupplier<Object> CHECKED_OPERATION = () -> RESULT;

  private final CircuitBreaker<Object> breaker;

  /** Created on first use, to exclude it from the cost of a new breaker. */
  private FailsafeExecutor<Object> executor;

  private FailsafeAdapter(CircuitBreaker<Object> breaker) {
    this.breaker = breaker;
  }

  static Supplier<BreakerAdapter> createFactory(Settings settings) {
    var builder = CircuitBreaker.builder().withDelay(settings.openFor()).withSuccessThreshold(1);
    Window window = settings.window();
    if (window.isTimeBased) {
      builder.withFailureRateThreshold(50, Settings.MIN_CALLS, window.getDuration());
    } else {
      builder.withFailureThreshold(window.size / 2, window.size);
    }
    if (settings.listener() != null) {
      builder.onOpen(_ -> settings.listener().run());
      builder.onHalfOpen(_ -> settings.listener().run());
      builder.onClose(_ -> settings.listener().run());
    }
    return () -> new FailsafeAdapter(builder.build());
  }

  @Override
  public boolean acquireAndRecord(boolean isFailure) {
    if (!breaker.tryAcquirePermit()) {
      return false;
    }
    if (isFailure) {
      breaker.recordFailure();
    } else {
      breaker.recordSuccess();
    }
    return true;
  }

  @Override
  public Object callWrapped() {
    if (executor == null) {
      executor = Failsafe.with(breaker);
    }
    return executor.get(CHECKED_OPERATION);
  }

  @Override
  public void openBreaker() {
    breaker.open();
  }

  @Override
  public void closeBreaker() {
    breaker.close();
  }

  @Override
  public void readMetrics(Blackhole blackhole) {
    blackhole.consume(breaker.getState());
    blackhole.consume(breaker.getExecutionCount());
    blackhole.consume(breaker.getFailureCount());
    blackhole.consume(breaker.getFailureRate());
  }
}
