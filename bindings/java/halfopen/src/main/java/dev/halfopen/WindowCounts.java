package dev.halfopen;

import dev.halfopen.Structs.SnapshotStruct;
import java.lang.foreign.MemorySegment;
import java.util.OptionalDouble;

/**
 * The counts in a breaker's window.
 *
 * @param calls successes plus failures
 * @param failures calls that failed
 * @param slow calls that took longer than {@code slow_after}
 * @param traffic the denominator of the rates: {@code calls}, or a time window's permits if more
 * @param failureRate from 0 to 1; empty below {@code min_calls}
 * @param slowRate from 0 to 1; empty below {@code min_calls}, or if calls are not timed
 */
public record WindowCounts(
    long calls,
    long failures,
    long slow,
    long traffic,
    OptionalDouble failureRate,
    OptionalDouble slowRate) {

  static WindowCounts decode(MemorySegment snapshot) {
    return new WindowCounts(
        SnapshotStruct.WINDOW_CALLS.get(snapshot),
        SnapshotStruct.WINDOW_FAILURES.get(snapshot),
        SnapshotStruct.WINDOW_SLOW.get(snapshot),
        SnapshotStruct.WINDOW_TRAFFIC.get(snapshot),
        toOptionalRate(SnapshotStruct.FAILURE_RATE.get(snapshot)),
        toOptionalRate(SnapshotStruct.SLOW_RATE.get(snapshot)));
  }

  private static OptionalDouble toOptionalRate(double rate) {
    return Double.isNaN(rate) ? OptionalDouble.empty() : OptionalDouble.of(rate);
  }
}
