package dev.halfopen.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * A benchmark with its parameters and peer libraries. It runs on 1 to {@code maxThreads} threads.
 */
record Case(
    String name,
    int maxThreads,
    String benchmark,
    Map<String, String> parameters,
    List<String> peers) {
  private static final List<String> RESILIENCE4J = List.of("resilience4j");
  private static final List<String> BOTH_LIBRARIES = List.of("resilience4j", "failsafe");

  // Resilience4j's lock-free mode is competitive only for time windows, and is unused while open.
  private static final List<String> RESILIENCE4J_MODES =
      List.of("resilience4j", "resilience4j-lock-free");
  private static final List<String> ALL_PEERS =
      List.of("resilience4j", "resilience4j-lock-free", "failsafe");

  static List<Case> listAll() {
    var cases =
        new ArrayList<>(
            List.of(
                createBreakerCase("count", "healthy", 2, BOTH_LIBRARIES),
                createBreakerCase("time", "healthy", 2, ALL_PEERS),
                createBreakerCase("count", "wrapped", 2, BOTH_LIBRARIES),
                createBreakerCase("time", "wrapped", 2, ALL_PEERS),
                createBreakerCase("count", "fail10", 2, BOTH_LIBRARIES),
                createBreakerCase("time", "fail10", 2, ALL_PEERS),
                createBreakerCase("count", "open", 2, BOTH_LIBRARIES),
                createBreakerCase("time", "open", 2, BOTH_LIBRARIES),
                createBreakerCase("count", "slow-after", 2, RESILIENCE4J),
                createBreakerCase("time", "slow-after", 2, RESILIENCE4J_MODES),
                createBreakerCase("count", "listened", 1, BOTH_LIBRARIES),
                createBreakerCase("count", "watched", 1, BOTH_LIBRARIES),
                createBreakerCase("count", "flapping", 2, BOTH_LIBRARIES),
                createBreakerCase("huge-count", "fail10", 1, BOTH_LIBRARIES),
                createBreakerCase("huge-time", "fail10", 1, RESILIENCE4J_MODES),
                new Case(
                    "breaker/transition", 1, "BreakerBench.transition", Map.of(), BOTH_LIBRARIES),
                new Case("breaker/snapshot", 1, "BreakerBench.snapshot", Map.of(), BOTH_LIBRARIES),
                new Case("breaker/new", 1, "BreakerBench.build", Map.of(), BOTH_LIBRARIES),
                createPolicyCase("stack/healthy", 2, "healthy", false),
                createPolicyCase("stack/healthy-timeout", 2, "healthy", true),
                createPolicyCase("new", 1, "build", true),
                new Case("policy/scrape", 1, "ScrapeBench.scrape", Map.of(), RESILIENCE4J)));
    for (String keys : List.of("10", "1000000")) {
      for (String window : List.of("count", "time")) {
        var parameters = Map.of("window", toConstantName(window), "keys", keys);
        String name = "keyed/" + window + "/" + keys;
        cases.add(new Case(name, 2, "KeyedBench.healthy", parameters, RESILIENCE4J));
      }
    }
    return cases;
  }

  private static Case createBreakerCase(
      String window, String workload, int maxThreads, List<String> peers) {
    String benchmark = "BreakerBench." + workload.replace("slow-after", "slowAfter");
    var parameters = Map.of("window", toConstantName(window));
    return new Case("breaker/" + window + "/" + workload, maxThreads, benchmark, parameters, peers);
  }

  private static Case createPolicyCase(
      String name, int maxThreads, String method, boolean timeout) {
    var parameters = Map.of("timeout", String.valueOf(timeout));
    return new Case(
        "policy/" + name, maxThreads, "PolicyBench." + method, parameters, RESILIENCE4J);
  }

  private static String toConstantName(String window) {
    return window.toUpperCase(Locale.ROOT).replace('-', '_');
  }
}
