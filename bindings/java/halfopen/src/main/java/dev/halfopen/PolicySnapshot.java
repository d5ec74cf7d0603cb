package dev.halfopen;

import dev.halfopen.Structs.PolicySnapshotStruct;
import java.lang.foreign.MemorySegment;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.OptionalInt;

/**
 * A policy's gauges and lifetime counters.
 *
 * @param bulkheadLimit the number of bulkhead slots; empty if the bulkhead is off
 * @param bulkheadActive the slots in use
 * @param bulkheadQueued the callers that are waiting for a slot
 * @param inFlight the attempts that are running
 * @param firstAttempts the attempts that were first in their call
 * @param retries all other attempts
 * @param timeouts the attempts that timed out
 * @param answered the calls that ended with a final result or exception
 * @param stopped the calls that were stopped, by cause
 */
public record PolicySnapshot(
    OptionalInt bulkheadLimit,
    long bulkheadActive,
    long bulkheadQueued,
    long inFlight,
    long firstAttempts,
    long retries,
    long timeouts,
    long answered,
    Map<Guard, Long> stopped) {

  static PolicySnapshot read(long policy) {
    return NativeFunction.POLICY_TAKE_SNAPSHOT
        .callForStruct(
            PolicySnapshotStruct.TYPE,
            snapshot -> decode(snapshot, readStoppedCounts(policy)),
            policy)
        .orElseThrow();
  }

  private static PolicySnapshot decode(MemorySegment snapshot, Map<Guard, Long> stoppedCounts) {
    int bulkheadLimit = PolicySnapshotStruct.BULKHEAD_LIMIT.get(snapshot);
    return new PolicySnapshot(
        bulkheadLimit == 0 ? OptionalInt.empty() : OptionalInt.of(bulkheadLimit),
        PolicySnapshotStruct.BULKHEAD_ACTIVE.get(snapshot),
        PolicySnapshotStruct.BULKHEAD_QUEUED.get(snapshot),
        PolicySnapshotStruct.IN_FLIGHT.get(snapshot),
        PolicySnapshotStruct.FIRST_ATTEMPTS.get(snapshot),
        PolicySnapshotStruct.RETRIES.get(snapshot),
        PolicySnapshotStruct.TIMEOUTS.get(snapshot),
        PolicySnapshotStruct.ANSWERED.get(snapshot),
        stoppedCounts);
  }

  private static Map<Guard, Long> readStoppedCounts(long policy) {
    var counts = new EnumMap<Guard, Long>(Guard.class);
    for (Guard guard : Guard.values()) {
      counts.put(
          guard, NativeFunction.POLICY_GET_STOPPED_COUNT.callForLong(policy, guard.ordinal()));
    }
    return Collections.unmodifiableMap(counts);
  }
}
