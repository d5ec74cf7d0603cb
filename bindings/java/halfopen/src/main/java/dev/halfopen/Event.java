package dev.halfopen;

import dev.halfopen.Structs.EventStruct;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Optional;

/**
 * One state transition.
 *
 * @param sequence the transition's number within its breaker, from 1; listeners on different
 *     threads may receive events out of order
 * @param from the previous state
 * @param to the new state
 * @param cause the reason for the transition
 * @param count defined by the cause, or zero
 * @param total defined by the cause, or zero
 * @param openFor the wait before probing, if the breaker opened
 * @param text a one-line description for logs
 */
public record Event(
    long sequence,
    State from,
    State to,
    Cause cause,
    long count,
    long total,
    Optional<Duration> openFor,
    String text) {

  /** The reason for a transition. Later versions may add constants. */
  public enum Cause {
    /** {@code failure_rate}: {@code count} of the window's {@code total} calls failed. */
    FAILURE_RATE,
    /** At low traffic, at least {@code count} of the last {@code total} calls failed. */
    QUIET_FAILURE_RATE,
    /** {@code slow_rate}: {@code count} of the window's {@code total} calls were slow. */
    SLOW_RATE,
    /** {@code failure_count}: the window contains {@code count} failures. */
    FAILURE_COUNT,
    /** {@code consecutive_failures}: {@code count} consecutive calls failed. */
    CONSECUTIVE_FAILURES,
    /** A call arrived after the wait expired. */
    WAIT_OVER,
    /** All {@code total} probes completed, and the {@code count} failures are within the limit. */
    PROBES_PASSED,
    /** {@code count} of {@code total} probes failed, which exceeds {@code probe_failures}. */
    PROBES_FAILED,
    /** {@code trip} was called. */
    TRIPPED,
    /** The breaker was forced open or closed. */
    FORCED,
    /** {@code reset} was called. */
    RESET,
    /** The probe round of another cluster node passed. */
    PEER_PASSED,
    /** The probe round of another cluster node failed. */
    PEER_FAILED,
    /** An operator's cluster-wide override was applied, or has ended. */
    ORDERED,
    /** A cause from a native library that is newer than this jar. The text describes it. */
    OTHER;

    private static final Cause[] BY_CODE = values();

    static Cause fromCode(int code) {
      return code < BY_CODE.length ? BY_CODE[code] : OTHER;
    }
  }

  static Event decode(MemorySegment event) {
    State to = State.fromCode(EventStruct.TO.get(event));
    return new Event(
        EventStruct.SEQUENCE.get(event),
        State.fromCode(EventStruct.FROM.get(event)),
        to,
        Cause.fromCode(EventStruct.CAUSE.get(event)),
        EventStruct.COUNT.get(event),
        EventStruct.TOTAL.get(event),
        to == State.OPEN ? Optional.of(EventStruct.WAIT_NS.getDuration(event)) : Optional.empty(),
        EventStruct.TEXT.get(event));
  }

  @Override
  public String toString() {
    return text;
  }
}
