package dev.halfopen;

import static dev.halfopen.Arguments.toNanos;

import java.time.Duration;

/** A thread-safe clock that advances only on request, so that tests need not sleep. */
public final class ManualClock {
  // The native clock is smaller than this object, so it needs no added memory pressure.
  final NativeHandle handle =
      NativeHandle.takeOwnership(NativeFunction.CLOCK_NEW.invoke(), 0, NativeFunction.CLOCK_FREE);

  /** Creates a clock at time zero. */
  public ManualClock() {}

  /**
   * Advances the clock. It saturates at 69 years.
   *
   * @throws IllegalArgumentException if {@code duration} is negative
   */
  public void advance(Duration duration) {
    handle.update(clock -> NativeFunction.CLOCK_ADVANCE.call(clock, toNanos(duration)));
  }

  /** The time since zero. */
  public Duration elapsed() {
    return handle.read(clock -> Duration.ofNanos(NativeFunction.CLOCK_ELAPSED_NS.invoke(clock)));
  }
}
