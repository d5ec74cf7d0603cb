package dev.halfopen.bench;

import static dev.halfopen.bench.BreakerAdapter.OPERATION;

import dev.halfopen.Policy;
import dev.halfopen.PolicyRequest;
import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.timelimiter.TimeLimiter;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** A healthy blocking call through retry, bulkhead and breaker, shared by all threads. */
@State(Scope.Benchmark)
public class PolicyBench {
  private static final int BULKHEAD_SLOTS = 1024;
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  @Param({"halfopen", "resilience4j"})
  public String library;

  @Param({"false", "true"})
  public boolean timeout;

  private Callable<Object> guardedCall;

  @Setup
  public void setUp() {
    guardedCall = build();
  }

  @Benchmark
  public Callable<Object> build() {
    return library.equals("halfopen") ? createHalfopenCall() : createResilience4jCall();
  }

  @Benchmark
  public Object healthy() throws Exception {
    return guardedCall.call();
  }

  private Callable<Object> createHalfopenCall() {
    var builder = Policy.builder().attempts(3).bulkhead(BULKHEAD_SLOTS);
    Policy policy = (timeout ? builder.timeout(TIMEOUT) : builder.set("timeout", "off")).build();
    PolicyRequest request = policy.request().idempotent(true);
    return () -> request.get(OPERATION);
  }

  /**
   * Resilience4j's decorators in a policy's order, otherwise with default settings. Its time
   * limiter receives a completed future, which favours it: a timeout on blocking code would need a
   * second thread.
   */
  private Callable<Object> createResilience4jCall() {
    Callable<Object> call =
        timeout
            ? TimeLimiter.of(TIMEOUT)
                .decorateFutureSupplier(() -> CompletableFuture.completedFuture(OPERATION.get()))
            : OPERATION::get;
    var bulkhead =
        Bulkhead.of("bench", BulkheadConfig.custom().maxConcurrentCalls(BULKHEAD_SLOTS).build());
    call = CircuitBreaker.ofDefaults("bench").decorateCallable(call);
    return Retry.decorateCallable(
        Retry.ofDefaults("bench"), Bulkhead.decorateCallable(bulkhead, call));
  }
}
