package dev.halfopen;

import dev.halfopen.Structs.KeyedSnapshotStruct;
import java.lang.foreign.MemorySegment;

/**
 * A keyed breaker's counters, over all keys.
 *
 * @param keys the number of keys that have a breaker
 * @param openKeys the number of keys that are open, half-open or forced open
 * @param evictions the number of keys evicted so far
 * @param overflowCalls the calls that used the overflow breaker because of {@code max_keys}
 * @param parent the parent's state, or closed if there is no parent
 * @param overflow the overflow breaker's state
 * @param totals the lifetime totals of all keys, including evicted ones
 */
public record KeyedSnapshot(
    long keys,
    long openKeys,
    long evictions,
    long overflowCalls,
    State parent,
    State overflow,
    Snapshot.Totals totals) {

  static KeyedSnapshot decode(MemorySegment snapshot) {
    Snapshot aggregate = Snapshot.decode(KeyedSnapshotStruct.ALL.get(snapshot));
    return new KeyedSnapshot(
        KeyedSnapshotStruct.KEYS.get(snapshot),
        KeyedSnapshotStruct.OPEN_KEYS.get(snapshot),
        KeyedSnapshotStruct.EVICTIONS.get(snapshot),
        KeyedSnapshotStruct.OVERFLOW_CALLS.get(snapshot),
        State.fromCode(KeyedSnapshotStruct.PARENT.get(snapshot)),
        aggregate.state(),
        aggregate.totals());
  }
}
