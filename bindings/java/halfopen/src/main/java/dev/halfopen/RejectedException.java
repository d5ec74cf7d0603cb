package dev.halfopen;

import java.time.Duration;
import java.util.Optional;

/**
 * A breaker rejected a call, which therefore did not run. It has no stack trace, because an open
 * breaker may throw it at a high rate.
 */
public final class RejectedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Reason reason;

  /** Null unless the reason is {@link Reason#OPEN}. */
  private final Duration retryAfter;

  RejectedException(Reason reason, Duration retryAfter) {
    super(null, null, true, false);
    this.reason = reason;
    this.retryAfter = retryAfter;
  }

  /** The reason for the rejection. */
  public Reason reason() {
    return reason;
  }

  /** The time from the rejection until probing starts, if the breaker was open. */
  public Optional<Duration> retryAfter() {
    return Optional.ofNullable(retryAfter);
  }

  @Override
  public String getMessage() {
    return "the circuit breaker is "
        + switch (reason) {
          case OPEN -> "open; retry after " + retryAfter.plusNanos(999_999).toMillis() + "ms";
          case PROBING -> "half-open and no probe slot is free";
          case RAMPING -> "ramping up and admits only a share of calls";
          case FORCED -> "forced open";
        };
  }
}
