package dev.halfopen;

import static dev.halfopen.Fixtures.chooseCount;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each test runs on platform threads and on virtual threads. JUnit closes the executor. */
class ConcurrencyTest {
  private static final int CALLER_COUNT = 200;

  static Stream<Named<ExecutorService>> createExecutors() {
    return Stream.of(
        Named.of("platform", Executors.newCachedThreadPool()),
        Named.of("virtual", Executors.newVirtualThreadPerTaskExecutor()));
  }

  private static <T> List<Future<T>> runConcurrently(ExecutorService executor, Callable<T> task)
      throws InterruptedException {
    var startBarrier = new CyclicBarrier(CALLER_COUNT);
    Callable<T> caller =
        () -> {
          startBarrier.await();
          return task.call();
        };
    return executor.invokeAll(Collections.nCopies(CALLER_COUNT, caller), 5, TimeUnit.MINUTES);
  }

  @ParameterizedTest
  @MethodSource("createExecutors")
  void concurrentCallersGetExactlyTheConfiguredProbeCount(ExecutorService executor)
      throws Exception {
    for (int probes : new int[] {1, 3, 10}) {
      var clock = new ManualClock();
      Breaker breaker = Breaker.builder().clock(clock).windowCalls(1).probes(probes).build();
      for (int round = 0; round < chooseCount(10, 1000); round++) {
        breaker.run(() -> {});
        breaker.acquire().failure();
        clock.advance(Duration.ofSeconds(5));
        int admittedCount = 0;
        for (Future<Permit> permit : runConcurrently(executor, breaker::tryAcquire)) {
          admittedCount += permit.get().isAdmitted() ? 1 : 0;
          permit.get().success();
        }
        assertEquals(probes, admittedCount);
        assertEquals(State.CLOSED, breaker.state());
      }
    }
  }

  @ParameterizedTest
  @MethodSource("createExecutors")
  @SuppressWarnings("ThreadPriorityCheck") // Yielding only adds interleavings.
  void noCallOrEventIsLostDuringConcurrentTransitions(ExecutorService executor) throws Exception {
    Breaker breaker = Breaker.builder().windowCalls(10).build();
    var receivedSequences = new ConcurrentLinkedQueue<Long>();
    breaker.onEvent(event -> receivedSequences.add(event.sequence()));
    int callCount = chooseCount(2000, 100_000);
    Callable<Long> caller =
        () -> {
          long admittedCount = 0;
          for (int call = 1; call <= callCount; call++) {
            try (Permit permit = breaker.tryAcquire()) {
              admittedCount += permit.isAdmitted() ? 1 : 0;
              if (call % 500 == 0) {
                breaker.trip(Duration.ZERO);
                Thread.yield();
              }
              permit.success();
            }
          }
          return admittedCount;
        };
    long admittedCount = 0;
    for (Future<Long> count : runConcurrently(executor, caller)) {
      admittedCount += count.get();
    }

    Snapshot.Totals totals = breaker.snapshot().totals();
    assertEquals(admittedCount, totals.successes());
    assertEquals((long) CALLER_COUNT * callCount - admittedCount, totals.rejected().total());
    assertTrue(totals.transitions() > 0);
    assertEquals(
        LongStream.rangeClosed(1, totals.transitions()).boxed().toList(),
        receivedSequences.stream().sorted().toList());
  }
}
