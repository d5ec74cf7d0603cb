package dev.halfopen;

import static dev.halfopen.Fixtures.assertTotals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class AsyncBreakerCallTest {
  private final BreakerBuilder builder = Breaker.builder().clock(new ManualClock());
  private final Breaker breaker = builder.consecutiveFailures(1).build();
  private final CompletableFuture<String> stage = new CompletableFuture<>();

  private static Throwable expectFailure(CompletableFuture<?> future) {
    return assertThrows(CompletionException.class, future::join).getCause();
  }

  @Test
  void recordsOutcomeWhenStageCompletes() {
    var future = breaker.getAsync(() -> stage);
    assertTotals(breaker, 0, 0, 0);
    stage.complete("paid");
    assertEquals("paid", future.join());
    assertTotals(breaker, 1, 0, 0);
  }

  @Test
  void dependentStageObservesNewState() {
    var observedState = breaker.getAsync(() -> stage).handle((_, _) -> breaker.state());
    stage.completeExceptionally(new IOException());
    assertEquals(State.OPEN, observedState.join());
    assertInstanceOf(
        RejectedException.class,
        expectFailure(breaker.getAsync(() -> fail("a rejected call ran"))));
  }

  @Test
  void synchronousExceptionCompletesFutureExceptionally() {
    assertInstanceOf(
        AssertionError.class, expectFailure(breaker.getAsync(() -> fail("synchronous failure"))));
    breaker.reset();
    assertInstanceOf(NullPointerException.class, expectFailure(breaker.getAsync(() -> null)));
    assertTotals(breaker, 0, 2, 0);
  }

  @Test
  void classifiersReceiveUnwrappedCauseAndResult() {
    builder.classifyExceptions(e -> e instanceof IOException ? Outcome.IGNORED : Outcome.FAILURE);
    Breaker classifyingBreaker = builder.classifyResults(_ -> null).build();
    stage.completeExceptionally(new IOException());
    assertInstanceOf(
        IOException.class,
        expectFailure(classifyingBreaker.getAsync(() -> stage.thenApply(s -> s))));
    var unclassified = classifyingBreaker.getAsync(() -> CompletableFuture.completedStage("a"));
    assertInstanceOf(NullPointerException.class, expectFailure(unclassified));
    assertTotals(classifyingBreaker, 0, 1, 1);
  }

  @Test
  void cancellationIsIgnoredAndCancelsStage() {
    assertTrue(breaker.getAsync(stage::minimalCompletionStage).cancel(true));
    assertTrue(breaker.getAsync(() -> stage).cancel(true));
    assertTrue(stage.isCancelled());
    assertTotals(breaker, 0, 0, 2);
  }

  @Test
  void externalCompletionRecordsOneFailure() {
    breaker.getAsync(() -> stage).complete("fallback");
    assertTotals(breaker, 0, 1, 0);
    breaker.reset();

    var firstEvent = new CompletableFuture<Event>();
    breaker.onEvent(firstEvent::complete);
    breaker.getAsync(() -> stage).orTimeout(1, TimeUnit.MILLISECONDS);
    assertEquals(State.OPEN, firstEvent.orTimeout(1, TimeUnit.MINUTES).join().to());
    stage.complete("late");
    assertTotals(breaker, 0, 2, 0);
  }
}
