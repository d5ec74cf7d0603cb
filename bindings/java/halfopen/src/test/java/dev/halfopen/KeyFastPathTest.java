package dev.halfopen;

import static dev.halfopen.Arguments.encodeKey;
import static dev.halfopen.Fixtures.applySettings;
import static dev.halfopen.Fixtures.chooseCount;
import static dev.halfopen.Fixtures.waitUntil;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(300)
class KeyFastPathTest {
  private static final List<String> KEYS = List.of("", "a", "acme", "é😀", "a key that is longer");

  @ParameterizedTest
  @CsvSource({
    "true, window=10calls min_calls=2 probes=2",
    "true, window=3s min_calls=2 max_keys=3 key_idle=3s",
    "true, window=5calls min_calls=2 consecutive_failures=3 enforce=false",
    "false, window=10calls min_calls=2 slow_after=900ms slow_rate=60%",
    "false, window=10calls min_calls=2 parent_keys=3"
  })
  void fastPathMatchesNativeCalls(boolean expectsFastPath, String settings) {
    int fastPathCount = 0;
    for (int seed = 0; seed < chooseCount(10, 1000); seed++) {
      fastPathCount += new DifferentialPair(settings).runSteps(seed);
    }
    assertEquals(expectsFastPath, fastPathCount > 100, fastPathCount + " calls used the fast path");
  }

  /** One keyed breaker uses the fast path wherever possible, and the reference never does. */
  private static final class DifferentialPair {
    @SuppressWarnings("ArrayRecordComponent")
    private record PermitPair(Permit permit, long[] referenceWords) {}

    private final ManualClock clock = new ManualClock();
    private final List<PermitPair> pendingPermits = new ArrayList<>();
    private final KeyedBreaker keys;
    private final KeyedBreaker reference;
    private int fastPathCount;

    DifferentialPair(String settings) {
      var builder =
          applySettings(KeyedBreaker.builder().clock(clock).openFor(ofSeconds(1)), settings);
      keys = builder.build();
      reference = builder.build();
    }

    int runSteps(int seed) {
      var random = new Random(seed);
      for (int step = 0; step < 2000; step++) {
        String key = KEYS.get(random.nextInt(KEYS.size()));
        int choice = random.nextInt(200);
        if (choice < 90) {
          acquirePermits(key);
        } else if (choice < 193) {
          recordRandomPermit(random);
        } else if (choice < 198) {
          clock.advance(ofMillis(random.nextInt(3000)));
        } else {
          List.of(keys, reference).forEach(breaker -> breaker.reset(key));
        }
        String location = "seed " + seed + ", step " + step;
        assertEquals(reference.keySnapshot(key), keys.keySnapshot(key), location);
        assertEquals(reference.snapshot(), keys.snapshot(), location);
      }
      return fastPathCount;
    }

    private void acquirePermits(String key) {
      fastPathCount += keys.nativeBreaker.hasFastPath(key) ? 1 : 0;
      Permit permit = keys.tryAcquire(key);
      keys.nativeBreaker.refreshFastPath(key);
      long[] referenceWords = new long[NativeKeyedBreaker.PERMIT_WORD_COUNT];
      assertEquals(reference.nativeBreaker.acquire(key, referenceWords) == 0, permit.isAdmitted());
      if (permit.isAdmitted()) {
        pendingPermits.add(new PermitPair(permit, referenceWords));
      }
    }

    private void recordRandomPermit(Random random) {
      if (!pendingPermits.isEmpty()) {
        PermitPair permits = pendingPermits.remove(random.nextInt(pendingPermits.size()));
        Outcome outcome = Outcome.values()[random.nextInt(5) < 3 ? 0 : random.nextInt(3)];
        permits.permit.record(outcome);
        reference.nativeBreaker.record(0, 0, permits.referenceWords, outcome);
      }
    }
  }

  private static KeyedBreakerBuilder createCountWindowBuilder() {
    return KeyedBreaker.builder().windowCalls(1);
  }

  private static void callUntilCached(KeyedBreaker keys, String key) {
    do {
      keys.acquire(key).success();
    } while (!keys.nativeBreaker.hasFastPath(key));
  }

  @Test
  void similarKeysDoNotShareFastPath() {
    for (int length = 1; length <= 40; length++) {
      KeyedBreaker keys = createCountWindowBuilder().build();
      String cachedKey = "k".repeat(length);
      var similarKeys =
          new ArrayList<>(List.of(cachedKey + "k", cachedKey + "\0", cachedKey.substring(1)));
      for (int index = 0; index < length; index++) {
        similarKeys.add(
            cachedKey.substring(0, index) + (char) ('k' + 256) + cachedKey.substring(index + 1));
      }
      similarKeys.forEach(keys::forceOpen);
      callUntilCached(keys, cachedKey);
      similarKeys.forEach(key -> assertFalse(keys.tryAcquire(key).isAdmitted(), key));
    }
  }

  @Test
  void fastPathExpiresWithBucketWhenTimerIsDelayed() throws InterruptedException {
    KeyedBreaker keys = KeyedBreaker.builder().window(ofSeconds(1)).buckets(2).minCalls(1).build();
    var timerReleased = new CompletableFuture<Void>();
    Scheduler.scheduleInline(0, timerReleased::join);
    try {
      callUntilCached(keys, "acme");
      Thread.sleep(500);
      assertFalse(keys.nativeBreaker.hasFastPath("acme"));
    } finally {
      timerReleased.complete(null);
    }
  }

  @Test
  void fastPathExpiresSoThatIdleTimeIsRefreshed() throws InterruptedException {
    KeyedBreaker keys = createCountWindowBuilder().build();
    callUntilCached(keys, "acme");
    waitUntil(() -> !keys.nativeBreaker.hasFastPath("acme"));
  }

  @Test
  void recordingFailureDoesNotInvalidateSharedPermit() {
    KeyedBreaker keys = KeyedBreaker.builder().windowCalls(100).build();
    callUntilCached(keys, "acme");
    List<Permit> permits = List.of(keys.acquire("acme"), keys.acquire("acme"));
    permits.forEach(Permit::failure);
    assertEquals(2, keys.snapshot().totals().failures());
  }

  @Test
  void criticalDowncallDoesNotInsertKey() {
    KeyedBreaker keys = createCountWindowBuilder().build();
    long[] permit = new long[NativeKeyedBreaker.PERMIT_WORD_COUNT];
    for (String key : List.of("acme", "k".repeat(100))) {
      byte[] bytes = encodeKey(key);
      LongFunction<Integer> tryAcquireKnown =
          keyed -> CriticalDowncalls.KeyedBreakers.tryAcquireKnown(keyed, bytes, permit);
      assertEquals(Abi.NONE, keys.getHandle().read(tryAcquireKnown));
      assertTrue(keys.state(key).isEmpty());
      keys.forceClosed(key);
      assertEquals(Abi.OK, keys.getHandle().read(tryAcquireKnown));
    }
  }
}
