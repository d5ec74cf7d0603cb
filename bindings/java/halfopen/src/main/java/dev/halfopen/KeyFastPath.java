package dev.halfopen;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.ref.Reference.reachabilityFence;

import dev.halfopen.Structs.ConditionStruct;
import dev.halfopen.Structs.KeyedShortcutStruct;
import java.lang.foreign.MemorySegment;
import java.time.Duration;

/**
 * The core's decision for the calls of one key, which Java repeats while its conditions hold.
 * halfopen.h specifies it as {@code halfopen_keyed_shortcut}.
 */
final class KeyFastPath implements PermitSource {
  /** The permit that all admitted calls share. It is never modified. */
  final long[] permitWords;

  /** Records all other outcomes, and keeps the addresses below allocated. */
  private final PermitSource slowPath;

  private final long expiryNanos;

  /**
   * Whether each use reads the clock. The cache's timer, which a garbage collection pause can
   * delay, suffices to refresh the key's idle time, but not to detect the end of a bucket.
   */
  private final boolean checksExpiry;

  /** Zero if arrivals are not counted. */
  private final long arrivalCounterAddress;

  private final long successCounterAddress;
  private final long stateAddress;
  private final long fastPathAddress;

  /** Zero without a manual clock. */
  private final long clockAddress;

  private final long expectedState;
  private final long expectedFastPathBits;
  private final long expectedClock;

  /** Both times are on the coarse clock. {@code fetchTimeNanos} precedes the native call. */
  KeyFastPath(
      PermitSource slowPath, MemorySegment shortcut, long fetchTimeNanos, long cacheExpiryNanos) {
    this.slowPath = slowPath;
    permitWords = KeyedShortcutStruct.PERMIT.get(shortcut).toArray(JAVA_LONG);
    expiryNanos = fetchTimeNanos + KeyedShortcutStruct.HOLDS_FOR_NS.get(shortcut);
    checksExpiry =
        !KeyedShortcutStruct.TIMELESS.isNonZero(shortcut) || expiryNanos < cacheExpiryNanos;
    arrivalCounterAddress = KeyedShortcutStruct.ON_ARRIVAL.get(shortcut);
    successCounterAddress = KeyedShortcutStruct.ON_SUCCESS.get(shortcut);

    MemorySegment state = KeyedShortcutStruct.CONDITIONS.getElement(shortcut, 0);
    stateAddress = ConditionStruct.WORD.get(state);
    expectedState = ConditionStruct.VALUE.get(state);
    MemorySegment fastPath = KeyedShortcutStruct.CONDITIONS.getElement(shortcut, 1);
    fastPathAddress = ConditionStruct.WORD.get(fastPath);
    expectedFastPathBits = ConditionStruct.VALUE.get(fastPath);
    // Without a manual clock, the third condition repeats the first.
    MemorySegment clock = KeyedShortcutStruct.CONDITIONS.getElement(shortcut, 2);
    long thirdAddress = ConditionStruct.WORD.get(clock);
    clockAddress = thirdAddress == stateAddress ? 0 : thirdAddress;
    expectedClock = ConditionStruct.VALUE.get(clock);
  }

  /** Admits a call if the fast path is still valid. */
  boolean tryAcquire() {
    if (!isValid()) {
      return false;
    }
    if (arrivalCounterAddress != 0) {
      NativeMemory.incrementAtomically(arrivalCounterAddress);
    }
    reachabilityFence(this);
    return true;
  }

  @Override
  public void record(long expectedState, long acquireResult, long[] permitWords, Outcome outcome) {
    if (outcome == Outcome.SUCCESS && isValid()) {
      NativeMemory.incrementAtomically(successCounterAddress);
      reachabilityFence(this);
    } else {
      // The native call modifies the permit, and this one is shared.
      slowPath.record(expectedState, acquireResult, permitWords.clone(), outcome);
    }
  }

  @Override
  public Duration getRetryAfter(long[] permitWords) {
    return slowPath.getRetryAfter(permitWords);
  }

  boolean isValid() {
    boolean isValid =
        (!checksExpiry || CriticalDowncalls.KeyedBreakers.getCoarseTimeNanos() < expiryNanos)
            && NativeMemory.loadAcquire(stateAddress) == expectedState
            && NativeMemory.loadAcquire(fastPathAddress) == expectedFastPathBits
            && (clockAddress == 0 || NativeMemory.loadAcquire(clockAddress) == expectedClock);
    reachabilityFence(this);
    return isValid;
  }
}
