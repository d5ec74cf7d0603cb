package dev.halfopen.bench;

import static io.github.resilience4j.circuitbreaker.CircuitBreakerConfig.SlidingWindowSynchronizationStrategy.LOCK_FREE;
import static io.github.resilience4j.circuitbreaker.CircuitBreakerConfig.SlidingWindowSynchronizationStrategy.SYNCHRONIZED;
import static io.github.resilience4j.circuitbreaker.CircuitBreakerConfig.SlidingWindowType.COUNT_BASED;
import static io.github.resilience4j.circuitbreaker.CircuitBreakerConfig.SlidingWindowType.TIME_BASED;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import java.util.function.Supplier;
import org.openjdk.jmh.infra.Blackhole;

record Resilience4jAdapter(CircuitBreaker breaker, boolean timesCalls) implements BreakerAdapter {
  @SuppressWarnings("StaticAssignmentOfThrowable") // Excludes its allocation from the measurement.
  private static final Exception ERROR = new Exception();

  static Supplier<BreakerAdapter> createFactory(Settings settings, boolean lockFree) {
    var type = settings.window().isTimeBased ? TIME_BASED : COUNT_BASED;
    var config =
        CircuitBreakerConfig.custom()
            .failureRateThreshold(50)
            .slowCallRateThreshold(50)
            .slowCallDurationThreshold(SLOW_AFTER)
            .slidingWindow(
                settings.window().size,
                Settings.MIN_CALLS,
                type,
                lockFree ? LOCK_FREE : SYNCHRONIZED)
            .waitDurationInOpenState(settings.openFor())
            .permittedNumberOfCallsInHalfOpenState(1)
            .build();
    return () -> {
      var breaker = CircuitBreaker.of("bench", config);
      if (settings.listener() != null) {
        breaker.getEventPublisher().onStateTransition(_ -> settings.listener().run());
      }
      return new Resilience4jAdapter(breaker, settings.timesCalls());
    };
  }

  @Override
  public boolean acquireAndRecord(boolean isFailure) {
    if (!breaker.tryAcquirePermission()) {
      return false;
    }
    // Unless calls are timed, a constant duration saves two clock reads.
    long startNanos = timesCalls ? breaker.getCurrentTimestamp() : 0;
    long elapsedNanos = timesCalls ? breaker.getCurrentTimestamp() - startNanos : 0;
    if (isFailure) {
      breaker.onError(elapsedNanos, NANOSECONDS, ERROR);
    } else {
      breaker.onSuccess(elapsedNanos, NANOSECONDS);
    }
    return true;
  }

  @Override
  public Object callWrapped() {
    return breaker.executeSupplier(OPERATION);
  }

  @Override
  public void openBreaker() {
    breaker.transitionToOpenState();
  }

  @Override
  public void closeBreaker() {
    breaker.transitionToClosedState();
  }

  @Override
  public void readMetrics(Blackhole blackhole) {
    CircuitBreaker.Metrics metrics = breaker.getMetrics();
    blackhole.consume(breaker.getState());
    blackhole.consume(metrics.getNumberOfBufferedCalls());
    blackhole.consume(metrics.getNumberOfFailedCalls());
    blackhole.consume(metrics.getFailureRate());
  }
}
