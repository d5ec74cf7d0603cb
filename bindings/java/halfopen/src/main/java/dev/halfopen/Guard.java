package dev.halfopen;

/** The policy component or condition that stopped a call. */
public enum Guard {
  /** The dependency failed or requested backoff, and no further attempt is allowed. */
  DEPENDENCY,
  /** The last allowed attempt timed out. */
  TIMEOUT,
  /** The call's deadline expired, or too little time remained for another attempt. */
  DEADLINE,
  /** The retry budget was exhausted. */
  BUDGET,
  /** The breaker rejected an attempt. */
  BREAKER,
  /** The bulkhead and its queue were full, or the wait for a slot timed out. */
  BULKHEAD,
  /** The bulkhead's utilization exceeded the limit for the call's priority. */
  SHEDDING,
  /** The caller cancelled. For a blocking call, the thread's interrupt flag is still set. */
  CANCELLED
}
