package dev.halfopen;

import static dev.halfopen.Fixtures.assertTotals;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class PermitTest {
  private final ManualClock clock = new ManualClock();
  private final BreakerBuilder builder = Breaker.builder().clock(clock);

  @Test
  void recordsOnlyFirstOutcome() {
    Breaker breaker = builder.windowCalls(10).build();
    for (int call = 0; call < 30; call++) {
      try (Permit permit = breaker.acquire()) {
        permit.success();
        permit.success();
        permit.failure();
        permit.ignore();
      }
    }
    assertTotals(breaker, 30, 0, 0);
  }

  @Test
  void probeRecordedTwiceCountsOnce() {
    Breaker breaker = builder.probes(2).build();
    breaker.trip(Duration.ZERO);
    Permit probe = breaker.acquire();
    probe.success();
    probe.success();
    assertEquals(State.HALF_OPEN, breaker.state());
    assertTotals(breaker, 1, 0, 0);
  }

  @Test
  void closingUnrecordedPermitRecordsFailure() {
    Breaker breaker = builder.build();
    try (Permit permit = breaker.acquire()) {
      assertThrows(NullPointerException.class, () -> permit.record(null));
    }
    assertTotals(breaker, 0, 1, 0);
  }

  @Test
  void anotherThreadCanRecordOutcome() {
    Breaker breaker = builder.build();
    CompletableFuture.runAsync(breaker.acquire()::ignore).join();
    assertTotals(breaker, 0, 0, 1);
  }

  @Test
  void rejectionHasReasonAndRecordsNothing() {
    Breaker breaker = builder.ramp(Duration.ofDays(30)).build();
    breaker.trip(ofSeconds(3));
    clock.advance(ofMillis(500));
    assertRejects(breaker, Reason.OPEN, ofMillis(2500), "open; retry after 2500ms");
    clock.advance(ofMillis(2500));
    Permit probe = breaker.acquire();
    assertEquals(Optional.empty(), probe.rejection());
    assertRejects(breaker, Reason.PROBING, null, "half-open and no probe slot is free");
    probe.success();
    assertRejects(breaker, Reason.RAMPING, null, "ramping up and admits only a share of calls");
    breaker.forceOpen();
    assertRejects(breaker, Reason.FORCED, null, "forced open");
    assertTotals(breaker, 1, 0, 0);
    assertEquals(8, breaker.snapshot().totals().rejected().total());
  }

  private static void assertRejects(
      Breaker breaker, Reason reason, Duration retryAfter, String expectedText) {
    try (Permit permit = breaker.tryAcquire()) {
      assertFalse(permit.isAdmitted());
      assertEquals(Optional.of(reason), permit.rejection());
      assertEquals(Optional.ofNullable(retryAfter), permit.retryAfter());
      permit.success();
    }
    var thrown = assertThrows(RejectedException.class, breaker::acquire);
    assertEquals(reason, thrown.reason());
    assertEquals(Optional.ofNullable(retryAfter), thrown.retryAfter());
    assertEquals("the circuit breaker is " + expectedText, thrown.getMessage());
  }

  @Test
  void dryRunAdmitsCallAndCountsRejection() {
    Breaker breaker = builder.enforce(false).build();
    breaker.trip(ofSeconds(1));
    assertEquals("result", breaker.get(() -> "result"));
    assertTotals(breaker, 0, 0, 0);
    assertEquals(1, breaker.snapshot().totals().rejected().open());
  }

  @Test
  void snapshotMapsEachCounterToItsField() {
    Breaker breaker = builder.slowRatePercent(90).slowAfter(ofMillis(1)).minCalls(4).build();
    assertEquals(OptionalDouble.empty(), breaker.snapshot().window().failureRate());
    breaker.run(() -> clock.advance(ofMillis(2)));
    for (int call = 0; call < 10; call++) {
      breaker.acquire().record(call < 5 ? Outcome.SUCCESS : Outcome.values()[call < 7 ? 1 : 2]);
    }
    breaker.acquire();
    breaker.acquire();
    var expectedWindow =
        new WindowCounts(8, 2, 1, 10, OptionalDouble.of(0.2), OptionalDouble.of(0.1));
    assertEquals(expectedWindow, breaker.snapshot().window());

    breaker.trip(ofSeconds(1));
    expectRejections(breaker, 4);
    clock.advance(ofSeconds(1));
    breaker.acquire();
    expectRejections(breaker, 5);
    breaker.forceOpen();
    expectRejections(breaker, 7);
    var expectedTotals = new Snapshot.Totals(6, 2, 3, new Snapshot.Rejections(4, 5, 0, 7), 3);
    assertEquals(expectedTotals, breaker.snapshot().totals());
  }

  private static void expectRejections(Breaker breaker, int callCount) {
    for (int call = 0; call < callCount; call++) {
      assertFalse(breaker.tryAcquire().isAdmitted());
    }
  }

  @Test
  void admitsCallAfterSleepingForRetryAfter() throws InterruptedException {
    Breaker breaker = Breaker.builder().build();
    for (int round = 0; round < 5; round++) {
      breaker.trip(ofMillis(10 + 20 * round));
      Duration retryAfter = breaker.snapshot().retryAfter().orElse(Duration.ZERO);
      Thread.sleep(retryAfter.plusNanos(999_999).toMillis());
      breaker.acquire().success();
    }
    assertTotals(breaker, 5, 0, 0);
  }

  @Test
  void systemClockMeasuresCallDuration() throws Exception {
    var shortThresholdBreaker =
        Breaker.builder().slowRatePercent(100).slowAfter(ofMillis(1)).windowCalls(3).build();
    var longThresholdBreaker =
        Breaker.builder().slowRatePercent(1).slowAfter(Duration.ofHours(1)).build();
    for (int call = 0; call < 3; call++) {
      shortThresholdBreaker.call(() -> longThresholdBreaker.call(() -> sleep(5)));
    }
    assertEquals(State.OPEN, shortThresholdBreaker.state());
    assertEquals(0, longThresholdBreaker.snapshot().window().slow());
  }

  private static Void sleep(long millis) throws InterruptedException {
    Thread.sleep(millis);
    return null;
  }
}
