package dev.halfopen.bench;

import static dev.halfopen.bench.BreakerAdapter.OPERATION;

import dev.halfopen.Policy;
import dev.halfopen.Registry;
import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.bulkhead.BulkheadRegistry;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.micrometer.tagged.TaggedBulkheadMetrics;
import io.github.resilience4j.micrometer.tagged.TaggedCircuitBreakerMetrics;
import io.github.resilience4j.micrometer.tagged.TaggedRetryMetrics;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** The cost per policy of rendering Prometheus text, while another thread calls every policy. */
@State(Scope.Benchmark)
public class ScrapeBench {
  private static final int POLICY_COUNT = 100;

  @Param({"halfopen", "resilience4j"})
  public String library;

  private final List<Supplier<Object>> calls = new ArrayList<>();
  private Supplier<String> scraper;
  private BackgroundThread backgroundThread;

  @Setup
  @SuppressWarnings("ReturnValueIgnored") // The calls only generate load.
  public void setUp() {
    scraper = library.equals("halfopen") ? createHalfopenScraper() : createResilience4jScraper();
    backgroundThread = new BackgroundThread(() -> calls.forEach(Supplier::get));
  }

  @TearDown
  public void tearDown() {
    backgroundThread.stop();
  }

  @Benchmark
  @OperationsPerInvocation(POLICY_COUNT)
  public String scrape() {
    return scraper.get();
  }

  private Supplier<String> createHalfopenScraper() {
    var registry = new Registry();
    for (int index = 0; index < POLICY_COUNT; index++) {
      Policy policy = Policy.builder().build();
      registry.add("policy" + index, policy);
      calls.add(() -> policy.get(OPERATION));
    }
    return registry::prometheusText;
  }

  private Supplier<String> createResilience4jScraper() {
    var meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    var breakers = CircuitBreakerRegistry.ofDefaults();
    var bulkheads = BulkheadRegistry.ofDefaults();
    var retries = RetryRegistry.ofDefaults();
    TaggedCircuitBreakerMetrics.ofCircuitBreakerRegistry(breakers).bindTo(meters);
    TaggedBulkheadMetrics.ofBulkheadRegistry(bulkheads).bindTo(meters);
    TaggedRetryMetrics.ofRetryRegistry(retries).bindTo(meters);
    for (int index = 0; index < POLICY_COUNT; index++) {
      String name = "policy" + index;
      Supplier<Object> call = breakers.circuitBreaker(name).decorateSupplier(OPERATION);
      call = Bulkhead.decorateSupplier(bulkheads.bulkhead(name), call);
      calls.add(Retry.decorateSupplier(retries.retry(name), call));
    }
    return meters::scrape;
  }
}
