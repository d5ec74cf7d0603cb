package dev.halfopen;

import static dev.halfopen.Arguments.toNanos;

import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;

/** The classification of an attempt: what the breaker records, and whether to retry. */
public final class Verdict {
  /** The header that marks a 503 response as deliberate load shedding. */
  public static final String SHED_HEADER = "halfopen-shed";

  /** The header that marks a failure as already retried downstream. */
  public static final String RETRIED_HEADER = "halfopen-retried";

  /** The dependency responded, even if with an application error. */
  public static final Verdict SUCCESS = new Verdict(0);

  /** The dependency failed, and may have executed the request. */
  public static final Verdict FAILURE = new Verdict(1);

  /** The call ends and is not counted, as after a cancellation or a caller's error. */
  public static final Verdict IGNORED = new Verdict(2);

  /** The dependency did not respond in time. */
  public static final Verdict TIMEOUT = new Verdict(3);

  /** No connection was established, so nothing was sent. */
  public static final Verdict UNREACHABLE = new Verdict(4);

  /** The dependency is healthy, but requests less load. */
  public static final Verdict BACK_OFF = new Verdict(5);

  /**
   * A final result, unless an earlier attempt may have been sent. The dependency may then still be
   * processing that attempt, so the call is retried.
   */
  public static final Verdict CONFLICT = new Verdict(6);

  private static final List<String> KIND_NAMES =
      List.of("SUCCESS", "FAILURE", "IGNORED", "TIMEOUT", "UNREACHABLE", "BACK_OFF", "CONFLICT");
  private static final long KIND_MASK = 7;

  /** The {@code halfopen_verdict}. */
  final long bits;

  private Verdict(long bits) {
    this.bits = bits;
  }

  /**
   * The default classification of an exception: like {@link Outcome#of}, but it distinguishes
   * timeouts. A failure that a nested policy has retried is not retried again.
   */
  public static Verdict of(Throwable thrown) {
    if (Outcome.of(thrown) == Outcome.IGNORED) {
      // A nested rejection is not propagated: its neverSent may be false for earlier attempts.
      return thrown instanceof CancellationException ? IGNORED : BACK_OFF.withoutRetry();
    }
    return switch (thrown) {
      case StoppedException nested when nested.retried() ->
          new Verdict(FAILURE.bits | Abi.VERDICT_RETRIED);
      case TimeoutException _, SocketTimeoutException _ -> TIMEOUT;
      case null, default -> FAILURE;
    };
  }

  /**
   * Classifies an HTTP response by the rules in docs/http.md.
   *
   * @param header returns the first value of the header with a given lower-case name, or null
   */
  public static Verdict http(int status, Function<String, String> header) {
    return new Verdict(HttpRules.classifyResponse(status, header));
  }

  /**
   * Whether an HTTP request is safe to repeat, because its method is idempotent or it has an {@code
   * Idempotency-Key}.
   *
   * @param header returns the first value of the header with a given lower-case name, or null
   */
  public static boolean isIdempotent(String method, Function<String, String> header) {
    return HttpRules.isIdempotent(method, header);
  }

  /** Returns this verdict, marked as not retryable. */
  public Verdict withoutRetry() {
    return new Verdict(bits | Abi.VERDICT_WITHOUT_RETRY);
  }

  /**
   * Returns this verdict with the minimum retry delay that the dependency requested.
   *
   * @throws IllegalArgumentException if {@code delay} is negative
   */
  public Verdict withRetryAfter(Duration delay) {
    long millis = Math.ceilDiv(toNanos(delay), 1_000_000);
    long kindAndFlags = bits & ((1 << Abi.VERDICT_WAIT_SHIFT) - 1);
    return new Verdict(kindAndFlags | (millis << Abi.VERDICT_WAIT_SHIFT));
  }

  /**
   * Changes the kind to a timeout, unless it is unreachable, which proves that nothing was sent.
   */
  Verdict toTimeout() {
    return (bits & KIND_MASK) == UNREACHABLE.bits
        ? this
        : new Verdict((bits & ~KIND_MASK) | TIMEOUT.bits);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Verdict verdict && bits == verdict.bits;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(bits);
  }

  @Override
  public String toString() {
    long delayMillis = bits >>> Abi.VERDICT_WAIT_SHIFT;
    return KIND_NAMES.get((int) (bits & KIND_MASK))
        + ((bits & Abi.VERDICT_WITHOUT_RETRY) == 0 ? "" : ", without retry")
        + ((bits & Abi.VERDICT_RETRIED) == 0 ? "" : ", retried downstream")
        + (delayMillis == 0 ? "" : ", retry after " + delayMillis + "ms");
  }
}
