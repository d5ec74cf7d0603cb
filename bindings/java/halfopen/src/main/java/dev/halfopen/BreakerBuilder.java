package dev.halfopen;

import java.util.function.Function;

/** Builds a {@link Breaker}. */
public final class BreakerBuilder extends AbstractBreakerBuilder<BreakerBuilder> {
  private Classifier classifier = Classifier.DEFAULT;

  BreakerBuilder() {}

  /**
   * Classifies each exception from a wrapped call. The default is {@link Outcome#of}. If the
   * classifier throws, the call is a failure, and its exception carries that one as suppressed.
   */
  public BreakerBuilder classifyExceptions(Function<Throwable, Outcome> exceptions) {
    classifier = classifier.withExceptions(exceptions);
    return this;
  }

  /**
   * Classifies each result of a wrapped call, including null. By default all are successes. If the
   * classifier throws, the call is a failure, and the caller receives that exception.
   */
  public BreakerBuilder classifyResults(Function<Object, Outcome> results) {
    classifier = classifier.withResults(results);
    return this;
  }

  /**
   * Builds a breaker.
   *
   * @throws IllegalArgumentException if a setting is invalid; the message gives its valid values
   * @throws UnsatisfiedLinkError if the native library cannot be loaded
   */
  public Breaker build() {
    long address = createObject(NativeFunction.BREAKER_NEW);
    long byteSize = NativeFunction.FOOTPRINT.invoke(address);
    return new Breaker(
        NativeHandle.takeOwnership(address, byteSize, NativeFunction.BREAKER_FREE), classifier);
  }

  @Override
  BreakerBuilder getSelf() {
    return this;
  }
}
