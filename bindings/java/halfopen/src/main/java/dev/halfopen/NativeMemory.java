package dev.halfopen;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/** Unchecked access to native memory by address. The caller keeps its owner reachable. */
final class NativeMemory {
  /** A constant segment, so that the JIT folds away its bounds and its liveness check. */
  @SuppressWarnings("restricted")
  private static final MemorySegment ADDRESS_SPACE = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

  private static final VarHandle WORD = JAVA_LONG.varHandle();

  /**
   * Changes no word's address, but lets the JIT remove the bounds and alignment checks. With them,
   * a permit's methods compile to too much code to inline, which moves the permit to the heap.
   */
  private static final long WORD_ADDRESS_MASK = (1L << 62) - Long.BYTES;

  private NativeMemory() {}

  static long loadAcquire(long address) {
    return (long) WORD.getAcquire(ADDRESS_SPACE, address & WORD_ADDRESS_MASK);
  }

  static void incrementAtomically(long address) {
    // The cast makes the invocation exact, which avoids an adapter.
    long _ = (long) WORD.getAndAdd(ADDRESS_SPACE, address & WORD_ADDRESS_MASK, 1L);
  }

  static long[] readLongs(long address, int count) {
    return ADDRESS_SPACE.asSlice(address, (long) count * Long.BYTES).toArray(JAVA_LONG);
  }

  static String readCString(long address) {
    return ADDRESS_SPACE.getString(address);
  }

  static String readUtf8(long address, long byteCount) {
    return new String(ADDRESS_SPACE.asSlice(address, byteCount).toArray(JAVA_BYTE), UTF_8);
  }
}
