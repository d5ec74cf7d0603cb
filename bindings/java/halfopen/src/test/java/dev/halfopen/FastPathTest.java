package dev.halfopen;

import static dev.halfopen.Fixtures.applySettings;
import static dev.halfopen.Fixtures.chooseCount;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Compares the binding, with its cached state and fast path, against plain native calls. */
class FastPathTest {
  @ParameterizedTest
  @CsvSource({
    "true, window=10calls probes=2",
    "true, window=20calls min_calls=3 failure_count=6 open_backoff=2",
    "true, window=5calls consecutive_failures=3 enforce=false",
    "false, window=10calls slow_rate=60% slow_after=900ms",
    "false, window=3s min_calls=4 probe_timeout=2s"
  })
  void fastPathMatchesNativeCalls(boolean expectsFastPath, String settings) {
    int fastPathCount = 0;
    for (int seed = 0; seed < chooseCount(10, 1000); seed++) {
      fastPathCount += new DifferentialPair(settings).runSteps(seed);
    }
    assertEquals(expectsFastPath, fastPathCount > 1000, fastPathCount + " steps had a fast path");
  }

  private static final class DifferentialPair {
    @SuppressWarnings("ArrayRecordComponent")
    private record PermitPair(Permit permit, long[] referenceWords) {}

    private final ManualClock clock = new ManualClock();
    private final List<PermitPair> pendingPermits = new ArrayList<>();
    private final Breaker breaker;
    private final Breaker reference;

    DifferentialPair(String settings) {
      var builder =
          applySettings(Breaker.builder().clock(clock).openFor(Duration.ofSeconds(1)), settings);
      breaker = builder.build();
      reference = builder.build();
    }

    /** Returns the number of steps that began with a valid fast path. */
    int runSteps(int seed) {
      var random = new Random(seed);
      int fastPathCount = 0;
      for (int step = 0; step < 2000; step++) {
        fastPathCount += breaker.nativeBreaker.hasFastPath() ? 1 : 0;
        int choice = random.nextInt(200);
        if (choice < 85) {
          acquirePermits();
        } else if (choice < 180) {
          recordRandomPermit(random);
        } else if (choice < 196) {
          clock.advance(Duration.ofMillis(random.nextInt(1000)));
        } else {
          applyCommand(breaker, choice - 196, step);
          applyCommand(reference, choice - 196, step);
        }
        assertEquals(reference.snapshot(), breaker.snapshot(), "seed " + seed + ", step " + step);
      }
      return fastPathCount;
    }

    private void acquirePermits() {
      Permit permit = breaker.tryAcquire();
      // Zero is never a valid tag, so the native function always returns the whole permit.
      long acquireResult =
          reference.getHandle().read(address -> CriticalDowncalls.Breakers.acquire(address, 0, 0));
      assertEquals(!PermitSource.isRejection(acquireResult), permit.isAdmitted());
      if (permit.isAdmitted()) {
        pendingPermits.add(new PermitPair(permit, CriticalDowncalls.takeWords(acquireResult)));
      }
    }

    private void recordRandomPermit(Random random) {
      if (!pendingPermits.isEmpty()) {
        PermitPair permits = pendingPermits.remove(random.nextInt(pendingPermits.size()));
        Outcome outcome = Outcome.values()[random.nextInt(5) < 3 ? 0 : random.nextInt(3)];
        permits.permit.record(outcome);
        try (var arena = Arena.ofConfined()) {
          long words = arena.allocateFrom(JAVA_LONG, permits.referenceWords).address();
          reference
              .getHandle()
              .update(address -> NativeFunction.RECORD.call(address, words, outcome.ordinal()));
        }
      }
    }

    private static void applyCommand(Breaker breaker, int command, int step) {
      switch (command) {
        case 0 -> breaker.trip(Duration.ofMillis(step % 500));
        case 1 -> {
          if (step % 2 == 0) {
            breaker.forceOpen();
          } else {
            breaker.forceClosed();
          }
        }
        default -> breaker.reset();
      }
    }
  }
}
