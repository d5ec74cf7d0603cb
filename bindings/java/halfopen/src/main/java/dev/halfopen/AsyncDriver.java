package dev.halfopen;

import static java.lang.ref.Reference.reachabilityFence;
import static java.util.Objects.requireNonNull;

import java.lang.ref.Cleaner.Cleanable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs the steps of a {@link PolicyCall} without blocking.
 *
 * <p>The attempt's stage, a timer, a bulkhead wakeup and the caller race to claim each {@link
 * PendingStep}. Only the winner accesses the call, so no lock is held while user code runs.
 */
final class AsyncDriver<T> {
  private final CompletableFuture<T> future = new CompletableFuture<>();
  private final AtomicReference<PendingStep> currentStep = new AtomicReference<>();
  private final PolicyCall<T> call;
  private final Runnable timeoutHandler;
  private final Supplier<? extends CompletionStage<? extends T>> operation;
  private final Function<? super StoppedException, ? extends T> fallback;

  /** Ends a call that has no timeout, if its stage becomes unreachable without completing. */
  private Cleanable cleanable;

  AsyncDriver(
      CallOptions options,
      Supplier<? extends CompletionStage<? extends T>> operation,
      Function<? super StoppedException, ? extends T> fallback) {
    this.operation = requireNonNull(operation, "call");
    this.fallback = fallback;
    call = new PolicyCall<>(options);
    timeoutHandler = options.timeoutHandler;
  }

  CompletableFuture<T> startCall() {
    future.whenComplete((_, _) -> handleCallerCompletion());
    advanceCall(call::begin);
    return future;
  }

  /** Applies {@code transition} to the call, and then starts its next step or completes it. */
  private void advanceCall(Runnable transition) {
    var nextStep = new PendingStep();
    T result;
    try {
      transition.run();
      if (call.isActive() && future.isDone()) {
        call.cancel(null);
      }
      if (call.isActive()) {
        nextStep.start();
        return;
      }
      result = call.getResult(future.isDone() ? null : fallback);
    } catch (Throwable thrown) {
      // Once a step is published, the call belongs to the thread that claims it.
      if (!nextStep.isPublished || nextStep.tryClaim()) {
        endCall();
      }
      future.completeExceptionally(thrown);
      return;
    }
    endCall();
    if (!future.complete(result)) {
      PolicyCall.closeDiscarded(result);
    }
  }

  private void endCall() {
    call.end();
    if (cleanable != null) {
      cleanable.clean();
    }
    reachabilityFence(this);
  }

  /** Has an effect only if the caller completed the future while a step was pending. */
  private void handleCallerCompletion() {
    PendingStep step = currentStep.get();
    if (step != null && step.tryClaim()) {
      step.cancelStage();
      Throwable cause = future.handle((_, thrown) -> thrown).join();
      advanceCall(() -> call.abandon(cause));
    }
  }

  private final class PendingStep {
    private final CompletableFuture<Void> claimed = new CompletableFuture<>();
    private final CompletableFuture<Void> stageCancellation = new CompletableFuture<>();
    private boolean isPublished;

    void start() {
      boolean isAttempt = call.isAttempting();
      long nanos = call.getStepNanos();
      var wakeup = new CompletableFuture<Void>();
      call.registerWakeup(() -> wakeup.complete(null));
      if (isAttempt && nanos == 0 && cleanable == null) {
        cleanable = NativeOwner.CLEANER.register(AsyncDriver.this, call::end);
      }
      isPublished = true;
      currentStep.set(this);
      if (future.isDone()) {
        handleCallerCompletion();
      } else if (isAttempt) {
        startAttempt(nanos);
      } else {
        scheduleUntilClaimed(nanos, this::resumeCall);
        wakeup.thenRunAsync(this::resumeCall, Scheduler.WORKERS);
      }
    }

    /** Returns true to exactly one thread, which then owns the call. */
    boolean tryClaim() {
      return currentStep.compareAndSet(this, null) && claimed.complete(null);
    }

    /** Cancels the attempt's stage, now or as soon as the operation returns it. */
    void cancelStage() {
      stageCancellation.complete(null);
    }

    private void scheduleUntilClaimed(long delayNanos, Runnable task) {
      Future<?> timer = Scheduler.schedule(delayNanos, task);
      claimed.thenRun(() -> timer.cancel(false));
    }

    private void resumeCall() {
      if (tryClaim()) {
        advanceCall(call::resume);
      }
    }

    private void startAttempt(long timeoutNanos) {
      if (timeoutNanos != 0) {
        scheduleUntilClaimed(timeoutNanos, this::handleTimeout);
      }
      try {
        CompletionStage<? extends T> stage = operation.get();
        stage.whenComplete(this::handleStageCompletion);
        if (stage instanceof Future<?> cancellable) {
          stageCancellation.thenRun(() -> cancellable.cancel(true));
        }
      } catch (Throwable thrown) {
        handleStageCompletion(null, thrown);
      }
    }

    private void handleStageCompletion(T result, Throwable thrown) {
      if (!tryClaim()) {
        PolicyCall.closeDiscarded(result);
      } else if (thrown == null) {
        advanceCall(() -> call.reportResult(result));
      } else {
        advanceCall(() -> call.reportException(Exceptions.unwrapCompletion(thrown), false));
      }
    }

    private void handleTimeout() {
      if (tryClaim()) {
        cancelStage();
        if (timeoutHandler != null) {
          timeoutHandler.run();
        }
        advanceCall(
            () -> call.reportException(new TimeoutException("the attempt timed out"), true));
      }
    }
  }
}
