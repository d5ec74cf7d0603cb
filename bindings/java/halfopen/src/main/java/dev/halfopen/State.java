package dev.halfopen;

/** A breaker's state. */
public enum State {
  /** Admits calls, and evaluates the trip rules. */
  CLOSED,
  /** Rejects calls until the wait expires. */
  OPEN,
  /** Admits a limited number of probes, and rejects other calls. */
  HALF_OPEN,
  /** Rejects calls until it is reset or forced closed. */
  FORCED_OPEN,
  /** Admits calls and evaluates no trip rule, until it is reset or forced open. */
  FORCED_CLOSED;

  private static final State[] BY_CODE = values();

  static State fromCode(int code) {
    return BY_CODE[code];
  }
}
