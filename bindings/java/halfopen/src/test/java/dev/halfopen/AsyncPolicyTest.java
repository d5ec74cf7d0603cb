package dev.halfopen;

import static dev.halfopen.Fixtures.assertIdle;
import static dev.halfopen.Fixtures.assertStopped;
import static dev.halfopen.Fixtures.assertTotals;
import static dev.halfopen.Fixtures.chooseCount;
import static dev.halfopen.Fixtures.createPolicyBuilder;
import static dev.halfopen.Fixtures.expectStopped;
import static dev.halfopen.Fixtures.waitUntil;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.CompletableFuture.supplyAsync;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class AsyncPolicyTest {
  private final Policy singleSlotPolicy = createQueueingBuilder(1).build();

  private static PolicyBuilder createQueueingBuilder(int slots) {
    return createPolicyBuilder()
        .bulkhead(slots)
        .bulkheadQueue(100_000)
        .bulkheadWait(ofSeconds(1000))
        .shedLowPercent(100);
  }

  @Test
  void retriesThenRunsFallback() throws Exception {
    var exception = new IOException();
    PolicyRequest idempotentRequest = singleSlotPolicy.request().idempotent(true);
    StoppedException stopped =
        expectStopped(idempotentRequest.getAsync(() -> failedFuture(exception).thenApply(x -> x)));
    assertStopped(stopped, Guard.DEPENDENCY, 3, false);
    assertSame(exception, stopped.getCause());
    assertEquals(3, idempotentRequest.getAsync(() -> null, StoppedException::attempts).get());
    assertIdle(singleSlotPolicy);
  }

  @Test
  void timeoutCancelsStageOrClosesLateResult() throws InterruptedException {
    Policy policy = createPolicyBuilder().timeout(ofMillis(20)).build();
    var stages = List.of(new CompletableFuture<>(), new CompletableFuture<>());
    var stageIterator = stages.iterator();
    assertStopped(expectStopped(policy.getAsync(stageIterator::next)), Guard.TIMEOUT, 1, false);
    waitUntil(stages.get(0)::isCancelled);

    expectStopped(policy.getAsync(() -> stageIterator.next().minimalCompletionStage()));
    var closed = new CountDownLatch(1);
    stages.get(1).complete((AutoCloseable) closed::countDown);
    closed.await();
    assertTotals(policy.breaker(), 0, 2, 0);
    assertIdle(policy);
  }

  @Test
  void cancellationIsIgnoredAndCallerTimeoutIsFailure() throws InterruptedException {
    var stage = new CompletableFuture<>();
    singleSlotPolicy.getAsync(() -> stage).cancel(false);
    assertTrue(stage.isCancelled());
    assertTotals(singleSlotPolicy.breaker(), 0, 0, 1);
    singleSlotPolicy
        .request()
        .idempotent(true)
        .getAsync(CompletableFuture::new)
        .orTimeout(1, TimeUnit.MILLISECONDS);
    waitUntil(() -> singleSlotPolicy.snapshot().stopped().get(Guard.TIMEOUT) == 1);
    assertTotals(singleSlotPolicy.breaker(), 0, 1, 1);
    assertIdle(singleSlotPolicy);
  }

  @Test
  void queueOrdersByPriorityAndSkipsCancelledCalls() throws Exception {
    var slotHolder = new CompletableFuture<Boolean>();
    singleSlotPolicy.getAsync(() -> slotHolder);
    var admissionOrder = new CopyOnWriteArrayList<Priority>();
    var calls = new ArrayList<Future<?>>();
    for (Priority priority : Priority.values()) {
      calls.add(
          singleSlotPolicy
              .request()
              .priority(priority)
              .getAsync(() -> completedFuture(admissionOrder.add(priority))));
    }
    calls.get(1).cancel(true);
    slotHolder.complete(true);
    calls.get(0).get();
    assertEquals(List.of(Priority.HIGH, Priority.LOW), admissionOrder);
    assertIdle(singleSlotPolicy);
  }

  @Test
  void queueWaitTimesOutAndLargerBulkheadWakesWaiter() throws Exception {
    singleSlotPolicy.getAsync(CompletableFuture::new);
    Future<Integer> queuedCall = singleSlotPolicy.getAsync(() -> completedFuture(1));
    singleSlotPolicy.reload(createQueueingBuilder(1).bulkheadWait(ofMillis(10)));
    assertStopped(
        expectStopped(singleSlotPolicy.getAsync(() -> completedFuture(2))),
        Guard.BULKHEAD,
        0,
        true);
    singleSlotPolicy.reload(createQueueingBuilder(2));
    assertEquals(1, queuedCall.get());
  }

  @Test
  void unreachableIncompleteStageReleasesSlot() throws InterruptedException {
    Policy noTimeoutPolicy = createPolicyBuilder().set("timeout", "off").build();
    noTimeoutPolicy.getAsync(CompletableFuture::new);
    waitUntil(() -> {
      System.gc();
      return noTimeoutPolicy.snapshot().bulkheadActive() == 0;
    });
    assertEquals(1, noTimeoutPolicy.snapshot().stopped().get(Guard.CANCELLED));
  }

  @Test
  void eachCallEndsOnceWhenResultsTimeoutsAndCancellationsRace() throws InterruptedException {
    Policy policy =
        createQueueingBuilder(3).set("failure_rate", "off").timeout(ofMillis(1)).build();
    PolicyRequest idempotentRequest =
        policy
            .request()
            .idempotent(true)
            .classifyResults(isFailure -> (boolean) isFailure ? Verdict.FAILURE : Verdict.SUCCESS);
    var random = new Random(1);
    int calls = chooseCount(3000, 100_000);
    for (int call = 0; call < calls; call++) {
      var future =
          idempotentRequest.getAsync(() -> supplyAsync(random::nextBoolean, Scheduler.WORKERS));
      if (call % 3 == 0) {
        Scheduler.schedule(random.nextInt(3_000_000), () -> future.cancel(true));
      }
      waitUntil(() -> policy.snapshot().bulkheadQueued() < 50);
    }
    waitUntil(() -> countEndedCalls(policy.snapshot()) >= calls);
    assertEquals(calls, countEndedCalls(policy.snapshot()));
    assertIdle(policy);
  }

  private static long countEndedCalls(PolicySnapshot snapshot) {
    return snapshot.answered()
        + snapshot.stopped().values().stream().mapToLong(count -> count).sum();
  }
}
