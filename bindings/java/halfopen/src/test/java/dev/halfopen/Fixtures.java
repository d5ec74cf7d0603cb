package dev.halfopen;

import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;

/** Helpers that the tests share. */
final class Fixtures {
  private static final boolean IS_SOAK = "1".equals(System.getenv("HALFOPEN_SOAK"));

  private Fixtures() {}

  static int chooseCount(int defaultCount, int soakCount) {
    return IS_SOAK ? soakCount : defaultCount;
  }

  /** Returns a builder with no retry backoff, and a timeout that no test reaches. */
  static PolicyBuilder createPolicyBuilder() {
    return Policy.builder().retryBase(Duration.ZERO).timeout(ofSeconds(100));
  }

  /** Applies settings such as "window=3s probes=2". */
  static <B extends AbstractBreakerBuilder<B>> B applySettings(B builder, String settings) {
    for (String setting : settings.split(" ", -1)) {
      String[] nameAndValue = setting.split("=", 2);
      builder.set(nameAndValue[0], nameAndValue[1]);
    }
    return builder;
  }

  /** Polls {@code condition}. The test's own timeout bounds the wait. */
  static void waitUntil(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) {
      Thread.sleep(2);
    }
  }

  static StoppedException expectStopped(PolicyRequest request, Callable<?> call) {
    return assertThrows(StoppedException.class, () -> request.call(call));
  }

  static StoppedException expectStopped(Future<?> call) {
    return (StoppedException) assertThrows(ExecutionException.class, call::get).getCause();
  }

  static void assertTotals(Breaker breaker, long successes, long failures, long ignored) {
    Snapshot.Totals totals = breaker.snapshot().totals();
    assertEquals(
        List.of(successes, failures, ignored),
        List.of(totals.successes(), totals.failures(), totals.ignored()));
  }

  static void assertStopped(
      StoppedException stopped, Guard guard, int attempts, boolean neverSent) {
    assertEquals(
        List.of(guard, attempts, neverSent),
        List.of(stopped.guard(), stopped.attempts(), stopped.neverSent()));
  }

  static void assertIdle(Policy policy) {
    PolicySnapshot snapshot = policy.snapshot();
    assertEquals(
        List.of(0L, 0L, 0L),
        List.of(snapshot.bulkheadActive(), snapshot.bulkheadQueued(), snapshot.inFlight()));
  }
}
