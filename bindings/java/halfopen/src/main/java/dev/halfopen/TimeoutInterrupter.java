package dev.halfopen;

import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;

/**
 * Interrupts a thread whose attempt has timed out, and clears that interrupt afterwards.
 *
 * <p>Scheduling a timer, or even reading the clock, costs more than a whole fast call. A thread
 * therefore only stores its timeout in a slot. One tick later, a scan schedules timers for the
 * timeouts that remain. A timeout thus never fires early, and fires at most one tick late. A thread
 * whose slot is occupied schedules its own timer.
 */
@SuppressWarnings("ReferenceEquality")
final class TimeoutInterrupter {
  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

  /** The interrupt repeats, because user code or a nested policy may clear it. */
  private static final long REPEAT_NANOS = TimeUnit.SECONDS.toNanos(1);

  // A slot holds one of these, or the timeout in nanoseconds of an attempt that has no timer yet.
  private static final long FREE = 0;
  private static final long CLAIMED = -1;
  private static final long SCHEDULED = -2;

  private static final int SLOT_COUNT = 64;

  /** Slots are 128 bytes apart, to avoid false sharing. */
  private static final int SLOT_STRIDE = 16;

  private static final int NO_SLOT = -1;

  private static final AtomicLongArray SLOTS = new AtomicLongArray((SLOT_COUNT + 1) * SLOT_STRIDE);
  private static final TimeoutInterrupter[] POOL =
      IntStream.rangeClosed(1, SLOT_COUNT)
          .mapToObj(number -> new TimeoutInterrupter(number * SLOT_STRIDE))
          .toArray(TimeoutInterrupter[]::new);
  private static final AtomicBoolean IS_SCAN_SCHEDULED = new AtomicBoolean();

  private final int slotIndex;
  private Thread thread;
  private Runnable timeoutHandler;

  /** Recorded at the start, because an uninterruptible wait hides the flag from {@link #fire}. */
  private boolean wasInterruptedAtStart;

  /** Guards the fields below. {@link #fire} holds it, so it cannot run after {@link #stop}. */
  private final ReentrantLock lock = new ReentrantLock();

  private Future<?> timer;

  /** Incremented when a timer is stopped, to invalidate a task that is already dequeued. */
  private long generation;

  private boolean hasFired;
  private boolean hasInterrupted;

  private TimeoutInterrupter(int slotIndex) {
    this.slotIndex = slotIndex;
  }

  /** Starts a timeout for this thread, which must stop it. {@code timeoutHandler} may be null. */
  static TimeoutInterrupter start(long timeoutNanos, Runnable timeoutHandler) {
    Thread thread = Thread.currentThread();
    TimeoutInterrupter interrupter = POOL[(int) thread.threadId() & (SLOT_COUNT - 1)];
    if (!SLOTS.compareAndSet(interrupter.slotIndex, FREE, CLAIMED)) {
      interrupter = new TimeoutInterrupter(NO_SLOT);
    }
    interrupter.setTarget(thread, timeoutHandler);
    interrupter.wasInterruptedAtStart = thread.isInterrupted();
    if (interrupter.slotIndex == NO_SLOT) {
      interrupter.startTimer(timeoutNanos);
    } else {
      SLOTS.setRelease(interrupter.slotIndex, timeoutNanos);
      scheduleScan();
    }
    return interrupter;
  }

  /** Returns whether the timeout has fired. */
  boolean stop() {
    long slotValue = slotIndex == NO_SLOT ? SCHEDULED : SLOTS.get(slotIndex);
    return !(slotValue > 0 && SLOTS.compareAndSet(slotIndex, slotValue, FREE)) && stopTimer();
  }

  /** Skips the stores if nothing changes, which is usual, to avoid G1's write barrier. */
  private void setTarget(Thread thread, Runnable timeoutHandler) {
    if (this.thread != thread || this.timeoutHandler != timeoutHandler) {
      this.thread = thread;
      this.timeoutHandler = timeoutHandler;
    }
  }

  private static void scheduleScan() {
    if (!IS_SCAN_SCHEDULED.get() && IS_SCAN_SCHEDULED.compareAndSet(false, true)) {
      Scheduler.scheduleInline(TICK_NANOS, TimeoutInterrupter::scanSlots);
    }
  }

  private static void scanSlots() {
    IS_SCAN_SCHEDULED.set(false);
    for (TimeoutInterrupter interrupter : POOL) {
      long slotValue = SLOTS.get(interrupter.slotIndex);
      if (slotValue > 0) {
        interrupter.startTimer(slotValue);
      } else if (slotValue == CLAIMED) {
        scheduleScan();
      } else if (interrupter.thread != null
          && SLOTS.compareAndSet(interrupter.slotIndex, FREE, CLAIMED)) {
        interrupter.releaseSlot();
      }
    }
  }

  private void startTimer(long timeoutNanos) {
    lock.lock();
    try {
      if (slotIndex == NO_SLOT || SLOTS.compareAndSet(slotIndex, timeoutNanos, SCHEDULED)) {
        scheduleFire(timeoutNanos);
      }
    } finally {
      lock.unlock();
    }
  }

  private void scheduleFire(long delayNanos) {
    long expectedGeneration = generation;
    timer = Scheduler.schedule(delayNanos, () -> fire(expectedGeneration));
  }

  private void fire(long expectedGeneration) {
    lock.lock();
    try {
      if (expectedGeneration != generation) {
        return;
      }
      hasFired = true;
      // An interrupt that is already set has another source, and stopTimer must not clear it.
      if (!thread.isInterrupted()) {
        hasInterrupted = true;
        thread.interrupt();
      }
      if (timeoutHandler != null) {
        timeoutHandler.run();
      }
      scheduleFire(REPEAT_NANOS);
    } finally {
      lock.unlock();
    }
  }

  private boolean stopTimer() {
    lock.lock();
    try {
      if (hasInterrupted && !wasInterruptedAtStart) {
        Thread.interrupted();
      }
      timer.cancel(false);
      return hasFired;
    } finally {
      generation++;
      timer = null;
      hasFired = false;
      hasInterrupted = false;
      releaseSlot();
      lock.unlock();
    }
  }

  /** Also clears the reference to the thread, which may have terminated. */
  private void releaseSlot() {
    setTarget(null, null);
    if (slotIndex != NO_SLOT) {
      SLOTS.setRelease(slotIndex, FREE);
    }
  }
}
