package dev.halfopen;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Runs the steps of a {@link PolicyCall} on the caller's thread. */
final class BlockingDriver {
  private BlockingDriver() {}

  static <F, T> T runCall(
      CallOptions options,
      F operation,
      Invoker<F, T, ?> invoker,
      Function<? super StoppedException, ? extends T> fallback) {
    requireNonNull(operation, "call");
    var call = new PolicyCall<T>(options);
    try {
      call.begin();
      while (call.isActive()) {
        if (!call.isAttempting()) {
          waitAndResume(call);
          continue;
        }
        // As a separate method, the rest would be too large to inline, and `call` would escape.
        long timeoutNanos = call.getStepNanos();
        TimeoutInterrupter timeout =
            timeoutNanos == 0
                ? null
                : TimeoutInterrupter.start(timeoutNanos, options.timeoutHandler);
        T result;
        try {
          result = invoker.invoke(operation);
        } catch (Throwable thrown) {
          handleException(call, thrown, stopTimeout(timeout));
          continue;
        }
        stopTimeout(timeout);
        call.reportResult(result);
      }
      return call.getResult(fallback);
    } finally {
      call.end();
    }
  }

  /** Returns whether the timeout has fired. */
  private static boolean stopTimeout(TimeoutInterrupter timeout) {
    return timeout != null && timeout.stop();
  }

  private static void handleException(PolicyCall<?> call, Throwable thrown, boolean timedOut) {
    if (!timedOut
        && (thrown instanceof InterruptedException || Thread.currentThread().isInterrupted())) {
      cancelOnInterrupt(call, thrown);
    } else {
      call.reportException(thrown, timedOut);
    }
  }

  private static void waitAndResume(PolicyCall<?> call) {
    var wakeup = new CountDownLatch(1);
    call.registerWakeup(wakeup::countDown);
    try {
      wakeup.await(call.getStepNanos(), TimeUnit.NANOSECONDS);
      call.resume();
    } catch (InterruptedException interrupt) {
      cancelOnInterrupt(call, interrupt);
    }
  }

  private static void cancelOnInterrupt(PolicyCall<?> call, Throwable cause) {
    call.cancel(cause);
    Thread.currentThread().interrupt();
  }
}
