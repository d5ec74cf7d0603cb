package dev.halfopen;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** A thread that polls a target until it is stopped, or until the target is unreachable. */
final class Poller<T> {
  private static final long INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  /** Bounded, because a listener may be waiting for the thread that calls {@link #stop}. */
  private static final Duration JOIN_TIMEOUT = Duration.ofSeconds(1);

  private final WeakReference<T> target;
  private final Consumer<T> pollAction;
  private final Thread thread;
  private volatile boolean isStopped;

  /** {@code pollAction} must not capture {@code target}. */
  Poller(String threadName, T target, Consumer<T> pollAction) {
    this.target = new WeakReference<>(target);
    this.pollAction = pollAction;
    thread = Scheduler.createThread(threadName, this::runLoop);
    thread.start();
  }

  /** Requests one final poll, and waits for the thread to end. */
  void stop() {
    isStopped = true;
    LockSupport.unpark(thread);
    try {
      if (!thread.equals(Thread.currentThread())) {
        thread.join(JOIN_TIMEOUT);
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  private void runLoop() {
    boolean isFinalPoll;
    do {
      // A listener may have set the interrupt flag, or consumed the unpark from stop().
      Thread.interrupted();
      LockSupport.parkNanos(isStopped ? 0 : INTERVAL_NANOS);
      isFinalPoll = isStopped;
    } while (pollTarget() && !isFinalPoll);
  }

  /** A separate method, so that no local variable keeps the target reachable between polls. */
  private boolean pollTarget() {
    T current = target.get();
    if (current != null) {
      Exceptions.runAndLog(() -> pollAction.accept(current), () -> thread.getName() + " threw");
    }
    return current != null;
  }
}
