package dev.halfopen.oracle;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class Resilience4jTest {
  private static final int SEED_COUNT = "1".equals(System.getenv("HALFOPEN_SOAK")) ? 20_000 : 300;

  @ParameterizedTest(name = "time window: {0}")
  @ValueSource(booleans = {false, true})
  void randomOperationsProduceSameDecisions(boolean usesTimeWindow) {
    var coveredCases = new TreeSet<String>();
    for (int seed = 0; seed < SEED_COUNT; seed++) {
      new DifferentialRun(seed, usesTimeWindow, coveredCases).runSteps(500);
    }
    assertEquals(
        new TreeSet<>(
            Set.of(
                "CLOSED -> OPEN: FAILURE_RATE",
                "CLOSED -> OPEN: SLOW_RATE",
                "OPEN -> HALF_OPEN: WAIT_OVER",
                "HALF_OPEN -> OPEN: PROBES_FAILED",
                "HALF_OPEN -> CLOSED: PROBES_PASSED",
                "-> FORCED_OPEN",
                "-> FORCED_CLOSED",
                "-> CLOSED",
                "rejected: OPEN",
                "rejected: PROBING",
                "rejected: FORCED")),
        coveredCases);
  }
}
