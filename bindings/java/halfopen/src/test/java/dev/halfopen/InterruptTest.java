package dev.halfopen;

import static dev.halfopen.Fixtures.assertIdle;
import static dev.halfopen.Fixtures.assertStopped;
import static dev.halfopen.Fixtures.assertTotals;
import static dev.halfopen.Fixtures.chooseCount;
import static dev.halfopen.Fixtures.createPolicyBuilder;
import static dev.halfopen.Fixtures.expectStopped;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Timeouts and interrupts in blocking calls. */
@Timeout(120)
class InterruptTest {
  private final Policy policy = createPolicyBuilder().timeout(ofMillis(30)).build();
  private final ExecutorService executor = Executors.newCachedThreadPool();

  @AfterEach
  void assertInterruptFlagIsClear() {
    executor.shutdownNow();
    assertFalse(Thread.interrupted());
  }

  private static Void blockUntilInterrupted() throws InterruptedException {
    new CountDownLatch(1).await();
    return null;
  }

  @Test
  void interruptsEachHungAttemptNoEarlierThanTimeout() {
    long startNanos = System.nanoTime();
    StoppedException stopped =
        expectStopped(policy.request().idempotent(true), InterruptTest::blockUntilInterrupted);
    assertTrue(System.nanoTime() - startNanos >= ofMillis(90).toNanos());
    assertStopped(stopped, Guard.TIMEOUT, 3, false);
    assertTrue(stopped.timedOut());
    assertTotals(policy.breaker(), 0, 3, 0);
  }

  @Test
  void callerDeadlineInterruptsAttempt() {
    PolicyRequest shortDeadlineRequest =
        createPolicyBuilder().build().request().within(ofMillis(50));
    assertEquals(
        Guard.DEADLINE,
        expectStopped(shortDeadlineRequest, InterruptTest::blockUntilInterrupted).guard());
  }

  @Test
  void attemptThatIgnoresInterruptKeepsSlotAndResult() {
    long activeSlots =
        policy.get(() -> {
          while (!Thread.currentThread().isInterrupted()) {
            LockSupport.park();
          }
          return policy.snapshot().bulkheadActive();
        });
    assertEquals(1, activeSlots);
    assertTotals(policy.breaker(), 0, 1, 0);
    assertIdle(policy);
  }

  @Test
  void repeatsInterruptAfterAttemptClearsIt() {
    Callable<Void> interruptClearingCall =
        () -> {
          assertThrows(InterruptedException.class, InterruptTest::blockUntilInterrupted);
          return blockUntilInterrupted();
        };
    assertStopped(expectStopped(policy.request(), interruptClearingCall), Guard.TIMEOUT, 1, false);
  }

  @Test
  void onTimeoutAbortsUninterruptibleIo() throws IOException {
    var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    PolicyRequest request = policy.request().onTimeout(() -> assertDoesNotThrow(socket::close));
    assertStopped(expectStopped(request, socket::accept), Guard.TIMEOUT, 1, false);
  }

  @Test
  void earlierOfTwoNestedTimeoutsEndsCall() {
    Policy longTimeoutPolicy = createPolicyBuilder().build();
    assertEquals(
        Guard.TIMEOUT,
        expectStopped(
                policy.request(),
                () -> longTimeoutPolicy.call(InterruptTest::blockUntilInterrupted))
            .guard());
    assertEquals(
        Guard.DEPENDENCY,
        expectStopped(
                longTimeoutPolicy.request(),
                () -> policy.call(InterruptTest::blockUntilInterrupted))
            .guard());
    assertIdle(longTimeoutPolicy);
  }

  @Test
  void preservesInterruptSetBeforeTimeout() {
    var timeoutFired = new CompletableFuture<Void>();
    Thread.currentThread().interrupt();
    policy.request().onTimeout(() -> timeoutFired.complete(null)).get(timeoutFired::join);
    assertTrue(Thread.interrupted());
  }

  @Test
  void interruptCancelsAttemptBackoffOrQueueWaitAndStaysSet() {
    var clock = new ManualClock();
    Policy singleSlotPolicy =
        createPolicyBuilder()
            .clock(clock)
            .bulkhead(1)
            .bulkheadQueue(1)
            .bulkheadWait(ofSeconds(100))
            .build();
    PolicyRequest idempotentRequest = singleSlotPolicy.request().idempotent(true);

    Thread.currentThread().interrupt();
    assertStopped(
        expectStopped(idempotentRequest, InterruptTest::blockUntilInterrupted),
        Guard.CANCELLED,
        1,
        false);
    assertTotals(singleSlotPolicy.breaker(), 0, 0, 1);

    PolicyRequest backoffRequest =
        idempotentRequest.classifyResults(_ -> {
          assertTrue(Thread.currentThread().isInterrupted());
          return Verdict.UNREACHABLE.withRetryAfter(ofSeconds(9));
        });
    assertStopped(expectStopped(backoffRequest, () -> 1), Guard.CANCELLED, 1, true);

    Future<?> slotHolder = singleSlotPolicy.getAsync(CompletableFuture::new);
    assertStopped(
        assertThrows(StoppedException.class, () -> idempotentRequest.get(() -> 1, _ -> 2)),
        Guard.CANCELLED,
        0,
        true);
    assertTrue(Thread.interrupted());
    slotHolder.cancel(true);
    assertIdle(singleSlotPolicy);
  }

  @Test
  void interruptAfterHungAfterRecordsFailure() {
    var clock = new ManualClock();
    Policy longTimeoutPolicy = createPolicyBuilder().clock(clock).build();
    Callable<Void> hungCall =
        () -> {
          clock.advance(ofSeconds(2));
          throw new InterruptedException();
        };
    assertStopped(expectStopped(longTimeoutPolicy.request(), hungCall), Guard.CANCELLED, 1, false);
    assertTrue(Thread.interrupted());
    assertTotals(longTimeoutPolicy.breaker(), 0, 1, 0);
  }

  /** Uses more threads than timeout slots, and attempts that end close to their timeout. */
  @Test
  void raceWithTimeoutLeaksNoInterruptOrSlot() throws Exception {
    Policy shortTimeoutPolicy =
        createPolicyBuilder()
            .set("failure_rate", "off")
            .timeout(ofMillis(1))
            .bulkhead(70)
            .bulkheadQueue(100)
            .bulkheadWait(ofSeconds(100))
            .build();
    var activeAttempts = new AtomicInteger();
    Callable<Void> attempt =
        () -> {
          try {
            assertTrue(activeAttempts.incrementAndGet() <= 70);
            TimeUnit.MILLISECONDS.sleep(ThreadLocalRandom.current().nextInt(8));
            return null;
          } finally {
            activeAttempts.decrementAndGet();
          }
        };
    Callable<Void> worker =
        () -> {
          for (int call = 0; call < chooseCount(40, 2000); call++) {
            shortTimeoutPolicy
                .request()
                .call(
                    attempt,
                    stopped -> {
                      assertEquals(Guard.TIMEOUT, stopped.guard());
                      return null;
                    });
            Thread.sleep(1);
          }
          return null;
        };
    for (Future<Void> workerResult : executor.invokeAll(Collections.nCopies(100, worker))) {
      workerResult.get();
    }
    assertIdle(shortTimeoutPolicy);
    assertTrue(
        shortTimeoutPolicy.snapshot().answered() > 0
            && shortTimeoutPolicy.snapshot().stopped().get(Guard.TIMEOUT) > 0);
  }
}
