package dev.halfopen;

import dev.halfopen.Structs.StoppedStruct;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Optional;
import java.util.Set;

/**
 * A policy stopped a call before it had a final result. The cause is the last exception from an
 * attempt, if any. It has no stack trace of its own, to keep rejections cheap.
 */
public final class StoppedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Guard guard;
  private final boolean neverSent;
  private final int attempts;
  private final boolean timedOut;
  private final boolean retried;
  private final Duration retryAfter;

  StoppedException(MemorySegment stopped, Throwable cause) {
    super(StoppedStruct.TEXT.get(stopped), cause, true, false);
    guard = Guard.values()[StoppedStruct.GUARD.get(stopped)];
    neverSent = StoppedStruct.NEVER_SENT.isNonZero(stopped);
    attempts = StoppedStruct.ATTEMPTS.get(stopped);
    timedOut = StoppedStruct.TIMED_OUT.isNonZero(stopped);
    retried = StoppedStruct.RETRIED.isNonZero(stopped);
    retryAfter = StoppedStruct.RETRY_AFTER_NS.getDuration(stopped);
  }

  /** Finds the first instance in the cause chain of {@code thrown}, such as an HTTP exception. */
  public static Optional<StoppedException> find(Throwable thrown) {
    Set<Throwable> visited = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Throwable cause = thrown; cause != null && visited.add(cause); cause = cause.getCause()) {
      if (cause instanceof StoppedException stopped) {
        return Optional.of(stopped);
      }
    }
    return Optional.empty();
  }

  /** The component or condition that stopped the call. */
  public Guard guard() {
    return guard;
  }

  /**
   * True if no attempt reached the dependency. If false, the outcome is unknown: the dependency may
   * have executed the request.
   */
  public boolean neverSent() {
    return neverSent;
  }

  /** The number of attempts that ran. */
  public int attempts() {
    return attempts;
  }

  /** Whether the last attempt timed out. */
  public boolean timedOut() {
    return timedOut;
  }

  /**
   * Whether the call was retried, here or downstream. If so, a server that fails because of this
   * call should set {@code Verdict.RETRIED_HEADER}.
   */
  public boolean retried() {
    return retried;
  }

  /** The delay before another call may succeed, if the policy or the dependency gave one. */
  public Optional<Duration> retryAfter() {
    return retryAfter.isZero() ? Optional.empty() : Optional.of(retryAfter);
  }
}
