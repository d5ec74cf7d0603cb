package dev.halfopen;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.ref.Reference.reachabilityFence;

import dev.halfopen.Structs.SharedStruct;
import dev.halfopen.Structs.ShortcutStruct;
import java.lang.foreign.MemorySegment;
import java.time.Duration;

/** Acquires and records the permits of one native breaker, with no native call where possible. */
final class NativeBreaker implements PermitSource {
  /**
   * The core's decision for one value of the state word and of the fast-path word. If it {@link
   * #isEnabled}, every call is admitted, and a success only increments one counter.
   *
   * <p>Decisions that expire are not used: Java would need a timer, which a garbage collection
   * pause can delay.
   */
  private record FastPath(long state, long fastPathBits, int successCounterIndex) {
    static final int NO_COUNTER = -1;
    static final FastPath UNKNOWN = new FastPath(0, 0, NO_COUNTER);

    boolean isEnabled() {
      return successCounterIndex >= 0;
    }
  }

  final NativeHandle handle;

  /** A copy of the handle's, which saves a dependent load before each downcall. */
  private final long address;

  private final long stateAddress;
  private final long fastPathAddress;
  private final long stripesAddress;
  private final long stripeStride;
  private final int stripeMask;
  private final long permitTag;

  /** Not volatile: a stale value is harmless, because each use validates it. */
  private FastPath fastPath = FastPath.UNKNOWN;

  NativeBreaker(NativeHandle handle) {
    CriticalDowncalls.Breakers.link();
    this.handle = handle;
    address = handle.address();
    try (var scratch = Scratch.open()) {
      MemorySegment shared = SharedStruct.TYPE.allocate(scratch);
      handle.read(breaker -> NativeFunction.SHARE.call(breaker, shared.address()));
      stateAddress = SharedStruct.STATE.get(shared);
      fastPathAddress = SharedStruct.GATE.get(shared);
      stripesAddress = SharedStruct.LANES.get(shared);
      stripeStride = SharedStruct.LANE_STRIDE.get(shared);
      stripeMask = SharedStruct.LANE_COUNT.get(shared) - 1;
      permitTag = SharedStruct.SEAL.get(shared);
    }
  }

  /** Returns the cached state word. A stale value only selects a slower path. */
  long getExpectedState() {
    return fastPath.state;
  }

  /** Returns the {@code acquireResult}. Pass it to {@link #takePermitWords} exactly once. */
  long acquire(long expectedState) {
    if (isValid(fastPath, expectedState)) {
      return 0;
    }
    long acquireResult = CriticalDowncalls.Breakers.acquire(address, expectedState, permitTag);
    handle.finishUpdate();
    return acquireResult;
  }

  /** Returns the {@code permitWords}: null, except for a probe or after a state change. */
  static long[] takePermitWords(long acquireResult) {
    return acquireResult > Abi.VALUE_ERROR ? null : CriticalDowncalls.takeWords(acquireResult);
  }

  @Override
  public void record(long expectedState, long acquireResult, long[] permitWords, Outcome outcome) {
    FastPath cached = fastPath;
    if (permitWords != null) {
      recordPermitWords(permitWords, outcome);
      refreshFastPath();
    } else if (outcome == Outcome.SUCCESS && isValid(cached, expectedState)) {
      incrementCounter(cached.successCounterIndex);
      return;
    } else {
      CriticalDowncalls.Breakers.record(
          address, expectedState, acquireResult, permitTag, outcome.ordinal());
      if (loadWord(fastPathAddress) != cached.fastPathBits) {
        refreshFastPath();
      }
    }
    handle.finishUpdate();
  }

  @Override
  public Duration getRetryAfter(long[] permitWords) {
    return handle.read(breaker -> Duration.ofNanos(NativeFunction.RETRY_AFTER_NS.invoke(breaker)));
  }

  /** Whether the next call would need no native call. For tests. */
  boolean hasFastPath() {
    return isValid(fastPath, getExpectedState());
  }

  private void recordPermitWords(long[] permitWords, Outcome outcome) {
    try (var scratch = Scratch.open()) {
      long permit = scratch.allocateFrom(JAVA_LONG, permitWords).address();
      // The only possible error is a permit that was already recorded, which changes nothing.
      NativeFunction.RECORD.invoke(address, permit, outcome.ordinal());
    }
  }

  private boolean isValid(FastPath cached, long expectedState) {
    return cached.isEnabled()
        && cached.state == expectedState
        && expectedState == loadWord(stateAddress)
        && cached.fastPathBits == loadWord(fastPathAddress);
  }

  private void refreshFastPath() {
    long state = loadWord(stateAddress);
    long fastPathBits = loadWord(fastPathAddress);
    FastPath cached = fastPath;
    if (cached.state != state || cached.fastPathBits != fastPathBits) {
      fastPath = new FastPath(state, fastPathBits, findSuccessCounter(state, fastPathBits));
    }
  }

  private int findSuccessCounter(long state, long fastPathBits) {
    try (var scratch = Scratch.open()) {
      MemorySegment shortcut = ShortcutStruct.TYPE.allocate(scratch);
      boolean isUsable =
          NativeFunction.FIND_SHORTCUT.call(address, shortcut.address()) == Abi.OK
              && ShortcutStruct.STATUS.get(shortcut) == Abi.OK
              && ShortcutStruct.HOLDS_FOR_NS.get(shortcut) == Abi.FOREVER
              && !ShortcutStruct.CHECK_CLOCK.isNonZero(shortcut)
              && ShortcutStruct.ON_ARRIVAL.get(shortcut) < 0
              && ShortcutStruct.STATE.get(shortcut) == state
              && ShortcutStruct.GATE.get(shortcut) == fastPathBits;
      return isUsable ? ShortcutStruct.ON_SUCCESS.get(shortcut) : FastPath.NO_COUNTER;
    }
  }

  private void incrementCounter(int counterIndex) {
    long stripeIndex = Thread.currentThread().threadId() & stripeMask;
    NativeMemory.incrementAtomically(
        stripesAddress + stripeIndex * stripeStride + (long) counterIndex * Long.BYTES);
    reachabilityFence(this);
  }

  private long loadWord(long wordAddress) {
    long value = NativeMemory.loadAcquire(wordAddress);
    reachabilityFence(this);
    return value;
  }
}
