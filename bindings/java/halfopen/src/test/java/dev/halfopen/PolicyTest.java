package dev.halfopen;

import static dev.halfopen.Fixtures.assertIdle;
import static dev.halfopen.Fixtures.assertStopped;
import static dev.halfopen.Fixtures.assertTotals;
import static dev.halfopen.Fixtures.createPolicyBuilder;
import static dev.halfopen.Fixtures.expectStopped;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The results and exceptions of blocking calls. */
@Timeout(60)
class PolicyTest {
  private final IOException dependencyException = new IOException("connection reset");
  private final AtomicInteger attemptCount = new AtomicInteger();
  private final Policy policy = createPolicyBuilder().build();
  private final PolicyRequest idempotentRequest = policy.request().idempotent(true);

  private String failAttempt() throws IOException {
    attemptCount.incrementAndGet();
    throw dependencyException;
  }

  @Test
  void retriesOnlyIdempotentCalls() throws Exception {
    StoppedException afterOneAttempt = expectStopped(policy.request(), this::failAttempt);
    assertStopped(afterOneAttempt, Guard.DEPENDENCY, 1, false);
    assertSame(dependencyException, afterOneAttempt.getCause());
    assertTrue(afterOneAttempt.getMessage().endsWith("the outcome is unknown"));

    StoppedException afterThreeAttempts = expectStopped(idempotentRequest, this::failAttempt);
    assertStopped(afterThreeAttempts, Guard.DEPENDENCY, 3, false);
    assertTrue(afterThreeAttempts.retried() && !afterOneAttempt.retried());
    assertEquals(
        "paid", idempotentRequest.call(() -> attemptCount.get() < 5 ? failAttempt() : "paid"));
    assertEquals(
        new PolicySnapshot(
            policy.snapshot().bulkheadLimit(), 0, 0, 0, 3, 3, 0, 1, policy.snapshot().stopped()),
        policy.snapshot());
    assertEquals(2, policy.snapshot().stopped().get(Guard.DEPENDENCY));
  }

  @Test
  void exceptionClassifiedAsSuccessPropagatesWithoutFallback() {
    PolicyRequest request = idempotentRequest.classifyExceptions(_ -> Verdict.SUCCESS);
    assertSame(
        dependencyException,
        assertThrows(IOException.class, () -> request.call(this::failAttempt, _ -> "")));
    assertTotals(policy.breaker(), 1, 0, 0);
  }

  @Test
  void fallbackReceivesGuardAndListenersRunWithinCall() throws Exception {
    Policy singleFailurePolicy =
        createPolicyBuilder().consecutiveFailures(1).clock(new ManualClock()).build();
    var receivedEvents = new ArrayList<State>();
    singleFailurePolicy.breaker().onEvent(event -> receivedEvents.add(event.to()));
    assertEquals(
        "DEPENDENCY",
        singleFailurePolicy.request().call(this::failAttempt, stopped -> stopped.guard().name()));
    assertEquals(List.of(State.OPEN), receivedEvents);
    StoppedException rejection = singleFailurePolicy.request().get(() -> null, stopped -> stopped);
    assertStopped(rejection, Guard.BREAKER, 0, true);
    assertEquals(Optional.of(ofSeconds(5)), rejection.retryAfter());
  }

  @Test
  void closesDiscardedResultsAndReturnsLast() throws Exception {
    var closedNumbers = new ArrayList<Integer>();
    record Response(int number, List<Integer> closedNumbers) implements AutoCloseable {
      @Override
      public void close() {
        closedNumbers.add(number);
      }
    }
    PolicyRequest request = idempotentRequest.classifyResults(_ -> Verdict.FAILURE);
    Callable<Response> call = () -> new Response(attemptCount.incrementAndGet(), closedNumbers);
    assertEquals(3, request.call(call).number());
    assertEquals(List.of(1, 2), closedNumbers);
    assertNull(request.call(call, _ -> null));
    assertEquals(List.of(1, 2, 4, 5, 6), closedNumbers);
  }

  @Test
  void verdictCanDisableRetryOrRequestDelay() {
    Verdict unreachable = Verdict.UNREACHABLE.withoutRetry();
    assertStopped(
        expectStopped(idempotentRequest.classifyExceptions(_ -> unreachable), this::failAttempt),
        Guard.DEPENDENCY,
        1,
        true);
    Verdict backoff = Verdict.BACK_OFF.withRetryAfter(ofSeconds(60));
    assertEquals(
        Optional.of(ofSeconds(60)),
        expectStopped(idempotentRequest.classifyExceptions(_ -> backoff), this::failAttempt)
            .retryAfter());
    assertEquals(backoff, Verdict.http(429, name -> name.equals("retry-after") ? "60\0" : null));
    assertTotals(policy.breaker(), 0, 1, 1);
  }

  @Test
  void httpClassificationReadsEachHeaderByName() {
    Map<String, String> headers = Map.of(Verdict.SHED_HEADER, "1", "retry-after", "2");
    assertEquals(Verdict.BACK_OFF.withRetryAfter(ofSeconds(2)), Verdict.http(503, headers::get));
    assertEquals(Verdict.FAILURE, Verdict.http(503, _ -> null));
    assertEquals(
        "FAILURE, retried downstream",
        Verdict.http(500, Map.of(Verdict.RETRIED_HEADER, "1")::get).toString());
    assertTrue(Verdict.isIdempotent("POST", Map.of("idempotency-key", "7")::get));
    assertFalse(Verdict.isIdempotent("POST", _ -> null));
  }

  @Test
  void classifierExceptionOrErrorRecordsOneFailureAndReleasesSlot() {
    assertSame(
        dependencyException,
        expectStopped(idempotentRequest.classifyExceptions(_ -> null), this::failAttempt)
            .getCause());
    assertEquals(1, dependencyException.getSuppressed().length);
    assertInstanceOf(
        NullPointerException.class,
        expectStopped(idempotentRequest.classifyResults(_ -> null), () -> 1).getCause());
    Callable<String> errorThrowingCall =
        () -> {
          throw new StackOverflowError();
        };
    assertThrows(
        StackOverflowError.class, () -> idempotentRequest.call(errorThrowingCall, _ -> "hidden"));
    assertTotals(policy.breaker(), 0, 3, 0);
    assertIdle(policy);
  }

  @Test
  void nestedPoliciesDoNotMultiplyRetriesOrCountInnerRejections() {
    Policy inner = createPolicyBuilder().build();
    expectStopped(
        idempotentRequest, () -> inner.request().idempotent(true).call(this::failAttempt));
    assertEquals(3, attemptCount.get());
    inner.breaker().forceOpen();
    assertStopped(
        expectStopped(idempotentRequest, () -> inner.call(this::failAttempt)),
        Guard.DEPENDENCY,
        1,
        false);
    assertTotals(policy.breaker(), 0, 1, 1);
  }

  @Test
  void innerRejectionDoesNotSetNeverSentAfterSentAttempt() {
    Policy inner = createPolicyBuilder().consecutiveFailures(1).build();
    assertStopped(
        expectStopped(idempotentRequest, () -> inner.call(this::failAttempt)),
        Guard.DEPENDENCY,
        2,
        false);
    assertEquals(1, attemptCount.get());
  }

  @Test
  void expiredDeadlineRunsNoAttempt() {
    assertStopped(
        expectStopped(idempotentRequest.within(Duration.ZERO), this::failAttempt),
        Guard.DEADLINE,
        0,
        true);
    assertStopped(
        expectStopped(idempotentRequest.within(ofMillis(-1)), this::failAttempt),
        Guard.DEADLINE,
        0,
        true);
    assertEquals(1, idempotentRequest.within(ofSeconds(Long.MAX_VALUE)).get(() -> 1));
  }

  @Test
  void shedsLowPriorityFirst() {
    Policy fourSlotPolicy =
        createPolicyBuilder().bulkhead(4).shedLowPercent(25).shedNormalPercent(50).build();
    fourSlotPolicy.getAsync(CompletableFuture::new);
    assertStopped(
        expectStopped(fourSlotPolicy.request().priority(Priority.LOW), () -> 1),
        Guard.SHEDDING,
        0,
        true);
    fourSlotPolicy.getAsync(CompletableFuture::new);
    assertStopped(expectStopped(fourSlotPolicy.request(), () -> 1), Guard.SHEDDING, 0, true);
    assertEquals(1, fourSlotPolicy.request().priority(Priority.HIGH).get(() -> 1));
  }

  @Test
  void eachKeyHasOwnBreaker() {
    Policy keyedPolicy =
        createPolicyBuilder().consecutiveFailures(1).clock(new ManualClock()).build();
    var receivedEvents = new ArrayList<String>();
    keyedPolicy.keys().onEvent(notice -> receivedEvents.add(notice.key().orElseThrow()));
    expectStopped(keyedPolicy.request().key("acmé"), this::failAttempt);
    assertEquals(List.of("acmé"), receivedEvents);
    assertStopped(
        expectStopped(keyedPolicy.request().key("acmé"), () -> 1), Guard.BREAKER, 0, true);
    assertEquals(1, keyedPolicy.request().key("").get(() -> 1));
    assertEquals(2, keyedPolicy.keys().snapshot().keys());
  }

  /** Runs without the module java.net.http. */
  static final class JavaBaseProgram {
    public static void main(String[] args) {
      System.out.print(Policy.builder().build().get(() -> "paid"));
    }
  }

  @Test
  void requiresOnlyJavaBase() throws Exception {
    assertEquals(
        new ChildJvm.Result(0, "paid"),
        ChildJvm.run(JavaBaseProgram.class, "--limit-modules=java.base"));
  }
}
