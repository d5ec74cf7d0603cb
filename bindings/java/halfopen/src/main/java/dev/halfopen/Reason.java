package dev.halfopen;

/** The reason why a breaker rejected a call. */
public enum Reason {
  /** The breaker is open. */
  OPEN,
  /** The breaker is half-open, and no probe slot is free. */
  PROBING,
  /** The breaker has recently closed, and admits only a share of calls during {@code ramp}. */
  RAMPING,
  /** The breaker is forced open. */
  FORCED;

  private static final Reason[] BY_CODE = values();

  static Reason fromStatus(int status) {
    return BY_CODE[status - Abi.REJECTED_OPEN];
  }
}
