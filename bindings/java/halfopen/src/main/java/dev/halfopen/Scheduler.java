package dev.halfopen;

import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The library's daemon threads, which start on demand and end after an idle second. They are
 * platform threads, so that timeouts fire even when every virtual thread carrier is busy.
 */
final class Scheduler {
  private static final long IDLE_TIMEOUT_SECONDS = 1;

  /** Runs tasks that may call user code, and so may block. */
  static final Executor WORKERS =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          IDLE_TIMEOUT_SECONDS,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          task -> createThread("halfopen-worker", task));

  private static final ScheduledThreadPoolExecutor TIMER =
      new ScheduledThreadPoolExecutor(1, task -> createThread("halfopen-timer", task));

  static {
    TIMER.setRemoveOnCancelPolicy(true);
    TIMER.setKeepAliveTime(IDLE_TIMEOUT_SECONDS, TimeUnit.SECONDS);
    TIMER.allowCoreThreadTimeOut(true);
  }

  private Scheduler() {}

  /** Runs {@code task} on a worker, so that it cannot delay other timers. */
  static Future<?> schedule(long delayNanos, Runnable task) {
    return TIMER.schedule(() -> WORKERS.execute(task), delayNanos, TimeUnit.NANOSECONDS);
  }

  /** Runs {@code task}, which must not block, on the timer thread. */
  static void scheduleInline(long delayNanos, Runnable task) {
    TIMER.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
  }

  /** Creates a thread that inherits neither thread-locals nor a context class loader. */
  static Thread createThread(String name, Runnable task) {
    Thread thread =
        Thread.ofPlatform()
            .name(name)
            .daemon()
            .inheritInheritableThreadLocals(false)
            .unstarted(task);
    thread.setContextClassLoader(Scheduler.class.getClassLoader());
    return thread;
  }
}
