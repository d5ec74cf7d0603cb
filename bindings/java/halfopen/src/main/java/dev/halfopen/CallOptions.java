package dev.halfopen;

import java.util.function.Function;

/** The options of a policy call. An instance is not modified once a request holds it. */
final class CallOptions {
  final NativePolicy policy;
  boolean isIdempotent;
  Priority priority = Priority.NORMAL;

  /** The caller's remaining time: zero for no deadline, and negative if it has expired. */
  long withinNanos;

  /** Null for the policy's own breaker. */
  byte[] key;

  /** Null if every result is a success. */
  Function<Object, Verdict> resultClassifier;

  Function<Throwable, Verdict> exceptionClassifier = Verdict::of;

  /** Null for none. It does not throw. */
  Runnable timeoutHandler;

  CallOptions(NativePolicy policy) {
    this.policy = policy;
  }

  CallOptions(CallOptions original) {
    policy = original.policy;
    isIdempotent = original.isIdempotent;
    priority = original.priority;
    withinNanos = original.withinNanos;
    key = original.key;
    resultClassifier = original.resultClassifier;
    exceptionClassifier = original.exceptionClassifier;
    timeoutHandler = original.timeoutHandler;
  }
}
