package dev.halfopen;

import java.lang.invoke.MethodHandle;

/** Begins the calls of one native policy. */
final class NativePolicy {
  final NativeHandle handle;

  /** The most recent first step. Not volatile: a stale value only selects a slower path. */
  long expectedFirstStep;

  NativePolicy(NativeHandle handle) {
    CriticalDowncalls.Policies.link();
    this.handle = handle;
  }

  /** Returns the result of {@code halfopen_value_call_begin}. {@code key} may be null. */
  long beginCall(int flags, int priority, long withinNanos, long expectedStep, byte[] key) {
    long policy = handle.address();
    return key == null
        ? CriticalDowncalls.Policies.begin(policy, flags, priority, withinNanos, expectedStep)
        : KeyedCalls.begin(policy, flags, priority, withinNanos, expectedStep, key);
  }

  /** A call with a key may wait for the key map's lock, so this downcall is not critical. */
  private static final class KeyedCalls {
    private static final MethodHandle BEGIN =
        NativeLibrary.linkFunction(
            CriticalDowncalls.Policies.BEGIN_SYMBOL, CriticalDowncalls.Policies.BEGIN_DESCRIPTOR);

    static long begin(
        long policy, int flags, int priority, long withinNanos, long expectedStep, byte[] key) {
      try (var scratch = Scratch.open()) {
        long keyData = Arguments.copyBytes(scratch, key);
        return (long)
            BEGIN.invokeExact(
                policy, flags, priority, withinNanos, expectedStep, keyData, (long) key.length);
      } catch (Throwable thrown) {
        throw Exceptions.rethrow(thrown);
      }
    }
  }
}
