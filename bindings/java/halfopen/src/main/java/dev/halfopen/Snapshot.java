package dev.halfopen;

import dev.halfopen.Structs.SnapshotStruct;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Optional;

/**
 * A breaker's state and counters. A concurrent call may be reflected in only some fields.
 *
 * @param state an open breaker whose wait has expired is reported as half-open
 * @param retryAfter the time until probing starts, while the breaker is open
 * @param window the counts that the trip rules evaluate
 * @param totals the counts since the breaker was built
 */
public record Snapshot(
    State state, Optional<Duration> retryAfter, WindowCounts window, Totals totals) {

  /** Lifetime totals. They include probes and late results, and a reset does not clear them. */
  public record Totals(
      long successes, long failures, long ignored, Rejections rejected, long transitions) {}

  /** Rejected calls by {@link Reason}. A dry run counts those that it would have rejected. */
  public record Rejections(long open, long probing, long ramping, long forced) {
    /** The sum over all reasons. */
    public long total() {
      return open + probing + ramping + forced;
    }
  }

  static Snapshot decode(MemorySegment snapshot) {
    State state = State.fromCode(SnapshotStruct.STATE.get(snapshot));
    return new Snapshot(
        state,
        state == State.OPEN
            ? Optional.of(SnapshotStruct.RETRY_AFTER_NS.getDuration(snapshot))
            : Optional.empty(),
        WindowCounts.decode(snapshot),
        new Totals(
            SnapshotStruct.SUCCESSES.get(snapshot),
            SnapshotStruct.FAILURES.get(snapshot),
            SnapshotStruct.IGNORED.get(snapshot),
            new Rejections(
                SnapshotStruct.REJECTED_OPEN.get(snapshot),
                SnapshotStruct.REJECTED_PROBING.get(snapshot),
                SnapshotStruct.REJECTED_RAMPING.get(snapshot),
                SnapshotStruct.REJECTED_FORCED.get(snapshot)),
            SnapshotStruct.TRANSITIONS.get(snapshot)));
  }
}
