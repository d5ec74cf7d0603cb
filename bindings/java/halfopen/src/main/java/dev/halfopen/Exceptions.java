package dev.halfopen;

import java.lang.System.Logger.Level;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/** Exception handling that the whole package shares. */
final class Exceptions {
  interface ThrowingRunnable {
    void run() throws Exception;
  }

  private Exceptions() {}

  /** Runs user code whose failure must not affect the current call, and logs what it throws. */
  static void runAndLog(ThrowingRunnable action, Supplier<String> message) {
    try {
      action.run();
    } catch (Throwable thrown) {
      System.getLogger("dev.halfopen").log(Level.WARNING, message, thrown);
    }
  }

  /** Throws {@code thrown} without declaring it. The return type lets callers write "throw". */
  @SuppressWarnings("unchecked")
  static <X extends Throwable> RuntimeException rethrow(Throwable thrown) throws X {
    throw (X) thrown;
  }

  /** Removes the {@link CompletionException} that a dependent stage adds. */
  static Throwable unwrapCompletion(Throwable thrown) {
    boolean isWrapped = thrown instanceof CompletionException && thrown.getCause() != null;
    return isWrapped ? thrown.getCause() : thrown;
  }

  static IllegalStateException createInternalError() {
    return new IllegalStateException("internal error in the halfopen native library");
  }
}
