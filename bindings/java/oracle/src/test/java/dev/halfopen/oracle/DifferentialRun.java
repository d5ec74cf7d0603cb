package dev.halfopen.oracle;

import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.halfopen.Breaker;
import dev.halfopen.Event;
import dev.halfopen.ManualClock;
import dev.halfopen.Outcome;
import dev.halfopen.Permit;
import dev.halfopen.State;
import dev.halfopen.WindowCounts;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig.SlidingWindowSynchronizationStrategy;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig.SlidingWindowType;
import io.github.resilience4j.core.IntervalFunction;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;

/**
 * Applies one random sequence of operations to both libraries, with random settings. Each "Differs"
 * comment is a row in docs/migrating.md. The sequence is constrained only at those comments.
 */
final class DifferentialRun {

  private static final int SLOW_MS = 300;

  private record PendingCall(Permit permit, long startMs) {}

  private final ManualClock clock = new ManualClock();
  private final List<PendingCall> pendingCalls = new ArrayList<>();
  private final int seed;
  private final Random random;
  private final boolean usesTimeWindow;
  private final boolean detectsSlowCalls;
  private final int probes;
  private final int probeFailures;
  private final Set<String> coveredCases;
  private final Breaker halfopen;
  private final CircuitBreaker reference;

  /** The state after the last event. Unlike {@link Breaker#state}, it ignores an expired wait. */
  private State state = State.CLOSED;

  private long deadlineMs;
  private long lastRecordMs;
  private int reportedProbes;
  private int failedProbes;
  private int failingPercent;

  DifferentialRun(int seed, boolean usesTimeWindow, Set<String> coveredCases) {
    this.seed = seed;
    this.usesTimeWindow = usesTimeWindow;
    this.coveredCases = coveredCases;
    random = new Random(seed * 0x9E3779B97F4A7C15L);
    detectsSlowCalls = random.nextBoolean();
    int windowSize = 1 + random.nextInt(usesTimeWindow ? 8 : 30);
    // Differs: min_calls larger than a count window.
    int minCalls = 1 + random.nextInt(usesTimeWindow ? 12 : windowSize);
    int failureRate = 1 + random.nextInt(100);
    int slowRate = 1 + random.nextInt(100);
    int waitMs = 100 + random.nextInt(2000);
    int backoff = 1 + random.nextInt(3);
    // Differs: Resilience4j decides a probe round after at most minCalls results.
    probes = 1 + random.nextInt(Math.min(minCalls, 5));
    probeFailures = (failureRate * probes + 99) / 100 - 1;

    var builder =
        Breaker.builder()
            .clock(clock)
            .failureRatePercent(failureRate)
            .minCalls(minCalls)
            .openFor(ofMillis(waitMs))
            .openBackoff(backoff)
            .openMax(ofMillis(5L * waitMs))
            .probes(probes)
            .probeFailures(probeFailures)
            // Differs: leaked probes, and low traffic.
            .probeTimeout(Duration.ofDays(30))
            .set("quiet_calls", "off");
    var config =
        CircuitBreakerConfig.custom()
            .clock(
                ((InstantSource) () -> Instant.ofEpochMilli(getTimeMs())).withZone(ZoneOffset.UTC))
            .failureRateThreshold(failureRate)
            .slidingWindow(
                windowSize,
                minCalls,
                usesTimeWindow ? SlidingWindowType.TIME_BASED : SlidingWindowType.COUNT_BASED,
                SlidingWindowSynchronizationStrategy.SYNCHRONIZED)
            .waitIntervalFunctionInOpenState(
                IntervalFunction.ofExponentialBackoff(waitMs, backoff, 5L * waitMs))
            .permittedNumberOfCallsInHalfOpenState(probes)
            .slowCallRateThreshold(slowRate)
            .slowCallDurationThreshold(detectsSlowCalls ? ofMillis(SLOW_MS) : Duration.ofDays(30));
    if (detectsSlowCalls) {
      builder.slowRatePercent(slowRate).slowAfter(ofMillis(SLOW_MS));
    }
    halfopen =
        (usesTimeWindow
                ? builder.window(Duration.ofSeconds(windowSize)).buckets(windowSize)
                : builder.windowCalls(windowSize))
            .build();
    reference = CircuitBreaker.of("oracle", config.build());
    halfopen.onEvent(this::handleEvent);
  }

  void runSteps(int stepCount) {
    for (int step = 0; step < stepCount; step++) {
      if (step % 50 == 0) {
        failingPercent = random.nextInt(101);
      }
      String location = "seed " + seed + ", step " + step;
      int choice = random.nextInt(200);
      if (choice < 80) {
        acquirePermits(location);
      } else if (choice < 170) {
        recordRandomCall();
      } else if (choice < 197) {
        advanceClock();
      } else {
        applyRandomCommand();
      }
      compareState(location);
    }
  }

  private void acquirePermits(String location) {
    // Differs: calls in flight in a time window.
    if (usesTimeWindow && state == State.CLOSED && !pendingCalls.isEmpty()) {
      return;
    }
    // Differs: a call exactly at the deadline.
    if (state == State.OPEN && getTimeMs() == deadlineMs) {
      clock.advance(ofMillis(1));
    }
    Permit permit = halfopen.tryAcquire();
    assertEquals(reference.tryAcquirePermission(), permit.isAdmitted(), location);
    permit
        .rejection()
        .ifPresentOrElse(
            reason -> coveredCases.add("rejected: " + reason),
            () -> pendingCalls.add(new PendingCall(permit, getTimeMs())));
  }

  private void recordRandomCall() {
    if (pendingCalls.isEmpty()) {
      return;
    }
    PendingCall call = pendingCalls.remove(random.nextInt(pendingCalls.size()));
    Outcome outcome = random.nextInt(100) < failingPercent ? Outcome.FAILURE : Outcome.SUCCESS;
    if (random.nextInt(10) == 0) {
      outcome = Outcome.IGNORED;
    }
    long elapsedMs = getTimeMs() - call.startMs;
    if (state == State.HALF_OPEN) {
      outcome = constrainProbeOutcome(outcome, elapsedMs);
    }
    switch (outcome) {
      case SUCCESS -> reference.onSuccess(elapsedMs, MILLISECONDS);
      case FAILURE -> reference.onError(elapsedMs, MILLISECONDS, new Exception());
      case IGNORED -> reference.releasePermission();
    }
    lastRecordMs = outcome == Outcome.IGNORED ? lastRecordMs : getTimeMs();
    call.permit.record(outcome);
  }

  /** Differs: halfopen ends a failing probe round early, and counts a slow probe as failed. */
  private Outcome constrainProbeOutcome(Outcome outcome, long elapsedMs) {
    if (outcome == Outcome.IGNORED || (detectsSlowCalls && elapsedMs > SLOW_MS)) {
      return Outcome.IGNORED;
    }
    boolean isLastProbe = ++reportedProbes == probes;
    boolean isFailure = outcome == Outcome.FAILURE && (isLastProbe || failedProbes < probeFailures);
    failedProbes += isFailure ? 1 : 0;
    return isFailure ? Outcome.FAILURE : Outcome.SUCCESS;
  }

  /** Often advances to within 1 ms of a deadline, the slow threshold or a bucket boundary. */
  private void advanceClock() {
    long offsetMs = random.nextInt(3) - 1L;
    long millis =
        switch (random.nextInt(6)) {
          case 0 -> deadlineMs - getTimeMs() + offsetMs;
          case 1 -> SLOW_MS + offsetMs;
          case 2 -> 1000 - getTimeMs() % 1000 + offsetMs;
          case 3 -> random.nextInt(10) == 0 ? random.nextInt(20_000) : 0;
          default -> random.nextInt(500);
        };
    clock.advance(ofMillis(Math.max(0, millis)));
  }

  private void applyRandomCommand() {
    switch (random.nextInt(6)) {
      case 0 -> {
        reference.transitionToForcedOpenState();
        halfopen.forceOpen();
      }
      case 1 -> {
        reference.transitionToDisabledState();
        halfopen.forceClosed();
      }
      default -> {
        reference.reset();
        halfopen.reset();
      }
    }
  }

  private void handleEvent(Event event) {
    boolean isManual = event.cause() == Event.Cause.FORCED || event.cause() == Event.Cause.RESET;
    coveredCases.add(
        isManual ? "-> " + event.to() : event.from() + " -> " + event.to() + ": " + event.cause());
    state = event.to();
    event.openFor().ifPresent(wait -> deadlineMs = getTimeMs() + wait.toMillis());
    reportedProbes = 0;
    failedProbes = 0;
    // Differs: a result from an earlier state. These are never reported to either library.
    pendingCalls.clear();
  }

  private void compareState(String location) {
    assertEquals(
        reference.getState().name().replace("DISABLED", "FORCED_CLOSED"), state.name(), location);
    // Resilience4j's time window advances only when a call is recorded, and is otherwise stale.
    if (state == State.CLOSED && (!usesTimeWindow || lastRecordMs == getTimeMs())) {
      CircuitBreaker.Metrics metrics = reference.getMetrics();
      WindowCounts window = halfopen.snapshot().window();
      assertEquals(metrics.getNumberOfBufferedCalls(), window.calls(), location);
      assertEquals(metrics.getNumberOfFailedCalls(), window.failures(), location);
      assertEquals(metrics.getNumberOfSlowCalls(), window.slow(), location);
    }
  }

  private long getTimeMs() {
    return clock.elapsed().toMillis();
  }
}
