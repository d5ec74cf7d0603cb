package dev.halfopen;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Optional;

/**
 * A breaker's admission decision for one call.
 *
 * {@snippet :
 * try (Permit permit = breaker.acquire()) {
 *   charge(card);
 *   permit.success();
 * }
 * }
 *
 * <p>Only the first outcome is recorded. A permit may move between threads, but is not thread-safe.
 * It holds no native memory. If a probe's permit is never recorded or closed, its slot is reused
 * after {@code probe_timeout}.
 */
public final class Permit implements AutoCloseable {
  private final PermitSource source;
  private final long expectedState;
  private final long acquireResult;
  private final long[] permitWords;
  private boolean isRecorded;

  // A rejection is a Permit too, because escape analysis needs a single allocation site.
  Permit(PermitSource source, long expectedState, long acquireResult, long[] permitWords) {
    this.source = source;
    this.expectedState = expectedState;
    this.acquireResult = acquireResult;
    this.permitWords = permitWords;
    isRecorded = PermitSource.isRejection(acquireResult);
  }

  /** Whether the call may run. If not, recording an outcome has no effect. */
  public boolean isAdmitted() {
    return !PermitSource.isRejection(acquireResult);
  }

  /** The reason for the rejection, if the call was rejected. */
  public Optional<Reason> rejection() {
    return isAdmitted() ? Optional.empty() : Optional.of(getReason());
  }

  /** The time from now until probing starts, if the reason is {@link Reason#OPEN}. */
  public Optional<Duration> retryAfter() {
    boolean isOpen = !isAdmitted() && getReason() == Reason.OPEN;
    return isOpen ? Optional.of(source.getRetryAfter(permitWords)) : Optional.empty();
  }

  /** Records {@link Outcome#SUCCESS}. */
  public void success() {
    record(Outcome.SUCCESS);
  }

  /** Records {@link Outcome#FAILURE}. */
  public void failure() {
    record(Outcome.FAILURE);
  }

  /** Records {@link Outcome#IGNORED}. */
  public void ignore() {
    record(Outcome.IGNORED);
  }

  /** Records the call's outcome, unless one is already recorded. */
  public void record(Outcome outcome) {
    requireNonNull(outcome, "outcome");
    if (!isRecorded) {
      isRecorded = true;
      source.record(expectedState, acquireResult, permitWords, outcome);
    }
  }

  /** Records a failure, unless an outcome is already recorded. */
  @Override
  public void close() {
    // The JIT inlines a trivial method even on a cold path, such as a try block's exceptional exit.
    // A call that is not inlined there would force every permit onto the heap.
    recordFailureIfUnrecorded();
  }

  RejectedException createRejectedException() {
    return new RejectedException(getReason(), retryAfter().orElse(null));
  }

  private void recordFailureIfUnrecorded() {
    if (!isRecorded) {
      failure();
    }
  }

  private Reason getReason() {
    return Reason.fromStatus((int) -acquireResult);
  }
}
