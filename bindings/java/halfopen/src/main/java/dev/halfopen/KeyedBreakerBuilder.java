package dev.halfopen;

import java.util.function.Function;

/** Builds a {@link KeyedBreaker}. All keys have the same settings. */
public final class KeyedBreakerBuilder extends AbstractKeyedBuilder<KeyedBreakerBuilder> {
  /** The approximate native size of a keyed breaker with a few keys. */
  private static final long NATIVE_BYTES = 64 << 10;

  private Classifier classifier = Classifier.DEFAULT;

  KeyedBreakerBuilder() {}

  /** Like {@link BreakerBuilder#classifyExceptions}. */
  public KeyedBreakerBuilder classifyExceptions(Function<Throwable, Outcome> exceptions) {
    classifier = classifier.withExceptions(exceptions);
    return this;
  }

  /** Like {@link BreakerBuilder#classifyResults}. */
  public KeyedBreakerBuilder classifyResults(Function<Object, Outcome> results) {
    classifier = classifier.withResults(results);
    return this;
  }

  /** Builds a keyed breaker. It throws like {@link BreakerBuilder#build}. */
  public KeyedBreaker build() {
    long address = createObject(NativeFunction.KEYED_NEW);
    return new KeyedBreaker(
        NativeHandle.takeOwnership(address, NATIVE_BYTES, NativeFunction.KEYED_FREE), classifier);
  }

  @Override
  KeyedBreakerBuilder getSelf() {
    return this;
  }
}
