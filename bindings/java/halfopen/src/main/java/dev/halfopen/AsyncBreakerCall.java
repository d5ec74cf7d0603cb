package dev.halfopen;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/** An admitted call that ends when its stage completes, or when the caller completes the future. */
final class AsyncBreakerCall<T> {
  private final CompletableFuture<T> future = new CompletableFuture<>();
  private final AtomicReference<Permit> unrecordedPermit;
  private final Classifier classifier;

  private AsyncBreakerCall(Permit permit, Classifier classifier) {
    unrecordedPermit = new AtomicReference<>(permit);
    this.classifier = classifier;
  }

  static <T> CompletableFuture<T> start(
      Permit permit, Classifier classifier, Supplier<? extends CompletionStage<? extends T>> call) {
    return permit.isAdmitted()
        ? new AsyncBreakerCall<T>(permit, classifier).startStage(call)
        : CompletableFuture.failedFuture(permit.createRejectedException());
  }

  private CompletableFuture<T> startStage(Supplier<? extends CompletionStage<? extends T>> call) {
    try {
      CompletionStage<? extends T> stage = call.get();
      stage.whenComplete(this::handleStageCompletion);
      future.whenComplete((_, thrown) -> handleCallerCompletion(stage, thrown));
    } catch (Throwable thrown) {
      handleStageCompletion(null, thrown);
    }
    return future;
  }

  /** Records before it completes the future, so that dependent stages see the new state. */
  private void handleStageCompletion(T result, Throwable thrown) {
    Throwable failure = thrown;
    try (Permit permit = unrecordedPermit.getAndSet(null)) {
      if (permit != null) {
        permit.record(
            thrown == null ? classifier.classifyResult(result) : classifyException(thrown));
      }
    } catch (Throwable classifierException) {
      failure = classifierException;
    }
    if (failure == null) {
      future.complete(result);
    } else {
      future.completeExceptionally(failure);
    }
  }

  /** Has an effect only if the caller completed the future before the stage completed. */
  private void handleCallerCompletion(CompletionStage<?> stage, Throwable thrown) {
    Permit permit = unrecordedPermit.getAndSet(null);
    if (permit == null) {
      return;
    }
    permit.record(thrown == null ? Outcome.FAILURE : classifyException(thrown));
    if (future.isCancelled() && stage instanceof Future<?> cancellable) {
      cancellable.cancel(true);
    }
  }

  private Outcome classifyException(Throwable thrown) {
    return classifier.classifyException(Exceptions.unwrapCompletion(thrown));
  }
}
