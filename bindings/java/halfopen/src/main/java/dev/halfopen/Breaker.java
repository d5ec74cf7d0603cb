package dev.halfopen;

import static dev.halfopen.Arguments.toNanos;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.util.Objects.requireNonNull;

import dev.halfopen.Structs.NoticeStruct;
import dev.halfopen.Structs.SnapshotStruct;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A circuit breaker. Share one among all threads that call a dependency.
 *
 * {@snippet :
 * Breaker breaker = Breaker.builder().openFor(Duration.ofSeconds(5)).build();
 * Receipt receipt = breaker.get(() -> bank.charge(card));
 * }
 *
 * <p>Admitting and recording calls is wait-free. Its native memory is freed when it is unreachable.
 */
public final class Breaker {
  final NativeBreaker nativeBreaker;
  private final Classifier classifier;

  Breaker(NativeHandle handle, Classifier classifier) {
    this.nativeBreaker = new NativeBreaker(handle);
    this.classifier = classifier;
  }

  /** Returns a builder with the default settings. */
  public static BreakerBuilder builder() {
    return new BreakerBuilder();
  }

  /**
   * Runs {@code call} if the breaker admits it, and propagates its result or exception.
   *
   * @throws RejectedException if the call was rejected
   */
  public <T> T get(Supplier<T> call) {
    return runGuarded(call, Supplier::get, true);
  }

  /** Like {@link #get}, for a call that throws checked exceptions. */
  public <T> T call(Callable<T> call) throws Exception {
    return runGuarded(call, Callable::call, true);
  }

  /** Like {@link #get}, for a call with no result. */
  public void run(Runnable call) {
    runGuarded(call, Invoker::invokeRunnable, false);
  }

  /**
   * Starts {@code call} if the breaker admits it. A rejection, or an exception that {@code call}
   * throws, completes the future exceptionally.
   *
   * <p>Cancelling the future cancels the call's stage, and by default records {@link
   * Outcome#IGNORED}. Completing it in any other way while the call is in flight, as {@code
   * orTimeout} and {@code completeOnTimeout} do, records a failure.
   */
  public <T> CompletableFuture<T> getAsync(Supplier<? extends CompletionStage<? extends T>> call) {
    requireNonNull(call, "call");
    return AsyncBreakerCall.start(tryAcquire(), classifier, call);
  }

  /**
   * Acquires a permit for one call. The caller records the outcome, so classifiers do not apply.
   *
   * @throws RejectedException if the call was rejected
   */
  public Permit acquire() {
    long expectedState = nativeBreaker.getExpectedState();
    long acquireResult = acquireOrThrow(expectedState);
    long[] permitWords = NativeBreaker.takePermitWords(acquireResult);
    return new Permit(nativeBreaker, expectedState, acquireResult, permitWords);
  }

  /** Like {@link #acquire}, but reports a rejection through {@link Permit#isAdmitted}. */
  public Permit tryAcquire() {
    long expectedState = nativeBreaker.getExpectedState();
    long acquireResult = nativeBreaker.acquire(expectedState);
    long[] permitWords = NativeBreaker.takePermitWords(acquireResult);
    return new Permit(nativeBreaker, expectedState, acquireResult, permitWords);
  }

  /** The current state. An open breaker whose wait has expired is reported as half-open. */
  public State state() {
    try (var scratch = Scratch.open()) {
      MemorySegment output = scratch.allocate(JAVA_INT);
      getHandle().read(breaker -> NativeFunction.GET_STATE.call(breaker, output.address()));
      return State.fromCode(output.get(JAVA_INT, 0));
    }
  }

  /** Reads the state, the window and the lifetime totals, without affecting any decision. */
  public Snapshot snapshot() {
    return getHandle()
        .read(breaker ->
            NativeFunction.TAKE_SNAPSHOT.callForStruct(
                SnapshotStruct.TYPE, Snapshot::decode, breaker))
        .orElseThrow();
  }

  /**
   * Subscribes to all later state transitions. The listener runs inside the call that caused the
   * transition, or a concurrent one. It may call the breaker. Its exceptions are logged.
   */
  public EventSubscription onEvent(Consumer<? super Event> listener) {
    return getHandle()
        .subscribe(
            NativeFunction.BREAKER_SUBSCRIBE,
            NativeFunction.BREAKER_UNSUBSCRIBE,
            notice -> Event.decode(NoticeStruct.EVENT.get(notice)),
            listener);
  }

  /**
   * Opens the breaker for {@code wait}. It never shortens a running wait or changes a forced state.
   *
   * @throws IllegalArgumentException if {@code wait} is negative
   */
  public void trip(Duration wait) {
    getHandle().update(breaker -> NativeFunction.TRIP.call(breaker, toNanos(wait)));
  }

  /** Rejects every call, until {@link #reset} or {@link #forceClosed}. */
  public void forceOpen() {
    getHandle().update(NativeFunction.FORCE_OPEN::call);
  }

  /** Admits every call and evaluates no trip rule, until {@link #reset} or {@link #forceOpen}. */
  public void forceClosed() {
    getHandle().update(NativeFunction.FORCE_CLOSED::call);
  }

  /** Closes the breaker, and clears its window and its count of failed probe rounds. */
  public void reset() {
    getHandle().update(NativeFunction.RESET::call);
  }

  /**
   * Replaces all settings without interrupting calls. The state, its deadline, the totals, the
   * listeners and all permits are preserved. So is the window, unless its kind or size changes. The
   * builder's clock and classifiers are ignored.
   *
   * @throws IllegalArgumentException if a setting is invalid, in which case nothing changes
   */
  public void reload(BreakerBuilder settings) {
    settings.reloadObject(NativeFunction.BREAKER_RELOAD, getHandle());
  }

  @Override
  public String toString() {
    return "Breaker[" + state() + "]";
  }

  NativeHandle getHandle() {
    return nativeBreaker.handle;
  }

  private <F, T, X extends Exception> T runGuarded(
      F call, Invoker<F, T, X> invoker, boolean hasResult) throws X {
    requireNonNull(call, "call");
    long expectedState = nativeBreaker.getExpectedState();
    long acquireResult = acquireOrThrow(expectedState);
    long[] permitWords = NativeBreaker.takePermitWords(acquireResult);
    return classifier.invokeAndRecord(
        call, invoker, hasResult, nativeBreaker, expectedState, acquireResult, permitWords);
  }

  private long acquireOrThrow(long expectedState) {
    long acquireResult = nativeBreaker.acquire(expectedState);
    if (PermitSource.isRejection(acquireResult)) {
      throw new Permit(nativeBreaker, expectedState, acquireResult, null).createRejectedException();
    }
    return acquireResult;
  }
}
