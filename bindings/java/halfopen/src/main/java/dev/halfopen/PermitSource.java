package dev.halfopen;

import java.time.Duration;

/**
 * The breaker that issued a permit. A permit is three values and not an object, so that a wrapped
 * call allocates nothing, regardless of inlining:
 *
 * <ul>
 *   <li>{@code expectedState}: the cached state word that was passed to the native call;
 *   <li>{@code acquireResult}: what {@code halfopen_value_acquire} returned, or a negated status;
 *   <li>{@code permitWords}: the native permit, or null if the other two values determine it.
 * </ul>
 */
interface PermitSource {
  void record(long expectedState, long acquireResult, long[] permitWords, Outcome outcome);

  /** Returns the time until probing starts, for a rejection by an open breaker. */
  Duration getRetryAfter(long[] permitWords);

  static boolean isRejection(long acquireResult) {
    return acquireResult < 0 && acquireResult > Abi.VALUE_ERROR;
  }
}
