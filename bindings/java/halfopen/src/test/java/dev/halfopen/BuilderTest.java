package dev.halfopen;

import static dev.halfopen.Fixtures.assertTotals;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class BuilderTest {
  private static String getBuildError(UnaryOperator<BreakerBuilder> settings) {
    BreakerBuilder builder = settings.apply(Breaker.builder());
    return assertThrows(IllegalArgumentException.class, builder::build).getMessage();
  }

  private static Map.Entry<String, UnaryOperator<BreakerBuilder>> createCase(
      String setting, UnaryOperator<BreakerBuilder> method) {
    return Map.entry(setting, method);
  }

  @Test
  void breakerMethodsPassNameAndValueToCore() {
    Duration negative = ofMillis(-1500);
    Map.ofEntries(
            createCase("failure_rate=nan%", builder -> builder.failureRatePercent(Double.NaN)),
            createCase("slow_rate=101.0%", builder -> builder.slowRatePercent(101)),
            createCase("slow_after=-1.5s", builder -> builder.slowAfter(negative)),
            createCase("failure_count=-1", builder -> builder.failureCount(-1)),
            createCase("consecutive_failures=0", builder -> builder.consecutiveFailures(0)),
            createCase("consecutive_within=-1.5s", builder -> builder.consecutiveWithin(negative)),
            createCase("window=0s", builder -> builder.window(Duration.ZERO)),
            createCase("window=0calls", builder -> builder.windowCalls(0)),
            createCase("buckets=0", builder -> builder.buckets(0)),
            createCase("min_calls=0", builder -> builder.minCalls(0)),
            createCase("quiet_calls=0", builder -> builder.quietCalls(0)),
            createCase("open_for=0.000000001s", builder -> builder.openFor(Duration.ofNanos(1))),
            createCase("open_backoff=0.5", builder -> builder.openBackoff(0.5)),
            createCase(
                "open_max=" + Long.MAX_VALUE + "s",
                builder -> builder.openMax(ofSeconds(Long.MAX_VALUE))),
            createCase("open_jitter=-1.0%", builder -> builder.openJitterPercent(-1)),
            createCase("probes=0", builder -> builder.probes(0)),
            createCase("probe_failures=-1", builder -> builder.probeFailures(-1)),
            createCase("probe_timeout=-1.5s", builder -> builder.probeTimeout(negative)),
            createCase("ramp=-1.5s", builder -> builder.ramp(negative)))
        .forEach((setting, method) -> {
          String[] nameAndValue = setting.split("=", 2);
          String message = getBuildError(method);
          assertTrue(message.startsWith(nameAndValue[0] + ": expected"), message);
          assertTrue(
              message.toLowerCase(Locale.ROOT).endsWith("not \"" + nameAndValue[1] + '"'), message);
        });
  }

  @Test
  void policyMethodsPassNameAndValueToCore() {
    Duration negative = ofMillis(-1);
    Map<String, PolicyBuilder> invalidBuilders =
        Map.ofEntries(
            Map.entry("only", Policy.builder().only()),
            Map.entry("timeout", Policy.builder().timeout(negative)),
            Map.entry("deadline", Policy.builder().deadline(negative)),
            Map.entry("hung_after", Policy.builder().hungAfter(negative)),
            Map.entry("attempts", Policy.builder().attempts(0)),
            Map.entry("retry_base", Policy.builder().retryBase(negative)),
            Map.entry("retry_cap", Policy.builder().retryCap(negative)),
            Map.entry("retry_budget", Policy.builder().retryBudgetPercent(-1)),
            Map.entry("retry_floor", Policy.builder().retryFloor(-1)),
            Map.entry("bulkhead", Policy.builder().bulkhead(0)),
            Map.entry("bulkhead_queue", Policy.builder().bulkheadQueue(-1)),
            Map.entry("bulkhead_wait", Policy.builder().bulkheadWait(negative)),
            Map.entry("shed_low", Policy.builder().shedLowPercent(101)),
            Map.entry("shed_normal", Policy.builder().shedNormalPercent(101)),
            Map.entry("max_keys", Policy.builder().maxKeys(0)),
            Map.entry("key_idle", Policy.builder().keyIdle(negative)),
            Map.entry("parent_keys", Policy.builder().parentKeys(1)),
            Map.entry("parent_rate", Policy.builder().parentRatePercent(0)));
    invalidBuilders.forEach((setting, builder) -> {
      String message = assertThrows(IllegalArgumentException.class, builder::build).getMessage();
      assertTrue(message.startsWith(setting + ": expected"), message);
    });
    for (PolicyBuilder.Jitter jitter : PolicyBuilder.Jitter.values()) {
      assertDoesNotThrow(
          Policy.builder().only(PolicyBuilder.Defence.values()).retryJitter(jitter)::build);
    }
  }

  @Test
  void reloadPreservesStateAndPermitsAndInvalidReloadChangesNothing() {
    Breaker breaker = Breaker.builder().clock(new ManualClock()).windowCalls(2).build();
    for (int call = 0; call < 10; call++) {
      breaker.run(() -> {});
    }
    Permit inFlight = breaker.acquire();
    breaker.reload(Breaker.builder().consecutiveFailures(1).openFor(ofSeconds(7)));
    BreakerBuilder invalidSettings = Breaker.builder().probes(0);
    assertThrows(IllegalArgumentException.class, () -> breaker.reload(invalidSettings));
    inFlight.success();
    breaker.acquire().failure();
    breaker.reload(Breaker.builder());
    assertEquals(Optional.of(ofSeconds(7)), breaker.snapshot().retryAfter());
    assertTotals(breaker, 11, 1, 0);
  }

  @Test
  void durationsKeepNanosecondPrecision() {
    var clock = new ManualClock();
    Duration threshold = Duration.ofDays(29).plusNanos(1);
    var builder = Breaker.builder().clock(clock).slowRatePercent(0.01).slowAfter(threshold);
    Breaker breaker = builder.windowCalls(10).build();
    for (int extraNanos = 0; extraNanos <= 1; extraNanos++) {
      Permit permit = breaker.acquire();
      clock.advance(threshold.plusNanos(extraNanos));
      permit.success();
      assertEquals(extraNanos, breaker.snapshot().window().slow());
    }
  }

  @Test
  void lastValueAppliesAndBreakersAreIndependent() {
    var builder = Breaker.builder().clock(new ManualClock()).consecutiveFailures(1);
    builder.openFor(ofSeconds(1)).set(" OPEN_FOR ", "2s\r\n");
    Breaker first = builder.build();
    Breaker second = builder.build();
    first.acquire().failure();
    assertEquals(Optional.of(ofSeconds(2)), first.snapshot().retryAfter());
    assertEquals(State.CLOSED, second.state());
  }

  @Test
  void errorsNameConflictingAndMisspelledSettings() {
    assertTrue(
        getBuildError(builder -> builder.windowCalls(5).minCalls(6))
            .startsWith("min_calls: must be at most"));
    assertTrue(
        getBuildError(builder -> builder.set("openFor", "5s")).endsWith("did you mean open_for?"));
  }

  @Test
  void textRoundTripsAsUtf8() {
    assertTrue(getBuildError(builder -> builder.set("open_for", "é😀")).endsWith("\"é😀\""));
    assertTrue(
        getBuildError(builder -> builder.set("open_for", "5s\ud83d"))
            .startsWith("open_for: expected"));
  }

  @Test
  void rejectsNulAndOversizedText() {
    assertTrue(getBuildError(builder -> builder.set("open_for", "5s\0suffix")).contains("NUL"));
    assertTrue(getBuildError(builder -> builder.set("open_for\0suffix", "5s")).contains("NUL"));
    assertTrue(
        getBuildError(builder -> builder.set("open_for", "5".repeat(1 << 20))).contains("at most"));
  }

  @Test
  void settersRejectNull() {
    BreakerBuilder builder = Breaker.builder();
    assertThrows(NullPointerException.class, () -> builder.set(null, "5s"));
    assertThrows(NullPointerException.class, () -> builder.set("open_for", null));
    assertThrows(NullPointerException.class, () -> builder.clock(null));
    assertThrows(NullPointerException.class, () -> builder.classifyResults(null));
    assertThrows(NullPointerException.class, () -> builder.classifyExceptions(null));
  }

  @Test
  void durationsSaturateAndMustNotBeNegative() {
    var clock = new ManualClock();
    Breaker breaker = Breaker.builder().clock(clock).build();
    assertThrows(IllegalArgumentException.class, () -> breaker.trip(ofMillis(-1)));
    assertThrows(IllegalArgumentException.class, () -> clock.advance(ofMillis(-1)));
    assertEquals(State.CLOSED, breaker.state());
    breaker.trip(ChronoUnit.FOREVER.getDuration());
    clock.advance(Duration.ofDays(20_000));
    assertEquals(Duration.ofDays(20_000), clock.elapsed());
    assertEquals(State.OPEN, breaker.state());
  }
}
