package dev.halfopen.bench;

import java.util.concurrent.CompletableFuture;

/** A thread that repeats a task while a case is measured. */
final class BackgroundThread {
  private final CompletableFuture<Void> completion;
  private volatile boolean isStopped;

  BackgroundThread(Runnable task) {
    Runnable loop =
        () -> {
          while (!isStopped) {
            task.run();
          }
        };
    completion = CompletableFuture.runAsync(loop, Thread.ofPlatform()::start);
  }

  /** Throws if the task threw. */
  void stop() {
    isStopped = true;
    completion.join();
  }
}
