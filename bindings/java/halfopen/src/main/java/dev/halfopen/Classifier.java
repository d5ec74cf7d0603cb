package dev.halfopen;

import static java.util.Objects.requireNonNull;

import java.util.function.Function;

/**
 * Maps the result or exception of a breaker's wrapped call to an {@link Outcome}.
 *
 * @param results null if every result is a success
 */
record Classifier(Function<Object, Outcome> results, Function<Throwable, Outcome> exceptions) {
  static final Classifier DEFAULT = new Classifier(null, Outcome::of);

  Classifier withResults(Function<Object, Outcome> results) {
    return new Classifier(requireNonNull(results, "results"), exceptions);
  }

  Classifier withExceptions(Function<Throwable, Outcome> exceptions) {
    return new Classifier(results, requireNonNull(exceptions, "exceptions"));
  }

  /** Throws if the user's function does. */
  Outcome classifyResult(Object result) {
    return results == null ? Outcome.SUCCESS : applyFunction(results, result);
  }

  Outcome classifyException(Throwable thrown) {
    return applyOrSuppress(exceptions, thrown, Outcome.FAILURE);
  }

  /** Runs an admitted call and records its permit, which is the last four arguments. */
  <F, T, X extends Exception> T invokeAndRecord(
      F call,
      Invoker<F, T, X> invoker,
      boolean hasResult,
      PermitSource source,
      long expectedState,
      long acquireResult,
      long[] permitWords)
      throws X {
    Outcome outcome = Outcome.FAILURE;
    try {
      T result;
      try {
        result = invoker.invoke(call);
      } catch (Throwable thrown) {
        outcome = classifyException(thrown);
        throw thrown;
      }
      outcome = hasResult ? classifyResult(result) : Outcome.SUCCESS;
      return result;
    } finally {
      source.record(expectedState, acquireResult, permitWords, outcome);
    }
  }

  /** Applies a user's classifier, which must not return null. */
  static <T, R> R applyFunction(Function<T, R> classifier, T value) {
    return requireNonNull(classifier.apply(value), "a classifier returned null");
  }

  /**
   * Applies a user's classifier to {@code thrown}. If the classifier fails, its exception is added
   * to {@code thrown} as suppressed, so that the caller still receives the call's own exception.
   */
  @SuppressWarnings("ReferenceEquality") // An exception cannot suppress itself.
  static <R> R applyOrSuppress(Function<Throwable, R> classifier, Throwable thrown, R fallback) {
    try {
      return applyFunction(classifier, thrown);
    } catch (Throwable classifierException) {
      if (classifierException != thrown) {
        thrown.addSuppressed(classifierException);
      }
      return fallback;
    }
  }
}
