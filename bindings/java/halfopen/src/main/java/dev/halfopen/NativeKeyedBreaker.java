package dev.halfopen;

import static dev.halfopen.Arguments.encodeKey;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.halfopen.Structs.KeyedPermitStruct;
import dev.halfopen.Structs.KeyedShortcutStruct;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Acquires and records the permits of a native keyed breaker, and caches its keys' fast paths. */
final class NativeKeyedBreaker implements PermitSource {
  /** The words of a {@code halfopen_keyed_permit}, and then one for a rejection's retry delay. */
  static final int PERMIT_WORD_COUNT =
      (int) (KeyedPermitStruct.TYPE.getByteSize() / Long.BYTES) + 1;

  private static final int RETRY_AFTER_INDEX = PERMIT_WORD_COUNT - 1;

  /** Hashing a longer key takes too long for a critical downcall. */
  private static final int MAX_CRITICAL_KEY_BYTES = 256;

  /** Fetching a fast path costs as much as many calls, so one call in this many does it. */
  private static final int FAST_PATH_SAMPLE_INTERVAL = 128;

  final NativeHandle handle;

  /** Null while no key is called often. */
  private volatile KeyFastPathCache cache;

  NativeKeyedBreaker(NativeHandle handle) {
    CriticalDowncalls.KeyedBreakers.link();
    this.handle = handle;
  }

  /** Admits a call on its key's fast path and returns that, or returns null with no effect. */
  KeyFastPath tryAcquireFast(String key) {
    KeyFastPath fastPath = findCachedFastPath(key);
    return fastPath != null && fastPath.tryAcquire() ? fastPath : null;
  }

  /** Fills {@code permitWords}, and returns the {@code acquireResult}. */
  long acquire(String key, long[] permitWords) {
    byte[] keyBytes = encodeKey(key);
    int status =
        keyBytes.length <= MAX_CRITICAL_KEY_BYTES
            ? CriticalDowncalls.KeyedBreakers.tryAcquireKnown(
                handle.address(), keyBytes, permitWords)
            : Abi.NONE;
    if (status == Abi.NONE) {
      status = acquireBlocking(keyBytes, permitWords);
    } else if (status == Abi.OK
        && ThreadLocalRandom.current().nextInt(FAST_PATH_SAMPLE_INTERVAL) == 0) {
      refreshFastPath(key);
    }
    handle.finishUpdate();
    return -NativeFunction.checkStatus(status);
  }

  @Override
  public void record(long expectedState, long acquireResult, long[] permitWords, Outcome outcome) {
    CriticalDowncalls.KeyedBreakers.record(handle.address(), permitWords, outcome.ordinal());
    handle.finishUpdate();
  }

  @Override
  public Duration getRetryAfter(long[] permitWords) {
    return Duration.ofNanos(permitWords[RETRY_AFTER_INDEX]);
  }

  /** Whether the key's next call would need no native call. For tests. */
  boolean hasFastPath(String key) {
    KeyFastPath fastPath = findCachedFastPath(key);
    return fastPath != null && fastPath.isValid();
  }

  void refreshFastPath(String key) {
    KeyFastPathCache current = getOrCreateCache();
    current.refresh(key, () -> fetchFastPath(key, current.expiryNanos));
  }

  synchronized void clearFastPaths() {
    cache = null;
  }

  private KeyFastPath findCachedFastPath(String key) {
    KeyFastPathCache current = cache;
    return current == null ? null : current.find(key);
  }

  /** May wait for the key map's lock, to insert a new key. */
  private int acquireBlocking(byte[] key, long[] permitWords) {
    try (var scratch = Scratch.open()) {
      MemorySegment output = scratch.allocate(JAVA_LONG, PERMIT_WORD_COUNT);
      long retryAfter = output.address() + (long) RETRY_AFTER_INDEX * Long.BYTES;
      int status =
          NativeFunction.KEYED_TRY_ACQUIRE.call(
              handle.address(),
              Arguments.copyBytes(scratch, key),
              key.length,
              output.address(),
              retryAfter);
      MemorySegment.copy(output, JAVA_LONG, 0, permitWords, 0, PERMIT_WORD_COUNT);
      return status;
    }
  }

  private synchronized KeyFastPathCache getOrCreateCache() {
    if (cache == null) {
      Scheduler.scheduleInline(KeyFastPathCache.LIFETIME_NANOS, this::clearFastPaths);
      cache = new KeyFastPathCache();
    }
    return cache;
  }

  private KeyFastPath fetchFastPath(String key, long cacheExpiryNanos) {
    byte[] keyBytes = encodeKey(key);
    long fetchTimeNanos = CriticalDowncalls.KeyedBreakers.getCoarseTimeNanos();
    try (var scratch = Scratch.open()) {
      return handle
          .read(keyed ->
              NativeFunction.KEYED_FIND_SHORTCUT.callForStruct(
                  KeyedShortcutStruct.TYPE,
                  shortcut -> new KeyFastPath(this, shortcut, fetchTimeNanos, cacheExpiryNanos),
                  keyed,
                  Arguments.copyBytes(scratch, keyBytes),
                  keyBytes.length))
          .orElse(null);
    }
  }
}
