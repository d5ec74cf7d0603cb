package dev.halfopen;

import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * A two-way set-associative cache of the fast paths of frequently called keys. Its owner discards
 * it after {@link #LIFETIME_NANOS}. Slots are not synchronized, because each use of a fast path
 * validates it.
 *
 * <p>{@code hashCode} and {@code equals} on a new string cost more than the rest of a call. A key
 * is therefore hashed and compared by four chunks of four characters, which cover all of a short
 * key.
 */
final class KeyFastPathCache {
  static final long LIFETIME_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  /** A longer key is not cached, to bound the retained heap. */
  private static final int MAX_KEY_LENGTH = 256;

  private static final int CHUNK_LENGTH = 4;
  private static final int SLOT_BITS = 9;
  private static final long HASH_MULTIPLIER = 0x9E3779B97F4A7C15L;

  /** {@code a} to {@code d} are the key's chunks. */
  private record Entry(
      long a, long b, long c, long d, int length, String key, KeyFastPath fastPath) {
    boolean matchesKey(long a, long b, long c, long d, String key) {
      long chunkDifference = (this.a ^ a) | (this.b ^ b) | (this.c ^ c) | (this.d ^ d);
      return (chunkDifference | (length ^ key.length())) == 0
          && (length <= 4 * CHUNK_LENGTH || this.key.equals(key));
    }
  }

  /** When the cache is due to be discarded, on the coarse clock. */
  final long expiryNanos = CriticalDowncalls.KeyedBreakers.getCoarseTimeNanos() + LIFETIME_NANOS;

  private final Entry[] slots = new Entry[1 << SLOT_BITS];

  /** Returns the key's fast path, or null. */
  KeyFastPath find(String key) {
    if (key.length() > MAX_KEY_LENGTH) {
      return null;
    }
    long a = readChunk(key, 0);
    long b = readChunk(key, 1);
    long c = readChunk(key, 2);
    long d = readChunk(key, 3);
    int slotIndex = computeSlotIndex(a, b, c, d);
    Entry entry = slots[slotIndex];
    if (entry == null || entry.matchesKey(a, b, c, d, key)) {
      return entry == null ? null : entry.fastPath;
    }
    entry = slots[slotIndex ^ 1];
    return entry != null && entry.matchesKey(a, b, c, d, key) ? entry.fastPath : null;
  }

  /** Stores the result of {@code fetcher}, unless other keys occupy both of the key's slots. */
  void refresh(String key, Supplier<KeyFastPath> fetcher) {
    if (key.length() > MAX_KEY_LENGTH) {
      return;
    }
    long a = readChunk(key, 0);
    long b = readChunk(key, 1);
    long c = readChunk(key, 2);
    long d = readChunk(key, 3);
    for (int way = 0; way < 2; way++) {
      int slotIndex = computeSlotIndex(a, b, c, d) ^ way;
      Entry entry = slots[slotIndex];
      if (entry == null || entry.matchesKey(a, b, c, d, key)) {
        slots[slotIndex] = new Entry(a, b, c, d, key.length(), key, fetcher.get());
        return;
      }
    }
  }

  private static int computeSlotIndex(long a, long b, long c, long d) {
    long folded = a + Long.rotateLeft(b, 5) + Long.rotateLeft(c, 10) + Long.rotateLeft(d, 23);
    return (int) ((folded * HASH_MULTIPLIER) >>> (Long.SIZE - SLOT_BITS));
  }

  /** Chunk 0 starts the key, chunk 3 ends it, and the others are evenly spaced between them. */
  private static long readChunk(String key, int chunkIndex) {
    int lastOffset = key.length() - CHUNK_LENGTH;
    if (lastOffset < 0) {
      return chunkIndex < key.length() ? key.charAt(chunkIndex) : 0;
    }
    int offset = lastOffset * chunkIndex / 3;
    return key.charAt(offset)
        | (long) key.charAt(offset + 1) << 16
        | (long) key.charAt(offset + 2) << 32
        | (long) key.charAt(offset + 3) << 48;
  }
}
