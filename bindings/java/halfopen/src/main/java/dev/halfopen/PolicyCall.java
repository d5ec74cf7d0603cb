package dev.halfopen;

import dev.halfopen.Structs.StoppedStruct;
import java.util.concurrent.CancellationException;
import java.util.function.Function;

/**
 * One native call and its last result. It holds all step handling and classification, so that a
 * driver only runs attempts, waits and cancels:
 *
 * <ol>
 *   <li>{@link #begin};
 *   <li>while {@link #isActive}: if {@link #isAttempting}, run the attempt and call {@link
 *       #reportResult} or {@link #reportException}; otherwise wait, and call {@link #resume};
 *   <li>{@link #getResult}, and always {@link #end}.
 * </ol>
 *
 * <p>It is not thread-safe.
 */
final class PolicyCall<T> {
  private static final Verdict NON_RETRYABLE_FAILURE = Verdict.FAILURE.withoutRetry();

  private final CallOptions options;
  private final NativeHandle policyHandle;

  /** The {@code halfopen_call}, or 0 once it is freed. */
  private long address;

  /** The current step, encoded as a {@code halfopen_value_step}. */
  private long step;

  /** The dispatcher's token while the call waits for a bulkhead slot, and otherwise 0. */
  private long wakeToken;

  private boolean hasResult;
  private T result;
  private Throwable lastException;

  PolicyCall(CallOptions options) {
    this.options = options;
    policyHandle = options.policy.handle;
  }

  void begin() {
    step = options.policy.expectedFirstStep;
    int flags = options.isIdempotent ? Abi.IDEMPOTENT : 0;
    long beginResult =
        options.policy.beginCall(
            flags, options.priority.code, options.withinNanos, step, options.key);
    if (beginResult > 0) {
      address = beginResult;
    } else {
      takeUnexpectedStep(beginResult);
    }
    policyHandle.finishUpdate();
  }

  boolean isActive() {
    return getStepKind() < Abi.STEP_DONE;
  }

  boolean isAttempting() {
    return getStepKind() == Abi.STEP_ATTEMPT;
  }

  /** Returns the maximum wait, or the attempt's timeout, where zero means no timeout. */
  long getStepNanos() {
    return step >>> Abi.VALUE_STEP_BITS;
  }

  void reportResult(T value) {
    Verdict verdict = Verdict.SUCCESS;
    if (options.resultClassifier != null) {
      try {
        verdict = Classifier.applyFunction(options.resultClassifier, value);
      } catch (Throwable classifierException) {
        closeDiscarded(value);
        reportFailure(classifierException, NON_RETRYABLE_FAILURE);
        return;
      }
    }
    result = value;
    hasResult = true;
    reportVerdict(verdict);
  }

  /** {@code timedOut} says whether the attempt's timeout fired before it threw. */
  void reportException(Throwable thrown, boolean timedOut) {
    Verdict verdict =
        thrown instanceof Error
            ? NON_RETRYABLE_FAILURE
            : Classifier.applyOrSuppress(
                options.exceptionClassifier, thrown, NON_RETRYABLE_FAILURE);
    reportFailure(thrown, timedOut ? verdict.toTimeout() : verdict);
  }

  /**
   * Runs {@code onWake}, which must not block, if the current wait can end early because the call
   * has received a bulkhead slot. A retry backoff never ends early.
   */
  void registerWakeup(Runnable onWake) {
    if (getStepKind() == Abi.STEP_QUEUE) {
      NoticeDispatcher dispatcher = policyHandle.dispatcher();
      wakeToken = dispatcher.addHandler(_ -> onWake.run());
      long queue = dispatcher.getQueueAddress();
      if (NativeFunction.CALL_WATCH_WITH_QUEUE.call(address, queue, wakeToken) == Abi.OK) {
        onWake.run();
      }
    }
  }

  /** Continues after a backoff, or after a wait for a bulkhead slot. */
  void resume() {
    unregisterWakeup();
    setStep(NativeFunction.VALUE_CALL_RESUME.invoke(address));
  }

  /**
   * Stops the call for its caller. A {@code cause} other than null or a cancellation, such as an
   * interrupt, may be an outer timeout, so {@code hung_after} applies to a running attempt.
   */
  void cancel(Throwable cause) {
    lastException = cause == null ? lastException : cause;
    NativeFunction function =
        switch (cause) {
          case null -> NativeFunction.CALL_CANCEL;
          case CancellationException _ -> NativeFunction.CALL_CANCEL;
          default -> NativeFunction.CALL_GIVE_UP;
        };
    setStep(function.call(address));
  }

  /**
   * Stops the call because its caller completed the future, with {@code cause} or normally (null).
   * During an attempt, anything but a cancellation or an interrupt is the caller's own timeout.
   */
  void abandon(Throwable cause) {
    if (cause instanceof CancellationException
        || cause instanceof InterruptedException
        || !isAttempting()) {
      cancel(cause);
    } else {
      reportFailure(null, Verdict.TIMEOUT.withoutRetry());
    }
  }

  /** Returns or throws what the caller receives. {@code fallback} may be null. */
  T getResult(Function<? super StoppedException, ? extends T> fallback) {
    if (getStepKind() != Abi.STEP_DONE) {
      return getStoppedResult(fallback);
    }
    if (hasResult) {
      return result;
    }
    throw Exceptions.rethrow(lastException);
  }

  /** Frees the call, with its bulkhead slot or queue position. It is idempotent. */
  void end() {
    if (address != 0) {
      long call = address;
      address = 0;
      NativeFunction.CALL_END.invoke(call);
      unregisterWakeup();
      policyHandle.finishUpdate();
    }
  }

  /** Closes a result that the caller will not receive, if it is {@link AutoCloseable}. */
  static void closeDiscarded(Object value) {
    if (value instanceof AutoCloseable resource) {
      Exceptions.runAndLog(resource::close, () -> "Closing a discarded result threw");
    }
  }

  private int getStepKind() {
    return (int) step & ((1 << Abi.VALUE_STEP_BITS) - 1);
  }

  private void setStep(long nextStep) {
    step = nextStep;
    policyHandle.finishUpdate();
  }

  private void takeUnexpectedStep(long beginResult) {
    long[] words = CriticalDowncalls.takeWords(beginResult);
    address = words[0];
    step = words[1];
    if (isAttempting() && options.withinNanos == 0) {
      options.policy.expectedFirstStep = step;
    }
  }

  private void reportFailure(Throwable thrown, Verdict verdict) {
    lastException = thrown;
    reportVerdict(verdict);
  }

  private void reportVerdict(Verdict verdict) {
    // Admitting the retry of a call with a key may wait for the key map's lock.
    step =
        options.key == null || verdict.bits == Verdict.SUCCESS.bits
            ? CriticalDowncalls.Policies.report(address, verdict.bits)
            : NativeFunction.VALUE_CALL_REPORT.invoke(address, verdict.bits);
    if (getStepKind() == Abi.STEP_DONE) {
      address = 0; // The native function has freed the call.
    }
    policyHandle.finishUpdate();
    if (getStepKind() == Abi.STEP_SLEEP) {
      discardResult();
    }
  }

  private T getStoppedResult(Function<? super StoppedException, ? extends T> fallback) {
    if (getStepKind() != Abi.STEP_STOPPED) {
      throw Exceptions.createInternalError();
    }
    Throwable cause = hasResult ? null : lastException;
    StoppedException stopped =
        NativeFunction.CALL_STOPPED
            .callForStruct(
                StoppedStruct.TYPE, struct -> new StoppedException(struct, cause), address)
            .orElseThrow();
    end();
    if (lastException instanceof Error error) {
      throw error;
    }
    if (fallback != null && stopped.guard() != Guard.CANCELLED) {
      discardResult();
      return fallback.apply(stopped);
    }
    if (hasResult) {
      return result;
    }
    throw stopped;
  }

  private void unregisterWakeup() {
    if (wakeToken != 0) {
      policyHandle.dispatcher().removeHandler(wakeToken);
      wakeToken = 0;
    }
  }

  private void discardResult() {
    closeDiscarded(result);
    result = null;
    hasResult = false;
  }
}
