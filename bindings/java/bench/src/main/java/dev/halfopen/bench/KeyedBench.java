package dev.halfopen.bench;

import dev.halfopen.KeyedBreaker;
import dev.halfopen.Permit;
import dev.halfopen.bench.BreakerAdapter.Window;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig.SlidingWindowType;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/**
 * Lookup, admission and recording, for 16-byte keys in random order. Each call creates its key as a
 * substring, like a server that has just parsed a request. Both libraries pay that cost.
 */
@State(Scope.Benchmark)
public class KeyedBench {
  private static final int KEY_BYTES = 16;
  private static final int MIN_CALLS = 20;

  /** One thread's offset in the text. It starts at random, so that threads share no cached keys. */
  @State(Scope.Thread)
  public static class Cursor {
    int offset;

    @Setup
    public void chooseStartOffset(KeyedBench bench) {
      offset = ThreadLocalRandom.current().nextInt(bench.text.length() / KEY_BYTES) * KEY_BYTES;
    }
  }

  @Param({"halfopen", "resilience4j"})
  public String library;

  @Param({"COUNT", "TIME"})
  public String window;

  @Param({"10", "1000000"})
  public int keys;

  private Consumer<String> call;
  private String text;

  @Setup
  public void setUp() {
    var windowKind = Window.valueOf(window);
    call =
        library.equals("halfopen")
            ? createHalfopenCall(windowKind)
            : createResilience4jCall(windowKind);
    var shuffledKeys =
        new ArrayList<>(
            IntStream.range(0, Math.max(keys, 10_000))
                .mapToObj(index -> formatKey(index % keys))
                .toList());
    Collections.shuffle(shuffledKeys, new Random(1));
    text = String.join("", shuffledKeys);
    for (int key = 0; key < keys; key++) {
      Collections.nCopies(MIN_CALLS, formatKey(key)).forEach(call);
    }
  }

  @Benchmark
  public void healthy(Cursor cursor) {
    int offset = cursor.offset;
    call.accept(text.substring(offset, offset + KEY_BYTES));
    cursor.offset = offset + KEY_BYTES == text.length() ? 0 : offset + KEY_BYTES;
  }

  private static String formatKey(int key) {
    return "tenant" + (1_000_000_000 + key);
  }

  private Consumer<String> createHalfopenCall(Window window) {
    var builder = KeyedBreaker.builder().maxKeys(keys).minCalls(MIN_CALLS);
    KeyedBreaker breakers =
        (window.isTimeBased
                ? builder.window(window.getDuration())
                : builder.windowCalls(window.size))
            .build();
    return key -> {
      try (Permit permit = breakers.acquire(key)) {
        permit.success();
      }
    };
  }

  private static Consumer<String> createResilience4jCall(Window window) {
    var type = window.isTimeBased ? SlidingWindowType.TIME_BASED : SlidingWindowType.COUNT_BASED;
    var config = CircuitBreakerConfig.custom().slidingWindow(window.size, MIN_CALLS, type).build();
    var registry = CircuitBreakerRegistry.of(config);
    return key -> {
      CircuitBreaker breaker = registry.circuitBreaker(key);
      breaker.acquirePermission();
      // A constant duration saves two clock reads.
      breaker.onSuccess(0, TimeUnit.NANOSECONDS);
    };
  }
}
