package dev.halfopen;

import java.util.concurrent.CancellationException;

/** What a breaker records for a call. */
public enum Outcome {
  /** The dependency responded, even if with an application error such as "not found". */
  SUCCESS,
  /** The dependency did not respond, or is faulty. */
  FAILURE,
  /** The call says nothing about the dependency: it was cancelled, or rejected elsewhere. */
  IGNORED;

  /**
   * The default classification of an exception. A cancellation, or a rejection by a nested breaker
   * or policy, is ignored. Any other exception is a failure, including {@link
   * InterruptedException}, because timeouts interrupt hung calls.
   */
  public static Outcome of(Throwable thrown) {
    return switch (thrown) {
      case RejectedException _, CancellationException _ -> IGNORED;
      case StoppedException stopped when stopped.attempts() == 0 -> IGNORED;
      case null, default -> FAILURE;
    };
  }
}
