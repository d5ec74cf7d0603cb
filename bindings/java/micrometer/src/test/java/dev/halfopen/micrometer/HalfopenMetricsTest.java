package dev.halfopen.micrometer;

import static org.junit.jupiter.api.Assertions.*;

import dev.halfopen.KeyedBreaker;
import dev.halfopen.ManualClock;
import dev.halfopen.Registry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class HalfopenMetricsTest {
  private final Registry registry = new Registry(new ManualClock());
  private final PrometheusMeterRegistry prometheus =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

  HalfopenMetricsTest() {
    registry.loadText("test.toml", "[policies.bank]\n[policies.fraud]\n");
  }

  /** Maps each series, with its labels sorted, to its value. */
  private static Map<String, Double> parseSeries(String text) {
    var series = new TreeMap<String, Double>();
    for (String line :
        text.lines().filter(candidate -> candidate.startsWith("halfopen")).toList()) {
      int spaceIndex = line.lastIndexOf(' ');
      String[] parts =
          line.substring(0, spaceIndex).replace("_histogram{", "_bucket{").split("[{},]");
      Arrays.sort(parts, 1, parts.length);
      series.put(String.join(" ", parts), Double.valueOf(line.substring(spaceIndex + 1)));
    }
    return series;
  }

  private void scrapeUntil(Predicate<String> condition) throws InterruptedException {
    while (!condition.test(prometheus.scrape())) {
      Thread.sleep(20);
    }
  }

  @Test
  void scrapeMatchesCorePrometheusText() {
    try (var metrics = new HalfopenMetrics(registry)) {
      metrics.bindTo(prometheus);
      for (int calls = 1; calls <= 3; calls++) {
        registry.policy("bank").get(() -> "paid");
        Map<String, Double> scraped = parseSeries(prometheus.scrape());
        assertEquals(parseSeries(registry.prometheusText()), scraped);
        assertEquals(calls, scraped.get("halfopen_policy_answered_total name=\"bank\""));
      }
    }
    assertEquals(Map.of(), parseSeries(prometheus.scrape()));
  }

  @Test
  void scrapeContainsMetricsUsedByDashboardAndAlerts() throws IOException {
    try (var metrics = new HalfopenMetrics(registry)) {
      metrics.bindTo(prometheus);
      String scraped = prometheus.scrape();
      String coreText = registry.prometheusText();
      for (String file : List.of("dashboard.json", "alerts.yml")) {
        List<String> lines = Files.readAllLines(Path.of("../../../ops", file));
        List<String> matchingLines =
            lines.stream().filter(line -> mentionsMetricIn(line, coreText)).toList();
        assertFalse(matchingLines.isEmpty());
        assertEquals(
            matchingLines, lines.stream().filter(line -> mentionsMetricIn(line, scraped)).toList());
      }
    }
  }

  private static boolean mentionsMetricIn(String query, String exposition) {
    var names = Pattern.compile("halfopen_\\w+").matcher(query).results().map(MatchResult::group);
    return names.anyMatch(name -> exposition.contains("\n" + name + "{"));
  }

  @Test
  void scrapeReadsMetricsOnce() {
    var readCount = new AtomicInteger();
    Thread scrapeThread = Thread.currentThread();
    try (var metrics =
        new HalfopenMetrics(() -> {
          readCount.addAndGet(Thread.currentThread() == scrapeThread ? 1 : 0);
          return registry.metrics();
        })) {
      metrics.bindTo(prometheus);
      prometheus.scrape();
      readCount.set(0);
      for (int scrape = 0; scrape < 5; scrape++) {
        assertTrue(parseSeries(prometheus.scrape()).size() > 100);
      }
      // A sixth read is allowed, for a one-second stall during a scrape.
      assertTrue(readCount.get() == 5 || readCount.get() == 6, readCount + " reads in 5 scrapes");
    }
  }

  @Test
  void metersTrackAddedAndRemovedSeriesAndEscapeKeys() throws InterruptedException {
    try (var metrics = new HalfopenMetrics(registry)) {
      metrics.bindTo(prometheus);
      KeyedBreaker tenants = KeyedBreaker.builder().build();
      registry.add("tenants", tenants);
      tenants.forceOpen("a\"b\n");
      scrapeUntil(text -> text.contains("halfopen_key_state{key=\"a\\\"b\\n\""));
      tenants.reset("a\"b\n");
      scrapeUntil(text -> !text.contains("halfopen_key_state{"));

      registry.loadText("test.toml", "[policies.ledger]\n");
      scrapeUntil(text -> parseSeries(text).equals(parseSeries(registry.prometheusText())));
    }
  }
}
