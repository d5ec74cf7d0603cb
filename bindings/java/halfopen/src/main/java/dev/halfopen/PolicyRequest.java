package dev.halfopen;

import static dev.halfopen.Arguments.encodeKey;
import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs calls through a {@link Policy} with a set of options. It is immutable and thread-safe: each
 * option returns a new request.
 *
 * {@snippet :
 * int score = fraud.request().idempotent(true).key(tenant).get(() -> check(order), stopped -> 50);
 * }
 *
 * <p>An <em>answer</em> is a result or exception that is classified as final. It is propagated
 * unchanged. A call that stops without an answer runs its fallback. With no fallback, it returns
 * the last attempt's result if there is one, and otherwise throws {@link StoppedException}. A
 * discarded result is closed if it is {@link AutoCloseable}. An {@link Error} is a failure that is
 * neither retried nor wrapped.
 */
public final class PolicyRequest {
  private final CallOptions options;

  PolicyRequest(CallOptions options) {
    this.options = options;
  }

  /** Declares whether the call is safe to repeat. Only idempotent calls are retried. */
  public PolicyRequest idempotent(boolean idempotent) {
    return copyWith(copy -> copy.isIdempotent = idempotent);
  }

  /** Whether calls are declared idempotent. */
  public boolean isIdempotent() {
    return options.isIdempotent;
  }

  /** Sets the priority for load shedding and queueing. The default is {@link Priority#NORMAL}. */
  public PolicyRequest priority(Priority priority) {
    requireNonNull(priority, "priority");
    return copyWith(copy -> copy.priority = priority);
  }

  /**
   * Sets the caller's deadline, relative to the start of each call. The policy's {@code deadline}
   * applies if it is earlier. If {@code remaining} is zero or negative, no attempt runs.
   */
  public PolicyRequest within(Duration remaining) {
    long nanos = TimeUnit.NANOSECONDS.convert(remaining);
    return copyWith(copy -> copy.withinNanos = nanos > 0 ? nanos : -1);
  }

  /** Selects a breaker among {@link Policy#keys}. All keys share the policy's other components. */
  public PolicyRequest key(String key) {
    return copyWith(copy -> copy.key = encodeKey(key));
  }

  /**
   * Classifies each result, including null. By default all are successes. If the classifier throws,
   * the call fails with that exception and is not retried.
   */
  public PolicyRequest classifyResults(Function<Object, Verdict> results) {
    requireNonNull(results, "results");
    return copyWith(copy -> copy.resultClassifier = results);
  }

  /**
   * Classifies each exception. The default is {@link Verdict#of}. If the classifier throws, the
   * call fails and is not retried, and its exception carries that one as suppressed.
   */
  public PolicyRequest classifyExceptions(Function<Throwable, Verdict> exceptions) {
    requireNonNull(exceptions, "exceptions");
    return copyWith(copy -> copy.exceptionClassifier = exceptions);
  }

  /**
   * Runs {@code onTimeout} on another thread when an attempt times out, to abort work that ignores
   * interrupts, such as a socket read or a JDBC statement. For a blocking attempt it repeats every
   * second. The call does not continue until it returns.
   */
  public PolicyRequest onTimeout(Runnable onTimeout) {
    requireNonNull(onTimeout, "onTimeout");
    Runnable handler = () -> Exceptions.runAndLog(onTimeout::run, () -> "onTimeout threw");
    return copyWith(copy -> copy.timeoutHandler = handler);
  }

  /**
   * Runs a call on this thread, including all waits.
   *
   * <p>A timeout interrupts the thread. The attempt holds its bulkhead slot until it returns, and
   * the interrupt is then cleared. A result that arrives after the timeout is still returned, but
   * the breaker records a failure.
   *
   * <p>Any other interrupt stops the call with {@link Guard#CANCELLED}, and stays set. It may come
   * from an outer timeout, so an attempt that has run for {@code hung_after} counts as a failure.
   *
   * @throws StoppedException if the call stopped without an answer
   */
  public <T> T get(Supplier<T> call) {
    return BlockingDriver.runCall(options, call, Supplier::get, null);
  }

  /**
   * Like {@link #get(Supplier)}, with a fallback that receives the {@link StoppedException} and may
   * throw it. The fallback does not run for a cancelled call.
   */
  public <T> T get(Supplier<T> call, Function<? super StoppedException, ? extends T> fallback) {
    requireNonNull(fallback, "fallback");
    return BlockingDriver.runCall(options, call, Supplier::get, fallback);
  }

  /** Like {@link #get(Supplier)}, for a call that throws checked exceptions. */
  public <T> T call(Callable<T> call) throws Exception {
    return BlockingDriver.runCall(options, call, Callable::call, null);
  }

  /** Like {@link #call(Callable)}, with a fallback. */
  public <T> T call(Callable<T> call, Function<? super StoppedException, ? extends T> fallback)
      throws Exception {
    requireNonNull(fallback, "fallback");
    return BlockingDriver.runCall(options, call, Callable::call, fallback);
  }

  /** Like {@link #get(Supplier)}, for a call with no result. */
  public void run(Runnable call) {
    PolicyRequest request =
        options.resultClassifier == null ? this : copyWith(copy -> copy.resultClassifier = null);
    BlockingDriver.runCall(request.options, call, Invoker::invokeRunnable, null);
  }

  /**
   * Starts a call without blocking. An attempt that follows a wait starts on a library thread. A
   * timeout cancels the attempt's stage and releases its bulkhead slot.
   *
   * <p>Cancelling the future cancels the call. Completing it in any other way during an attempt, as
   * {@code orTimeout} does, counts as a timeout.
   */
  public <T> CompletableFuture<T> getAsync(Supplier<? extends CompletionStage<? extends T>> call) {
    return new AsyncDriver<T>(options, call, null).startCall();
  }

  /** Like {@link #getAsync(Supplier)}, with a fallback. */
  public <T> CompletableFuture<T> getAsync(
      Supplier<? extends CompletionStage<? extends T>> call,
      Function<? super StoppedException, ? extends T> fallback) {
    return new AsyncDriver<T>(options, call, requireNonNull(fallback, "fallback")).startCall();
  }

  private PolicyRequest copyWith(Consumer<CallOptions> modifier) {
    var copy = new CallOptions(options);
    modifier.accept(copy);
    return new PolicyRequest(copy);
  }
}
