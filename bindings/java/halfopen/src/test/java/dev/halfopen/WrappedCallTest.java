package dev.halfopen;

import static dev.halfopen.Fixtures.assertTotals;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.Test;

class WrappedCallTest {
  private final Breaker breaker = Breaker.builder().build();

  private static <X extends Throwable> Void throwException(X thrown) throws X {
    throw thrown;
  }

  private static void assertPropagates(Breaker breaker, Exception thrown) {
    assertSame(
        thrown, assertThrows(Exception.class, () -> breaker.call(() -> throwException(thrown))));
  }

  @Test
  void returnsResults() throws Exception {
    assertEquals("a", breaker.get(() -> "a"));
    assertNull(breaker.call(() -> null));
    breaker.run(() -> {});
    assertTotals(breaker, 3, 0, 0);
  }

  @Test
  void exceptionsErrorsAndInterruptsAreFailures() {
    assertPropagates(breaker, new IOException());
    assertPropagates(breaker, new InterruptedException());
    assertThrows(
        StackOverflowError.class,
        () -> breaker.run(() -> throwException(new StackOverflowError())));
    assertTotals(breaker, 0, 3, 0);
  }

  @Test
  void cancellationAndNestedRejectionAreIgnored() {
    Breaker inner = Breaker.builder().build();
    inner.forceOpen();
    assertPropagates(breaker, new CancellationException());
    assertThrows(
        RejectedException.class,
        () -> breaker.run(() -> inner.run(() -> fail("a rejected call ran"))));
    assertTotals(breaker, 0, 0, 2);
  }

  @Test
  void nullCallIsNotRecorded() {
    assertThrows(NullPointerException.class, () -> breaker.get(null));
    assertThrows(NullPointerException.class, () -> breaker.getAsync(null));
    assertEquals(0, breaker.snapshot().window().traffic());
  }

  @Test
  void classifiersDetermineOutcome() {
    Breaker classifyingBreaker =
        Breaker.builder()
            .classifyResults(status -> (int) status >= 500 ? Outcome.FAILURE : Outcome.SUCCESS)
            .classifyExceptions(thrown ->
                thrown instanceof FileNotFoundException ? Outcome.SUCCESS : Outcome.of(thrown))
            .build();
    assertEquals(503, classifyingBreaker.get(() -> 503));
    assertTotals(classifyingBreaker, 0, 1, 0);
    assertPropagates(classifyingBreaker, new FileNotFoundException());
    classifyingBreaker.run(() -> {});
    assertTotals(classifyingBreaker, 2, 1, 0);
  }

  @Test
  void classifierExceptionRecordsFailureAndPreservesCallException() {
    var classifierException = new IllegalStateException();
    Breaker faultyClassifierBreaker =
        Breaker.builder()
            .classifyResults(_ -> null)
            .classifyExceptions(_ -> {
              throw classifierException;
            })
            .build();
    var thrown = new IOException();
    assertPropagates(faultyClassifierBreaker, thrown);
    assertArrayEquals(new Throwable[] {classifierException}, thrown.getSuppressed());
    assertPropagates(faultyClassifierBreaker, classifierException);
    assertThrows(NullPointerException.class, () -> faultyClassifierBreaker.get(() -> "a"));
    assertTotals(faultyClassifierBreaker, 0, 3, 0);
  }
}
