package dev.halfopen;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Zeroed native memory for the arguments and outputs of a native call, valid until {@link #close}.
 *
 * <p>An {@link Arena} calls {@code malloc} and {@code free} for each segment, which costs more than
 * most native functions. This allocator slices a pooled buffer, and uses an arena only if no buffer
 * is free or the segment does not fit.
 */
final class Scratch implements SegmentAllocator, AutoCloseable {
  private static final int BUFFER_BYTES = 2048;
  private static final int POOL_SIZE = 16;

  /** More than one buffer is tried, because a thread may open nested instances. */
  private static final int PROBE_COUNT = 3;

  private static final Scratch[] POOL = new Scratch[POOL_SIZE];

  static {
    for (int index = 0; index < POOL_SIZE; index++) {
      POOL[index] = new Scratch(Arena.global().allocate(BUFFER_BYTES, Long.BYTES));
    }
  }

  private final AtomicBoolean isOpen = new AtomicBoolean();
  private final MemorySegment buffer;
  private long usedBytes;
  private Arena overflowArena;

  private Scratch(MemorySegment buffer) {
    this.buffer = buffer;
  }

  /** Returns an allocator for this thread to use and close. */
  static Scratch open() {
    int firstIndex = (int) Thread.currentThread().threadId() * PROBE_COUNT;
    for (int probe = 0; probe < PROBE_COUNT; probe++) {
      Scratch pooled = POOL[(firstIndex + probe) & (POOL_SIZE - 1)];
      if (!pooled.isOpen.get() && pooled.isOpen.compareAndSet(false, true)) {
        return pooled;
      }
    }
    return new Scratch(MemorySegment.NULL);
  }

  @Override
  @SuppressWarnings("MustBeClosedChecker") // close() closes the arena.
  public MemorySegment allocate(long byteSize, long byteAlignment) {
    // Strictly less, so that an empty segment never has the address NULL.
    if (byteSize < buffer.byteSize() - usedBytes && byteAlignment <= Long.BYTES) {
      MemorySegment segment = buffer.asSlice(usedBytes, byteSize).fill((byte) 0);
      usedBytes += Math.ceilDiv(byteSize, Long.BYTES) * Long.BYTES;
      return segment;
    }
    if (overflowArena == null) {
      overflowArena = Arena.ofConfined();
    }
    return overflowArena.allocate(byteSize, byteAlignment);
  }

  @Override
  public void close() {
    if (overflowArena != null) {
      overflowArena.close();
      overflowArena = null;
    }
    usedBytes = 0;
    isOpen.setRelease(false);
  }
}
